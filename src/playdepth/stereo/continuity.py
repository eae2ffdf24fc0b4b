"""What holds from one of a camera's frames to the next, be they recorded or live."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.core.frame import Frame
from playdepth.geometry import Rig
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.frozen import FreezeWatch
from playdepth.stereo.rectification.readings import can_prove_rig, likeliest_rig


class Continuity:
    """Passes frames on to `predict` with the right rig, unless a camera has frozen."""

    def __init__(self, predict: Callable[[Frame], Prediction], *, checks: bool) -> None:
        self._predict = predict
        self._frozen_view = FreezeWatch() if checks else None
        self._last: Prediction | None = None
        self._start_with(None)

    def _start_with(self, rig: Rig | None) -> None:
        self._given = rig
        self._size: tuple[int, int] | None = None
        """Of the first frame that showed something."""
        self._sized: Rig | None = None
        self._stand_in: Rig | None = None

    def __call__(self, frame: Frame) -> Prediction:
        if frame.rig is not self._given:
            self._start_with(frame.rig)
        if self._last is not None and frame.right is not None:
            try:
                frame = self._with_rig_for_its_size(frame)
            except InputError as error:
                return blind_like(self._last, frame.time, Note(str(error), "refused"))
        watch = self._frozen_view
        view = watch(frame.left, frame.right) if watch and frame.right is not None else None
        if view and self._last is not None:
            text = f"The {view} camera repeats one picture, while the other's view has moved."
            return blind_like(self._last, frame.time, Note(text, "frozen", view=view))
        self._last = self._predict(frame) if self._size else self._opening(frame)
        return self._last

    def _opening(self, frame: Frame) -> Prediction:
        """A dark frame must not choose among a calibration's readings for the whole stream."""
        if not can_prove_rig(frame):
            self._stand_in = self._stand_in or likeliest_rig(frame)
            result = self._predict(replace(frame, rig=self._stand_in))
            if result.status == Status.BLIND:
                return result
        result = self._predict(frame)
        self._size = frame.left.shape[1], frame.left.shape[0]
        return result

    def _with_rig_for_its_size(self, frame: Frame) -> Frame:
        """A rig that states no size was for the first frame's, and is rescaled from there."""
        size = frame.left.shape[1], frame.left.shape[0]
        if frame.rig is None or self._size in (None, size):
            return frame
        assert self._size
        self._sized = self._sized or (
            frame.rig if frame.rig.left.width else frame.rig.fitted(*self._size)
        )
        self._sized.fitted(*size)  # which refuses another shape
        return replace(frame, rig=self._sized)


def blind_like(result: Prediction, time: float | None, reason: Note) -> Prediction:
    """For a frame that was not matched: another's size and camera, with nothing known."""
    unknown = np.full_like(result.depth, np.nan)
    return replace(
        result,
        image=np.zeros_like(result.image),
        depth=unknown,
        confidence=np.zeros_like(result.confidence),
        measured=np.zeros_like(result.measured),
        disparity=None if result.disparity is None else unknown,
        occluded=None if result.occluded is None else np.zeros_like(result.occluded),
        notes=(reason,),
        row_error=None,
        status=Status.BLIND,
        time=time,
    )
