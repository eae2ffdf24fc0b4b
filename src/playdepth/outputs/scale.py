"""What the user knows of a photo's scale."""

from dataclasses import dataclass, field
from pathlib import Path

from playdepth.formats.maps import read_depth
from playdepth.outputs.own_depth import map_for, maps_for
from playdepth.results.prediction import Pixel, Prediction
from playdepth.runtime.errors import InputError
from playdepth.sources.items import Item


@dataclass(frozen=True)
class KnownScale:
    """Known depths, a known length or sparse depth. It is false when it holds none."""

    depths: dict[Pixel, float] = field(default_factory=dict)
    length: tuple[Pixel, Pixel, float] | None = None
    sparse: Path | None = None
    """A map, or a folder of maps that are named like the inputs."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.depths, self.length, self.sparse))) > 1:
            raise InputError("Give only one of a known depth, a known length and sparse depth.")

    def __bool__(self) -> bool:
        return bool(self.depths or self.length or self.sparse)

    def files(self, item: Item) -> list[Path]:
        return maps_for(item, self.sparse) if self.sparse else []

    def apply(self, result: Prediction, item: Item) -> Prediction:
        if self.depths:
            return result.in_metres(self.depths)
        if self.length:
            return result.with_length(*self.length)
        assert self.sparse
        return result.in_metres(read_depth(map_for(item, self.sparse)))
