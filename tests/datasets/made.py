"""Small samples with exact truth."""

import cv2
import numpy as np

from playdepth import Camera, Rig, Sample


def texture(rng, height, width):
    noise = rng.normal(size=(height, width, 3)).astype(np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), 1.2)
    return (rng.uniform(40, 215, 3) + 12 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def boxes(seed=0, height=144, width=192, **fields):
    """Textured rectangles before a wall, each at a whole disparity."""
    rng = np.random.default_rng(seed)
    rig = Rig.parallel(Camera.from_fov(60, width, height), 0.2)
    left = texture(rng, height, width)
    right = np.roll(left, -4, axis=1)
    disparity, right_disparity = np.full((2, height, width), 4, np.float32)
    for shift in range(6, 22, 2):
        rows, columns = rng.integers([height // 8, width // 8], [height // 3, width // 4])
        y, x = rng.integers(height - rows), rng.integers(shift, width - columns)
        here, there = np.s_[y : y + rows, x : x + columns], np.s_[y : y + rows, x - shift :]
        left[here] = right[there][:, :columns] = texture(rng, rows, columns)
        disparity[here] = right_disparity[there][:, :columns] = shift
    truth = {"depth": rig.depth(disparity), "right_depth": rig.depth(right_disparity)}
    truth |= {"disparity": disparity, "camera": rig.left, "rig": rig}
    return Sample(**{"left": left, "right": right} | truth | fields)
