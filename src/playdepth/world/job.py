"""Rendering a dataset: on every core or on a cluster, resuming whatever is already there."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple

from playdepth.datasets.frame_file import Colour
from playdepth.datasets.writer import DatasetWriter, FrameWriter
from playdepth.runtime import runner
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import core_count
from playdepth.world.settings import Settings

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
    recorded = {"source": "world", **settings.to_dict(), "colour": colour}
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


def _batches(indices: list[int], frames_per_scene: int) -> Iterator[list[int]]:
    """A batch stays within one scene, which is then built once."""
    for _, group in groupby(indices, lambda index: index // frames_per_scene):
        scene = list(group)
        yield from (scene[start : start + _BATCH] for start in range(0, len(scene), _BATCH))


def _render(settings: Settings, frames: FrameWriter, indices: list[int]) -> None:
    from playdepth.world.frames import render_frames  # only workers pay for loading Numba

    for index, sample in zip(indices, render_frames(settings, indices), strict=True):
        frames.write(index, sample)
