"""What a model file says about itself."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from playdepth.geometry import Kind
from playdepth.models.network_input import RGB
from playdepth.runtime.errors import InputError

FORMAT = 2
"""Format 1 had no `inputs`, and its files no checksum."""
_KEY = "playdepth"
_FORMAT_1_INPUTS = {"refined": ["sgm-features/1"]}  # the other models took "rgb/1"


@dataclass(frozen=True)
class Card:
    """Plain JSON in the ONNX file's metadata, so that reading it runs no code."""

    model: str
    """The name of the estimator that runs the graph."""
    views: int
    kind: Kind
    size: str
    """Which input sizes the graph takes, in words."""
    inputs: tuple[str, ...] = (RGB,)
    """What the estimator must make for the graph, each as "name/version"."""
    options: dict[str, Any] = field(default_factory=dict)
    """The network's options, which rebuild it for fine-tuning."""
    extra: dict[str, Any] = field(default_factory=dict)
    """What else the estimator needs, such as where a pretrained encoder comes from."""
    recipe: dict[str, Any] = field(default_factory=dict)
    data: list[dict[str, Any]] = field(default_factory=list)
    """The datasets that the weights have seen, those of earlier runs first."""
    training: dict[str, Any] = field(default_factory=dict)
    """Steps, seconds, hardware and validation scores."""
    licence: str = ""
    format: int = FORMAT
    """Of the file that it was read from."""

    def check(self, model: str, inputs: Collection[str], path: Path) -> None:
        """Refuse a file that is not for `model`, or needs more than the `inputs` on offer."""
        if self.model != model:
            raise InputError(f"{path} holds a {self.model} model, not {model}.")
        if missing := [name for name in self.inputs if name not in inputs]:
            raise InputError(
                f"{path} needs the input {missing[0]}, and this playdepth makes only "
                f"{', '.join(inputs)} for {model}. Upgrade playdepth."
            )

    def metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps(asdict(self) | {"format": FORMAT})}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], path: Path) -> Self:
        if _KEY not in metadata:
            raise InputError(f"{path} has no model card. Give a file made by `playdepth train`.")
        try:
            values = json.loads(metadata[_KEY])
            newer = values["format"] > FORMAT
            if not newer:
                known = {f.name: values[f.name] for f in fields(cls) if f.name in values}
                known["kind"], known["model"] = Kind(values["kind"]), str(values["model"])
                if values["format"] == 1:
                    values["inputs"] = _FORMAT_1_INPUTS.get(known["model"], ["rgb/1"])
                known["inputs"] = tuple(values["inputs"])
                return cls(**known)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} has a damaged model card ({error}).") from error
        raise InputError(
            f"{path} is in model format {values['format']}, and this playdepth reads up to "
            f"{FORMAT}. Upgrade playdepth."
        )
