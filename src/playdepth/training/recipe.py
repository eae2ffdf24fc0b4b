"""Everything that decides a training run: a named preset, or a YAML file that overrides one."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from playdepth.estimators.by_name import model_path
from playdepth.formats.documents import read_yaml
from playdepth.models.modelfile import read_card
from playdepth.runtime.errors import InputError
from playdepth.training.settings import Settings

_PRESETS = Path(__file__).with_name("presets")


class Source(Settings):
    """One dataset in a mix."""

    path: Path
    weight: float | None = Field(None, gt=0)
    """Its share of the examples, against the other weights. Sources with no weight share a
    weight of 1 between them, by their sizes."""
    frames: int | None = Field(None, gt=0)
    """Train on no more than this many of its frames."""


class Recipe(Settings):
    """docs/training.md describes each key."""

    model: str
    options: dict[str, Any] = Field(default_factory=dict)
    """The model's own settings, which its task checks."""
    data: tuple[Source, ...] = ()
    init: str | None = None
    """A shipped model's name, or a model file, to start from."""
    seed: int = Field(0, ge=0)

    steps: int | None = Field(None, gt=0)
    minutes: float | None = Field(None, gt=0)
    """The schedule follows whichever of `steps` and `minutes` runs out first."""
    batch: int = Field(16, gt=0)
    """Examples a step, in each process."""
    rate: float = Field(4e-4, gt=0)
    schedule: Literal["cosine", "step", "constant"] = "cosine"
    warmup: float = Field(0.02, ge=0, lt=1)
    """The share of the run in which the rate rises from zero."""
    decay: float = Field(0.65, gt=0, le=1)
    decay_every: float = Field(0.16, gt=0)
    """The step schedule multiplies the rate by `decay` after each such share of the run."""
    weight_decay: float = Field(0.0, ge=0)
    clip: float | None = Field(1.0, gt=0)
    """The largest norm of a step's gradient."""

    validation_frames: int = Field(128, gt=0)
    """The most frames that are validated on, from each dataset."""
    validations: int = Field(10, gt=0)
    """How many times in each stage to validate."""
    keep: Literal["best", "last"] = "best"

    hold: bool = False
    """Make each frame's examples once, and keep them all on the device."""
    copies: int = Field(1, gt=0)
    """Examples to hold of each frame."""
    echoes: int = Field(0, ge=0)
    """Earlier batches that join each fresh one, where loaders cannot keep up with a GPU."""
    echo_lag: int = Field(120, gt=0)
    """The steps from one use of a batch to its next."""
    workers: int | None = Field(None, ge=0)
    """Loaders. By default a CPU run reads between steps, and a GPU run has up to 8."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    processes: int = Field(1, gt=0)
    """Training processes on each machine: one for each GPU."""
    machines: int = Field(1, gt=0)
    checkpoint_seconds: float = Field(60.0, ge=0)

    half: bool = True
    """Store the model file's weights as float16."""
    licence: str = ""

    @field_validator("data", mode="before")
    @classmethod
    def _spell_out_sources(cls, data: Any) -> Any:
        return _sources(data)

    @model_validator(mode="after")
    def _needs_a_budget(self) -> Self:
        if self.steps is None and self.minutes is None:
            raise ValueError("give the run a length, in steps or minutes")
        return self

    def unused(self) -> dict[str, bool]:
        return {
            "decay": self.schedule != "step",
            "decay_every": self.schedule != "step",
            "copies": not self.hold,
            "echo_lag": not self.echoes,
        }


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def read_recipe(source: str | os.PathLike[str], /, **overrides: Any) -> Recipe:
    """A preset by name, or a YAML file. `overrides` replace its keys; `options` are merged."""
    values = _merged(_read_values(os.fspath(source)), overrides)
    where = f"Recipe {source}"
    if isinstance(values.get("init"), str):
        card = read_card(model_path(values["init"]))
        values = _merged({"model": card.model, "options": card.options}, values)
        if values["model"] != card.model:
            raise InputError(
                f"{where} trains {values['model']}, but {values['init']} is a {card.model} model."
            )
    elif source == "finetune":
        raise InputError("Name the model to fine-tune, with --init MODEL.")
    return Recipe.checked(values, where)


def _read_values(source: str, *, preset_only: bool = False) -> dict[str, Any]:
    if source in preset_names():
        values = read_yaml(_PRESETS / f"{source}.yaml")
    elif not preset_only and Path(source).is_file():
        values = _anchored(read_yaml(Path(source)), Path(source).parent)
    else:
        what = "preset" if preset_only else "preset or recipe file"
        raise InputError(f"There is no {what} {source!r}. Presets: {', '.join(preset_names())}.")
    if "preset" in values:
        return _merged(_read_values(str(values.pop("preset")), preset_only=True), values)
    return values


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    values = {**base, **changes}
    if isinstance(base.get("options"), dict) and isinstance(changes.get("options"), dict):
        values["options"] = base["options"] | changes["options"]
    return values


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A file's paths start at its own folder, wherever it is run from."""
    if "data" in values:
        values["data"] = _sources(values["data"])
        for source in values["data"]:
            if isinstance(source, dict) and isinstance(source.get("path"), str):
                source["path"] = folder / Path(source["path"]).expanduser()
    if isinstance(init := values.get("init"), str) and init.lower().endswith(".onnx"):
        values["init"] = str(folder / Path(init).expanduser())
    return values


def _sources(data: Any) -> list[Any]:
    """One path may stand for a list, and a path for a source."""
    items = data if isinstance(data, list | tuple) else [data]
    return [{"path": item} if isinstance(item, str | os.PathLike) else item for item in items]
