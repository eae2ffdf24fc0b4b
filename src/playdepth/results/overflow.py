"""The values that a 16-bit PNG cannot hold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Map
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

MILLIMETRES, KITTI_STEPS = 1000, 256
_STRAYS = 0.001
"""Up to this share of a map may be lost without a word: stray matches near infinity."""


class _Encoding(NamedTuple):
    scale: int
    beyond: str
    wider: str
    """A layer that holds every value."""


PNG16 = {
    "depth.png": _Encoding(MILLIMETRES, "beyond 65.535 m", "depth.npy"),
    "disparity.png": _Encoding(KITTI_STEPS, "outside 0 to 256 px", "disparity.pfm"),
}


@dataclass(frozen=True)
class Loss:
    """How many of a layer's known values its file would hold as unknown."""

    layer: str
    lost: int = 0
    known: int = 0

    @classmethod
    def of(cls, layer: str, values: Map) -> Loss:
        known = int(np.count_nonzero(np.isfinite(values)))
        held = np.count_nonzero((values >= 0) & (values < 65535.5 / PNG16[layer].scale))
        return cls(layer, known - int(held), known)

    def __add__(self, other: Loss) -> Loss:
        return Loss(self.layer, self.lost + other.lost, self.known + other.known)

    @property
    def matters(self) -> bool:
        return self.lost > _STRAYS * self.known

    @property
    def is_most(self) -> bool:
        return self.lost > self.known / 2

    @property
    def wider(self) -> str:
        return PNG16[self.layer].wider

    def note(self, *, kept: bool) -> Note:
        """`kept` says that the wider layer is written too."""
        share = self.lost / self.known
        remedy = f"{self.wider} holds them." if kept else f"Save {self.wider} to keep them."
        text = (
            f"{100 * share:.3g}% of the values are {PNG16[self.layer].beyond}, "
            f"which {self.layer} cannot hold. {remedy}"
        )
        return Note(text, "out-of-range", layer=self.layer, share=share, kept=kept)

    def refuse_if_most(self) -> None:
        if self.is_most:
            raise InputError(self.note(kept=False))
