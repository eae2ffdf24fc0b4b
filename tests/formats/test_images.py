import io
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playdepth
from playdepth import InputError
from playdepth.formats.exif import read_lens_data
from playdepth.formats.images import (
    encode_image,
    is_animated,
    read_image,
    read_pair,
    read_pictures,
    write_image,
)
from playdepth.formats.listing import list_files
from tests import box_scene

PICTURE = box_scene.texture(0, 48, 32)


def test_an_rgb_array_passes_through_uncopied():
    assert read_image(PICTURE) is PICTURE
    assert all(view is PICTURE for view in read_pair(PICTURE, PICTURE))


@pytest.mark.parametrize(
    "source",
    [
        np.dstack([PICTURE, PICTURE[..., 0]]),
        PICTURE / 255,
        PICTURE.astype(np.float32),
        PICTURE.astype(np.int64),
        PICTURE.astype(np.uint16) * 257,
        np.asfortranarray(PICTURE),
        PIL.Image.fromarray(PICTURE),
    ],
)
def test_every_form_of_an_image_gives_the_same_array(source):
    image = read_image(source)
    assert image.flags.c_contiguous
    np.testing.assert_array_equal(image, PICTURE, strict=True)


@pytest.mark.parametrize(
    "source",
    [
        np.zeros(5),
        np.zeros((3, 9, 9)),
        np.zeros((0, 4)),
        np.full((4, 4), np.nan),
        -PICTURE.astype(int),
        None,
    ],
)
def test_what_is_no_image_is_refused(source):
    with pytest.raises(InputError):
        read_image(source)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize(
    "name", ["rgb.png", "grey.png", "rgb.tiff", "grey.tiff", "rgb.ppm", "grey.pgm"]
)
def test_deep_samples_keep_all_eight_bits(tmp_path, bits, name):
    picture = PICTURE if name.startswith("rgb") else PICTURE[..., 0]
    write_image(tmp_path / name, np.rint(picture * ((2**bits - 1) / 255)).astype(np.uint16))
    np.testing.assert_array_equal(read_image(tmp_path / name), read_image(picture))


def test_both_views_get_one_scale():
    dim, bright = (PICTURE.astype(np.uint16) * gain for gain in (4, 16))
    left, right = read_pair(dim, bright)
    np.testing.assert_allclose(left, PICTURE / 4, atol=1)
    np.testing.assert_allclose(right, PICTURE, atol=1)


def test_twelve_bit_files_match_as_eight_bit_ones_do(tmp_path):
    views = box_scene.pair()
    deep = [np.rint(view * (4095 / 255)).astype(np.uint16) for view in views]
    paths = [box_scene.write(tmp_path / f"{side}.png", view) for side, view in enumerate(deep)]
    model = playdepth.load("sgm")
    np.testing.assert_array_equal(model.predict(*paths).disparity, model.predict(*views).disparity)


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".webp"])
def test_a_turned_photo_is_upright_and_its_field_of_view_follows(tmp_path, suffix):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0xA405] = 6, 36  # turned a quarter; a 36 mm lens on a 36x24 mm frame
    path = tmp_path / f"Фото 1{suffix.upper()}"
    PIL.Image.fromarray(PICTURE).save(path, exif=exif, lossless=True)
    np.testing.assert_array_equal(read_image(path), np.rot90(PICTURE, -1))
    assert read_lens_data(path).fov == pytest.approx(np.degrees(2 * np.arctan(12 / 36)))


def test_public_test_files_look_as_another_decoder_shows_them(real_data):
    paths = list_files(real_data / "image_formats", recursive=True)
    assert len(paths) > 40
    for path in paths:
        image = read_image(path)
        if path.suffix == ".heic":  # OpenCV cannot read it; it is stored on its side
            assert image.shape == (4032, 3024, 3)
            continue
        expected = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        assert np.abs(image - expected.astype(float)).mean() < 1.5, path


