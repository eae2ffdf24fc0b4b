"""The steps that the layouts' readers and writers share."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Layers
from playdepth.formats.images import open_image, read_image, read_pair
from playdepth.formats.maps import NPY_DAMAGE, read_png_samples, read_samples, without_holes
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import MAP_SUFFIXES


class Place(NamedTuple):
    """Where an exported frame goes."""

    number: int
    scene: int
    split: str


def made(path: Path) -> Path:
    """The path, with its folder in place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def right_disparity(sample: Sample) -> Map | None:
    if sample.rig is None or sample.right_depth is None:
        return None
    return sample.rig.disparity(sample.right_depth)


def read_views(left: Path, right: Path | None, layers: Layers) -> tuple[Image, Image | None]:
    if right is None or "right" not in layers:
        return read_image(left), None
    return read_pair(left, right)


def lined_up(values: NDArray[Any], path: Path, image: NDArray[Any]) -> NDArray[Any]:
    """The map from `path` as (H, W), provided that it is the size of its image."""
    if values.ndim == 3:
        if not np.array_equal(values[..., 0], values[..., :3][..., -1], equal_nan=True):
            raise InputError(f"{path} is a colour picture. Give the file that holds the values.")
        values = np.ascontiguousarray(values[..., 0])
    if values.shape != image.shape[:2]:
        raise InputError(
            f"{path} is {values.shape[1]}x{values.shape[0]}, but its image is "
            f"{image.shape[1]}x{image.shape[0]}. Give ground truth of the image's size."
        )
    return values


def holds_integers(path: Path) -> bool:
    """Whether a map is in steps of some unit, by its header. Damage is left for `read_truth`."""
    try:
        if path.suffix.lower() == ".npy":
            return np.lib.format.open_memmap(path, mode="r").dtype.kind in "ui"
        if path.suffix.lower() in (".tif", ".tiff"):
            with open_image(path) as picture:
                return picture.mode != "F"
    except (*NPY_DAMAGE, OSError):
        return False
    return path.suffix.lower() not in MAP_SUFFIXES


def read_truth(path: Path, image: Image) -> Map:
    """A map's stored numbers, from a file of any kind. Among integers, holes become NaN."""
    stored = read_samples(path)
    if stored.itemsize == 1:
        raise InputError(f"{path} has 8 bits, too few for ground truth. Export 16 bits or floats.")
    return without_holes(lined_up(stored, path, image))


def read_mask(path: Path, image: Image) -> NDArray[Any]:
    return lined_up(read_png_samples(path), path, image)


def finite_or_unknown(disparity: Map) -> Map:
    return np.where(np.isfinite(disparity), disparity, np.float32(np.nan))


def positive_or_unknown(depth: Map) -> Map:
    return np.where(depth > 0, depth, np.float32(np.nan))


def stereo_sample(
    views: tuple[Image, Image | None],
    rig: Rig | None,
    *,
    disparity: Map | None = None,
    depth: Map | None = None,
    **fields: Any,
) -> Sample:
    """A sample that has both depth and disparity wherever a rig gives one from the other."""
    if rig is None:
        kind = Kind.AFFINE_INVERSE if depth is None else Kind.METRIC
        return Sample(*views, depth, disparity, kind, **fields)
    if depth is None and disparity is not None:
        depth = rig.depth(disparity)
    if disparity is None and depth is not None:
        disparity = rig.disparity(depth)
    kind = Kind.METRIC if rig.metric else Kind.SCALE
    return Sample(*views, depth, disparity, kind, camera=rig.left, rig=rig, **fields)
