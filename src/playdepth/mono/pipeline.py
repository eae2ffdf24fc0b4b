"""What every single-image model shares: everything before and after the network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.core.frame import Frame
from playdepth.formats.images import ImageSource
from playdepth.geometry import Camera, Kind, Rig
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.mono.blank import shows_nothing
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.threads import thread_limit
from playdepth.sources.stills import read_frame

_BLIND = Note("The picture is blank, or only noise, so its depth means nothing.", "blind")
_BACKDROP = 128
"""The grey that a network sees around a cut-out or a fisheye's circle."""


class Estimate(NamedTuple):
    """A model's maps, each (H, W) float32 at the image's own size."""

    depth: Map
    """Positive, and larger is farther. +inf is sky."""
    confidence: Map | None = None
    """In [0, 1]; None from a model that does not judge itself."""
    camera: Camera | None = None
    """The camera that the model judged, where it was given none."""


class MonoEstimator(ABC):
    """Reads a photo, finds its camera, and turns `estimate`'s maps into a prediction."""

    name: str
    kind: Kind
    views = 1
    threads: int | None = None

    @abstractmethod
    def estimate(self, image: Image, camera: Camera | None) -> Estimate:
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
        or else from the photo's EXIF. It shapes clouds and meshes, and some models set their
        scale by it.
        """
        return self.predict_frame(read_frame(left, right, rig, fov=fov))

    def for_stream(self) -> Callable[[Frame], Prediction]:
        """A single-image model keeps nothing between a camera's frames."""
        return self.predict_frame

    def predict_frame(self, frame: Frame) -> Prediction:
        if frame.right is not None:
            raise InputError(f"{self.name} takes one image. For a pair, use a stereo model.")
        image, camera, notes = frame.left, frame.camera, frame.notes
        height, width = image.shape[:2]
        if camera is None and frame.rig is not None:
            rig = frame.rig.fitted(width, height)
            camera, notes = rig.left, notes + rig.notes
        with thread_limit(self.threads):
            estimate, blind = self.estimate_scene(image, camera, frame.left_mask)
        depth, confidence = estimate.depth, estimate.confidence
        if blind:
            confidence, notes = np.zeros_like(depth), (*notes, _BLIND)
        elif confidence is None:
            confidence = np.ones_like(depth)
            text = f"{self.name} gives no confidence, so it is 1 everywhere."
            notes += (Note(text, "no-confidence"),)
        if frame.left_mask is not None:
            depth[~frame.left_mask], confidence[~frame.left_mask] = np.nan, 0
        return Prediction(
            image=image,
            depth=depth,
            kind=self.kind,
            confidence=confidence,
            measured=np.zeros((height, width), bool),  # one view measures nothing
            camera=camera or estimate.camera,
            notes=notes,
            status=Status.BLIND if blind else Status.OK,
            time=frame.time,
            pose=frame.pose,
        )

    def estimate_scene(
        self, image: Image, camera: Camera | None, mask: Mask | None
    ) -> tuple[Estimate, bool]:
        """The estimate from the box around the mask, and whether that shows nothing."""
        if mask is None:
            return self.estimate(image, camera), shows_nothing(image)
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        if not rows.size:
            return Estimate(np.full(mask.shape, np.nan, np.float32)), True
        top, left = int(rows[0]), int(columns[0])
        box = np.s_[top : int(rows[-1]) + 1, left : int(columns[-1]) + 1]
        scene = image[box].copy()
        scene[~mask[box]] = _BACKDROP
        depth, confidence, judged = self.estimate(scene, camera and camera.cropped(*box))
        if judged is not None:
            height, width = mask.shape
            cx, cy = judged.cx + left, judged.cy + top
            judged = replace(judged, cx=cx, cy=cy, width=width, height=height)
        margins = (top, len(image) - 1 - rows[-1]), (left, image.shape[1] - 1 - columns[-1])
        estimate = Estimate(
            np.pad(depth, margins),
            None if confidence is None else np.pad(confidence, margins),
            judged,
        )
        return estimate, shows_nothing(scene)
