"""Depth from stereo pairs and photos on a CPU, learned from games."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playdepth.core.depth_map import Status as Status
    from playdepth.core.frame import Frame as Frame
    from playdepth.core.sample import Sample as Sample
    from playdepth.datasets import open_dataset as open_dataset
    from playdepth.estimators.by_name import load as load
    from playdepth.estimators.by_name import predict as predict
    from playdepth.evaluation import evaluate as evaluate
    from playdepth.formats.calibration import read_rig as read_rig
    from playdepth.geometry import Camera as Camera
    from playdepth.geometry import Kind as Kind
    from playdepth.geometry import Rig as Rig
    from playdepth.geometry.surface import PointCloud as PointCloud
    from playdepth.navigation.ground import Ground as Ground
    from playdepth.results.prediction import Prediction as Prediction
    from playdepth.runtime.errors import InputError as InputError
    from playdepth.runtime.errors import PlaydepthError as PlaydepthError
    from playdepth.runtime.notes import Note as Note
    from playdepth.video.stream import Stream as Stream

__version__ = "0.1.0"

# Each name loads on first use, so that importing the package costs nothing.
_HOMES = {
    "Camera": "geometry",
    "Frame": "core.frame",
    "Ground": "navigation.ground",
    "InputError": "runtime.errors",
    "Kind": "geometry",
    "Note": "runtime.notes",
    "PlaydepthError": "runtime.errors",
    "PointCloud": "geometry.surface",
    "Prediction": "results.prediction",
    "Rig": "geometry",
    "Sample": "core.sample",
    "Status": "core.depth_map",
    "Stream": "video.stream",
    "evaluate": "evaluation",
    "load": "estimators.by_name",
    "open_dataset": "datasets",
    "predict": "estimators.by_name",
    "read_rig": "formats.calibration",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'playdepth' has no attribute {name!r}")
    return getattr(import_module(f"playdepth.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
