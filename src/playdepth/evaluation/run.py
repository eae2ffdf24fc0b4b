"""Running a model over a dataset, and scoring it."""

import os
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets import Dataset, open_dataset
from playdepth.estimators.by_name import load
from playdepth.estimators.interface import Estimator
from playdepth.evaluation import metrics, pictures
from playdepth.evaluation.alignment import Alignment, alignment_for
from playdepth.evaluation.depth import MeanMap, Truth, resample
from playdepth.evaluation.disparity import score_disparity
from playdepth.evaluation.protocols import Averaging, DepthProtocol, protocols_for, slices
from playdepth.evaluation.report import Measurement, Report, gather
from playdepth.formats.images import write_image
from playdepth.geometry.arrays import Image
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError


def evaluate(
    model: Estimator | str | os.PathLike[str],
    samples: Iterable[Sample] | str | os.PathLike[str],
    *,
    protocol: str | None = None,
    align: str | None = None,
    max_depth: float | None = None,
    error_images: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Score a model, which sees each sample's images and rig and nothing of its truth.

    By default the `protocol` is the benchmark's own, and `align` is the least that the kinds of
    the prediction and the truth call for. `max_depth` replaces the protocol's cap. With
    `error_images`, a picture for each sample is written to that folder.
    """
    protocols_for("", protocol)
    if align is not None and align not in list(Alignment):
        raise InputError(f"There is no alignment {align!r}. Choose from {', '.join(Alignment)}.")
    if max_depth is not None and not max_depth > 0:
        raise InputError(f"The depth cap is {max_depth}. Give a positive number of metres.")
    samples = _as_sequence(samples)
    if isinstance(model, str | os.PathLike):
        model = load(model)
    folder = None if error_images is None else Path(error_images)
    scorer = _Scorer(model, protocol, Alignment(align) if align else None, max_depth, folder)
    for index in range(len(samples)):
        scorer.add(index, _read(samples, index, scorer.layers))
        if progress:
            progress(index + 1, len(samples))
    for index in scorer.baseline_alignments:
        scorer.add_baseline(index, _read(samples, index, {"depth", "disparity"}))
    return scorer.report(samples.notes if isinstance(samples, Dataset) else ())


def _as_sequence(samples: Iterable[Sample] | str | os.PathLike[str]) -> Sequence[Sample]:
    if isinstance(samples, str | os.PathLike):
        return open_dataset(samples)
    return cast("Sequence[Sample]", samples) if isinstance(samples, Sequence) else list(samples)


def _read(samples: Sequence[Sample], index: int, layers: set[str]) -> Sample:
    return samples.read(index, layers) if isinstance(samples, Dataset) else samples[index]


@dataclass
class _Scorer:
    """One evaluation in progress. It keeps a few numbers an image, never the maps."""

    model: Estimator
    protocol: str | None
    alignment: Alignment | None
    max_depth: float | None
    error_images: Path | None
    benchmark: str = ""
    names: dict[int, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    seconds: list[float] = field(default_factory=list)
    measured: list[tuple[str, Measurement]] = field(default_factory=list)
    mean_maps: dict[str, MeanMap] = field(default_factory=lambda: defaultdict(MeanMap))
    baseline_alignments: dict[int, Alignment] = field(default_factory=dict)

    @property
    def is_stereo(self) -> bool:
        return self.model.views == 2

    @property
    def layers(self) -> set[str]:
        return {"depth", "disparity"} | ({"right", "occluded"} if self.is_stereo else set())

    def add(self, index: int, sample: Sample) -> None:
        name = self._admit(index, sample)
        protocols = self._protocols()
        prediction = self._predict(name, sample, protocols[0])
        scores: list[Measurement] = []
        picture: Callable[[], Image] | None = None
        estimate, truth = prediction.disparity, sample.disparity
        if self.is_stereo and estimate is not None and truth is not None:
            scores += score_disparity(estimate, truth, sample)
            picture = partial(pictures.disparity_picture, sample.left, estimate, truth)
        if pairs := sample.meta.get("pairs") if sample.benchmark == "diw" else None:
            scores.append(_score_pairs(prediction, np.array(pairs)))
        # Without depth of its own, a pair's disparity scores already say everything.
        elif sample.depth is not None or not scores:
            for protocol in protocols:
                score, draw = self._score_depth(index, sample, prediction, protocol)
                scores.append(score)
                picture = picture or draw
        self.measured += [(name, score) for score in scores]
        if self.error_images and picture:
            self.error_images.mkdir(parents=True, exist_ok=True)
            stem = re.sub(r"[/\\:]", "--", name)
            write_image(self.error_images / f"{stem}.error.png", picture())

    def add_baseline(self, index: int, sample: Sample) -> None:
        alignment = self.baseline_alignments[index]
        for protocol in self._protocols():
            if truth := Truth.of(sample, protocol):
                fitted = truth.fitted(self.mean_maps[protocol.name].without(truth), alignment)
                score = truth.measure(self._row("constant map", protocol), fitted, alignment)
                self.measured.append((self.names[index], score))

    def report(self, notes: tuple[str, ...]) -> Report:
        if not self.names:
            raise InputError("There are no samples to score. Check the dataset and its split.")
        seconds, rows = statistics.median(self.seconds), gather(self.measured)
        return Report(self.model.name, self.benchmark, len(self.names), seconds, rows, notes)

    def _admit(self, index: int, sample: Sample) -> str:
        """A unique name for a sample that can be scored beside the ones before it."""
        name = sample.name or str(index)
        name = f"{name} ({index})" if name in self.taken else name
        if self.names and sample.benchmark != self.benchmark:
            sets = " and ".join(each or "other data" for each in (self.benchmark, sample.benchmark))
            raise InputError(f"The samples mix {sets}, whose protocols differ. Score each alone.")
        if sample.depth is None and sample.disparity is None and sample.benchmark != "diw":
            raise InputError(f"Sample {name} has no ground truth. Use a set's training part.")
        if self.is_stereo and sample.right is None:
            raise InputError(
                f"{self.model.name} is a stereo model, and sample {name} has one view. "
                "Use a single-image model, or a dataset of pairs."
            )
        self.benchmark, self.names[index] = sample.benchmark, name
        self.taken.add(name)
        return name

    def _protocols(self) -> list[DepthProtocol]:
        protocols = protocols_for(self.benchmark, self.protocol)
        return [replace(each, far=self.max_depth or each.far) for each in protocols]

    def _row(self, name: str, protocol: DepthProtocol) -> str:
        return name if len(self._protocols()) == 1 else f"{name}, {protocol.name}"

    def _predict(self, name: str, sample: Sample, protocol: DepthProtocol) -> Prediction:
        shown = sample.left[slices(protocol.shown, sample.left.shape)]
        start = time.perf_counter()
        try:
            if self.is_stereo:
                prediction = self.model.predict(shown, sample.right, rig=sample.rig)
            else:
                prediction = self.model.predict(shown)
        except InputError as error:
            raise InputError(f"Sample {name}: {error}") from error
        self.seconds.append(time.perf_counter() - start)
        for values in prediction.depth, prediction.disparity:
            if values is not None and values.shape != shown.shape[:2]:
                raise InputError(
                    f"{self.model.name} gave a map of shape {values.shape} for sample {name}. "
                    f"It must have the image's, {shown.shape[:2]}."
                )
        return prediction

    def _score_depth(
        self, index: int, sample: Sample, prediction: Prediction, protocol: DepthProtocol
    ) -> tuple[Measurement, Callable[[], Image]]:
        truth = Truth.of(sample, protocol)
        assert truth is not None
        # A rig puts a stereo result in the truth's own unit, metres or not.
        same_unit = self.is_stereo and sample.rig is not None and prediction.kind == truth.kind
        needed = Alignment.NONE if same_unit else alignment_for(prediction.kind, truth.kind)
        alignment = self.alignment or needed
        estimate = truth.matching(prediction.depth)
        fitted = truth.fitted(estimate, alignment)
        score = truth.measure(self._row("depth", protocol), fitted, alignment)
        if not self.is_stereo:
            score.tally.update(truth.structure(estimate, fitted))
            self.mean_maps[protocol.name].add(truth)
            unscaled = alignment is Alignment.NONE
            self.baseline_alignments[index] = Alignment.MEDIAN if unscaled else alignment
        score.tally["coverage"] = metrics.percentage(~np.isnan(estimate[truth.scored]))

        def draw() -> Image:
            image = sample.left[slices(protocol.crop, sample.left.shape)]
            return pictures.depth_picture(resample(image, fitted.shape), fitted, truth.depth)

        return score, draw


def _score_pairs(prediction: Prediction, pairs: np.ndarray) -> Measurement:
    first, second = (prediction.depth[pairs[:, at], pairs[:, at + 1]] for at in (0, 2))
    tally = {"WHDR": metrics.order_errors(first, second, pairs[:, 4] > 0)}
    return Measurement(
        "order", "DIW's pairs at the image's size, ties wrong", tally, Averaging.POOLED
    )
