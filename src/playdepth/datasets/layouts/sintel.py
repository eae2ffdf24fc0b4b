"""MPI Sintel's stereo and depth sets.

training/{clean_left, clean_right, final_left, final_right or clean, final}/<scene>/frame_N.png
training/{disparities, occlusions, outofframe, depth, camdata_left}/<scene>/frame_N.*
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.maps import read_png_samples
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Map, Matrix
from playdepth.runtime.errors import InputError

_TAG = b"PIEH"
_BASELINE = 0.1
_FRAMES_A_SECOND = 24
_SKY_FROM = 10_000
"""Where a ray hits nothing, Blender writes 1e10 or more. At 10 km, disparity is 0.01 px."""
_DISPARITY_PER_CHANNEL = np.array([4, 1 / 64, 1 / 16384], np.float32)
_FILES = {"disparities": "png", "occlusions": "png", "outofframe": "png"}
_FILES |= {"depth": "dpt", "camdata_left": "cam"}


def find(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"(clean|final)(_left)?/([^/]+)/(frame_\d+)\.png"):
        rendering, is_stereo, scene, frame = match.groups()
        view = f"{scene}/{frame}"
        if not is_stereo and tree.find(f"{folder}/{rendering}_left/{view}.png"):
            continue
        files = {key: tree.find(f"{folder}/{key}/{view}.{end}") for key, end in _FILES.items()}
        right = tree.find(f"{folder}/{rendering}_right/{view}.png")
        has_truth = bool(files["disparities"] or files["depth"])
        if has_truth or right:
            load = partial(_load, Path(match.string), right, files, view)
            time = (int(frame.partition("_")[2]) - 1) / _FRAMES_A_SECOND
            yield Entry(f"{folder}/{rendering}/{view}", scene, load, has_truth=has_truth, time=time)


def _load(
    left: Path, right: Path | None, files: dict[str, Path | None], view: str, layers: Layers
) -> Sample:
    views = assemble.read_views(left, right, layers)
    image = views[0]
    disparity = depth = occluded = rig = pose = None
    if path := files["disparities"]:
        channels = read_png_samples(path)
        if channels.ndim != 3:
            raise InputError(f"{path} is grey, and Sintel's disparities are RGB. Copy it again.")
        disparity = assemble.lined_up(channels @ _DISPARITY_PER_CHANNEL, path, image)
        masks = filter(None, (files["occlusions"], files["outofframe"]))
        if hidden := [assemble.read_mask(mask, image) for mask in masks]:
            occluded = np.logical_or.reduce(hidden)
    if path := files["depth"]:
        depth = _read_depth(path, image)
    if path := files["camdata_left"]:
        camera, pose = _read_camera(path, image)
        rig = Rig.parallel(camera, _BASELINE)
    fields = {"occluded": occluded, "pose": pose, "view": view, "benchmark": "sintel"}
    return assemble.stereo_sample(views, rig, disparity=disparity, depth=depth, **fields)


def _payload(path: Path, size: int) -> bytes:
    if path.stat().st_size == len(_TAG) + size and (data := path.read_bytes()).startswith(_TAG):
        return data[len(_TAG) :]
    raise InputError(f"{path} is damaged, or for an image of another size. Copy it again.")


def _read_depth(path: Path, image: Image) -> Map:
    height, width = image.shape[:2]
    values = np.frombuffer(_payload(path, 8 + 4 * width * height), "<f4", offset=8)
    depth = assemble.positive_or_unknown(values.reshape(height, width))
    depth[depth >= _SKY_FROM] = np.inf
    return depth


def _read_camera(path: Path, image: Image) -> tuple[Camera, Matrix]:
    values = np.frombuffer(_payload(path, 8 * 21), "<f8")
    fx, _, cx, _, fy, cy = values[:6].tolist()
    camera_from_world = values[9:].reshape(3, 4)
    pose = np.eye(4)
    pose[:3, :3] = camera_from_world[:, :3].T
    pose[:3, 3] = -pose[:3, :3] @ camera_from_world[:, 3]
    return Camera(fx, fy, cx, cy, image.shape[1], image.shape[0]), pose
