import struct

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import ImageCms

from playdepth import InputError
from playdepth.formats.images import read_image, read_pair
from playdepth.sources.stills import read_frame
from tests.formats.pictures import box, encoded, heic, photo

PICTURE = photo(48, 32)
LIGHT = np.where(PICTURE < 11, PICTURE / 255 / 12.92, ((PICTURE / 255 + 0.055) / 1.055) ** 2.4)
LIGHT = LIGHT.astype(np.float32)
RED_IN_P3 = np.full((64, 64, 3), (234, 51, 35), np.uint8)
"""sRGB's pure red, which is (0.9175, 0.2003, 0.1386) in Display P3."""
P3 = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]


def profile(colorants=None, gamma=None):
    """Little CMS's sRGB profile, with other colorants or another curve."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())

    def put(tag, offset, numbers):
        start = int.from_bytes(data[data.index(tag) + 4 :][:4]) + offset
        struct.pack_into(f">{len(numbers)}i", data, start, *(round(n * 65536) for n in numbers))

    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants or (), strict=False):
        put(tag, 8, xyz)
    if gamma:
        put(b"rTRC", 12, (gamma, 1, 0, 1, 0))  # the three curves share their data
    return bytes(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC", "HEIC by code"])
def test_display_p3_keeps_its_chroma(tmp_path, kind):
    if kind == "HEIC":
        data = heic([RED_IN_P3], [[box(b"colr", b"prof", profile(P3))]])
    elif kind == "HEIC by code":
        data = heic([RED_IN_P3], [[box(b"colr", b"nclx", struct.pack(">3HB", 12, 13, 6, 0))]])
    else:
        data = encoded(RED_IN_P3, kind, icc_profile=profile(P3))
    (tmp_path / "a").write_bytes(data)
    np.testing.assert_allclose(read_image(tmp_path / "a")[9, 9], (255, 0, 0), atol=9)


@pytest.mark.parametrize("icc", [profile(), b"no profile at all"], ids=["srgb", "broken"])
def test_a_profile_that_says_nothing_new_changes_nothing(tmp_path, icc):
    (tmp_path / "a.png").write_bytes(encoded(PICTURE, "PNG", icc_profile=icc))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), PICTURE)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_follows_its_profile(tmp_path, kind):
    """A press on which each ink, of any colour, only takes a quarter off the lightness."""
    inks, same = np.indices((2, 2, 2, 2)).sum(axis=0).ravel(), bytes(range(256))
    lab = b"".join(bytes([round(255 - 63.75 * count), 128, 128]) for count in inks)
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + same * 4 + lab + same * 3
    header = (
        struct.pack(">I4xI", 144 + len(table), 0x02100000) + b"prtrCMYKLab " + bytes(12) + b"acsp"
    )
    press = header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    red = np.full((16, 16, 3), (255, 0, 0), np.uint8)  # magenta and yellow
    (tmp_path / "a").write_bytes(encoded(red, kind, "CMYK", icc_profile=press))
    np.testing.assert_allclose(read_image(tmp_path / "a"), 119, atol=2)  # an L* of 50


def write_exr(path, channels, **header):
    OpenEXR.File(header, {k: np.ascontiguousarray(v) for k, v in channels.items()}).write(str(path))
    return path


@pytest.mark.parametrize("layer", ["", "ViewLayer.Combined."])
def test_an_exr_is_linear_light_with_alpha(tmp_path, layer):
    opaque = np.broadcast_to(np.arange(48) > 20, (32, 48))
    planes = [*LIGHT.transpose(2, 0, 1), opaque]
    channels = {
        layer + c: plane.astype(np.float16) for c, plane in zip("RGBA", planes, strict=True)
    }
    channels |= {f"ViewLayer.AO.{c}": LIGHT[..., 0] for c in "RGB"}
    frame = read_frame(write_exr(tmp_path / "a.exr", channels))
    np.testing.assert_allclose(frame.left, PICTURE, atol=1)
    np.testing.assert_array_equal(frame.left_mask, opaque)


@pytest.mark.parametrize("unit", [1e-4, 3000])
def test_an_exr_in_any_unit_is_exposed_for_its_scene(tmp_path, unit):
    light = LIGHT * np.float32(unit)
    light[0, :3] = np.array([np.nan, np.inf, 1e5 * unit])[:, None]
    paths = [write_exr(tmp_path / f"{gain}.exr", {"RGB": light / gain}) for gain in (1, 2)]
    bright, dim = read_pair(*paths)
    assert PICTURE.mean() < bright.mean() < 1.4 * PICTURE.mean()
    assert dim.mean() / bright.mean() == pytest.approx(0.5 ** (1 / 2.2), abs=0.02)


def test_an_exr_has_its_own_primaries_and_windows(tmp_path):
    red = np.full((32, 48, 3), (0.6131, 0.0702, 0.0206), np.float32)  # sRGB's, in ACEScg
    path = write_exr(
        tmp_path / "a.exr",
        {"RGB": red},
        chromaticities=(0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767),
        dataWindow=(np.int32([10, -2]), np.int32([57, 29])),
        displayWindow=(np.int32([0, 0]), np.int32([49, 39])),
    )
    frame, stored = read_frame(path), np.zeros((40, 50), bool)
    stored[:30, 10:] = True
    np.testing.assert_array_equal(frame.left_mask, stored)
    np.testing.assert_allclose(frame.left[9, 20], (255, 0, 0), atol=10)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        read_image(path)


def test_an_exr_of_depth_is_no_picture(tmp_path):
    with pytest.raises(InputError, match="channels are Z"):
        read_image(write_exr(tmp_path / "a.exr", {"Z": LIGHT[..., 0]}))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_float_tiff_reads_as_its_array_does(tmp_path, dtype):
    for picture in PICTURE, PICTURE[..., :1]:
        values = (picture[..., ::-1] / 255).astype(dtype)
        cv2.imwrite(tmp_path / "a.tiff", values, [cv2.IMWRITE_TIFF_COMPRESSION, 8])
        np.testing.assert_array_equal(read_frame(tmp_path / "a.tiff").left, read_image(picture))


def test_a_float_tiff_with_a_linear_profile_is_light(tmp_path):
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite(tmp_path / "a.tif", LIGHT, photometric="rgb", iccprofile=profile(gamma=1))
    np.testing.assert_allclose(read_image(tmp_path / "a.tif"), PICTURE, atol=1)
