"""From a recipe's datasets to batches: read afresh for each step, or held on the device."""

import logging
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader

from playdepth.datasets import LAYERS, Dataset, open_dataset
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import core_count
from playdepth.training.order import Order
from playdepth.training.recipe import Recipe
from playdepth.training.task import Batch, Example, Task

log = logging.getLogger(__name__)

_CHUNK = 128  # examples that travel to the device together
_TRIES = 100  # unusable frames in a row before a run gives up


class TrainingData:
    """A recipe's training and validation examples. Runs that would make the same examples from
    the same datasets may share one, and so read a held set once."""

    def __init__(self, recipe: Recipe, task: Task[Any], device: torch.device) -> None:
        if not recipe.data:
            raise InputError("The recipe names no data. Add a dataset with --data FOLDER.")
        self._device, self._faults = device, set[str]()
        self._weights = [source.weight for source in recipe.data]
        training, validation = [], []
        for source in recipe.data:
            dataset = open_dataset(source.path)
            training.append(_at_most(dataset.split("train"), source.frames))
            validation.append(_at_most(dataset.split("validation"), recipe.validation_frames))
            if not training[-1]:
                raise InputError(f"{source.path} has no frames in its training split.")
        self.descriptions = [_description(dataset) for dataset in training]
        """What the model card says of each dataset."""

        spare = min(8, core_count() // recipe.processes - 1) if device.type == "cuda" else 0
        self._workers = max(spare, 0) if recipe.workers is None else recipe.workers
        threads = recipe.workers or min(8, core_count())
        self.validation, _ = self._hold(_Frames(task, validation, 0, training=False), 1, threads)
        """Every validation example, stacked on the device; empty if there are none."""

        self._frames = _Frames(task, training, recipe.seed, training=True)
        self._held: Batch = {}
        self._sizes = [len(dataset) for dataset in training]
        if recipe.hold:
            self._held, self._sizes = self._hold(self._frames, recipe.copies, threads)
            if 0 in self._sizes:
                raise _nothing_usable(training[self._sizes.index(0)], task)

    def batches(self, recipe: Recipe, step: int, rank: int = 0, ranks: int = 1) -> Iterator[Batch]:
        """One process's batches on the device, from `step` on, without end."""
        lags = [echo * recipe.echo_lag for echo in range(recipe.echoes + 1)]
        first = max(step - lags[-1], 0)  # a resumed run reads again what it is due to echo
        recent: dict[int, Batch] = {}
        for now, fresh in enumerate(self._fresh_batches(recipe, first, rank, ranks), first):
            recent[now] = fresh
            if now >= step:
                # Until an echo is due, an earlier batch stands in and keeps the size fixed.
                turns = [now - lag if now >= lag else now // (1 + n) for n, lag in enumerate(lags)]
                yield _joined([recent[turn] for turn in turns])
            recent.pop(now - lags[-1], None)

    def _fresh_batches(self, recipe: Recipe, step: int, rank: int, ranks: int) -> Iterator[Batch]:
        order = Order(self._sizes, self._weights, recipe.seed)
        first, stride = (step * ranks + rank) * recipe.batch, ranks * recipe.batch
        on_gpu = self._device.type == "cuda"
        if self._held:
            for start in count(first, stride):
                rows = torch.from_numpy(order.indices(start, recipe.batch))
                # From pinned memory, the copy does not wait for the last step to finish.
                rows = (rows.pin_memory() if on_gpu else rows).to(self._device, non_blocking=True)
                yield {name: stack[rows] for name, stack in self._held.items()}
        loader: DataLoader[Any] = DataLoader(
            _Stream(self._frames, order, recipe.batch),
            batch_size=None,
            sampler=range(first, sys.maxsize, stride),
            num_workers=self._workers,
            worker_init_fn=_start_worker,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # leaves the step's own random numbers alone
        )
        for batch, faults in loader:
            self._report(faults)
            if isinstance(batch, InputError):
                raise batch
            yield {name: rows.to(self._device, non_blocking=True) for name, rows in batch.items()}

    def _hold(self, frames: _Frames, copies: int, threads: int) -> tuple[Batch, list[int]]:
        """`copies` examples of every usable frame, and how many each dataset gave."""
        held: Batch = {}
        sizes, faults = [0] * len(frames.datasets), list[str]()
        read = partial(frames.examples, draws=range(copies), faults=faults)
        indices, step = range(len(frames)), max(_CHUNK // copies, threads)
        with ThreadPoolExecutor(threads) as pool:
            for chunk in (indices[start : start + step] for start in indices[::step]):
                filled, examples = sum(sizes), []
                for index, made in zip(chunk, pool.map(read, chunk), strict=True):
                    sizes[frames.locate(index)[0]] += len(made)
                    examples += made
                self._report(faults)
                for name, rows in _stacked(examples).items():
                    if name not in held:
                        shape = (len(frames) * copies, *rows.shape[1:])
                        held[name] = rows.new_empty(shape, device=self._device)
                    held[name][filled : filled + len(rows)] = rows
        return {name: stack[: sum(sizes)] for name, stack in held.items()}, sizes

    def _report(self, faults: Sequence[str]) -> None:
        for fault in sorted(set(faults) - self._faults):
            log.warning("Skipped a frame: %s", fault)
        self._faults.update(faults)


@dataclass(frozen=True)
class _Frames:
    """Datasets laid end to end, read as one task's examples."""

    task: Task[Any]
    datasets: Sequence[Dataset]
    seed: int
    training: bool

    def __len__(self) -> int:
        return sum(map(len, self.datasets))

    def locate(self, index: int) -> tuple[int, int]:
        """A frame's dataset, and its place there."""
        for number, dataset in enumerate(self.datasets):
            if index < len(dataset):
                return number, index
            index -= len(dataset)
        raise IndexError(index)

    def examples(self, index: int, draws: Sequence[int], faults: list[str]) -> list[Example]:
        """An example of one frame for each draw. What is wrong with a frame goes into `faults`."""
        number, place = self.locate(index)
        try:
            sample = self.datasets[number].read(place, self.task.layers or LAYERS)
            rngs = (np.random.default_rng([self.seed, index, draw]) for draw in draws)
            made = [self.task.example(sample, rng, training=self.training) for rng in rngs]
        except InputError as error:
            faults.append(str(error))
            return []
        return [example for example in made if example is not None]


@dataclass(frozen=True)
class _Stream(torch.utils.data.Dataset[tuple[Batch | InputError, list[str]]]):
    """The batch at each place in the order, with the faults met in reading it."""

    frames: _Frames
    order: Order
    batch: int

    def __getitem__(self, start: int) -> tuple[Batch | InputError, list[str]]:
        examples, faults = [], list[str]()
        for place, index in enumerate(self.order.indices(start, self.batch).tolist(), start):
            number, offset = self.frames.locate(index)
            dataset, first = self.frames.datasets[number], index - offset
            for attempt in range(_TRIES):
                if made := self.frames.examples(index, [place * _TRIES + attempt], faults):
                    examples += made
                    break
                index = first + int(np.random.default_rng([place, attempt]).integers(len(dataset)))
            else:
                # Raised in a loader process, it would reach the user inside a traceback.
                return _nothing_usable(dataset, self.frames.task), faults[:1]
        return _stacked(examples), faults


def _stacked(examples: Sequence[Example]) -> Batch:
    names = examples[0] if examples else ()
    return {name: torch.from_numpy(np.stack([each[name] for each in examples])) for name in names}


def _joined(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return {name: torch.cat([each[name] for each in batches]) for name in batches[0]}


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)  # the loaders already fill the cores


def _at_most(dataset: Dataset, frames: int | None) -> Dataset:
    return dataset if frames is None or len(dataset) <= frames else dataset.shuffled(0)[:frames]


def _nothing_usable(dataset: Dataset, task: Task[Any]) -> InputError:
    needs = "stereo pairs with disparity, or with depth and a rig" if task.views == 2 else "depth"
    return InputError(f"{dataset.root} has no frames that this model can use. It needs {needs}.")


def _description(dataset: Dataset) -> dict[str, Any]:
    """Where a dataset came from, without the paths of the machine that holds it."""
    settings = dataset.settings
    if settings.get("source") != "world":
        settings = {key: settings[key] for key in ("source", "game", "licence") if key in settings}
    return {"name": dataset.root.name, "frames": len(dataset), **settings}
