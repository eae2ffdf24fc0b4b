"""What a pair's notes mean for whoever acts on its depth."""

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.verdict import Verdict
from playdepth.stereo.matching.search_range import MAX_DISPARITIES, SearchRange
from playdepth.stereo.matching.sgm import match_semiglobal

_NOTHING_IS_RIGHT = {"blind", "refused", "no-parallax", "beyond-infinity"}
_SOME_MAY_BE_WRONG = {"partly-blind", "range", "order-unknown"}


def settle(verdict: Verdict) -> Status:
    """The frame's status. The pixels that its notes call wrong stop being `measured`."""
    match, alignment = verdict.match, verdict.pair.alignment
    notes = {note.code: note for note in alignment.notes + verdict.notes}
    if "range" in notes:
        _keep_confirmed(verdict, notes["range"])
    if notes.keys() & _NOTHING_IS_RIGHT or not match.measured.any():
        match.confidence[:], match.measured[:] = 0, False
        return Status.BLIND
    # A camera that has turned up or down has probably turned sideways too, which biases depth.
    biased = "drift" in notes and alignment.rig is not None
    return Status.DEGRADED if biased or notes.keys() & _SOME_MAY_BE_WRONG else Status.OK


def _keep_confirmed(verdict: Verdict, note: Note) -> None:
    """Too narrow a search finds false matches. Keep those that the scene's own range finds too."""
    pair, match = verdict.pair, verdict.match
    lowest = note.facts["lowest"] - 8
    highest = min(note.facts["highest"] + 8, lowest + MAX_DISPARITIES - 1)
    wide = match_semiglobal(pair.left, pair.right, SearchRange(lowest, highest))
    wrong = ~(wide.measured & (np.abs(wide.disparity - match.disparity) <= 1))
    match.confidence[wrong], match.measured[wrong] = 0, False
