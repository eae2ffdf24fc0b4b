"""Augmentation of a rectified pair: what real stereo cameras do to a perfect one."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.checks import occlusion
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.world import camera_effects

_CAMERA = camera_effects.CameraEffects(stops=0.9, noise=7.0, defocus=1.3, motion=4.0, mismatch=0.45)
_FINE_CAMERA = camera_effects.CameraEffects(stops=0.6, noise=1.5, chance=0.0, mismatch=0.15)


class Pair(NamedTuple):
    left: Image
    right: Image
    disparity: Map
    occluded: Mask
    camera: Camera | None
    """The left view's."""


def augmented_pair(sample: Sample, size: tuple[int, int], rng: np.random.Generator) -> Pair | None:
    """A random crop of `size` through random cameras. None if the sample has no pair with truth."""
    pair = pair_of(sample, mirrored=rng.random() < 0.5)
    return pair and photographed(reframed(pair, size, rng), rng)


def pair_of(sample: Sample, *, mirrored: bool = False) -> Pair | None:
    """A sample's pair, or with `mirrored` the one that a mirror shows: the views change places."""
    if sample.right is None or sample.disparity is None:
        return None
    if sample.right_depth is None or sample.rig is None:
        outside = np.arange(sample.left.shape[1]) < sample.disparity
        occluded = outside if sample.occluded is None else sample.occluded
        return Pair(sample.left, sample.right, sample.disparity, occluded, sample.camera)
    views, truths = (
        [sample.left, sample.right],
        [sample.disparity, sample.rig.disparity(sample.right_depth)],
    )
    camera = sample.camera
    if mirrored:
        views, truths = ([cv2.flip(each, 1) for each in both[::-1]] for both in (views, truths))
        camera = camera and replace(camera, cx=camera.width - 1 - camera.cx - sample.rig.doffs)
    return Pair(views[0], views[1], truths[0], occlusion(*truths), camera)


def reframed(pair: Pair, size: tuple[int, int], rng: np.random.Generator) -> Pair:
    """A random zoom and crop, at times upside down, with the right camera slightly off its rows."""
    (width, height), (rows, columns) = size, pair.disparity.shape
    least = max(width / columns, height / rows)
    if least <= 1 and rng.random() < 0.5:
        zoom = np.ones(2)  # no resampling, so that depth edges stay exact
    else:
        zoom = np.maximum(
            max(least, 0.7) * np.exp(rng.uniform(0, 0.5) + rng.uniform(-0.1, 0.1, 2)), least
        )
    corner = np.floor(rng.random(2) * np.maximum((columns, rows) - np.array(size) / zoom, 0))
    view = np.array([[1 / zoom[0], 0, corner[0]], [0, 1 / zoom[1], corner[1]]])
    if rng.random() < 0.1:
        view[1, 1:] = -view[1, 1], view[1, 2] + (height - 1) * view[1, 1]

    tilted = view.copy()
    if rng.random() < 0.6:
        error = rng.normal(0, 0.5 if rng.random() < 0.25 else 0.15, 3)
        tilted[1] += (2 * error[0] / width, 2 * error[1] / height, error[2] - error[0] - error[1])

    def warp(array: np.ndarray, matrix: np.ndarray, method: int) -> np.ndarray:
        flags = method | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(array, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    if camera := pair.camera:
        cx, cy = cv2.invertAffineTransform(view) @ (camera.cx, camera.cy, 1)
        camera = Camera(camera.fx * zoom[0], camera.fy * zoom[1], cx, cy, width, height)
    disparity = warp(pair.disparity, view, cv2.INTER_NEAREST) * np.float32(zoom[0])
    hidden = warp(pair.occluded.view(np.uint8), view, cv2.INTER_NEAREST).view(bool)
    return Pair(
        warp(pair.left, view, cv2.INTER_LINEAR),
        warp(pair.right, tilted, cv2.INTER_LINEAR),
        disparity,
        hidden | (np.arange(width, dtype=np.float32) < disparity),
        camera,
    )


def photographed(pair: Pair, rng: np.random.Generator) -> Pair:
    """The pair through two cameras that are not quite alike, under light that may have changed."""
    left, right = pair.left, pair.right
    if rng.random() < 0.25:
        contrast, level = rng.uniform(0.25, 1), rng.uniform(20, 200)
        left, right = (
            cv2.convertScaleAbs(v, alpha=contrast, beta=level * (1 - contrast))
            for v in (left, right)
        )
    if rng.random() < 0.7:
        left, right = _grained(pair._replace(left=left, right=right), rng)
    if rng.random() < 0.25:
        right = _relit(right, rng)
    if rng.random() < 0.1:
        right = camera_effects.defocus(right, rng.uniform(0.3, 0.9))
    if rng.random() < 0.01:  # a covered lens: there is nothing to be confident about
        left, right = (np.full_like(left, rng.integers(256)),) * 2
    left, right = (_FINE_CAMERA if rng.random() < 0.35 else _CAMERA).pair(left, right, rng)
    if rng.random() < 0.25:
        left, right = camera_effects.saturate(left, 0), camera_effects.saturate(right, 0)
    return pair._replace(left=left, right=right)


def _grained(pair: Pair, rng: np.random.Generator) -> tuple[Image, Image]:
    """The faint grain of real paint and plaster, which both views see in the same place.

    Rendered walls lack it, and would teach the network to ignore every weak match.
    """
    grain = cv2.GaussianBlur(
        rng.standard_normal(pair.disparity.shape, np.float32), (0, 0), rng.uniform(0.6, 1.8)
    )
    grain *= np.exp(rng.uniform(-1.3, 0.5)) / grain.std()
    y, x = np.indices(grain.shape, np.float32)
    seen = cv2.remap(grain, x - np.nan_to_num(pair.disparity), y, cv2.INTER_LINEAR)
    grains = np.where(pair.occluded, grain[::-1], seen), grain
    # The dither keeps a grain of less than one grey level from being rounded away.
    left, right = (
        cv2.add(
            view, cv2.merge([each + rng.random(x.shape, np.float32) - 0.5] * 3), dtype=cv2.CV_8U
        )
        for view, each in zip((pair.left, pair.right), grains, strict=True)
    )
    return left, right


def _relit(image: Image, rng: np.random.Generator) -> Image:
    """Smooth patches of more and less light, as vignetting, glare or a moved lamp give."""
    gains = np.exp(rng.normal(0, rng.uniform(0, 0.35), (*rng.integers(2, 12, 2), 1))).repeat(3, 2)
    field = cv2.resize((64 * gains).clip(0, 255).astype(np.uint8), image.shape[1::-1])
    return cv2.multiply(image, field, scale=1 / 64)
