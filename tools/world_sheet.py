"""Draw docs/images/world.jpg: frames of the world, each over its depth."""

from pathlib import Path

import cv2
import numpy as np

from playdepth.formats.images import write_image
from playdepth.world.frames import render_frame
from playdepth.world.settings import Settings

OUTPUT = Path(__file__).parents[1] / "docs/images/world.jpg"
# Each frame's kind of scene and seed.
ROWS = [
    [("living", 2), ("kitchen", 3), ("bedroom", 1), ("street", 2), ("nature", 3)],
    [("closeup", 13), ("closeup", 16), ("closeup", 20), ("closeup", 22), ("floating", 1)],
]


def panel(kind, seed):
    settings = Settings(288, 216, seed, stereo=False, mix={kind: 1}, packs="sweethome3d-furniture")
    frame = render_frame(settings, 0)
    solid = np.isfinite(frame.depth)
    near, far = np.log(np.quantile(frame.depth[solid], (0.01, 0.99)))
    nearness = np.interp(np.log(frame.depth), (near, far), (240, 15)).astype(np.uint8)
    depth = cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO)[..., ::-1] * solid[..., None]
    return np.vstack([frame.left, depth])


if __name__ == "__main__":
    write_image(OUTPUT, np.vstack([np.hstack([panel(*each) for each in row]) for row in ROWS]))
