"""A pair's way to depth: rectify, match, check. Every stereo model takes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from playdepth.core.frame import Frame
from playdepth.formats.images import ImageSource
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import thread_limit
from playdepth.sources.stills import read_frame
from playdepth.stereo.checks.borders import match_inside_bars
from playdepth.stereo.checks.diagnosis import repair
from playdepth.stereo.checks.live import LiveChecks
from playdepth.stereo.checks.status import settle
from playdepth.stereo.checks.verdict import Verdict, check
from playdepth.stereo.continuity import Continuity
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.rectifier import RectifiedPair, Rectifier, camera_of
from playdepth.stereo.steadying import Steadier


class StereoEstimator(ABC):
    """A stereo model. A subclass gives `match`, and gets everything around it."""

    name: str
    views = 2
    min_disparity: int | None = None
    """Set it where the user gave a range: a negative one says that negative values are meant."""
    threads: int | None = None
    """The most threads that a frame may take, OpenCV's and BLAS's included. None is all cores."""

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
        with thread_limit(self.threads):
            return self.predict_frame(read_frame(left, right, rig, fov=fov))

    def for_stream(self) -> Callable[[Frame], Prediction]:
        """`predict_frame` for one camera's frames in turn, with the state that they share."""
        return Continuity(partial(self.predict_frame, rectifier=Rectifier()), checks=self.checks)

    def for_live_stream(self) -> Callable[[Frame], Prediction]:
        """`for_stream` for frames that cannot wait. Results depend on how long repairs take."""
        predict, steady = Continuity(_LiveStream(self), checks=self.checks), Steadier()

        def predict_steadily(frame: Frame) -> Prediction:
            with thread_limit(self.threads):
                return steady(predict(frame))

        return predict_steadily

    def predict_frame(self, frame: Frame, rectifier: Rectifier | None = None) -> Prediction:
        """Depth for a frame. A stream passes one `rectifier` with all of its camera's frames.

        A later frame that the checks refuse comes back blind, with the reason in a note.
        """
        self._require_pair(frame)
        rectifier = rectifier or Rectifier()
        with thread_limit(self.threads):
            verdict = self._match_and_check(rectifier.rectify(frame))
            if verdict.symptom:
                verdict = repair(verdict, rectifier, self._match_and_check)
            else:
                rectifier.propose(None)
            rectifier.started = True
            return _depth(verdict)

    def _require_pair(self, frame: Frame) -> None:
        if frame.right is None:
            raise InputError(f"{self.name} is a stereo model. Give it a left and a right image.")

    def _match_and_check(self, pair: RectifiedPair) -> Verdict:
        match = match_inside_bars(self.match, pair)
        return check(pair, match, min(self.min_disparity or 0, 0), geometry=self.checks)


class _LiveStream:
    def __init__(self, model: StereoEstimator) -> None:
        self._model = model
        self._checks: LiveChecks | None = None

    def __call__(self, frame: Frame) -> Prediction:
        self._model._require_pair(frame)
        return _depth(self._verdict(frame), live=True)

    def _verdict(self, frame: Frame) -> Verdict:
        if self._checks is None:
            checks = LiveChecks(frame, self._model._match_and_check)
            verdict, self._checks = checks.first(frame), checks
            return verdict
        if self._checks.camera != camera_of(frame):
            self._checks = LiveChecks(frame, self._model._match_and_check)
        return self._checks.next(frame)


def _depth(verdict: Verdict, *, live: bool = False) -> Prediction:
    status, notes = settle(verdict, live=live)
    pair = verdict.pair
    image, match = pair.alignment.for_result(pair.left, verdict.match)
    frame, rig = pair.frame, pair.alignment.rig
    if rig is None:
        depth, kind = relative_depth(match.disparity), Kind.AFFINE_INVERSE
    else:
        depth, kind = rig.depth(match.disparity), Kind.METRIC if rig.metric else Kind.SCALE
    return Prediction(
        image=image,
        depth=depth,
        kind=kind,
        confidence=match.confidence,
        measured=match.measured,
        disparity=match.disparity,
        occluded=match.occluded,
        camera=rig.left if rig else frame.camera,
        rig=rig,
        notes=frame.notes + notes,
        row_error=verdict.row_error,
        status=status,
        time=frame.time,
        pose=pair.alignment.left_pose(frame.pose),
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