@pytest.mark.parametrize(
    "suffix",
    [".png", ".jpg", ".tiff", ".webp", ".bmp", ".ppm", ".deep.png", ".deep.tiff", ".deep.ppm"],
)
def test_a_truncated_file_is_refused_quietly(tmp_path, capfd, suffix):
    data = encode_image(PICTURE * np.uint16(257) if "deep" in suffix else PICTURE, suffix)
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match=path.name):
        read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [11_500, 60_000])
def test_an_oversized_file_is_refused_from_its_header(tmp_path, side):
    data = bytearray(encode_image(PICTURE, ".png"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match=r"huge\.png is too large.*120 megapixels"):
        read_image(tmp_path / "huge.png")


@given(
    st.sampled_from(["PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP"]),
    st.integers(0, 150),
    st.binary(min_size=1, max_size=3),
)
def test_a_damaged_header_gives_an_image_or_an_input_error(tmp_path_factory, kind, at, damage):
    stored = io.BytesIO()
    PIL.Image.fromarray(PICTURE).save(stored, kind)
    data = stored.getvalue()
    path = tmp_path_factory.getbasetemp() / "damaged.png"
    path.write_bytes(data[:at] + damage + data[at + len(damage) :])
    try:
        shape = read_image(path).shape
    except InputError:
        return
    assert shape[2] == 3


def test_listings_are_in_natural_order_without_stray_files(tmp_path):
    for name in ["frame10.png", "Frame2.PNG", ".DS_Store", "._frame3.png", "notes.txt"]:
        (tmp_path / name).touch()
    assert [path.name for path in list_files(tmp_path)] == ["Frame2.PNG", "frame10.png"]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_looks_as_pillow_shows_it(tmp_path, orientation, mode):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(PICTURE).convert(mode).save(path := tmp_path / "a.jpg", exif=exif)
    with PIL.Image.open(path) as picture:
        expected = PIL.ImageOps.exif_transpose(picture).convert("RGB")
    np.testing.assert_array_equal(read_image(path), expected)


@pytest.mark.parametrize(("black", "dtype"), [(3700, np.uint16), (29_000, np.uint16), (290, float)])
def test_a_black_level_costs_no_greys(black, dtype):
    scene = box_scene.texture(0, 320, 240)[..., 0]
    counts = (black + scene * (1.2 if dtype == np.uint16 else 0.05)).astype(dtype)
    np.testing.assert_allclose(read_image(counts)[..., 0], scene, atol=8)
    counts[0, :2] = 0, 65535  # a dead pixel and a hot one
    assert read_image(counts).std() > 0.6 * scene.std()


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tiff", "a.gif", "deep.png", "grey.png"])
def test_transparent_pixels_are_known(tmp_path, name):
    opaque = np.broadcast_to(np.arange(48) > 20, (32, 48))
    rgba = np.dstack([PICTURE, opaque * np.uint8(255)])
    if name == "deep.png":
        cv2.imwrite(tmp_path / name, rgba * np.uint16(257))
    else:
        PIL.Image.fromarray(rgba[..., 2:] if name == "grey.png" else rgba).save(tmp_path / name)
    np.testing.assert_array_equal(read_pictures(tmp_path / name)[0].opaque, opaque)


@pytest.mark.parametrize("alpha", [0, 80, 255])
def test_an_alpha_that_is_the_same_everywhere_hides_nothing(alpha):
    rgba = np.dstack([PICTURE, np.full((32, 48), alpha, np.uint8)])
    assert read_pictures(rgba)[0].opaque is None


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif", ".tiff"])
def test_several_frames_do_not_pass_for_one(tmp_path, suffix):
    first, second = PIL.Image.fromarray(PICTURE), PIL.Image.fromarray(~PICTURE)
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=[second])
    assert is_animated(path) == (suffix != ".tiff")
    with pytest.raises(InputError, match=r"an animation|several pages"):
        read_image(path)


def test_a_tiff_may_carry_a_thumbnail(tmp_path):
    page = PIL.Image.fromarray(PICTURE)
    page.save(tmp_path / "a.tiff", save_all=True, append_images=[page.reduce(2)])
    np.testing.assert_array_equal(read_image(tmp_path / "a.tiff"), PICTURE)
