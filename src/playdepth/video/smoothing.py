"""A flicker filter that follows the picture's motion, and starts afresh at each cut.

Each pixel carries a value and the evidence for it. A new value that agrees is averaged in. One that
disagrees wins at once if it is confident; otherwise it must first wear the past's evidence down.
"""

from dataclasses import replace

import cv2
import numpy as np

from playdepth.core.depth_map import Status
from playdepth.formats.plots import inverse_depth
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map, Mask
from playdepth.results.prediction import Prediction
from playdepth.runtime.kernels import kernel
from playdepth.stereo.pipeline import relative_depth
from playdepth.stereo.steadying import Steadier
from playdepth.video.motion import Motion, approach

_STEREO_TOLERANCE = 1.5, 0.04
_MONO_TOLERANCE = 0.0, 0.2
"""How far two values may differ and still be one surface: a constant, and a share of the value."""
_MEMORY = 4.0
"""The most evidence that a pixel can hold, in frames like the present one."""
_LEAST_EVIDENCE = 0.01
_SURE_EVIDENCE = 0.8
"""A value with this much overrules any past."""
_TREND_DOUBT = 0.2
"""The weight of "no change" in a neighbourhood, whose own pixels weigh up to 1 together."""
_PER_COLOUR_TOLERANCE = np.float32(1 / 24)
"""A change of 24 grey levels along the flow halves the trust in a pixel's past."""
_SCALE_LEAK = 0.005
"""Each frame moves this far toward the model's own scale, so that errors cannot add up for ever."""


class FlickerFilter:
    """Call it with each frame's prediction in turn. With `smooth=False` it only counts shots."""

    def __init__(self, *, smooth: bool = True) -> None:
        self.shot = 0
        """The number of the shot that the last frame belongs to."""
        self._smooth = smooth
        self._motion, self._steady = Motion(), Steadier()
        self._started = False
        self._past: tuple[Map, Map, np.ndarray] | None = None

    def __call__(self, result: Prediction) -> Prediction:
        if self._smooth:
            result = self._steady(result)
        if result.status == Status.BLIND:
            # Nothing enters it, and nothing crosses it: the scene may have changed meanwhile.
            self._past = None
            return result
        flow = self._motion.follow(result.image)
        if flow is None and self._started:
            self.shot += 1
        self._started = True
        if not self._smooth:
            return result
        stereo = result.disparity is not None
        values = inverse_depth(result.depth) if result.disparity is None else result.disparity
        evidence = cv2.max(cv2.pow(cv2.blur(result.confidence, (7, 7)), 2), _LEAST_EVIDENCE)
        grey = cv2.cvtColor(result.image, cv2.COLOR_RGB2GRAY)
        if flow is None or self._past is None:
            self._past = values.copy(), evidence, grey
            return result
        tolerance = np.array(_STEREO_TOLERANCE if stereo else _MONO_TOLERANCE, np.float32)
        expected, support = _carry(*self._past, grey, flow, *tolerance)
        doffs = np.float32(result.rig.doffs if result.rig else 0)
        expected += doffs
        expected *= approach(flow, expected, result.camera_or_guess())
        expected -= doffs
        if stereo:
            expected += _local_trend(values, expected, evidence)
        else:
            values = _at_scale_of(expected, values, result.kind)
        values, evidence, held = _fuse(values, evidence, expected, support, *tolerance)
        self._past = values.copy(), evidence, grey
        return _with_values(result, values, held)


