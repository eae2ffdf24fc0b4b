from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from playdepth import InputError
from playdepth.formats.ros.images import image_samples
from tests import bags

RED, GREEN, BLUE = ORANGE = 200, 100, 30
Y, U, V = 121, 83, 177  # the same colour, by BT.601


def decoded(pixels, encoding, **changes):
    return image_samples(SimpleNamespace(**bags.image(0, pixels, encoding, **changes).fields), "it")


def tiled(pattern, dtype=np.uint8):
    pattern = np.array(pattern, dtype)
    return np.tile(pattern, (4, 4, 1)[: pattern.ndim])


@pytest.mark.parametrize(
    ("encoding", "pattern"),
    [
        ("rgb8", [[ORANGE]]),
        ("bgr8", [[ORANGE[::-1]]]),
        ("8UC3", [[ORANGE[::-1]]]),
        ("rgba8", [[(*ORANGE, 0)]]),
        ("bgra8", [[(BLUE, GREEN, RED, 0)]]),
        ("bayer_rggb8", [[RED, GREEN], [GREEN, BLUE]]),
        ("bayer_bggr8", [[BLUE, GREEN], [GREEN, RED]]),
        ("bayer_gbrg8", [[GREEN, BLUE], [RED, GREEN]]),
        ("bayer_grbg16", [[GREEN, RED], [BLUE, GREEN]]),
        ("yuv422", [[(U, Y), (V, Y)]]),
        ("yuv422_yuy2", [[(Y, U), (Y, V)]]),
    ],
)
def test_each_encoding_gives_the_same_colour(encoding, pattern):
    pixels = tiled(pattern, np.uint16 if "16" in encoding else np.uint8)
    assert np.abs(decoded(pixels, encoding) - np.array(ORANGE)).max() <= 2


@pytest.mark.parametrize(("encoding", "colours"), [("nv12", [U, V]), ("nv21", [V, U])])
def test_colour_planes_follow_the_greys(encoding, colours):
    pixels = np.array([[Y, Y], [Y, Y], colours], np.uint8)
    assert np.abs(decoded(pixels, encoding, height=2) - np.array(ORANGE)).max() <= 2


def test_padded_rows_and_big_ends():
    rows = np.array([[1, 2, 3, 4, 9], [5, 6, 7, 8, 9]], np.uint8)
    values = decoded(rows, "mono16", width=2, is_bigendian=1)
    assert values.tolist() == [[0x0102, 0x0304], [0x0506, 0x0708]]
    assert decoded(rows, "16UC1", width=2)[0, 0] == 0x0201


@pytest.mark.parametrize(
    ("form", "suffix", "pattern"),
    [
        ("rgb8; jpeg compressed bgr8", ".jpg", [[ORANGE[::-1]]]),
        ("png", ".png", [[ORANGE[::-1]]]),
        ("rgb8; png compressed rgb8", ".png", [[ORANGE]]),
        ("bayer_rggb8; png compressed ", ".png", [[RED, GREEN], [GREEN, BLUE]]),
    ],
)
def test_compressed_images(form, suffix, pattern):
    data = cv2.imencode(suffix, tiled(pattern))[1]
    values = image_samples(SimpleNamespace(format=form, data=data), "it")
    assert np.abs(values - np.array(ORANGE)).max() <= 2


def test_what_is_no_picture_is_refused():
    with pytest.raises(InputError, match="encoding '32FC1'"):
        decoded(np.zeros((2, 2), np.float32), "32FC1")
    with pytest.raises(InputError, match="not what it says"):
        decoded(np.zeros((2, 2), np.uint8), "rgb8")
    with pytest.raises(InputError, match="'h264'"):
        image_samples(SimpleNamespace(format="h264", data=np.zeros(99, np.uint8)), "it")
    data = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))[1]
    with pytest.raises(InputError, match="damaged"):
        image_samples(SimpleNamespace(format="jpeg", data=data[:-900]), "it")
