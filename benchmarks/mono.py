"""`dino`'s speed beside Depth Anything V2 Small's network, and its accuracy on real data.

Give `speed` or `accuracy` to run one half. Each takes a minute or two.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
import transformers

import playdepth
from benchmarks.stereo import motorcycle, race
from benchmarks.tables import DATA, print_table
from playdepth.formats.images import write_image
from playdepth.models.quantisation import quantised
from playdepth.models.session import open_session
from playdepth.mono.depth_anything import DepthAnything
from playdepth.runtime.threads import core_count

SCORES = ("AbsRel", "delta1", "RMSE", "boundary-F")
# Title, dataset, alignment, and the model's options.
EVALUATIONS = [
    ("NYU", "nyu", None, {}),
    ("NYU, `int8=False`", "nyu", None, {"int8": False}),
    ("NYU, scale and shift of inverse depth", "nyu", "inverse", {}),
    ("KITTI 2015", "kitti2015", None, {}),
    ("Middlebury", "middlebury/MiddEval3", None, {}),
    ("Middlebury, `sharp=False`", "middlebury/MiddEval3", None, {"sharp": False}),
]


def main(halves=("speed", "accuracy")):
    if "speed" in halves:
        with tempfile.TemporaryDirectory() as folder:
            speed(Path(folder))
            whole_process(Path(folder))
    if "accuracy" in halves and DATA.is_dir():
        print_table(["data", *SCORES], (accuracy(*each) for each in EVALUATIONS))


def speed(folder):
    image = motorcycle(640, 480)[0]
    peer = depth_anything()
    published = torch.rand(1, 3, *DepthAnything.input_size(640, 480)[::-1])
    small = torch.rand(1, 3, 21 * 14, 28 * 14)  # as many tokens as `dino` reads

    def under_onnx(pixels, change=lambda graph: graph):
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(peer, (pixels,), folder / "a.onnx", input_names=["x"], dynamo=False)
        session = open_session(change(onnx.load(folder / "a.onnx")).SerializeToString())
        return partial(session.run, None, {"x": pixels.numpy()})

    def dino(**options):
        return partial(playdepth.load("dino", **options).predict, image)

    torch.set_num_threads(core_count())
    name = "Depth Anything V2 Small's network alone, PyTorch"
    times = race(
        {
            (name, "1,813", "float32"): partial(peer, published),
            ("the same, ONNX Runtime", "1,813", "float32"): under_onnx(published),
            ("the same, shrunk and quantised", "588", "int8"): under_onnx(small, quantised),
            ("`dino`, all of `predict`", "588", "int8"): dino(),
            ("the same, `int8=False`", "588", "float32"): dino(int8=False),
        }
    )
    print_table(
        [f"640x480, {core_count()} cores", "tokens", "precision", "ms"],
        ([*row, f"{each:.0f}"] for row, each in times.items()),
    )


def whole_process(folder):
    # Grain makes the file as slow to decode as a camera's.
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 3), dtype=np.uint8)
    write_image(photo := folder / "photo.jpg", cv2.add(motorcycle(4000, 3000)[0], grain))
    command = [sys.executable, "-m", "playdepth", "mono", photo, "-o", folder / "out"]
    times = race({"mono": partial(subprocess.run, command, check=True, capture_output=True)})
    print(f"A warm `playdepth mono` on a 12-megapixel JPEG: {times['mono'] / 1000:.1f} s in all.\n")


def accuracy(title, dataset, align, options):
    scores = playdepth.evaluate(
        playdepth.load("dino", **options), DATA / dataset, align=align
    ).scores
    return [title, *(f"{scores[name]:.4f}" if name in scores else "" for name in SCORES)]


def depth_anything():
    """The Small model is the configuration's default. Random weights take the same time."""
    network = transformers.DepthAnythingForDepthEstimation(transformers.DepthAnythingConfig())
    assert round(network.num_parameters() / 1e6, 1) == 24.8
    return network.eval().requires_grad_(False)


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else main()
