"""What writes one output of a sequence."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playdepth.results.layers import Layers
from playdepth.results.options import Options
from playdepth.sources.interface import Source
from playdepth.video.stream import DepthFrame


@dataclass(frozen=True)
class Target:
    """Where one input's outputs go, and what their writers need to know."""

    stem: Path
    source: Source
    named: bool
    """The user chose the layers, so no other may stand in for one."""
    options: Options
    cleanup: ExitStack
    """It closes what writers open, after `finish` or after an error."""

    def path(self, layer: str) -> Path:
        return self.stem.with_name(f"{self.stem.name}.{layer}")

    def frame_path(self, layer: str, number: int) -> Path:
        name, suffix = layer.split(".")
        return self.path(name) / f"{number:06d}.{suffix}"


class Writer(ABC):
    """Gets every frame in turn. Different writers get a frame at once, on several threads."""

    def __init__(self, target: Target, layer: str) -> None:
        self.target, self.layer = target, layer

    @abstractmethod
    def add(self, frame: DepthFrame, of: Layers) -> None: ...

    def finish(self, facts: dict[str, Any]) -> None:  # noqa: B027
        """Write what is still waiting, and add anything of note to `info.json`'s facts."""
