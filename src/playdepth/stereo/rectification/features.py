"""Points that two images share, found with no knowledge of how the cameras stood."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.formats.images import shrunk
from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.stereo.rectification.reduced import enlarged_pixels, grey

_SIDE = 640
_MOST_FEATURES = 1500
_RATIO = 0.8
_NEIGHBOURS = 6


class Correspondences(NamedTuple):
    first: Matrix
    """(N, 2) pixels of the first image."""
    second: Matrix
    features: int
    """How many features the poorer image has. With few, a lack of matches proves nothing."""

    def are_unmoved(self) -> bool:
        """Whether nearly all are at the same pixel in both images."""
        return bool(np.mean(np.abs(self.first - self.second).max(axis=1) < 0.5) > 0.9)

    def are_flat(self, slack: float) -> bool:
        """Whether one homography explains them all, to `slack` pixels: they show no relief."""
        fitting = cv2.findHomography(self.first, self.second, cv2.RANSAC, slack)[1]
        return fitting is not None and bool(np.mean(fitting) > 0.95)


def find_correspondences(first: Image, second: Image) -> Correspondences:
    (pixels, descriptors), (other_pixels, other_descriptors) = _features(first), _features(second)
    features = min(len(pixels), len(other_pixels))
    if features <= _NEIGHBOURS:
        return Correspondences(pixels[:0], other_pixels[:0], features)
    own, other = _distinct_matches(descriptors, other_descriptors)
    # SIFT repeats a point for each of its orientations.
    pairs = np.unique(np.hstack([pixels[own], other_pixels[other]]), axis=0)
    pairs = pairs[_move_with_neighbours(pairs[:, :2], pairs[:, 2:], 0.04 * max(first.shape))]
    return Correspondences(pairs[:, :2], pairs[:, 2:], features)


def _features(image: Image) -> tuple[Matrix, Map]:
    small = grey(shrunk(image, _SIDE))
    sift = cv2.SIFT.create(_MOST_FEATURES, contrastThreshold=0.015, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(small, None)
    # OpenCV keeps every tie for last place, and a regular pattern is all ties.
    points = points[:_MOST_FEATURES]
    pixels = enlarged_pixels(np.reshape([point.pt for point in points], (-1, 2)), small, image)
    descriptors = np.asarray(
        descriptors[: len(points)] if points else np.empty((0, 128)), np.float32
    )
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-6
    return pixels, descriptors


def _distinct_matches(first: Map, second: Map) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Indices of unit descriptors that choose each other, by a margin."""
    likeness = first @ second.T
    rows, best = np.arange(len(first)), likeness.argmax(axis=1)
    mutual = likeness.argmax(axis=0)[best] == rows
    nearest = 1 - likeness[rows, best]  # half the squared distance
    likeness[rows, best] = 0
    kept = mutual & (nearest + 1e-4 < _RATIO**2 * (1 - likeness.max(axis=1)))
    return rows[kept], best[kept]


def _move_with_neighbours(first: Matrix, second: Matrix, slack: float) -> Mask:
    """True matches have neighbours that went much the same way. Chance ones do not."""
    if len(first) <= _NEIGHBOURS:
        return np.zeros(len(first), bool)
    places, motions = first @ (1, 1j), (second - first) @ (1, 1j)
    nearest = np.abs(places[:, None] - places).argpartition(_NEIGHBOURS, axis=1)
    agree = np.abs(motions[nearest[:, : _NEIGHBOURS + 1]] - motions[:, None]) < slack
    return agree.sum(axis=1) > _NEIGHBOURS // 2
