"""The check that every matched pair gets. It is quick: `diagnosis` looks into a failure."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from playdepth.runtime.notes import Note
from playdepth.stereo.checks.borders import mask_borders
from playdepth.stereo.checks.order import NEGATIVE_SHARE, disparity_floor
from playdepth.stereo.checks.probe import probe
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.rectifier import RectifiedPair


class Symptom(StrEnum):
    IDENTICAL = "identical"
    UNMATCHED = "unmatched"
    """Next to no patch is where the matcher put it."""
    MISALIGNED = "misaligned"
    """Too few patches match best on their own row."""
    NEGATIVE = "negative"
    """Many disparities are negative, for no known reason."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """A matched pair, and what was noticed about it."""

    pair: RectifiedPair
    match: Match
    lowest: int = 0
    """The lowest disparity that the user expects: zero, unless they gave a negative bound."""
    fault: Symptom | None = None
    negative: bool = False
    row_error: float | None = None
    notes: tuple[Note, ...] = ()
    """About this frame alone, unlike the alignment's."""

    @property
    def symptom(self) -> Symptom | None:
        """What calls for a diagnosis, if anything does."""
        unexplained = self.negative and not self.pair.alignment.order_checked
        return self.fault or (Symptom.NEGATIVE if unexplained else None)

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=self.notes + notes)


def check(pair: RectifiedPair, match: Match, lowest: int, *, geometry: bool = True) -> Verdict:
    """Unmark the pixels that were not seen and, with `geometry`, test the rows and the order."""
    seen = mask_borders(match, pair.left_mask, pair.right_mask)
    if not geometry:
        return Verdict(pair, match)
    floor = disparity_floor(pair.alignment, lowest)
    if rig := pair.alignment.rig:
        floor += max(0, -rig.doffs)  # where infinity lies at a positive disparity
    patches = probe(pair.left, pair.right, match, seen, floor)
    fault = None
    if (patches.still or not patches.sound) and np.array_equal(*pair.raw):
        fault = Symptom.IDENTICAL
    elif not patches.sound:
        fault = Symptom.UNMATCHED if patches.hopeless else Symptom.MISALIGNED
    negative = patches.negative >= NEGATIVE_SHARE
    notes = _no_parallax(match) if patches.still and not fault else ()
    return Verdict(pair, match, lowest, fault, negative, patches.row_error, notes)


def _no_parallax(match: Match) -> tuple[Note, ...]:
    if np.mean(match.measured & (np.abs(match.disparity) > 0.75)) > 0.001:
        return ()
    text = "The views show no parallax: they are copies of one image, or the scene is too far away."
    return (Note(text, "no-parallax"),)
