"""Synthesised views against rendered ones, how much a mesh covers, and a parallax clip's time."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import playdepth
from benchmarks.tables import DATA, milliseconds, print_table
from playdepth.formats.images import read_image, write_image
from playdepth.views.scenery import scenery
from playdepth.world.frames import render_frame
from playdepth.world.settings import Settings
from tests.views.drawing import draw

SCENES = "rooms", "street", "nature", "closeup", "floating"
PAIRS = 8
ORBITS = (10, 0), (-10, 0), (0, 10), (0, -10)


def psnr(view, truth, where):
    return 10 * np.log10(255**2 / np.mean((view[where].astype(float) - truth[where]) ** 2))


def score(sample):
    """PSNR of our right view, and of the left one looked up with the right view's true depth."""
    rig = sample.rig
    result = playdepth.Prediction.from_depth(sample.left, sample.depth, "metric", camera=rig.left)
    rows, columns = np.indices(sample.depth.shape, np.float32)
    disparity = np.float32(rig.left.fx * rig.baseline) / sample.right_depth
    columns += disparity
    there = cv2.remap(sample.disparity, columns, rows, cv2.INTER_NEAREST, borderValue=-9)
    both = np.abs(there - disparity) < 1
    ideal = cv2.remap(sample.left, columns, rows, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    view = result.view(right=rig.baseline)
    window = np.ones((5, 5), np.uint8)
    smooth = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, window) < 1
    inner = smooth & (cv2.erode(both.view(np.uint8), window) > 0)
    cases = (view, both), (ideal, both), (view, inner), (view, np.ones_like(both))
    return [psnr(picture, sample.right, where) for picture, where in cases]


def right_views():
    for scene in SCENES:
        settings = Settings(mix={scene: 1}, views=1)
        scores = np.array([score(render_frame(settings, index)) for index in range(PAIRS)])
        yield scene, *(f"{each:.1f}" for each in (*scores.mean(axis=0), scores[:, 0].min()))


def coverage(result):
    """The share of the picture that is drawn: head on, and after the worst orbit."""
    parts = scenery(result)
    pivot = np.median(result.depth[np.isfinite(result.depth)])
    for meshes in (
        parts.values(),
        [parts[name] for name in parts if name != "backdrop"],
        [result.mesh()],
    ):
        for orbits in [(0, 0)], ORBITS:
            yield min(draw(meshes, *orbit, pivot)[1].mean() for orbit in orbits)


def clip_seconds(photo):
    with tempfile.TemporaryDirectory() as folder:
        write_image(path := Path(folder, "a.jpg"), cv2.resize(read_image(photo), (1920, 1080)))
        command = [sys.executable, "-m", "playdepth", "mono", path, "--save", "parallax.mp4"]
        run = partial(subprocess.run, [*command, "-o", folder], check=True, capture_output=True)
        return milliseconds(run) / 1000


def main() -> None:
    headings = "both see", "plain look-up", "off outlines", "all pixels", "both see, worst pair"
    print_table(["PSNR, dB", *headings], right_views())
    photos = sorted((DATA / "photos").glob("*.*g"))
    model, shares = playdepth.load("dino"), {False: [], True: []}
    for result in map(model.predict, photos):
        shares[bool(np.isinf(result.depth).any())].append(list(coverage(result)))
    worst = np.hstack([np.min(each, axis=0).reshape(-1, 2) for each in shares.values()])
    rows = zip(("`mesh.glb`", "less its backdrop", "`--no-fill`"), worst, strict=True)
    print_table(
        ["covered, at worst", "no sky: own camera", "10 degrees", "sky: own camera", "10 degrees"],
        ([name, *(f"{share:.2%}" for share in row)] for name, row in rows),
    )
    clip = f"{clip_seconds(photos[0]):.1f}"
    print_table(["whole command", "seconds"], [["`parallax.mp4`, 5 s of 1920x1080", clip]])


if __name__ == "__main__":
    main()
