"""What to generate. A frame is a pure function of these settings and its index."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from playdepth.runtime.errors import InputError

ROOMS = ("bedroom", "kitchen", "office", "living", "dining", "bathroom", "shop", "classroom")
SCENE_KINDS = (*ROOMS, "street", "nature", "closeup", "floating")
WEATHERS = ("sunny", "cloudy", "rainy", "foggy", "stormy", "smoggy")
MAX_SIDE = 4096

_ROOM_SHARES = dict(zip(ROOMS, (0.24, 0.16, 0.14, 0.19, 0.09, 0.08, 0.05, 0.05), strict=True))


def _default_mix() -> dict[str, float]:
    return {"rooms": 0.4, "street": 0.22, "nature": 0.1, "closeup": 0.13, "floating": 0.15}


def _default_weathers() -> dict[str, float]:
    return dict(zip(WEATHERS, (0.5, 0.26, 0.07, 0.06, 0.05, 0.06), strict=True))


@dataclass(frozen=True)
class Settings:
    """Ranges are (least, most). `None` leaves a choice to each kind of scene."""

    width: int = 512
    height: int = 384
    seed: int = 0
    stereo: bool = True
    mix: Mapping[str, float] = field(default_factory=_default_mix)
    """Weights of the `SCENE_KINDS`; "rooms" stands for all the interiors."""
    weathers: Mapping[str, float] = field(default_factory=_default_weathers)
    hours: tuple[float, float] | None = None
    """Time of day. By default any hour, and daylight more often than night."""
    views: int = 4
    """Places that each scene is shot from."""
    lightings: int = 1
    """Copies of each view, each under another weather and hour."""
    sequence: bool = False
    """Whether a scene's views are the steps of one flight, through a scene that moves."""
    fov: tuple[float, float] | None = None
    """Horizontal field of view in degrees."""
    disparity: tuple[float, float] = (0.02, 0.25)
    """A pair's largest disparity as a share of the width: this sets the baseline."""
    baseline: float | None = None
    """A fixed baseline in metres, in place of `disparity`."""
    effects: bool = False
    """Whether to add random exposure, noise, defocus, motion blur and JPEG loss."""
    labels: bool = True
    """Whether frames carry normals, classes and instances."""
    camera_height: tuple[float, float] | None = None
    """Metres above free floor, road or land. Floating scenes have none, and ignore it."""
    pitch: tuple[float, float] | None = None
    """Degrees above the horizon."""
    fps: float = 10.0
    """A sequence's frames a second."""
    depth_of_field: bool = True
    """Whether some close-ups have a blurred background."""
    packs: tuple[str, ...] = ()
    """The installed packs whose models to use, by name."""
    assets: tuple[str, ...] = ()
    """Folders of models. One path may stand for the tuple, here and in `textures`."""
    textures: tuple[str, ...] = ()
    """Folders of photos."""

    def __post_init__(self) -> None:
        for name in (
            "hours",
            "fov",
            "disparity",
            "camera_height",
            "pitch",
        ):  # JSON and YAML give lists
            if (span := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(span))
        for name in ("packs", "assets", "textures"):
            given = getattr(self, name) or ()
            listed = [given] if isinstance(given, str | os.PathLike) else given
            as_text = str if name == "packs" else os.path.abspath  # workers may start elsewhere
            object.__setattr__(self, name, tuple(dict.fromkeys(map(as_text, listed))))
        if not 1 <= self.fps <= 1000:
            raise InputError(f"fps must be 1 to 1000, not {self.fps}.")
        if not (16 <= self.width <= MAX_SIDE and 16 <= self.height <= MAX_SIDE):
            raise InputError(
                f"Each side must be 16 to {MAX_SIDE} pixels, not {self.width}x{self.height}."
            )
        for name, least in (("seed", 0), ("views", 1), ("lightings", 1)):
            if getattr(self, name) < least:
                raise InputError(f"{name} must be {least} or more, not {getattr(self, name)}.")
        if self.baseline is not None and not 0 < self.baseline < math.inf:
            raise InputError(f"baseline must be a length in metres, not {self.baseline}.")
        _check_weights("scene kind", self.mix, ("rooms", *SCENE_KINDS))
        _check_weights("weather", self.weathers, WEATHERS)
        _check_span("hours", self.hours, 0, 24)
        _check_span("fov", self.fov, 10, 130)
        _check_span("camera_height", self.camera_height, 0.05, 100)
        _check_span("pitch", self.pitch, -85, 85)
        _check_span("disparity", self.disparity, 0.001, 0.5)

    @property
    def frames_per_scene(self) -> int:
        """Frame `index` belongs to scene `index // frames_per_scene`."""
        return self.views * self.lightings

    @property
    def scene_weights(self) -> dict[str, float]:
        """`mix` with "rooms" spelled out, in the order of `SCENE_KINDS`."""
        rooms = self.mix.get("rooms", 0.0)
        return {k: self.mix.get(k, 0.0) + rooms * _ROOM_SHARES.get(k, 0.0) for k in SCENE_KINDS}

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, which compare equal after a trip through a file."""
        return json.loads(json.dumps(asdict(self)))


def _check_weights(what: str, weights: Mapping[str, float], known: tuple[str, ...]) -> None:
    for name in weights:
        if name not in known:
            raise InputError(f"Unknown {what} '{name}'. Choose from: {', '.join(known)}.")
    if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
        raise InputError(f"Each {what} needs a weight of 0 or more, and one must be above 0.")


def _check_span(name: str, span: tuple[float, float] | None, least: float, most: float) -> None:
    if span is not None and not (len(span) == 2 and least <= span[0] <= span[1] <= most):
        raise InputError(f"{name} must be a range (low, high) from {least} to {most}, not {span}.")


@dataclass(frozen=True)
class Preset:
    """Named settings, with the size and splits of the set where those are fixed."""

    settings: Settings
    count: int | None = None
    splits: Mapping[str, int] | None = None
    """Frames in each split, in index order."""


PRESETS = {
    "default": Preset(Settings()),
    "mono": Preset(
        Settings(
            width=336,
            height=252,
            stereo=False,
            labels=False,
            views=6,
            mix={"rooms": 0.61, "street": 0.17, "nature": 0.09, "closeup": 0.13},
        )
    ),
    "matching": Preset(
        Settings(
            labels=False,
            views=3,
            mix={"rooms": 0.38, "street": 0.2, "nature": 0.06, "closeup": 0.17, "floating": 0.19},
        )
    ),
    "relit": Preset(Settings(stereo=False, lightings=5, mix={"street": 0.7, "nature": 0.3})),
    "streets": Preset(
        Settings(
            mix={"street": 1.0},
            weathers={"sunny": 1.0},
            hours=(8, 17),
            views=1,
            fov=(70, 70),
            baseline=0.54,
        ),
        count=238,
        splits={"train": 200, "validation": 15, "test": 23},
    ),
    "robot": Preset(
        Settings(
            mix={"rooms": 0.7, "street": 0.3},
            camera_height=(0.3, 1.0),
            pitch=(-20, 0),
            fov=(70, 90),
            baseline=0.12,
        )
    ),
    "driving": Preset(
        Settings(width=832, height=256, mix={"street": 1.0}, fov=(75, 90), baseline=0.54)
    ),
}
