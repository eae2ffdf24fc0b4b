"""Nearness as greys that use the whole range.

Every curve is `t / (t + bend * (1 - t))` (Schlick 1994), where t is linear in nearness from black
to white. A bend of 1 leaves it so, and one of near / far makes it linear in depth.
"""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from playdepth.formats.plots import Span
from playdepth.formats.png import write_png
from playdepth.geometry.arrays import Map

Curve = Literal["balanced", "inverse", "linear"]

TEXT_KEY = "inverse depth at black and white, and bend"


class Tone(NamedTuple):
    black: float
    white: float
    """Nearness, which is 1 / depth."""
    bend: float = 1.0

    @classmethod
    def of(cls, curve: Curve | None, span: Span, sample: Map | None) -> Tone:
        """`balanced` spreads a `sample` of nearness evenly. With none it is near logarithmic."""
        ratio = max(span[0] / span[1], 1e-6)
        if curve in ("inverse", "linear"):
            return cls(*span, ratio if curve == "linear" else 1.0)
        if sample is None or not sample.size:
            return cls(*span, ratio**0.5)
        even = np.linspace(0, 1, 64, dtype=np.float32)
        quantiles = np.quantile(sample, even)
        tones = [cls(*span, float(bend)) for bend in np.geomspace(1 / 32, 32, 101)]
        return min(tones, key=lambda tone: np.square(tone.levels(quantiles) - even).sum())

    def levels(self, nearness: Map) -> Map:
        """From 0 to 1. Sky and unknown depth are 0."""
        share = (nearness - np.float32(self.black)) / np.float32(self.white - self.black)
        share = np.fmax(share.clip(0, 1, out=share), 0, out=share)
        return share / (share + np.float32(self.bend) * (1 - share))

    def nearness(self, levels: Map) -> Map:
        """The inverse of `levels`."""
        return self.black + (self.white - self.black) * Tone(0, 1, 1 / self.bend).levels(levels)


def solid_sample(nearness: Map, count: int = 20_000) -> Map:
    """About `count` of the values, less those of the sky and of unknown depth."""
    step = max(1, int(np.sqrt(nearness.size / count)))
    sample = nearness[::step, ::step]
    return sample[np.isfinite(sample) & (sample != 0)]


def write_grey(path: Path, nearness: Map, tone: Tone) -> None:
    levels = np.rint(tone.levels(nearness) * 65535).astype(np.uint16)
    write_png(path, levels, {TEXT_KEY: " ".join(f"{number:.9g}" for number in tone)})
