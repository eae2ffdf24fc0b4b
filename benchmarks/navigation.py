"""The ground and the scan, against the truth of generated scenes with a robot's camera."""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

import playdepth
from benchmarks.tables import milliseconds, print_table
from playdepth.navigation.ground import Ground
from playdepth.navigation.obstacles import HEIGHTS
from playdepth.navigation.scan import ANGLE_STEP
from playdepth.world.frames import render_frames
from playdepth.world.labels import Label
from playdepth.world.settings import PRESETS

MODELS = "sgm", "refined"
RANGE, TALL = 4.0, 0.10
GROUND_CLASSES = Label.FLOOR, Label.ROAD, Label.PAVEMENT, Label.TERRAIN

# Each row: what is counted, and among what.
ROWS = {
    "scenes with the ground within 2 cm and 1°": ("ground", "scenes"),
    "obstacles in the scan": ("found", "obstacles"),
    "the same, of those that both cameras see": ("shared found", "shared"),
    "free bearings with a false obstacle": ("false", "free"),
    "free bearings left unknown": ("free unknown", "free"),
    "blocked bearings left unknown": ("blocked unknown", "blocked"),
    "blocked bearings given a farther obstacle": ("overshot", "blocked"),
    "blocked bearings called clear": ("blocked clear", "blocked"),
}


def true_ground(sample):
    """Level, at the median height of the floor, road and pavement in view."""
    up = sample.pose[1, :3]
    points = sample.camera.unproject(sample.depth)[np.isin(sample.classes, GROUND_CLASSES)]
    return Ground(up, -float(np.median(points @ up))) if len(points) else None


def true_scan(sample, ground, angles, lowest):
    """On each bearing, the range of the nearest point above `lowest`, and its pixel."""
    x, y, z = ground.level(sample.camera.unproject(sample.depth)).reshape(-1, 3).T
    distance, bearing = np.hypot(x, y), np.rint((np.arctan2(y, x) - angles[0]) / ANGLE_STEP)
    in_scan = (bearing >= 0) & (bearing < len(angles))
    pixels = np.flatnonzero(in_scan & (z > lowest) & (z < HEIGHTS[1]))
    pixels = pixels[np.argsort(-distance[pixels])]
    nearest = np.full(len(angles), -1)
    nearest[bearing[pixels].astype(int)] = pixels
    return np.where(nearest < 0, np.inf, distance[nearest]), nearest


def tally(sample, scan):
    counts = Counter(scenes=1)
    if (truth := true_ground(sample)) is None:
        return counts
    if scan.ground is not None:
        turn = np.degrees(np.arccos(min(scan.ground.normal @ truth.normal, 1)))
        counts["ground"] = int(abs(scan.ground.height - truth.height) <= 0.02 and turn <= 1)

    tall, pixels = true_scan(sample, truth, scan.angles, TALL)
    low, _ = true_scan(sample, truth, scan.angles, HEIGHTS[0] - 0.01)
    blocked, slack = tall < RANGE, 0.05 + 0.1 * np.minimum(tall, RANGE)
    reported = blocked & (scan.ranges <= tall + slack) & (scan.ranges >= low - slack)
    things = sample.instances.flat[pixels] * np.int64(256) + sample.classes.flat[pixels]
    for thing in np.unique(things[blocked]):
        own = blocked & (things == thing)
        found, shared = int(reported[own].any()), int(not sample.occluded.flat[pixels[own]].all())
        counts.update({"obstacles": 1, "found": found})
        counts.update({"shared": shared, "shared found": shared * found})
    # Matching widens an object by a few pixels, so a free bearing has free neighbours.
    free = np.convolve(low < 1.1 * RANGE, np.ones(3), "same") == 0
    bearings = {
        "free": free,
        "false": free & (scan.ranges < RANGE),
        "free unknown": free & np.isnan(scan.ranges),
        "blocked": blocked,
        "blocked unknown": blocked & np.isnan(scan.ranges),
        "overshot": blocked & np.isfinite(scan.ranges) & (scan.ranges > tall + slack),
        "blocked clear": blocked & np.isposinf(scan.ranges),
    }
    counts.update({name: int(np.count_nonzero(mask)) for name, mask in bearings.items()})
    return counts


def main(scenes=200):
    settings = replace(PRESETS["robot"].settings, width=640, height=480, views=1, seed=500)
    models = {name: playdepth.load(name) for name in MODELS}
    totals = {name: Counter() for name in MODELS}
    rng = np.random.default_rng(0)
    for sample in render_frames(settings, range(scenes)):
        views = np.array([sample.left, sample.right])
        left, right = np.rint(rng.normal(views, 1.5)).clip(0, 255).astype(np.uint8)
        for name, model in models.items():
            result = model.predict(left, right, sample.rig)
            totals[name].update(tally(sample, result.scan()))
    rows = [
        [row, *(f"{totals[name][part] / totals[name][whole]:.1%}" for name in MODELS)]
        for row, (part, whole) in ROWS.items()
    ]
    print_table([f"{scenes} scenes, {totals['sgm']['obstacles']} obstacles", *MODELS], rows)
    steps = "ground", "scan", "occupancy"
    times = [f"{milliseconds(getattr(result, step)):.1f}" for step in steps]
    print_table(["640x480", *steps], [["ms", *times]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
