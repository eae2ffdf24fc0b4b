"""SceneFlow: FlyingThings3D, Monkaa and Driving, their sampler, and the FlyingThings3D subset.

frames_cleanpass or frames_finalpass/<sequence>/{left, right}/N.png
disparity/<sequence>/left/N.pfm
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.maps import read_pfm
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
        load = partial(_load, Path(match.string), right, truth, f"{scene}/{number}")
        yield Entry(f"{folder}/{rendering}/{sequence}{number}", scene, load, has_truth=bool(truth))


def _load(left: Path, right: Path | None, truth: Path | None, view: str, layers: Layers) -> Sample:
    views = assemble.read_views(left, right, layers)
    disparity = rig = None
    if truth:  # the subset stores it negated
        stored = assemble.lined_up(read_pfm(truth), truth, views[0])
        disparity = assemble.finite_or_unknown(np.abs(stored))
    if views[0].shape[:2] == (540, 960):
        focal = 450 if "15mm_focallength" in left.parts else 1050
        rig = Rig.parallel(Camera(focal, focal, 479.5, 269.5, 960, 540), 1, metric=False)
    return assemble.stereo_sample(views, rig, disparity=disparity, view=view, benchmark="sceneflow")
