import socket
import struct
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth.capture.wire import Link
from playdepth.runtime.errors import PlaydepthError


def pass_of_size(width, height):
    return struct.pack("=9i2f13i2f", 0, 0, 0, 0, width, height, 1, 0, 0, 0, 1, *[1] * 13, 0, 0)


PASS = pass_of_size(3, 2)
DEPTH = np.arange(6, dtype=np.float32).reshape(2, 3)
MESSAGES = (1, b"projection".ljust(32, b"\0") + bytes(64)), (0, PASS), (3, DEPTH.tobytes())
SWAP = 5, b""


def received(*messages):
    game, ours = socket.socketpair()
    with game, closing(Link(ours)) as link:
        parcel = b"".join(struct.pack("=II", k, len(body)) + body for k, body in messages)
        game.sendall(struct.pack("=I", len(parcel)) + parcel)
        return link.expect().result(10)


def test_a_frame_arrives_whole():
    frame = received(*MESSAGES, SWAP)
    assert [uniform.name for uniform in frame.passes[0].uniforms] == ["projection"]
    np.testing.assert_array_equal(frame.depth[1], DEPTH)


@pytest.mark.parametrize(
    ("kind", "values"),
    [(6, np.uint16([0, 0x3333, 0xFFFF])), (7, np.uint32([0xAB000000, 0x01333333, 0xFFFFFFFF]))],
    ids=["16 bits", "24 bits under a byte that Vulkan leaves undefined"],
)
def test_integer_depth_is_scaled(kind, values):
    frame = received((0, pass_of_size(3, 1)), (kind, values.tobytes()), SWAP)
    np.testing.assert_array_equal(frame.depth[1], np.float32([[0, 0.2, 1]]))


SIDES = st.integers(1, 5)


@given(st.lists(st.tuples(SIDES, SIDES, st.integers(0, 2), st.booleans()), max_size=4))
def test_uniforms_and_pixels_go_to_their_own_pass(drawn):
    messages, read_back = [], None
    for number, (width, height, uniforms, is_read) in enumerate(drawn):
        messages += [(1, f"u{number}".encode().ljust(32, b"\0") + bytes([number] * 16))] * uniforms
        messages.append((0, pass_of_size(width, height)))
        if is_read:
            read_back = number, number + np.arange(height * width, dtype="f4").reshape(height, -1)
            messages.append((3, read_back[1].tobytes()))

    frame = received(*messages, SWAP)

    assert [(each.size, each.uniforms) for each in frame.passes] == [
        ((width, height), [(f"u{number}", bytes([number] * 16))] * uniforms)
        for number, (width, height, uniforms, _) in enumerate(drawn)
    ]
    if read_back:
        assert frame.depth[0] is frame.passes[read_back[0]]
        np.testing.assert_array_equal(frame.depth[1], read_back[1])
    else:
        assert frame.depth is None


@pytest.mark.parametrize(
    "messages",
    [
        [(0, PASS[:-1])],
        [(0, b"\x09" + PASS[1:])],
        [(3, DEPTH.tobytes())],
        [(0, PASS), (3, DEPTH.tobytes()[:-4])],
        [(0, PASS), (4, bytes(25))],
        [(0, PASS), (99, b"")],
    ],
    ids=["short pass", "no such action", "no pass", "short depth", "long colour", "no such kind"],
)
def test_garbled_messages_are_refused(messages):
    with pytest.raises(PlaydepthError, match="garbled"):
        received(*messages, SWAP)
