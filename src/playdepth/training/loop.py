"""The one training loop, on Lightning Fabric.

A step's frames and random numbers depend only on the seed and the step's number, so a checkpoint
needs no loader state, and a resumed run takes the steps that the first would have taken.
"""

import copy
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from lightning.fabric import Fabric
from torch import Tensor, nn

from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.training.data import TrainingData
from playdepth.training.folder import RunFolder
from playdepth.training.recipe import Recipe
from playdepth.training.schedule import learning_rate, progress, stage_at
from playdepth.training.task import Batch, Task

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
_LOG_SECONDS = 3.0  # reading a loss waits for the GPU, so it is done seldom


@dataclass
class LoopState:
    """What a checkpoint holds beside the weights and the optimiser."""

    step: int = 0
    seconds: float = 0.0
    stage: int = 0
    validations: int = 0
    """How many of this stage's validations are done."""
    skipped: int = 0
    """Steps whose gradient was not finite."""
    kept_step: int = 0
    scores: dict[str, float] = field(default_factory=dict)
    """The validation scores of the kept weights."""


class Loop:
    """Trains `network` in place. After `run`, it holds the weights that the recipe keeps."""

    def __init__(
        self, recipe: Recipe, task: Task[Any], network: nn.Module, fabric: Fabric, folder: RunFolder
    ) -> None:
        self.recipe, self.task, self.fabric, self.folder = recipe, task, fabric, folder
        self.network = network.to(fabric.device)
        on_gpu = fabric.device.type == "cuda"
        if on_gpu:
            torch.backends.cudnn.benchmark = True
            for layer in network.modules():
                if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                    layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
        bfloat16 = recipe.precision == "bfloat16" or (
            recipe.precision == "auto" and on_gpu and torch.cuda.get_device_capability()[0] >= 8
        )
        self.objective = _Objective(task, network, fabric.device, bfloat16)
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        # With no weight decay this is plain Adam.
        self.optimizer = torch.optim.AdamW(
            self.parameters, recipe.rate, weight_decay=recipe.weight_decay, fused=True
        )
        self.status = LoopState()
        self.kept: dict[str, Tensor] | None = None
        self._skips = torch.zeros((), device=fabric.device)

    def restore(self, checkpoint: dict[str, Any]) -> None:
        try:
            self.network.load_state_dict(checkpoint["network"])
        except RuntimeError as error:
            raise InputError(
                f"{self.folder.path} holds a run of another network. Train into another folder."
            ) from error
        self.optimizer.load_state_dict(checkpoint["optimizer"])
        for weight, state in self.optimizer.state.items():
            # The fused step needs its weight's memory layout, which differs between devices.
            for moment in ("exp_avg", "exp_avg_sq"):
                state[moment] = torch.empty_like(weight).copy_(state[moment])
        self.status, self.kept = LoopState(**checkpoint["status"]), checkpoint["kept"]

    def run(self, data: TrainingData, show: Progress | None = None) -> LoopState:
        recipe, status, fabric = self.recipe, self.status, self.fabric
        objective = fabric.setup_module(self.objective) if fabric.world_size > 1 else self.objective
        batches = data.batches(recipe, status.step, fabric.global_rank, fabric.world_size)
        started, logged, saved = time.monotonic() - status.seconds, -math.inf, status.seconds
        self.task.stage = status.stage
        self.network.train()
        done, within = self._advance(data)
        while done < 1:
            rate = learning_rate(recipe, within)
            terms = self._step(objective, next(batches), rate)
            status.step += 1
            status.seconds = time.monotonic() - started
            if fabric.world_size > 1:  # every process must take the same turns
                status.seconds = fabric.broadcast(status.seconds)
            done, within = self._advance(data)
            if status.seconds - logged >= _LOG_SECONDS or done == 1:
                self._log(terms | {"rate": rate})
                logged = status.seconds
            if status.seconds - saved >= recipe.checkpoint_seconds or done == 1:
                self._save()
                saved = status.seconds
            if show:
                show(int(1000 * done), 1000)
        if status.skipped == status.step:
            raise PlaydepthError(
                "No step had a finite gradient. Check the data, or lower the rate."
            )
        self._return_to_kept()
        return status

    def _step(self, objective: Callable[..., Any], batch: Batch, rate: float) -> dict[str, Any]:
        self._seed(self.recipe.seed, self.status.step, self.fabric.global_rank)
        with torch.no_grad():
            batch = self.task.prepare(batch, training=True)
        terms = objective(batch)
        self.optimizer.zero_grad()
        terms["loss"].backward()
        norm = nn.utils.clip_grad_norm_(self.parameters, self.recipe.clip or torch.finfo().max)
        # The fused optimiser reads this flag on the device, and skips the step if it is set.
        unsound = (~norm.isfinite()).float()
        self.optimizer.found_inf = unsound  # type: ignore[attr-defined]
        self._skips += unsound
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        return {name: term.detach() for name, term in terms.items()} | {"gradient": norm}

    def _seed(self, *words: int) -> None:
        seed = int(np.random.SeedSequence(words).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if self.fabric.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _advance(self, data: TrainingData) -> tuple[float, float]:
        """Validate and change stage where due. Returns the run's progress and the stage's."""
        status = self.status
        done = progress(self.recipe, status.step, status.seconds)
        stage, within = stage_at(done, self.task.stage_ends)
        due = math.floor(within * self.recipe.validations + 1e-9)
        if stage > status.stage or due > status.validations:
            self._validate(data.validation)
        if stage > status.stage:
            self._return_to_kept()
            self.kept, status.stage, self.task.stage = None, stage, stage
        status.validations = due
        return done, within

    @torch.no_grad()
    def _validate(self, examples: Batch) -> None:
        status, size = self.status, self.recipe.batch
        total = len(next(iter(examples.values()), ()))
        sums: dict[str, Any] = defaultdict(float)
        self.network.eval()
        for start in range(0, total, size):
            batch = {name: stack[start : start + size].clone() for name, stack in examples.items()}
            self._seed(start)
            batch = self.task.prepare(batch, training=False)
            for name, score in self.task.scores(self.network, batch).items():
                sums[name] += score * min(size, total - start)
            if start == 0:
                self.folder.add_pictures(self.task.pictures(self.network, batch), status.step)
        self.network.train()
        scores = self.fabric.broadcast({name: float(sum_) / total for name, sum_ in sums.items()})
        if scores:
            self.folder.add_curves("validation", scores, status.step)
            listing = ", ".join(f"{name} {score:.4g}" for name, score in scores.items())
            log.info("Step %d, %.0f s: %s", status.step, status.seconds, listing)
        if self.recipe.keep == "last" or not scores:
            self.kept, status.kept_step, status.scores = None, status.step, scores
            return
        first = next(iter(scores))
        if scores[first] < (status.scores[first] if self.kept else math.inf):
            self.kept = copy.deepcopy(self.network.state_dict())
            status.kept_step, status.scores = status.step, scores

    def _return_to_kept(self) -> None:
        if self.kept:
            self.network.load_state_dict(self.kept)

    def _log(self, values: dict[str, Any]) -> None:
        self.folder.add_curves("train", {k: float(v) for k, v in values.items()}, self.status.step)
        self._count_skips()

    def _count_skips(self) -> None:
        if skips := int(self._skips):
            log.warning(
                "Skipped %d steps up to step %d: no finite gradient.", skips, self.status.step
            )
            self.status.skipped += skips
            self._skips.zero_()

    def _save(self) -> None:
        self._count_skips()
        self.folder.write_checkpoint(
            network=self.network.state_dict(),
            optimizer=self.optimizer.state_dict(),
            status=asdict(self.status),
            kept=self.kept,
        )


class _Objective(nn.Module):
    """A task's loss as a module, which is what DDP wraps.

    Autocast is entered here because Fabric's own would also round the batch's ground truth.
    """

    def __init__(
        self, task: Task[Any], network: nn.Module, device: torch.device, bfloat16: bool
    ) -> None:
        super().__init__()
        self.task, self.network = task, network
        self.device_type, self.mixed = device.type, bfloat16

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(self.device_type, torch.bfloat16, enabled=self.mixed):
            return self.task.loss(self.network, batch)
