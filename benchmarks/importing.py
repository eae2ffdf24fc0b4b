"""Importing each format of dump, beside only decoding its files and storing the frames."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import OpenEXR

from benchmarks.frames import SIZES, size_headings, street
from benchmarks.tables import milliseconds, print_table
from playdepth import Sample
from playdepth.capture.importers.run import import_dumps
from playdepth.datasets import DatasetWriter
from playdepth.formats import maps
from playdepth.formats.images import write_image
from playdepth.runtime.threads import for_each

FRAMES = 6
NEAR = 0.15


def write_carla(path, depth):
    code = np.rint(np.minimum(depth / 1000, 1) * (2**24 - 1)).astype("<u4")
    write_image(path, code[..., None].view(np.uint8)[..., :3].copy())


def write_reshade(path, depth):
    stored = 1 - NEAR / depth
    maps.write_exr(path, stored / (1000 - 999 * stored))


def read_with_opencv(path):
    return cv2.imread(path, cv2.IMREAD_UNCHANGED)


# The depth file's suffix, its writer, its bare decoder, and the importer's options.
FORMATS = {
    "gtav": (".tiff", lambda path, z: cv2.imwrite(path, NEAR / z), read_with_opencv, {}),
    "reshade": (".exr", write_reshade, OpenEXR.File, {"near": NEAR}),
    "carla": (".png", write_carla, read_with_opencv, {}),
    "airsim": (".npy", np.save, np.load, {"distance": "ray"}),
    "raw": (".npy", lambda path, z: np.save(path, NEAR / z), np.load, {"near": NEAR}),
}


def times(name, sample):
    suffix, write, decode, options = FORMATS[name]
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as outputs:
        for index in range(FRAMES):
            write_image(Path(source, f"{index}.png"), sample.left)
            write(Path(source, f"{index}-depth{suffix}"), sample.depth)

        def store(writer, index):
            decode(f"{source}/{index}-depth{suffix}")
            writer.write(index, Sample(cv2.imread(f"{source}/{index}.png"), depth=sample.depth))

        def floor():
            with DatasetWriter(tempfile.mkdtemp(dir=outputs)) as writer:
                for_each(partial(store, writer), range(FRAMES))

        def ours():
            import_dumps(name, source, tempfile.mkdtemp(dir=outputs), **options)

        return [f"{milliseconds(work) / FRAMES:.0f}" for work in (ours, floor)]


def main():
    rows = (
        [f"`{name}`", *(cell for size in SIZES for cell in times(name, street(*size)))]
        for name in FORMATS
    )
    print_table(["ms a frame", *size_headings("floor")], rows)


if __name__ == "__main__":
    main()
