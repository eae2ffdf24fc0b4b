"""One camera's view of a scene: exact geometry first, then radiance under any light."""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Map, Matrix
from playdepth.world.render.beam import empty_beam
from playdepth.world.render.gather import (
    FILTER_PASSES,
    SKY_DEPTH,
    STEP,
    gather,
    shadow_sharpness,
    smooth,
)
from playdepth.world.render.shade import look, shade, smooth_edges
from playdepth.world.render.tables import Eye, Geometry, Light, Surfaces


def padded(vector: object) -> NDArray[np.float32]:
    """Three numbers as the four float32 that the kernels load."""
    return np.append(np.asarray(vector), 0).astype(np.float32)


class View:
    """What each pixel's centre sees from `pose`, a 4x4 world-from-camera matrix."""

    def __init__(
        self, geometry: Geometry, surfaces: Surfaces, camera: Camera, pose: Matrix, salt: int = 0
    ) -> None:
        self.camera, self.pose = camera, pose
        self._geometry, self._surfaces = geometry, surfaces
        right, down, corner = (pose[:3, :3] @ np.linalg.inv(camera.matrix)).T
        self._eye = Eye(padded(pose[:3, 3]), padded(corner), padded(right), padded(down), salt)
        self._seen = np.empty((camera.height, camera.width, 5), np.float32)
        self._facets = np.empty((camera.height, camera.width), np.int32)
        self.faces = np.empty_like(self._facets)
        """Each pixel's triangle, as `Geometry` numbers them, or its box's axis."""
        beam = empty_beam()
        look(geometry, surfaces.corners, self._eye, beam, self._seen, self._facets, self.faces)
        self.depth: Map = np.where(self._seen[..., 3] < SKY_DEPTH, self._seen[..., 3], np.inf)

    @property
    def parts(self) -> NDArray[np.int32]:
        """Each pixel's part, and -1 for sky."""
        return self._facets >> 2

    @property
    def normals(self) -> Map:
        """Unit vectors in camera axes, and NaN for sky."""
        normals = self._seen[..., :3].reshape(-1, 3) @ self.pose[:3, :3].astype(np.float32)
        normals[self._facets.ravel() < 0] = np.nan
        return normals.reshape(*self._facets.shape, 3)

    def radiance(self, light: Light) -> Map:
        """(H, W, 4) anti-aliased linear RGB; the last channel is 1."""
        scene = (self._geometry, self._surfaces, light, self._eye, self._seen)
        shape = self._facets[::STEP, ::STEP].shape
        lattice, spare = np.zeros((2, *shape, 8), np.float32)
        sunlit = np.zeros(shape, np.uint8)
        gather(*scene, lattice, sunlit)
        for taps in FILTER_PASSES:
            smooth(self._eye, self._seen, lattice, spare, taps)
            lattice, spare = spare, lattice
        colours = np.empty((*self._facets.shape, 4), np.float32)
        sharpness = shadow_sharpness(sunlit)
        shade(*scene, self._facets, self.faces, lattice, sunlit, sharpness, colours)
        colours[..., 3] = 1
        smoothed = colours.copy()
        smooth_edges(self._geometry, self._eye, self._seen, self._facets, colours, smoothed)
        return smoothed
