"""A lazy sequence of samples, whatever their layout on disk."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, overload

import numpy as np

from playdepth.core.sample import Sample
from playdepth.runtime.errors import InputError

Layers = Collection[str]

LAYERS = frozenset(
    {"right", "depth", "disparity", "right_depth", "occluded", "normals", "classes", "instances"}
    | {"flow", "flow_occluded", "backward_flow", "backward_flow_occluded"}
)
"""The arrays of a sample that a reader may be told to skip. `left` is always read."""

SPLITS = ("train", "validation", "test")
HELD_OUT = 0.05
"""The share of scenes in each of validation and test, where a dataset names no splits."""


class Entry(NamedTuple):
    """What is known of a sample without opening a file, and how to load the rest."""

    name: str
    scene: str
    load: Callable[[Layers], Sample]
    split: str = ""
    """Empty until opening draws one, unless the files state it."""
    has_truth: bool = True
    time: float | None = None
    """Seconds, where a name or a list beside the files tells it."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Sequence[Sample]):
    """Samples that are read when asked for. It can be pickled, and shared between threads."""

    root: Path
    layout: str
    frames: Sequence[Entry]
    settings: dict[str, Any] = field(default_factory=dict)
    """How a dataset in our own format was made: its `source`, and that source's settings."""
    notes: tuple[str, ...] = ()
    """What was left out or assumed on opening."""

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} {self.layout} samples in {self.root}>"

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Sample]:
        # Sequence's own loop would take a reader's IndexError for the end of the data.
        return map(self.read, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Sample | Self:
        if isinstance(index, slice):
            return replace(self, frames=self.frames[index])
        return self.read(index)

    def read(self, index: int, layers: Layers = LAYERS) -> Sample:
        """One sample. Arrays outside `layers` may be None, which saves decoding them."""
        if unknown := set(layers) - LAYERS - {"left"}:
            raise InputError(f"There is no layer {min(unknown)!r}. Choose from {sorted(LAYERS)}.")
        frame = self.frames[index]
        sample = frame.load(layers)
        view, time = sample.view or frame.name, sample.time if frame.time is None else frame.time
        return replace(sample, name=frame.name, scene=frame.scene, view=view, time=time)

    @property
    def names(self) -> list[str]:
        return [frame.name for frame in self.frames]

    @property
    def scenes(self) -> list[str]:
        """Each sample's scene, at no cost in reading."""
        return [frame.scene for frame in self.frames]

    def subset(self, indices: Iterable[int]) -> Self:
        return replace(self, frames=[self.frames[index] for index in indices])

    def spread(self, count: int) -> Self:
        """At most `count` samples, evenly spaced from the first on."""
        count = min(count, len(self))
        return self.subset(step * len(self) // count for step in range(count))

    def shuffled(self, seed: int) -> Self:
        return self.subset(np.random.default_rng(seed).permutation(len(self)).tolist())

    def split(self, name: str) -> Self:
        """The "train", "validation" or "test" samples. No scene is in two of them."""
        if name not in SPLITS:
            raise InputError(f"There is no split {name!r}. Choose from {', '.join(SPLITS)}.")
        return replace(self, frames=[frame for frame in self.frames if frame.split == name])


def draw_splits(scenes: set[str]) -> dict[str, str]:
    """Split by a hash of each scene's name, so that adding frames moves no scene."""
    lots = {
        scene: int.from_bytes(hashlib.sha256(scene.encode(errors="replace")).digest()[:4]) / 2**32
        for scene in scenes
    }
    splits = {
        scene: "validation" if lot < HELD_OUT else "test" if lot >= 1 - HELD_OUT else "train"
        for scene, lot in lots.items()
    }
    # A handful of scenes may all miss the held-out shares.
    ranked = sorted(scenes, key=lots.__getitem__)
    if len(ranked) >= 2:
        splits[ranked[0]] = "validation"
    if len(ranked) >= 3:
        splits[ranked[-1]] = "test"
    if ranked and "train" not in splits.values():
        splits[ranked[len(ranked) // 2]] = "train"
    return splits
