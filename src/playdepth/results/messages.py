"""A prediction as ROS 2 messages, for a bag and for the node alike.

Axes follow REP 103, the scan REP 117, and depth REP 118. `disparity` and `points2` are laid out as
stereo_image_proc's are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from playdepth.core.depth_map import Status
from playdepth.core.stamp import NANOSECONDS, Stamp
from playdepth.formats import pcd
from playdepth.formats.ros.serialisation import Message, message
from playdepth.geometry.arrays import Map, Matrix
from playdepth.navigation.ground import Ground
from playdepth.navigation.scan import ANGLE_STEP
from playdepth.results.layers import Layers

_FLOAT32 = 7  # PointField's number for it
_LEVELS = {Status.OK: 0, Status.DEGRADED: 1, Status.BLIND: 2}  # OK, WARN and ERROR
_INVALID_DISPARITY = -1.0
"""stereo_msgs takes anything below `min_disparity` for invalid."""


@dataclass(frozen=True)
class Messages:
    """One frame's. Each is built only when it is asked for.

    They lie in three coordinate frames. The input's own has the cloud. `<frame>_rect` has the
    images, if the view was turned or swapped here. `<frame>_level` has the scan and the grid.
    """

    of: Layers

    def depth(self) -> Message:
        return self._image(self.of.depth)

    def camera_info(self) -> Message:
        camera = self.of.result.camera_or_guess()
        model = "rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob"
        distortion = np.array(camera.distortion, np.float64)
        if camera.lens == "pinhole":
            distortion = np.pad(distortion, (0, max(0, 5 - len(distortion))))
        else:
            model = "equidistant" if camera.lens == "fisheye" else camera.lens
        return message(
            "sensor_msgs/CameraInfo",
            header=self._header(self._view_frame),
            height=camera.height,
            width=camera.width,
            distortion_model=model,
            d=distortion,
            k=camera.matrix.ravel(),
            r=np.eye(3).ravel(),
            p=(camera.matrix @ np.eye(3, 4)).ravel(),
            binning_x=0,
            binning_y=0,
            roi=_window(0, 0),
        )

    def disparity(self) -> Message:
        """With the offset of the principal points included, so that depth is f t / disparity."""
        rig, depth = self.of.result.rig, self.of.depth
        assert rig is not None
        disparity = np.float32(rig.left.fx * rig.baseline) / depth
        cv2.patchNaNs(disparity, _INVALID_DISPARITY)
        return message(
            "stereo_msgs/DisparityImage",
            header=self._header(self._view_frame),
            image=self._image(disparity),
            f=rig.left.fx,
            t=rig.baseline,
            valid_window=_window(*depth.shape),
            min_disparity=0.0,
            max_disparity=max(float(disparity.max()), 1.0),
            delta_d=1 / 16,
        )

    def points(self) -> Message:
        """Shaped like the image, with NaN for no point. Voxels make it a plain list."""
        cloud, voxel = self.of.points, self.of.options.voxel
        points = cloud.points[None]
        if self._view_frame != self._frame and len(cloud):
            points = cv2.transform(points, self._frame_from_view[:3])
        records = pcd.xyzrgb(points, cloud.colors[None])
        if not voxel:
            grid = np.full((*self.of.result.depth.shape, 4), np.nan, np.float32)
            grid.view("V16").put(cloud.pixels, records.view("V16"))  # a whole point at a time
            records = grid
        height, width = records.shape[:2]
        return message(
            "sensor_msgs/PointCloud2",
            header=self._header(self._frame),
            height=height,
            width=width,
            fields=[
                message("sensor_msgs/PointField", name, 4 * index, _FLOAT32, 1)
                for index, name in enumerate(pcd.FIELDS)
            ],
            is_bigendian=False,
            point_step=16,
            row_step=16 * width,
            data=records.ravel().view(np.uint8),
            is_dense=bool(voxel),
        )

    def scan(self) -> Message:
        scan = self.of.surroundings.scan
        return message(
            "sensor_msgs/LaserScan",
            header=self._header(self._level_frame),
            angle_min=float(scan.angles[0]),
            angle_max=float(scan.angles[-1]),
            angle_increment=ANGLE_STEP,
            time_increment=0.0,
            scan_time=0.0,
            range_min=0.0,
            range_max=scan.max_range,
            ranges=scan.ranges,
            intensities=np.empty(0, np.float32),
        )

    def occupancy(self) -> Message:
        grid, ground = self.of.surroundings.grid, self.of.surroundings.ground
        header = self._header(self._level_frame)
        corner = message("geometry_msgs/Point", *grid.origin, -ground.height if ground else 0.0)
        origin = message("geometry_msgs/Pose", corner, _quaternion(np.eye(3)))
        height, width = grid.cells.shape
        info = message("nav_msgs/MapMetaData", header.stamp, grid.resolution, width, height, origin)
        return message("nav_msgs/OccupancyGrid", header, info, grid.cells.ravel())

    def transforms(self, *, level: bool = True) -> Message:
        """From the input's frame to the others. Without `level`, no ground need be found."""
        poses = {} if self._view_frame == self._frame else {self._view_frame: self._frame_from_view}
        if level:
            # The frame is at the camera, since costmaps drop what is as low as the ground. With
            # no ground, the scan and the grid are all unknown, and any direction will do.
            ground = self.of.surroundings.ground or Ground.from_mounting(1)
            view_from_level = np.eye(4)
            view_from_level[:3, :3] = ground.ground_from_camera[:3, :3].T
            poses[self._level_frame] = self._frame_from_view @ view_from_level
        transforms = [self._transform(child, pose) for child, pose in poses.items()]
        return message("tf2_msgs/TFMessage", transforms)

    def diagnostics(self) -> Message:
        result = self.of.result
        text = " ".join([f"{result.status}.", *result.notes])
        facts = {"trusted share": f"{result.trusted(self.of.options.min_confidence).mean():.3f}"}
        return diagnostics(self._stamp, "playdepth: depth", result.status, text, facts)

    @cached_property
    def _stamp(self) -> Stamp:
        return Stamp.of(self.of.result.time)

    @property
    def _frame(self) -> str:
        return self._stamp.frame_id or "camera"

    @cached_property
    def _view_frame(self) -> str:
        unmoved = np.allclose(self._frame_from_view, np.eye(4), atol=1e-6)
        return self._frame if unmoved else f"{self._frame}_rect"

    @property
    def _level_frame(self) -> str:
        return f"{self._frame}_level"

    @property
    def _frame_from_view(self) -> Matrix:
        """A source with stamps takes the frame that they name for its world."""
        pose = self.of.result.pose
        return np.eye(4) if pose is None else pose

    def _header(self, frame: str) -> Message:
        return _header(self._stamp, frame)

    def _image(self, values: Map) -> Message:
        height, width = values.shape
        return message(
            "sensor_msgs/Image",
            header=self._header(self._view_frame),
            height=height,
            width=width,
            encoding="32FC1",
            is_bigendian=0,
            step=4 * width,
            data=values.ravel().view(np.uint8),
        )

    def _transform(self, child: str, pose: Matrix) -> Message:
        shift = message("geometry_msgs/Vector3", *pose[:3, 3])
        moved = message("geometry_msgs/Transform", shift, _quaternion(pose[:3, :3]))
        return message("geometry_msgs/TransformStamped", self._header(self._frame), child, moved)


