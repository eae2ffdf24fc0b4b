"""Make3D: Test134/img-X.jpg with Gridlaserdata/depth_sph_corr-X.mat, or the training folders."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.matlab import as_array, open_mat
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.images import read_image


def find(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"([^/]+)/img-([^/]+)\.jpe?g"):
        images, name = match.groups()
        homes = images, "Gridlaserdata", "Train400Depth"
        if truth := tree.find(*(f"{folder}/{home}/depth_sph_corr-{name}.mat" for home in homes)):
            yield Entry(
                f"{folder}/{images}/{name}", name, partial(_load, Path(match.string), truth)
            )


def _load(left: Path, truth: Path, layers: Layers) -> Sample:
    """The laser's 55 x 305 grid covers the whole picture, and is kept at that size."""
    with open_mat(truth, "Make3D's Position3DGrid") as file:
        depth = as_array(file["Position3DGrid"])[:, :, 3].astype(np.float32)
    return Sample(read_image(left), depth=assemble.positive_or_unknown(depth), benchmark="make3d")
