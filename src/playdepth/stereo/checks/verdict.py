"""The check that every matched pair gets. It is quick: `diagnosis` looks into a failure."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.runtime.notes import Note
from playdepth.stereo.checks.borders import mask_borders
from playdepth.stereo.checks.evidence import TILE, Evidence, drop_unsupported
from playdepth.stereo.checks.order import NEGATIVE_SHARE, disparity_floor
from playdepth.stereo.checks.probe import probe
from playdepth.stereo.checks.saturation import drop_saturated
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import read_only
from playdepth.stereo.rectification.rectifier import RectifiedPair

_EMPTY_TILE = 0.05


class Symptom(StrEnum):
    IDENTICAL = "identical"
    BLIND = "blind"
    """There is texture, but no surface has evidence."""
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
    evidence: Evidence
    unseen: float
    """The share of the scene that lies in areas with nothing measured."""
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
    """Unmark the pixels that have no evidence and, with `geometry`, test the rows and the order."""
    left, right = read_only(pair.left), read_only(pair.right)
    in_scene = mask_borders(match, pair.left_mask, pair.right_mask)
    drop_saturated(left, match.confidence, match.measured)
    evidence = Evidence(
        *drop_unsupported(left, right, match.disparity, match.confidence, match.measured)
    )
    unseen = _empty_share(evidence.coverage, in_scene, match.disparity, match.measured)
    if not geometry:
        return Verdict(pair, match, evidence, unseen)

    floor = disparity_floor(pair.alignment, lowest)
    if rig := pair.alignment.rig:
        floor += max(0, -rig.doffs)  # where infinity lies at a positive disparity
    patches = probe(left, right, match, in_scene, floor)
    fault = None
    if (evidence.matched or patches.textured) and _are_identical(*pair.raw):
        fault = Symptom.IDENTICAL
    elif patches.textured and not evidence.matched:
        fault = Symptom.BLIND
    elif not patches.sound:
        fault = Symptom.UNMATCHED if patches.hopeless else Symptom.MISALIGNED
    negative = evidence.parallax and patches.negative >= NEGATIVE_SHARE
    return Verdict(pair, match, evidence, unseen, lowest, fault, negative, patches.row_error)


def _are_identical(first: Image, second: Image) -> bool:
    """One row is enough to tell nearly every pair apart."""
    middle = len(first) // 2
    return first[middle].tobytes() == second[middle].tobytes() and np.array_equal(first, second)


@kernel
def _empty_share(coverage: Map, in_scene: Mask, disparity: Map, measured: Mask) -> float:
    """The share of empty tiles, of those whose centre both cameras should see."""
    height, width = disparity.shape
    largest = 0.0
    for y in range(TILE // 2, height, TILE):
        for x in range(TILE // 2, width, TILE):
            if measured[y, x] and disparity[y, x] > largest:
                largest = disparity[y, x]
    # A band at the left, as wide as the largest disparity, lies outside the right view.
    shared = empty = 0
    for y in range(TILE // 2, height, TILE):
        for x in range(TILE // 2 + TILE * round(largest / TILE), width, TILE):
            if not in_scene.size or in_scene[y, x]:
                shared += 1
                empty += coverage[y // TILE, x // TILE] < _EMPTY_TILE
    return empty / max(shared, 1)
