import socket
import struct
from contextlib import closing, suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playdepth.capture.wire import Link
from playdepth.runtime.errors import PlaydepthError

PASS = struct.pack("=9i2f11i2f", 0, 0, 0, 0, 3, 2, 1, 0, 0, 0, 1, *[1] * 11, 0, 0)
DEPTH = np.arange(6, dtype=np.float32).reshape(2, 3)
MESSAGES = (1, b"projection".ljust(32, b"\0") + bytes(64)), (0, PASS), (3, DEPTH.tobytes())
SWAP = 5, b""


def received(*messages):
    game, ours = socket.socketpair()
    with game, closing(Link(ours)) as link:
        game.sendall(b"".join(struct.pack("=II", k, len(body)) + body for k, body in messages))
        return link.receive()


def test_a_frame_arrives_whole():
    frame = received(*MESSAGES, SWAP)
    assert [uniform.name for uniform in frame.passes[0].uniforms] == ["projection"]
    np.testing.assert_array_equal(frame.depth[1], DEPTH)


@given(st.lists(st.sampled_from(MESSAGES) | st.tuples(st.integers(0, 7), st.binary(max_size=99))))
def test_any_messages_give_a_sound_frame_or_a_clear_error(messages):
    with suppress(PlaydepthError):
        frame = received(*messages, SWAP)
        assert frame.depth is None or frame.depth[1].shape == frame.depth[0].size[::-1]
