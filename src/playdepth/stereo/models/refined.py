"""`refined`: semi-global matching, corrected by a small network. The stereo default."""

import os
from itertools import pairwise

import numpy as np

from playdepth.geometry.arrays import Image, Map
from playdepth.models.modelfile import ModelFile
from playdepth.runtime.kernels import kernel
from playdepth.stereo.checks.evidence import near_evidence
from playdepth.stereo.levelling import level
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import read_only
from playdepth.stereo.models.matcher import Matcher
from playdepth.stereo.refinement.features import INPUTS, STRIDE, network_inputs
from playdepth.stereo.refinement.matches import gather_matches

_TILE = 640
"""The most cells along a side that the network sees at once, which bounds its memory."""
_OVERLAP = 2 * STRIDE


class Refined(Matcher):
    """`weights` is a model file of your own, in place of the shipped one."""

    name = "refined"
    later_stages = ("refinement", "checks")

    def __init__(
        self,
        *,
        weights: str | os.PathLike[str] | None = None,
        min_disparity: int | None = None,
        max_disparity: int | None = None,
        threads: int | None = None,
        checks: bool = True,
    ) -> None:
        super().__init__(
            min_disparity=min_disparity, max_disparity=max_disparity, threads=threads, checks=checks
        )
        self.file = ModelFile.of(self.name, weights, inputs=[INPUTS], threads=threads)

    def match(self, left: Image, right: Image) -> Match:
        pair = level(left, right, self.search, self.threads)
        matches = gather_matches(pair, self.threads)
        maps = {
            name: np.empty(left.shape[:2], np.float32)
            for name in ("disparity", "confidence", "occlusion")
        }
        for rows, top, bottom in _tiles(matches.half.shape[0]):
            for columns, start, stop in _tiles(matches.half.shape[1]):
                inputs = network_inputs(matches, (rows, columns), self.threads)
                outputs = self.file.run(**{name: array[None] for name, array in inputs.items()})
                for name, cells in outputs.items():
                    origin = rows.start, columns.start
                    _unfold(cells[0], *origin, top, bottom, start, stop, maps[name])
        disparity, confidence, occluded = (
            maps["disparity"],
            maps["confidence"],
            maps["occlusion"] > 0.5,
        )
        if self.search.lowest is not None or self.search.highest is not None:
            np.clip(disparity, self.search.lowest, self.search.highest, out=disparity)
        measured = (confidence > 0.5) & ~occluded
        guessed = measured & ~near_evidence(read_only(left), read_only(right), disparity, measured)
        confidence[guessed] = 0
        return Match(disparity, confidence, measured & ~guessed, occluded)


def _tiles(length: int) -> list[tuple[slice, int, int]]:
    """Equal spans of cells: what the network sees, and the ends of the part that is kept."""
    count = -(-length // _TILE)
    ends = [length * index // count for index in range(count + 1)]
    return [
        (slice(max(first - _OVERLAP, 0), min(last + _OVERLAP, length)), first, last)
        for first, last in pairwise(ends)
    ]


@kernel
def _unfold(
    cells: Map, row: int, column: int, top: int, bottom: int, start: int, stop: int, image: Map
) -> None:
    """Lay the four pixels of each kept cell back into the image. `cells` begin at (row, column)."""
    for y in range(2 * top, min(2 * bottom, len(image))):
        pixels = image[y, 2 * start : 2 * stop]
        for x in range(len(pixels)):
            pixels[x] = cells[2 * (y & 1) + (x & 1), (y >> 1) - row, start - column + (x >> 1)]
