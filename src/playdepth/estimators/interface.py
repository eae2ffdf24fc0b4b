"""The one interface that every model has."""

import inspect
from typing import Any, Protocol

from playdepth.core.frame import Frame
from playdepth.formats.images import ImageSource
from playdepth.geometry import Rig
from playdepth.results.prediction import Prediction


class Estimator(Protocol):
    """A loaded model. It keeps no state between calls, so threads may share it."""

    name: str
    views: int

    def predict(
        self,
        left: ImageSource,
        right: ImageSource | None = None,
        rig: Rig | None = None,
        *,
        fov: float | None = None,
    ) -> Prediction:
        """Depth for `left`. `fov` is its horizontal field of view in degrees, where known."""
        ...


def predict_frame(model: Any, frame: Frame) -> Prediction:
    """A frame through any model. A user's own may have only `predict`, with or without `fov`."""
    if hasattr(model, "predict_frame"):
        return model.predict_frame(frame)
    if frame.right is not None:
        return model.predict(frame.left, frame.right, rig=frame.rig)
    if frame.camera and "fov" in inspect.signature(model.predict).parameters:
        return model.predict(frame.left, fov=frame.camera.fov)
    return model.predict(frame.left)
