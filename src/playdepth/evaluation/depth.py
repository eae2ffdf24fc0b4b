"""Scoring one depth map under a protocol."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.evaluation import metrics
from playdepth.evaluation.alignment import DESCRIPTIONS, Alignment, align
from playdepth.evaluation.protocols import WHOLE, DepthProtocol, slices
from playdepth.evaluation.report import Measurement
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map, Mask

_KITTI_FOCAL_TIMES_BASELINE = 721.5 * 0.54
_DENSE = 0.6
"""The share of known pixels from which truth has boundaries worth scoring."""
_PAIRS = 5000
_CLEARLY_FARTHER = 1.02
_MEAN_MAP_SIZE = (48, 64)


@dataclass(frozen=True)
class Truth:
    """A sample's depth as a protocol sees it: cropped, and NaN where it is not scored."""

    depth: Map
    kind: Kind
    protocol: DepthProtocol
    uncropped: tuple[int, ...]
    source: str

    @classmethod
    def of(cls, sample: Sample, protocol: DepthProtocol) -> Self | None:
        depth, source = sample.depth, f"{sample.meta.get('truth', 'stored')} truth"
        kind = Kind(sample.kind)
        if depth is None:
            if sample.disparity is None:
                return None
            # For KITTI this is within 2% of metres, which is enough to apply the cap.
            with np.errstate(divide="ignore"):
                depth = np.float32(_KITTI_FOCAL_TIMES_BASELINE) / sample.disparity
            kind = Kind.SCALE if kind is Kind.SCALE else Kind.AFFINE_INVERSE
            source = "truth from disparity with no calibration"
        if protocol.grid:
            depth = resample(depth, protocol.grid)
        part = depth[slices(protocol.crop, depth.shape)]
        part = np.where((part > protocol.near) & (part < protocol.far), part, np.float32(np.nan))
        return cls(part, kind, protocol, depth.shape, source)

    @cached_property
    def scored(self) -> Mask:
        return np.isfinite(self.depth)

    def matching(self, estimate: Map) -> Map:
        """A model's map on this truth's pixels."""
        if self.protocol.shown != WHOLE:
            return resample(estimate, self.depth.shape)
        return resample(estimate, self.uncropped)[slices(self.protocol.crop, self.uncropped)]

    def fitted(self, estimate: Map, alignment: Alignment) -> Map:
        """A matching map, aligned and clipped. Holes go to the far end, so that they cost."""
        scored, protocol = self.scored, self.protocol
        if not scored.any():
            return self.depth
        aligned = align(estimate, self.depth, scored, alignment, protocol.moments)
        # With no cap, one pixel of sky or of zero disparity would make every mean infinite.
        near = protocol.near or float(np.nanmin(self.depth)) / 1000
        far = protocol.far if protocol.far < math.inf else 2 * float(np.nanmax(self.depth))
        clipped = np.fmin(aligned, far, dtype=np.float32)
        return np.maximum(clipped, near, out=clipped)

    def measure(self, row: str, fitted: Map, alignment: Alignment) -> Measurement:
        scored, protocol = self.scored, self.protocol
        tally = metrics.depth_errors(fitted[scored], self.depth[scored])
        if protocol.log10_rmse:
            natural = tally["RMSE-log"]
            tally["RMSE-log"] = natural._replace(sum=natural.sum / math.log(10) ** 2)
        words = f"{protocol.description}, {DESCRIPTIONS[alignment]}, {self.source}"
        return Measurement(row, words, tally, protocol.averaging)

    def structure(self, estimate: Map, fitted: Map) -> metrics.Tally:
        """Scores of order and of edges, which single images are judged by as well."""
        scored = self.scored
        guess, truth = estimate[scored], self.depth[scored]
        a, b = np.random.default_rng(0).integers(max(truth.size, 1), size=(2, _PAIRS))
        tally = {}
        if truth.size:
            clear = np.maximum(truth[a] / truth[b], truth[b] / truth[a]) > _CLEARLY_FARTHER
            a, b = a[clear], b[clear]
            tally["WHDR"] = metrics.order_errors(guess[a], guess[b], truth[a] > truth[b])
        if truth.size > _DENSE * scored.size and not self.protocol.grid:
            tally["boundary-F"] = metrics.boundary_f_score(fitted, self.depth)
        return tally


class MeanMap:
    """The best guess that ignores the picture: the set's average layout of depth."""

    def __init__(self) -> None:
        self._sums = np.zeros((2, *_MEAN_MAP_SIZE))

    def add(self, truth: Truth) -> None:
        self._sums += self._share(truth)

    def without(self, truth: Truth) -> Map:
        """The geometric mean of the other images' truth, so that none is told its own."""
        logs, weights = self._sums - self._share(truth)
        # The 0.01 is a weak pull to the image's overall level, where few others have truth.
        return resample(np.exp(logs / (weights + 0.01)).astype(np.float32), truth.depth.shape)

    @staticmethod
    def _share(truth: Truth) -> np.ndarray:
        step = max(1, min(truth.depth.shape) // 512)  # the map is far smaller still
        scored, logs = truth.scored[::step, ::step], np.log(truth.depth[::step, ::step])
        if scored.any():
            logs -= logs[scored].mean()
        layers = np.where(scored, logs, 0), scored.astype(np.float32)
        size = _MEAN_MAP_SIZE[::-1]
        return np.array([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in layers])


def resample(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Nearest neighbour, which invents no depth between two surfaces."""
    if values.shape[:2] == shape:
        return values
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip(shape, values.shape[:2], strict=True)
    )
    return values[rows][:, columns]
