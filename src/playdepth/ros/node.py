"""`playdepth ros`: depth from a stereo camera's topics, in place of stereo_image_proc."""

import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions

from playdepth.core.depth_map import Status
from playdepth.core.stamp import Stamp
from playdepth.formats.ros.serialisation import Message, serialise
from playdepth.results.layers import Layers
from playdepth.results.messages import DIAGNOSTICS, TOPICS, TRANSFORMS, Messages, diagnostics
from playdepth.results.options import Options
from playdepth.results.robot import check_metres
from playdepth.ros.camera import StereoTopics
from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.sources.interface import Reading
from playdepth.sources.stamps import Views
from playdepth.video.stream import Stream

_SHARED = TRANSFORMS, DIAGNOSTICS
"""Every node publishes on these, so their subscribers are no reason to match a pair."""
_LEVEL = "scan", "occupancy"


class DepthNode(Node):
    def __init__(self, stream: Stream, reading: Reading, options: Options) -> None:
        super().__init__("playdepth")
        self._stream, self._options = stream, options
        self._outputs = {name: made for name in TOPICS if (made := self._advertise(name))}
        self._camera = StereoTopics(self, reading)
        self._state = Status.OK, "Waiting for images."
        self._logged, self._done = "", 0
        self._recent = deque[tuple[float, float]](maxlen=30)
        """When the last pairs were done, and the seconds that each took."""
        self.create_timer(1.0, self._report)

    def work(self) -> None:
        """Answer the newest pair, again and again, while another thread spins the node."""
        while self.context.ok():
            if pair := self._camera.take(timeout=0.2):
                before = self._state[0]
                try:
                    self._state = self._answer(pair)
                except InputError as error:
                    self._state = Status.BLIND, str(error)
                if self._state[0] != before:
                    self._report()

    def _answer(self, pair: Views[Message]) -> tuple[Status, str]:
        wanted = [
            name
            for name, publisher in self._outputs.items()
            if name not in _SHARED and publisher.get_subscription_count()
        ]
        if not wanted:
            return Status.OK, "Nothing subscribes, so nothing is computed."
        started = time.monotonic()
        result = self._stream.predict_frame(self._camera.frame_of(pair))
        check_metres(result, "The node")
        messages = Messages(Layers(result, self._options))
        transforms = messages.transforms(level=any(name in _LEVEL for name in wanted))
        if transforms.transforms:
            self._publish(TRANSFORMS, transforms)
        for name in wanted:
            self._publish(name, TOPICS[name].build(messages))
        self._done += 1
        self._recent.append((time.monotonic(), time.monotonic() - started))
        return result.status, " ".join([f"{result.status}.", *result.notes])

    def _report(self) -> None:
        missing = self._camera.what_is_missing()
        status, text = (Status.BLIND, missing) if missing else self._state
        facts = {"pairs received": self._camera.pairs, "pairs answered": self._done}
        if recent := list(self._recent):
            ends, seconds = zip(*recent, strict=True)
            span = time.monotonic() - (ends[0] - seconds[0])
            facts |= {"rate": round(len(ends) / span), "slowest ms": round(1000 * max(seconds))}
        now = Stamp(self.get_clock().now().nanoseconds)
        self._publish(
            DIAGNOSTICS, diagnostics(now, f"{self.get_name()}: depth", status, text, facts)
        )
        if status != Status.OK and text != self._logged:
            self.get_logger().warning(text, throttle_duration_sec=1)
        self._logged = text

    def _advertise(self, name: str) -> Publisher | None:
        """Reliable, as stereo_image_proc's are, which serves best-effort subscribers too."""
        package, _, kind = TOPICS[name].kind.split("/")
        try:
            types = import_module(f"{package}.msg")
        except ModuleNotFoundError:
            self.get_logger().warning(f"{package} is not installed, so {name} is not published.")
            return None
        if name in _SHARED:
            return self.create_publisher(getattr(types, kind), name, 10)
        overridable = QoSOverridingOptions.with_default_policies()
        return self.create_publisher(
            getattr(types, kind), name, 1, qos_overriding_options=overridable
        )

    def _publish(self, name: str, content: Message) -> None:
        if name in self._outputs:
            self._outputs[name].publish(serialise(content))


def run(stream: Stream, reading: Reading, options: Options, ros_args: Sequence[str]) -> None:
    """Until Ctrl-C, or until ROS shuts the node down."""
    # Fast DDS's own buffers hold 512 kB, so most clouds would miss a best-effort subscriber.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT?sockets_size=16MB")
    try:
        rclpy.init(args=["playdepth", *ros_args])
        node = DepthNode(stream, reading, options)
    except Exception as error:  # rclpy's errors for wrong names and arguments share no base
        raise PlaydepthError(f"ROS could not start the node: {error}") from error
    spinning = threading.Thread(target=_spin, args=[node], name="playdepth-ros")
    spinning.start()
    try:
        node.work()
    except KeyboardInterrupt:
        pass
    except RuntimeError:
        if node.context.ok():  # otherwise a signal came while a pair was being answered
            raise
    finally:
        rclpy.try_shutdown()
        spinning.join()
        node.destroy_node()


def _spin(node: Node) -> None:
    """Whatever ends this thread ends the node: it must not live on, deaf."""
    try:
        with suppress(ExternalShutdownException):
            rclpy.spin(node)
    except RuntimeError:
        if node.context.ok():
            raise
    finally:
        rclpy.try_shutdown()
