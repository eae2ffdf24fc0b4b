"""Our stereo models beside OpenCV's SGBM: errors on real pairs, time, and memory."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

import playdepth
from benchmarks import opencv
from benchmarks.tables import DATA, print_table

SETS = {
    "Middlebury Q": ("middlebury/MiddEval3", "bad-2"),
    "ETH3D": ("eth3d", "bad-1"),
    "KITTI 2015": ("kitti2015", "D1"),
}
OWN_RANGE = "own range"
"""Our models find the range, as they do for the table of errors. SGBM searches 64 disparities."""
SIZES = (
    (320, 240, 64),
    (640, 480, 64),
    (741, 500, 64),
    (741, 500, OWN_RANGE),
    (1280, 720, 128),
    (1920, 1080, 256),
)
MODELS = ("ssd", "sgm", "refined")


def motorcycle(width, height):
    return [
        cv2.resize(v, (width, height), interpolation=cv2.INTER_AREA)
        for v in stereo_motorcycle()[:2]
    ]


def race(calls, seconds=3.0):
    """Each call's median milliseconds. They take turns, so that a slow spell hits them all."""
    times = {name: [] for name in calls}
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or min(map(len, times.values())) < 5:
        for name, call in calls.items():
            call()  # the others have just emptied the caches
            start = time.perf_counter()
            call()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: median(each) for name, each in times.items()}


def speeds(models):
    """Milliseconds for each size. Ours is all of `predict`, and SGBM's is `compute` on grey."""
    times = {}
    for width, height, count in SIZES:
        pair = motorcycle(width, height)
        given = {} if count == OWN_RANGE else {"min_disparity": 0, "max_disparity": count - 1}
        peer = opencv.sgbm(64 if count == OWN_RANGE else count)
        calls = {"SGBM": partial(peer.compute, *map(opencv.grey, pair))}
        for name in models:
            calls[name] = partial(playdepth.load(name, **given).predict, *pair)
        times[width, height, count] = race(calls)
    return times


def speed_rows(times):
    for (width, height, count), each in times.items():
        peer = each["SGBM"]
        ours = (f"{ms:.1f} ms ({ms / peer:.2f}x)" for name, ms in each.items() if name != "SGBM")
        yield f"{width}x{height}, {count}", f"{peer:.1f} ms", *ours


def range_finding_cost(samples):
    """The time of `sgm` finding its own range, over its time when given the true one."""
    automatic, given = 0, 0
    for sample in samples:
        told = playdepth.load("sgm", max_disparity=int(np.nanmax(sample.disparity)) + 1)
        models = {"automatic": playdepth.load("sgm"), "given": told}
        calls = {
            k: partial(model.predict, sample.left, sample.right) for k, model in models.items()
        }
        times = race(calls, seconds=0)
        automatic, given = automatic + times["automatic"], given + times["given"]
    return automatic / given


def confidence_figures(model, samples, metric):
    """The share of bad pixels in an image's least confident fifth; and, over the pixels above
    0.9, their share of the image and how many are right."""
    removed, covered, right = [], [], []
    for sample in samples:
        result = model.predict(sample.left, sample.right)
        scored = np.isfinite(sample.disparity)
        if sample.occluded is not None:
            scored &= ~sample.occluded
        truth, confidence = sample.disparity[scored], result.confidence[scored]
        limit = (
            np.maximum(3, 0.05 * truth) if metric == "D1" else float(metric.removeprefix("bad-"))
        )
        bad = ~(np.abs(result.disparity[scored] - truth) <= limit)
        if bad.any():
            removed.append(bad[np.argsort(confidence)[: len(bad) // 5]].sum() / bad.sum())
        covered.append(np.mean(confidence > 0.9))
        right.append(~bad[confidence > 0.9])
    return mean(removed), mean(covered), np.concatenate(right).mean()


def large_pair(name):
    """Seconds and peak gigabytes of a whole process, for 24 megapixels and 800 disparities."""
    model, pair = playdepth.load(name, max_disparity=799), motorcycle(6000, 4000)
    start = time.perf_counter()
    model.predict(*pair)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def plot(times, errors, path):
    from matplotlib.figure import Figure

    figure = Figure((6, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for (dataset, (_, metric)), marker in zip(SETS.items(), "os^", strict=True):
        values = [errors[name][dataset][metric] for name in times]
        axes.scatter(list(times.values()), values, marker=marker, label=f"{dataset}, {metric}")
    for name, ms in times.items():
        middle = median(errors[name][dataset][metric] for dataset, (_, metric) in SETS.items())
        axes.annotate(name, (ms, middle), (9, -3), textcoords="offset points")
    axes.set(xscale="log", yscale="log", xlabel="milliseconds at 741x500", ylabel="bad pixels, %")
    axes.margins(x=0.15)
    axes.set_xticks(ticks := [5, 10, 20, 50, 100], map(str, ticks))
    axes.set_yticks(ticks := [3, 5, 10, 20, 50], map(str, ticks))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path)


def main(models=MODELS, picture=None):
    times = speeds(models)
    print_table(("size, disparities", "SGBM", *models), speed_rows(times))

    rows = []
    for name in (name for name in models if name != "ssd"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, gigabytes = process.submit(large_pair, name).result()
        rows.append((name, f"{seconds:.1f} s", f"{gigabytes:.2f} GB"))
    print_table(("6000x4000, 800", "time", "peak memory"), rows)

    if not DATA.is_dir():
        print(f"The tables of errors need the real pairs in {DATA}.")
        return
    sets = {name: list(playdepth.open_dataset(DATA / folder)) for name, (folder, _) in SETS.items()}
    errors = {name: {} for name in ("SGBM", *models)}
    rows = []
    for dataset, samples in sets.items():
        for name, scores in errors.items():
            model = opencv.BestCase(samples) if name == "SGBM" else name
            scores[dataset] = playdepth.evaluate(model, samples).scores
        for metric in (SETS[dataset][1], "bad-0.5", "EPE"):
            rows.append((dataset, metric, *(f"{e[dataset][metric]:.2f}" for e in errors.values())))
    print_table(("set", "metric", *errors), rows)

    rows = []
    for name in (name for name in models if name != "ssd"):
        for dataset, samples in sets.items():
            figures = confidence_figures(playdepth.load(name), samples, SETS[dataset][1])
            rows.append((name, dataset, *(f"{100 * share:.1f}%" for share in figures)))
    headings = ("errors in the least confident fifth", "pixels above 0.9", "of which right")
    print_table(("model", "set", *headings), rows)

    costs = [(name, f"{range_finding_cost(each) - 1:+.0%}") for name, each in sets.items()]
    print_table(("set", "time of `sgm` with no range, against the true range"), costs)
    if picture:
        plot(times[741, 500, 64], errors, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--plot", type=Path, help="write error against time to this PNG")
    arguments = parser.parse_args()
    main(arguments.models, arguments.plot)