def _local_trend(values: Map, expected: Map, evidence: Map) -> Map:
    """The change that a neighbourhood is sure of: a thing that moves in depth, not noise.

    Guesses on a blank wall wander together too, so they count for little.
    """
    change = values[::4, ::4] - expected[::4, ::4]
    agrees = np.abs(change) < 2 * _STEREO_TOLERANCE[0]
    weights = agrees * evidence[::4, ::4] ** 2
    side = max(3, max(change.shape) // 10)
    total = cv2.blur(np.where(agrees, change, np.float32(0)) * weights, (side, side))
    support = cv2.blur(weights, (side, side)) + np.float32(_TREND_DOUBT)
    return cv2.resize(total / support, values.shape[::-1])


def _at_scale_of(expected: Map, inverse: Map, kind: Kind) -> Map:
    """A single image's inverse depth, brought to the shot's scale."""
    step = max(1, max(inverse.shape) // 96)
    past, now = expected[::step, ::step], inverse[::step, ::step]
    solid = (past > 0) & (now > 0)
    if np.count_nonzero(solid) < 12:
        return inverse
    past, now = past[solid], now[solid]
    gain, shift = np.median(past / now), 0.0
    if kind == Kind.AFFINE_INVERSE:
        # Spreads are matched, not regressed: regression would flatten the scene frame by frame.
        (a, b, c), (d, e, f) = (np.percentile(each, (10, 50, 90)) for each in (past, now))
        if c > a and f > d:
            gain = (c - a) / (f - d)
            shift = b - gain * e
    scaled = inverse * np.float32(gain ** (1 - _SCALE_LEAK)) + np.float32(shift * (1 - _SCALE_LEAK))
    return np.where(inverse == 0, inverse, np.maximum(scaled, np.float32(1e-3) * inverse))


def _with_values(result: Prediction, values: Map, held: Mask) -> Prediction:
    if result.disparity is None:
        return replace(result, depth=inverse_depth(values))
    depth = result.rig.depth(values) if result.rig else relative_depth(values)
    # A value kept from earlier frames is not this frame's measurement.
    return replace(result, disparity=values, depth=depth, measured=result.measured & ~held)


@kernel
def _carry(
    values: Map, evidence: Map, before: Map, grey: Map, flow: Map, constant: float, share: float
) -> tuple[Map, Map]:
    """The last frame's values and evidence, moved to where their surfaces are now."""
    height, width = values.shape
    moved = np.full((height, width), np.nan, np.float32)
    support = np.zeros((height, width), np.float32)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for y in range(height):
        for x in range(width):
            u, v = np.float32(x) + flow[y, x, 0], np.float32(y) + flow[y, x, 1]
            if not (-half < u < np.float32(width) - half and -half < v < np.float32(height) - half):
                continue
            # Unsigned indices spare Numba its checks for negative ones.
            column, row = np.uint32(u + half), np.uint32(v + half)
            left, top = np.uint32(max(u, zero)), np.uint32(max(v, zero))
            right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
            value = values[row, column]
            a, b = values[top, left], values[top, right]
            c, d = values[bottom, left], values[bottom, right]
            # Across an edge, the nearest sample stands alone.
            if abs(a - d) + abs(b - c) < constant + share * abs(value):
                across, down = u - np.float32(left), v - np.float32(top)
                upper, lower = a + across * (b - a), c + across * (d - c)
                value = upper + down * (lower - upper)
            recoloured = (np.float32(grey[y, x]) - before[row, column]) * _PER_COLOUR_TOLERANCE
            moved[y, x] = value
            support[y, x] = evidence[row, column] / (one + recoloured * recoloured)
    return moved, support


@kernel
def _fuse(
    values: Map, evidence: Map, expected: Map, support: Map, constant: float, share: float
) -> tuple[Map, Map, Mask]:
    """The filtered values, their evidence, and where the past was kept against the present."""
    fused, total = values.copy(), evidence.copy()
    held = np.zeros(values.shape, np.bool_)
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            now, weight, past, trust = values[y, x], evidence[y, x], expected[y, x], support[y, x]
            gap = abs(now - past)
            if gap <= constant + share * abs(now):
                fused[y, x] = past + (now - past) * weight / (weight + trust)
                total[y, x] = min(weight + trust, max(_MEMORY * weight, trust))
            elif gap > 0 and weight < min(trust, _SURE_EVIDENCE):
                fused[y, x], total[y, x], held[y, x] = past, trust - weight / 2, True
    return fused, total, held
