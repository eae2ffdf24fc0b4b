"""Pictures of maps, for people to look at. Near is warm and far is cold."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map

type Span = tuple[float, float]
type Palette = Literal["turbo", "inferno", "viridis"]

_BAR_HEIGHT = 44
_BAR_WIDTH = 320
_INK, _PAPER = (235, 235, 235), (24, 24, 24)


def value_range(values: Map, *, tail: float = 0.5) -> Span:
    """The span of the finite values, without `tail` percent at each end. It is never empty."""
    step = max(1, int(np.sqrt(values.size / 20_000)))
    sample = values[::step, ::step]
    if not tail:  # a sample would miss the very ends
        sample = np.append(sample, [np.fmin.reduce(values, None), np.fmax.reduce(values, None)])
    sample = np.sort(sample[np.isfinite(sample)])
    if not sample.size:
        return 0.0, 1.0
    cut = int(sample.size * tail / 100)
    low, high = float(sample[cut]), float(sample[-1 - cut])
    return low, max(high, low + 1e-3 * abs(low) + 1e-9)


def inverse_depth(depth: Map) -> Map:
    """1 / depth, which spreads colours as the eye expects. Sky is 0."""
    with np.errstate(divide="ignore"):
        return np.reciprocal(depth, dtype=np.float32)


def colorize(values: Map, span: Span | None = None, *, palette: Palette = "turbo") -> Image:
    """Colours for `values` between the ends of `span`. NaN is black."""
    low, high = span or value_range(values)
    levels = (values - np.float32(low)) * np.float32(254 / (high - low)) + np.float32(1.5)
    # clip keeps NaN, which fmax then turns into level 0.
    levels = np.fmax(levels.clip(1, 255, out=levels), 0, out=levels)
    return cv2.applyColorMap(levels.astype(np.uint8), _colours(palette))


def colorize_normals(normals: Map) -> Image:
    """A normal map as 3D programs read it: red is right, green is up, blue faces the camera."""
    colours = cv2.transform(normals, np.column_stack([np.diag([127, -127, -127]), [128.0] * 3]))
    return cv2.convertScaleAbs(cv2.patchNaNs(colours, 0))


def colour_bar(
    width: int,
    span: Span,
    title: str,
    *,
    label: Callable[[float], str] = "{:.3g}".format,
    palette: Palette = "turbo",
) -> Image:
    """A strip to put under a picture: the palette, the values at its ticks, and a title."""
    zoom = max(1.0, width / 900)
    length = max(round(width / zoom), _BAR_WIDTH)
    bar = np.full((_BAR_HEIGHT, length, 3), _PAPER, np.uint8)
    start = _text_width(title) + 20
    ramp = np.linspace(*span, length - start - 10, dtype=np.float32)
    bar[8:22, start:-10] = colorize(ramp[None], span, palette=palette)
    _write(bar, title, 10, 20)
    for index in np.linspace(0, len(ramp) - 1, 5 if len(ramp) > 300 else 3).astype(int):
        text, x = label(float(ramp[index])), start + int(index)
        bar[22:26, x] = _INK
        _write(bar, text, min(x - _text_width(text) // 2, length - _text_width(text) - 4), 38)
    height = 2 * max(1, round(_BAR_HEIGHT * width / length / 2))  # even, as video needs
    interpolation = cv2.INTER_AREA if width < length else cv2.INTER_CUBIC
    return cv2.resize(bar, (width, height), interpolation=interpolation)


def captioned(picture: Image, caption: str) -> Image:
    """The picture under a line of ASCII text."""
    strip = np.full((24, picture.shape[1], 3), _PAPER, np.uint8)
    _write(strip, caption, 8, 17)
    return np.vstack([strip, picture])


def tile(pictures: Sequence[Image], *, columns: int) -> Image:
    """A grid of pictures, each in the top left of a cell that fits the largest."""
    height = max(picture.shape[0] for picture in pictures)
    width = max(picture.shape[1] for picture in pictures)
    rows = -(-len(pictures) // columns)
    sheet = np.full((rows * height, columns * width, 3), _PAPER, np.uint8)
    for index, picture in enumerate(pictures):
        y, x = index // columns * height, index % columns * width
        sheet[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return sheet


@cache
def _colours(palette: Palette) -> Image:
    """(256, 1, 3): black for unknown, then the palette."""
    ramp = np.linspace(0, 255, 255).round().astype(np.uint8)[:, None]
    colours = cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{palette.upper()}"))[..., ::-1]
    return np.concatenate([np.zeros((1, 1, 3), np.uint8), colours])


def _write(picture: Image, text: str, x: int, y: int) -> None:
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA)


def _text_width(text: str) -> int:
    return cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)[0][0]
