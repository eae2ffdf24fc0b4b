"""TartanAir v1.

<environment>/<Easy or Hard>/<trajectory>/{image_left, image_right, depth_left, depth_right}/
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.documents import read_list
from playdepth.formats.maps import read_npy
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Map, Matrix
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError

_RIG = Rig.parallel(Camera(320, 320, 320, 240, 640, 480), 0.25)
_SKY_FROM = 5000
"""The sky is a dome about 10 km away."""
_FORWARD_RIGHT_DOWN_FROM_CAMERA = np.eye(4)[[2, 0, 1, 3]]


def find(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"image_left/(\d+)_left\.png"):
        number, trajectory = match[1], Path(folder)
        right = tree.find(f"{folder}/image_right/{number}_right.png")
        depth, right_depth = (
            tree.find(f"{folder}/depth_{side}/{number}_{side}_depth.npy")
            for side in ("left", "right")
        )
        poses = tree.find(f"{folder}/pose_left.txt")
        # The trajectories through one environment see the same things.
        scene = trajectory.parents[1] if trajectory.parent.name in ("Easy", "Hard") else trajectory
        load = partial(_load, Path(match.string), right, depth, right_depth, poses, int(number))
        yield Entry(f"{folder}/{number}", scene.name, load, has_truth=bool(depth))


def _load(
    left: Path,
    right: Path | None,
    depth: Path | None,
    right_depth: Path | None,
    poses: Path | None,
    number: int,
    layers: Layers,
) -> Sample:
    views = assemble.read_views(left, right, layers)
    image = views[0]
    return assemble.stereo_sample(
        views,
        _RIG.fitted(image.shape[1], image.shape[0]),
        depth=_read_depth(depth, image),
        right_depth=_read_depth(right_depth, image) if "right_depth" in layers else None,
        pose=_read_pose(poses, number) if poses else None,
        benchmark="tartanair",
    )


def _read_depth(path: Path | None, image: Image) -> Map | None:
    if path is None:
        return None
    depth = assemble.positive_or_unknown(assemble.lined_up(read_npy(path), path, image))
    depth[depth >= _SKY_FROM] = np.inf
    return depth


@lru_cache(maxsize=32)
def _lines(path: Path, changed: int) -> list[tuple[int, str]]:
    """Thousands of frames share one file."""
    return read_list(path)


def _read_pose(path: Path, number: int) -> Matrix:
    lines = _lines(path, path.stat().st_mtime_ns)
    try:
        x, y, z, *axis, w = map(float, lines[number][1].partition("#")[0].split())
        half_angle = np.arctan2(np.linalg.norm(axis), w)
        turn = np.reshape(axis, 3) * 2 / np.sinc(half_angle / np.pi)
    except IndexError, ValueError:
        raise InputError(f"{path} has no pose for frame {number}. Copy it again.") from None
    return rigid(turn, np.array([x, y, z])) @ _FORWARD_RIGHT_DOWN_FROM_CAMERA
