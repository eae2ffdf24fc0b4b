"""What a real camera does to a picture: for rendered frames, and as training augmentation.

Each effect is a function of an RGB uint8 image and its strength. `CameraEffects` draws the
strengths, as a `Shot`. None of them moves a pixel, so depth and disparity stay valid.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from playdepth.geometry.arrays import Image

_DISPLAY_GAMMA = 2.2


def tone_curve(values: Any, gain: Any, gamma: Any) -> Any:
    """Exposure and contrast for display values in [0, 1], as NumPy arrays or torch tensors."""
    return (values * gain).clip(0, 1) ** gamma


def develop(image: Image, *, gain: ArrayLike, gamma: float = 1.0) -> Image:
    """The image through `tone_curve`, with a `gain` for each of red, green and blue."""
    table = tone_curve(np.linspace(0, 1, 256)[:, None], np.asarray(gain), gamma)
    return np.asarray(cv2.LUT(image, np.rint(255 * table).astype(np.uint8)[None]))


def saturation_matrix(amount: float) -> np.ndarray:
    """Scales a colour's distance from grey: 0 gives grey, and 1 changes nothing."""
    return amount * np.eye(3) + (1 - amount) * np.array([[0.299, 0.587, 0.114]])


def saturate(image: Image, amount: float) -> Image:
    return np.asarray(cv2.transform(image, saturation_matrix(amount)))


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


class Shot(NamedTuple):
    """One picture's effects, in a camera's order. Each is the argument of a function above."""

    defocus: float
    streak: float
    angle: float
    gain: np.ndarray
    gamma: float
    saturation: float
    noise: float
    quality: int | None

    def take(self, image: Image, rng: np.random.Generator) -> Image:
        image = develop(self._blurred(image), gain=self.gain, gamma=self.gamma)
        if self.saturation != 1:
            image = saturate(image, self.saturation)
        if self.noise:
            image = add_noise(image, self.noise, rng)
        return compress(image, self.quality) if self.quality else image

    def point_spread(self) -> np.ndarray | None:
        """The kernel of its blur, if it has any."""
        if not self.defocus and self.streak <= 1:
            return None
        reach = math.ceil(2 * self.defocus + self.streak / 2)
        point = np.pad(np.ones((1, 1), np.float32), 2 * reach)
        kernel = self._blurred(point)[reach:-reach, reach:-reach]
        return kernel / kernel.sum()

    def _blurred(self, image: np.ndarray) -> np.ndarray:
        image = defocus(image, self.defocus)
        return motion_blur(image, self.streak, self.angle) if self.streak > 1 else image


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
        return self.draw(rng).take(image, rng)

    def draw(self, rng: np.random.Generator) -> Shot:
        return self._shot(rng.uniform(-1, 1, 11))

    def pair(self, left: Image, right: Image, rng: np.random.Generator) -> tuple[Image, Image]:
        """Both views through nearly the same random camera, each with noise of its own."""
        draws = rng.uniform(-1, 1, 11)
        right_draws = draws.copy()
        right_draws[:5] += self.mismatch * rng.uniform(-1, 1, 5)
        return self._shot(draws).take(left, rng), self._shot(right_draws).take(right, rng)

    def _shot(self, draws: np.ndarray) -> Shot:
        """The effects at strengths set by `draws` in [-1, 1]."""
        stops, tint, gamma, saturation, angle, noise = draws[0], draws[1:4], *draws[4:8]
        # Each of these is zero, except in a share `chance` of draws.
        soft, streak, loss = np.maximum(1 - np.abs(draws[8:11]) / max(self.chance, 1e-9), 0)
        linear_gain = 2.0 ** (stops * self.stops) * np.exp(tint * self.tint)
        return Shot(
            defocus=soft * self.defocus,
            streak=streak * self.motion,
            angle=angle * math.pi,
            gain=linear_gain ** (1 / _DISPLAY_GAMMA),
            gamma=math.exp(gamma * self.gamma),
            saturation=1 + saturation * self.saturation,
            noise=noise**2 * self.noise,
            quality=round(100 - loss * self.jpeg) if loss * self.jpeg else None,
        )
