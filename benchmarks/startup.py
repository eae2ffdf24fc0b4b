"""A whole `playdepth stereo` process, warm and cold, beside one that only imports what it needs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skimage.data import stereo_motorcycle

from benchmarks.tables import print_table
from playdepth.formats.images import write_image

ROUNDS = 7
FLOOR = """
import cv2, numba, numpy

@numba.njit(cache=True)
def total(values):
    return values.sum()

total(numpy.ones(3))
"""
CALIBRATION = """cam0=[994.978 0 311.193; 0 994.978 254.877; 0 0 1]
cam1=[994.978 0 342.279; 0 994.978 254.877; 0 0 1]
doffs=31.086
baseline=193.001
width=741
height=500
"""
STEREO = "-m playdepth stereo left.png right.png --calib calib.txt"
PROCESSES = {
    "the floor: NumPy, Numba, OpenCV and one cached kernel": "floor.py",
    "`playdepth --help`": "-m playdepth --help",
    "`playdepth stereo --model sgm`, 741x500, usual outputs": f"{STEREO} --model sgm",
    "`playdepth stereo`, the default model": STEREO,
}


def seconds(arguments: str, folder: Path, **variables: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, *arguments.split()]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        left, right, _ = stereo_motorcycle()
        write_image(folder / "left.png", left)
        write_image(folder / "right.png", right)
        (folder / "calib.txt").write_text(CALIBRATION)
        (folder / "floor.py").write_text(FLOOR)
        # The processes take turns, so that a busy moment slows them alike. The first round warms.
        rounds = [[seconds(each, folder) for each in PROCESSES.values()] for _ in range(ROUNDS + 1)]
        cold = seconds(STEREO, folder, NUMBA_CACHE_DIR=str(folder / "empty"))
    medians = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    rows = [
        (label, f"{median:.2f}", f"{median - medians[0]:+.2f}")
        for label, median in zip(PROCESSES, medians, strict=True)
    ]
    rows.append(("the same, with nothing compiled yet", f"{cold:.1f}", f"{cold - medians[0]:+.1f}"))
    print_table(["process", "seconds", "over the floor"], rows)


if __name__ == "__main__":
    main()
