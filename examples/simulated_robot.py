"""A robot's recording to practise on: python examples/simulated_robot.py run.mcap

Its stereo camera is 0.4 m up, and looks 10 degrees down. It drives at a box 2 m ahead, which
stands before a wall 6 m ahead.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from playdepth import Camera
from playdepth.formats.ros.mcap import writing_mcap
from playdepth.formats.ros.serialisation import Message, message
from playdepth.geometry.arrays import Grey
from playdepth.navigation.ground import Ground

CAMERA, BASELINE = Camera.from_fov(80, 640, 480), 0.12
GROUND = Ground.from_mounting(0.4, 10)
BOX_AHEAD, BOX_SIDE, WALL_AHEAD = 2.0, 0.5, 6.0
START, PERIOD = 1_800_000_000_000_000_001, 100_000_000
"""Nanoseconds."""

_SPECKLES = np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8)


def photograph(driven: float, to_the_right: float, camera: Camera = CAMERA) -> Grey:
    """Each ray meets the floor, the box or the wall, which are all speckled."""
    rays = camera.unproject(np.ones((camera.height, camera.width), np.float32))
    forward, left, up = np.moveaxis(rays @ GROUND.ground_from_camera[:3, :3].T, -1, 0)

    def point(reach: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return driven + reach * forward, reach * left - to_the_right, GROUND.height + reach * up

    to_box, to_wall = (BOX_AHEAD - driven) / forward, (WALL_AHEAD - driven) / forward
    _, y, z = point(to_box)
    reach = np.where((np.abs(y) < BOX_SIDE / 2) & (z < BOX_SIDE), to_box, to_wall)
    x, y, z = point(np.minimum(reach, GROUND.height / np.maximum(-up, 1e-6)))
    across, along = np.float32([30 * y, 10 * x + 30 * z])
    return cv2.remap(_SPECKLES, across, along, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def messages(stamp: int, views: list[Grey]) -> dict[str, Message]:
    """What the camera's driver publishes for one moment, by topic."""
    time = message("builtin_interfaces/Time", *divmod(stamp, 10**9))
    header = message("std_msgs/Header", time, "left_optical")
    height, width = views[0].shape
    camera, topics = CAMERA.resized(width, height), {}
    for side, view, offset in zip(("left", "right"), views, (0, BASELINE), strict=True):
        common = {"header": header, "height": height, "width": width}
        topics[f"/{side}/camera_info"] = message(
            "sensor_msgs/CameraInfo",
            **common,
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=camera.matrix.ravel(),
            r=np.eye(3).ravel(),
            p=np.column_stack([camera.matrix, [-camera.fx * offset, 0, 0]]).ravel(),
            binning_x=0,
            binning_y=0,
            roi=message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
        )
        pixels = {"encoding": "mono8", "is_bigendian": 0, "step": width, "data": view.ravel()}
        topics[f"/{side}/image_rect"] = message("sensor_msgs/Image", **common, **pixels)
    return topics


def main(path: Path) -> None:
    with writing_mcap(path) as write:
        for number in range(5):
            stamp = START + number * PERIOD
            views = [photograph(0.05 * number, offset) for offset in (0, BASELINE)]
            for topic, content in messages(stamp, views).items():
                write(topic, content, stamp)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "run.mcap"))
