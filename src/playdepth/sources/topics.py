"""Which of a recording's topics are a camera's, by the names that ROS's drivers give them."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from playdepth.runtime.errors import InputError

_NOT_A_VIEW = re.compile(r"depth(?!ai)|disparity|confidence", re.IGNORECASE)
_VARIANT = re.compile(r"(/image(_raw|_rect|_color|_mono)*)?(/compressed)?$")
_SIDE = re.compile(r"left|Left|LEFT|\d+|(?<![a-zA-Z])[lL](?![a-zA-Z])")
_RIGHT = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}


def is_rectified(topic: str) -> bool:
    """As in image_rect, image_rect_color, image_rect_raw and rect/image."""
    return bool(re.search(r"(?<![a-z])rect(ified)?(?![a-z])", topic.lower()))


def image_topics(
    images: Collection[str], asked: Sequence[str], views: int, bag: str
) -> tuple[str, ...]:
    """The left and the right one, or one alone. For two `views`, that one holds both."""
    listing = ", ".join(sorted(images))
    if not images:
        raise InputError(f"{bag} has no images. Record the camera's image and camera_info topics.")
    if asked:
        named = {topic.lstrip("/"): topic for topic in images}
        if missing := [topic for topic in asked if topic.lstrip("/") not in named]:
            raise InputError(f"{bag} has no images on {missing[0]!r}. Choose from {listing}.")
        if len(asked) > views or len(set(asked)) < len(asked):
            wanted = "one topic" if views == 1 else "a left and a right topic"
            raise InputError(f"Give {wanted}, not {','.join(asked)}.")
        return tuple(named[topic.lstrip("/")] for topic in asked)
    # Of one camera's topics, the best has lost the least.
    ranked = sorted(images, key=lambda topic: ("compressed" in topic, is_rectified(topic), topic))
    pictures = [topic for topic in ranked if not _NOT_A_VIEW.search(topic)] or ranked
    if len(pairs := _pairs(pictures) or _pairs(ranked)) == 1:
        return pairs[0][:views]
    cameras: dict[str, str] = {}
    for topic in pictures:
        cameras.setdefault(_VARIANT.sub("", topic), topic)
    if len(cameras) <= views:
        return tuple(cameras.values())
    form = "LEFT,RIGHT" if views == 2 else "TOPIC"
    raise InputError(f"{bag} has images on {listing}. Choose with --topics {form}.")


def info_topic(image: str, images: Collection[str], infos: Collection[str]) -> str | None:
    """The CameraInfo whose name is most like the image's, unless another camera's is more so."""

    def likeness(info: str, topic: str) -> tuple[int, int]:
        """The namespaces that they share, and then the words that name a side or a number."""
        spaces = set(PurePosixPath(info).parents) & set(PurePosixPath(topic).parents)
        marks = [set(re.findall(r"left|right|\d+", name.lower())) for name in (info, topic)]
        return len(spaces), -len(marks[0] ^ marks[1])

    own = [
        info
        for info in sorted(infos)
        if likeness(info, image) == max(likeness(info, topic) for topic in images)
    ]
    # Some drivers give their rectified images a CameraInfo of their own.
    return max(
        own,
        key=lambda info: (likeness(info, image), is_rectified(info) == is_rectified(image)),
        default=None,
    )


def _pairs(topics: Sequence[str]) -> list[tuple[str, str]]:
    """Each stereo camera's first two topics that differ only in a side, or by one in a number."""
    cameras: dict[str, tuple[str, str]] = {}
    for topic in topics:
        for side in _SIDE.finditer(topic):
            other = _RIGHT.get(side[0]) or str(int(side[0]) + 1).zfill(len(side[0]))
            partner = topic[: side.start()] + other + topic[side.end() :]
            if partner in topics:
                cameras.setdefault(topic[: side.end()], (topic, partner))
    return list(cameras.values())
