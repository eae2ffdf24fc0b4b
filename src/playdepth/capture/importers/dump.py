"""What every importer is given, and what it gives back."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from playdepth.core.sample import Sample
from playdepth.formats.images import open_image, read_image
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files, natural_key
from playdepth.formats.maps import read_map, read_png_samples
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import MAP_SUFFIXES, match_layers

BARE_SUFFIXES = frozenset({".raw", ".bin"})


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user says about a dump. None leaves it to the files or to the format's default."""

    near: float | None = None
    """In metres."""
    far: float | None = None
    reversed: bool | None = None
    bottom_up: bool | None = None
    """Whether the depth files hold the bottom row first."""
    fov: float | None = None
    """Horizontal, in degrees."""
    distance: Literal["planar", "ray"] | None = None
    reshade_far: float | None = None
    """ReShade's RESHADE_DEPTH_LINEARIZATION_FAR_PLANE."""

    def __post_init__(self) -> None:
        limits = {
            "near": (0, math.inf),
            "fov": (0, 180),
            "reshade_far": (1, math.inf),
            "far": (self.near or 0, None),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not (low < value and (high is None or value < high)):
                span = f"above {low:g}" + (f" and below {high}" if high == 180 else "")
                raise InputError(f"--{name.replace('_', '-')} must be {span}, not {value}.")
        if self.distance not in (None, "planar", "ray"):
            raise InputError(f"--distance must be planar or ray, not {self.distance}.")


@dataclass(frozen=True)
class Dump:
    """One frame's files, not yet read."""

    colour: Path
    depth: Path
    read: Callable[[], Sample]
    others: tuple[Path, ...] = ()
    """Any further files that `read` opens."""
    facts: str = ""
    """Whatever else the sample depends on, such as its line in a log."""

    @cached_property
    def digest(self) -> str:
        """Of all that the sample is made from, wherever its files lie."""
        digest = hashlib.sha256(self.facts.encode())
        for path in dict.fromkeys((self.colour, self.depth, *self.others)):
            if not path.is_file():
                raise InputError(f"{path} does not exist. Copy the dump again.")
            digest.update(path.read_bytes())
        return digest.hexdigest()[:32]


def find_pairs(source: Path, files: list[Path] | None = None) -> list[tuple[Path, Path]]:
    """(picture, depth file) for each frame under `source`, or among some of its `files`."""
    if files is None:
        files = list_files(source, IMAGE_SUFFIXES | MAP_SUFFIXES | BARE_SUFFIXES, recursive=True)
    frames = [frame for frame in match_layers(source, files, stereo=False) if "depth" in frame]
    if not frames:
        raise InputError(
            f"Found no depth files in {source}. They are .npy, .exr, .pfm or .raw files, or have "
            "'depth' in their name or their folder's."
        )
    if lone := next((frame["depth"] for frame in frames if "left" not in frame), None):
        raise InputError(
            f"{lone} has no colour image. Put one of the same name beside it, such as "
            f"{lone.stem}.png, or move the file away."
        )
    pairs = [(frame["left"], frame["depth"]) for frame in frames]
    return sorted(pairs, key=lambda pair: natural_key(pair[1]))


def make_sample(
    colour: Path, depth: Map, kind: Kind, fov: float | None, image: Image | None = None
) -> Sample:
    """`image` is what the file `colour` holds, if that has been read already."""
    image = read_image(colour) if image is None else image
    height, width = image.shape[:2]
    if depth.shape != (height, width):
        raise InputError(
            f"{colour} is {width}x{height}, but its depth is {depth.shape[1]}x{depth.shape[0]}. "
            "Dump both at one size: turn off the game's resolution scaling."
        )
    camera = Camera.from_fov(fov, width, height) if fov else None
    return Sample(image, depth=depth, kind=kind, camera=camera)


def read_values(path: Path) -> Map:
    """(H, W) numbers from a file of floats, or from 16-bit integers scaled to [0, 1]."""
    if path.suffix.lower() in MAP_SUFFIXES:
        values = read_map(path)
    elif path.suffix.lower() == ".png":
        values = read_png_samples(path)
    else:
        with open_image(path) as picture:
            values = np.asarray(picture)
    if values.dtype.itemsize == 1:
        raise InputError(
            f"{path} has 8 bits a value, too few for ground truth. Dump depth as floats."
        )
    if values.ndim == 3:
        values = values[..., 0]
    return (values / 65535 if values.dtype.kind in "ui" else values).astype(np.float32)
