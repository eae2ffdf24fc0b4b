"""What every single-image model shares: everything before and after the network."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from playdepth.arrays import Image, Map
from playdepth.errors import InputError
from playdepth.formats.exif import read_fov
from playdepth.formats.images import ImageSource, read_image
from playdepth.geometry import Camera, Kind, Rig
from playdepth.notes import Note
from playdepth.prediction import Prediction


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
        if right is not None:
            raise InputError(f"{self.name} takes one image. For a pair, use a stereo model.")
        image = read_image(left)
        height, width = image.shape[:2]
        camera, notes = _camera(left, width, height, rig, fov)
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
        )


def depth_from_inverse(inverse: Map) -> Map:
    """1 / inverse. Networks for inverse depth learn to put the sky at zero, so that is +inf."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.reciprocal(np.where(inverse <= 0, np.float32(0), inverse))


def _camera(
    source: ImageSource, width: int, height: int, rig: Rig | None, fov: float | None
) -> tuple[Camera | None, tuple[Note, ...]]:
    if fov is not None:
        return Camera.from_fov(fov, width, height), ()
    if rig is not None:
        rig = rig.fitted(width, height)
        return rig.left, rig.notes
    if (fov := read_fov(source)) is None:
        return None, ()
    note = Note(
        f"The photo's EXIF gives a field of view of {fov:.0f} degrees.", "exif-fov", fov=fov
    )
    return Camera.from_fov(fov, width, height), (note,)
