"""What the user knows of a photo's scale."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from playdepth.formats.listing import list_files
from playdepth.formats.maps import read_depth
from playdepth.results.prediction import Pixel, Prediction
from playdepth.runtime.errors import InputError
from playdepth.runtime.ownership import stamp
from playdepth.sources.items import Item

_SPARSE_SUFFIXES = (".png", ".npy", ".pfm", ".exr")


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
        if self.sparse is None or not self.sparse.is_dir():
            return [self.sparse] if self.sparse else []
        folder = self.sparse / item.name.parent
        return _maps_by_stem(folder, str(stamp(folder))).get(item.addresses[0].stem, [])

    def apply(self, result: Prediction, item: Item) -> Prediction:
        if self.depths:
            return result.in_metres(self.depths)
        if self.length:
            return result.with_length(*self.length)
        if len(files := self.files(item)) != 1:
            raise InputError(
                f"{self.sparse} has {len(files)} depth maps named like this image. Give one."
            )
        return result.in_metres(read_depth(files[0]))


@cache
def _maps_by_stem(folder: Path, folder_stamp: str) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in list_files(folder, _SPARSE_SUFFIXES):
        found.setdefault(path.stem, []).append(path)
    return found
