"""Running a model, or two, over a dataset."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playdepth.core.sample import Sample
from playdepth.datasets import Dataset, open_dataset
from playdepth.estimators.by_name import MODELS, load
from playdepth.estimators.interface import Estimator
from playdepth.evaluation.alignment import Alignment, alignment_for
from playdepth.evaluation.comparison import Comparison
from playdepth.evaluation.depth import Truth
from playdepth.evaluation.plain import Function, PlainModel, SavedPredictions
from playdepth.evaluation.protocols import DepthProtocol, protocols_for
from playdepth.evaluation.report import Report
from playdepth.evaluation.scorer import Picture, Scorer
from playdepth.formats.images import write_image
from playdepth.results.prediction import Prediction
from playdepth.runtime.errors import InputError

type Location = str | os.PathLike[str]
type Scorable = Estimator | PlainModel | Callable[..., Any] | Location
"""A model, its name or its file; a function; or a folder of saved predictions."""


def evaluate(
    model: Scorable,
    samples: Iterable[Sample] | Location,
    *,
    kind: str | None = None,
    protocol: str | None = None,
    align: str | None = None,
    max_depth: float | None = None,
    error_images: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Score a model, which sees each sample's frame and nothing of its truth.

    `kind` says what a function's or a folder's maps hold. By default the `protocol` is the
    benchmark's own, and `align` is the least that the kinds of the prediction and the truth call
    for. `max_depth` replaces the protocol's cap. With `error_images`, a picture for each sample is
    written to that folder.
    """
    rules = _Rules(protocol, align, max_depth)
    samples = _as_sequence(samples)
    return _score([_as_model(model, kind, samples)], samples, rules, error_images, progress)[0]


