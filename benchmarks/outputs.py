"""Reading images and writing every layer, at two sizes, each beside its floor."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
from skimage.data import stereo_motorcycle

import playdepth
from benchmarks.tables import milliseconds, print_table
from playdepth.formats.images import read_image, write_image
from playdepth.results.layers import LAYERS

SIZES = (741, 500), (4000, 3000)
SYNTHESISED = "parallax.mp4", "stereo.jpg", "anaglyph.png"
"""They have no floor, and `benchmarks.views` times the synthesiser."""


def resized(result: playdepth.Prediction, size: tuple[int, int]) -> playdepth.Prediction:
    def fit(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, size)

    rig = result.rig.resized(*size)
    disparity = fit(result.disparity) * np.float32(size[0] / result.depth.shape[1])
    return replace(
        result,
        image=fit(result.image),
        disparity=disparity,
        depth=rig.depth(disparity),
        confidence=fit(result.confidence),
        measured=fit(result.measured.astype(np.uint8)) > 0,
        camera=rig.left,
        rig=rig,
    )


def floor(path: Path, result: playdepth.Prediction) -> float:
    """The time of the library calls that any writer of this file needs."""
    if path.suffix == ".png":
        samples = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        return milliseconds(partial(cv2.imwrite, str(path), samples))
    if path.suffix == ".exr":
        return milliseconds(partial(OpenEXR.File(str(path)).write, str(path)))
    steps = [partial(path.write_bytes, path.read_bytes())]
    if path.name.endswith("depth.npy"):
        steps.append(lambda: np.where(result.confidence > 0.5, result.depth, np.float32(np.nan)))
    if path.suffix in (".ply", ".glb"):
        steps.append(partial(cv2.reprojectImageTo3D, result.disparity, np.eye(4)))
    if path.name.endswith("mesh.glb"):
        steps.append(partial(cv2.imencode, ".jpg", result.image))
    return sum(map(milliseconds, steps))


def main() -> None:
    left, right, _ = stereo_motorcycle()
    small = playdepth.load("sgm").predict(left, right, playdepth.Rig.from_focal(995, 0.193))
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            result = resized(small, size)
            for name in "a.png", "a.jpg":
                write_image(path := Path(folder, name), result.image)
                times = [
                    milliseconds(partial(read, str(path))) for read in (read_image, cv2.imread)
                ]
                rows.setdefault(f"read `{path.suffix}`", []).extend(f"{t:.0f}" for t in times)
            for layer in [each for each in LAYERS if each not in (*SYNTHESISED, "sky.png")]:
                ours = milliseconds(partial(result.save, folder, layer))
                times = [ours, floor(Path(folder, f"result.{layer}"), result)]
                rows.setdefault(f"`{layer}`", []).extend(f"{t:.0f}" for t in times)
    headings = [each for width, height in SIZES for each in (f"{width}x{height}", "floor")]
    print_table(["ms", *headings], ([name, *cells] for name, cells in rows.items()))


if __name__ == "__main__":
    main()
