import struct

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth import InputError
from playdepth.formats import maps
from playdepth.formats.png import write_png

VALUES = np.array([[1, 2.5, np.inf], [4, np.nan, 1e-3]], np.float32)


def test_pfm_is_bottom_row_first_with_inf_for_unknown(tmp_path):
    maps.write_pfm(tmp_path / "a.pfm", VALUES)
    rows = struct.pack("<6f", 4, np.inf, 1e-3, 1, 2.5, np.inf)
    assert (tmp_path / "a.pfm").read_bytes() == b"Pf\n3 2\n-1.0\n" + rows


@pytest.mark.parametrize(
    ("header", "order"),
    [
        (b"Pf\n1 2\n-1.0\n", "<"),
        (b"Pf\n1 2\n1\n", ">"),
        (b"Pf\r\n1 2\r\n-0.003922\r\n", "<"),
        (b"Pf\n# made by hand\n1\n2\n-1e-05\n", "<"),
    ],
)
def test_pfm_headers_as_programs_write_them(tmp_path, header, order):
    (starts_with_a_newline,) = struct.unpack(f"{order}f", b"\n\n\x80\x3f")
    (tmp_path / "a.pfm").write_bytes(header + struct.pack(f"{order}2f", starts_with_a_newline, 7))
    assert maps.read_pfm(tmp_path / "a.pfm").tolist() == [[7], [starts_with_a_newline]]


@pytest.mark.parametrize("suffix", ["npy", "exr"])
@pytest.mark.parametrize("values", [VALUES, np.dstack([VALUES, 2 * VALUES, 3 * VALUES])])
def test_float_files_keep_every_value(tmp_path, suffix, values):
    path = tmp_path / f"深度 map.{suffix}"
    getattr(maps, f"write_{suffix}")(path, values)
    np.testing.assert_array_equal(maps.read_map(path), values, strict=True)


@pytest.mark.parametrize("suffix", ["pfm", "npy", "exr"])
@pytest.mark.parametrize("kept", [0, 9, -9])
def test_a_truncated_map_is_refused(tmp_path, suffix, kept):
    path = tmp_path / f"cut.{suffix}"
    getattr(maps, f"write_{suffix}")(path, VALUES)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut"):
        maps.read_map(path)


@given(
    st.lists(
        st.sampled_from([b"Pf", b"PF", b" ", b"\n", b"#", b"2", b"0", b"-1", b"99999", b"\0" * 48])
    )
)
def test_any_pfm_bytes_give_a_map_or_an_input_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.pfm"
    path.write_bytes(b"Pf\n" + b"".join(pieces))
    try:
        values = maps.read_pfm(path)
    except InputError:
        return
    assert 0 < values.nbytes < path.stat().st_size


def test_png16_never_wraps(tmp_path):
    metres = np.array([[1.2344, 65.535, 65.6, np.inf, np.nan, -1, 1e-5]], np.float32)
    maps.write_png16(tmp_path / "a.png", metres, scale=1000)
    assert np.array(PIL.Image.open(tmp_path / "a.png")).tolist() == [[1234, 65535, 0, 0, 0, 0, 1]]
    read = maps.read_png16(tmp_path / "a.png", scale=1000)
    np.testing.assert_allclose(read[0, :3], [1.234, 65.535, np.nan])


def test_an_npy_header_with_an_open_bracket_is_refused(tmp_path):
    maps.write_npy(path := tmp_path / "a.npy", VALUES)
    path.write_bytes(path.read_bytes().replace(b")", b" "))
    with pytest.raises(InputError, match="not a readable NPY"):
        maps.read_npy(path)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 3)])
def test_libpng_reads_our_png_files(tmp_path, dtype, shape):
    samples = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=shape, dtype=dtype)[::-1]
    write_png(tmp_path / "a.png", samples)
    np.testing.assert_array_equal(maps.read_png_samples(tmp_path / "a.png"), samples, strict=True)


@pytest.mark.parametrize(("old", "new"), [(b"(6, 8)", b"(-9,8)"), (b" 'shape'", b"b'shape'")])
def test_a_damaged_npy_header_is_an_input_error(tmp_path, old, new):
    maps.write_npy(path := tmp_path / "a.npy", np.ones((6, 8), np.float32))
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match="not a readable NPY"):
        maps.read_npy(path)


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "<i4"])
def test_integer_depth_is_millimetres_and_its_ends_are_holes(tmp_path, dtype):
    stored = np.array([[0, 2454, 65535]], dtype)
    np.save(tmp_path / "a.npy", stored)
    PIL.Image.fromarray(stored.astype(np.uint16)).save(tmp_path / "a.png")
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(maps.read_depth(path), [[np.nan, 2.454, np.nan]], rtol=1e-6)
        assert maps.read_depth(path, scale=5000)[0, 1] == pytest.approx(0.4908)
    np.save(tmp_path / "a.npy", np.array([[2.5]]))
    assert maps.read_depth(tmp_path / "a.npy")[0, 0] == 2.5
