"""The messages to and from the hook, which mirror hook/hook.h."""

import socket
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from playdepth.capture.passes import Action, FrameTrace, Pass, Uniform
from playdepth.runtime.errors import PlaydepthError

Editor = Callable[[Pass, Uniform], bytes | None]
"""Gives a uniform's values for one draw, or None to leave them."""

_PARCEL = struct.Struct("=I")
_HEADER = struct.Struct("=II")
_ORDERS = struct.Struct("=q6i")
_PASS = struct.Struct("=9i2f13i2f")
_INDEX = struct.Struct("=i")
_NAME_SIZE = 32


class Mode(IntEnum):
    SKIP = 0
    """Draw nothing."""
    PLAY = 1
    """Draw as if there were no hook."""
    DESCRIBE = 2
    EDIT = 3
    """Describe, and ask about the uniforms of every draw."""


class _Message(IntEnum):
    PASS = 0
    UNIFORM = 1
    QUESTION = 2
    DEPTH = 3
    COLOUR = 4
    SWAP = 5
    DEPTH16 = 6
    DEPTH24 = 7
    LOST = 8


@dataclass(frozen=True)
class Readback:
    """The passes to read back, numbered among the passes of one size."""

    size: tuple[int, int] = (0, 0)
    depth: int = -1
    colour: int = -1


class Link:
    """One game's connection. The game draws one frame for each order, and waits if it has none.

    A thread receives each frame as soon as it is finished, so that a crash cannot take it along.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._receiver = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._connection.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._receiver.shutdown(cancel_futures=True)
        self._connection.close()

    def order(self, mode: Mode, step: float | None, readback: Readback) -> None:
        """Ask for a frame that lasts `step` seconds of game time, or real time for None."""
        nanoseconds = -1 if step is None else round(step * 1e9)
        fields = nanoseconds, mode, *readback.size, readback.depth, readback.colour, 0
        with suppress(ConnectionError):  # receiving notices it
            self._connection.sendall(_ORDERS.pack(*fields))

    def expect(self, editor: Editor | None = None) -> Future[FrameTrace]:
        """The next frame that is not expected yet. It raises EOFError if the game has gone."""
        return self._receiver.submit(self._receive, editor)

    def _receive(self, editor: Editor | None) -> FrameTrace:
        try:
            while True:
                (size,) = _PARCEL.unpack(self._read(_PARCEL.size))
                if frame := self._unpack(self._read(size), editor):
                    return frame
        except (struct.error, ValueError, IndexError) as error:
            raise PlaydepthError(
                f"The game sent a garbled frame ({error}). Run the same command to resume."
            ) from error

    def _unpack(self, parcel: bytes, editor: Editor | None) -> FrameTrace | None:
        """A parcel is a whole frame, or else a question about one draw."""
        frame, uniforms = FrameTrace(), []
        for kind, body in _messages(parcel):
            match kind:
                case _Message.UNIFORM:
                    name = bytes(body[:_NAME_SIZE]).rstrip(b"\0").decode("latin-1")
                    uniforms.append(Uniform(name, bytes(body[_NAME_SIZE:])))
                case _Message.QUESTION:
                    self._answer(_parse_pass(body, uniforms), editor)
                    return None
                case _Message.PASS:
                    frame.passes.append(_parse_pass(body, uniforms))
                    uniforms = []
                case _Message.DEPTH | _Message.DEPTH16 | _Message.DEPTH24:
                    last = frame.passes[-1]
                    frame.depth = last, _parse_depth(kind, body).reshape(last.size[::-1])
                case _Message.COLOUR:
                    last = frame.passes[-1]
                    frame.colour = last, np.frombuffer(body, np.uint8).reshape(*last.size[::-1], 4)
                case _Message.LOST:
                    return FrameTrace(lost=True)
                case _Message.SWAP:
                    return frame
        raise ValueError("it has no end")

    def _answer(self, draw: Pass, editor: Editor | None) -> None:
        reply = b""
        for index, uniform in enumerate(draw.uniforms):
            if editor and (values := editor(draw, uniform)):
                reply += _INDEX.pack(index) + values
        self._connection.sendall(reply + _INDEX.pack(-1))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data), socket.MSG_WAITALL)):
                raise EOFError
            data += more
        return data


def _messages(parcel: bytes) -> Iterator[tuple[_Message, memoryview]]:
    end = 0
    while end < len(parcel):
        kind, size = _HEADER.unpack_from(parcel, end)
        start = end + _HEADER.size
        end = start + size
        yield _Message(kind), memoryview(parcel)[start:end]


def _parse_depth(kind: _Message, body: memoryview) -> NDArray[np.float32]:
    if kind == _Message.DEPTH:
        return np.frombuffer(body, np.float32)
    dtype, largest = ("u2", 2**16 - 1) if kind == _Message.DEPTH16 else ("u4", 2**24 - 1)
    return np.divide(np.frombuffer(body, dtype) & largest, largest, dtype=np.float32)


def _parse_pass(body: memoryview, uniforms: list[Uniform]) -> Pass:
    fields = _PASS.unpack(body)
    action, _, x, y, width, height, depth_test, blend, _, near, far = fields[:11]
    colour, depth, source_colour, source_depth, _, bits, function = fields[11:18]
    zero_to_one, upper_left, top_first, turns, draws, writes, sample_x, sample_y = fields[18:]
    return Pass(
        viewport=(x, y, width, height),
        action=Action(action),
        colour=colour,
        depth=depth,
        source_colour=source_colour,
        source_depth=source_depth,
        colour_bits=bits,
        depth_test=bool(depth_test),
        depth_function=function,
        depth_range=(near, far),
        blend=blend,
        zero_to_one=bool(zero_to_one),
        upper_left=bool(upper_left),
        top_first=bool(top_first),
        turns=bool(turns),
        sample=(sample_x, sample_y),
        draws=draws,
        writes=writes,
        uniforms=uniforms,
    )
