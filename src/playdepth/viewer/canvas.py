"""The 3D side of the page: one cloud, the camera that looks at it, and a ruler."""

import math
from functools import partial
from typing import Any

import numpy as np
import viser

from playdepth.geometry import Kind
from playdepth.results.prediction import Prediction

MAX_POINTS = 400_000
"""What a laptop's browser orbits smoothly. Downloads have every point."""

_PICK_ANGLE = math.radians(1.0)
_RULER_COLOUR = (255, 210, 0)
_RULER_DOTS = 32
_UNITS = {"metric": "m", "estimated": "m (estimated)"}


class Canvas:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        self._points = np.empty((0, 3), np.float32)
        self._pixels = np.empty((0, 2), int)
        self._point_size, self._unit = 0.0, ""
        self._framed_depth, self._scale = 1.0, 1.0
        self._ends: list[int] = []
        server.scene.set_up_direction("-y")
        self.clear()

    @property
    def ruler_pixels(self) -> list[tuple[int, int]]:
        """(x, y) of each end that has been placed."""
        return [tuple(pixel) for pixel in self._pixels[self._ends].tolist()]

    def clear(self) -> None:
        self._points = self._points[:0]
        self._server.scene.add_frame("/cloud", show_axes=False)
        self.clear_ruler()

    def clear_ruler(self) -> None:
        self._ends = []
        self._draw_ruler()

    def draw(self, result: Prediction, min_confidence: float | None) -> int:
        """Show the result's cloud, and return how many points the whole of it has.

        The ruler stays on its pixels, where they still have points.
        """
        cloud, ends = result.points(min_confidence=min_confidence), self.ruler_pixels
        step = math.ceil(math.sqrt(result.depth.size / MAX_POINTS))
        on_grid = np.zeros(result.depth.shape, bool)
        on_grid[::step, ::step] = True
        shown = np.flatnonzero(on_grid.take(cloud.pixels))
        self._points = cloud.points.take(shown, axis=0)
        self._pixels = np.column_stack(np.divmod(cloud.pixels[shown], on_grid.shape[1])[::-1])
        self._ends = [int(i) for end in ends for i in np.flatnonzero((self._pixels == end).all(1))]
        self._point_size = 1.6 * step * _typical_depth(result) / result.camera_or_guess().fx
        self._unit = _UNITS.get(result.kind, "units (not metres)")
        self._server.scene.add_point_cloud(
            "/cloud",
            self._points * np.float32(self._scale),
            cloud.colors.take(shown, axis=0),
            point_size=self._point_size * self._scale,
            precision="float32",
            point_shading="flat",
        )
        self._draw_ruler()
        return len(cloud)

    def look_at(self, result: Prediction) -> None:
        """From just behind and beside the real camera, so that the shape shows at once."""
        depth, camera = _typical_depth(result), result.camera_or_guess()
        self._framed_depth, self._scale = depth, 1.0
        half_height = max(camera.height, 0.9 * camera.width) / 2 / camera.fy
        views: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for view in (self._server.initial_camera, *views):
            view.position = (0.12 * depth, -0.08 * depth, -0.15 * depth)
            view.look_at = (0.0, 0.0, depth)
            view.fov = 2 * math.atan(half_height)
            view.near, view.far = depth / 100, depth * 1000

    def keep_view(self, result: Prediction) -> None:
        """Leave the camera alone, and draw a result of another unit or size where the last was."""
        scale = self._framed_depth / _typical_depth(result)
        self._scale = 1.0 if result.kind == Kind.METRIC and 0.5 < scale < 2 else scale

    def measure(self, origin: tuple[float, ...], direction: tuple[float, ...]) -> bool:
        """Put an end of the ruler on the point that a click's ray meets, if there is one."""
        start = np.array(origin) / self._scale
        index = pick(self._points, start, np.array(direction), self._point_size)
        if index is not None:
            self._ends = [*self._ends, index] if len(self._ends) == 1 else [index]
            self._draw_ruler()
        return index is not None

    def reading(self) -> str:
        if len(self._ends) == 2:
            return f"Distance: {self._length()}"
        if not self._ends:
            return "Click two points to measure."
        depth = self._points[self._ends[0], 2]
        return f"That point is at depth {depth:.3f} {self._unit}. Click a second one."

    def _length(self) -> str:
        start, end = self._points[self._ends]
        return f"{np.linalg.norm(end - start):.3f} {self._unit}"

    def _draw_ruler(self) -> None:
        """Only labels show through the cloud, so they mark the ends and dot the line."""
        scene, ends = self._server.scene, self._points[self._ends] * self._scale
        scene.remove_by_name("/ruler")
        mark = partial(scene.add_label, anchor="center-center")
        for name, end in zip("AB", ends, strict=False):
            mark(f"/ruler/{name}", name, position=end)
        if len(ends) == 2:
            scene.add_line_segments(
                "/ruler/line", ends[None], _RULER_COLOUR, thickness=3, thickness_units="screen"
            )
            for number, dot in enumerate(np.linspace(ends[0], ends[1], _RULER_DOTS)[1:-1]):
                mark(f"/ruler/dot{number}", "·", position=dot, font_screen_scale=0.4)
            mark("/ruler/length", self._length(), position=ends.mean(0), anchor="bottom-center")


def pick(
    points: np.ndarray, origin: np.ndarray, direction: np.ndarray, point_size: float
) -> int | None:
    """Which point is seen along a ray or, through a gap, lies nearest to it."""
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
    return int(np.flatnonzero(candidates)[np.argmin(aside[candidates] / along[candidates])])


def _typical_depth(result: Prediction) -> float:
    depths = result.depth.ravel()[:: 1 + result.depth.size // 20_000]
    depths = depths[np.isfinite(depths)]
    return float(np.median(depths)) if depths.size else 1.0
