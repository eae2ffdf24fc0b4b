"""What every stereo model shares: everything before and after the matcher."""

from abc import ABC, abstractmethod

import numpy as np

from playdepth.core.frame import Frame
from playdepth.formats.images import ImageSource
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.stills import read_frame
from playdepth.stereo.checks.verdict import Matched, Pair, match_checked, match_unchecked
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.alignment import align
from playdepth.stereo.rectification.borders import mask_borders
from playdepth.stereo.rectification.rectifier import Rectifier


class StereoEstimator(ABC):
    """Reads, rectifies, checks and repairs a pair, and turns `match`'s result into depth."""

    name: str
    views = 2
    min_disparity: int | None = None
    """Set it where the user gave a range: a negative one says that negative values are meant."""

    def __init__(self, *, checks: bool = True) -> None:
        self.checks = checks

    @abstractmethod
    def match(self, left: Image, right: Image) -> Match:
        """Dense disparity for a rectified pair of equal size."""

    def predict(
        self,
        left: ImageSource,
        right: ImageSource | None = None,
        rig: Rig | None = None,
        *,
        fov: float | None = None,
    ) -> Prediction:
        """Depth for the left view. With no `rig`, `fov` (degrees) gives the cloud its shape."""
        return self.predict_frame(read_frame(left, right, rig, fov=fov))

    def predict_frame(self, frame: Frame, rectifier: Rectifier | None = None) -> Prediction:
        """Depth for a frame. A stream passes one `rectifier` with all of its camera's frames.

        A later frame that the checks refuse comes back with a note and no confidence.
        """
        if frame.right is None:
            raise InputError(f"{self.name} is a stereo model. Give it a left and a right image.")
        first, second, rig = frame.left, frame.right, frame.rig
        rectifier = rectifier or Rectifier()
        alignment = rectifier.alignment
        size = first.shape[1], first.shape[0]
        continued = alignment is not None and alignment.size == size
        if alignment is None or not continued:
            alignment = align(rig, *size)
        pair = Pair(first, second, f"images {frame.name}".strip(), min(self.min_disparity or 0, 0))
        try:
            matched = (match_checked if self.checks else match_unchecked)(
                self.match, pair, alignment
            )
        except InputError as error:
            if not continued:
                raise
            matched = _refused(match_unchecked(self.match, pair, alignment), error)
        mask_borders(matched.match, matched.alignment)
        rectifier.alignment = matched.alignment
        return _prediction(matched, frame)


def _refused(matched: Matched, error: InputError) -> Matched:
    """One bad frame must not end a stream, nor pass for a measurement."""
    matched.match.confidence[:], matched.match.measured[:] = 0, False
    return matched._replace(notes=(Note(str(error), "refused"),))


def _prediction(matched: Matched, frame: Frame) -> Prediction:
    match, alignment = matched.match, matched.alignment
    rig = alignment.rig
    if rig is None:
        depth, kind = relative_depth(match.disparity), Kind.AFFINE_INVERSE
        camera = frame.camera
    else:
        depth, kind = rig.depth(match.disparity), Kind.METRIC if rig.metric else Kind.SCALE
        camera = rig.left
    return Prediction(
        image=matched.left,
        depth=depth,
        kind=kind,
        confidence=match.confidence,
        measured=match.measured,
        disparity=match.disparity,
        occluded=match.occluded,
        camera=camera,
        rig=rig,
        notes=frame.notes + alignment.notes + matched.notes,
        row_error=matched.row_error,
        time=frame.time,
        pose=frame.pose,
    )


def relative_depth(disparity: Map) -> Map:
    """width / disparity, after a shift that keeps the farthest pixel short of infinity."""
    width, lowest = disparity.shape[1], float(np.fmin.reduce(disparity, axis=None))
    shift = max(0, 1 - lowest)
    if (toe_in := -lowest - width / 32) > 0:
        # Infinity could be anywhere. Just behind the scene, it would stretch a cloud grotesquely.
        shift += min(toe_in, float(np.fmax.reduce(disparity, axis=None)) - lowest)
    depth = disparity + np.float32(shift)
    return np.divide(np.float32(width), depth, out=depth)
