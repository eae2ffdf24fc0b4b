import struct
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import playdepth
from playdepth import Camera, InputError, Rig
from playdepth.formats.multiview import holds_two_views
from playdepth.formats.pairs import Layout
from playdepth.sources.stills import Framer, read_frame, read_stereo_frame
from tests import box_scene
from tests.formats.pictures import add_bars, box, encoded, heic, pair, photo, through_jpeg

LEFT, RIGHT = pair()
FOCAL = Rig.from_focal(200, 0.1)
"""With `pair`'s 8 pixels of disparity, 2.5 m."""


def metres(frame):
    return np.nanmedian(playdepth.load("sgm").predict_frame(frame).depth)


def difference(frame, views=(LEFT, RIGHT)):
    return np.abs(np.subtract([frame.left, frame.right], views, dtype=float)).mean()


def squeezed(views):
    return np.hstack([np.asarray(PIL.Image.fromarray(view).reduce((2, 1))) for view in views])


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
def test_the_layout_of_a_frame_is_found(tmp_path, join):
    frame = read_stereo_frame(box_scene.write(tmp_path / "a.png", join([LEFT, RIGHT])))
    assert difference(frame) == 0
    assert [note.code for note in frame.notes] == ["split"]


def test_mpo_and_cross_eyed_jps(tmp_path):
    others = [PIL.Image.fromarray(RIGHT)]
    (tmp_path / "a.jpg").write_bytes(encoded(LEFT, "MPO", save_all=True, append_images=others))
    (tmp_path / "a.jps").write_bytes(encoded(np.hstack([RIGHT, LEFT])))
    for path in tmp_path.iterdir():
        assert holds_two_views(path)
        assert difference(read_stereo_frame(path)) < 3


@pytest.mark.parametrize(
    ("name", "size", "rig", "layout"),
    [
        ("room_HSBS.png", (320, 240), FOCAL, None),
        ("Room.3D.Half-SBS.png", (320, 240), FOCAL, None),
        ("room.png", (320, 180), FOCAL, None),
        ("room.png", (320, 240), FOCAL.fitted(320, 240), None),
        ("room.png", (320, 240), FOCAL, Layout.HALF_SIDE_BY_SIDE),
    ],
)
def test_half_width_views_give_true_depth(tmp_path, name, size, rig, layout):
    path = box_scene.write(tmp_path / name, squeezed(pair(*size)))
    frame = read_stereo_frame(path, rig, layout=layout)
    assert frame.left.shape[1::-1] == size
    assert metres(frame) == pytest.approx(2.5, rel=0.02)


def test_half_height_views_are_stretched():
    views = pair(320, 180)
    assert difference(Framer(2)(np.vstack([view[::2] for view in views])), views) < 4


def test_views_that_may_be_squeezed_give_no_metres():
    with pytest.raises(InputError, match="--layout half-side-by-side"):
        Framer(2, FOCAL)(squeezed((LEFT, RIGHT)))
    upright = pair(160, 240)
    assert difference(Framer(2, FOCAL, name="a_FSBS.mp4")(np.hstack(upright)), upright) == 0
    assert difference(Framer(2, FOCAL.fitted(160, 240))(np.hstack(upright)), upright) == 0


def test_views_that_a_player_has_stretched_are_not_stretched_again():
    assert difference(Framer(2, FOCAL, name="a_HSBS.mp4")(np.hstack([LEFT, RIGHT]))) == 0


def test_bars_around_the_whole_pair_do_not_add_to_its_disparity():
    assert difference(Framer(2)(add_bars(np.hstack([LEFT, RIGHT]), columns=40))) == 0


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
@pytest.mark.parametrize("bars", [{"rows": 30}, {"columns": 30}])
def test_each_view_of_a_pair_has_its_own_bars(join, bars):
    frame = Framer(2)(join([add_bars(view, **bars) for view in (LEFT, RIGHT)]))
    np.testing.assert_array_equal(frame.left[frame.left_mask], LEFT.reshape(-1, 3))
    np.testing.assert_array_equal(frame.right[frame.right_mask], RIGHT.reshape(-1, 3))


def test_an_anaglyph_is_read():
    frame = Framer(2, FOCAL)(through_jpeg(np.dstack([LEFT[..., :1], RIGHT[..., 1:]]), 95))
    assert frame.notes[0].facts == {"layout": "anaglyph"}
    assert metres(frame) == pytest.approx(2.5, rel=0.02)


@pytest.mark.parametrize("pattern", [[[0, 1], [1, 2]], [[1, 2], [0, 1]]])
def test_a_raw_bayer_pair_is_read_as_grey(pattern):
    filters = np.tile(pattern, (120, 160))[..., None]
    views = [(view * (0.6, 1, 0.5)).astype(np.uint8) for view in pair(disparity=5)]
    frame = read_frame(*(np.take_along_axis(view, filters, 2) for view in views), FOCAL)
    assert [note.code for note in frame.notes] == ["bayer"]
    assert metres(frame) == pytest.approx(4, rel=0.02)  # a mosaic matches at even shifts only


def test_ordinary_arrays_pass_through():
    left, right = photo(), np.dstack([photo()[..., 0]] * 3)
    frame = read_frame(left, right)
    assert frame.left is left
    assert frame.right is right
    assert frame.left_mask is frame.right_mask is None
    assert not frame.notes


@pytest.mark.parametrize("apple", [False, True])
def test_a_spatial_photo_brings_its_calibration(tmp_path, apple):
    def placed(micrometres):
        """Focal length and centre as shares of the picture, over 2**16; then x alone."""
        cmin = struct.pack(">4I", 16 << 8, 2**16 * 200 // 320, 2**15, 2**15)
        cmex = struct.pack(">Ii", 1, micrometres)
        if not apple:
            return [box(b"cmin", cmin), box(b"cmex", cmex)]
        return [
            box(b"uuid", bytes.fromhex("22cc04c7d6d94e079d904eb6ecbaf3a3"), cmin),
            box(b"uuid", bytes.fromhex("4363e9145b7d4aab97aebea69803b434"), cmex),
        ]

    # An iPhone's primary picture is neither view.
    data = heic([~LEFT, RIGHT, LEFT], [[], placed(60_000), placed(-40_000)], stereo=(3, 2))
    (path := tmp_path / "a.heic").write_bytes(data)
    frame = read_stereo_frame(path)
    assert holds_two_views(path)
    assert difference(frame) < 4
    assert frame.rig.left == replace(Camera.from_fov(90, 320, 240), fx=200, fy=200)
    assert metres(frame) == pytest.approx(2.5, rel=0.02)
    assert read_stereo_frame(path, FOCAL).rig is FOCAL


def test_a_heic_of_several_pictures_is_no_pair_unless_it_says_so(tmp_path):
    (path := tmp_path / "a.heic").write_bytes(heic([LEFT, RIGHT]))
    assert not holds_two_views(path)
    path.write_bytes(heic([LEFT, RIGHT], stereo=(1, 2)))
    assert read_stereo_frame(path).rig is None
