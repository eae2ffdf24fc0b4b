"""What the checks mean for whoever acts on a pair's depth."""

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.verdict import Verdict
from playdepth.stereo.matching.search_range import MAX_DISPARITIES, SearchRange
from playdepth.stereo.matching.sgm import match_semiglobal

_NOTHING_IS_RIGHT = {"blind", "refused", "diagnosing", "no-parallax", "beyond-infinity"}
_SOME_MAY_BE_WRONG = {"partly-blind", "range", "order-unknown"}
_MOST_UNSEEN = 0.4
_RANGE_ROOM = 8


def settle(verdict: Verdict, *, live: bool = False) -> tuple[Status, tuple[Note, ...]]:
    """The frame's status and notes. The pixels that the notes call wrong stop being measured.

    A `live` frame has no time for a second match, so one that is mostly out of range is blind.
    """
    match, alignment = verdict.match, verdict.pair.alignment
    notes = alignment.notes + verdict.notes
    codes = {note.code for note in notes}
    if not verdict.evidence.matched:
        codes.discard("diagnosing")  # darkness needs no diagnosis to be named
    if codes.isdisjoint({*_NOTHING_IS_RIGHT, "range"}):
        notes += _lack_of_sight(verdict)
    by_code = {note.code: note for note in notes}
    blind = not verdict.evidence.parallax or not _NOTHING_IS_RIGHT.isdisjoint(by_code)
    if "range" in by_code and live:
        blind = True
    elif "range" in by_code and not blind:
        _keep_confirmed(verdict, **by_code["range"].facts)
        blind = not match.measured.any()
    if blind:
        match.confidence[:], match.measured[:] = 0, False
        return Status.BLIND, notes
    # A camera that has turned up or down has probably turned sideways too, which biases depth.
    biased = "drift" in by_code and alignment.rig is not None
    degraded = biased or not _SOME_MAY_BE_WRONG.isdisjoint(by_code)
    return Status.DEGRADED if degraded else Status.OK, notes


def _lack_of_sight(verdict: Verdict) -> tuple[Note, ...]:
    if not verdict.evidence.matched:
        text = (
            "Nothing was seen by both cameras: the views are dark, blown out, blank or covered. "
            "Check the lenses, the exposure and the light."
        )
        return (Note(text, "blind"),)
    if not verdict.evidence.parallax:
        text = "The views show no parallax: they are copies of one image, or the scene is too far."
        return (Note(text, "no-parallax"),)
    if verdict.unseen > _MOST_UNSEEN:
        text = (
            f"Nothing could be measured in {verdict.unseen:.0%} of the view: it is dark, "
            "blown out, blank or hidden from one camera."
        )
        return (Note(text, "partly-blind", share=verdict.unseen),)
    return ()


def _keep_confirmed(verdict: Verdict, lowest: int, highest: int) -> None:
    """Too narrow a search finds false matches. Keep those that the scene's own range finds too."""
    pair, match = verdict.pair, verdict.match
    lowest -= _RANGE_ROOM
    search = SearchRange(lowest, min(highest + _RANGE_ROOM, lowest + MAX_DISPARITIES - 1))
    wide = match_semiglobal(pair.left, pair.right, search)
    wrong = ~(wide.measured & (np.abs(wide.disparity - match.disparity) <= 1))
    match.confidence[wrong], match.measured[wrong] = 0, False
