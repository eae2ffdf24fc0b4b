"""Our own dataset folder: a manifest, and one file a frame.

A frame's number and scene are in its file's name, so the listing of the folder is the index. It
cannot disagree with the frames, whichever process wrote them and whenever that was killed.
"""

import json
import os
import re
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers, draw_splits
from playdepth.datasets.frame_file import read_frame
from playdepth.formats.documents import read_text
from playdepth.runtime.errors import InputError

MANIFEST = "playdepth-dataset.json"
VERSION = 2
FRAMES_PER_FOLDER = 1000
_MAX_SCENE_BYTES = 200
_FRAME_NAME = re.compile(r"([0-9]+)-(.*)\.zip")


class Stored(NamedTuple):
    number: int
    scene: str
    path: str


def read_manifest(folder: Path) -> dict[str, Any]:
    """The dataset's `version`, `settings` and `splits`."""
    path = folder / MANIFEST
    text = read_text(path)
    try:
        manifest = json.loads(text)
        if manifest["version"] <= VERSION:
            splits = {name: int(count) for name, count in manifest["splits"].items()}
            return manifest | {"settings": dict(manifest["settings"]), "splits": splits}
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(f"{path} is damaged ({error!s:.100}). Restore it from a copy.") from error
    raise InputError(
        f"{path} is in format version {manifest['version']}, and this playdepth reads up to "
        f"{VERSION}. Upgrade playdepth."
    )


def frame_path(folder: Path, number: int, scene: str) -> Path:
    label = quote(scene, safe="")
    if len(label) > _MAX_SCENE_BYTES:
        raise InputError(f"The scene name {scene[:40]!r}... is too long for a file. Shorten it.")
    return folder / "frames" / f"{number // FRAMES_PER_FOLDER:04d}" / f"{number:07d}-{label}.zip"


def stored_frames(folder: Path) -> list[Stored]:
    """The finished frames, in order. Drafts are hidden files, which do not match."""
    found = []
    for group in folder.glob("frames/[0-9]*/"):
        with os.scandir(group) as entries:
            for entry in entries:
                if match := _FRAME_NAME.fullmatch(entry.name):
                    found.append(Stored(int(match[1]), unquote(match[2]), entry.path))
    return sorted(found)


def find(folder: Path) -> list[Entry]:
    manifest = read_manifest(folder)
    read = _read_with_normals if manifest["settings"].get("normals") == "from depth" else read_frame
    counts = manifest["splits"]
    ends = dict(zip(counts, accumulate(counts.values()), strict=True))
    stored = stored_frames(folder)
    splits = {} if ends else draw_splits({frame.scene for frame in stored})
    frames = []
    for number, scene, path in stored:
        if scene not in splits:  # a scene goes where its first frame does
            splits[scene] = next((name for name, end in ends.items() if number < end), "train")
        frames.append(Entry(f"{number:07d}", scene, partial(read, path), splits[scene]))
    return frames


def _read_with_normals(path: str, layers: Layers) -> Sample:
    """Capture leaves normals to the reader, because storing them would slow the game."""
    if "normals" not in layers:
        return read_frame(path, layers)
    sample = read_frame(path, {*layers, "depth"})
    if sample.normals is not None or sample.depth is None or sample.camera is None:
        return sample
    from playdepth.geometry.normals import normals_from_depth  # loads Numba

    return replace(sample, normals=normals_from_depth(sample.depth, sample.camera))
