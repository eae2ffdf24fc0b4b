"""The clouds that a model makes of the viewer's subject."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.frame import Frame
from playdepth.core.sample import Sample
from playdepth.estimators.by_name import DEFAULT_MONO, DEFAULT_STEREO, load
from playdepth.evaluation import pictures
from playdepth.evaluation.alignment import DESCRIPTIONS, align, alignment_for
from playdepth.evaluation.depth import resample
from playdepth.formats import plots
from playdepth.formats.multiview import holds_two_views
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image, Map
from playdepth.results.layers import Layers
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.sources.stills import read_frame, read_stereo_frame
from playdepth.viewer.subject import Subject

_loaded: Callable[[str], Any] = lru_cache(maxsize=3)(load)


@dataclass(frozen=True)
class Cloud:
    result: Prediction
    title: str
    stem: str
    """Of its downloads."""
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shown:
    """All that there is to draw for one frame."""

    clouds: dict[str, Cloud]
    """The prediction, and for a dataset the truth and the error, by those names."""
    picture: Image
    calibrated: bool
    """Whether the camera is known, so that a field of view would have no effect."""


def show(subject: Subject, model: str | None, fov: float | None, index: int) -> Shown | None:
    """None until there is something to run a model on."""
    if subject.dataset is not None:
        return _compared(subject.dataset[index], model, fov)
    if (left := subject.left) is None:
        return None
    right, rig, lines = subject.right, subject.rig, []
    is_pair = right is not None or holds_two_views(left)
    model = model or (DEFAULT_STEREO if is_pair else DEFAULT_MONO)
    estimator, fov = _loaded(model), None if rig else fov
    if estimator.views == 1 and is_pair:
        lines.append(f"The right view is not used: {estimator.name} takes one image. See Model.")
        right = None
    try:
        if estimator.views == 2 and right is None:
            frame = read_stereo_frame(left, rig, fov=fov)
        else:
            frame = read_frame(left, right, rig, fov=fov)
        result = estimator.predict_frame(frame)
    except InputError as error:
        if is_pair or estimator.views == 1:
            raise
        raise InputError(
            f"{estimator.name} needs two views. Open the Right view, or choose another Model. "
            f"As a file that holds both: {error}"
        ) from error
    files = [subject.name(path) for path in (left, right) if path] + ([rig.source] if rig else [])
    cloud = Cloud(result, f"{_name(model)}: {', '.join(files)}", left.stem, tuple(lines))
    return Shown({"prediction": cloud}, Layers(result).preview(), frame.rig is not None)


def _name(model: str) -> str:
    """A user's own file goes by its name, and not by that of the model that it was tuned from."""
    return Path(model).name.removesuffix(".onnx")


def _compared(sample: Sample, model: str | None, fov: float | None) -> Shown:
    """A dataset's frame, with its truth, the prediction and the error between them."""
    model = model or (DEFAULT_MONO if sample.right is None else DEFAULT_STEREO)
    estimator, frame = _loaded(model), _with_fov(sample.frame, fov)
    if estimator.views == 2 and frame.right is None:
        raise InputError(f"{estimator.name} needs two views, and this frame has one. See Model.")
    result = estimator.predict_frame(frame if estimator.views == 2 else replace(frame, right=None))
    name, stem, calibrated = _name(model), sample.name.replace("/", "-"), bool(sample.camera)
    predicted = Cloud(result, f"{name}: {sample.name}", f"{stem}.{name}")
    truth, kind = _true_depth(sample)
    if truth is None:
        predicted = replace(predicted, lines=("This frame has no ground truth.",))
        return Shown({"prediction": predicted}, Layers(result).preview(), calibrated)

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
    lines = (f"Mean {measure}, where there is truth: {mean}",)
    result = replace(result, depth=fitted, kind=kind)
    coloured = replace(result, image=plots.colorize(error, (0, limit), palette="viridis"))
    certain, camera = np.ones_like(truth), frame.camera or result.camera
    true = Prediction(sample.left, truth, kind, certain, certain > 0, camera=camera)
    clouds = {
        "prediction": replace(predicted, result=result, lines=lines),
        "truth": Cloud(true, f"truth: {sample.name}", f"{stem}.truth"),
        "error": Cloud(coloured, f"error of {predicted.title}", f"{predicted.stem}-error", lines),
    }
    return Shown(clouds, picture, calibrated)


def _with_fov(frame: Frame, fov: float | None) -> Frame:
    if fov is None or frame.camera:
        return frame
    return replace(frame, camera=Camera.from_fov(fov, frame.left.shape[1], frame.left.shape[0]))


def _true_depth(sample: Sample) -> tuple[Map | None, Kind]:
    if sample.depth is not None:
        return resample(sample.depth, sample.left.shape[:2]), sample.kind
    if sample.disparity is not None:
        return plots.inverse_depth(sample.disparity / sample.left.shape[1]), Kind.SCALE
    return None, sample.kind
