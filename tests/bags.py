"""Bags of each kind, written by rosbags, which shares no reading code with ours."""

import dataclasses

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from tests import box_scene

KINDS = "mcap", "sqlite3", "ros1"
START, PERIOD = 1_700_000_000_123_456_789, 50_000_000
FRAME = "left_optical"


@dataclasses.dataclass
class Made:
    """A message that is not yet of ROS 1 or ROS 2."""

    kind: str
    stamp: int
    fields: dict

    def built(self, store, frame=FRAME):
        types, ros1 = store.types, "seq" in store.types["std_msgs/msg/Header"].__annotations__
        time = types["builtin_interfaces/msg/Time"](*divmod(self.stamp, 10**9))
        header = types["std_msgs/msg/Header"](*[0] * ros1, time, frame)
        fields = {k.upper() if ros1 and len(k) == 1 else k: v for k, v in self.fields.items()}
        if self.kind.endswith("CameraInfo"):
            fields["roi"] = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        return types[self.kind](header=header, **fields)


def image(stamp, pixels, encoding="rgb8", **changes):
    data = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    fields = {"height": len(pixels), "width": pixels.shape[1], "encoding": encoding}
    fields |= {"is_bigendian": 0, "step": data.shape[1], "data": data.ravel()}
    return Made("sensor_msgs/msg/Image", stamp, fields | changes)


def camera_infos(stamp, rig=box_scene.RIG):
    """As camera_calibration writes them."""
    infos = []
    for camera, view, shift in zip((rig.left, rig.right), rig.views, (0, 1), strict=True):
        projection = np.column_stack([view.matrix, [-shift * view.fx * rig.baseline, 0, 0]])
        fields = {"height": camera.height, "width": camera.width, "distortion_model": "plumb_bob"}
        fields |= {"d": np.pad(camera.distortion, (0, 5))[:5], "k": camera.matrix.ravel()}
        fields |= {"r": view.rotation.ravel(), "p": projection.ravel()}
        infos.append(
            Made("sensor_msgs/msg/CameraInfo", stamp, fields | {"binning_x": 0, "binning_y": 0})
        )
    return infos


def stereo_messages(pairs, rig=box_scene.RIG, *, leaf="image_raw", stamps=None):
    """(topic, message) for a camera that publishes as ROS's drivers do."""
    for number, views in enumerate(pairs):
        stamp = stamps[number] if stamps else START + number * PERIOD
        infos = camera_infos(stamp, rig) if rig else (None, None)
        for side, view, info in zip(("left", "right"), views, infos, strict=True):
            encoding = "rgb8" if view.ndim == 3 else "mono8"
            yield f"/stereo/{side}/{leaf}", image(stamp, view, encoding)
            if info:
                yield f"/stereo/{side}/camera_info", info


def write(path, kind, messages, compression=None):
    """Return the bag's file. A ROS 2 bag is the folder `path`."""
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_HUMBLE)
    if kind == "ros1":
        writer, serialise = rosbag1.Writer(path.with_suffix(".bag")), store.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        serialise = store.serialize_cdr
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, made in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, made.kind, typestore=store)
            data = serialise(made.built(store), made.kind)
            writer.write(connections[topic], made.stamp + 7_000_000, data)
    return path.with_suffix(".bag") if kind == "ros1" else next(path.glob(f"{path.name}*"))


def read_mcap(path):
    """Each topic's messages, by the `mcap` package and the definitions in the file."""
    from mcap.reader import make_reader
    from rosbags.typesys import get_types_from_msg

    store, topics = get_typestore(Stores.EMPTY), {}
    with path.open("rb") as file:
        for schema, channel, record in make_reader(file, validate_crcs=True).iter_messages():
            if channel.topic not in topics:
                store.register(get_types_from_msg(schema.data.decode(), schema.name))
            content = store.deserialize_cdr(record.data, schema.name)
            topics.setdefault(channel.topic, []).append(content)
    return topics


def nanoseconds(content):
    return content.header.stamp.sec * 10**9 + content.header.stamp.nanosec
