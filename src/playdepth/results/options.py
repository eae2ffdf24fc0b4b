"""The settings that shape saved layers, and which layers each one shapes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import get_args

from playdepth.core.depth_map import check_min_confidence
from playdepth.formats.plots import Span
from playdepth.formats.tone import Curve
from playdepth.results import robot
from playdepth.runtime.errors import InputError
from playdepth.views.moves import Motion

MAX_SECONDS = 60
MAX_STRENGTH = 10

_PAIRS = "stereo.jpg", "stereo.mp4", "anaglyph.png"
_GREYS = "grey.png", "grey.mp4"
_RANGED = "inverse.png", *_GREYS, "preview.png", "preview.mp4"
_SHAPES = {
    "triangles": ("mesh.glb", "mesh.ply"),
    "fill": ("mesh.glb",),
    "near": _RANGED,
    "far": _RANGED,
    "tone": _GREYS,
    "strength": ("parallax.mp4", *_PAIRS),
    "eye_distance": _PAIRS,
    "motion": ("parallax.mp4",),
    "seconds": ("parallax.mp4",),
    "heights": robot.OBSTACLE_LAYERS,
    "max_range": (*robot.CLOUD_LAYERS, *robot.OBSTACLE_LAYERS),
    "voxel": (*robot.CLOUD_LAYERS, robot.TOPICS),
    "mounting": robot.GROUND_LAYERS,
}


@dataclass(frozen=True)
class Options:
    """None is each one's default. docs/views.md and docs/ros.md describe them."""

    min_confidence: float | None = None
    triangles: int | None = None
    fill: bool | None = None
    near: float | None = None
    far: float | None = None
    tone: Curve | None = None
    strength: float | None = None
    eye_distance: float | None = None
    motion: Motion | None = None
    seconds: float | None = None
    heights: tuple[float, float] | None = None
    max_range: float | None = None
    voxel: float | None = None
    mounting: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        check_min_confidence(self.min_confidence)
        robot.check_options(self.heights, self.max_range, self.voxel, self.mounting)
        limits = {"strength": MAX_STRENGTH, "seconds": MAX_SECONDS}
        for name in "triangles", "near", "far", "strength", "eye_distance", "seconds":
            value, limit = getattr(self, name), limits.get(name, 10**9)
            if value is not None and not 0 < value <= limit:
                raise InputError(f"{_flag(name)} must be over 0 and at most {limit}, not {value}.")
        for name, choices in ("tone", get_args(Curve)), ("motion", get_args(Motion)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{_flag(name)} takes {', '.join(choices)}.")
        if (self.near or 0) >= (self.far or math.inf):
            raise InputError(f"--near must be less than --far, and {self.near:g} is not.")

    @classmethod
    def among(cls, values: dict[str, object]) -> Options:
        """From a command's parameters, which hold others too."""
        return cls(**{each.name: values.get(each.name) for each in fields(cls)})  # type: ignore[arg-type]

    def refuse_idle(self, layers: Iterable[str]) -> None:
        """Refuse a setting that none of the `layers` would use."""
        layers = set(layers)
        for name, shaped in _SHAPES.items():
            if getattr(self, name) is not None and layers.isdisjoint(shaped):
                raise InputError(
                    f"{_flag(name)} has no effect unless you save {' or '.join(shaped)}."
                )
        if self.strength and self.eye_distance and "parallax.mp4" not in layers:
            raise InputError("--strength has no effect beside --eye-distance. Leave one out.")

    def fixed(self, span: Span) -> Span:
        """A span of nearness, with the ends that `near` and `far` fix."""
        low, high = 1 / self.far if self.far else span[0], 1 / self.near if self.near else span[1]
        if low < high:
            return low, high
        return (high / 2, high) if self.near else (low, 2 * low)  # all of the scene is beyond it


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
