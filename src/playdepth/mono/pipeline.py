"""What every single-image model shares: everything before and after the network."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from playdepth.core.frame import Frame
from playdepth.formats.images import ImageSource
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.stills import read_frame


class Estimate(NamedTuple):
    """A model's maps, each (H, W) float32 at the image's own size."""

    depth: Map
    """Positive, and larger is farther. +inf is sky."""
    confidence: Map | None = None
    """In [0, 1]; None from a model that does not judge itself."""


class MonoEstimator(ABC):
    """Reads a photo, finds its camera, and turns `estimate`'s maps into a prediction."""

    name: str
    kind: Kind
    views = 1

    @abstractmethod
    def estimate(self, image: Image) -> Estimate:
        """Depth for an image of any size. It must not write to the image."""

    def predict(
        self,
        left: ImageSource,
        right: ImageSource | None = None,
        rig: Rig | None = None,
        *,
        fov: float | None = None,
    ) -> Prediction:
        """Depth for one image.

        The camera comes from `fov` (horizontal, in degrees), or else from the rig's left camera,
        or else from the photo's EXIF. It shapes clouds and meshes, and leaves the depth as it is.
        """
        return self.predict_frame(read_frame(left, right, rig, fov=fov))

    def predict_frame(self, frame: Frame) -> Prediction:
        if frame.right is not None:
            raise InputError(f"{self.name} takes one image. For a pair, use a stereo model.")
        image, camera, notes = frame.left, frame.camera, frame.notes
        height, width = image.shape[:2]
        if camera is None and frame.rig is not None:
            rig = frame.rig.fitted(width, height)
            camera, notes = rig.left, notes + rig.notes
        depth, confidence = self.estimate(image)
        if confidence is None:
            confidence = np.ones_like(depth)
            text = f"{self.name} gives no confidence, so it is 1 everywhere."
            notes += (Note(text, "no-confidence"),)
        return Prediction(
            image=image,
            depth=depth,
            kind=self.kind,
            confidence=confidence,
            measured=np.zeros((height, width), bool),  # one view measures nothing
            camera=camera,
            notes=notes,
            time=frame.time,
            pose=frame.pose,
        )


def depth_from_inverse(inverse: Map) -> Map:
    """1 / inverse. Networks for inverse depth learn to put the sky at zero, so that is +inf."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.reciprocal(np.where(inverse <= 0, np.float32(0), inverse))
