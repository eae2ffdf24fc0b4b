"""Decoding videos, cameras and streams through PyAV."""

import struct
import sys
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from playdepth.formats.clips import Clip, Picture
from playdepth.formats.images import check_size
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError, needs_extra

with needs_extra("video"):
    import av

SILENCE_LIMIT_SECONDS = 10.0

_CAMERA_DRIVERS = {"darwin": ("avfoundation", "{}"), "win32": ("dshow", "video={}")}


def decode_file(path: Path) -> Generator[Picture]:
    """Every picture of a file. One that is cut off or damaged is an error where that shows."""
    # The path is absolute, so that a colon never names a protocol.
    return _decode(str(path.absolute()), {}, str(path), live=False)


def decode_stream(url: str, name: str) -> Generator[Picture]:
    """Messages show `name`, and never the URL."""
    options = {"analyzeduration": "500000"}  # microseconds; the default is a 5 s backlog
    return _decode(url, {"options": options, "timeout": SILENCE_LIMIT_SECONDS}, name, live=True)


def decode_camera(camera: str, size: str | None, name: str) -> Generator[Picture]:
    linux = "v4l2", "/dev/video{}" if camera.isdecimal() else "{}"
    driver, device = _CAMERA_DRIVERS.get(sys.platform, linux)
    options = {"video_size": size} if size else {}
    if sys.platform == "darwin":
        options["framerate"] = "30"  # its default of 29.97 suits almost no camera
    return _decode(device.format(camera), {"format": driver, "options": options}, name, live=True)


def _decode(address: str, opening: dict[str, Any], name: str, *, live: bool) -> Generator[Picture]:
    number = -1
    try:
        with av.open(address, **opening) as container:
            if not container.streams.video:
                raise InputError(f"{name} holds no video. Check the file.")
            stream = container.streams.best("video")
            codec = stream.codec_context
            codec.thread_type = "SLICE" if live else "AUTO"  # frame threads add delay
            rate = _fraction(stream.guessed_rate or 30)
            aspect = _fraction(stream.sample_aspect_ratio or 1)
            check_size(round(codec.width * aspect) or 1, codec.height or 1, name)
            from_zero = not container.format.flags & av.format.Flags.ts_discont.value
            clip = Clip(rate, stream.frames or None, aspect, from_zero)
            frames = _intact_frames(container, stream) if live else _all_frames(container, stream)
            for number, frame in enumerate(frames):
                if number == 0:
                    matrix = _display_matrix(frame)
                time = float(number / rate) if frame.time is None else frame.time
                yield Picture(partial(_as_shown, frame, matrix), number, time, clip)
            if number < 0:
                raise EOFError("it has no frames")
    except (av.FFmpegError, EOFError) as error:
        # PyAV's own message repeats the address, with any password.
        cause = error.strerror if isinstance(error, av.FFmpegError) else error
        where = f" after frame {number} ({cause})" if number >= 0 else f" ({cause})"
        if live:
            text = f"{name} cannot be read{where}. Check that it is on and not in use."
        else:
            text = f"{name} is not a readable video{where}. Copy or export it again."
        raise InputError(text) from None


def _intact_frames(container: Any, stream: Any) -> Iterator[Any]:
    """A network loses packets, and the next key frame mends that."""
    for packet in container.demux(stream):
        try:
            yield from (frame for frame in packet.decode() if not frame.is_corrupt)
        except av.InvalidDataError:
            continue


def _all_frames(container: Any, stream: Any) -> Iterator[Any]:
    promised, timed_streams = _promised_seconds(container, stream)
    reached = 0.0
    for packet in container.demux(timed_streams):
        if (start := packet.dts if packet.pts is None else packet.pts) is not None:
            reached = max(reached, float((start + (packet.duration or 0)) * packet.time_base))
        if promised and packet.is_corrupt:  # without a length, this also marks harmless joins
            raise EOFError("it is cut off")
        for frame in packet.decode() if packet.stream.index == stream.index else ():
            if frame.is_corrupt:  # the decoder has painted over what was missing
                raise EOFError("it is cut off or damaged")
            yield frame
    slack = 3 / _fraction(stream.guessed_rate or 30) + min(0.05 * promised, 1.0)
    if reached + slack < promised:
        raise EOFError(f"it ends at {reached:.1f} of {promised:.1f} s")


def _promised_seconds(container: Any, stream: Any) -> tuple[float, list[Any]]:
    """The length in the file's header, or 0, and the streams of which one must reach it."""
    kinds = container.format.name.split(",")
    if "avi" in kinds:
        return float(stream.frames * stream.time_base), [stream]
    if "mp4" in kinds:
        return float((stream.duration or 0) * stream.time_base), [stream]
    if {"matroska", "flv", "asf"}.intersection(kinds):  # one length, and the sound may run on
        return (container.duration or 0) / av.time_base, list(container.streams)
    return 0.0, [stream]


def _display_matrix(frame: Any) -> tuple[int, ...]:
    """(a, b, c, d): a player shows the pixel (x, y) at (a x + c y, b x + d y)."""
    if (stored := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1, 0, 0, 1
    a, b, _, c, d, *_ = struct.unpack("9i", bytes(stored))
    return a, b, c, d


def _as_shown(frame: Any, matrix: tuple[int, ...], aspect: Fraction) -> Image:
    width = round(frame.width * aspect)
    image = np.ascontiguousarray(frame.to_ndarray(width=width, format="rgb24"))
    across, b, c, down = matrix
    if abs(b) > abs(across):
        image, across, down = cv2.transpose(image), c, b
    if across < 0:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if down < 0 else image


def _fraction(ratio: Any) -> Fraction:
    """PyAV has a type of its own for ratios."""
    return Fraction(ratio.numerator, ratio.denominator)
