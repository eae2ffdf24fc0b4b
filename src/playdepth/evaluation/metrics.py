"""The metrics, as sums and counts, so that images can be averaged or pooled afterwards."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from playdepth.geometry.arrays import Map, Mask

BAD_THRESHOLDS = (0.5, 1, 2, 3, 4)
BOUNDARY_RATIO = 1.05
BOUNDARY_TOLERANCE = 2
"""Pixels."""
_PIECE = 2**15


class Total(NamedTuple):
    """A metric's terms over one image, or several. Its value is their mean, or the root of that."""

    sum: float
    terms: int
    root: bool = False

    @property
    def value(self) -> float:
        """NaN with no terms: an empty mask is never zero error."""
        mean = self.sum / self.terms if self.terms else math.nan
        return math.sqrt(mean) if self.root else mean


Tally = dict[str, Total]


def pool(totals: Sequence[Total]) -> Total:
    sums, terms, roots = zip(*totals, strict=True)
    return Total(math.fsum(sums), sum(terms), roots[0])


def disparity_errors(estimate: Map, truth: Map) -> Tally:
    """For flat arrays of the scored pixels. A hole is bad at any threshold, and has no EPE."""
    return _in_pieces(_disparity_errors, estimate, truth)


def _disparity_errors(estimate: Map, truth: Map) -> Tally:
    error = np.abs(estimate - truth)
    found = np.isfinite(error)
    tally = {f"bad-{limit:g}": percentage(~(error <= limit)) for limit in BAD_THRESHOLDS}
    tally["D1"] = percentage(~(error <= np.maximum(3, 0.05 * np.abs(truth))))
    return tally | {"EPE": _total(error[found]), "coverage": percentage(found)}


def depth_errors(estimate: Map, truth: Map) -> Tally:
    """For flat arrays of positive, finite depths."""
    logs = _in_pieces(lambda a, b: {"offset": _total(np.log(a / b))}, estimate, truth)
    return _in_pieces(partial(_depth_errors, offset=logs["offset"].value), estimate, truth)


def _depth_errors(estimate: Map, truth: Map, offset: float) -> Tally:
    difference = np.abs(estimate - truth)
    relative = difference / truth
    log_error = np.log(estimate / truth)
    log_size = np.abs(log_error)
    deltas = {f"delta{power}": _total(log_size < power * math.log(1.25)) for power in (1, 2, 3)}
    return {
        "AbsRel": _total(relative),
        "SqRel": _total(relative * difference),
        "RMSE": _total(difference**2, root=True),
        "RMSE-log": _total(log_error**2, root=True),
        "RMSE-SI": _total((log_error - offset) ** 2, root=True),
        "log10": _total(log_size / math.log(10)),
        **deltas,
    }


def order_errors(first: Map, second: Map, first_is_farther: Mask) -> Total:
    """WHDR: the percentage of pairs of depths in the wrong order. A tie is wrong."""
    return percentage(~np.where(first_is_farther, first > second, first < second))


def reversed_pairs(estimate: Map, truth: Map) -> Total:
    """The percentage of random pairs of pixels that the two maps put in opposite orders."""
    known = np.flatnonzero(np.isfinite(truth) & ~np.isnan(estimate))
    a, b = np.random.default_rng(0).choice(known, (2, min(known.size, 2000)))
    near, far = np.where(truth.flat[a] < truth.flat[b], (a, b), (b, a))
    unequal = truth.flat[near] < truth.flat[far]
    return percentage((estimate.flat[near] > estimate.flat[far])[unequal])


def boundary_f_score(estimate: Map, truth: Map) -> Total:
    """How well the jumps in depth coincide, from 0 to 1. Truth that has no jump gives no term.

    A jump is a ratio above `BOUNDARY_RATIO` between neighbours, so a blurred edge has none.
    """
    known = np.isfinite(truth)
    found, wanted = _jumps(estimate, known), _jumps(truth, known)
    if not wanted.any():
        return Total(0, 0)
    recall = _near(found)[wanted].mean()
    precision = _near(wanted)[found].mean() if found.any() else 0
    return Total(float(2 * precision * recall / (precision + recall)) if recall else 0, 1)


def percentage(flags: Mask) -> Total:
    return Total(100.0 * np.count_nonzero(flags), flags.size)


def _in_pieces(score: Callable[[Map, Map], Tally], estimate: Map, truth: Map) -> Tally:
    """Pieces that stay in the processor's cache are scored several times as fast."""
    pieces = (slice(start, start + _PIECE) for start in range(0, max(len(truth), 1), _PIECE))
    tallies = [score(estimate[piece], truth[piece]) for piece in pieces]
    return {name: pool([tally[name] for tally in tallies]) for name in tallies[0]}


def _total(terms: np.ndarray, *, root: bool = False) -> Total:
    total = np.count_nonzero(terms) if terms.dtype == bool else terms.sum(dtype=np.float64)
    return Total(float(total), terms.size, root)


def _jumps(depth: Map, known: Mask) -> Mask:
    logs = np.where(known, np.log(depth), np.nan)
    jumps = np.zeros(depth.shape, bool)
    jumps[:-1] = np.abs(np.diff(logs, axis=0)) > math.log(BOUNDARY_RATIO)
    jumps[:, :-1] |= np.abs(np.diff(logs, axis=1)) > math.log(BOUNDARY_RATIO)
    return jumps


def _near(mask: Mask) -> Mask:
    window = np.ones((2 * BOUNDARY_TOLERANCE + 1,) * 2, np.uint8)
    return cv2.dilate(mask.view(np.uint8), window).astype(bool)
