"""ISET3D renderings: .mat files of one ISETCam optical image or scene each.

The struct has `data.photons`, `spectrum.wave`, `depthMap` and `wAngular`. Two files whose names
differ only in "left" and "right" are a stereo pair.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.matlab import as_array, open_mat
from playdepth.datasets.layouts.tree import Tree
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map

# The CIE 1931 observer as sums of lopsided Gaussians (Wyman, Sloan and Shirley, JCGT 2013):
# height, peak in nm, and the widths below and above the peak.
_OBSERVER = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
_RGB_FROM_XYZ = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
_WHITE_PERCENTILE = 99


def find(tree: Tree) -> Iterator[Entry]:
    files = [match.string for _, match in tree.matches(r"[^/]+\.mat")]
    by_lower_case = {path.lower(): path for path in files}
    root = len(tree.root.as_posix())
    rights = {
        path: by_lower_case.get(path[:root].lower() + path[root:].lower().replace("left", "right"))
        for path in files
        if "left" in path[root:].lower()
    }
    paired = set(rights.values())
    for path in files:
        if path not in paired:
            right = rights.get(path)
            load = partial(_load, Path(path), Path(right) if right else None)
            yield Entry(path[:-4], re.sub(r"(?i)[-_]?left", "", Path(path).stem), load)


def _load(left: Path, right: Path | None, layers: Layers) -> Sample:
    light, depth, camera = _read(left)
    white = float(np.percentile(light, _WHITE_PERCENTILE)) or 1.0  # one exposure for both views
    right_image = right_depth = None
    if right and "right" in layers:
        right_light, right_depth, _ = _read(right)
        right_image = _display(right_light / white)
    image = _display(light / white)
    return Sample(
        image, right_image, depth, camera=camera, right_depth=right_depth, benchmark="iset3d"
    )


def _read(path: Path) -> tuple[Map, Map, Camera]:
    """Linear RGB, z and the camera."""
    with open_mat(path, "an ISETCam optical image or scene with a depth map") as file:
        structs = (file[name] for name in file if hasattr(file[name], "keys"))
        struct = next((struct for struct in structs if "depthMap" in struct), file)
        distance = as_array(struct["depthMap"]).astype(np.float32)
        light = _linear_rgb(
            as_array(struct["data"]["photons"]), as_array(struct["spectrum"]["wave"])
        )
        height, width = distance.shape
        camera = Camera.from_fov(float(as_array(struct["wAngular"])), width, height)
        distance = assemble.lined_up(distance, path, light)
    # ISET3D's depth map is the distance along each ray, and 0 where the ray hit nothing.
    depth = distance / np.linalg.norm(camera.unproject(np.ones_like(distance)), axis=2)
    depth[distance == 0] = np.inf
    return light, assemble.positive_or_unknown(depth), camera


def _linear_rgb(photons: NDArray[Any], nanometres: NDArray[Any]) -> Map:
    wave = nanometres.astype(float)
    observer = [
        sum(
            height * np.exp(-0.5 * ((wave - peak) / np.where(wave < peak, below, above)) ** 2)
            for height, peak, below, above in lobes
        )
        for lobes in _OBSERVER
    ]
    # A photon's energy is inversely proportional to its wavelength.
    return (photons @ (_RGB_FROM_XYZ @ np.array(observer) / wave).T).astype(np.float32)


def _display(linear: Map) -> Image:
    linear = np.nan_to_num(linear).clip(0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded).astype(np.uint8)
