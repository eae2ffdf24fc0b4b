"""The row error, and homographies that remove it.

In a rectified pair a point lies on the same row of both views. The row error is how far it does
not, and `row_error` is its one definition. Three kinds of correspondence measure it, since none
can do another's job:

- correlated patches (`checks.probe`) are cheap enough for every frame, but reach only 3 rows;
- SIFT features (`features`) reach any distance and need no match, but take a hundred times longer;
- Lucas-Kanade steps (`levelling`) resolve a tenth of a pixel, but only within about one.

Each view may only turn about its own centre and zoom, as in Fusiello and Irsara's quasi-Euclidean
rectification, so that it stays a picture that a camera could have taken.
"""

from statistics import median
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.rig import rotation_matrix
from playdepth.stereo.rectification.warp import transform

# The parameters, in the order in which they are set free: the right view's vertical shift, roll
# and zoom; its yaw and pitch; the left view's yaw and roll, and the log of the focal length.
_SHIFTED, _TURNED, _BOTH_TURNED = 3, 5, 8
_PRIOR_SPREADS = np.array([10, 10, 1, 0.2, 0.2, 0.2, 0.5, 0.3])
_ITERATIONS = 25
_WORTHWHILE = 0.7  # of the error, for a model with more freedom to be chosen


class RowFit(NamedTuple):
    left: Matrix | None
    """None where the left view can stay as it is."""
    right: Matrix
    error: float
    """The median row error that remains, in pixels."""
    spread: float
    """Its upper quartile, which a fit to the largest surface alone leaves high."""
    turn: float
    """The largest angle by which the left view is turned, in degrees."""


def row_error(gaps: Matrix) -> float:
    """The median size of `gaps`: each correspondence's row in one view less that in the other."""
    return median(np.abs(gaps[np.isfinite(gaps)]).tolist() or [np.inf])


def fit_rows(
    left: Matrix, right: Matrix, size: tuple[int, int], *, good_enough: float, move_left: bool
) -> RowFit:
    """The simplest fit that leaves a spread of `good_enough` pixels, or nearly the least."""
    best = _fit(left, right, size, _SHIFTED)
    for free in (_TURNED, _BOTH_TURNED) if move_left else (_TURNED,):
        if best.spread > good_enough:
            freer = _fit(left, right, size, free)
            best = freer if freer.spread < _WORTHWHILE * best.spread else best
    return best


def _fit(left: Matrix, right: Matrix, size: tuple[int, int], free: int) -> RowFit:
    """Gauss-Newton with Cauchy weights, whose scale follows the errors down."""

    def gaps(parameters: Matrix) -> Matrix:
        for_left, for_right = _homographies(parameters, size)
        return transform(for_left, left)[:, 1] - transform(for_right, right)[:, 1]

    parameters = np.zeros(_BOTH_TURNED)
    parameters[0] = np.median(left[:, 1] - right[:, 1]) / max(size)
    nudges, prior = 1e-6 * np.eye(_BOTH_TURNED)[:free], _PRIOR_SPREADS[:free] ** -2.0
    for _ in range(_ITERATIONS):
        errors = gaps(parameters)
        slopes = np.array([gaps(parameters + nudge) - errors for nudge in nudges]) / 1e-6
        scale = max(2 * np.median(np.abs(errors)), 0.1)
        weighted = slopes / (scale**2 + errors**2)
        normal = weighted @ slopes.T + np.diag(prior)
        step = np.linalg.lstsq(normal, weighted @ errors + prior * parameters[:free])[0]
        parameters[:free] -= step * min(1, 0.2 / (np.abs(step).max() + 1e-12))
        if np.abs(step).max() < 1e-5:
            break
    for_left, for_right = _homographies(parameters, size)
    errors = gaps(parameters)
    error, spread = row_error(errors), float(np.percentile(np.abs(errors), 75))
    turn = float(np.degrees(np.abs(parameters[5:7]).max()))
    return RowFit(for_left if free == _BOTH_TURNED else None, for_right, error, spread, turn)


def _homographies(parameters: Matrix, size: tuple[int, int]) -> tuple[Matrix, Matrix]:
    shift, roll, zoom, yaw, pitch, left_yaw, left_roll, log_focal = parameters
    focal = max(size) * np.exp(log_focal)
    cx, cy = (size[0] - 1) / 2, (size[1] - 1) / 2
    to_rays = np.array([[1, 0, -cx], [0, 1, -cy], [0, 0, focal]])

    def view(roll: float, yaw: float, pitch: float, zoom: float, shift: float) -> Matrix:
        turn = rotation_matrix(np.array([pitch, yaw, 0])) @ rotation_matrix(np.array([0, 0, roll]))
        # The centre keeps its column: rows cannot show a sideways shift, so none is made up.
        scale = focal * np.exp(zoom)
        x, y = scale * turn[:2, 2] / turn[2, 2]
        to_pixels = np.array([[scale, 0, cx - x], [0, scale, cy - y + shift], [0, 0, 1]])
        return to_pixels @ turn @ to_rays

    return view(left_roll, left_yaw, 0, 0, 0), view(roll, yaw, pitch, zoom, shift * max(size))
