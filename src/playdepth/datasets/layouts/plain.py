"""A user's own folder of images and maps, paired by name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble, kitti
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.calibration import read_rig
from playdepth.formats.listing import IMAGE_SUFFIXES, natural_key
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.sources.pairing import MAP_SUFFIXES, frame_name, is_whole, match_layers

_CALIBRATIONS = [
    f"{stem}.{end}" for stem in ("calib", "calibration", "rig") for end in ("txt", "yaml", "yml")
]
_MILLIMETRES = 1000
# Excerpts of public sets keep their PNG unit, and usually their name.
_SCALE_BY_FOLDER_WORD = {"kitti": kitti.PNG_SCALE, "tum": 5000}
_SKY_FROM = 1e10
"""What Blender writes for the background. In a PFM file, infinity means unknown."""
_UNIX_TIME = re.compile(r"\d{10}\.\d+")


def find(tree: Tree, depth_scale: float | None = None) -> Iterator[Entry]:
    endings = tuple(IMAGE_SUFFIXES | MAP_SUFFIXES)
    paths = sorted((path for path in tree.files if path.lower().endswith(endings)), key=natural_key)
    frames = match_layers(tree.root, list(map(Path, paths))) if tree.root.is_dir() else []
    whole = [files for files in frames if is_whole(files)]
    strays = [files for files in frames if not is_whole(files)]
    if not whole:
        return
    if strays:
        example = min(strays[0].values())
        tree.notes.append(f"Left out {len(strays)} without an image or a map, such as {example}.")
    depths = [files["depth"] for files in whole if "depth" in files]
    if depth_scale and not depths:
        raise InputError(f"{tree.root} holds disparity, and no depth. Give no depth scale.")
    folder_words = re.findall(r"[a-z]+", tree.root.name.lower())
    public = next((word for word in _SCALE_BY_FOLDER_WORD if word in folder_words), "")
    depth_scale = depth_scale or _SCALE_BY_FOLDER_WORD.get(public)
    if depths and not depth_scale and assemble.holds_integers(depths[0]):
        tree.notes.append(
            "The depth files hold integers, whose unit is unknown. They were divided by 1000, and "
            "count only up to scale. If they are millimetres, give --depth-scale 1000."
        )
    rig, benchmark = _read_rig(tree), "kitti-depth" if public == "kitti" else ""
    for files in whole:
        name = files["left"].with_suffix("")
        folders = name.parts[len(tree.root.parts) : -1]
        scene = "/".join(folder for folder in folders if frame_name(folder))
        load = partial(_load, files, rig, depth_scale, benchmark)
        time = float(name.name) if _UNIX_TIME.fullmatch(name.name) else None
        yield Entry(name.as_posix(), scene or name.name, load, time=time)


def _read_rig(tree: Tree) -> Rig | None:
    path = tree.find(*(f"{tree.root.as_posix()}/{name}" for name in _CALIBRATIONS))
    if path is None:
        return None
    rig = read_rig(path)
    if not rig.is_rectified:
        raise InputError(
            f"{path} is for unrectified cameras, and a dataset's pairs must be rectified. "
            "Give the rectified calibration, or move this file away."
        )
    return rig


def _load(
    files: dict[str, Path], rig: Rig | None, scale: float | None, benchmark: str, layers: Layers
) -> Sample:
    views = assemble.read_views(files["left"], files.get("right"), layers)
    image = views[0]
    rig = rig and rig.fitted(image.shape[1], image.shape[0])
    disparity = _read_disparity(files["disparity"], image) if "disparity" in files else None
    if "depth" not in files:
        return assemble.stereo_sample(views, rig, disparity=disparity)
    depth, right_depth = (
        _read_depth(files[layer], image, scale) if layer in files else None
        for layer in ("depth", "right_depth")
    )
    sample = assemble.stereo_sample(
        views, rig, depth=depth, disparity=disparity, right_depth=right_depth, benchmark=benchmark
    )
    if scale is None and assemble.holds_integers(files["depth"]):
        # Millimetres are usual, but the file does not say, and a guess must not pass for metres.
        return replace(sample, kind=Kind.SCALE, rig=None, disparity=disparity)
    return sample


def _read_depth(path: Path, image: Image, scale: float | None) -> Map:
    depth = assemble.positive_or_unknown(assemble.read_truth(path, image))
    depth[depth >= _SKY_FROM] = np.nan if path.suffix.lower() == ".pfm" else np.inf
    if scale or assemble.holds_integers(path):
        return depth / np.float32(scale or _MILLIMETRES)
    known = depth[::4, ::4][np.isfinite(depth[::4, ::4])]
    if known.size and not (known % 1).any() and np.ptp(known) and np.median(known) > 255:
        raise InputError(
            f"{path} holds only whole numbers, around {np.median(known):.0f}, which are hardly "
            "metres. Give the stored units in a metre: --depth-scale 1000 for millimetres."
        )
    return depth


def _read_disparity(path: Path, image: Image) -> Map:
    scale = kitti.PNG_SCALE if assemble.holds_integers(path) else 1
    return assemble.finite_or_unknown(assemble.read_truth(path, image) / np.float32(scale))
