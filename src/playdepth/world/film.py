"""From radiance to 8-bit colour, as a camera on automatic would do it."""

from random import Random

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map
from playdepth.world.render.view import View
from playdepth.world.scene import log_uniform

_TOP = 4.0  # the brightest exposure that the tone curve tells from white
_STEPS = 1 << 14


class Film:
    """Exposure, white balance and a tone curve, metered on one view and shared by its partner."""

    def __init__(self, radiance: Map, rng: Random, brightness: float = 1.0) -> None:
        metered = radiance[::8, ::8, :3].reshape(-1, 3).astype(float)
        highlights = np.quantile(metered, 0.85)
        metered = np.minimum(metered, 1.5 * highlights).mean(axis=0) + 1e-6
        balance = (metered.mean() / metered) ** rng.uniform(0.1, 0.55)
        exposure = min(log_uniform(rng, 0.16, 0.36) / metered.mean(), 0.95 / (highlights + 1e-6))
        exposure *= brightness
        self._gains = np.diag([*(exposure * balance * (_STEPS - 1) / _TOP), 0])[:3]
        self._softness = rng.uniform(0.3, 0.55)
        self._glare = rng.uniform(0.01, 0.06)

        linear = np.linspace(0, _TOP, _STEPS)
        knee = rng.uniform(2, 5)
        display = (1.04 * linear / (1 + linear**knee) ** (1 / knee)).clip(0, 1) ** (1 / 2.2)
        contrast = rng.uniform(0.2, 0.95)
        display += contrast * (display**2 * (3 - 2 * display) - display)
        self._curve = np.rint(255 * display).astype(np.uint8)

    def develop(self, radiance: Map) -> Image:
        height, width = radiance.shape[:2]
        glare = cv2.resize(radiance, (width // 8, height // 8), interpolation=cv2.INTER_AREA)
        glare = cv2.resize(cv2.GaussianBlur(glare, (0, 0), 1.5), (width, height))
        sharp = cv2.GaussianBlur(radiance, (3, 3), self._softness)
        exposed = cv2.transform(cv2.addWeighted(sharp, 1, glare, self._glare, 0), self._gains)
        return self._curve.take(np.clip(exposed, 0, _STEPS - 1, out=exposed).astype(np.uint16))


def add_rain(image: Image, view: View, drops: np.ndarray) -> Image:
    """Streaks for (N, 2, 3) world-space drops, which are too faint to count as depth."""
    ends = (drops - view.pose[:3, 3]) @ view.pose[:3, :3]
    ends = ends[ends[..., 2].min(axis=1) > 0.3]
    pixels = np.rint(view.camera.project(ends) * 16).astype(np.int32)
    x, y = (pixels[:, 0] // 16).clip(0, (image.shape[1] - 1, image.shape[0] - 1)).T
    in_front = ends[:, 0, 2] < view.depth[y, x]
    streaks = image.copy()
    tone = (min(float(image.mean()) + 90, 255),) * 3
    cv2.polylines(streaks, list(pixels[in_front]), False, tone, 1, cv2.LINE_AA, shift=4)
    return np.asarray(cv2.addWeighted(image, 0.78, streaks, 0.22, 0))


def raindrops(view: View, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Where drops are at the start and at the end of the exposure, in front of a view."""
    starts = rng.uniform((-4, -3, 1), (4, 3, 7), (int(1500 * amount), 3))
    starts = starts @ view.pose[:3, :3].T + view.pose[:3, 3]
    wind = rng.normal(0, 0.03 * amount, 2)
    return np.stack([starts, starts + np.array([wind[0], -0.14, wind[1]])], axis=1)


def defocused(radiance: Map, depth: Map, focus: float, blur: float) -> Map:
    """Through a thin lens that is sharp at `focus`, and blurs infinity by a sigma of `blur` pixels.

    Each degree of blur spreads only the pixels that have it, so a sharp subject has no halo.
    """
    sigmas = np.minimum(blur * np.abs(1 - focus / depth), blur).astype(np.float32)
    picture = np.zeros_like(radiance)
    for step in range(3):
        share = np.maximum(1 - np.abs(sigmas * (2 / blur) - step), 0)[..., None]
        layer = radiance * share
        picture += cv2.GaussianBlur(layer, (0, 0), step * blur / 2) if step else layer
    return picture / picture[..., 3:]
