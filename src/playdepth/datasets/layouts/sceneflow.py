"""SceneFlow: FlyingThings3D, Monkaa and Driving, their sampler, and the FlyingThings3D subset.

frames_cleanpass or frames_finalpass/<sequence>/{left, right}/N.png
disparity/<sequence>/left/N.pfm
calib/<sequence>/N.txt, in our exports only, because the set itself has one camera throughout
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble, middlebury
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.maps import read_pfm, write_pfm
from playdepth.formats.png import write_png
from playdepth.geometry import Camera, Rig

_PASS = r"(?:frames|rgb)_(?:clean|final)pass(?:_webp)?|image_clean"


def find(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(rf"({_PASS})/((?:[^/]+/)*)left/(\d+)\.(png|webp)"):
        rendering, sequence, number, suffix = match.groups()
        right = tree.find(f"{folder}/{rendering}/{sequence}right/{number}.{suffix}")
        truth = tree.find(
            *(f"{folder}/disparity/{sequence}{at}{number}.pfm" for at in ("left/", ""))
        )
        scene = sequence.rstrip("/") or Path(folder).name
        calibration = tree.find(f"{folder}/calib/{sequence}{number}.txt")
        load = partial(_load, Path(match.string), right, truth, calibration, f"{scene}/{number}")
        yield Entry(f"{folder}/{rendering}/{sequence}{number}", scene, load, has_truth=bool(truth))


def _load(
    left: Path,
    right: Path | None,
    truth: Path | None,
    calibration: Path | None,
    view: str,
    layers: Layers,
) -> Sample:
    views = assemble.read_views(left, right, layers)
    disparity = rig = None
    if truth:
        stored = assemble.lined_up(read_pfm(truth), truth, views[0])
        # The subset stores it negated. Only in our own export can it really be negative.
        disparity = assemble.finite_or_unknown(stored if calibration else np.abs(stored))
    if calibration:
        rig = middlebury.read_calibration(calibration, views[0])
    elif views[0].shape[:2] == (540, 960):
        focal = 450 if "15mm_focallength" in left.parts else 1050
        rig = Rig.parallel(Camera(focal, focal, 479.5, 269.5, 960, 540), 1, metric=False)
    return assemble.stereo_sample(views, rig, disparity=disparity, view=view, benchmark="sceneflow")


def write(folder: Path, place: assemble.Place, sample: Sample) -> None:
    """One pair, as in FlyingThings3D, whose TEST part takes our validation frames too."""
    assert sample.right is not None
    assert sample.disparity is not None
    sequence = f"{'TRAIN' if place.split == 'train' else 'TEST'}/A/{place.scene:04d}"
    name = f"{place.number:07d}"
    if (from_right := assemble.right_disparity(sample)) is None:
        from_right = np.full_like(sample.disparity, np.nan)  # other readers need the file
    sides = ("left", sample.left, sample.disparity), ("right", sample.right, from_right)
    for side, image, disparity in sides:
        write_png(assemble.made(folder / f"frames_cleanpass/{sequence}/{side}/{name}.png"), image)
        write_pfm(assemble.made(folder / f"disparity/{sequence}/{side}/{name}.pfm"), disparity)
    middlebury.write_calibration(assemble.made(folder / f"calib/{sequence}/{name}.txt"), sample)
