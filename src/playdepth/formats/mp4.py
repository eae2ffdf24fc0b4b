"""Writing H.264 in MP4, which every player and browser shows, through PyAV."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2

from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError, needs_extra

with needs_extra("video"):
    import av

MAX_SIDE = 16384
"""x264's own limit."""

_TICK = Fraction(1, 90_000)
_BT601 = 6


class Mp4Writer:
    """`writing_mp4` makes one. The first picture sets the size."""

    def __init__(self, container: Any, rate: Fraction, options: dict[str, str]) -> None:
        self._container = container
        self._stream = stream = container.add_stream("h264", rate.limit_denominator(1001))
        codec = stream.codec_context
        codec.options = {"preset": "ultrafast", **options}
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
        codec.time_base = stream.time_base = _TICK
        self._last_tick, self._frame_seconds = -1, 1 / rate
        self._sounds: Iterator[Any] = iter(())
        self._sound: Any = None
        self.lost_sound = ""
        """The name of a sound's codec that MP4 cannot hold."""

    def copy_sound(self, source: Any) -> None:
        """Take an open video's first sound track along, as far as the pictures go."""
        if not source.streams.audio:
            return
        track, pictures = source.streams.audio[0], source.streams.best("video")
        try:
            copy = self._container.add_stream_from_template(track)
        except ValueError:
            self.lost_sound = track.codec_context.name
            return
        start = round(float((pictures.start_time or 0) * pictures.time_base / track.time_base))

        def packets() -> Iterator[Any]:
            for packet in source.demux(track):
                if packet.pts is not None and packet.dts is not None:
                    packet.stream = copy
                    packet.pts, packet.dts = packet.pts - start, packet.dts - start
                    yield packet

        self._sounds = packets()
        self._sound = next(self._sounds, None)

    def add(self, picture: Image, time: float) -> None:
        codec = self._stream.codec_context
        if self._last_tick < 0:
            if max(picture.shape) > MAX_SIDE:
                raise InputError(f"H.264 holds {MAX_SIDE} pixels a side. Make the input smaller.")
            codec.height, codec.width = (2 * math.ceil(side / 2) for side in picture.shape[:2])
        if picture.shape[:2] != (codec.height, codec.width):
            picture = cv2.resize(picture, (codec.width, codec.height))
        planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts = self._last_tick = max(self._last_tick + 1, round(time / _TICK))
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))
        end = time + self._frame_seconds
        while self._sound is not None and float(self._sound.pts * self._sound.time_base) < end:
            self._container.mux(self._sound)
            self._sound = next(self._sounds, None)

    def finish(self) -> None:
        self._container.mux(self._stream.encode())


@contextmanager
def writing_mp4(
    path: Path,
    rate: Fraction,
    *,
    fine: bool = False,
    side_by_side: bool = False,
    fragmented: bool = False,
    sound: Path | None = None,
) -> Iterator[Mp4Writer]:
    """A `fragmented` file is written a second at a time, so it plays even after a kill.

    `side_by_side` tells players that it holds two views. `sound` is a video whose sound it takes.
    """
    pieces = {"movflags": "empty_moov", "frag_duration": "1000000", "flush_packets": "1"}
    packing = {"x264-params": "frame-packing=3"} if side_by_side else {}
    with ExitStack() as files:
        options = pieces if fragmented else {}
        container = av.open(str(path.absolute()), "w", format="mp4", container_options=options)
        writer = Mp4Writer(
            files.enter_context(container), rate, {"crf": "18" if fine else "23", **packing}
        )
        if sound is not None:
            writer.copy_sound(files.enter_context(av.open(str(sound.absolute()))))
        yield writer
        writer.finish()
