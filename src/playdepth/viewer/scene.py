"""The 3D side of the page: one cloud, the camera that looks at it, and a ruler."""

import math
from typing import Any

import numpy as np
import viser

from playdepth.geometry import Kind
from playdepth.results.prediction import Prediction

MAX_POINTS = 400_000
"""What a laptop's browser orbits smoothly. Downloads have every point."""

_PICK_ANGLE = math.radians(1.0)
_RULER_COLOUR = (255, 210, 0)


class Scene:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        self._points = np.empty((0, 3), np.float32)
        self._point_size, self._unit = 0.0, ""
        self._ends: list[np.ndarray] = []
        server.scene.set_up_direction("-y")
        self.clear()

    def clear(self) -> None:
        self._points = self._points[:0]
        self._server.scene.add_frame("/cloud", show_axes=False)
        self._clear_ruler()

    def draw(self, result: Prediction, min_confidence: float | None) -> int:
        """Show the result's cloud, and return how many points the whole of it has."""
        cloud = result.points(min_confidence=min_confidence)
        step = math.ceil(math.sqrt(result.depth.size / MAX_POINTS))
        on_grid = np.zeros(result.depth.shape, bool)
        on_grid[::step, ::step] = True
        shown = np.flatnonzero(on_grid.take(cloud.pixels))
        self._points = cloud.points.take(shown, axis=0)
        self._point_size = 1.6 * step * _typical_depth(result) / result.camera_or_guess().fx
        self._unit = "m" if result.kind == Kind.METRIC else "units (not metres)"
        self._clear_ruler()
        self._server.scene.add_point_cloud(
            "/cloud",
            self._points,
            cloud.colors.take(shown, axis=0),
            point_size=self._point_size,
            precision="float32",
            point_shading="flat",
        )
        return len(cloud)

    def look_at(self, result: Prediction) -> None:
        """From just behind and beside the real camera, so that the shape shows at once."""
        depth, camera = _typical_depth(result), result.camera_or_guess()
        half_height = max(camera.height, 0.9 * camera.width) / 2 / camera.fy
        views: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for view in (self._server.initial_camera, *views):
            view.position = (0.12 * depth, -0.08 * depth, -0.15 * depth)
            view.look_at = (0.0, 0.0, depth)
            view.fov = 2 * math.atan(half_height)
            view.near, view.far = depth / 100, depth * 1000

    def measure(self, origin: tuple[float, ...], direction: tuple[float, ...]) -> str:
        """Put an end of the ruler on the point that a click's ray meets, and say what it reads."""
        point = pick(self._points, np.array(origin), np.array(direction), self._point_size)
        if point is None:
            return "There is no point there. Click on the cloud."
        if len(self._ends) == 2:
            self._clear_ruler()
        self._ends.append(point)
        scene, ends = self._server.scene, np.array(self._ends)
        radius = 0.008 * float(np.linalg.norm(point - origin))
        scene.add_icosphere(f"/ruler/end{len(ends)}", radius, _RULER_COLOUR, position=point)
        if len(ends) == 1:
            return f"That point is at depth {point[2]:.3f} {self._unit}. Click a second one."
        length = f"{np.linalg.norm(ends[1] - ends[0]):.3f} {self._unit}"
        scene.add_line_segments(
            "/ruler/line", ends[None], _RULER_COLOUR, thickness=3, thickness_units="screen"
        )
        scene.add_label("/ruler/label", length, position=ends.mean(axis=0), anchor="bottom-center")
        return f"Distance: {length}"

    def _clear_ruler(self) -> None:
        self._ends = []
        self._server.scene.remove_by_name("/ruler")


def pick(
    points: np.ndarray, origin: np.ndarray, direction: np.ndarray, point_size: float
) -> np.ndarray | None:
    """The point that is seen along a ray or, through a gap, the one nearest to the ray."""
    offsets = points - origin
    direction = direction / np.linalg.norm(direction)
    along = offsets @ direction
    aside = np.linalg.norm(offsets - along[:, None] * direction, axis=1)
    candidates = (along > 0) & (aside < point_size / 2)
    if candidates.any():
        candidates &= along < along[candidates].min() + 2 * point_size
    else:
        candidates = aside < along * _PICK_ANGLE
    if not candidates.any():
        return None
    return points[candidates][np.argmin(aside[candidates] / along[candidates])]


def _typical_depth(result: Prediction) -> float:
    depths = result.depth.ravel()[:: 1 + result.depth.size // 20_000]
    depths = depths[np.isfinite(depths)]
    return float(np.median(depths)) if depths.size else 1.0
