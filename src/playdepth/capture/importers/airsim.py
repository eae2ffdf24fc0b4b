"""AirSim's float depth: metres, in PFM files whose top row comes first, against the format."""

import csv
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.capture.importers.dump import Dump, Hints, find_pairs, make_sample
from playdepth.core.sample import Sample
from playdepth.datasets.layouts.assemble import holds_integers
from playdepth.formats.listing import list_files
from playdepth.formats.maps import read_map
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Map
from playdepth.runtime.errors import InputError

HINTS = ("fov", "distance", "far", "bottom_up")
DEFAULT_FOV = 90.0
DEFAULT_SKY = 10_000.0
"""Unreal's sky is a sphere about 16 km away."""

_RECORDED = re.compile(r"(?P<camera>img_.*)_(?P<type>\d+)_\d+\.\w+")
_SCENE_TYPE, _DEPTH_TYPES = "0", {"1": "planar", "2": "ray"}


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    logs = [
        path for path in list_files(source, {".txt"}, recursive=True) if "airsim_rec" in path.name
    ]
    times = {pair: time for log in logs for pair, time in _recorded_pairs(log).items()}
    pairs = list(times) or find_pairs(source)
    if hints.fov is None:
        notes.append(f"Assumed AirSim's default field of view, {DEFAULT_FOV:g} degrees: see --fov.")
    stated = [hints.distance or _distance_by_name(depth) for _, depth in pairs]
    unstated = [depth for (_, depth), distance in zip(pairs, stated, strict=True) if not distance]
    guess = _infer_distance(unstated[:: 1 + len(unstated) // 8], hints, notes) if unstated else ""
    return [
        Dump(*pair, partial(_read, *pair, distance or guess, times.get(pair), hints))
        for pair, distance in zip(pairs, stated, strict=True)
    ]


def _recorded_pairs(log: Path) -> dict[tuple[Path, Path], float | None]:
    """The recorder gives a line to each moment, with its milliseconds and its files."""
    pairs = {}
    with log.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            names = map(_RECORDED.fullmatch, (row.get("ImageFile") or "").strip().split(";"))
            files = {(m["camera"], m["type"]): log.parent / "images" / m[0] for m in names if m}
            stamp = (row.get("TimeStamp") or "").strip()
            time = int(stamp) / 1000 if stamp.isdecimal() else None
            for camera, kind in files:
                depths = [files[camera, each] for each in _DEPTH_TYPES if (camera, each) in files]
                if kind == _SCENE_TYPE and depths:
                    pairs[files[camera, kind], depths[0]] = time
    return pairs


def _distance_by_name(path: Path) -> str | None:
    if recorded := _RECORDED.fullmatch(path.name):
        return _DEPTH_TYPES.get(recorded["type"])
    name = f"{path.parent.name}/{path.name}".lower()
    return "planar" if "planar" in name else "ray" if "perspective" in name else None


def _infer_distance(files: list[Path], hints: Hints, notes: list[str]) -> str:
    """The reading under which more of the ground is flat, and more of the sky a sphere."""
    scores = {"planar": 0.0, "ray": 0.0}
    for values in (_read_values(path, hints) for path in files):
        lengths = _ray_lengths(values.shape, hints)
        for distance, z in (("planar", values), ("ray", values / lengths)):
            sky = z * lengths >= (hints.far or DEFAULT_SKY)
            with np.errstate(all="ignore"):
                linear, gap = np.where(sky, z * lengths, 1 / z), max(1, z.shape[1] // 6)
                middle = linear[:, gap:-gap]
                bend = linear[:, : -2 * gap] + linear[:, 2 * gap :] - 2 * middle
                scores[distance] += np.mean(abs(bend) < 0.004 * middle) / len(files)
    worse, better = sorted(scores, key=lambda distance: scores[distance])
    evidence = f"{scores[better]:.0%} of it is flat so, and {scores[worse]:.0%} the other way"
    if scores[better] < max(0.03, 2 * scores[worse]):
        raise InputError(
            f"Cannot tell whether {files[0]} is DepthPlanar or DepthPerspective. "
            "Give --distance planar or --distance ray."
        )
    notes.append(f"Read as {better} distance: {evidence}.")
    return better


def _ray_lengths(shape: tuple[int, ...], hints: Hints) -> Map:
    camera = Camera.from_fov(hints.fov or DEFAULT_FOV, shape[1], shape[0])
    across, down = camera.rays(*shape)
    return np.sqrt(across**2 + (down**2 + 1)[:, None])


def _read_values(path: Path, hints: Hints) -> Map:
    values = read_map(path)
    if values.ndim != 2 or holds_integers(path):
        raise InputError(f"{path} does not hold metres. Request depth with pixels_as_float=True.")
    return values[::-1] if (path.suffix.lower() == ".pfm") != bool(hints.bottom_up) else values


def _read(colour: Path, depth: Path, distance: str, time: float | None, hints: Hints) -> Sample:
    values = _read_values(depth, hints)
    lengths = _ray_lengths(values.shape, hints)
    z = values / lengths if distance == "ray" else values.copy()
    z[z * lengths >= (hints.far or DEFAULT_SKY)] = np.inf
    return replace(make_sample(colour, z, Kind.METRIC, hints.fov or DEFAULT_FOV), time=time)
