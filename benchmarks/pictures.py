"""The README's picture: Middlebury's Motorcycle (Scharstein et al. 2014), from scikit-image."""

from pathlib import Path

import numpy as np
from skimage.data import stereo_motorcycle

import playdepth
from benchmarks import opencv
from playdepth.formats.images import shrunk, write_image
from playdepth.formats.plots import captioned, colorize, tile, value_range

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def stereo_comparison():
    left, right, truth = stereo_motorcycle()
    truth = np.where(np.isfinite(truth), truth, np.nan).astype(np.float32)
    raw = opencv.sgbm(64).compute(opencv.grey(left), opencv.grey(right)) / np.float32(16)
    maps = {
        "OpenCV SGBM": np.where(raw < 0, np.nan, raw),
        "playdepth": playdepth.predict(left, right).disparity,
        "truth": truth,
    }
    span = value_range(truth)
    panels = {"left view": left} | {name: colorize(each, span) for name, each in maps.items()}
    return tile([captioned(shrunk(each, 480), name) for name, each in panels.items()], columns=4)


if __name__ == "__main__":
    write_image(IMAGES / "stereo.jpg", stereo_comparison())
