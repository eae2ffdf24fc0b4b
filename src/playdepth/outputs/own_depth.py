"""The user's own depth maps, in place of a model's."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from playdepth.core.frame import Frame
from playdepth.formats.listing import list_files
from playdepth.formats.unknown_maps import Meaning, read_unknown_map
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Mask
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.mono.upsampling import upsample_depth
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.ownership import stamp
from playdepth.sources.items import Item

_SUFFIXES = ".png", ".npy", ".pfm", ".exr", ".tif", ".tiff"


@dataclass(frozen=True)
class OwnDepth:
    path: Path
    """A map, or a folder of maps that are named like the inputs."""
    meaning: Meaning | None = None

    def files(self, item: Item) -> list[Path]:
        return maps_for(item, self.path)

    def estimator(self, item: Item) -> MonoEstimator:
        return _SavedMap(map_for(item, self.path), self.meaning)


def maps_for(item: Item, path: Path) -> list[Path]:
    """The file itself, or those in a folder that are named like the item."""
    if not path.is_dir():
        return [path]
    folder = path / item.name.parent
    return _maps_by_stem(folder, str(stamp(folder))).get(item.addresses[0].stem, [])


def map_for(item: Item, path: Path) -> Path:
    if len(files := maps_for(item, path)) != 1:
        raise InputError(f"{path} has {len(files)} depth maps named like this image. Give one.")
    return files[0]


@cache
def _maps_by_stem(folder: Path, folder_stamp: str) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in list_files(folder, _SUFFIXES):
        found.setdefault(path.stem, []).append(path)
    return found


class _SavedMap(MonoEstimator):
    def __init__(self, path: Path, meaning: Meaning | None) -> None:
        self.name = path.name
        self._depth, self.kind, self._note = read_unknown_map(path, meaning)

    def predict_frame(self, frame: Frame) -> Prediction:
        return super().predict_frame(replace(frame, notes=(*frame.notes, self._note)))

    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
        depth, size = self._depth, image.shape[1::-1]
        own_size = depth.shape[::-1]
        if not Camera.from_fov(90, *size).has_shape_of(*own_size):
            raise InputError(
                f"{self.name} is {own_size[0]}x{own_size[1]}, but the image is "
                f"{size[0]}x{size[1]}. Give a map of the same shape, at any size."
            )
        solid = depth[np.isfinite(depth)]
        if own_size >= size or np.isnan(depth).any() or not solid.size:
            return Estimate(cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT))
        typical, guide = np.median(solid), cv2.resize(image, own_size, interpolation=cv2.INTER_AREA)
        return Estimate(typical * upsample_depth(np.log(depth / typical), guide, image))

    def estimate_scene(
        self, image: Image, camera: Camera | None, mask: Mask | None
    ) -> tuple[Estimate, bool]:
        """The map covers any bars too, and a blank picture is no reason to doubt it."""
        return self.estimate(image, camera), False
