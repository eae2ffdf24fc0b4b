"""One arm at one seed: train it, measure it, and store the scores. Finished work is kept."""

import json
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.study import mono_probes, stereo_probes
from benchmarks.study.arms import ARMS, recipe_for
from playdepth import evaluate, load
from playdepth.models.modelfile import read_card
from playdepth.results.layers import write_json

MATCHERS = ("ssd", "sgm", "constant")
CONDITIONS = ("day", "night", "weather")

_held: dict[Path, Any] = {}  # each process decodes a dataset once, for all its arms


class Job(NamedTuple):
    arm: str
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.arm}-{self.seed}"

    @property
    def sets(self) -> tuple[str, ...]:
        """The datasets that it trains and is measured on."""
        data = "streets" if self.arm in MATCHERS else ARMS[self.arm].data
        return (data,) if data in ("views", "streets") else (data, *CONDITIONS)


@dataclass(frozen=True)
class Study:
    """The study's folder holds data/, runs/, errors/ and scores/."""

    folder: Path
    steps: int
    precision: str = "auto"
    nyu: Path | None = None

    def data(self, name: str) -> Path:
        return self.folder / "data" / name

    def scores(self, job: Job) -> dict[str, Any]:
        path = self._scores_file(job)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def run(self, job: Job) -> bool:
        """Whether the job is done. One that fails leaves the others to go on."""
        try:
            self._complete(job)
        except Exception:
            traceback.print_exc()
            return False
        return True

    def _complete(self, job: Job) -> None:
        path = self._scores_file(job)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (scores := self.scores(job)):
            scores = self._score_matcher(job) if job.arm in MATCHERS else self._score_arm(job)
            write_json(path, scores)
        single_view = job.arm in ARMS and ARMS[job.arm].data != "streets"
        if self.nyu and single_view and "NYU AbsRel" not in scores:
            rows = evaluate(load(self._model(job), threads=1), self.nyu).rows
            for row, prefix in (("depth", "NYU"), ("constant map", "constant NYU")):
                scores |= {f"{prefix} {name}": score for name, score in rows[row].scores.items()}
            write_json(path, scores)

    def _score_matcher(self, job: Job) -> dict[str, Any]:
        streets = self.data("streets")
        if job.arm == "constant":
            return stereo_probes.score_streets(stereo_probes.ConstantMap(streets), streets, None)
        matcher = load(job.arm, checks=False, threads=1)
        return stereo_probes.score_streets(matcher, streets, self.folder / "errors" / job.arm)

    def _score_arm(self, job: Job) -> dict[str, Any]:
        data, model = ARMS[job.arm].data, self._model(job)
        if not model.exists():
            self._train(job)
        scores: dict[str, Any] = {"training": read_card(model).training}
        if data == "views":
            return scores | mono_probes.score_views(load(model, threads=1), self.data("views"))
        if data != "streets":
            sets = {name: self.data(name) for name in CONDITIONS}
            return scores | mono_probes.score_conditions(load(model, threads=1), sets)
        for stage in ("coarse", "refined"):
            estimator = load(model, stage=stage, checks=False, threads=1)
            errors = None if job.seed else self.folder / "errors" / f"{job.arm}-{stage}"
            measured = stereo_probes.score_streets(estimator, self.data(data), errors)
            scores |= {f"{stage} {name}": score for name, score in measured.items()}
        return scores

    def _train(self, job: Job) -> None:
        import torch

        from playdepth.training.data import TrainingData
        from playdepth.training.run import device_of, train
        from playdepth.training.tasks import make_task

        arm = ARMS[job.arm]
        folder = self.data(arm.data)
        recipe = recipe_for(arm, folder, self.steps, seed=job.seed, precision=self.precision)
        # The street arms make different examples of their few pairs, so they share none.
        if arm.data != "streets" and folder not in _held:
            task = make_task(recipe.model, recipe.options)
            _held[folder] = TrainingData(recipe, task, torch.device(device_of(recipe)))
        train(recipe, self._model(job).parent, data=_held.get(folder))

    def _model(self, job: Job) -> Path:
        return self.folder / "runs" / str(job) / "model.onnx"

    def _scores_file(self, job: Job) -> Path:
        return self.folder / "scores" / f"{job}.json"
