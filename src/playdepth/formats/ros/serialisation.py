"""ROS messages to bytes and back. Those used here have been the same in every ROS 2 release."""

from functools import cache
from typing import Any

from playdepth.runtime.errors import needs_extra

with needs_extra("ros"):
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore
    from rosbags.typesys.store import Typestore

type Message = Any
"""An object with a message's fields, in which arrays of numbers are NumPy's."""


def message(kind: str, /, *values: Any, **fields: Any) -> Message:
    """A ROS 2 message of a `kind` such as "std_msgs/Header"."""
    return _types().types[kind.replace("/", "/msg/")](*values, **fields)


def serialise(content: Message) -> bytes:
    return bytes(_types().serialize_cdr(content, content.__msgtype__))


def deserialise(data: bytes, kind: str, *, ros1: bool = False) -> Message:
    """`kind` is a full name, such as "std_msgs/msg/Header". Arrays are views of `data`."""
    try:
        if ros1:
            return _types(Stores.ROS1_NOETIC).deserialize_ros1(memoryview(data), kind)
        return _types().deserialize_cdr(memoryview(data), kind)
    except (SerdeError, IndexError) as error:
        raise ValueError(f"a {kind} that cannot be decoded") from error


def definition(kind: str) -> str:
    """The text that lets any tool decode a recorded message."""
    return _types().generate_msgdef(kind, ros_version=2)[0]


@cache
def _types(release: Stores = Stores.ROS2_JAZZY) -> Typestore:
    return get_typestore(release)
