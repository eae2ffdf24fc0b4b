"""The outputs that need one range for a whole shot: previews, greys and stereo video."""

import tempfile
from abc import abstractmethod
from typing import Any, NamedTuple

import cv2
import numpy as np

from playdepth.core.depth_map import Status
from playdepth.formats import plots
from playdepth.formats.images import shrunk
from playdepth.formats.plots import Span
from playdepth.formats.tone import Tone, solid_sample, write_grey
from playdepth.geometry.arrays import Image, Map
from playdepth.outputs.writer import Target, Writer
from playdepth.results.layers import Layers, grey_span, write_inverse
from playdepth.runtime.notes import Note
from playdepth.sources.video import Video
from playdepth.video.stream import DepthFrame
from playdepth.views.moves import depth_span

MAX_PREVIEW_SIDE = 1920
LOOKAHEAD_BYTES = 2_000_000_000
"""A shot's range is set once it ends, or once this much of it is waiting on disk."""

_LIVE_LOOKAHEAD_FRAMES = 10
_UNSEEN_HEADROOM = 0.5


class Held(NamedTuple):
    """What is kept of a frame while it waits."""

    number: int
    time: float
    nearness: Map
    image: Image | None = None


class ShotWriter(Writer):
    """Holds each frame's nearness back in a temporary file, until its shot's range is known."""

    range_name: str
    """The range's key in a shot's facts."""
    tail: float
    """The percentage of a shot's frames that may reach past its range, at each end."""
    keeps_image = False
    latest: Layers
    """For what all frames share, such as the camera."""

    def __init__(self, target: Target, layer: str) -> None:
        super().__init__(target, layer)
        spool = tempfile.TemporaryFile(dir=target.stem.parent)  # noqa: SIM115
        self._spool = target.cleanup.enter_context(spool)
        self._waiting: list[tuple[int, float]] = []
        self._frame_spans: list[Span] = []
        self._ranges: dict[int, list[float]] = {}
        self._shot = 0
        self._range: Span | None = None
        self._video: Any = None

    def nearness(self, of: Layers) -> Map:
        return of.nearness

    @abstractmethod
    def span(self, of: Layers, nearness: Map) -> Span:
        """The range that this one frame asks for."""

    @abstractmethod
    def render(self, frame: Held, span: Span) -> None: ...

    def settle(self, span: Span) -> Span:
        """The range to use, given the one that the shot's frames ask for."""
        return self.latest.fixed(span)

    def described(self, span: Span) -> list[float]:
        """The range, as a shot's facts give it."""
        return list(span)

    def encode(self, picture: Image, time: float, **options: Any) -> None:
        """Add a picture to the layer's video. `options` are those of `writing_mp4`."""
        from playdepth.formats.mp4 import writing_mp4

        if self._video is None:
            path, source = self.target.path(self.layer), self.target.source
            video = writing_mp4(path, source.rate, fragmented=source.live, **options)
            self._video = self.target.cleanup.enter_context(video)
        self._video.add(picture, time)

    def add(self, frame: DepthFrame, of: Layers) -> None:
        if frame.shot != self._shot:
            self._release(whole_shot=True)
            self._shot, self._range = frame.shot, None
        self.latest, nearness = of, self.nearness(of)
        if frame.result.status == Status.BLIND:  # its guesses must not show, nor stretch the range
            nearness = np.full_like(nearness, np.nan)
        if self._range:
            self.render(Held(frame.number, frame.time, nearness, frame.result.image), self._range)
            return
        np.save(self._spool, nearness)
        if self.keeps_image:
            np.save(self._spool, frame.result.image)
        self._waiting.append((frame.number, frame.time))
        if np.isfinite(nearness[::8, ::8]).any():
            self._frame_spans.append(self.span(of, nearness))
        impatient = self.target.source.live and len(self._waiting) >= _LIVE_LOOKAHEAD_FRAMES
        if impatient or self._spool.tell() > LOOKAHEAD_BYTES:
            self._release(whole_shot=False)

    def finish(self, facts: dict[str, Any]) -> None:
        self._release(whole_shot=True)
        for shot, span in zip(facts["shots"], self._ranges.values(), strict=False):
            shot[self.range_name] = span

    def _release(self, *, whole_shot: bool) -> None:
        """Set the range from the frames that wait, and write them."""
        if not self._waiting:
            return
        if not self._frame_spans:
            span = self.settle((0.0, 1.0))
        else:
            lows, highs = np.transpose(self._frame_spans)
            low, high = np.percentile(lows, self.tail), np.percentile(highs, 100 - self.tail)
            headroom = 0 if whole_shot else _UNSEEN_HEADROOM * (high - low)
            span = self._range = self.settle((float(low), float(high + headroom)))
        self._ranges[self._shot] = self.described(span)
        self._spool.seek(0)
        for number, time in self._waiting:
            arrays = [np.load(self._spool) for _ in range(1 + self.keeps_image)]
            self.render(Held(number, time, *arrays), span)
        self._waiting, self._frame_spans = [], []
        self._spool.seek(0)
        self._spool.truncate()


