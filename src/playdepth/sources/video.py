"""Decoding videos, cameras and streams, and encoding previews, through PyAV."""

import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from playdepth.formats.images import check_size
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError, needs_extra
from playdepth.sources.addresses import Live, Source

with needs_extra("video"):
    import av

SILENCE_LIMIT_SECONDS = 10.0

_CAMERA_DRIVERS = {"darwin": ("avfoundation", "{}"), "win32": ("dshow", "video={}")}
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_TICKS_A_SECOND = 90_000
_BT601 = 6


class Clip(NamedTuple):
    rate: Fraction
    """Frames a second, on average."""
    length: int | None
    """Frames, where the file says."""
    live: bool


class Decoded(NamedTuple):
    frame: Any
    number: int
    time: float
    """Seconds since the first frame."""
    pixel_aspect: Fraction
    clip: Clip

    def image(self) -> Image:
        """As a player shows it: upright, with square pixels. Dropped frames never pay for this."""
        width = round(self.frame.width * self.pixel_aspect)
        image = np.ascontiguousarray(self.frame.to_ndarray(width=width, format="rgb24"))
        turns = round(self.frame.rotation / 90) % 4
        return cv2.rotate(image, _QUARTER_TURNS[turns]) if turns else image


def decode(source: Source) -> Generator[Decoded]:
    live = isinstance(source, Live)
    number = -1
    try:
        with _open(source) as container:
            if not container.streams.video:
                raise InputError(f"{source} holds no video. Check the file.")
            stream = container.streams.best("video")
            codec = stream.codec_context
            codec.thread_type = "SLICE" if live else "AUTO"  # frame threads add delay
            clip = Clip(_fraction(stream.guessed_rate or 30), stream.frames or None, live)
            aspect = _fraction(stream.sample_aspect_ratio or 1)
            check_size(round(codec.width * aspect) or 1, codec.height or 1, str(source))
            start, time = None, 0.0
            for number, frame in enumerate(_frames(container, stream, live)):
                stamp = float(number / clip.rate) if frame.time is None else frame.time
                start = stamp if start is None else start
                time = stamp - start
                yield Decoded(frame, number, time, aspect, clip)
            promised = _duration(container, stream)
            if number < 0 or (not live and time + 3 / clip.rate < 0.9 * promised):
                raise InputError(_failure(source, number, "it ends early"))
    except av.FFmpegError as error:
        # PyAV's own message repeats the address, with any password.
        raise InputError(_failure(source, number, error.strerror or "unknown error")) from None


class Encoder:
    """H.264 in MP4, which every player and browser shows."""

    def __init__(self, container: Any, rate: Fraction, width: int, height: int) -> None:
        self._container = container
        self._stream = stream = container.add_stream("h264", rate.limit_denominator(1001))
        self._size = width + width % 2, height + height % 2
        codec = stream.codec_context
        codec.options = {"preset": "ultrafast", "crf": "23"}
        codec.width, codec.height = self._size
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
        codec.time_base = stream.time_base = Fraction(1, _TICKS_A_SECOND)
        self._last_tick = -1

    def add(self, picture: Image, time: float) -> None:
        if picture.shape[1::-1] != self._size:
            picture = cv2.resize(picture, self._size)
        planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts = self._last_tick = max(self._last_tick + 1, round(time * _TICKS_A_SECOND))
        frame.time_base = Fraction(1, _TICKS_A_SECOND)
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())


@contextmanager
def encoding(path: Path, rate: Fraction, width: int, height: int) -> Iterator[Encoder]:
    with av.open(str(path.absolute()), "w", format="mp4") as container:
        encoder = Encoder(container, rate, width, height)
        yield encoder
        encoder.finish()


def _fraction(ratio: Any) -> Fraction:
    """PyAV has a type of its own for ratios."""
    return Fraction(ratio.numerator, ratio.denominator)


def _open(source: Source) -> Any:
    if isinstance(source, Path):
        return av.open(str(source.absolute()))  # absolute, so a colon never names a protocol
    if not source.is_camera:
        options = {"analyzeduration": "500000"}  # microseconds; the default is a 5 s backlog
        return av.open(source.address, options=options, timeout=SILENCE_LIMIT_SECONDS)
    linux = "v4l2", "/dev/video{}" if source.address.isdecimal() else "{}"
    driver, device = _CAMERA_DRIVERS.get(sys.platform, linux)
    options = {"video_size": source.size} if source.size else {}
    if sys.platform == "darwin":
        options["framerate"] = "30"  # its default of 29.97 suits almost no camera
    return av.open(device.format(source.address), format=driver, options=options)


def _frames(container: Any, stream: Any, live: bool) -> Iterator[Any]:
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if not live:  # a network loses packets, and the next key frame mends that
                raise


def _duration(container: Any, stream: Any) -> float:
    """The video's length in seconds by the file's header, or 0."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if len(container.streams) > 1 or not container.duration:
        return 0.0  # the sound may run on
    return (container.duration - (container.start_time or 0)) / av.time_base


def _failure(source: Source, last: int, cause: str) -> str:
    where = f" after frame {last}" if last >= 0 else ""
    if isinstance(source, Live):
        return f"{source} cannot be read{where} ({cause}). Check that it is on and not in use."
    return f"{source} is not a readable video{where} ({cause}). Copy or export it again."
