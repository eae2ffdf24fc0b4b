"""ROS's image messages as frames, from a bag or from live topics."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playdepth.core.frame import Frame
from playdepth.core.stamp import NANOSECONDS, Stamp
from playdepth.formats.calibration.ros import camera_from_camera_info, rig_from_camera_info
from playdepth.formats.ros.images import image_samples
from playdepth.formats.ros.serialisation import Message
from playdepth.geometry import Camera, Rig
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.interface import Reading
from playdepth.sources.stamps import Views, timing_notes

CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

_UNCALIBRATED = Note(
    "No CameraInfo gives both cameras' calibration, so depth is relative. Give one with --calib.",
    "no-camera-info",
)


class Shot(NamedTuple):
    image: Message
    info: Message | None
    """Its camera's latest CameraInfo."""


def stamp_of(image: Message, received: int) -> Stamp:
    """Its header's. An image that its driver did not stamp gets the time when it was received."""
    header = image.header
    nanoseconds = header.stamp.sec * NANOSECONDS + header.stamp.nanosec
    return Stamp(nanoseconds or received, header.frame_id.lstrip("/"))  # tf2 refuses ROS 1's slash


class MessageFramer:
    """Turns one camera's messages into frames. Their world is the frame that the header names."""

    def __init__(self, reading: Reading, topics: Sequence[str], *, rectified: bool) -> None:
        if reading.layout and len(topics) == 2:
            raise InputError("--layout has no effect when each view has a topic. Leave it out.")
        self._reading, self._topics, self._rectified = reading, topics, rectified
        self._framer = reading.framer(" and ".join(topics))
        self._calibration: list[bytes] = []
        self._camera: Camera | None = None

    def __call__(self, views: Views[Shot]) -> Frame:
        shots = [view.content for view in views]
        if self._reading.rig is None and self._reading.fov is None:
            self._calibrate([shot.info for shot in shots])
        images = map(image_samples, (shot.image for shot in shots), self._topics, strict=True)
        frame = self._framer(*images, time=views[0].stamp)
        notes = frame.notes + timing_notes(views)
        if frame.right is not None and frame.rig is None and frame.camera is None:
            notes += (_UNCALIBRATED,)
        camera = frame.camera or self._fitted_camera(*frame.left.shape[1::-1])
        return replace(frame, camera=camera, number=views[0].number, pose=np.eye(4), notes=notes)

    def _calibrate(self, infos: list[Message]) -> None:
        """The rig stays the same object while its numbers do, which keeps its maps."""
        if not all(info and _matrix(info, "k")[0] for info in infos):  # 0 means uncalibrated
            return
        calibration = [_numbers(info) for info in infos]
        if calibration == self._calibration:
            return
        source = f"The CameraInfo of {' and '.join(self._topics)}"
        if len(infos) == 2:
            self._framer.rig = self._rig(infos, source)
        elif self._reading.views == 1:
            self._camera = camera_from_camera_info(infos[0], source, rectified=self._rectified)
        self._calibration = calibration

    def _rig(self, infos: list[Message], source: str) -> Rig:
        offsets = [_matrix(info, "p")[[3, 7]].any() for info in infos]
        if not any(offsets):
            raise InputError(f"{source} holds no baseline. Give a stereo calibration with --calib.")
        rig = rig_from_camera_info(infos[0], infos[1], source)
        if offsets == [True, False]:  # the rig starts with the camera that has no offset
            rig = rig.swapped()
        return _as_rectified(rig) if self._rectified else rig

    def _fitted_camera(self, width: int, height: int) -> Camera | None:
        """A driver may scale its images, and leave its CameraInfo as it was."""
        if self._camera is None or not self._camera.has_shape_of(width, height):
            return None
        return self._camera.resized(width, height)


def _as_rectified(rig: Rig) -> Rig:
    """For images that the driver has rectified. By ROS's custom, their header names their view."""
    assert rig.rectified_cameras
    left, right = (replace(view, rotation=np.eye(3)) for view in rig.rectified_cameras)
    shift = rig.rectified_cameras[1].rotation @ rig.right_from_left[:3, 3]
    return Rig(left, right, rigid(np.eye(3), shift.round(9)), rig.metric, rig.source, rig.notes)


def _matrix(info: Message, name: str) -> np.ndarray:
    return getattr(info, name if hasattr(info, name) else name.upper())  # ROS 1 has capitals


def _numbers(info: Message) -> bytes:
    roi = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
    sizes = info.width, info.height, info.binning_x, info.binning_y, *roi
    return np.concatenate([sizes, *(_matrix(info, name) for name in "dkrp")]).tobytes()
