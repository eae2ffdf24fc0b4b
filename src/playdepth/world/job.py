"""Rendering a dataset: on every core or on a cluster, resuming whatever is already there."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from playdepth.datasets import store
from playdepth.datasets.frame_file import Colour
from playdepth.datasets.writer import DatasetWriter, FrameWriter
from playdepth.runtime import runner
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import core_count
from playdepth.world.settings import Settings

EDITION = 2
"""Raise it in any release whose frames differ for the same settings."""
MAX_COUNT = 10_000_000
_BATCH = 24
"""The most frames of one scene that a worker takes at once."""


class Generated(NamedTuple):
    rendered: int
    resumed: int
    """Frames that an earlier run had stored."""


def generate(
    folder: str | os.PathLike[str],
    count: int,
    settings: Settings | None = None,
    *,
    splits: Mapping[str, int] | None = None,
    colour: Colour = "lossless",
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Generated:
    """Store frames 0 to `count` - 1. Each is the same whoever renders it, and whenever."""
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"The count must be 1 to {MAX_COUNT:,}, not {count}.")
    ray = None if ray is None else runner.cluster_address(ray)
    settings = settings or Settings()
    _refuse_another_world(Path(folder))
    recorded = {"source": "world", "world": EDITION, **settings.to_dict(), "colour": colour}
    # Model cards repeat these settings, so they name the art but not where it was.
    recorded = {
        key: recorded[key] for key in recorded if key not in ("packs", "assets", "textures")
    }
    recorded["art"] = _checked_art(settings)
    with DatasetWriter(folder, recorded, colour=colour, splits=splits) as writer:
        missing = [index for index in range(count) if index not in writer.done]
        done = count - len(missing)
        batches = list(_batches(missing, settings.frames_per_scene))
        if ray is None:
            workers = min(core_count() if workers is None else workers, len(batches))
        work = partial(_render, settings, writer.frames)
        for batch, _ in runner.run(work, batches, workers=workers, ray=ray) if batches else ():
            done += len(batch)
            if progress:
                progress(done, count)
    return Generated(len(missing), count - len(missing))


def _refuse_another_world(folder: Path) -> None:
    if (folder / store.MANIFEST).exists() and store.stored_frames(folder):
        before = store.read_manifest(folder)["settings"]
        if before.get("source") == "world" and before.get("world", 1) != EDITION:
            raise InputError(
                f"{folder} was begun by a playdepth whose world draws other frames. It can still "
                "be read and trained on. For more frames, choose another folder."
            )


def _checked_art(settings: Settings) -> list[dict[str, Any]]:
    """The credits of the models and photos. It reads the user's models, to name bad ones."""
    if not (settings.packs or settings.assets or settings.textures):
        return []
    from playdepth.world.assets.library import open_library

    open_library.cache_clear()  # files may have changed since an earlier job
    library = open_library(settings.packs, settings.assets, settings.textures)
    library.check()
    return library.credits


def _batches(indices: list[int], frames_per_scene: int) -> Iterator[list[int]]:
    """A batch stays within one scene, which is then built once."""
    for _, group in groupby(indices, lambda index: index // frames_per_scene):
        scene = list(group)
        yield from (scene[start : start + _BATCH] for start in range(0, len(scene), _BATCH))


def _render(settings: Settings, frames: FrameWriter, indices: list[int]) -> None:
    from playdepth.world.frames import render_frames  # only workers pay for loading Numba

    for index, sample in zip(indices, render_frames(settings, indices), strict=True):
        frames.write(index, sample)
