"""A depth map thinned to a coarser grid of rays: enough to steer by, and quick enough for video."""

import math
from dataclasses import replace
from typing import NamedTuple, Self

from playdepth.core.depth_map import DepthMap
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Map, Mask
from playdepth.runtime.errors import InputError

_MOST_RAYS = 80_000
_DISPARITY_NOISE = 0.3
"""Pixels, for a match on a ground that is seen at a slant."""


class Returns(NamedTuple):
    """Where each ray of a grid met the scene."""

    points: Map
    """(h, w, 3) metres in the camera's axes, guesses included. Not finite where there is none."""
    trusted: Mask
    camera: Camera
    """With one pixel for each ray."""
    noise: float
    """Of inverse depth, in 1/m. A point z away is in doubt by the share `noise * z`."""

    @classmethod
    def of(cls, result: DepthMap) -> Self:
        if result.kind != Kind.METRIC:
            raise InputError(
                "The ground and obstacles need depth in metres, and this depth is relative. "
                "Give a calibration in metres, or for one image a known distance."
            )
        stride = math.ceil(math.sqrt(result.depth.size / _MOST_RAYS))
        depth = result.depth[::stride, ::stride]
        camera = result.camera_or_guess()
        intrinsics = {name: getattr(camera, name) / stride for name in ("fx", "fy", "cx", "cy")}
        thinned = replace(camera, width=depth.shape[1], height=depth.shape[0], **intrinsics)
        noise = _DISPARITY_NOISE / (camera.fx * result.rig.baseline) if result.rig else 0.01
        trusted = result.trusted()[::stride, ::stride]
        return cls(thinned.unproject(depth), trusted, thinned, noise)
