"""The camera moves that make a stereo pair and a parallax clip, sized to a picture's own depth."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal

import cv2
import numpy as np

from playdepth.core.depth_map import DepthMap
from playdepth.formats.images import shrunk
from playdepth.formats.plots import Span, inverse_depth, value_range
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.threads import core_count, for_each
from playdepth.views.synthesis import Move, Synthesiser

CLIP_RATE = Fraction(30)
CLIP_SIDE = 1920

_PARALLAX = 0.025
"""Between the nearest and the farthest things, as a share of the picture's longer side."""

# Dubois's least-squares mix of the left and the right view's RGB, for red and cyan glasses.
_LEFT_EYE = np.array([[0.456, 0.500, 0.176], [-0.040, -0.038, -0.016], [-0.015, -0.021, -0.005]])
_RIGHT_EYE = np.array([[-0.043, -0.088, -0.002], [0.378, 0.734, -0.018], [-0.072, -0.113, 1.226]])


Motion = Literal["orbit", "sway", "dolly"]


def depth_span(nearness: Map) -> Span:
    """The nearness that a move is sized to. Noise on a flat picture must not fill it."""
    far, near = value_range(nearness, tail=1)
    return min(far, near - 0.3 * abs(near)), near


def right_eye(camera: Camera, span: Span, strength: float = 1.0) -> Move:
    """A step that is easy on the eyes, with the nearest third of the span before the screen."""
    far, near = span
    if near < 1e-8:  # only sky
        return Move()
    pixels = strength * _PARALLAX * max(camera.width, camera.height)
    return Move(pixels / camera.fx / (near - far), pivot=near - (near - far) / 3)


def right_view(
    image: Image,
    nearness: Map,
    camera: Camera,
    span: Span,
    strength: float = 1.0,
    eye_distance: float | None = None,
) -> Image:
    """For an `eye_distance`, a parallel camera's view. Otherwise the step is sized to `span`."""
    if (beyond := min(span[0], 0)) < 0:  # as the disparity of cameras that converge can be
        nearness, span = nearness - np.float32(beyond), (0, span[1] - beyond)
    move = Move(eye_distance) if eye_distance else right_eye(camera, span, strength)
    return Synthesiser(image, nearness, camera).view(move)


def anaglyph(left: Image, right: Image) -> Image:
    """The mix is of light, so it is made without the images' gamma."""
    light = np.rint(65535 * np.linspace(0, 1, 256) ** 2.2).astype(np.uint16)
    levels = np.rint(255 * np.linspace(0, 1, 65536) ** (1 / 2.2)).astype(np.uint8)
    red = cv2.transform(cv2.LUT(left, light), _LEFT_EYE)
    return levels[cv2.add(red, cv2.transform(cv2.LUT(right, light), _RIGHT_EYE))]


def loop(camera: Camera, span: Span, motion: Motion, strength: float, count: int) -> list[Move]:
    """One turn of a closed path, zoomed in just enough to keep the photo's borders out of view."""
    step, pivot = right_eye(camera, span, strength).right, sum(span) / 2
    angles = [2 * math.pi * frame / count for frame in range(count)]
    shift = step * (span[1] - pivot)  # the largest, in focal lengths
    if motion == "dolly":
        reach = min(4 * step, 0.5 / span[1])
        zoom = 1 / (1 - reach * pivot)  # the far things shrink
        return [Move(0, 0, reach * (1 - math.cos(a)) / 2, pivot, zoom) for a in angles]
    rise = 0.5 * camera.height / max(camera.width, camera.height) * (motion == "orbit")
    lost = 2 * shift * max(camera.fx / camera.width, rise * camera.fy / camera.height)
    zoom = 1 / (1 - min(lost, 0.5))
    return [Move(step * math.sin(a), step * rise * math.cos(a), 0, pivot, zoom) for a in angles]


def parallax_frames(
    result: DepthMap, motion: Motion, strength: float, seconds: float
) -> Iterator[Image]:
    """A seamless loop at `CLIP_RATE`, at most `CLIP_SIDE` a side, drawn on every core."""
    image = shrunk(result.image, CLIP_SIDE)
    nearness = inverse_depth(shrunk(result.depth, CLIP_SIDE, blend=False))
    camera = result.camera_or_guess().resized(*image.shape[1::-1])
    synthesiser = Synthesiser(image, nearness, camera)
    count = max(1, round(seconds * CLIP_RATE))
    moves = loop(camera, depth_span(nearness), motion, strength, count)
    frames: dict[int, Image] = {}

    def draw(number: int) -> None:
        frames[number] = synthesiser.view(moves[number])

    at_once = 2 * core_count()
    for first in range(0, len(moves), at_once):
        numbers = range(first, min(first + at_once, len(moves)))
        for_each(draw, numbers)
        yield from map(frames.pop, numbers)
