"""Samples as dictionaries of arrays, which a PyTorch DataLoader batches as they are."""

import random
from collections.abc import Iterable
from typing import Any

import numpy as np

from playdepth.datasets.dataset import Dataset
from playdepth.runtime.errors import InputError

_USUAL_LAYERS = ("right", "depth", "disparity")


class ArrayDataset:
    """A map-style dataset whose items all have the same keys. It needs no torch itself.

    `layers` are those beside `left`: by default, whichever of `right`, `depth` and `disparity` the
    first sample has. `crop` is (width, height), for frames of several sizes: smaller ones are
    padded with unknown. Crops are central, or with `random_crop` drawn from Python's `random`,
    which a DataLoader seeds in each worker.
    """

    def __init__(
        self,
        dataset: Dataset,
        layers: Iterable[str] | None = None,
        *,
        crop: tuple[int, int] | None = None,
        random_crop: bool = False,
    ) -> None:
        if (crop is None and random_crop) or (crop and min(crop) < 1):
            raise InputError("Give crop=(width, height), in pixels.")
        if layers is None:
            first = dataset.read(0, _USUAL_LAYERS) if len(dataset) else None
            layers = [layer for layer in _USUAL_LAYERS if getattr(first, layer, None) is not None]
        self.dataset, self.layers = dataset, tuple(layers)
        self.crop, self.random_crop = crop, random_crop

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> dict[str, Any]:
        sample = self.dataset.read(index, self.layers)
        height, width = sample.left.shape[:2]
        size = self.crop or (width, height)
        x, y = self._start(width - size[0]), self._start(height - size[1])
        item: dict[str, Any] = {"name": sample.name, "kind": str(sample.kind)}
        for layer in "left", *self.layers:
            array = getattr(sample, layer)
            if array is None and "flow" in layer and sample.time is not None:
                array = _no_flow(layer, height, width)
            if array is None or array.shape[:2] != (height, width):
                raise InputError(f"{sample.name} has no {layer} of its image's size. Leave it out.")
            item[layer] = _for_torch(_window(array, x, y, *size), layer)
        if truth := [item[layer] for layer in ("depth", "disparity") if layer in item]:
            item["valid"] = np.isfinite(truth).all(axis=0)
        item["intrinsics"] = np.full((3, 3), np.nan, np.float32)
        if sample.camera:
            item["intrinsics"][:] = sample.camera.matrix
            item["intrinsics"][:2, 2] -= x, y
        item["baseline"] = np.float32(sample.rig.baseline if sample.rig else np.nan)
        item["doffs"] = np.float32(sample.rig.doffs if sample.rig else np.nan)
        return item

    def _start(self, spare: int) -> int:
        spare = max(spare, 0)
        return random.randint(0, spare) if self.random_crop else spare // 2


def _no_flow(layer: str, height: int, width: int) -> np.ndarray:
    """For either end of a sequence, which has no frame to flow to."""
    if layer.endswith("occluded"):
        return np.ones((height, width), bool)
    return np.full((height, width, 2), np.nan, np.float32)


def _window(array: np.ndarray, x: int, y: int, width: int, height: int) -> np.ndarray:
    part = array[y : y + height, x : x + width]
    unknown = np.nan if array.dtype.kind == "f" else 0
    window = np.full((height, width, *array.shape[2:]), unknown, array.dtype)
    window[: part.shape[0], : part.shape[1]] = part
    return window


def _for_torch(array: np.ndarray, layer: str) -> np.ndarray:
    """Channels first, colours from 0 to 1, and labels in the type that losses take."""
    if array.ndim == 3:
        array = np.ascontiguousarray(array.transpose(2, 0, 1))
    if layer in ("left", "right"):
        return np.divide(array, 255, dtype=np.float32)
    return array.astype(np.int64) if array.dtype.kind == "u" else array
