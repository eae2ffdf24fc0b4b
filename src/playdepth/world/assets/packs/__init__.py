"""The art of open games and tools, under the names of the Debian packages that install it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from playdepth.runtime.errors import InputError
from playdepth.world.assets.asset import Asset
from playdepth.world.assets.packs import flightgear, sweet_home, zero_ad


class Pack(NamedTuple):
    path: str
    """Under a folder of $XDG_DATA_DIRS, such as /usr/share."""
    find: Callable[[Path], list[Asset]]
    credit: str


PACKS = {
    "sweethome3d-furniture": Pack(
        "sweethome3d/furniture",
        sweet_home.find,
        "eTeks, Scopia, Andrew Kator and Jennifer Legaz, Reallusion, and Blend Swap's artists",
    ),
    "0ad-data": Pack("games/0ad/mods/public/public.zip", zero_ad.find, "Wildfire Games"),
    "flightgear-data-models": Pack(
        "games/flightgear/Models", flightgear.find, "FlightGear's contributors"
    ),
}


def installed_at(name: str) -> Path | None:
    shares = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    return next(filter(Path.exists, (Path(share, PACKS[name].path) for share in shares)), None)


def find_pack(name: str) -> list[Asset]:
    if name not in PACKS:
        raise InputError(f"There is no pack {name!r}. Choose from {', '.join(PACKS)}.")
    if not (path := installed_at(name)):
        raise InputError(f"The pack {name} is not installed. Run: sudo apt install {name}")
    return PACKS[name].find(path)
