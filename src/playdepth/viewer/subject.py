"""What the viewer has open, and the clouds that come of it. Nothing here knows about viser."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets import open_dataset
from playdepth.estimators.by_name import DEFAULT_MONO, DEFAULT_STEREO, load
from playdepth.evaluation import pictures
from playdepth.evaluation.alignment import DESCRIPTIONS, align, alignment_for
from playdepth.evaluation.depth import resample
from playdepth.formats import plots
from playdepth.formats.calibration import read_rig
from playdepth.formats.images import read_image
from playdepth.formats.listing import natural_key
from playdepth.formats.pairs import read_stereo_image
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.results.layers import Layers
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError

BUNDLE_NAME = "dropped files"
"""As drop.js names it."""

_CALIBRATION_SUFFIXES = (".txt", ".yml", ".yaml", ".xml", ".json", ".conf", ".ini")
_loaded = lru_cache(maxsize=3)(load)


@dataclass(frozen=True)
class Shown:
    """One result, ready to draw."""

    title: str
    stem: str
    clouds: dict[str, Prediction]
    """The prediction, and for a dataset the truth and the error, by those names."""
    picture: Image
    lines: list[str] = field(default_factory=list)


class Subject:
    """A photo, a pair with or without a calibration, or a dataset."""

    def __init__(self, inputs: Sequence[Path], rig: Rig | None) -> None:
        if len(inputs) > 2 or (len(inputs) == 2 and any(path.is_dir() for path in inputs)):
            raise InputError("Give one photo, a left and a right image, or one dataset.")
        self.dataset = open_dataset(inputs[0]) if inputs and inputs[0].is_dir() else None
        self._left, self._right = (None, None) if self.dataset else (*inputs, None, None)[:2]
        for path in self._left, self._right:
            if path:
                read_image(path)
        self._rig = rig
        self._calibrations: list[Path] = []
        self._names = {path: path.name for path in inputs if path.is_file()}
        self._uploads = Path(tempfile.mkdtemp(prefix="playdepth-view-"))

    @property
    def frame_count(self) -> int:
        return len(self.dataset) if self.dataset else 1

    def close(self) -> None:
        shutil.rmtree(self._uploads, ignore_errors=True)

    def clear(self) -> None:
        self.dataset = self._left = self._right = self._rig = None
        self._calibrations = []

    def open_left(self, name: str, content: bytes) -> None:
        if name == BUNDLE_NAME:
            self._open_dropped(_unpack(content))
            return
        path = self._keep_image(name, content)
        self._right = None if self._left else self._right  # it begins a new pair
        self.dataset, self._left = None, path

    def open_right(self, name: str, content: bytes) -> None:
        self.dataset, self._right = None, self._keep_image(name, content)

    def open_calibration(self, name: str, content: bytes) -> None:
        """A calibration may come as two files, so one that is not enough waits for the next."""
        path = self._keep(name, content)
        waiting, self._calibrations = self._calibrations, [path]
        try:
            self._rig = read_rig(path)
        except InputError:
            if not waiting:
                raise
            self._rig = read_rig(*waiting, path)
        self._calibrations = []

    def as_named(self, text: str) -> str:
        """Text that calls uploads by the user's names for them, not by where we keep them."""
        for path, name in self._names.items():
            text = text.replace(str(path), name)
        return text

    def show(self, model: str | None, fov: float | None, frame: int) -> Shown | None:
        if self.dataset is not None:
            return _compared(self.dataset[frame], model)
        if self._left is None:
            return None
        left, right = self._left, self._right
        is_pair = right is not None or left.suffix.lower() in (".mpo", ".jps")
        estimator = _loaded(model or (DEFAULT_STEREO if is_pair else DEFAULT_MONO))
        if estimator.views == 1:
            result, files = estimator.predict(left, fov=fov), [str(left)]
        else:
            try:
                views = (left, right) if right else read_stereo_image(left)
                result = estimator.predict(views[0], views[1], self._rig, fov=fov)
            except InputError as error:
                if is_pair:
                    raise
                raise InputError(f"{left} does not hold two views. Open the right one.") from error
            files = [str(each) for each in (left, right, self._rig and self._rig.source) if each]
        title = f"{estimator.name}: {', '.join(files)}"
        stem = Path(self.as_named(str(left))).stem
        return Shown(title, stem, {"prediction": result}, Layers(result).preview())

    def _open_dropped(self, files: dict[str, bytes]) -> None:
        """In name order, which puts left before right."""
        names = sorted(files, key=natural_key)
        calibrations = [name for name in names if name.lower().endswith(_CALIBRATION_SUFFIXES)]
        images = [name for name in names if name not in calibrations]
        if len(images) > 2:
            raise InputError(f"Those are {len(images)} images. Drop one photo, or one pair.")
        views = [self._keep_image(name, files[name]) for name in images]
        if calibrations:
            self._rig = read_rig(*(self._keep(name, files[name]) for name in calibrations))
        if views:
            self.dataset, self._left, self._right = None, *(*views, None)[:2]

    def _keep_image(self, name: str, content: bytes) -> Path:
        path = self._keep(name, content)
        read_image(path)  # a bad file must not displace a good one
        return path

    def _keep(self, name: str, content: bytes) -> Path:
        """Only the suffix comes from the page, and only if it is plain."""
        suffix = re.search(r"\.[A-Za-z0-9]{1,5}\Z", name)
        path = self._uploads / f"{len(self._names):06d}{suffix[0] if suffix else ''}"
        path.write_bytes(content)
        self._names[path] = name
        return path


