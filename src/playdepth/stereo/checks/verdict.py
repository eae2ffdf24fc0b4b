"""Matching a pair that may be misaligned, swapped, unrelated or the same image twice.

The pair is matched first, and a few patches then tell whether the result is sound. Only a pair
that fails this pays for feature matching, and only features can have it altered or refused.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Image, Map, Matrix
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.order import weigh_order
from playdepth.stereo.checks.probe import Probe, probe
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.alignment import Alignment
from playdepth.stereo.rectification.features import Correspondences, find_correspondences
from playdepth.stereo.rectification.repair import best_reading, level_rows, tolerance

Matcher = Callable[[Image, Image], Match]

_FEWEST_CORRESPONDENCES = 16
_RICH_IN_FEATURES = 100
_NEGATIVE_SHARE = 0.2  # of the points, for the order of the views to be in question
# On the scale of `weigh_order`. The sign alone, worth 1, is all that a plain shift shows.
_SURELY_SWAPPED, _PROBABLY_SWAPPED, _PERHAPS_SWAPPED = 2.0, 1.7, 1.25
_REST_FRAMES = 30


class Pair(NamedTuple):
    """The images as they were given."""

    first: Image
    second: Image
    names: str
    """What messages call them, after "the"."""
    lowest: int
    """The lowest disparity that the user expects: zero, unless they gave a negative bound."""

    def floor(self, alignment: Alignment) -> float:
        """Disparities below this are negative beyond doubt."""
        return self.lowest - max(1.0, max(alignment.size) / 1000)


class Matched(NamedTuple):
    left: Image
    """The rectified left view."""
    match: Match
    alignment: Alignment
    row_error: float | None = None
    notes: tuple[Note, ...] = ()
    """About this frame alone, unlike the alignment's."""


def match_unchecked(matcher: Matcher, pair: Pair, alignment: Alignment) -> Matched:
    left, right = alignment.apply(pair.first, pair.second)
    return Matched(left, matcher(left, right), alignment)


def match_checked(matcher: Matcher, pair: Pair, alignment: Alignment) -> Matched:
    def attempt(alignment: Alignment) -> tuple[Matched, Probe]:
        left, right = alignment.apply(pair.first, pair.second)
        match = matcher(left, right)
        glance = probe(left, right, match, pair.floor(alignment))
        return Matched(left, match, alignment, glance.row_error), glance

    resting = alignment.rest > 0
    if resting:
        alignment = replace(alignment, rest=alignment.rest - 1)
    result, glance = attempt(alignment)
    if (glance.still or not glance.sound) and np.array_equal(pair.first, pair.second):
        raise InputError(f"The {pair.names} are identical. Give the left and the right view.")
    if resting or _is_settled(glance, alignment):
        return result._replace(notes=_no_parallax(result.match) if glance.still else ())

    points = None
    if glance.sound:
        disparities = result.match.disparity[::4, ::4][result.match.measured[::4, ::4]]
        swapped, better = _judge_order(pair, alignment, disparities)
        better = better.exchanged() if swapped else better
    else:
        points = _correspondences(pair, glance)
        better = _repaired(pair, alignment, points) if points else alignment
    if not better.moves_like(alignment):
        result, glance = attempt(better)
    notes = _missed(result.match.disparity, better, points) if points and not glance.sound else ()
    # A stream that stays doubtful for no cause that can be found must not pay on every frame.
    rest = 0 if _is_settled(glance, better) else _REST_FRAMES
    return result._replace(alignment=replace(better, rest=rest), notes=notes)


def _is_settled(glance: Probe, alignment: Alignment) -> bool:
    return glance.sound and (glance.negative < _NEGATIVE_SHARE or alignment.order_checked)


def _correspondences(pair: Pair, glance: Probe) -> Correspondences | None:
    """None if there is too little texture to judge the pair by."""
    points = find_correspondences(pair.first, pair.second)
    if len(points.first) >= max(_FEWEST_CORRESPONDENCES, points.features / 50):
        return points
    if points.features >= _RICH_IN_FEATURES and glance.hopeless:
        raise InputError(
            f"The {pair.names} have nothing in common. Give two views of one scene, taken "
            "at the same time and the same way up."
        )
    return None


