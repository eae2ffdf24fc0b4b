"""A stereo camera's topics, of which only the newest pair is kept."""

import threading
import time
from functools import partial

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from playdepth.core.frame import Frame
from playdepth.formats.ros.images import COMPRESSED_IMAGE, IMAGE
from playdepth.formats.ros.serialisation import Message, deserialise
from playdepth.runtime.errors import InputError
from playdepth.sources.interface import Reading
from playdepth.sources.messages import CAMERA_INFO, MessageFramer, Shot, stamp_of
from playdepth.sources.stamps import Pairer, Stamped, Views
from playdepth.sources.topics import is_rectified

USUAL_TOPICS = "left/image_rect", "right/image_rect"
_SILENCE = 2.0
"""Seconds after which something is taken to be missing."""


class StereoTopics:
    """rclpy's thread hands messages in, and another thread takes frames out."""

    def __init__(self, node: Node, reading: Reading) -> None:
        asked = reading.topics or USUAL_TOPICS
        self._node, self._needs_info = node, reading.rig is None
        self._images = [node.resolve_topic_name(topic) for topic in asked]
        self._info_topics = list(
            map(self._info_topic, ("left", "right"), self._images, strict=True)
        )
        # What is remapped to image_rect is rectified, unless its own name denies that.
        rectified = is_rectified(asked[0]) and "raw" not in self._images[0]
        rectified |= is_rectified(self._images[0])
        self._framer = MessageFramer(reading, self._images, rectified=rectified)
        self._pairer = Pairer[Message](
            approximate=node.declare_parameter("approximate_sync", False).value,
            queue_size=max(1, node.declare_parameter("queue_size", 5).value),
        )
        self._infos: list[Message | None] = [None, None]
        self._newest: Views[Message] | None = None
        self._arrived = threading.Condition()
        self._heard = dict.fromkeys([*self._images, "a pair"], time.monotonic())
        self.pairs = 0
        """How many have come, whether they were taken or not."""
        # As bytes, which spares rclpy's copy of each image into Python objects.
        subscribe = partial(
            node.create_subscription,
            qos_profile=qos_profile_sensor_data,
            qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            raw=True,
        )
        for side, topic in enumerate(asked):
            compressed = self._images[side].endswith("/compressed")
            kind, name = (CompressedImage, COMPRESSED_IMAGE) if compressed else (Image, IMAGE)
            subscribe(kind, topic, partial(self._on_image, side, name))
            if self._needs_info:
                subscribe(CameraInfo, self._info_topics[side], partial(self._on_info, side))

    def take(self, timeout: float) -> Views[Message] | None:
        """The newest pair, if there is one that has not been taken yet."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest, timeout)
            pair, self._newest = self._newest, None
            return pair

    def frame_of(self, pair: Views[Message]) -> Frame:
        shots = zip(pair, self._infos, strict=True)
        frame = self._framer(
            tuple(
                Stamped(view.stamp, view.number, Shot(view.content, info)) for view, info in shots
            )
        )
        if frame.rig is None:
            raise InputError("The cameras' CameraInfo holds no calibration. Give one with --calib.")
        return frame

    def what_is_missing(self) -> str | None:
        *silent, no_pair = (time.monotonic() - last > _SILENCE for last in self._heard.values())
        if any(silent):
            return (
                f"No images come on {self._images[silent.index(True)]}. Remap it, or use --topics."
            )
        if no_pair and self._lacks_info():
            missing = self._info_topics[self._infos.index(None)]
            return f"No CameraInfo has come on {missing}. Remap it, or give --calib."
        if no_pair:
            return "The views' stamps do not match. Try --ros-args -p approximate_sync:=true."
        return None

    def _on_image(self, side: int, kind: str, data: bytes) -> None:
        image = deserialise(data, kind)
        stamp = stamp_of(image, self._node.get_clock().now().nanoseconds)
        self._heard[self._images[side]] = time.monotonic()
        pair = self._pairer.add(side, Stamped(stamp, self.pairs, image))
        if pair and not self._lacks_info():
            with self._arrived:
                self._newest, self._heard["a pair"] = pair, time.monotonic()
                self.pairs += 1
                self._arrived.notify()

    def _on_info(self, side: int, data: bytes) -> None:
        self._infos[side] = deserialise(data, CAMERA_INFO)

    def _lacks_info(self) -> bool:
        return self._needs_info and None in self._infos

    def _info_topic(self, side: str, images: str) -> str:
        """stereo_image_proc's name if that is remapped, and otherwise the one beside the images."""
        usual, resolve = f"{side}/camera_info", self._node.resolve_topic_name
        if resolve(usual) != resolve(usual, only_expand=True):
            return resolve(usual)
        return f"{images.removesuffix('/compressed').rpartition('/')[0]}/camera_info"
