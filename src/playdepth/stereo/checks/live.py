"""Repairs for a live camera, where no frame may wait for one.

Each frame is matched once. A lasting symptom is diagnosed in the background, and the frames that
show it are blind until the answer is in. The next frame is then that repair's trial.
"""

import math
import time
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import replace

from playdepth.core.frame import Frame
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.threads import in_background
from playdepth.stereo.checks.diagnosis import Retry, diagnose, scene_contrast
from playdepth.stereo.checks.verdict import Symptom, Verdict
from playdepth.stereo.rectification.rectifier import (
    REPAIR_LIFETIME,
    RectifiedPair,
    Repair,
    calibrated_alignment,
    camera_of,
)

_LASTING = 3
"""Failed frames in a row that are worth a diagnosis. Fewer are a glitch."""
_PATIENCE = 1.0
"""Seconds for a diagnosis to finish in idle time. After that it begins anew, urgently."""
_FAINTEST_SCENE = 1.0
"""Grey levels of `scene_contrast`. A view with less is dark or covered, which no repair mends."""
_DIAGNOSING = Note(
    "The frame failed its check, so nothing is measured. If that lasts, the cause is looked for "
    "in the background.",
    "diagnosing",
)


class LiveChecks:
    """One camera's frames in turn. Its first is diagnosed on the spot, and may be refused."""

    def __init__(self, first: Frame, match_and_check: Retry) -> None:
        self.camera = camera_of(first)
        self._match_and_check = match_and_check
        self._calibrated = self._alignment = calibrated_alignment(first)
        self._failures = 0
        self._diagnosis: Future[Repair] | None = None
        self._due = math.inf
        self._still_wanted = False
        self._on_trial: Repair | None = None
        self._answer: Repair | None = None
        """The adopted repair, while the symptom that it could not mend lasts."""
        self._answer_age = 0

    def first(self, frame: Frame) -> Verdict:
        """Raises `InputError` to refuse the frame."""
        verdict = self._match_and_check(RectifiedPair.of(frame, self._alignment))
        if verdict.symptom:
            self._on_trial, verdict = diagnose(verdict, self._calibrated, self._match_and_check)
        return verdict

    def next(self, frame: Frame) -> Verdict:
        trial = self._take_trial()
        alignment = trial.alignment if trial else self._alignment
        verdict = self._match_and_check(RectifiedPair.of(frame, alignment))
        if trial and self._passes(trial, verdict):
            self._alignment, self._answer, self._answer_age = alignment, trial, 0
        elif trial:
            self._failures, self._answer = 0, None
            return verdict.noting(_DIAGNOSING)

        if not verdict.symptom:
            self._failures, self._answer, self._still_wanted = 0, None, False
            return verdict
        if _is_dark(verdict):
            return verdict
        self._failures += 1
        if self._answer and self._answer.remaining == verdict.symptom:
            self._answer_age += 1
            if self._answer_age > REPAIR_LIFETIME:
                self._start_diagnosis(verdict)
            return verdict.noting(*self._answer.notes)
        if verdict.symptom == Symptom.IDENTICAL:  # which takes no time to diagnose
            return verdict.noting(*self._repair_for(verdict).notes)
        if self._failures >= _LASTING:
            self._start_diagnosis(verdict)
        return verdict.noting(_DIAGNOSING)

    def _passes(self, trial: Repair, verdict: Verdict) -> bool:
        """A dark frame has no symptom, but cannot vouch for a change of alignment either."""
        vouches = verdict.evidence.matched or trial.alignment.moves_like(self._alignment)
        return vouches and verdict.symptom in (None, trial.remaining)

    def _start_diagnosis(self, failed: Verdict) -> None:
        overdue = self._diagnosis is not None and time.monotonic() > self._due
        if self._diagnosis is None or overdue:
            failed, self._still_wanted = _own_copy(failed), True
            self._diagnosis = in_background(lambda: self._repair_for(failed), urgent=overdue)
            self._due = math.inf if overdue else time.monotonic() + _PATIENCE

    def _take_trial(self) -> Repair | None:
        """A finished diagnosis, unless a sound frame has since shown that it is out of date."""
        trial, self._on_trial = self._on_trial, None
        if self._diagnosis and self._diagnosis.done():
            finished, self._diagnosis = self._diagnosis, None
            trial = finished.result() if self._still_wanted else None
        return trial

    def _repair_for(self, failed: Verdict) -> Repair:
        """A refusal is a repair that changes nothing: one bad frame must not end a stream."""
        assert failed.symptom
        try:
            return diagnose(failed, self._calibrated, self._match_and_check)[0]
        except InputError as error:
            refusal = Note(str(error), "refused")
            return Repair(failed.symptom, failed.pair.alignment, failed.symptom, (refusal,))


def _is_dark(verdict: Verdict) -> bool:
    samples = (image[::4, ::4] for image in verdict.pair.raw)
    return verdict.symptom == Symptom.BLIND and min(map(scene_contrast, samples)) < _FAINTEST_SCENE


def _own_copy(verdict: Verdict) -> Verdict:
    """The caller may reuse its images' memory for the next frame, and `settle` clears the maps."""
    pair = verdict.pair
    first, second = (image.copy() for image in pair.raw)
    frame = replace(pair.frame, left=first, right=second)
    pair = pair._replace(
        left=pair.left.copy(), right=pair.right.copy(), raw=(first, second), frame=frame
    )
    match = deepcopy(verdict.match)
    return replace(verdict, pair=pair, match=match)
