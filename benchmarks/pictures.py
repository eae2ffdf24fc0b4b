"""The docs' pictures, all of generated scenes that no model was trained on."""

from pathlib import Path

import numpy as np

import playdepth
from benchmarks import opencv
from playdepth.formats.images import write_image
from playdepth.formats.plots import captioned, colorize, colorize_depth, tile, value_range
from playdepth.world.camera_effects import add_noise
from playdepth.world.frames import render_frame
from playdepth.world.settings import Settings

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
# Each kind of scene, and the frame of it to show.
FRAMES = {
    "bedroom": 1,
    "kitchen": 0,
    "office": 0,
    "living": 2,
    "dining": 0,
    "bathroom": 2,
    "shop": 2,
    "classroom": 1,
    "street": 0,
    "nature": 3,
    "closeup": 0,
    "floating": 2,
}


def frame(kind, width, **settings):
    daylight = {"hours": (8, 17), "weathers": {"sunny": 1}}
    chosen = Settings(width, width * 3 // 4, 11, mix={kind: 1}, views=1, **daylight, **settings)
    return render_frame(chosen, FRAMES[kind])


def world_sheet():
    samples = {kind: frame(kind, 256, stereo=False) for kind in FRAMES}
    pairs = [captioned(np.hstack([s.left, colorize_depth(s.depth)]), k) for k, s in samples.items()]
    return tile(pairs, columns=3)


def stereo_comparison():
    sample, rng = frame("classroom", 640, disparity=(0.09, 0.09)), np.random.default_rng(0)
    left, right = (add_noise(view, 1, rng) for view in (sample.left, sample.right))
    raw = opencv.sgbm(64).compute(opencv.grey(left), opencv.grey(right)) / np.float32(16)
    maps = {
        "OpenCV SGBM": np.where(raw < 0, np.nan, raw),
        "playdepth": playdepth.predict(left, right).disparity,
        "truth": sample.disparity,
    }
    span = value_range(sample.disparity)
    panels = [captioned(colorize(values, span), name) for name, values in maps.items()]
    return tile([captioned(left, "left view of a generated pair"), *panels], columns=4)


if __name__ == "__main__":
    write_image(IMAGES / "world.jpg", world_sheet())
    write_image(IMAGES / "stereo.jpg", stereo_comparison())
