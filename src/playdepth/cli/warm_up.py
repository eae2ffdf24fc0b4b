"""`playdepth warm-up`."""

import tempfile
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from playdepth.estimators.interface import Estimator
    from playdepth.geometry.arrays import Image

_HEIGHT, _WIDTH = 192, 256
_USUAL_LAYERS = ("depth.png", "preview.png", "points.ply", "points.glb")
_SLOW_LAYERS = ("mesh.ply", "mesh.glb", "normals.png", "stereo.jpg")
_ADVICE = """
Ready, for {processor} processors. Kernels are kept for one kind of processor, in a folder that
their user must be able to write to. For an image that runs on other machines, see "Start-up" in
docs/stereo.md."""


def command(
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="A stereo model; sgm and refined if unset."),
    ] = None,
    meshes: Annotated[
        bool, typer.Option(help="Include meshes, normals and synthesised views.")
    ] = True,
) -> None:
    """Compile now what stereo, video and the ROS node would compile on their first run."""
    from playdepth.estimators.by_name import DEFAULT_STEREO, load
    from playdepth.runtime.errors import InputError
    from playdepth.runtime.kernels import target_processor

    for name in model or dict.fromkeys([DEFAULT_STEREO, "sgm"]):
        estimator = load(name)
        if estimator.views != 2:
            raise InputError(f"{name} is a single-image model. Give a stereo one.")
        print(f"Warming up {name}.", flush=True)
        _rehearse(estimator, _USUAL_LAYERS + _SLOW_LAYERS * meshes)
    print(_ADVICE.format(processor=target_processor()))


def _rehearse(model: Estimator, layers: tuple[str, ...]) -> None:
    """Take every path that has kernels of its own: the faults' too, which come without warning."""
    import numpy as np

    from playdepth.core.frame import Frame
    from playdepth.estimators.interface import predict_frame
    from playdepth.geometry import Camera, Rig
    from playdepth.stereo.checks.order import weigh_order
    from playdepth.video.smoothing import FlickerFilter

    left, right = _pair()
    rig = Rig.parallel(Camera.from_fov(60, _WIDTH, _HEIGHT), baseline=0.1)
    scene = np.pad(np.ones((_HEIGHT - 32, _WIDTH), bool), ((16, 16), (0, 0)))
    predict_frame(model, Frame(left, right, left_mask=scene, right_mask=scene))
    weigh_order(left, right)

    result, smooth = model.predict(left, right, rig), FlickerFilter()
    with tempfile.TemporaryDirectory() as folder:
        smooth(result)
        smooth(result).save(folder, *layers)


def _pair() -> tuple[Image, Image]:
    """A textured wall 8 pixels of disparity away, whose rows are a little out of level."""
    import cv2
    import numpy as np

    grain = np.random.default_rng(0).integers(256, size=(_HEIGHT // 3, _WIDTH // 3, 3))
    left = cv2.resize(grain.astype(np.uint8), (_WIDTH, _HEIGHT))
    shift = np.array([[1, 0, -8], [0, 1, 0.3]])
    return left, cv2.warpAffine(left, shift, (_WIDTH, _HEIGHT), borderMode=cv2.BORDER_REFLECT)
