"""What a real camera does to a picture: for rendered frames, and as training augmentation.

Each effect is a function of an RGB uint8 image and its strength. `CameraEffects` draws the
strengths. None of them moves a pixel, so depth and disparity stay valid.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from playdepth.geometry.arrays import Image

_DISPLAY_GAMMA = 2.2


def develop(
    image: Image, *, stops: float = 0.0, tint: ArrayLike = (1, 1, 1), gamma: float = 1.0
) -> Image:
    """Change the exposure by `stops`, scale linear RGB by `tint`, and bend the tones by `gamma`."""
    levels = np.linspace(0, 1, 256)[:, None]
    linear = levels**_DISPLAY_GAMMA * 2.0**stops * np.asarray(tint)
    table = np.minimum(linear, 1) ** (gamma / _DISPLAY_GAMMA)
    return np.asarray(cv2.LUT(image, np.rint(255 * table).astype(np.uint8)[None]))


def saturate(image: Image, amount: float) -> Image:
    """Scale each pixel's distance from grey: 0 gives grey, and 1 changes nothing."""
    mixing = amount * np.eye(3) + (1 - amount) * np.array([[0.299, 0.587, 0.114]])
    return np.asarray(cv2.transform(image, mixing))


def defocus(image: Image, sigma: float) -> Image:
    """A soft lens: a Gaussian blur of `sigma` pixels."""
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma)) if sigma > 0 else image


def motion_blur(image: Image, length: float, angle: float) -> Image:
    """A streak of `length` pixels at `angle` radians, centred so that edges stay in place."""
    reach = math.ceil(length / 2)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along = np.abs(x * math.cos(angle) + y * math.sin(angle))
    across = np.abs(y * math.cos(angle) - x * math.sin(angle))
    streak = np.clip(length / 2 + 0.5 - along, 0, 1) * np.clip(1 - across, 0, 1)
    return np.asarray(cv2.filter2D(image, -1, (streak / streak.sum()).astype(np.float32)))


def add_noise(image: Image, sigma: float, rng: np.random.Generator) -> Image:
    """Sensor noise of `sigma` grey levels, independent for each pixel and channel."""
    # A sum of random bytes is near enough to normal, and several times faster to draw.
    draws = np.frombuffer(rng.bytes(2 * image.size), np.uint8).reshape(2, *image.shape)
    noise = np.subtract(draws[0], draws[1], dtype=np.int16)
    spread = math.sqrt(2 * (256**2 - 1) / 12)
    return np.asarray(cv2.addWeighted(image, 1, noise, sigma / spread, 0, dtype=cv2.CV_8U))


def compress(image: Image, quality: int) -> Image:
    """The image after a trip through JPEG at `quality`, 1 to 100."""
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


@dataclass(frozen=True)
class CameraEffects:
    """The strongest that each effect may be drawn; 0 turns one off."""

    stops: float = 0.7
    tint: float = 0.15
    """The largest log gain of one colour channel."""
    gamma: float = 0.25
    """The largest log of the exponent."""
    saturation: float = 0.4
    defocus: float = 1.2
    """Sigma in pixels."""
    motion: float = 5.0
    """Streak length in pixels."""
    noise: float = 6.0
    """Sigma in grey levels."""
    jpeg: float = 50.0
    """How far below 100 the quality may fall."""
    chance: float = 0.3
    """How often each of defocus, motion blur and JPEG happens at all."""
    mismatch: float = 0.2
    """How much the two cameras of a pair may differ, as a share of the limits above."""

    def __call__(self, image: Image, rng: np.random.Generator) -> Image:
        """One view through a random camera."""
        return self._shoot(image, rng.uniform(-1, 1, 11), rng)

    def pair(self, left: Image, right: Image, rng: np.random.Generator) -> tuple[Image, Image]:
        """Both views through nearly the same random camera, each with noise of its own."""
        draws = rng.uniform(-1, 1, 11)
        right_draws = draws.copy()
        right_draws[:5] += self.mismatch * rng.uniform(-1, 1, 5)
        return self._shoot(left, draws, rng), self._shoot(right, right_draws, rng)

    def _shoot(self, image: Image, draws: np.ndarray, rng: np.random.Generator) -> Image:
        """Apply the effects in a camera's order, at strengths set by `draws` in [-1, 1]."""
        stops, tint, gamma, saturation, angle, noise = draws[0], draws[1:4], *draws[4:8]
        # Each of these is zero, except in a share `chance` of draws.
        soft, streak, loss = np.maximum(1 - np.abs(draws[8:11]) / max(self.chance, 1e-9), 0)
        image = defocus(image, soft * self.defocus)
        if streak * self.motion > 1:
            image = motion_blur(image, streak * self.motion, angle * math.pi)
        image = develop(
            image,
            stops=stops * self.stops,
            tint=np.exp(tint * self.tint),
            gamma=math.exp(gamma * self.gamma),
        )
        if self.saturation:
            image = saturate(image, 1 + saturation * self.saturation)
        if self.noise:
            image = add_noise(image, noise**2 * self.noise, rng)
        if loss * self.jpeg:
            image = compress(image, round(100 - loss * self.jpeg))
        return image