def _unpack(bundle: bytes) -> dict[str, bytes]:
    index, _, data = bundle.partition(b"\n")
    files, start = {}, 0
    try:
        for name, size in json.loads(index):
            files[str(name)], start = data[start : start + size], start + size
    except (ValueError, TypeError) as error:
        raise InputError("The dropped files did not arrive whole. Drop them again.") from error
    return files


def _compared(sample: Sample, model: str | None) -> Shown:
    """A dataset's frame, with its truth, the prediction and the error between them."""
    estimator = _loaded(model or (DEFAULT_MONO if sample.right is None else DEFAULT_STEREO))
    if estimator.views == 2:
        result = estimator.predict(sample.left, sample.right, sample.rig)
    else:
        result = replace(estimator.predict(sample.left), camera=sample.camera)
    title, stem = f"{estimator.name}: {sample.name}", sample.name.replace("/", "-")
    truth, kind = _true_depth(sample)
    if truth is None:
        lines = ["This frame has no ground truth."]
        return Shown(title, stem, {"prediction": result}, Layers(result).preview(), lines)

    alignment = alignment_for(result.kind, kind)
    fitted = align(result.depth, truth, np.isfinite(truth), alignment).astype(np.float32)
    with np.errstate(invalid="ignore"):
        if result.disparity is not None and sample.disparity is not None:
            error, limit = np.abs(result.disparity - sample.disparity), 4.0
            picture = pictures.disparity_picture(sample.left, result.disparity, sample.disparity)
            measure = "disparity error in pixels"
        else:
            error, limit = np.abs(fitted - truth) / truth, 0.5
            picture = pictures.depth_picture(sample.left, fitted, truth)
            measure = f"relative error ({DESCRIPTIONS[alignment]})"
    known = error[np.isfinite(error)]
    mean = f"{known.mean():.3f}" if known.size else "unknown"
    result = replace(result, depth=fitted, kind=kind)
    certain = np.ones_like(truth)
    clouds = {
        "prediction": result,
        "truth": Prediction(sample.left, truth, kind, certain, certain > 0, camera=result.camera),
        "error": replace(result, image=plots.colorize(error, (0, limit), palette="viridis")),
    }
    return Shown(title, stem, clouds, picture, [f"Mean {measure}, where there is truth: {mean}"])


def _true_depth(sample: Sample) -> tuple[Map | None, Kind]:
    if sample.depth is not None:
        return resample(sample.depth, sample.left.shape[:2]), sample.kind
    if sample.disparity is not None:
        return plots.inverse_depth(sample.disparity / sample.left.shape[1]), Kind.SCALE
    return None, sample.kind
