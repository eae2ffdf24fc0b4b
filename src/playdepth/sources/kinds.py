"""Every kind of source, and which one an address needs."""

from collections.abc import Generator, Sequence

from playdepth.core.frame import Frame
from playdepth.formats.listing import IMAGE_SUFFIXES
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import Address
from playdepth.sources.bag import Bag
from playdepth.sources.image_sequence import ImageSequence
from playdepth.sources.interface import Source
from playdepth.sources.stills import read_frame, read_stereo_frame
from playdepth.sources.timestamped import TimestampedFolder
from playdepth.sources.video import Animation, LiveVideo, Video


class Still(Source):
    """An image or a pair: one frame."""

    suffixes = IMAGE_SUFFIXES
    is_sequence = False

    def __iter__(self) -> Generator[Frame]:
        how, (left, *others) = self.reading, self.paths
        if how.views == 2 and not others:
            yield read_stereo_frame(left, how.rig, fov=how.fov, layout=how.layout)
        else:
            yield read_frame(left, others[0] if others else None, how.rig, fov=how.fov)


# The first that reads an address gets it.
SOURCES: list[type[Source]] = [
    LiveVideo,
    Bag,
    TimestampedFolder,
    ImageSequence,
    Video,
    Animation,
    Still,
]
SUFFIXES = frozenset().union(*(kind.suffixes for kind in SOURCES))


def kind_of(addresses: Sequence[Address], *, otherwise: type[Source] = Still) -> type[Source]:
    """The one kind of source that reads all of `addresses`."""
    first, *others = (
        next((kind for kind in SOURCES if kind.reads(address)), otherwise) for address in addresses
    )
    if any(other is not first for other in others):
        raise InputError(
            f"{addresses[0]} and {addresses[-1]} are not of one kind. "
            "Give two images, two videos, two folders or two cameras."
        )
    return first