def _repaired(pair: Pair, alignment: Alignment, points: Correspondences) -> Alignment:
    reading = best_reading(alignment, points)
    levelled = level_rows(reading, points, pair.names)
    if alignment.order_checked:
        return levelled
    left, right = levelled.points(points.first, points.second)
    disparities = left[:, 0] - right[:, 0]
    # Cameras that had to be aligned may be toed in, and then swapped views look positive.
    loose = alignment.rig is None and levelled is not reading and not pair.lowest
    if loose and points.are_flat(1.5 * tolerance(alignment.size)):
        text = "The views show no parallax: the scene is flat or far, or the camera only turned."
        return levelled.noting(Note(text, "no-parallax"))
    if not loose and np.mean(disparities < pair.floor(alignment)) < _NEGATIVE_SHARE:
        return levelled
    swapped, judged = _judge_order(pair, levelled, disparities)
    if not swapped:
        return judged
    return level_rows(replace(reading.exchanged(), order_checked=True), points, pair.names)


def _judge_order(
    pair: Pair, alignment: Alignment, disparities: Map | Matrix
) -> tuple[bool, Alignment]:
    """Whether the views are swapped, and the alignment with what else was learned."""
    evidence = weigh_order(*alignment.apply(pair.first, pair.second))
    floor, impossible = pair.floor(alignment), 0.0
    if disparities.size:
        # One sign throughout speaks for an order, though less so with hand-held cameras.
        weight = 0.5 if any(note.code == "self-rectified" for note in alignment.notes) else 1
        evidence += weight * float(np.mean(disparities > -floor) < 0.1)
        evidence -= 0.25 * float(np.mean(disparities < floor) < 0.1)
        if alignment.rig is not None:
            impossible = float(np.mean(disparities + alignment.rig.doffs < floor))
            evidence += float(impossible > 0.5)
    alignment = replace(alignment, order_checked=abs(evidence) >= _SURELY_SWAPPED)
    if evidence >= _SURELY_SWAPPED:
        return True, alignment
    if evidence >= _PROBABLY_SWAPPED:
        raise InputError(
            f"The {pair.names} look swapped, but toed-in cameras could explain them too. "
            "Give the left view first or, if it is, pass a negative --min-disparity."
        )
    if evidence >= _PERHAPS_SWAPPED:
        text = "The order of the views could not be confirmed. If it is wrong, so is the depth."
        alignment = alignment.noting(Note(text, "order-unknown"))
    if impossible > _NEGATIVE_SHARE:
        text = (
            f"{impossible:.0%} of the scene lies beyond infinity: the cameras point further "
            "inwards than the calibration says, so the depth is wrong. Calibrate again."
        )
        alignment = alignment.noting(Note(text, "beyond-infinity", share=impossible))
    return False, alignment


def _missed(disparity: Map, alignment: Alignment, points: Correspondences) -> tuple[Note, ...]:
    """A note if the dense result contradicts most features: the search did not reach them."""
    left, right = alignment.points(points.first, points.second)
    x, y = np.clip(np.nan_to_num(left), 0, np.subtract(alignment.size, 1)).astype(int).T
    expected = left[:, 0] - right[:, 0]
    if np.mean(np.abs(disparity[y, x] - expected) < max(3, alignment.size[0] / 200)) > 0.4:
        return ()
    lowest, highest = (round(bound) for bound in np.percentile(expected, (2, 98)))
    text = (
        f"Most of the scene was not matched. Its disparities run from about {lowest} to {highest}: "
        "if you gave a range, widen it."
    )
    return (Note(text, "range", lowest=lowest, highest=highest),)


def _no_parallax(match: Match) -> tuple[Note, ...]:
    if np.mean(match.measured & (np.abs(match.disparity) > 0.75)) > 0.001:
        return ()
    text = "The views show no parallax: they are copies of one image, or the scene is too far away."
    return (Note(text, "no-parallax"),)
