"""What files of any format leave open: which cameras, which lens model, and which unit."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera_names import CameraName
from playdepth.geometry.rig import LIKELY_BASELINES
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

_MOST_CAMERAS = 32
# As millimetres, real baselines start about here. Below it, they could as well be centimetres.
_SURELY_MILLIMETRES = 40


class Cameras(NamedTuple):
    """Cameras of which any two could be a rig."""

    labels: list[CameraName]
    pair: Callable[[int, int], Rig]
    usual: Sequence[tuple[int, int]] = ()
    """The pairs that the format means to be used, if not all."""

    @classmethod
    def mounted(
        cls, labels: list[CameraName], cameras: list[Camera], poses: list[Matrix]
    ) -> Cameras:
        """From each camera's body-from-camera pose."""

        def pair(left: int, right: int) -> Rig:
            return Rig(cameras[left], cameras[right], np.linalg.inv(poses[right]) @ poses[left])

        return cls(labels, pair)


def settled(
    described: Rig | Cameras, source: str, names: Sequence[str] = (), *, trust_unit: bool = False
) -> Rig:
    """The checked rig, of the cameras that `names` picks if it picks any."""

    def finished(rig: Rig) -> Rig:
        rig = replace(rig, source=source, alternatives=tuple(map(finished, rig.alternatives)))
        return rig.checked() if trust_unit else _in_metres(rig.checked())

    if isinstance(described, Rig):
        if names:
            raise InputError(f"{source} describes one pair only. Leave out --cameras.")
        return finished(described)
    labels, pair, usual = described
    if not 2 <= len(labels) <= _MOST_CAMERAS:
        raise InputError(
            f"{source} describes {len(labels)} camera{'s' * (len(labels) != 1)}. "
            f"Give a calibration of 2 to {_MOST_CAMERAS}."
        )
    if names:
        return finished(pair(*_indices(labels, names, source)))
    pairs = usual or list(itertools.combinations(range(len(labels)), 2))
    if len(pairs) == 1:
        return finished(pair(*pairs[0]))
    rigs = []
    for left, right in pairs:
        with suppress(InputError):  # cameras of different sizes, or back to back
            rig = replace(pair(left, right), labels=(labels[left], labels[right]))
            rig = rig.swapped() if rig.is_swapped else rig
            chosen = [label.name for label in rig.labels]
            text = f"Of the calibration's cameras, {chosen[0]} and {chosen[1]} were used."
            rigs.append(finished(rig).noting(Note(text, "cameras", cameras=chosen)))
    if len(rigs) < 2:
        return rigs[0] if rigs else finished(pair(*pairs[0]))
    options = (f"{r.labels[0].name},{r.labels[1].name} ({r.baseline:.4g} m apart)" for r in rigs)
    doubt = (
        f"{source} describes {len(labels)} cameras, and neither the paths nor the images show "
        f"which two these are. Name them with --cameras A,B: {' or '.join(options)}."
    )
    return replace(rigs[0], alternatives=tuple(rigs[1:]), doubt=doubt)


def _indices(labels: list[CameraName], names: Sequence[str], source: str) -> tuple[int, int]:
    known = {
        word.lower(): index
        for index, label in enumerate(labels)
        for word in (label.name, *label.aliases)
    }
    found = [known.get(name.strip().lower(), -1) for name in names]
    if len(found) != 2 or -1 in found or found[0] == found[1]:
        raise InputError(
            f"--cameras {','.join(names)} does not name two cameras of {source}. "
            f"Give two of {', '.join(label.name for label in labels)}, with a comma between them."
        )
    return found[0], found[1]


def with_either_lens(rig: Rig, remedy: str) -> Rig:
    """For a file that names no lens model: four coefficients suit a pinhole and a fisheye alike."""
    cameras = rig.left, rig.right
    if any(len(camera.distortion) != 4 for camera in cameras):
        return rig
    text = "The calibration names no lens model. Its four coefficients were read as a fisheye's."
    left, right = (replace(camera, lens="fisheye") for camera in cameras)
    fisheye = replace(rig, left=left, right=right).noting(Note(text, "fisheye"))
    terms = np.array([camera.distortion for camera in cameras])
    # Tangential terms are tiny. No fisheye has a k1 this low, and no fit gives exact zeros.
    barrel = (terms[:, 0] < -0.1).all() and np.abs(terms[:, 2:]).max() < 0.01
    doubt = (
        "Four distortion coefficients can be a pinhole's or a fisheye's, and neither the "
        f"calibration nor the images show which. {remedy}"
    )
    return replace(rig, alternatives=(fisheye,), doubt="" if barrel or not terms.any() else doubt)


def without_unit(rig: Rig, cause: str, remedy: str = "") -> Rig:
    text = (
        f"{cause}, so depth is not in metres but in the unit in which the baseline is "
        f"{rig.baseline:.4g}. Give --baseline in metres{remedy}."
    )
    return replace(rig, metric=False).noting(Note(text, "no-unit", baseline=rig.baseline))


def _in_metres(rig: Rig) -> Rig:
    """Formats prescribe a unit, but calibrators keep whichever the board was measured in."""
    shortest, longest = LIKELY_BASELINES
    if not rig.metric or shortest <= rig.baseline <= longest:
        return rig
    cause = f"The calibration's baseline of {rig.baseline:.4g} m is not credible"
    if not _SURELY_MILLIMETRES <= rig.baseline <= 1000 * longest:
        return without_unit(rig, cause)
    text = f"{cause}, and was read as millimetres. If that is wrong, give --baseline in metres."
    note = Note(text, "millimetres", baseline=rig.baseline)
    return rig.with_baseline(rig.baseline / 1000).noting(note)
