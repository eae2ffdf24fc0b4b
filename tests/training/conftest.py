import numpy as np
import pytest

from playdepth.core.sample import Sample
from playdepth.datasets import DatasetWriter
from playdepth.geometry import Camera, Rig


def _box_before_a_floor(rng, scene):
    """A small pair in which brightness falls with distance, so that a few steps learn something."""
    height, width = 48, 64
    depth = np.repeat(np.geomspace(20, 2, height, dtype=np.float32)[:, None], width, axis=1)
    x, y = rng.integers(4, 36), rng.integers(8, 28)
    depth[y : y + 16, x : x + 20] = rng.uniform(1, 2)
    depth[:4], depth[-2:, :8] = np.inf, np.nan
    shade = 230 / np.nan_to_num(depth, nan=2)[..., None] ** 0.5
    left = (shade + rng.uniform(0, 20, (height, width, 3))).astype(np.uint8)
    camera = Camera.from_fov(60, width, height)
    return Sample(
        left,
        np.roll(left, -2, axis=1),
        depth,
        camera=camera,
        rig=Rig.parallel(camera, 0.2),
        scene=f"scene-{scene}",
        normals=np.broadcast_to(np.float32([0.6, 0, -0.8]), (height, width, 3)).copy(),
        classes=(depth < 2).astype(np.uint8),
    )


@pytest.fixture(scope="session")
def write_frames():
    def write(folder, count=16, seed=0):
        rng = np.random.default_rng(seed)
        with DatasetWriter(folder, {"source": "capture", "game": "boxes", "licence": "CC0"}) as out:
            for index in range(count):
                out.append(_box_before_a_floor(rng, index // 2))
        return folder

    return write


@pytest.fixture(scope="session")
def frames(write_frames, tmp_path_factory):
    """A dataset of 16 small pairs from 8 scenes."""
    return write_frames(tmp_path_factory.mktemp("data") / "boxes")
