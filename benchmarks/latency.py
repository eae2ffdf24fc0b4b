"""Each frame's time in a live stream with drift, glitches and darkness, and its steadiness."""

import argparse
import time
from itertools import pairwise

import numpy as np

import playdepth
from benchmarks.robustness import drifted
from benchmarks.stereo import motorcycle
from benchmarks.tables import DATA, print_table

SIZE = 640, 480
RATES = {"sgm": 30, "refined": 8}
"""The camera's frames a second. Each model's stream lasts as long."""
SCRIPT = (
    ("clean", 2), ("swapped", 0), ("clean", 1), ("drift", 0), ("clean", 1), ("drift", 4),
    ("clean", 3), ("dark", 3), ("clean", 1), ("torn", 0), ("clean", 1), ("black", 1),
    ("clean", 1), ("identical", 0), ("clean", 1), ("torn", 0.2), ("clean", 1),
)  # fmt: skip
"""What the camera gives, and for how many seconds. Zero is a single frame."""


def footage():
    """Four frames of each kind, which differ by sensor noise."""
    rng = np.random.default_rng(0)
    left, right = motorcycle(*SIZE)
    kinds = {
        "clean": (left, right, 2),
        "drift": (left, drifted(right), 2),
        "swapped": (right, left, 2),
        "torn": (left, np.roll(right, SIZE[1] // 3, axis=0), 2),
        "dark": (left * 0 + 12, right * 0 + 12, 6),
        "black": (left * 0, right * 0, 0),
    }

    def filmed(view, noise):
        return (view + rng.normal(0, noise, view.shape)).clip(0, 255).astype(np.uint8)

    frames = {
        kind: [(filmed(first, noise), filmed(second, noise)) for _ in range(4)]
        for kind, (first, second, noise) in kinds.items()
    }
    return frames | {"identical": [(left, left)] * 4}


def play(predict, frames, rate, clock):
    """Each frame's kind, milliseconds and notes. Frames come at the camera's pace."""
    kinds = [kind for kind, seconds in SCRIPT for _ in range(max(1, round(seconds * rate)))]
    for number, kind in enumerate(kinds):
        due, start = time.perf_counter() + 1 / rate, clock()
        result = predict(*frames[kind][number % 4])
        yield kind, 1000 * (clock() - start), {note.code for note in result.notes}
        time.sleep(max(0, due - time.perf_counter()))


def latency_row(name, frames, cpu):
    model = playdepth.load(name, threads=1 if cpu else None)
    for kind in "drift", "swapped":  # so that every kernel is loaded
        model.predict(*frames[kind][0])
    rig = playdepth.Rig.parallel(playdepth.Camera.from_fov(60, *SIZE), 0.1)
    stream = playdepth.Stream(model, rig)
    for pair in frames["clean"]:
        stream.predict(*pair)
    clock = time.thread_time if cpu else time.perf_counter
    kinds, times, codes = zip(*play(stream.predict, frames, RATES[name], clock), strict=True)
    middle, tail, worst = np.percentile(times, (50, 99, 100))
    drifting = [each for kind, each in zip(kinds, codes, strict=True) if kind == "drift"][1:]
    waited = sum("diagnosing" in each for each in drifting)
    cells = (f"{ms:.1f} ms ({ms / middle:.2f}x)" for ms in (tail, worst))
    return f"`{name}`", f"{middle:.1f} ms", *cells, f"{waited} of {len(drifting)}"


def toggling_row(name, folder):
    """The share of pixels that enter or leave the cloud between one frame and the next."""
    cameras = folder / "mav0" / "cam0", folder / "mav0" / "cam1"
    rig = playdepth.read_rig(*(camera / "sensor.yaml" for camera in cameras))
    pairs = list(zip(*(sorted(camera.glob("data/*.png")) for camera in cameras), strict=True))
    model = playdepth.load(name)
    stream, cells = playdepth.Stream(model, rig), []
    for predict in lambda *pair: model.predict(*pair, rig), stream.predict:
        kept = [predict(*pair).trusted() for pair in pairs]
        toggling = np.mean([before != now for before, now in pairwise(kept)])
        cells += f"{toggling:.1%}", f"{np.mean(kept):.1%}"
    return f"`{name}`", *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="CPU time, on one thread")
    cpu, frames = parser.parse_args().cpu, footage()
    headings = ["640x480, live", "median", "99th percentile", "worst", "drifted frames blind"]
    print_table(headings, (latency_row(name, frames, cpu) for name in RATES))
    if (euroc := DATA / "cameras" / "euroc").is_dir():
        headings = ["EuRoC, still", "toggling, pairs", "kept", "toggling, a stream", "kept"]
        print_table(headings, (toggling_row(name, euroc) for name in RATES))


if __name__ == "__main__":
    main()
