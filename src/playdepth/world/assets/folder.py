"""A user's folder of models, and its manifest."""

import logging
import math
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from playdepth.formats.documents import read_yaml
from playdepth.formats.listing import list_files
from playdepth.runtime.errors import InputError
from playdepth.world.assets.asset import KINDS, MAX_FILE_BYTES, Asset, Piece, UnusableError, turned
from playdepth.world.assets.exchange import SUFFIXES, Z_UP, read_exchange

MANIFEST = "assets.yaml"


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    kind: str = "prop"
    size: float | None = Field(None, gt=0, le=1000)
    licence: str | None = None
    up: Literal["y", "z"] = "y"
    turn: float = 0


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    licence: str = "unstated"
    models: dict[str, _Entry] = {}


def stated_licence(folder: Path) -> str:
    return _read_manifest(folder).licence


def find_models(folder: Path) -> list[Asset]:
    paths = list(filter(Path.is_file, list_files(folder, SUFFIXES, recursive=True)))
    if not paths:
        raise InputError(f"{folder} holds no model. Give a folder of {', '.join(SUFFIXES)} files.")
    names = [PurePosixPath(path.relative_to(folder).as_posix()) for path in paths]
    manifest = _read_manifest(folder)
    entries: dict[PurePosixPath, dict[str, Any]] = {name: {} for name in names}
    for pattern, entry in manifest.models.items():
        matches = [name for name in names if str(name) == pattern or name.full_match(pattern)]
        if not matches:
            raise InputError(f"{folder / MANIFEST} names {pattern}, which matches no model there.")
        if entry.kind not in KINDS:
            raise InputError(
                f"{folder / MANIFEST} gives {pattern} the kind {entry.kind!r}. "
                f"Choose from {', '.join(KINDS)}."
            )
        for name in matches:
            entries[name] |= entry.model_dump(exclude_unset=True)
    stamps = {parent: _stamp(parent) for parent in {path.parent for path in paths}}
    assets = []
    for name, path in zip(names, paths, strict=True):
        entry = _Entry(**entries[name])
        stamp = f"{path.absolute()} {entry.up} {entry.turn} {stamps[path.parent]}"
        read, licence = partial(_read, path, entry), entry.licence or manifest.licence
        length = path.stat().st_size
        assets.append(Asset(str(name), entry.kind, read, stamp, length, licence, entry.size))
    return assets


def _read_manifest(folder: Path) -> _Manifest:
    path = folder / MANIFEST
    try:
        return _Manifest(**read_yaml(path)) if path.exists() else _Manifest()
    except ValidationError as error:
        first = error.errors()[0]
        where = ": ".join(map(str, first["loc"]))
        raise InputError(f"{path} is wrong at {where}. {first['msg']}.") from None


def _stamp(folder: Path) -> int:
    """A model may name any file in or under its folder, so a change to any of them counts."""
    stats = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum(hash((stat.st_mtime_ns, stat.st_size)) for stat in stats)


def _fetch(folder: Path, name: str) -> bytes:
    """A file in or under the folder, once links are followed."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise FileNotFoundError(name)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnusableError(f"has a file above {MAX_FILE_BYTES // 10**6} MB")
    return path.read_bytes()


def _read(path: Path, entry: _Entry) -> list[Piece]:
    path = path.resolve()  # the user may have linked it in from elsewhere
    fetch = partial(_fetch, path.parent)
    if not (data := fetch(path.name)):
        raise UnusableError("is empty")
    cos, sin = math.cos(math.radians(entry.turn)), math.sin(math.radians(entry.turn))
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    pieces, missing = read_exchange(data, path.suffix.lower(), fetch)
    for name in dict.fromkeys(missing):
        warning = "%s is drawn without %.80s, which is not in its folder."
        logging.getLogger(__name__).warning(warning, path, name)
    return turned(pieces, turn @ Z_UP if entry.up == "z" else turn)
