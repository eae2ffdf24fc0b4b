"""A prediction as a robot sees it: the ground, the scan and the grid, and their files."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from playdepth.core.depth_map import DepthMap
from playdepth.formats.ros.map_server import write_map_image, write_map_yaml
from playdepth.geometry import Kind
from playdepth.geometry.thinning import check_thinning
from playdepth.navigation.ground import Ground, find_ground
from playdepth.navigation.obstacles import HEIGHTS, MAX_RANGE, check_limits
from playdepth.navigation.occupancy import OccupancyGrid, find_occupancy
from playdepth.navigation.returns import Returns
from playdepth.navigation.scan import Scan, find_scan
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError

TOPICS = "topics.mcap"
MAP_YAML, MAP_IMAGE = "occupancy.yaml", "occupancy.pgm"
OBSTACLE_LAYERS = "scan.csv", MAP_YAML, MAP_IMAGE, TOPICS
GROUND_LAYERS = "ground.json", *OBSTACLE_LAYERS
CLOUD_LAYERS = "points.pcd", "points.ply", "points.glb"


@dataclass(frozen=True)
class Surroundings:
    """Each part is worked out when it is first wanted, and once."""

    result: DepthMap
    heights: tuple[float, float] | None = None
    max_range: float | None = None
    mounting: tuple[float, float] | None = None
    """The camera's height, and its tilt below the horizon in degrees. None has them found."""

    @cached_property
    def ground(self) -> Ground | None:
        if self.mounting is None:
            return find_ground(self._returns)
        # It is the camera that was measured, and rectification turns its view a little.
        ground = Ground.from_mounting(*self.mounting)
        return replace(ground, normal=self.result.camera_or_guess().rotation @ ground.normal)

    @cached_property
    def scan(self) -> Scan:
        return find_scan(self._returns, self.ground, **self._limits)

    @cached_property
    def grid(self) -> OccupancyGrid:
        return find_occupancy(self._returns, self.ground, **self._limits)

    def ground_facts(self) -> dict[str, Any]:
        if (ground := self.ground) is None:
            return dict.fromkeys(("height", "tilt", "roll", "normal"))
        angles = {"tilt": ground.tilt, "roll": ground.roll}
        return {"height": ground.height, **angles, "normal": ground.normal.tolist()}

    def write_scan(self, path: Path) -> None:
        rows = zip(self.scan.angles.tolist(), self.scan.ranges.tolist(), strict=True)
        lines = [f"{angle:.6f},{metres:.3f}\n" for angle, metres in rows]
        with replacing(path) as draft:
            draft.write_text("angle,range\n" + "".join(lines), encoding="utf-8")

    def write_map_image(self, path: Path) -> None:
        write_map_image(path, self.grid.cells)

    def write_map_yaml(self, path: Path) -> None:
        write_map_yaml(path, self.grid.resolution, self.grid.origin)

    @property
    def _limits(self) -> dict[str, Any]:
        return {"heights": self.heights or HEIGHTS, "max_range": self.max_range or MAX_RANGE}

    @cached_property
    def _returns(self) -> Returns:
        return Returns.of(self.result)


def with_map_image(layers: tuple[str, ...]) -> tuple[str, ...]:
    """A map's YAML file is of no use without its image."""
    return (*layers, MAP_IMAGE) if MAP_YAML in layers and MAP_IMAGE not in layers else layers


def check_options(
    heights: tuple[float, float] | None,
    max_range: float | None,
    voxel: float | None,
    mounting: tuple[float, float] | None,
) -> None:
    """Before any frame is matched."""
    check_thinning(max_range, voxel)
    check_limits(heights or HEIGHTS, max_range or MAX_RANGE)
    if mounting:
        Ground.from_mounting(*mounting)


def check_metres(result: DepthMap, wanted: str) -> None:
    if result.kind != Kind.METRIC:
        calibration = "--calib, or record a calibrated camera's CameraInfo in the bag"
        remedy = "a known distance" if result.disparity is None else calibration
        raise InputError(f"{wanted} needs depth in metres, and this is not. Give {remedy}.")
