"""Cameras, rigs and depth. Axes: x right, y down, z forward. Pixel centres are integers."""

from playdepth.geometry.camera import Camera
from playdepth.geometry.kind import Kind
from playdepth.geometry.rig import Rig

__all__ = ["Camera", "Kind", "Rig"]
