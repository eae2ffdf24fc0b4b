"""Moves the camera sideways for one frame, by editing the matrices of each draw."""

from functools import lru_cache

import numpy as np

from playdepth.capture.passes import Pass, Uniform
from playdepth.capture.projection import Floats, Projection, matrices_in, mismatch


class SecondEye:
    """An editor of uniforms that puts the camera `baseline` game units to the right."""

    def __init__(self, projection: Projection, baseline: float) -> None:
        self._projection = projection
        self._baseline = baseline
        self._edited = lru_cache(maxsize=256)(self._edit)

    def __call__(self, draw: Pass, uniform: Uniform) -> bytes | None:
        # A sky is a small box drawn with no depth, or all at the far plane. It must not move.
        return self._edited(uniform, draw.depth_test and draw.depth_span > 0)

    def _edit(self, uniform: Uniform, is_solid: bool) -> bytes | None:
        matrices = matrices_in(uniform.values)
        errors = mismatch(matrices, self._projection)
        forward = (errors < 1) & (errors.argmin(1)[:, None] == (0, 1))
        inverse = self._are_inverses(matrices) & ~forward.any(1, keepdims=True)
        values = uniform.values.copy()
        for run, by_rows in np.argwhere(forward & is_solid | inverse):
            matrix = values[4 * run : 4 * run + 16].reshape(4, 4)
            matrix = matrix if by_rows else matrix.T
            if forward[run, by_rows]:
                matrix[0, 3] -= self._projection.scale[0] * self._baseline
            else:
                # Deferred lighting turns pixels back into points, which have to stay in place:
                # otherwise the shadows would move with the camera.
                right = matrix[:3, 0] / np.linalg.norm(matrix[:3, 0])
                matrix[:3] += self._baseline * np.outer(right, matrix[3])
        edited = values.tobytes()
        return edited if edited != uniform.data else None

    @np.errstate(all="ignore")
    def _are_inverses(self, matrices: Floats) -> np.ndarray:
        """An inverse's last row gives 1 / z, from clip depth or from stored depth."""
        a, b = self._projection.a, self._projection.b
        rows = np.array([[0, 0, 1, -a], [0, 0, 2, -1 - a]])
        matches = (abs(b * matrices[..., 3:, :] - rows) < 2e-3).all(-1).any(-1)
        return matches & matrices[..., :3, 0].any(-1)
