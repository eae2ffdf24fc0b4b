"""Finding out why a pair failed its check: drift, swapped views, the wrong rig, a narrow range.

This is the slow step, and only it can have a pair altered or refused. `diagnose` reads one frame
and changes nothing, so it may run on any thread.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.order import NEGATIVE_SHARE, disparity_floor, judge_order
from playdepth.stereo.checks.verdict import Symptom, Verdict
from playdepth.stereo.rectification.alignment import Alignment
from playdepth.stereo.rectification.features import Correspondences, find_correspondences
from playdepth.stereo.rectification.rectifier import RectifiedPair, Rectifier, Repair
from playdepth.stereo.rectification.repair import best_reading, level_rows, tolerance

type Retry = Callable[[RectifiedPair], Verdict]
"""Matches and checks a pair."""

_FEWEST_CORRESPONDENCES = 16
_RICH_IN_FEATURES = 100
_LEAST_SCENE_CONTRAST = 10  # grey levels


def repair(failed: Verdict, rectifier: Rectifier, retry: Retry) -> Verdict:
    """The best that can be made of a frame with a symptom: by the last repair, or by a new one.

    A refusal is an error until a stream has started. One bad frame must not end it after that.
    """
    assert failed.symptom
    if known := rectifier.proposed(failed.symptom):
        verdict = _realigned(failed, known.alignment, retry)
        if verdict.symptom in (None, known.remaining):
            rectifier.adopt(known)
            return verdict.noting(*known.notes) if verdict.symptom else verdict
    rectifier.propose(None)
    try:
        found, verdict = diagnose(failed, rectifier.calibrated, retry)
    except InputError as error:
        if not rectifier.started:
            raise
        return failed.noting(Note(str(error), "refused"))
    rectifier.propose(found)
    usual_orders = rectifier.calibrated.swapped, rectifier.alignment.swapped
    if rectifier.started and found.alignment.swapped not in usual_orders:
        text = "The views seem to have changed places, but one frame cannot confirm that."
        return verdict.noting(Note(text, "order-unknown"))
    return verdict


def diagnose(failed: Verdict, calibrated: Alignment, retry: Retry) -> tuple[Repair, Verdict]:
    """A repair for the frame, and the frame with it. Raises `InputError` to refuse the pair."""
    assert failed.symptom
    pair, match = failed.pair, failed.match
    alignment, points = pair.alignment, None
    notes: tuple[Note, ...] = ()
    if failed.symptom == Symptom.IDENTICAL:
        raise InputError(f"The {pair.names} are identical. Give the left and the right view.")
    if failed.symptom == Symptom.NEGATIVE:
        disparities = match.disparity[::4, ::4][match.measured[::4, ::4]]
        swapped, alignment, notes = judge_order(pair, alignment, disparities, failed.lowest)
        alignment = alignment.exchanged() if swapped else alignment
    elif (points := _correspondences(failed)) and calibrated.left_warp and points.are_unmoved():
        text = (
            "All that the views share is at the same pixels in both: they are copies of one image, "
            "or show nothing but a caption."
        )
        points, notes = None, (Note(text, "no-parallax"),)
    elif points:
        # Starting from the calibration drops an earlier repair that is no longer needed.
        alignment, notes = _fitted(pair, calibrated, points, failed.lowest)

    verdict = _realigned(failed, alignment, retry)
    if points and verdict.fault:
        notes += _out_of_range(verdict.match.disparity, alignment, points)
    if not verdict.negative:
        # Nothing is left to excuse, so views that change places later must be noticed.
        alignment = replace(alignment, order_checked=False)
    return Repair(failed.symptom, alignment, verdict.symptom, notes), verdict.noting(*notes)


def _realigned(verdict: Verdict, alignment: Alignment, retry: Retry) -> Verdict:
    if alignment.moves_like(verdict.pair.alignment):
        return replace(verdict, pair=verdict.pair._replace(alignment=alignment))
    return retry(RectifiedPair.of(verdict.pair.frame, alignment))


def _correspondences(failed: Verdict) -> Correspondences | None:
    """None if there is too little texture to judge the pair by."""
    points = find_correspondences(*failed.pair.raw)
    if len(points.first) >= max(_FEWEST_CORRESPONDENCES, points.features / 50):
        return points
    contrast = min(map(scene_contrast, failed.pair.raw))
    rich = points.features >= _RICH_IN_FEATURES and contrast > _LEAST_SCENE_CONTRAST
    if rich and failed.symptom != Symptom.MISALIGNED:
        raise InputError(
            f"The {failed.pair.names} have nothing in common. Give two views of one scene, taken "
            "at the same time, the same way up and in focus."
        )
    return None


def scene_contrast(image: Image) -> float:
    """In grey levels, between large blocks. Noise averages out in them, as a scene does not."""
    blocks = cv2.resize(image, (8, 6), interpolation=cv2.INTER_AREA).astype(np.float32)
    # Without the means of rows and columns, a sensor's stripes and most vignetting are gone.
    blocks -= blocks.mean(axis=0, keepdims=True)
    blocks -= blocks.mean(axis=1, keepdims=True)
    return float(blocks.std())


def _fitted(
    pair: RectifiedPair, calibrated: Alignment, points: Correspondences, lowest: int
) -> tuple[Alignment, tuple[Note, ...]]:
    """The alignment that puts the points on common rows and the views in order."""
    reading = best_reading(calibrated, points)
    aligned = level_rows(reading, points, pair.names)
    left, right = aligned.points(points.first, points.second)
    disparities = left[:, 0] - right[:, 0]
    # Cameras that had to be aligned may be toed in, and then swapped views look positive.
    hand_held = aligned.rig is None and aligned is not reading and not lowest
    if hand_held and points.are_flat(1.5 * tolerance(aligned.size)):
        text = "The views show no parallax: the scene is flat or far, or the camera only turned."
        return aligned.noting(Note(text, "no-parallax")), ()
    if not hand_held and np.mean(disparities < disparity_floor(aligned, lowest)) < NEGATIVE_SHARE:
        return aligned, ()
    swapped, aligned, notes = judge_order(pair, aligned, disparities, lowest)
    if swapped:
        return level_rows(replace(reading.exchanged(), order_checked=True), points, pair.names), ()
    if hand_held and notes:
        # The doubt is about this alignment, and lasts as long as it does.
        return aligned.noting(notes[0]), ()
    return aligned, notes


def _out_of_range(
    disparity: Map, alignment: Alignment, points: Correspondences
) -> tuple[Note, ...]:
    """A note if the dense result contradicts most features: the search did not reach them."""
    left, right = alignment.points(points.first, points.second)
    in_view = np.isfinite(left + right).all(axis=1)
    left, right = left[in_view], right[in_view]
    if len(left) < _FEWEST_CORRESPONDENCES:
        return ()
    x, y = np.clip(left, 0, np.subtract(alignment.size, 1)).astype(int).T
    expected = left[:, 0] - right[:, 0]
    if np.mean(np.abs(disparity[y, x] - expected) < max(3, alignment.size[0] / 200)) > 0.4:
        return ()
    lowest, highest = (round(bound) for bound in np.percentile(expected, (2, 98)))
    text = (
        f"Most of the scene was not matched. Its disparities run from about {lowest} to {highest}: "
        "if you gave a range, widen it."
    )
    return (Note(text, "range", lowest=lowest, highest=highest),)
