"""One model's scores, gathered sample by sample."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.core.frame import Frame
from playdepth.core.sample import Sample
from playdepth.estimators.interface import Estimator, predict_frame
from playdepth.evaluation import metrics, pictures
from playdepth.evaluation.alignment import Alignment
from playdepth.evaluation.depth import MeanMap, Truth, resample
from playdepth.evaluation.disparity import score_disparity
from playdepth.evaluation.plain import PlainModel
from playdepth.evaluation.protocols import WHOLE, Averaging, DepthProtocol, Window, slices
from playdepth.evaluation.report import Measurement, Report, gather
from playdepth.geometry.arrays import Image
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError

type Picture = Callable[[], Image]
"""Draws an error image, if one is wanted."""

# Guessing reverses 50% of pairs of points, and a weak model turned round about 75%.
_BACKWARDS_PERCENT = 70
_ENOUGH_PAIRS = 100
_ENOUGH_IMAGES = 10


class Scorer:
    """It keeps a few numbers an image, never the maps. Sample names must be unique."""

    def __init__(self, model: Estimator | PlainModel) -> None:
        self.model, self.is_stereo = model, model.views == 2
        self._seconds: list[float] = []
        self._measured: list[tuple[str, Measurement]] = []
        self._scenes: dict[str, str] = {}
        self._doubtful: dict[str, list[str]] = {Status.BLIND: [], Status.DEGRADED: []}
        self._mean_maps: dict[str, MeanMap] = defaultdict(MeanMap)
        self._baseline_alignments: dict[str, Alignment] = {}
        self._reversed = metrics.Total(0, 0)
        # Only a map from outside can follow another convention. Ours may just be untrained.
        self._is_foreign = isinstance(model, PlainModel) or not hasattr(model, "predict_frame")

    def predict(self, sample: Sample, shown: Window) -> Prediction:
        if self.is_stereo and sample.right is None:
            raise InputError(
                f"{self.model.name} is a stereo model, and sample {sample.name} has one view. "
                "Use a single-image model, or a dataset of pairs."
            )
        frame = sample.frame if self.is_stereo else _left_view(sample.frame, shown)
        start = time.perf_counter()
        try:
            prediction = predict_frame(self.model, frame)
        except InputError as error:
            raise InputError(f"Sample {sample.name}: {error}") from error
        self._seconds.append(time.perf_counter() - start)
        for values in prediction.depth, prediction.disparity:
            if values is not None and values.shape != frame.left.shape[:2]:
                raise InputError(
                    f"{self.model.name} gave a map of shape {values.shape} for sample "
                    f"{sample.name}. It must have the image's, {frame.left.shape[:2]}."
                )
        self._scenes[sample.name] = sample.scene
        if prediction.status in self._doubtful:
            self._doubtful[prediction.status].append(sample.name)
        return prediction

    def add_disparity(self, sample: Sample, prediction: Prediction) -> Picture:
        estimate, truth = prediction.disparity, sample.disparity
        assert estimate is not None
        assert truth is not None
        self._add(sample, *score_disparity(estimate, truth, sample))
        self._count_reversed(estimate, truth)
        return partial(pictures.disparity_picture, sample.left, estimate, truth)

    def add_ordered_pairs(self, sample: Sample, prediction: Prediction) -> None:
        """DIW's truth: for two points, which is farther."""
        pairs = np.array(sample.meta["pairs"])
        first, second = (prediction.depth[pairs[:, at], pairs[:, at + 1]] for at in (0, 2))
        tally = {"WHDR": metrics.order_errors(first, second, pairs[:, 4] > 0)}
        words = "DIW's pairs at the image's size, ties wrong"
        self._add(sample, Measurement("order", words, tally, Averaging.POOLED))
        turned = np.where(pairs[:, 4] > 0, first < second, first > second)
        self._reversed = metrics.pool([self._reversed, metrics.percentage(turned)])

    def add_depth(
        self, sample: Sample, prediction: Prediction, truth: Truth, alignment: Alignment, row: str
    ) -> Picture:
        estimate = truth.matching(prediction.depth)
        fitted = truth.fitted(estimate, alignment)
        score = truth.measure(f"depth{row}", fitted, alignment)
        if not self.is_stereo:
            score.tally.update(truth.structure(estimate, fitted))
            self._mean_maps[truth.protocol.name].add(truth)
            unscaled = alignment is Alignment.NONE
            self._baseline_alignments[sample.name] = Alignment.MEDIAN if unscaled else alignment
        score.tally["coverage"] = metrics.percentage(~np.isnan(estimate[truth.scored]))
        self._add(sample, score)
        self._count_reversed(estimate, truth.depth)

        def draw() -> Image:
            image = sample.left[slices(truth.protocol.crop, sample.left.shape)]
            return pictures.depth_picture(resample(image, fitted.shape), fitted, truth.depth)

        return draw

    @property
    def has_baseline(self) -> bool:
        return bool(self._baseline_alignments)

    def add_baseline(self, sample: Sample, protocol: DepthProtocol, row: str) -> None:
        """Score the constant map, which is known only once every sample has been added."""
        alignment = self._baseline_alignments.get(sample.name)
        if alignment and (truth := Truth.of(sample, protocol)):
            fitted = truth.fitted(self._mean_maps[protocol.name].without(truth), alignment)
            self._add(sample, truth.measure(f"constant map{row}", fitted, alignment))

    def refuse_if_backwards(self, *, finished: bool) -> None:
        enough = finished or len(self._scenes) >= _ENOUGH_IMAGES
        enough &= self._is_foreign and self._reversed.terms >= _ENOUGH_PAIRS
        if enough and self._reversed.value > _BACKWARDS_PERCENT:
            if not isinstance(self.model, PlainModel):
                remedy = "Depth must grow with distance: for inverse depth, use "
                remedy += "Prediction.from_inverse."
            else:
                remedy = "With the kinds affine-inverse and disparity, larger must be nearer. "
                remedy += "With the others, larger must be farther."
            raise InputError(
                f"{self.model.name} is ordered backwards: it swaps near and far for "
                f"{self._reversed.value:.0f}% of pairs of points. {remedy}"
            )

    def report(self, benchmark: str, notes: tuple[str, ...]) -> Report:
        return Report(
            model=self.model.name,
            benchmark=benchmark,
            count=len(self._scenes),
            seconds=statistics.median(self._seconds),
            rows=gather(self._measured),
            notes=notes,
            blind=tuple(self._doubtful[Status.BLIND]),
            degraded=tuple(self._doubtful[Status.DEGRADED]),
            scenes=self._scenes,
        )

    def _add(self, sample: Sample, *scores: Measurement) -> None:
        self._measured += [(sample.name, score) for score in scores]

    def _count_reversed(self, estimate: np.ndarray, truth: np.ndarray) -> None:
        if self._is_foreign:
            self._reversed = metrics.pool([self._reversed, metrics.reversed_pairs(estimate, truth)])


def _left_view(frame: Frame, shown: Window) -> Frame:
    """What a single-image model gets: the part `shown`, with the camera of that part."""
    if shown == WHOLE:
        return replace(frame, right=None, right_mask=None)
    window = slices(shown, frame.left.shape)
    camera = frame.camera and frame.camera.cropped(*window)
    return Frame(frame.left[window], camera=camera, name=frame.name)
