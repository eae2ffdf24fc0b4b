"""What the training loop needs to know about one model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.models.network_input import RGB
from playdepth.runtime.errors import InputError
from playdepth.training.settings import Settings as Settings

type Example = dict[str, np.ndarray]
type Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Export:
    """How a network's `forward` becomes a model file."""

    inputs: Mapping[str, Tensor]
    """Example arguments in order, by their names in the graph."""
    outputs: tuple[str, ...]
    kind: Kind
    size: str
    """Which input sizes the graph takes, in words."""
    dynamic: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    """For each input, the axes that may vary and their names."""
    omit: str | None = None
    """Weights whose names start with this are not stored: they become inputs of the graph."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """JSON values for the card."""


class Task[OptionsT: Settings](ABC):
    """One model's network, examples and loss. Loader processes get a copy, so keep it light.

    On a GPU, `prepare` and `loss` should never wait for a value (`item`, indexing by a mask):
    the next step's work is queued while this one runs.
    """

    Options: ClassVar[type[Settings]]
    """The type of a recipe's `options`."""
    views: ClassVar[int]
    inputs: ClassVar[tuple[str, ...]] = (RGB,)
    """What the network is fed, as the model's card names it."""
    layers: tuple[str, ...] | None = None
    """The fields of a `Sample` that `example` reads, so that the rest need no decoding."""
    stage_ends: tuple[float, ...] = (1.0,)
    """Where each stage ends, as a share of the run. A stage has a whole rate schedule of its
    own, and starts from the weights that the one before it kept."""
    stage = 0
    """The current stage; the loop sets it."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    def network(self) -> nn.Module:
        """A fresh network. Its `forward` is the graph in the model file."""
        raise InputError("This recipe trains a network of your own. Give --network FILE.py:NAME.")

    def adopt(self, network: nn.Module) -> nn.Module:
        """What a task that has no `network` trains in its place, given the user's."""
        raise InputError("Only the presets custom-mono and custom-stereo take a network.")

    @abstractmethod
    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        """Arrays of fixed shape from one frame, or None to pass over it. Runs in loaders."""

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        """Finish and augment stacked examples on the device. Torch's generator is seeded."""
        return batch

    @abstractmethod
    def loss(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        """Scalars. "loss" is minimised, and the others are only logged."""

    def scores(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        """Validation means over a batch. The lowest value of the first picks the best weights."""
        terms = self.loss(network, batch)
        return {"loss": terms["loss"], **terms}

    def pictures(self, network: Any, batch: Batch) -> dict[str, Image]:
        """What TensorBoard shows of a validation batch."""
        return {}

    @abstractmethod
    def export(self) -> Export: ...
