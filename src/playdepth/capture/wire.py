"""The messages to and from the hook, which mirror hook/hook.h."""

import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from playdepth.capture.passes import Action, FrameTrace, Pass, Uniform
from playdepth.runtime.errors import PlaydepthError

Editor = Callable[[Pass, Uniform], bytes | None]
"""Gives a uniform's values for one draw, or None to leave them."""

_HEADER = struct.Struct("=II")
_ORDERS = struct.Struct("=q6i")
_PASS = struct.Struct("=9i2f11i2f")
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


@dataclass(frozen=True)
class Readback:
    """The passes to read back, numbered among the passes of one size."""

    size: tuple[int, int] = (0, 0)
    depth: int = -1
    colour: int = -1


class Link:
    """One game's connection. The game waits at the end of each frame until it gets orders."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._reader = connection.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self.connection.close()

    def order(self, mode: Mode, step: float | None, readback: Readback) -> None:
        """Start a frame that lasts `step` seconds of game time, or real time for None."""
        nanoseconds = -1 if step is None else round(step * 1e9)
        fields = nanoseconds, mode, *readback.size, readback.depth, readback.colour, 0
        self.connection.sendall(_ORDERS.pack(*fields))

    def receive(self, editor: Editor | None = None) -> FrameTrace:
        """The frame that is being drawn, once it ends. EOFError if the game has gone."""
        try:
            return self._receive(editor)
        except (struct.error, ValueError, IndexError) as error:
            raise PlaydepthError(
                f"The game sent a garbled frame ({error}). Run the same command to resume."
            ) from error

    def _receive(self, editor: Editor | None) -> FrameTrace:
        frame, uniforms = FrameTrace(), []
        answered = 0
        while True:
            kind, size = _HEADER.unpack(self._read(_HEADER.size))
            body = self._read(size)
            match _Message(kind):
                case _Message.UNIFORM:
                    name = body[:_NAME_SIZE].rstrip(b"\0").decode("latin-1")
                    uniforms.append(Uniform(name, body[_NAME_SIZE:]))
                case _Message.QUESTION:
                    self._answer(_parse_pass(body, []), uniforms[answered:], editor)
                    answered = len(uniforms)
                case _Message.PASS:
                    frame.passes.append(_parse_pass(body, uniforms))
                    uniforms, answered = [], 0
                case _Message.DEPTH:
                    last = frame.passes[-1]
                    pixels = np.frombuffer(body, np.float32)
                    frame.depth = (last, pixels.reshape(last.size[::-1])) if body else None
                case _Message.COLOUR:
                    last = frame.passes[-1]
                    bgra = np.frombuffer(body, np.uint8)
                    frame.colour = (last, bgra.reshape(*last.size[::-1], 4)) if body else None
                case _Message.SWAP:
                    return frame

    def _answer(self, draw: Pass, uniforms: list[Uniform], editor: Editor | None) -> None:
        reply = b""
        for index, uniform in enumerate(uniforms):
            if editor and (values := editor(draw, uniform)):
                reply += _INDEX.pack(index) + values
        self.connection.sendall(reply + _INDEX.pack(-1))

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _parse_pass(body: bytes, uniforms: list[Uniform]) -> Pass:
    fields = _PASS.unpack(body)
    action, _, x, y, width, height, depth_test, blend, _, near, far = fields[:11]
    colour, depth, source_colour, source_depth, _, bits, function = fields[11:18]
    zero_to_one, upper_left, draws, writes, sample_x, sample_y = fields[18:]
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
        sample=(sample_x, sample_y),
        draws=draws,
        writes=writes,
        uniforms=uniforms,
    )
