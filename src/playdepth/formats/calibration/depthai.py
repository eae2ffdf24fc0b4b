"""The EEPROM of a Luxonis OAK camera, as DepthAI saves it in JSON.

Each camera has a socket, and a pose in centimetres that takes its points into another socket's.
"""

from dataclasses import replace

import numpy as np

from playdepth.formats.calibration.fields import Fields, one
from playdepth.formats.calibration.readings import Cameras
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera_names import CameraName
from playdepth.geometry.rig import rigid

NAME = "DepthAI"
SIGNATURE = r'"cameraData"\s*:'

_LENSES = {0.0: "pinhole", 1.0: "fisheye"}  # by cameraType
_METRES = {0.0: 1, 1.0: 0.01, 2.0: 0.001, 3.0: 0.0254, 4.0: 0.3048}  # by lengthUnit

parse = parse_document


def build(files: list[Fields]) -> Cameras:
    fields = one(files)
    sockets = {}
    for item in fields.items("cameraData"):
        if len(parts := item.items("cameraData")) != 2:
            raise fields.error("cameraData should list pairs of a socket and its camera")
        sockets[round(parts[0].number("cameraData"))] = parts[1].section("cameraData")
    numbers = sorted(sockets)
    stereo = (
        fields.section("stereoRectificationData") if fields.has("stereoRectificationData") else None
    )
    own = tuple(map(round, stereo.each("leftCameraSocket rightCameraSocket"))) if stereo else ()

    def pair(first: int, second: int) -> Rig:
        rig = _rig(sockets, numbers[first], numbers[second])
        if stereo and (numbers[first], numbers[second]) == own:
            rig = replace(rig, rectified_cameras=_device_views(stereo, rig.right))
        return replace(rig, modes=(_at_720(rig),)) if rig.left.height == 800 else rig

    labels = [CameraName(str(n), (f"CAM_{chr(ord('A') + n % 26)}",)) for n in numbers]
    is_named = len(set(own) & sockets.keys()) == 2
    return Cameras(
        labels, pair, [(numbers.index(own[0]), numbers.index(own[1]))] if is_named else ()
    )


def _rig(sockets: dict[int, Fields], left: int, right: int) -> Rig:
    from_left, from_right = _chain(sockets, left), _chain(sockets, right)
    for socket, pose in from_left.items():
        if socket in from_right:
            right_from_left = np.linalg.inv(from_right[socket]) @ pose
            return Rig(_camera(sockets[left]), _camera(sockets[right]), right_from_left)
    raise sockets[left].error(f"no extrinsics link the sockets {left} and {right}")


def _chain(sockets: dict[int, Fields], socket: int) -> dict[int, Matrix]:
    """For each socket that this one leads to, the pose that takes its points there."""
    poses = {socket: np.eye(4)}
    while True:
        link = sockets[socket].section("extrinsics")
        target = round(link.number("toCameraSocket"))
        if target not in sockets or target in poses:
            return poses
        if (metres := _METRES.get(link.number("lengthUnit", default=1))) is None:
            raise link.error("lengthUnit is not a known unit")
        shift = np.array(link.section("translation").each("x y z")) * metres
        poses[target] = rigid(link.rotation("rotationMatrix"), shift) @ poses[socket]
        socket = target


def _camera(fields: Fields) -> Camera:
    if (lens := _LENSES.get(fields.number("cameraType", default=0))) is None:
        raise fields.error("cameraType is neither 0 (perspective) nor 1 (fisheye)")
    matrix, size = fields.matrix("intrinsicMatrix", shape=(3, 3)), fields.size("width", "height")
    return fields.camera(matrix, size, fields.distortion("distortionCoeff", lens=lens), lens)


def _device_views(stereo: Fields, right: Camera) -> tuple[Camera, Camera] | None:
    """The device rectifies both images to the right camera's matrix."""
    keys = "rectifiedRotationLeft", "rectifiedRotationRight"
    if not all(stereo.has(key) and stereo.numbers(key, count=(9, 0)).any() for key in keys):
        return None
    view = replace(right, distortion=(), lens="pinhole")
    first, second = (replace(view, rotation=stereo.rotation(key)) for key in keys)
    return first, second


def _at_720(rig: Rig) -> Rig:
    """The sensors' 720-row mode is the middle of their 800 rows."""

    def cropped(camera: Camera) -> Camera:
        return replace(camera, cy=camera.cy - 40, height=720)

    views = rig.rectified_cameras
    views = views and (cropped(views[0]), cropped(views[1]))
    return replace(rig, left=cropped(rig.left), right=cropped(rig.right), rectified_cameras=views)
