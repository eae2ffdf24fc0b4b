"""Steadying which pixels a stream keeps.

Sensor noise tips a borderline pixel in and out of the cloud. So where neither the picture nor the
disparity has changed, a pixel changes sides only once several frames in a row say so. Anything new
changes one of the two, and is judged by its own frame alone. Disparities are never altered.
"""

from dataclasses import replace

import cv2
import numpy as np

from playdepth.core.depth_map import DEFAULT_MIN_CONFIDENCE, Status
from playdepth.geometry.arrays import Grey, Map, Mask
from playdepth.results.prediction import Prediction
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.padding import Bytes, to_grey

_SAME_DISPARITY = np.float32(0.5)
_SAME_PICTURE = 10
"""Grey levels of change, on average over 5x5 pixels."""
_FRAMES_TO_RISE, _FRAMES_TO_FALL = 3, 5
_TRUSTED = np.float32(DEFAULT_MIN_CONFIDENCE)


class Steadier:
    """Call it with each of one camera's predictions in turn. A single image's pass unchanged."""

    def __init__(self) -> None:
        self._grey: Grey | None = None
        self._past: tuple[Map, Map, Mask, Bytes]

    def __call__(self, result: Prediction) -> Prediction:
        if result.disparity is None or result.status == Status.BLIND:
            self._grey = None
            return result
        before, grey = self._grey, to_grey(result.image)
        self._grey = grey
        now = result.disparity, result.confidence, result.measured
        if before is None or before.shape != grey.shape:
            self._past = now[0].copy(), now[1].copy(), now[2].copy(), np.zeros_like(grey)
            return result
        change = cv2.blur(cv2.absdiff(grey, before), (5, 5))
        _steady(change, *now, *self._past)
        confidence, measured = self._past[1].copy(), self._past[2].copy()
        occluded = None if result.occluded is None else result.occluded & ~measured
        return replace(result, confidence=confidence, measured=measured, occluded=occluded)


@kernel
def _steady(
    change: Grey,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    past_disparity: Map,
    past_confidence: Map,
    past_measured: Mask,
    overruled: Bytes,
) -> None:
    """Bring the past up to date, except where it overrules this frame."""
    for y in range(change.shape[0]):
        for x in range(change.shape[1]):
            now = disparity[y, x], confidence[y, x], measured[y, x]
            past = past_disparity[y, x], past_confidence[y, x], past_measured[y, x]
            rank, past_rank = _rank(now[1], now[2]), _rank(past[1], past[2])
            patience = _FRAMES_TO_RISE if rank > past_rank else _FRAMES_TO_FALL
            frames = overruled[y, x] + 1
            still = (change[y, x] <= _SAME_PICTURE) & (abs(now[0] - past[0]) <= _SAME_DISPARITY)
            # No confidence at all is the checks' word that there is nothing to see.
            hold = still & (rank != past_rank) & (frames < patience) & (now[1] > 0)
            overruled[y, x] = frames if hold else 0
            past_disparity[y, x] = past[0] if hold else now[0]
            past_confidence[y, x] = past[1] if hold else now[1]
            past_measured[y, x] = past[2] if hold else now[2]


@kernel
def _rank(confidence: float, measured: bool) -> np.uint8:
    """0 for a filled pixel, 1 for a measured one, and 2 if a cloud takes it too."""
    return np.uint8(measured) + np.uint8(measured & (confidence >= _TRUSTED))
