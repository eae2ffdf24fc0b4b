"""What is measured of a stereo model: the report's table, and whether it uses disparity at all."""

from pathlib import Path

import numpy as np

from benchmarks.study.arms import CAP
from playdepth import evaluate, open_dataset
from playdepth.estimators.interface import Estimator
from playdepth.geometry.arrays import Image
from playdepth.stereo.matching.match import Match
from playdepth.stereo.pipeline import StereoEstimator

_DOT_DISPARITIES = (6, 18)  # of the background, and of a square before it


class ConstantMap(StereoEstimator):
    """The training pairs' median disparity at each pixel, whatever it is shown."""

    name = "constant map"

    def __init__(self, streets: Path) -> None:
        super().__init__(checks=False)
        training = open_dataset(streets).split("train")
        self.disparity = np.nanmedian([sample.disparity for sample in training], axis=0)

    def match(self, left: Image, right: Image) -> Match:
        nowhere = np.zeros(self.disparity.shape, bool)
        return Match(self.disparity.copy(), nowhere.astype(np.float32), nowhere, nowhere)


def score_streets(model: Estimator, streets: Path, error_images: Path | None) -> dict[str, float]:
    """`model` must have its input checks off, since it is shown identical views."""
    test = open_dataset(streets).split("test")
    report = evaluate(model, test, max_depth=CAP, error_images=error_images)
    left_over = []
    for sample in test:
        alone, paired = (
            model.predict(sample.left, right).disparity for right in (sample.left, sample.right)
        )
        left_over.append(np.abs(alone).mean() / np.abs(paired).mean())
    height, width = test[0].left.shape[:2]
    return {
        **report.scores,
        "identical views": 100 * float(np.mean(left_over)),
        "random dots": random_dot_step(model, width, height),
    }


def random_dot_step(model: Estimator, width: int, height: int) -> float:
    """How much of a square's step in disparity is found from dots alone, in percent."""
    far, near = _DOT_DISPARITIES
    square = np.s_[height // 4 : 3 * height // 4, width // 4 : 3 * width // 4]
    found = []
    for seed in range(4):
        left = _dots(np.random.default_rng(seed), width, height)
        flat = np.roll(left, -far, axis=1)
        stepped = flat.copy()
        stepped[square[0], square[1].start - near : square[1].stop - near] = left[square]
        with_step, without = (model.predict(left, right).disparity for right in (stepped, flat))
        found.append(np.median(with_step[square]) - np.median(without[square]))
    return 100 * float(np.mean(found)) / (near - far)


def _dots(rng: np.random.Generator, width: int, height: int) -> Image:
    # Dots of 4 pixels are still there after a network shrinks the pair.
    dots = rng.integers(256, size=(height // 4 + 1, width // 4 + 1, 1), dtype=np.uint8)
    return dots.repeat(4, axis=0).repeat(4, axis=1).repeat(3, axis=2)[:height, :width].copy()
