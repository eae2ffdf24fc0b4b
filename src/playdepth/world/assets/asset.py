"""What is known of a model before it is read, and what reading it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from playdepth.world.labels import Label

MAX_TRIANGLES = 500_000
MAX_FILE_BYTES = 200_000_000


class AssetKind(NamedTuple):
    label: Label
    sizes: tuple[float, float]
    """The least and most metres that such a thing's longest side usually has."""


KINDS = {
    "prop": AssetKind(Label.PROP, (0.05, 0.5)),
    "belonging": AssetKind(Label.PROP, (0.3, 1.8)),
    "chair": AssetKind(Label.SEAT, (0.7, 1.2)),
    "sofa": AssetKind(Label.SEAT, (0.8, 2.8)),
    "table": AssetKind(Label.TABLE, (0.6, 2.4)),
    "bed": AssetKind(Label.BED, (1.9, 2.4)),
    "storage": AssetKind(Label.STORAGE, (0.5, 2.5)),
    "appliance": AssetKind(Label.APPLIANCE, (0.6, 2.0)),
    "sanitary": AssetKind(Label.SANITARY, (0.6, 1.9)),
    "plant": AssetKind(Label.VEGETATION, (0.4, 2.0)),
    "person": AssetKind(Label.PERSON, (1.5, 1.95)),
    "pet": AssetKind(Label.ANIMAL, (0.4, 1.2)),
    "animal": AssetKind(Label.ANIMAL, (1.0, 2.8)),
    "vehicle": AssetKind(Label.VEHICLE, (3.5, 6.0)),
    "fixture": AssetKind(Label.PROP, (0.6, 4.0)),
    "shrub": AssetKind(Label.VEGETATION, (0.6, 3.0)),
    "tree": AssetKind(Label.VEGETATION, (5.0, 18.0)),
    "rock": AssetKind(Label.ROCK, (0.5, 5.0)),
    "building": AssetKind(Label.BUILDING, (8.0, 40.0)),
}


class UnusableError(Exception):
    """Why a file is skipped, as the rest of a sentence that starts with its name."""


@dataclass(frozen=True)
class Piece:
    """Triangles of one material, with y up and the front toward +z."""

    points: np.ndarray
    """(triangles, 3, 3), as are `normals` and `colours`."""
    normals: np.ndarray | None = None
    uvs: np.ndarray | None = None
    """(triangles, 3, 2), with v up."""
    colours: np.ndarray | None = None
    """Display RGB from 0 to 1. Only used without an `image`."""
    image: Image | None = None
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    cutoff: float = 0.0
    """The image's alpha under which there is a hole."""
    finish: dict[str, float] = field(default_factory=lambda: {"gloss": 0.03})
    """Fields of `Material`."""


@dataclass(frozen=True)
class Asset:
    name: str
    """Unique within its source."""
    kind: str
    read: Callable[[], list[Piece]]
    stamp: str
    """Changes whenever what `read` gives might."""
    bytes: int
    """Its file's size, by which a dataset notices that it was replaced."""
    licence: str = "unstated"
    size: float | tuple[float, float, float] | None = None
    """Metres: the longest side, or all three. Else the file's own, if that suits the kind."""
    finest: int = 1024
    """The largest side of its textures."""
    metric: bool = False
    """Whether the file is surely in metres, whatever is usual for the kind."""


def turned(pieces: list[Piece], rotation: np.ndarray) -> list[Piece]:
    return [
        replace(
            piece,
            points=piece.points @ rotation.T,
            normals=None if piece.normals is None else piece.normals @ rotation.T,
        )
        for piece in pieces
    ]
