"""The outputs that need one range for a whole shot: the preview and inverse frames."""

import tempfile
from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from playdepth.core.depth_map import Status
from playdepth.formats import plots
from playdepth.formats.images import shrunk
from playdepth.geometry.arrays import Map
from playdepth.outputs.writer import Target, Writer
from playdepth.results.layers import Layers, Span, write_inverse
from playdepth.video.stream import DepthFrame

if TYPE_CHECKING:
    from playdepth.formats.video import Mp4Writer

MAX_PREVIEW_SIDE = 1920
LOOKAHEAD_BYTES = 2_000_000_000
"""A shot's range is set once it ends, or once this much of it is waiting on disk."""

_LIVE_LOOKAHEAD_FRAMES = 10
_UNSEEN_HEADROOM = 0.5


class ShotWriter(Writer):
    """Holds each frame's nearness back in a temporary file, until its shot's range is known."""

    range_name: str
    """The range's key in a shot's facts."""
    tail: float
    """The percentage of a shot's frames that may reach past its range, at each end."""

    def __init__(self, target: Target, layer: str) -> None:
        super().__init__(target, layer)
        spool = tempfile.TemporaryFile(dir=target.stem.parent)  # noqa: SIM115
        self._spool = target.cleanup.enter_context(spool)
        self._waiting: list[tuple[int, float]] = []
        self._frame_spans: list[Span] = []
        self._ranges: dict[int, Span] = {}
        self._shot = 0
        self._range: Span | None = None

    @abstractmethod
    def nearness(self, of: Layers) -> Map: ...

    @abstractmethod
    def span(self, of: Layers, nearness: Map) -> Span:
        """The range that this one frame asks for."""

    @abstractmethod
    def render(self, number: int, time: float, nearness: Map, span: Span) -> None: ...

    def add(self, frame: DepthFrame, of: Layers) -> None:
        if frame.shot != self._shot:
            self._release(whole_shot=True)
            self._shot, self._range = frame.shot, None
        nearness = self.nearness(of)
        if frame.result.status == Status.BLIND:  # its guesses must not show, nor stretch the range
            nearness = np.full_like(nearness, np.nan)
        if self._range:
            self.render(frame.number, frame.time, nearness, self._range)
            return
        np.save(self._spool, nearness)
        self._waiting.append((frame.number, frame.time))
        if np.isfinite(nearness[::8, ::8]).any():
            self._frame_spans.append(self.span(of, nearness))
        impatient = self.target.source.live and len(self._waiting) >= _LIVE_LOOKAHEAD_FRAMES
        if impatient or self._spool.tell() > LOOKAHEAD_BYTES:
            self._release(whole_shot=False)

    def finish(self, facts: dict[str, Any]) -> None:
        self._release(whole_shot=True)
        for shot, span in zip(facts["shots"], self._ranges.values(), strict=False):
            shot[self.range_name] = list(span)

    def _release(self, *, whole_shot: bool) -> None:
        """Set the range from the frames that wait, and write them."""
        if not self._waiting:
            return
        span = 0.0, 1.0
        if self._frame_spans:
            lows, highs = np.transpose(self._frame_spans)
            low, high = np.percentile(lows, self.tail), np.percentile(highs, 100 - self.tail)
            headroom = 0 if whole_shot else _UNSEEN_HEADROOM * (high - low)
            span = self._range = float(low), float(high + headroom)
        self._ranges[self._shot] = span
        self._spool.seek(0)
        for number, time in self._waiting:
            self.render(number, time, np.load(self._spool), span)
        self._waiting, self._frame_spans = [], []
        self._spool.seek(0)
        self._spool.truncate()


class InverseFrames(ShotWriter):
    range_name, tail = "inverse_range", 0

    def nearness(self, of: Layers) -> Map:
        return of.nearness

    def span(self, of: Layers, nearness: Map) -> Span:
        return of.full_span(nearness)

    def render(self, number: int, time: float, nearness: Map, span: Span) -> None:
        write_inverse(self.target.frame_path(self.layer, number), nearness, span)


class PreviewVideo(ShotWriter):
    range_name, tail = "colour_range", 5
    _video: Mp4Writer | None = None

    def nearness(self, of: Layers) -> Map:
        self._colour_bar = of.colour_bar
        return shrunk(of.nearness, MAX_PREVIEW_SIDE, blend=False)

    def span(self, of: Layers, nearness: Map) -> Span:
        return plots.value_range(nearness, tail=1)

    def render(self, number: int, time: float, nearness: Map, span: Span) -> None:
        from playdepth.formats.video import writing_mp4

        bar = self._colour_bar(nearness.shape[1], span)
        picture = np.vstack([plots.colorize(nearness, span), bar])
        if self._video is None:
            path, source = self.target.path(self.layer), self.target.source
            height, width = picture.shape[:2]
            video = writing_mp4(path, source.rate, width, height, fragmented=source.live)
            self._video = self.target.cleanup.enter_context(video)
        self._video.add(picture, time)
