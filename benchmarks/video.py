"""Stereo video's frame rate, and what the flicker filter does, on generated fly-throughs."""

import json
import subprocess
import sys
import tempfile
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import playdepth
from benchmarks.tables import print_table
from playdepth.estimators.by_name import DEFAULT_MONO, DEFAULT_STEREO
from playdepth.formats.mp4 import writing_mp4
from playdepth.video.smoothing import FlickerFilter
from playdepth.world.camera_effects import add_noise
from playdepth.world.frames import render_frames
from playdepth.world.settings import Settings

FLIGHTS = ("rooms", 101), ("street", 102)
FRAMES = 24
NOISE = 2.0
"""Sensor noise, in grey levels."""


def flight(scene, seed, size=(640, 480)):
    settings = Settings(
        *size, seed=seed, mix={scene: 1}, views=FRAMES, sequence=True, disparity=(0.06, 0.1)
    )
    return list(render_frames(settings, range(FRAMES)))


def filmed(samples):
    rng = np.random.default_rng(0)
    return [[add_noise(view, NOISE, rng) for view in (s.left, s.right)] for s in samples]


def flicker(samples, errors):
    """How much the error at one surface point changes from frame to frame, on average.

    Points are followed by the true depth and poses, not by the filter's own flow.
    """
    changes = []
    for (before, earlier), (now, error) in pairwise(zip(samples, errors, strict=True)):
        motion = np.linalg.inv(before.pose) @ now.pose
        with np.errstate(invalid="ignore"):
            points = now.camera.unproject(now.depth) @ motion[:3, :3].T + motion[:3, 3]
            source = np.nan_to_num(before.camera.project(points), nan=-9)
            depth, earlier = (
                cv2.remap(each, source, None, cv2.INTER_LINEAR, borderValue=np.nan)
                for each in (before.depth, earlier)
            )
            seen = np.abs(depth / points[..., 2] - 1) < 0.02
        changes.append(np.nanmean(np.abs(error - earlier)[seen]))
    return np.mean(changes)


def errors_of(samples, results):
    """Pixels of disparity for stereo; for one view, log depth after one scale for the shot."""
    pairs = list(zip(samples, results, strict=True))
    if results[0].disparity is not None:
        return [result.disparity - sample.disparity for sample, result in pairs]
    with np.errstate(all="ignore"):
        errors = np.log([result.depth / sample.depth for sample, result in pairs])
    errors[~np.isfinite(errors)] = np.nan
    return errors - np.nanmedian(errors)


def filter_row(name, scene, samples):
    model, smooth = playdepth.load(name), FlickerFilter()
    raw = [
        model.predict(left, right if model.views == 2 else None, sample.rig)
        for sample, (left, right) in zip(samples, filmed(samples), strict=True)
    ]
    before, after = (errors_of(samples, results) for results in (raw, list(map(smooth, raw))))
    flickers = [flicker(samples, errors) for errors in (before, after)]
    means = [np.nanmean(np.abs(errors)) for errors in (before, after)]
    cells = [(f"{a:.3f}", f"{b:.3f}", f"{b / a:.2f}") for a, b in (flickers, means)]
    return f"`{name}`", scene, *cells[0], *cells[1]


def speed_rows(samples):
    """The whole command on 20 seconds of side-by-side H.264, which plays a flight to and fro."""
    frames, rig = [np.hstack(views) for views in filmed(samples)], samples[0].rig
    frames += frames[-2:0:-1]
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "flight.mp4")
        with writing_mp4(video, Fraction(30)) as writer:
            for number in range(600):
                writer.add(frames[number % len(frames)], number / 30)
        command = f"-m playdepth stereo --json --focal {rig.left.fx} --baseline {rig.baseline}"
        for options in "--model sgm", "--model sgm --no-smooth", "--frames 60":
            arguments = [sys.executable, *f"{command} {options}".split(), video, "-o", folder]
            ran = subprocess.run(arguments, capture_output=True, check=True)
            (facts,) = json.loads(ran.stdout)["results"]
            yield f"`{options}`", f"{facts['frames_per_second']:.1f}"


def main():
    flights = {scene: flight(scene, seed) for scene, seed in FLIGHTS}
    print_table(["640x480 stereo video", "frames a second"], speed_rows(flights["rooms"]))
    headings = ["model", "flight", "flicker", "filtered", "ratio", "error", "filtered", "ratio"]
    models = dict.fromkeys(["sgm", DEFAULT_STEREO, DEFAULT_MONO])
    print_table(headings, (filter_row(name, *each) for name in models for each in flights.items()))


if __name__ == "__main__":
    main()
