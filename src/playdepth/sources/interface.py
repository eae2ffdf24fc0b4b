"""What every source is: something that yields frames."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import ClassVar

from playdepth.core.frame import Frame
from playdepth.formats.pairs import Layout
from playdepth.geometry import Rig
from playdepth.sources.addresses import Address, Live
from playdepth.sources.stills import Framer


@dataclass(frozen=True)
class Reading:
    """What the model needs, and what the user said about the camera."""

    views: int
    rig: Rig | None = None
    """It overrules a source's own."""
    fov: float | None = None
    layout: Layout | None = None
    topics: tuple[str, ...] = ()
    """A bag's images, left first. Empty to have them found."""

    def framer(self, name: str = "") -> Framer:
        return Framer(self.views, self.rig, fov=self.fov, layout=self.layout, name=name)


class Source(ABC):
    """One input: at one address, or at a left and a right one. `kinds.SOURCES` lists them all."""

    suffixes: ClassVar[frozenset[str]] = frozenset()
    """The files that it reads, which a batch looks for in folders."""
    is_sequence: ClassVar[bool] = True

    # A source that knows these sets them before it yields its first frame.
    rate = Fraction(30)
    """Frames a second."""
    length: int | None = None
    start: float | None = None
    """The time of frame 0, which may itself be left out."""

    def __init__(self, addresses: Sequence[Address], reading: Reading) -> None:
        self.addresses, self.reading = addresses, reading
        self.paths = [address for address in addresses if isinstance(address, Path)]
        self.live = any(isinstance(address, Live) for address in addresses)

    @abstractmethod
    def __iter__(self) -> Generator[Frame]:
        """At least one frame, or an `InputError`. In a sequence, each has a number and a time."""

    @classmethod
    def reads(cls, address: Address) -> bool:
        return isinstance(address, Path) and address.suffix.lower() in cls.suffixes

    @classmethod
    def stem(cls, address: Address) -> str:
        """What its outputs are named after."""
        return address.stem

    def files(self) -> list[Path]:
        """Its outputs are out of date when one of these has changed."""
        return self.paths
