"""Writing, reading, opening and checking datasets, beside PNG files and a bare folder listing."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from playdepth.audit import audit
from playdepth.datasets import DatasetWriter, open_dataset, packing, store
from playdepth.world.frames import render_frames
from playdepth.world.settings import Settings

FRAMES = 16
MANY = 200_000


def main():
    cv2.setNumThreads(1)
    samples = list(render_frames(Settings(views=1), range(FRAMES)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [_ours(folder / colour, samples, colour) for colour in ("lossless", "jpeg")]
        headings = "512x384 pair, every layer", "kB", "write, ms", "read, ms", "image and depth, ms"
        print_table(headings, [*rows, _png(samples)])
        dataset = open_dataset(folder / "lossless")
        rows = [("inspect one pair", f"{_each(lambda: audit(dataset))} ms", "")]
        print_table(("job", "time", "listing the folder alone"), [*rows, _many(folder / "many")])


def _seconds(work, repeats=3):
    """The least CPU time, which other programs do not disturb."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _each(work):
    return f"{1000 * _seconds(work) / FRAMES:.1f}"


def _ours(folder, samples, colour):
    with DatasetWriter(folder, colour=colour) as writer:
        write = _each(lambda: list(map(writer.frames.write, range(FRAMES), samples, strict=False)))
    dataset = open_dataset(folder)
    size = sum(path.stat().st_size for path in folder.rglob("*.zip")) // FRAMES // 1000
    light = _each(lambda: [dataset.read(index, {"depth"}) for index in range(FRAMES)])
    return f"ours, {colour} colour", size, write, _each(lambda: list(dataset)), light


def _png(samples):
    """The same integers as PNG, in memory: coding alone, with no files and no conversion."""
    frames = [
        [
            each.left,
            packing.encode_depth(each.depth)[0],
            each.right,
            packing.encode_depth(each.right_depth)[0],
            packing.encode_normals(each.normals).view(np.uint8),
            *(each.occluded.astype(np.uint8), each.classes, each.instances),
        ]
        for each in samples
    ]

    def encode():
        return [[cv2.imencode(".png", layer)[1] for layer in frame] for frame in frames]

    def decode(count):
        return [cv2.imdecode(data, cv2.IMREAD_UNCHANGED) for each in files for data in each[:count]]

    files = encode()
    size = sum(data.size for frame in files for data in frame) // FRAMES // 1000
    return "PNG coding alone", size, _each(encode), *(_each(partial(decode, n)) for n in (None, 2))


def _many(folder):
    """Opening reads no frame, so empty files time the same as real ones."""
    DatasetWriter(folder).close()
    for number in range(MANY):
        path = store.frame_path(folder, number, f"scene-{number // 4}")
        if number % store.FRAMES_PER_FOLDER == 0:
            path.parent.mkdir(parents=True)
        path.touch()
    ours = _seconds(lambda: open_dataset(folder).split("train").shuffled(0), 1)
    floor = _seconds(lambda: list(os.walk(folder)), 1)
    return f"open, split and shuffle {MANY:,} frames", f"{ours:.1f} s", f"{floor:.1f} s"


if __name__ == "__main__":
    main()
