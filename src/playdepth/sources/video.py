"""Videos, animations, cameras and streams: one that holds every view, or a left and a right one."""

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

from playdepth.core.frame import Frame
from playdepth.formats.clips import Clip, Picture
from playdepth.formats.images import is_animated, read_frames
from playdepth.formats.listing import VIDEO_SUFFIXES
from playdepth.formats.pairs import Layout
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Address, Live
from playdepth.sources.feed import ahead
from playdepth.sources.interface import Source
from playdepth.sources.synchrony import in_step

# Pixels of these shapes say that the views were squeezed, and decoding has undone it.
_UNSQUEEZED = {Fraction(2): Layout.SIDE_BY_SIDE, Fraction(1, 2): Layout.OVER_UNDER}
_FULL_SIZE = {
    Layout.HALF_SIDE_BY_SIDE: Layout.SIDE_BY_SIDE,
    Layout.HALF_OVER_UNDER: Layout.OVER_UNDER,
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
            framer = None
            for pictures, notes in self._moments(feeds, names):
                left = pictures[0]
                if framer is None:
                    reading = replace(self.reading, layout=self._layout(left.clip))
                    framer = reading.framer(" and ".join(names))
                frame = framer(*(picture.image() for picture in pictures), time=left.time)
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

    def _layout(self, clip: Clip) -> Layout | None:
        given, stored = self.reading.layout, _UNSQUEEZED.get(clip.pixel_aspect)
        return stored if given is None or (stored and _FULL_SIZE.get(given) == stored) else given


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
            yield Picture(image.view, number, seconds, clip)
