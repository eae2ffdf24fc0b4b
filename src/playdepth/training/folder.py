"""A run's folder: its resolved recipe, checkpoint, TensorBoard events and model file."""

import io
import pickle
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from ruamel.yaml import YAML
from torch.utils.tensorboard import SummaryWriter

from playdepth.geometry.arrays import Image
from playdepth.runtime.atomic import remove_drafts, replacing
from playdepth.runtime.errors import InputError
from playdepth.training.recipe import Recipe

FORMAT = 1
# A resumed run may change its length and its machine, but not what it learns from.
_FREE_KEYS = {"steps", "minutes", "workers", "device", "checkpoint_seconds", "half", "licence"}
_DAMAGE = (
    *(zipfile.BadZipFile, pickle.UnpicklingError),
    *(RuntimeError, EOFError, LookupError, TypeError, ValueError),
)


class RunFolder:
    """Only the process that is the `writer` writes anything."""

    def __init__(self, path: Path, recipe: Recipe, *, writer: bool = True) -> None:
        self.path, self.writer = path, writer
        self.model, self.checkpoint = path / "model.onnx", path / "checkpoint.pt"
        self._recipe = recipe.model_dump(mode="json")
        for source in self._recipe["data"]:
            source["path"] = str(Path(source["path"]).resolve())
        self._events: SummaryWriter | None = None

    def read_checkpoint(self) -> dict[str, Any] | None:
        """The state to resume from, or None for a new run. Reading it runs no code."""
        if not self.checkpoint.exists():
            if self.model.exists():
                raise InputError(f"{self.model} is there already. Train into another folder.")
            return None
        try:
            with zipfile.ZipFile(self.checkpoint) as archive:
                if part := archive.testzip():  # torch writes checksums, but does not read them
                    raise zipfile.BadZipFile(part)
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            newer, before = state["format"] > FORMAT, state.get("recipe", {})
        except _DAMAGE as error:
            raise InputError(
                f"{self.checkpoint} is not a playdepth checkpoint, or is damaged. "
                "Train into another folder."
            ) from error
        if newer:
            raise InputError(f"{self.checkpoint} comes from a newer playdepth. Upgrade to resume.")
        for old, new in zip(before.get("data", ()), self._recipe["data"], strict=False):
            was = Path(old["path"])
            if was.name == Path(new["path"]).name and not was.exists():  # it has been moved
                old["path"] = new["path"]
        for key, value in self._recipe.items():
            if key not in _FREE_KEYS and before.get(key, value) != value:
                raise InputError(
                    f"{self.path} holds a run with another '{key}'. Resume it as its "
                    "resolved-recipe.yaml says, or train into another folder."
                )
        return state

    @contextmanager
    def writing(self, step: int) -> Iterator[None]:
        """Hold the folder for this run. TensorBoard drops what a killed one logged after `step`."""
        if not self.writer:
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is training in {self.path}. Use another folder."
            ) from None
        with lock, SummaryWriter(self.path / "events", purge_step=step + 1) as self._events:
            remove_drafts(self.path)
            with replacing(self.path / "resolved-recipe.yaml") as draft:
                YAML().dump(self._recipe, draft)
            yield

    def write_checkpoint(self, **state: Any) -> None:
        if self.writer:
            # Written by torch itself, a full disk would be reported as an internal error.
            buffer = io.BytesIO()
            torch.save({"format": FORMAT, "recipe": self._recipe, **state}, buffer)
            with replacing(self.checkpoint) as draft:
                draft.write_bytes(buffer.getbuffer())

    def add_curves(self, group: str, values: Mapping[str, float], step: int) -> None:
        if self._events:
            for name, value in values.items():
                self._events.add_scalar(f"{group}/{name}", value, step)
            self._events.flush()

    def add_pictures(self, pictures: Mapping[str, Image], step: int) -> None:
        if self._events:
            for name, picture in pictures.items():
                self._events.add_image(name, picture, step, dataformats="HWC")
