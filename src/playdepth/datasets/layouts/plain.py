"""A user's own folder of images and maps, paired by name.

Words in a path say what a file is, and the rest of the path says which frame it belongs to. So
rgb/a.jpg + depth/a.png, a.png + a_depth.exr and left/a.png + right/a.png + disparity/a.pfm work.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Frame, Layers
from playdepth.datasets.layouts import assemble, kitti
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.calibration import read_rig
from playdepth.formats.listing import IMAGE_SUFFIXES, natural_key
from playdepth.formats.maps import read_map, read_png_samples
from playdepth.geometry import Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError

_FLOAT_SUFFIXES = (".npy", ".exr", ".pfm")
_DEPTH_WORDS = {"depth", "depths", "depthmap", "depthmaps"}
_DISPARITY_WORDS = {"disp", "disparity", "disparities"}
_ROLE_WORDS = _DEPTH_WORDS | _DISPARITY_WORDS | {"left", "right", "gt", "map", "maps", "frame"}
_ROLE_WORDS |= {"rgb", "color", "colour", "img", "imgs", "image", "images", "photo", "photos"}
_ROLE_WORDS |= {"frames"}
_CALIBRATIONS = [
    f"{stem}.{end}" for stem in ("calib", "calibration", "rig") for end in ("txt", "yaml", "yml")
]
_MILLIMETRES = 1000
# Excerpts of public sets keep their PNG unit, and usually their name.
_SCALE_BY_FOLDER_WORD = {"kitti": kitti.PNG_SCALE, "tum": 5000}
_SKY_FROM = 1e10
"""What Blender writes for the background. In a PFM file, infinity means unknown."""


def find(tree: Tree, depth_scale: float | None = None) -> Iterator[Frame]:
    folder_words = _words(tree.root.name)
    public = next((word for word in _SCALE_BY_FOLDER_WORD if word in folder_words), "")
    depth_scale = depth_scale or _SCALE_BY_FOLDER_WORD.get(public)
    benchmark = "kitti-depth" if public == "kitti" else ""
    groups = _group(tree)
    whole = [roles for roles in groups if "left" in roles and roles.keys() & {"depth", "disparity"}]
    if not whole:
        return
    if unpaired := len(groups) - len(whole):
        example = next(roles for roles in groups if roles not in whole).popitem()[1][0]
        tree.notes.append(f"Left out {unpaired} without an image or a map, such as {example}.")
    rig = _read_rig(tree)
    for roles in whole:
        files = {role: Path(_only(paths)) for role, paths in roles.items()}
        name = files["left"].with_suffix("")
        folders = name.relative_to(tree.root).parts[:-1]
        scene = "/".join(part for part in folders if not _ROLE_WORDS.issuperset(_words(part)))
        load = partial(_load, files, rig, depth_scale, benchmark)
        yield Frame(name.as_posix(), scene or name.name, load)


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", text.casefold())


def _group(tree: Tree) -> list[dict[str, list[str]]]:
    """For each frame, the files that could play each role in it."""
    groups: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    start = len(tree.root.as_posix())
    for path in sorted(tree.files, key=natural_key):
        stem, dot, ending = path[start:].rpartition(".")
        suffix, words = dot + ending.lower(), _words(stem)
        if role := _role(set(words), suffix):
            groups[tuple(word for word in words if word not in _ROLE_WORDS)][role].append(path)
    return list(groups.values())


def _role(words: set[str], suffix: str) -> str | None:
    is_right = "right" in words
    if suffix in (*_FLOAT_SUFFIXES, ".png"):
        if words & _DISPARITY_WORDS:
            return None if is_right else "disparity"
        if words & _DEPTH_WORDS or suffix != ".png":
            return "right_depth" if is_right else "depth"
    if suffix in IMAGE_SUFFIXES:
        return "right" if is_right else "left"
    return None


def _only(paths: list[str]) -> str:
    """The one file for a role. A map of floats wins over its PNG copy."""
    exact = [path for path in paths if PurePosixPath(path).suffix.lower() in _FLOAT_SUFFIXES]
    first, *others = exact or paths
    if others:
        raise InputError(f"{first} and {others[0]} name the same frame. Move or rename one.")
    return first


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
    if "depth" not in files:
        disparity = _read_disparity(files["disparity"], image)
        return assemble.stereo_sample(views, rig, disparity=disparity)
    depth, right_depth = (
        _read_depth(files[role], image, scale) if role in files else None
        for role in ("depth", "right_depth")
    )
    stored = _read_disparity(files["disparity"], image) if "disparity" in files else None
    sample = assemble.stereo_sample(
        views, rig, depth=depth, disparity=stored, right_depth=right_depth, benchmark=benchmark
    )
    if scale is None and files["depth"].suffix.lower() == ".png":
        # Millimetres are usual, but a PNG does not say, and a guess must not pass for metres.
        return replace(sample, kind=Kind.SCALE, rig=None, disparity=stored)
    return sample


def _read_values(path: Path, image: Image) -> Map:
    if path.suffix.lower() != ".png":
        return assemble.lined_up(read_map(path), path, image)
    stored = read_png_samples(path)
    if stored.dtype != np.uint16:
        raise InputError(f"{path} has 8 bits, too few for ground truth. Export 16 bits or floats.")
    return assemble.positive_or_unknown(assemble.lined_up(stored, path, image).astype(np.float32))


def _read_depth(path: Path, image: Image, scale: float | None) -> Map:
    depth = assemble.positive_or_unknown(_read_values(path, image))
    depth[depth >= _SKY_FROM] = np.nan if path.suffix.lower() == ".pfm" else np.inf
    return depth / np.float32(scale or (_MILLIMETRES if path.suffix.lower() == ".png" else 1))


def _read_disparity(path: Path, image: Image) -> Map:
    scale = kitti.PNG_SCALE if path.suffix.lower() == ".png" else 1
    return assemble.finite_or_unknown(_read_values(path, image) / np.float32(scale))
