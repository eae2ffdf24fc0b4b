"""Mending a pair whose rows do not agree, from the points that its images share."""

import numpy as np

from playdepth.geometry.arrays import Matrix
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.stereo.rectification.alignment import Alignment
from playdepth.stereo.rectification.features import Correspondences
from playdepth.stereo.rectification.rows import fit_rows, row_error

_MOST_DRIFT = 0.015  # of the image's width
_MOST_TURN = 35  # degrees
_FALSE_MATCH = 5  # times the median row error
_WIDEST = np.radians(50)  # off the axis


def tolerance(size: tuple[int, int]) -> float:
    """The median row error in pixels that is left alone. Benchmark pairs stay below it."""
    return max(0.55, max(size) / 1800)


def best_reading(alignment: Alignment, points: Correspondences) -> Alignment:
    """The alignment, unless it fits far better to swapped or to already rectified images."""
    if alignment.rig is None or alignment.left_warp is None:
        return alignment
    readings = [alignment.exchanged()]
    if alignment.if_rectified:
        readings.append(alignment.if_rectified)
    best = min(readings, key=lambda reading: _error(reading, points))
    error, limit = _error(alignment, points), tolerance(alignment.size)
    return best if error > limit and _error(best, points) < min(error / 3, 2 * limit) else alignment


def level_rows(alignment: Alignment, points: Correspondences, names: str) -> Alignment:
    """The alignment with its row error removed, or itself if it has none."""
    before, limit, rig = _error(alignment, points), tolerance(alignment.size), alignment.rig
    if before <= limit:
        return alignment
    left, right = _flat_points(alignment, points)
    if not len(left):
        return alignment
    fit = fit_rows(left, right, alignment.size, good_enough=limit / 1.5, move_left=rig is None)
    small = before <= _MOST_DRIFT * max(alignment.size) and fit.left is None
    failed = fit.spread > 4 * limit or fit.turn > _MOST_TURN
    if rig is not None and failed and small:
        raise InputError(
            f"The {names} match too loosely to measure: their points are scattered by "
            f"{fit.spread:.1f} px about the rows. Check both lenses for focus and dirt. If they "
            "are sharp, calibrate again."
        )
    if rig is not None and not small:
        raise InputError(
            f"{rig.source} does not fit the {names}: their rows are {before:.1f} px apart, which "
            "is more than drift. Calibrate again, or leave the calibration out for relative depth."
        )
    if failed:
        raise InputError(
            f"The {names} cannot be rectified: the camera moved forwards or up, the "
            "scene moved, or the lens is very wide. Step sideways, or give a calibration."
        )
    if fit.error > 0.6 * before:
        return alignment
    errors = f"from {before:.1f} to {fit.error:.1f} px"
    if not small:
        text = f"The rows were aligned from the pair's own matches ({errors}). Depth is relative."
    elif rig is None:
        text = f"The right view was moved to correct vertical drift ({errors})."
    else:
        text = (
            f"The right view was moved to correct vertical drift ({errors}). Sideways drift cannot "
            "be seen and would bias the depth, so calibrate again."
        )
    code = "drift" if small else "self-rectified"
    note = Note(text, code, row_error_before=before, row_error_after=fit.error)
    return alignment.then(fit.left, fit.right).noting(note)


def _error(alignment: Alignment, points: Correspondences) -> float:
    left, right = _flat_points(alignment, points)
    return row_error(left[:, 1] - right[:, 1])


def _flat_points(alignment: Alignment, points: Correspondences) -> tuple[Matrix, Matrix]:
    """The points in pinhole views. With a rig, only those that it should be judged by.

    At the edge of a wide lens a calibration is least sure, and its errors are stretched several
    times over. And a repeating pattern, such as a chessboard, gives false matches rows apart.
    """
    left_warp, right_warp = alignment.left_warp, alignment.right_warp
    if alignment.rig is None or left_warp is None or right_warp is None:
        return alignment.points(points.first, points.second)
    left, right = (points.second, points.first) if alignment.swapped else points[:2]
    left, right, view = left_warp.flat_points(left), right_warp.flat_points(right), left_warp.view
    central = np.hypot(*(left - (view.cx, view.cy)).T) < view.fx * np.tan(_WIDEST)
    gaps = np.abs(left[:, 1] - right[:, 1])
    kept = central & (
        gaps <= _FALSE_MATCH * max(row_error(gaps[central]), tolerance(alignment.size))
    )
    return left[kept], right[kept]
