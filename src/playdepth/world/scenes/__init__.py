"""The kinds of scene. A builder fills an empty `Scene`, by a random generator."""

from collections.abc import Callable
from functools import partial
from random import Random

from playdepth.world.scene import Scene
from playdepth.world.scenes import closeup, floating, interior, nature, street
from playdepth.world.settings import ROOMS

BUILDERS: dict[str, Callable[[Scene, Random], object]] = {
    **{kind: partial(interior.interior, kind) for kind in ROOMS},
    "street": street.street,
    "nature": nature.nature,
    "closeup": closeup.closeup,
    "floating": floating.floating,
}
