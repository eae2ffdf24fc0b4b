"""WebDataset shards as playdepth exports them: <split>-000000.tar, with every layer of a frame.

A frame's files share the name before the first dot, as the format asks: 0000007.json, then
0000007.left.png, 0000007.depth.npy and so on.
"""

import io
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import LAYERS, Entry, Layers
from playdepth.datasets.frame_file import plain, sample_facts, sample_fields
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.maps import NPY_DAMAGE
from playdepth.formats.png import write_png
from playdepth.runtime.errors import InputError

_MEMBER = re.compile(r"(\d{7})\.(json|\w+\.png|\w+\.npy)")
_DAMAGE = (*NPY_DAMAGE, LookupError, MemoryError, tarfile.TarError, cv2.error)

type _Members = dict[str, tuple[int, int]]
"""Where each of a frame's files starts in its shard, and its size, by the name after the dot."""


def find(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"(train|validation|test)-\d{6}\.tar"):
        shard = Path(match.string)
        for key, members in _list(shard).items():
            yield Entry(f"{folder}/{key}", key, partial(_load, shard, members), match[1].lower())


def write(folder: Path, place: assemble.Place, sample: Sample) -> None:
    key = f"{place.number:07d}"
    facts = sample_facts(sample) | {"name": sample.name, "benchmark": sample.benchmark}
    (folder / f"{key}.json").write_text(json.dumps(facts, default=plain), encoding="utf-8")
    for layer in "left", *LAYERS:
        if (array := getattr(sample, layer)) is None:
            continue
        if layer in ("left", "right"):
            write_png(folder / f"{key}.{layer}.png", array)
        else:
            np.save(folder / f"{key}.{layer}.npy", array)


def pack(folder: Path, name: str) -> None:
    """Put the files in `folder` into one shard, in their place. It holds no times or owners."""
    paths = sorted(folder.iterdir())
    with tarfile.open(folder / f"{name}.tar", "w") as shard:
        for path in paths:
            member = tarfile.TarInfo(path.name)
            member.size = path.stat().st_size
            with path.open("rb") as file:
                shard.addfile(member, file)
            path.unlink()


def _list(shard: Path) -> dict[str, _Members]:
    """Empty for someone else's shard."""
    frames: dict[str, _Members] = defaultdict(dict)
    try:
        with tarfile.open(shard, "r:") as archive:
            for member in archive:
                if not (match := _MEMBER.fullmatch(member.name)):
                    return {}
                frames[match[1]][match[2]] = member.offset_data, member.size
    except tarfile.TarError as error:
        raise InputError(f"{shard} is damaged ({error}). Copy it again.") from error
    return {key: members for key, members in frames.items() if "left.png" in members}


def _load(shard: Path, members: _Members, layers: Layers) -> Sample:
    def read(name: str) -> bytes:
        start, size = members[name]
        file.seek(start)
        return file.read(size)

    def decode(name: str) -> np.ndarray:
        if name.endswith(".npy"):
            return np.load(io.BytesIO(read(name)))
        if (
            image := cv2.imdecode(np.frombuffer(read(name), np.uint8), cv2.IMREAD_COLOR_RGB)
        ) is None:
            raise ValueError(f"{name} is not a PNG image")
        return image

    try:
        with shard.open("rb") as file:
            facts = json.loads(read("json"))
            names = {name.partition(".")[0]: name for name in members}
            arrays: dict[str, Any] = {
                layer: decode(names[layer]) for layer in names.keys() & {"left", *layers}
            }
            return Sample(**arrays, **sample_fields(facts), benchmark=facts["benchmark"])
    except _DAMAGE as error:
        raise InputError(f"{shard} is damaged ({error!s:.100}). Copy it again.") from error
