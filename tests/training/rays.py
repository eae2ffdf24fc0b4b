"""A check that a single-image task's `intrinsics` are those of its augmented images."""

import numpy as np
import torch

from playdepth import Camera, Sample


def check_camera_follows(task):
    """The truth is a function of each pixel's ray that a mirror leaves as it is."""
    camera = Camera(300, 280, 230, 120, 400, 300)
    across, down = camera.rays(300, 400)
    depth = np.exp(np.abs(across) + down[:, None])
    sample = Sample(np.zeros((300, 400, 3), np.uint8), depth=depth, camera=camera)
    rng = np.random.default_rng(0)
    examples = [task.example(sample, rng, training=True) for _ in range(8)]
    stacked = {name: torch.tensor(np.stack([e[name] for e in examples])) for name in examples[0]}
    for seed in range(6):
        torch.manual_seed(seed)
        batch = task.prepare(stacked, training=True)
        y, x = ((2 * torch.arange(side) + 1) / side - 1 for side in batch["log_depth"].shape[1:])
        fx, fy, cx, cy = batch["intrinsics"].T[..., None, None]
        expected = ((x - cx) / fx).abs() + (y[:, None] - cy) / fy
        torch.testing.assert_close(batch["log_depth"], expected, atol=0.03, rtol=0)
