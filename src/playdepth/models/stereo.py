"""What every stereo model shares: everything before and after the matcher."""

from abc import ABC, abstractmethod

import numpy as np

from playdepth.arrays import Image, Map
from playdepth.errors import InputError
from playdepth.formats.images import ImageSource, describe, read_pair
from playdepth.geometry import Camera, Kind, Rig
from playdepth.matching.match import Match
from playdepth.notes import Note
from playdepth.prediction import Prediction
from playdepth.rectification.alignment import Alignment, align
from playdepth.rectification.borders import mask_borders
from playdepth.rectification.checks import Matched, Pair, match_checked, match_unchecked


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
        if right is None:
            raise InputError(f"{self.name} is a stereo model. Give it a left and a right image.")
        return self.predict_frame(left, right, rig, fov=fov)[0]

    def predict_frame(
        self,
        left: ImageSource,
        right: ImageSource,
        rig: Rig | None = None,
        alignment: Alignment | None = None,
        *,
        fov: float | None = None,
    ) -> tuple[Prediction, Alignment]:
        """`predict` for a stream. Pass the alignment back with the same camera's next frame.

        It holds the rectification maps and any repair, so that neither is worked out again.
        A later frame that the checks refuse comes back with a note and no confidence.
        """
        first, second = read_pair(left, right)
        size = first.shape[1], first.shape[0]
        continued = alignment is not None and alignment.size == size
        if alignment is None or not continued:
            alignment = align(rig, *size)
        pair = Pair(first, second, _names(left, right), min(self.min_disparity or 0, 0))
        try:
            matched = (match_checked if self.checks else match_unchecked)(
                self.match, pair, alignment
            )
        except InputError as error:
            if not continued:
                raise
            matched = _refused(match_unchecked(self.match, pair, alignment), error)
        mask_borders(matched.match, matched.alignment)
        return _prediction(matched, fov), matched.alignment


def _names(left: ImageSource, right: ImageSource) -> str:
    paths = describe(left, ""), describe(right, "")
    return "images {} and {}".format(*paths) if all(paths) else "images"


def _refused(matched: Matched, error: InputError) -> Matched:
    """One bad frame must not end a stream, nor pass for a measurement."""
    matched.match.confidence[:], matched.match.measured[:] = 0, False
    return matched._replace(notes=(Note(str(error), "refused"),))


def _prediction(matched: Matched, fov: float | None) -> Prediction:
    match, alignment = matched.match, matched.alignment
    rig = alignment.rig
    if rig is None:
        depth, kind = relative_depth(match.disparity), Kind.AFFINE_INVERSE
        camera = None if fov is None else Camera.from_fov(fov, *alignment.size)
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
        notes=alignment.notes + matched.notes,
        row_error=matched.row_error,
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
