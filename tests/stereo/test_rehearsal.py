import sys

from numba.core.dispatcher import Dispatcher

import playdepth
from examples.simulated_camera import RIG, wall
from playdepth.cli import warm_up
from playdepth.stereo.rehearsal import STAGES
from tests.stereo.pairs import shifted


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("playdepth.")]
    return {
        (kernel, signature)
        for module in modules
        for kernel in vars(module).values()
        if isinstance(kernel, Dispatcher)
        for signature in kernel.signatures
    }


def test_a_warm_up_leaves_nothing_to_compile_and_rehearsals_use_the_same_types():
    warm_up.command(meshes=False)
    before = compiled()
    for stage in STAGES.values():
        stage()
    stream = playdepth.Stream("sgm", RIG)
    for _ in range(2):
        stream.predict(*wall(RIG, 1.5)).points()
    playdepth.load("refined").predict(*shifted(97, 131, 5))
    assert compiled() == before
