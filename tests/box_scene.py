"""A box in front of a wall, whose every depth is known, and the files that cameras make of it."""

import sys
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np

from playdepth import Camera, Kind, Prediction, Rig
from playdepth.cli import main
from playdepth.formats.images import write_image
from playdepth.mono.pipeline import Estimate, MonoEstimator

WIDTH, HEIGHT = 160, 120
FOCAL, BASELINE = 200.0, 0.1
WALL, BOX = 5, 10
"""Disparities: the wall is 4 m away and the box 2 m."""
BOX_AREA = np.s_[40:80, 60:110]
CAMERA = Camera(FOCAL, FOCAL, (WIDTH - 1) / 2, (HEIGHT - 1) / 2, WIDTH, HEIGHT)
RIG = Rig.parallel(CAMERA, BASELINE)
METRES = ("--focal", FOCAL, "--baseline", BASELINE)
CALIBRATION = (
    "cam0=[200 0 79.5; 0 200 59.5; 0 0 1]\ncam1=[200 0 79.5; 0 200 59.5; 0 0 1]\n"
    "doffs=0\nbaseline=100\nwidth=160\nheight=120\n"
)


def texture(seed, width, height):
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(rng.random((height // cell, width // cell, 3)), (width, height))
        for cell in (2, 5, 16)
    ]
    return np.clip((np.mean(layers, axis=0) - 0.5) * 500 + 128, 0, 255).astype(np.uint8)


def pair(*, seed=0, pan=0, box=BOX, wall=WALL):
    """The left and right views, with the wall's picture moved `pan` pixels to the left."""
    paper, lid = texture(seed, WIDTH + 100, HEIGHT), texture(seed + 100, 50, 40)
    left, right = (paper[:, pan + d : pan + d + WIDTH].copy() for d in (0, wall))
    left[BOX_AREA] = right[40:80, 60 - box : 110 - box] = lid
    return left, right


def exact():
    """The prediction of a perfect stereo model."""
    disparity = np.full((HEIGHT, WIDTH), WALL, np.float32)
    disparity[BOX_AREA] = BOX
    ones = np.ones_like(disparity)
    depth = RIG.depth(disparity)
    return Prediction(
        pair()[0], depth, Kind.METRIC, ones, ones > 0, disparity, ones < 0, CAMERA, RIG
    )


class Ramp(MonoEstimator):
    """A single-image model that sees sky at the top, and then depth from 2 down to 1."""

    name, kind = "ramp", Kind.SCALE

    def estimate(self, image, camera):
        height, width = image.shape[:2]
        depth = np.tile(np.linspace(2, 1, height, dtype=np.float32)[:, None], (1, width))
        depth[: height // 10] = np.inf
        return Estimate(depth, np.ones_like(depth))


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_image(path, image)
    return path


def write_pair(folder, **scene):
    names = "left.png", "right.png"
    return [write(folder / name, view) for name, view in zip(names, pair(**scene), strict=True)]


def write_video(target, frames, *, rate=30, rotation=0, container=None):
    import av

    with av.open(target, "w", format=container) as file:
        stream = file.add_stream("h264", Fraction(rate))
        stream.codec_context.options = {"crf": "12", "preset": "ultrafast", "tune": "zerolatency"}
        if rotation:
            stream.set_display_rotation(rotation)
        for number, frame in enumerate(frames):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))))
        file.mux(stream.encode())
    return target


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(capfd, *arguments):
    """`playdepth ARGUMENTS` in this process, with what a shell would see of it."""
    before, sys.argv = sys.argv, ["playdepth", *map(str, arguments)]
    try:
        main()
    except SystemExit as stop:
        code = stop.code or 0
    finally:
        sys.argv = before
    out, err = capfd.readouterr()
    return Ran(1, out, err + code) if isinstance(code, str) else Ran(code, out, err)