class InverseFrames(ShotWriter):
    range_name, tail = "inverse_range", 0

    def span(self, of: Layers, nearness: Map) -> Span:
        return of.full_span(nearness)

    def render(self, frame: Held, span: Span) -> None:
        write_inverse(self.target.frame_path(self.layer, frame.number), frame.nearness, span)


class PreviewVideo(ShotWriter):
    range_name, tail = "colour_range", 5

    def nearness(self, of: Layers) -> Map:
        return shrunk(of.nearness, MAX_PREVIEW_SIDE, blend=False)

    def span(self, of: Layers, nearness: Map) -> Span:
        return plots.value_range(nearness, tail=1)

    def render(self, frame: Held, span: Span) -> None:
        bar = self.latest.colour_bar(frame.nearness.shape[1], span)
        self.encode(np.vstack([plots.colorize(frame.nearness, span), bar]), frame.time)


class GreyFrames(ShotWriter):
    """A shot has one tone curve too."""

    range_name, tail = "grey_range", 0

    def __init__(self, target: Target, layer: str) -> None:
        super().__init__(target, layer)
        self._samples = [np.empty(0, np.float32)]
        self.tone = Tone(0, 1)

    def span(self, of: Layers, nearness: Map) -> Span:
        self._samples.append(solid_sample(nearness, 500))
        return grey_span(solid_sample(nearness))

    def settle(self, span: Span) -> Span:
        span = super().settle(span)
        self.tone = self.latest.tone(span, np.concatenate(self._samples))
        del self._samples[1:]
        return span

    def described(self, span: Span) -> list[float]:
        return list(self.tone)

    def render(self, frame: Held, span: Span) -> None:
        write_grey(self.target.frame_path(self.layer, frame.number), frame.nearness, self.tone)


class GreyVideo(GreyFrames):
    def render(self, frame: Held, span: Span) -> None:
        grey = cv2.convertScaleAbs(self.tone.levels(frame.nearness), alpha=255)
        self.encode(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), frame.time, fine=True)


class StereoVideo(ShotWriter):
    """Side by side. The eyes keep their distance and their convergence through a shot."""

    range_name, tail, keeps_image = "stereo_range", 5, True

    def span(self, of: Layers, nearness: Map) -> Span:
        return depth_span(nearness)

    def settle(self, span: Span) -> Span:
        return span

    def render(self, frame: Held, span: Span) -> None:
        assert frame.image is not None
        source = self.target.source
        sound = source.paths[0] if type(source) is Video else None
        right = self.latest.right_view(frame.image, frame.nearness, span)
        pair = np.hstack([frame.image, right])
        self.encode(pair, frame.time, fine=True, side_by_side=True, sound=sound)

    def finish(self, facts: dict[str, Any]) -> None:
        super().finish(facts)
        if codec := self._video.lost_sound:
            text = f"MP4 cannot hold {codec} sound, so stereo.mp4 is silent."
            facts["notes"].append(Note(text, "no-sound").as_dict())
