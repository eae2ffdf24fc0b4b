"""Sweet Home 3D's furniture libraries: ZIP files of OBJ models, with a catalogue of true sizes."""

import posixpath
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from playdepth.world.assets.asset import KINDS, Asset, Piece, turned
from playdepth.world.assets.exchange import read_exchange

_LICENCES = {
    "BlendSwap-CC-0": "CC0-1.0",
    "BlendSwap-CC-BY": "CC-BY-3.0",
    "KatorLegaz": "CC-BY-3.0-US",
    "Reallusion": "CC-BY-3.0-US",
    "Scopia": "CC-BY-3.0",
}
_LARGEST_FILE = 2_000_000  # the few above it would take most of the time and the cache
# The first pattern that "category: name" matches gives the kind, if the size suits that too.
_KINDS = {
    "": r"^Doors|plug|switch|wall |hanging l|pendant|ceiling|upper|hood|sitting|lying|holding|"
    r"arrow|parking|crossing|swimming|rails|shower|curtain|blind|chimney|sidewalk|bill ",
    "pet": r"\b(cat|dog|bulldog|rabbit)$",
    "animal": r": (horse|deer)$",
    "person": r"male$|boy$|girl$",
    "vehicle": r"^Vehicles",
    "tree": r"^Exterior.*(tree|pine|maple|beech|cypress|poplar|acacia|blossom|bamboo|ficus)",
    "shrub": r"hedge|bush$",
    "rock": r"rock$",
    "fixture": r"^Exterior|^Vehicles|street l|lamppost|park light|railing|hydrant|yamaha|scooter",
    "sofa": r"sofa|couch|armchair$",
    "chair": r"chair",
    "bed": r"bed$",
    "table": r"table$|desk$",
    "storage": r"cabinet|bookcase|shelves|wardrobe|cupboard|dresser|locker|piano|tv stand|chest$",
    "appliance": r"fridge|refrigerator|machine|stove|cooker$|freezer|cooler",
    "sanitary": r"^Bathroom.*(bath|toilet|vanity|bidet|lavatory|basin)",
    "plant": r"plant|ficus|yucca|cactus|bamboo|tree|spathi|lily",
    "prop": r"",
    "belonging": r"",
}


def find(folder: Path) -> list[Asset]:
    libraries = (folder / f"{name}.sh3f" for name in _LICENCES)
    return [asset for path in libraries if path.exists() for asset in _catalogue(path)]


def _catalogue(path: Path) -> list[Asset]:
    with ZipFile(path) as archive:
        text = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        members = {member.filename: member for member in archive.infolist()}
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)", text, re.MULTILINE):
        entries[number][key] = value.strip()
    assets = []
    for entry in entries.values():
        name = entry["model"].lstrip("/")
        width, height, depth = (float(entry[side]) / 100 for side in ("width", "height", "depth"))
        kind = _kind(f"{entry['category']}: {entry['name']}", max(width, height, depth))
        on_a_wall = kind != "prop" and float(entry.get("elevation", 0)) > 0
        if kind and not on_a_wall and members[name].file_size <= _LARGEST_FILE:
            read = partial(_read, path, name, entry.get("modelRotation", "1 0 0 0 1 0 0 0 1"))
            stamp, licence = f"{name} {members[name].CRC}", _LICENCES[path.stem]
            finest = 256 if kind == "prop" else 512
            length, size = members[name].file_size, (width, height, depth)
            assets.append(Asset(name, kind, read, stamp, length, licence, size, finest))
    return assets


def _kind(title: str, longest: float) -> str:
    for kind, pattern in _KINDS.items():
        least, most = KINDS[kind].sizes if kind else (0, np.inf)
        if 0.7 * least <= longest <= 1.1 * most and re.search(pattern, title, re.IGNORECASE):
            return kind
    return ""


def _read(path: Path, name: str, rotation: str) -> list[Piece]:
    with ZipFile(path) as archive:

        def fetch(neighbour: str) -> bytes:
            return archive.read(posixpath.join(posixpath.dirname(name), neighbour))

        pieces, _ = read_exchange(archive.read(name), ".obj", fetch)
    return turned(pieces, np.array(rotation.split(), float).reshape(3, 3))
