"""The one interface that every model has."""

from typing import Protocol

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
