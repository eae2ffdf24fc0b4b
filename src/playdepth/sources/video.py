"""Videos, animations, cameras and streams: one that holds every view, or a left and a right one."""

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from pathlib import Path

from playdepth.core.frame import Frame
from playdepth.formats.clips import Clip, Picture
from playdepth.formats.images import is_animated, read_frames
from playdepth.formats.listing import VIDEO_SUFFIXES
from playdepth.formats.pairs import Layout, find_layout
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Address, Live
from playdepth.sources.feed import ahead
from playdepth.sources.interface import Source
from playdepth.sources.stills import Framer
from playdepth.sources.synchrony import in_step

# A picture of two views with pixels of these shapes: its layout if they are beside each other, and
# if they are stacked. The shape either undoes a squeeze, or fits both views into one's screen.
_PACKINGS = {
    Fraction(2): (Layout.HALF_SIDE_BY_SIDE, Layout.OVER_UNDER),
    Fraction(1, 2): (Layout.SIDE_BY_SIDE, Layout.HALF_OVER_UNDER),
}


class Video(Source):
    suffixes = VIDEO_SUFFIXES

    def __iter__(self) -> Generator[Frame]:
        names = [str(address) for address in self.addresses]
        with ExitStack() as stack:
            feeds = [
                stack.enter_context(closing(ahead(decoder, newest_only=self.live)))
                for decoder in (self._left_pictures(), *map(self.decode, self.addresses[1:]))
            ]
            framer = self.reading.framer(" and ".join(names))
            for pictures, notes in self._moments(feeds, names):
                left = pictures[0]
                frame = framer(*_images(pictures, framer), time=left.time)
                yield replace(frame, number=left.number, notes=frame.notes + notes)

    def decode(self, address: Address) -> Generator[Picture]:
        from playdepth.formats.video import decode_file

        assert isinstance(address, Path)
        return decode_file(address)

    def _left_pictures(self) -> Generator[Picture]:
        """The first of them describes the video, even if it is then dropped."""
        with closing(self.decode(self.addresses[0])) as pictures:
            for picture in pictures:
                if self.start is None:
                    self.start = picture.time
                    self.rate, self.length = picture.clip.rate, picture.clip.length
                yield picture

    def _moments(
        self, feeds: list[Generator[Picture]], names: list[str]
    ) -> Iterator[tuple[tuple[Picture, ...], tuple[Note, ...]]]:
        if len(feeds) == 1:
            return (((picture,), ()) for picture in feeds[0])
        return in_step(feeds[0], feeds[1], names, live=self.live)


class LiveVideo(Video):
    """It never waits for its reader, who gets the newest frame."""

    @classmethod
    def reads(cls, address: Address) -> bool:
        return isinstance(address, Live)

    def decode(self, address: Address) -> Generator[Picture]:
        from playdepth.formats.video import decode_camera, decode_stream

        assert isinstance(address, Live)
        if address.is_camera:
            pictures = decode_camera(address.address, address.size, str(address))
        else:
            pictures = decode_stream(address.address, str(address))
        with closing(pictures):
            for picture in pictures:
                # Two cameras have no clock in common but ours.
                alone = len(self.addresses) == 1
                yield picture if alone else picture._replace(time=time.monotonic())


class Animation(Video):
    """A GIF, PNG, WebP or AVIF of several frames."""

    suffixes = frozenset({".gif", ".png", ".apng", ".webp", ".avif"})

    @classmethod
    def reads(cls, address: Address) -> bool:
        try:
            return isinstance(address, Path) and super().reads(address) and is_animated(address)
        except InputError:
            return False  # it is reported in its turn, as an image

    def decode(self, address: Address) -> Generator[Picture]:
        assert isinstance(address, Path)
        frames = read_frames(address)
        opening = list(islice(frames, 2))
        clip = Clip(1 / Fraction(opening[-1][1] or 1).limit_denominator(1000))
        for number, (image, seconds) in enumerate(chain(opening, frames)):
            yield Picture(partial(_as_it_is, image), number, seconds, clip)


def _as_it_is(image: Image, stretch: Fraction) -> Image:
    return image  # an animation's pixels are square


def _images(pictures: tuple[Picture, ...], framer: Framer) -> list[Image]:
    """With square pixels, unless their shape tells `framer` how two views are packed."""
    packing = _PACKINGS.get(pictures[0].clip.pixel_aspect)
    if packing is None or len(pictures) == framer.views or framer.layout == Layout.ANAGLYPH:
        return [picture.image(picture.clip.pixel_aspect) for picture in pictures]
    image = pictures[0].image(Fraction(1))
    if layout := framer.layout or find_layout(image):
        beside, stacked = packing
        framer.layout = stacked if layout.stacked else beside
    return [image]
