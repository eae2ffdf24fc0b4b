"""A sequence's outputs that keep its stamps: a ROS 2 bag, and a table of times."""

from decimal import Decimal

from playdepth.core.stamp import NANOSECONDS, Stamp
from playdepth.outputs.writer import Target, Writer
from playdepth.results.layers import Layers
from playdepth.video.stream import DepthFrame


class TopicsBag(Writer):
    """The node's topics, but for the disparity, which says no more than the depth."""

    def __init__(self, target: Target, layer: str) -> None:
        from playdepth.formats.ros.mcap import writing_mcap

        super().__init__(target, layer)
        self._write = target.cleanup.enter_context(writing_mcap(target.path(layer)))

    def add(self, frame: DepthFrame, of: Layers) -> None:
        from playdepth.results.messages import TOPICS, Messages

        messages, time = Messages(of), Stamp.of(frame.result.time).nanoseconds
        for name, topic in TOPICS.items():
            if name != "disparity":
                self._write("/" + name.lstrip("/"), topic.build(messages), time)


class Times(Writer):
    """Each frame's number, and its seconds on the source's own clock."""

    def __init__(self, target: Target, layer: str) -> None:
        super().__init__(target, layer)
        file = target.path(layer).open("w", buffering=1, encoding="utf-8")
        self._file = target.cleanup.enter_context(file)
        self._file.write("frame,time\n")

    def add(self, frame: DepthFrame, of: Layers) -> None:
        time = Decimal(Stamp.of(frame.result.time).nanoseconds) / NANOSECONDS
        self._file.write(f"{frame.number},{time:.9f}\n")
