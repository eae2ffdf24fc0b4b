"""Models that give a plain array: a function, or a folder of saved predictions."""

import inspect
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from playdepth.core.frame import Frame
from playdepth.evaluation.depth import resample
from playdepth.formats.listing import list_files
from playdepth.formats.maps import read_png_samples, read_samples, without_holes
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import MAP_SUFFIXES, frame_name

DISPARITY = "disparity"
KINDS = (*Kind, DISPARITY)
"""What a plain array can hold. With "affine-inverse" it is inverse depth: larger is nearer."""

_NO_KIND = f"Say what {{}} holds, with kind: {', '.join(KINDS)}."
# Words that say a file is a prediction, and not which sample it is for.
_PREDICTION = re.compile(r"(?<![a-z])(inverse|pred(icted|ictions?)?|disp0[a-z]*|im0)(?![a-z])")


class PlainModel(ABC):
    """Turns arrays of any size into predictions."""

    def __init__(self, name: str, kind: str | None, views: int = 1) -> None:
        if kind is not None and kind not in KINDS:
            raise InputError(f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}.")
        if views == 2 and kind in (None, Kind.AFFINE_INVERSE):  # a pair's inverse depth
            kind = DISPARITY
        self.name, self.kind, self.views = name, kind, 2 if kind == DISPARITY else views

    @abstractmethod
    def predict_frame(self, frame: Frame) -> Prediction: ...

    def _prediction(self, array: Any, frame: Frame, *, is_depth: bool = False) -> Prediction:
        if self.kind is None:
            raise InputError(_NO_KIND.format(f"the map of {self.name}"))
        values, shape = self._one_channel(array), frame.left.shape[:2]
        if self.kind == DISPARITY:
            # As Middlebury scores a smaller map: its pixels are repeated, and its values scaled.
            disparity = resample(values, shape) * np.float32(shape[1] / values.shape[1])
            return _from_disparity(np.where(np.isfinite(disparity), disparity, np.nan), frame)
        values = _resized(values, shape)
        if self.kind == Kind.AFFINE_INVERSE and not is_depth:
            return Prediction.from_inverse(frame.left, values)
        if self.kind == Kind.ORDINAL and (lowest := np.fmin.reduce(values, axis=None)) <= 0:
            values = values - lowest + 1
        depth = np.where(values > 0, values, np.float32(np.nan))
        return Prediction.from_depth(frame.left, depth, Kind(self.kind))

    def _one_channel(self, array: Any) -> Map:
        values = np.asarray(array)
        values = values.squeeze() if values.ndim > 2 else values
        if values.ndim == 3 and np.array_equal(values[..., 1:], values[..., :-1], equal_nan=True):
            values = values[..., 0]  # grey, stored as colour
        if values.ndim != 2 or not values.size or values.dtype.kind not in "uif":
            raise InputError(
                f"{self.name} gave {values.dtype} of shape {values.shape}. "
                "It must give one number for each pixel, and not a picture of them."
            )
        return values.astype(np.float32)


class Function(PlainModel):
    """A function of one RGB image, or of two, that returns an array or a `Prediction`."""

    def __init__(self, function: Callable[..., Any], kind: str | None) -> None:
        required = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        ]
        name = getattr(function, "__name__", type(function).__name__)
        super().__init__(name, kind, views=2 if len(required) == 2 else 1)
        self._function = function

    def predict_frame(self, frame: Frame) -> Prediction:
        result = self._function(*(frame.left, frame.right)[: self.views])
        return result if isinstance(result, Prediction) else self._prediction(result, frame)


class SavedPredictions(PlainModel):
    """A folder with a map for each sample, in a file or a folder that is named after it.

    `png_scale` is the number of a PNG's units in a metre.
    """

    def __init__(self, folder: Path, kind: str | None, png_scale: float) -> None:
        if kind is None:
            raise InputError(_NO_KIND.format(f"the folder {folder}"))
        super().__init__(folder.resolve().name, kind)
        self.folder, self.png_scale = folder, png_scale
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in list_files(folder, {*MAP_SUFFIXES, ".png"}, recursive=True):
            inside = path.relative_to(folder).with_suffix("")
            for key in {_key(part) for part in (str(inside), inside.name)} - {""}:
                self._files[key].append(path)
        self._used: dict[Path, str] = {}

    def predict_frame(self, frame: Frame) -> Prediction:
        path = self._file_for(frame.name)
        if self._used.setdefault(path, frame.name) != frame.name:
            raise InputError(f"{path} also fits sample {self._used[path]}. Name it after one.")
        return self._prediction(self._read(path), frame, is_depth=_layer(path) == "depth")

    def _file_for(self, name: str) -> Path:
        found = self._files.get(_key(name)) or self._files.get(_key(Path(name).name), [])
        layers = {DISPARITY: ("disparity", ""), Kind.AFFINE_INVERSE: ("depth", "inverse", "")}
        wanted = layers.get(self.kind or "", ("depth", ""))
        # Floats come before a PNG, and a file that names its layer before one that does not.
        ranked = sorted(
            (path.suffix.lower() == ".png", wanted.index(_layer(path)), path)
            for path in found
            if _layer(path) in wanted
        )
        if not ranked:
            raise InputError(
                f"{self.folder} has no {self.kind} map for it. Save one as {name}.npy, "
                "or as .pfm, .exr or .png."
            )
        first, *others = [path for *rank, path in ranked if rank == [*ranked[0][:2]]]
        if rivals := [path for path in others if path.with_suffix("") != first.with_suffix("")]:
            raise InputError(f"Both {first} and {rivals[0]} fit it. Move or rename one.")
        return first

    def _read(self, path: Path) -> np.ndarray:
        if path.suffix.lower() != ".png":
            samples = read_samples(path)
            millimetres = self.kind == Kind.METRIC and samples.dtype.kind in "ui"
            return without_holes(samples) / 1000 if millimetres else samples
        samples = read_png_samples(path)
        if self.kind == Kind.METRIC and samples.dtype != np.uint16:
            raise InputError(f"{path} has 8 bits, so it is not metres. Give another kind.")
        if self.kind == DISPARITY:
            return np.where(samples, samples / (256 if samples.dtype == np.uint16 else 1), np.nan)
        # Files that playdepth names hold millimetres on any dataset.
        return samples / (1000 if path.name.endswith(".depth.png") else self.png_scale)


def _key(name: str) -> str:
    return frame_name(_PREDICTION.sub(" ", name.casefold())) or name.casefold()


def _layer(path: Path) -> str:
    """The layer that playdepth's own `<name>.<layer>.<ext>` says, if any."""
    layer = Path(path.stem).suffix[1:]
    return layer if layer in ("depth", "inverse", "disparity") else ""


def _resized(values: Map, shape: tuple[int, ...]) -> Map:
    """Bilinear, as published protocols have it, except beside holes and sky."""
    if values.shape == shape:
        return values
    smooth = cv2.resize(np.where(values == 0, np.float32(np.nan), values), shape[::-1])
    return np.where(np.isfinite(smooth), smooth, resample(values, shape))


def _from_disparity(disparity: Map, frame: Frame) -> Prediction:
    if frame.rig is None:
        prediction = Prediction.from_inverse(frame.left, disparity)
    else:
        kind = Kind.METRIC if frame.rig.metric else Kind.SCALE
        prediction = Prediction.from_depth(frame.left, frame.rig.depth(disparity), kind)
    return replace(prediction, disparity=disparity)
