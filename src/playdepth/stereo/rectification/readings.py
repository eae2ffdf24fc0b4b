"""Choosing among the readings of a calibration, by a pair's paths, colour and epipolar errors."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from playdepth.core.frame import Frame
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Matrix
from playdepth.geometry.epipolar import epipolar_errors
from playdepth.runtime.errors import InputError
from playdepth.stereo.rectification.features import Correspondences, find_correspondences

_FEWEST_WITNESSES = 8
_MAJORITY = 4  # times the other reading's witnesses
_ENOUGH_TO_REMEMBER = 50  # correspondences

# What a file means holds for all its images. Which cameras took them does not.
_proved: WeakKeyDictionary[Rig, Rig] = WeakKeyDictionary()


def proven_rig(frame: Frame) -> Rig | None:
    """The reading of the frame's rig that its images bear out."""
    rig = frame.rig
    if rig is None or frame.right is None:
        return rig
    if rig in _proved:
        return _proved[rig]
    if not _other_readings(rig):
        return rig
    first, _, second = frame.name.partition(" and ")
    if (named := rig.for_paths(first, second)) is not rig:
        return named

    height, width = frame.left.shape[:2]
    readings = _possible_readings(rig, frame.left)
    witnesses = 0
    if len(readings) > 1 and len((points := find_correspondences(frame.left, frame.right)).first):
        witnesses = len(points.first)
        errors = _errors([each.fitted(width, height) for each in readings], points)
        beaten = [any(_beats(other, own) for other in errors) for own in errors]
        readings = [
            each for each, lost in zip(readings, beaten, strict=True) if not lost
        ] or readings
    if rig.doubt and len({(each.left.lens, each.labels) for each in readings}) > 1:
        raise InputError(rig.doubt)
    if witnesses >= _ENOUGH_TO_REMEMBER and not rig.labels:
        _proved[rig] = readings[0]
    return readings[0]


def can_prove_rig(frame: Frame) -> bool:
    """False if the frame's rig has several readings, and its views share too little to choose."""
    rig = frame.rig
    if rig is None or frame.right is None or rig in _proved or not _other_readings(rig):
        return True
    return len(find_correspondences(frame.left, frame.right).first) >= _FEWEST_WITNESSES


def likeliest_rig(frame: Frame) -> Rig:
    """The reading to go by until there is proof."""
    assert frame.rig
    return _possible_readings(frame.rig, frame.left)[0]


def _possible_readings(rig: Rig, image: Image) -> list[Rig]:
    readings = [replace(each, alternatives=(), doubt="") for each in (rig, *_other_readings(rig))]
    return [each for each in readings if _could_take(each, image)] or readings[:1]


def _other_readings(rig: Rig) -> tuple[Rig, ...]:
    """Undoing a wide lens twice can leave the rows in line, so the row check would not see it."""
    ideal = rig.already_rectified() if rig.left.lens != "pinhole" else None
    return (*rig.alternatives, ideal) if ideal else rig.alternatives


def _could_take(rig: Rig, image: Image) -> bool:
    try:
        rig.fitted(image.shape[1], image.shape[0])
    except InputError:
        return False
    has_colour = np.ptp(image[::8, ::8], axis=2).mean() > 2
    return not (has_colour and any(label.monochrome for label in rig.labels))


def _errors(rigs: list[Rig], points: Correspondences) -> list[Matrix]:
    """Each rig's epipolar errors, in pixels of an image as small as features are found in."""
    first, second = points.first, points.second
    # One order serves all, since swapped images would pass for a transposed rotation.
    if not any(_in_front(rig, first, second) for rig in rigs):
        first, second = second, first
    unit = max(1, rigs[0].left.width / 800, rigs[0].left.height / 800)
    return [epipolar_errors(r.left, r.right, r.right_from_left, first, second) / unit for r in rigs]


def _in_front(rig: Rig, first: Matrix, second: Matrix) -> bool:
    """Whether most pairs of rays meet before the cameras, as they do with the images in order."""
    turn, shift = rig.right_from_left[:3, :3], rig.right_from_left[:3, 3]
    parallax = (rig.right.directions(second) - rig.left.directions(first) @ turn.T) @ shift
    return bool(np.nansum(np.sign(parallax)) >= 0)


def _beats(own: Matrix, other: Matrix) -> bool:
    """Whether a reading fits, and the points that tell it from another are on its side.

    Readings differ most at the edges, where few points lie, so their medians may well agree.
    """

    def witnesses(own: Matrix, other: Matrix) -> int:
        return int(np.count_nonzero((own < 0.6) & (other > 2 * own + 0.3)))

    needed = max(_FEWEST_WITNESSES, 0.03 * len(own), _MAJORITY * witnesses(other, own))
    return witnesses(own, other) >= needed and bool(np.median(own) < 0.6)