def compare(
    first: Scorable,
    second: Scorable,
    samples: Iterable[Sample] | Location,
    *,
    kinds: tuple[str | None, str | None] = (None, None),
    protocol: str | None = None,
    align: str | None = None,
    max_depth: float | None = None,
    error_images: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """`evaluate` for two models. Both get the alignment of the one that claims to know less."""
    rules = _Rules(protocol, align, max_depth)
    samples = _as_sequence(samples)
    models = [_as_model(first, kinds[0], samples), _as_model(second, kinds[1], samples)]
    return Comparison.of(*_score(models, samples, rules, error_images, progress))


def holds_predictions(model: Scorable) -> bool:
    """Whether it is a folder of saved maps, and not a model's name or a transformers model."""
    if not isinstance(model, str | os.PathLike) or os.fspath(model) in MODELS:
        return False
    folder = Path(model)
    has_weights = any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
    return folder.is_dir() and not ((folder / "config.json").is_file() and has_weights)


@dataclass(frozen=True)
class _Rules:
    """What the caller chose about the scoring of depth."""

    protocol: str | None
    align: str | None
    max_depth: float | None

    def __post_init__(self) -> None:
        protocols_for("", self.protocol)
        if self.align is not None and self.align not in list(Alignment):
            raise InputError(
                f"There is no alignment {self.align!r}. Choose from {', '.join(Alignment)}."
            )
        if self.max_depth is not None and not self.max_depth > 0:
            raise InputError(
                f"The depth cap is {self.max_depth}. Give a positive number of metres."
            )

    def protocols(self, benchmark: str) -> dict[str, DepthProtocol]:
        """Each protocol, by what it adds to the names of its rows."""
        found = protocols_for(benchmark, self.protocol)
        return {
            f", {each.name}" * (len(found) > 1): replace(each, far=self.max_depth or each.far)
            for each in found
        }

    def alignment(self, sample: Sample, predictions: list[Prediction], truth: Truth) -> Alignment:
        if self.align:
            return Alignment(self.align)
        # A rig puts a stereo result in the truth's own unit, metres or not.
        same_unit = (each.disparity is not None and each.kind == truth.kind for each in predictions)
        if sample.rig is not None and all(same_unit):
            return Alignment.NONE
        return alignment_for(truth.kind, *(each.kind for each in predictions))


def _score(
    models: list[Estimator | PlainModel],
    samples: Sequence[Sample],
    rules: _Rules,
    error_images: Location | None,
    progress: Callable[[int, int], None] | None,
) -> list[Report]:
    scorers = [Scorer(model) for model in models]
    truths = {"depth", "disparity"}
    layers = truths | ({"right", "occluded"} if any(each.is_stereo for each in scorers) else set())
    for done, sample in enumerate(_checked(samples, layers), 1):
        pictures = _score_sample(sample, scorers, rules)
        for number, (scorer, picture) in enumerate(zip(scorers, pictures, strict=True)):
            scorer.refuse_if_backwards(finished=done == len(samples))
            if error_images is not None and picture:
                stem = re.sub(r"[/\\:]", "--", sample.name)
                stem += f".{'ab'[number]}" * (len(scorers) > 1)
                Path(error_images).mkdir(parents=True, exist_ok=True)
                write_image(Path(error_images, f"{stem}.error.png"), picture())
        if progress:
            progress(done, len(samples))
    if any(scorer.has_baseline for scorer in scorers):
        for sample in _checked(samples, truths):
            for row, protocol in rules.protocols(sample.benchmark).items():
                for scorer in scorers:
                    scorer.add_baseline(sample, protocol, row)
    notes = samples.notes if isinstance(samples, Dataset) else ()
    return [scorer.report(sample.benchmark, notes) for scorer in scorers]


def _score_sample(sample: Sample, scorers: list[Scorer], rules: _Rules) -> list[Picture | None]:
    protocols = rules.protocols(sample.benchmark)
    shown = next(iter(protocols.values())).shown
    predictions = [scorer.predict(sample, shown) for scorer in scorers]
    pictures = [
        scorer.add_disparity(sample, prediction)
        if scorer.is_stereo and prediction.disparity is not None and sample.disparity is not None
        else None
        for scorer, prediction in zip(scorers, predictions, strict=True)
    ]
    # Without depth of its own, a pair's disparity scores already say everything.
    if sample.benchmark == "diw" or (sample.depth is None and all(pictures)):
        if chosen := [name for name, value in vars(rules).items() if value is not None]:
            raise InputError(
                f"{chosen[0]} is for scores of depth, and sample {sample.name} has no depth to "
                "score against. Leave it out."
            )
        for scorer, prediction in zip(scorers, predictions, strict=True):
            if sample.benchmark == "diw":
                scorer.add_ordered_pairs(sample, prediction)
        return pictures
    for row, protocol in protocols.items():
        truth = Truth.of(sample, protocol)
        assert truth is not None
        alignment = rules.alignment(sample, predictions, truth)
        for number, scorer in enumerate(scorers):
            picture = scorer.add_depth(sample, predictions[number], truth, alignment, row)
            pictures[number] = pictures[number] or picture
    return pictures


def _checked(samples: Sequence[Sample], layers: set[str]) -> Iterator[Sample]:
    """Samples that can be scored together, each with a name of its own."""
    taken, benchmarks = set[str](), set[str]()
    for index in range(len(samples)):
        sample = samples.read(index, layers) if isinstance(samples, Dataset) else samples[index]
        name = sample.name or str(index)
        name = f"{name} ({index})" if name in taken else name
        taken.add(name)
        benchmarks.add(sample.benchmark or "other data")
        if len(benchmarks) > 1:
            sets = " and ".join(sorted(benchmarks))
            raise InputError(f"The samples mix {sets}, whose protocols differ. Score each alone.")
        if sample.depth is None and sample.disparity is None and sample.benchmark != "diw":
            raise InputError(f"Sample {name} has no ground truth. Use a set's training part.")
        yield replace(sample, name=name)


def _as_sequence(samples: Iterable[Sample] | Location) -> Sequence[Sample]:
    found = open_dataset(samples) if isinstance(samples, str | os.PathLike) else samples
    sequence = found if isinstance(found, Sequence) else list(found)
    if not sequence:
        raise InputError("There are no samples to score. Check the dataset and its split.")
    return sequence


def _as_model(model: Any, kind: str | None, samples: Sequence[Sample]) -> Estimator | PlainModel:
    if holds_predictions(model):
        is_kitti = samples[0].benchmark.startswith("kitti")
        return SavedPredictions(Path(model), kind, png_scale=256 if is_kitti else 1000)
    if callable(model) and not hasattr(model, "views"):
        return Function(model, kind)
    model = load(model) if isinstance(model, str | os.PathLike) else model
    if kind is not None:
        raise InputError(f"{model.name} states its own kind. Leave kind out.")
    return model
