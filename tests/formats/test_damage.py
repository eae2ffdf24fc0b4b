import numpy as np
import PIL.Image
import pytest

from playdepth import InputError
from playdepth.formats.images import read_image
from playdepth.sources.stills import read_frame, read_stereo_frame
from tests import box_scene
from tests.formats.pictures import encoded, heic

PICTURE = box_scene.texture(0, 320, 240)
KINDS = {
    "baseline": {"quality": 90},
    "optimised": {"quality": 90, "optimize": True},
    "progressive": {"quality": 90, "progressive": True},
    "restarts": {"quality": 90, "restart_marker_rows": 1},
    "grey": {"quality": 90, "mode": "L"},
    "cmyk": {"mode": "CMYK"},
    "png": {"kind": "PNG"},
    "gif": {"kind": "GIF"},
    "webp": {"kind": "WEBP", "method": 0},
    "lossless webp": {"kind": "WEBP", "lossless": True, "method": 0},
    "avif": {"kind": "AVIF", "speed": 10},
    "jpeg 2000": {"kind": "JPEG2000"},
    "lzw tiff": {"kind": "TIFF", "compression": "tiff_lzw"},
    "zip tiff": {"kind": "TIFF", "compression": "tiff_adobe_deflate"},
    "jpeg tiff": {"kind": "TIFF", "compression": "jpeg", "quality": 90},
}


def zeroed(data):
    """Its second half, that but for the end marker, and 4 kB in several places."""
    half = len(data) // 2
    spans = [(half, len(data)), (half, len(data) - 2)]
    spans += [(at, at + 4096) for at in np.linspace(1500, len(data) - 6000, 6, dtype=int)]
    return [data[:start] + bytes(end - start) + data[end:] for start, end in spans]


@pytest.mark.filterwarnings("ignore:.*(Corrupt EXIF|Truncated File)")
@pytest.mark.parametrize("kind", [*(kind for kind in KINDS if kind != "lossless webp"), "heic"])
def test_a_partly_zeroed_file_is_refused(tmp_path, kind):
    data = heic([PICTURE]) if kind == "heic" else encoded(PICTURE, **KINDS[kind])
    (path := tmp_path / "picture").write_bytes(data)
    assert read_image(path).shape == PICTURE.shape
    for damaged in zeroed(data):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_image(path)


@pytest.mark.parametrize("kind", KINDS)
def test_flat_areas_and_padded_metadata_are_no_damage(tmp_path, kind):
    picture, exif = np.zeros((900, 1200, 3), np.uint8), PIL.Image.Exif()
    picture[:24, :32], exif[0x927C] = PICTURE[:24, :32], bytes(20_000)
    (path := tmp_path / "picture").write_bytes(encoded(picture, exif=exif, **KINDS[kind]))
    assert read_image(path)[100:].max() < 8


def test_damage_to_the_second_view_of_an_mpo_is_noticed(tmp_path):
    data = encoded(PICTURE, "MPO", save_all=True, append_images=[PIL.Image.fromarray(PICTURE)])
    (path := tmp_path / "a.mpo").write_bytes(data[:-6000] + bytes(4096) + data[-1904:])
    with pytest.raises(InputError, match="damaged"):
        read_stereo_frame(path)


@pytest.mark.parametrize(
    "quirk",
    [
        lambda data: data[:-2] + b"\x12\x34" * 12 + data[-2:],
        lambda data: data[:-2] + bytes(3000) + data[-2:],
        lambda data: data + bytes(5000) + b"a motion photo's video",
        lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\2"),
        lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        lambda data: data.replace(b"\x11\x00\x3f\x00", b"\x11\x00\x00\x00", 1),
        lambda data: data[:20] + b"\xff\xe1\0\x10Exif\0\0nonsense" + data[20:],
        lambda data: data[:20] + b"\xff\xe1\0\x12Exif\0\0II*\0\x08\0\0\0\x09\0" + data[20:],
    ],
    ids=[
        "spare bytes",
        "padded scan",
        "trailer",
        "revision",
        "gap in header",
        "scan parameters",
        "no EXIF",
        "cut EXIF",
    ],
)
def test_what_real_cameras_get_wrong_in_a_jpeg_is_no_damage(tmp_path, quirk):
    data = encoded(PICTURE)
    assert quirk(data) != data
    (tmp_path / "clean.jpg").write_bytes(data)
    (tmp_path / "quirky.jpg").write_bytes(quirk(data))
    np.testing.assert_array_equal(
        read_frame(tmp_path / "quirky.jpg").left, read_image(tmp_path / "clean.jpg")
    )


def test_a_png_that_still_decodes_is_held_to_its_checksums(tmp_path):
    data = encoded(PICTURE, "PNG", compress_level=0)
    (path := tmp_path / "a.png").write_bytes(data[:-6000] + bytes(4096) + data[-1904:])
    with pytest.raises(InputError, match="damaged"):
        read_image(path)
