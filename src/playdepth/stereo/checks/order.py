"""Which view is the left one?

Negative disparities alone do not say: toed-in cameras give them too. Occlusions do. The strip
beside an object that one camera cannot see belongs to the background, so it looks like the
farther of its two neighbours; with the views swapped, it looks like the nearer.
"""

from dataclasses import replace

import cv2
import numpy as np

from playdepth.formats.images import shrunk
from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import kernel
from playdepth.runtime.notes import Note
from playdepth.stereo.matching.sgm import match_semiglobal
from playdepth.stereo.rectification.alignment import Alignment
from playdepth.stereo.rectification.rectifier import RectifiedPair

NEGATIVE_SHARE = 0.2
"""Of the disparities, for the order of the views to be in question."""
# On the scale of `weigh_order`. The sign alone, worth 1, is all that a plain shift shows.
_SURELY_SWAPPED, _PROBABLY_SWAPPED, _PERHAPS_SWAPPED = 2.0, 1.7, 1.25
_SIDE = 960
_FLANK = 4  # pixels from a strip to where its neighbours' colours are read
_LEAST_JUMP = 2
_CELL = 32
_LEAST_CONTRAST = 30  # summed over the three channels
_CHANCE = 0.5  # the evidence that texture alone can give


def disparity_floor(alignment: Alignment, lowest: int) -> float:
    """Disparities under this are below the user's `lowest` beyond doubt."""
    return lowest - max(1.0, max(alignment.size) / 1000)


def judge_order(
    pair: RectifiedPair, alignment: Alignment, disparities: Map | Matrix, lowest: int
) -> tuple[bool, Alignment, tuple[Note, ...]]:
    """Whether the views are swapped, the alignment with what was learned, and any doubts."""
    evidence = weigh_order(*alignment.apply(*pair.raw))
    floor, impossible = disparity_floor(alignment, lowest), 0.0
    if disparities.size:
        # One sign throughout speaks for an order, though less so with hand-held cameras.
        weight = 0.5 if any(note.code == "self-rectified" for note in alignment.notes) else 1
        evidence += weight * float(np.mean(disparities > -floor) < 0.1)
        evidence -= 0.25 * float(np.mean(disparities < floor) < 0.1)
        if alignment.rig is not None:
            impossible = float(np.mean(disparities + alignment.rig.doffs < floor))
            evidence += float(impossible > 0.5)
    if evidence >= _SURELY_SWAPPED:
        return True, replace(alignment, order_checked=True), ()
    if evidence >= _PROBABLY_SWAPPED:
        raise InputError(
            f"The {pair.names} look swapped, but toed-in cameras could explain them too. "
            "Give the left view first or, if it is, pass a negative --min-disparity."
        )
    notes = []
    if evidence >= _PERHAPS_SWAPPED:
        text = "The order of the views could not be confirmed. If it is wrong, so is the depth."
        notes.append(Note(text, "order-unknown"))
    if impossible > NEGATIVE_SHARE:
        text = (
            f"{impossible:.0%} of the scene lies beyond infinity: the cameras point further "
            "inwards than the calibration says, so the depth is wrong. Calibrate again."
        )
        notes.append(Note(text, "beyond-infinity", share=impossible))
    in_order = evidence <= -_SURELY_SWAPPED and not notes
    return False, replace(alignment, order_checked=in_order), tuple(notes)


def weigh_order(left: Image, right: Image) -> float:
    """Evidence that a rectified pair is swapped: up to ±4 from occlusions, ±1.8 from its shape."""
    left, right = shrunk(left, _SIDE), shrunk(right, _SIDE)
    # In a mirror the right view is a left one, with occlusions of its own.
    mirrored = np.ascontiguousarray(right[:, ::-1]), np.ascontiguousarray(left[:, ::-1])
    cells = []
    for view, other in (left, right), mirrored:
        match = match_semiglobal(view, other)
        colours = cv2.blur(view, (2, 3)).astype(np.float32)
        cells.append(_vote(colours, _grain(colours), match.disparity, match.measured))
    nearer, farther = np.reshape(cells, (-1, 2)).T
    # The rows of one edge repeat each other, so each cell of the image has one say.
    says = (nearer - farther) / np.maximum(nearer + farther, 4)
    score = says.sum() / np.sqrt(says @ says + 2)
    occlusions = np.clip(score - np.clip(score, -_CHANCE, _CHANCE), -4, 4)
    ground = np.clip(-_nearer_below(match.disparity, match.measured) / 0.2, -1.2, 1.2)
    return float(occlusions + ground - 0.6 * _standing_out(match.disparity, match.measured))


def _grain(colours: Map) -> Map:
    """How much a surface's own texture varies, over about the distance to a flank."""
    change = cv2.transform(np.abs(colours - np.roll(colours, 2 * _FLANK, 0)), np.ones((1, 3)))
    return np.asarray(cv2.blur(change, (3, 4 * _FLANK), anchor=(1, _FLANK)), np.float32)


def _nearer_below(disparity: Map, measured: Mask) -> float:
    """From -1 to 1. Most scenes stand on a ground that comes nearer towards the bottom."""
    rows = max(1, len(disparity) // 16)
    change = (disparity[rows:] - disparity[:-rows])[measured[rows:] & measured[:-rows]]
    return float(np.sign(change)[np.abs(change) > 0.25].sum()) / max(change.size, 1)


def _standing_out(disparity: Map, measured: Mask) -> float:
    """From -1 to 1. What differs from most of its row is more often an object than a hole."""
    relief = (disparity - np.median(disparity, axis=1, keepdims=True))[measured]
    signs = np.sign(relief[np.abs(relief) > 1.5])
    return float(signs.sum()) / (signs.size + 0.01 * disparity.size)


@kernel
def _vote(colours: Map, grain: Map, disparity: Map, measured: Mask) -> Map:
    """For each cell, the rows of hidden strips that look like the nearer side, and the farther."""
    height, width = disparity.shape
    votes = np.zeros((height // _CELL + 1, width // _CELL + 1, 2), np.float32)
    for y in range(height):
        row, known = disparity[y], measured[y]
        start = -1
        for stop in range(_FLANK, width - _FLANK):
            if not known[stop]:
                continue
            jump, before, after = row[stop] - row[start], start - _FLANK, stop + _FLANK
            if (
                start >= 0
                and jump >= _LEAST_JUMP
                and jump / 2 <= stop - start - 1 <= jump + 6
                and (known[before] and abs(row[before] - row[start]) < 1)
                and (known[after] and abs(row[after] - row[stop]) < 1)
            ):
                to_farther = _difference(colours[y], (start + stop) // 2, before)
                to_nearer = _difference(colours[y], (start + stop) // 2, after)
                least = _LEAST_CONTRAST + 2 * min(grain[y, before], grain[y, after])
                cell = votes[y // _CELL, start // _CELL]
                cell[0] += to_farther > 2 * to_nearer + least
                cell[1] += to_nearer > 2 * to_farther + least
            start = stop
    return votes


@kernel(forceinline=True)
def _difference(row: Map, x: int, other: int) -> float:
    total = 0.0
    for channel in range(3):
        total += abs(row[x, channel] - row[other, channel])
    return total
