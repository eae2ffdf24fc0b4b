"""What a model file says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from playdepth.geometry import Kind
from playdepth.runtime.errors import InputError

FORMAT = 1
_KEY = "playdepth"


@dataclass(frozen=True)
class Card:
    """Plain JSON in the ONNX file's metadata, so that reading it runs no code."""

    model: str
    """The name of the estimator that runs the graph."""
    views: int
    kind: Kind
    size: str
    """Which input sizes the graph takes, in words."""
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

    def metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps({"format": FORMAT, **asdict(self)})}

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
                return cls(**known)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} has a damaged model card ({error}).") from error
        raise InputError(
            f"{path} is in model format {values['format']}, and this playdepth reads up to "
            f"{FORMAT}. Upgrade playdepth."
        )
