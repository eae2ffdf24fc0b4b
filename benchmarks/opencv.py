"""The peer: OpenCV's StereoSGBM in its fastest mode, with the best all-round settings found."""

from collections.abc import Iterable

import cv2
import numpy as np

from playdepth import Kind, Prediction, Sample


def sgbm(disparities):
    return cv2.StereoSGBM.create(
        numDisparities=disparities,
        blockSize=5,
        P1=200,
        P2=800,
        disp12MaxDiff=1,
        preFilterCap=63,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=2,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def best_case(sample: Sample):
    """SGBM with every advantage: the true range, padding for its blind band, and holes filled."""
    highest = sample.disparity[np.isfinite(sample.disparity)].max()
    count = 16 * int(highest // 16 + 1)
    views = (
        np.pad(grey(view), ((0, 0), (count, 0)), "edge") for view in (sample.left, sample.right)
    )
    return _filled(sgbm(count).compute(*views)[:, count:] / np.float32(16))


def _filled(disparity):
    """Each hole takes the farther of its two neighbours along the row."""

    def from_the_left(rows):
        source = np.maximum.accumulate(np.where(rows >= 0, np.arange(rows.shape[1]), 0), axis=1)
        found = np.take_along_axis(rows, source, axis=1)
        return np.where(found >= 0, found, np.nan)

    return np.fmin(from_the_left(disparity), from_the_left(disparity[:, ::-1])[:, ::-1])


class BestCase:
    """`best_case` as an estimator for `evaluate`, which must be given the same samples in order."""

    name, views = "SGBM", 2

    def __init__(self, samples: Iterable[Sample]):
        self._samples = iter(samples)

    def predict(self, left, right, rig=None):
        disparity = best_case(next(self._samples))
        known = np.isfinite(disparity)
        depth = 1 / np.maximum(disparity, np.float32(1 / 16))
        return Prediction(left, depth, Kind.AFFINE_INVERSE, np.float32(known), known, disparity)
