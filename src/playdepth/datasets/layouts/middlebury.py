"""Middlebury's stereo sets, and ETH3D's two-view set, which borrows their file names.

<scene>/{im0.png, im1.png, calib.txt, disp0GT.pfm or disp0.pfm, mask0nocc.png}   v3, 2014, 2021
two_view_training/<scene>/... beside two_view_training_gt/<scene>/...            ETH3D
<scene>/{im2, im6, disp2, disp6}.png, .ppm or .pgm                               2001, 2003
<scene>/{view1, view5, disp1, disp5}.png                                         2005, 2006
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.checks import occlusion
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.calibration import middlebury, read_rig
from playdepth.formats.images import read_image
from playdepth.formats.maps import read_pfm, write_pfm
from playdepth.formats.png import write_png
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError

# The older sets store disparity times a factor that only the image's width reveals.
_FACTOR_BY_WIDTH = {
    "im": {range(430, 436): 8, range(450, 451): 4, range(900, 901): 2, range(1800, 1801): 1},
    "view": {range(410, 470): 3, range(615, 700): 2, range(1230, 1400): 1},
    "scene": {range(384, 385): 16},
}
_OLDER_FILES = {
    "im": ("im6", "disp2", "disp6"),
    "view": ("view5", "disp1", "disp5"),
    "scene": ("scene1.row3.col4", "truedisp.row3.col3", "truedisp.row3.col4"),
}


def find(tree: Tree) -> Iterator[Entry]:
    yield from _recent(tree, "middlebury")
    older = r"(illum1/exp1/)?(im2|view1|scene1\.row3\.col3)\.(?:png|ppm)"
    for folder, match in tree.matches(older):
        series = re.split(r"\d", match[2].lower())[0]
        right, truth, right_truth = (
            tree.find(*(f"{folder}/{under}{stem}.{suffix}" for suffix in ("png", "ppm", "pgm")))
            for under, stem in zip((match[1] or "", "", ""), _OLDER_FILES[series], strict=True)
        )
        if right and truth:
            load = partial(_load_older, series, Path(match.string), right, truth, right_truth)
            yield Entry(folder, Path(folder).name, load)


def find_eth3d(tree: Tree) -> Iterator[Entry]:
    return _recent(tree, "eth3d")


def _recent(tree: Tree, benchmark: str) -> Iterator[Entry]:
    for folder, match in tree.matches(r"im0\.png"):
        parent, _, scene = folder.rpartition("/")
        is_eth3d = "two_view_" in Path(parent).name or tree.find(f"{folder}/cameras.txt")
        right = tree.find(f"{folder}/im1.png")
        if not right or bool(is_eth3d) != (benchmark == "eth3d"):
            continue
        homes = folder, f"{parent}_gt/{scene}"
        truth = tree.find(*(f"{home}/disp0{end}.pfm" for home in homes for end in ("GT", "")))
        mask = tree.find(*(f"{home}/mask0nocc.png" for home in homes))
        calibration = tree.find(f"{folder}/calib.txt")
        if truth or calibration:
            load = partial(_load, benchmark, Path(match.string), right, calibration, truth, mask)
            yield Entry(folder, scene, load, has_truth=bool(truth))


def _load(
    benchmark: str,
    left: Path,
    right: Path,
    calibration: Path | None,
    truth: Path | None,
    mask: Path | None,
    layers: Layers,
) -> Sample:
    views = assemble.read_views(left, right, layers)
    image = views[0]
    rig = disparity = occluded = None
    meta: dict[str, Any] = {}
    if calibration:
        rig = read_calibration(calibration, image)
        fields = middlebury.read_fields(calibration)
        meta = {key: int(fields.number(key)) for key in ("ndisp", "isint") if fields.has(key)}
    if truth:
        disparity = assemble.finite_or_unknown(assemble.lined_up(read_pfm(truth), truth, image))
    if mask and disparity is not None:
        occluded = (assemble.read_mask(mask, image) != 255) & np.isfinite(disparity)
    return assemble.stereo_sample(
        views, rig, disparity=disparity, occluded=occluded, benchmark=benchmark, meta=meta
    )


def _load_older(
    series: str, left: Path, right: Path, truth: Path, right_truth: Path | None, layers: Layers
) -> Sample:
    views = assemble.read_views(left, right, layers)
    width = views[0].shape[1]
    factors = [factor for widths, factor in _FACTOR_BY_WIDTH[series].items() if width in widths]
    if not factors:
        raise InputError(
            f"{truth} is named like Middlebury's older sets, but none of those is {width} pixels "
            "wide, so its scale is unknown. Use the files at their published size."
        )
    disparity, from_right = (
        _read_older(path, views[0]) / np.float32(factors[0]) if path else None
        for path in (truth, right_truth)
    )
    assert disparity is not None
    occluded = None if from_right is None else occlusion(disparity, from_right)
    return assemble.stereo_sample(
        views, None, disparity=disparity, occluded=occluded, benchmark="middlebury"
    )


def _read_older(path: Path, image: Image) -> Map:
    levels = assemble.lined_up(read_image(path), path, image)
    return assemble.positive_or_unknown(levels.astype(np.float32))


def read_calibration(path: Path, image: Image) -> Rig | None:
    """Also as `write_calibration` leaves it, for a rig with no unit, or for no rig."""
    fields, (height, width) = middlebury.read_fields(path), image.shape[:2]
    if fields.has("relative_baseline"):
        camera = fields.camera(fields.matrix("cam0", shape=(3, 3)), (width, height))
        baseline, doffs = fields.number("relative_baseline"), fields.number("doffs")
        return Rig.parallel(camera, baseline, doffs=doffs, metric=False)
    if fields.has("ndisp") and not fields.has("cam0"):
        return None
    return read_rig(path).fitted(width, height)


def write_calibration(path: Path, sample: Sample) -> None:
    """`baseline` is in millimetres, so one in an unknown unit goes under another key."""
    assert sample.disparity is not None
    entries: dict[str, object] = {}
    if rig := sample.rig:
        for key, camera in ("cam0", rig.left), ("cam1", rig.right):
            rows = (" ".join(f"{value:.9g}" for value in row) for row in camera.matrix)
            entries[key] = f"[{'; '.join(rows)}]"
        entries["doffs"] = f"{rig.doffs:.9g}"
        key, length = ("baseline", 1000) if rig.metric else ("relative_baseline", 1)
        entries[key] = f"{length * rig.baseline:.9g}"
    known = sample.disparity[np.isfinite(sample.disparity)]
    low, high = (math.floor(known.min()), math.ceil(known.max())) if known.size else (0, 0)
    height, width = sample.disparity.shape
    entries |= {"width": width, "height": height, "ndisp": max(high, 0) + 1, "isint": 0}
    entries |= {"vmin": low, "vmax": high, "dyavg": 0, "dymax": 0}
    path.write_text("".join(f"{key}={value}\n" for key, value in entries.items()), encoding="ascii")


def write(folder: Path, place: assemble.Place, sample: Sample) -> None:
    """One pair, as in the full-size training set of the third evaluation."""
    assert sample.right is not None
    assert sample.disparity is not None
    scene = folder / "trainingF" / f"{place.number:07d}"
    scene.mkdir(parents=True)
    write_png(scene / "im0.png", sample.left)
    write_png(scene / "im1.png", sample.right)
    write_calibration(scene / "calib.txt", sample)
    write_pfm(scene / "disp0GT.pfm", sample.disparity)
    if (from_right := assemble.right_disparity(sample)) is not None:
        write_pfm(scene / "disp1GT.pfm", from_right)
    if sample.occluded is not None:
        mask = np.where(sample.occluded, 128, 255) * np.isfinite(sample.disparity)
        write_png(scene / "mask0nocc.png", mask.astype(np.uint8))
