"""NYU Depth v2: the official file, and the exports that training code passes around.

nyu_depth_v2_labeled.mat, with splits.mat beside it to choose the 654 test images
rgb_N.jpg + sync_depth_N.png                                       BTS, AdaBins, ZoeDepth
N_colors.png + N_depth.png; rgb_N.png + filled_N.png; N.h5         under a folder named nyu...
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.matlab import as_array, open_mat
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.images import read_image
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map

_CAMERA = Camera(518.8579, 519.4696, 325.5824, 253.7362, 640, 480)
_CONTENTS = "NYU's images and depths"
_NYU = r"[^/]*nyu[^/]*/(?:[^/]+/)*"
# The image's path, and the names that its depth may have.
_EXPORTS = {
    r"rgb_(\d+)\.(?:jpe?g|png)": ("sync_depth_{}.png",),
    _NYU + r"(\d+)_colors\.png": ("{}_depth.png",),
    _NYU + r"rgb_(\d+)\.png": ("filled_{}.png", "depth_{}.png"),
}


def find(tree: Tree) -> Iterator[Entry]:
    for pattern, names in _EXPORTS.items():
        for _, match in tree.matches(pattern):
            folder, number = match.string.rpartition("/")[0], match[1]
            if truth := tree.find(*(f"{folder}/{name.format(number)}" for name in names)):
                load = partial(_load_export, Path(match.string), truth)
                yield Entry(f"{folder}/{number}", _scene(folder, number), load)
    for _, match in tree.matches(_NYU + r"(\d+)\.h5"):
        folder, number = match.string.rpartition("/")[0], match[1]
        load = partial(_load_h5, Path(match.string))
        yield Entry(f"{folder}/{number}", _scene(folder, number), load)
    for folder, match in tree.matches(r"nyu_depth[^/]*labeled\.mat"):
        yield from _official(tree, Path(match.string), tree.find(f"{folder}/splits.mat"))


def _scene(folder: str, number: str) -> str:
    """Training exports have a folder a recording, such as bedroom_0004."""
    name = Path(folder).name
    return name if name.rpartition("_")[2][:4].isdecimal() else number


def _official(tree: Tree, path: Path, splits: Path | None) -> Iterator[Entry]:
    with open_mat(path, _CONTENTS) as file:
        as_array(file["images"], 0)  # refuses a count that the file is too small to hold
        scenes = [f"{index + 1:04d}" for index in range(len(file["images"]))]
        if "scenes" in file:
            scenes = [_text(file[reference]) for reference in as_array(file["scenes"]).flat]
    chosen = dict(enumerate(scenes))
    if splits:
        with open_mat(splits, f"the test split of {path.name}") as file:
            numbers = np.ravel(as_array(file["testNdxs"]))
            chosen = {int(number) - 1: chosen[int(number) - 1] for number in numbers}
    else:
        tree.notes.append("With no splits.mat beside it, NYU's training images are included.")
    for index, scene in chosen.items():
        yield Entry(f"{path.as_posix()}/{index + 1:04d}", scene, partial(_load_mat, path, index))


def _text(characters: Any) -> str:
    return "".join(map(chr, as_array(characters).flat))


def _load_mat(path: Path, index: int, layers: Layers) -> Sample:
    with open_mat(path, _CONTENTS) as file:
        image, depth = as_array(file["images"], index), as_array(file["depths"], index)
        return _sample(image, depth, path, "in-painted")


def _load_h5(path: Path, layers: Layers) -> Sample:
    with open_mat(path, _CONTENTS) as file:
        return _sample(as_array(file["rgb"]).swapaxes(0, 1), as_array(file["depth"]).T, path)


def _load_export(left: Path, truth: Path, layers: Layers) -> Sample:
    image = read_image(left)
    return _sample(image, assemble.read_truth(truth, image) / np.float32(1000), truth)


def _sample(image: Image, depth: Map, path: Path, truth: str = "") -> Sample:
    image = read_image(image)
    depth = np.ascontiguousarray(assemble.lined_up(depth, path, image), np.float32)
    depth = assemble.positive_or_unknown(depth)
    # The sensor leaves holes in every frame, so only the in-painted maps have none.
    truth = truth or ("raw" if np.isnan(depth).mean() > 0.01 else "in-painted")
    camera = _CAMERA if depth.shape == (_CAMERA.height, _CAMERA.width) else None
    return Sample(image, depth=depth, camera=camera, benchmark="nyu", meta={"truth": truth})
