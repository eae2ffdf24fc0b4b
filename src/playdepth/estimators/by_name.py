"""Estimators by name or by file."""

import inspect
import os
import re
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from playdepth.estimators.interface import Estimator
from playdepth.formats.images import ImageSource
from playdepth.geometry import Rig
from playdepth.models.modelfile import read_card, shipped
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError

# Name: the callable that builds it from keyword options.
MODELS = {
    "ssd": "playdepth.stereo.models.ssd:Ssd",
    "sgm": "playdepth.stereo.models.sgm:Sgm",
    "refined": "playdepth.stereo.models.refined:Refined",
    "coarse-refine": "playdepth.stereo.models.coarse_refine:CoarseRefine",
    "gfd": "playdepth.mono.gfd:Gfd",
    "dino": "playdepth.mono.dino:Dino",
    "depth-anything": "playdepth.mono.depth_anything:DepthAnything",
}
# Likewise, for models that exist only as a user's file.
_CUSTOM = {
    "custom-mono": "playdepth.estimators.custom:CustomMono",
    "custom-stereo": "playdepth.estimators.custom:CustomStereo",
}
_TRANSFORMERS = "playdepth.mono.huggingface:HuggingFaceModel"
DEFAULT_STEREO = "refined"
DEFAULT_MONO = "dino"


def load(model: str | os.PathLike[str], **options: Any) -> Estimator:
    """Load a model by name, from a model file, or by its name or folder for transformers.

    Options are the model's own keywords.
    """
    name = os.fspath(model)
    if name not in MODELS and _is_for_transformers(name):
        options = options | {"model": name}
    elif name not in MODELS:
        path = model_path(name)
        name, options = read_card(path).model, options | {"weights": path}
        if name not in MODELS | _CUSTOM:
            raise InputError(f"{path} holds a model named {name!r}, which needs a newer playdepth.")
    build = resolve_name((MODELS | _CUSTOM).get(name, _TRANSFORMERS))
    known = inspect.signature(build).parameters
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"{name} has no option {unknown[0]!r}. It takes {', '.join(known)}.")
    estimator = build(**options)
    if weights := options.get("weights"):
        # Results carry this name, and must not pass for the shipped model's.
        path = Path(weights).absolute()
        estimator.name = f"{path.parent.name}/{path.name}" if path.stem == "model" else path.name
    return estimator


def _is_for_transformers(name: str) -> bool:
    """A saved model's folder, or the Hub's owner/name unless it could be a mistyped path."""
    path = Path(name)
    on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and path.suffix.lower() != ".onnx"
    return (path / "config.json").is_file() or bool(on_hub and not path.parent.exists())


def model_path(model: str | os.PathLike[str]) -> Path:
    """The file of a shipped model, by its name, or else the file that `model` is."""
    name = os.fspath(model)
    if name in MODELS:
        if not shipped(name).is_file():
            raise InputError(f"{name} comes with no weights of ours. Give a model file instead.")
        return shipped(name)
    if Path(name).is_file():
        return Path(name)
    raise InputError(
        f"There is no model {name!r}. Choose from {', '.join(MODELS)}, or give a model file."
    )


def predict(
    left: ImageSource,
    right: ImageSource | None = None,
    rig: Rig | None = None,
    *,
    fov: float | None = None,
) -> Prediction:
    """Depth from a pair or from one image, with the default model for each."""
    return _default(DEFAULT_MONO if right is None else DEFAULT_STEREO).predict(
        left, right, rig, fov=fov
    )


_default = cache(load)