class Topic(NamedTuple):
    kind: str
    build: Callable[[Messages], Message]


TRANSFORMS, DIAGNOSTICS = "/tf", "/diagnostics"
# The transforms come first, so that what needs them does not wait.
TOPICS = {
    TRANSFORMS: Topic("tf2_msgs/msg/TFMessage", Messages.transforms),
    "scan": Topic("sensor_msgs/msg/LaserScan", Messages.scan),
    "depth/camera_info": Topic("sensor_msgs/msg/CameraInfo", Messages.camera_info),
    "depth/image_rect": Topic("sensor_msgs/msg/Image", Messages.depth),
    "disparity": Topic("stereo_msgs/msg/DisparityImage", Messages.disparity),
    "points2": Topic("sensor_msgs/msg/PointCloud2", Messages.points),
    "occupancy": Topic("nav_msgs/msg/OccupancyGrid", Messages.occupancy),
    DIAGNOSTICS: Topic("diagnostic_msgs/msg/DiagnosticArray", Messages.diagnostics),
}


def diagnostics(
    stamp: Stamp, name: str, status: Status, text: str, facts: dict[str, Any]
) -> Message:
    values = [message("diagnostic_msgs/KeyValue", key, str(fact)) for key, fact in facts.items()]
    entry = message(
        "diagnostic_msgs/DiagnosticStatus", _LEVELS[status], name, text, stamp.frame_id, values
    )
    return message("diagnostic_msgs/DiagnosticArray", _header(stamp, ""), [entry])


def _header(stamp: Stamp, frame: str) -> Message:
    time = message("builtin_interfaces/Time", *divmod(stamp.nanoseconds, NANOSECONDS))
    return message("std_msgs/Header", time, frame)


def _window(height: int, width: int) -> Message:
    return message("sensor_msgs/RegionOfInterest", 0, 0, height, width, False)


def _quaternion(rotation: Matrix) -> Message:
    vector = cv2.Rodrigues(rotation)[0].ravel()
    half = np.linalg.norm(vector) / 2
    return message("geometry_msgs/Quaternion", *vector * np.sinc(half / np.pi) / 2, np.cos(half))
