"""The stereo base class with its checks and repairs, through `sgm`."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import playdepth
from benchmarks.robustness import drifted, euroc_floor, euroc_frame
from examples.simulated_camera import RIG, wall
from playdepth import Camera, InputError, Kind, Rig
from playdepth.core.frame import Frame
from playdepth.formats.images import write_image
from playdepth.geometry.rig import rotation_matrix
from playdepth.sources.stills import read_frame, read_stereo_frame
from playdepth.stereo.checks import diagnosis, order
from playdepth.stereo.rectification.alignment import align
from playdepth.stereo.rectification.rectifier import Rectifier
from tests.stereo.pairs import shifted

HEIGHT, WIDTH = 240, 320
CAMERA = Camera.from_fov(60, WIDTH, HEIGHT)
PARALLEL = Rig.parallel(CAMERA, 0.1)
# (top, bottom, left, right, disparity), from far to near.
LAYERS = [
    (0, HEIGHT, -100, WIDTH + 100, 6),
    (20, 130, 40, 120, 14),
    (40, 150, 190, 280, 18),
    (150, 225, 100, 210, 26),
]
SGM = playdepth.load("sgm")


def scene(seed=0, offset=0, dots=False):
    """Textured cards of different colours, or random dots: both views and the true disparity."""
    rng = np.random.default_rng(seed)
    left, right = np.zeros((2, HEIGHT, WIDTH, 3), np.uint8)
    truth = np.zeros((HEIGHT, WIDTH), np.float32)
    for top, bottom, start, stop, disparity in LAYERS:
        noise = rng.standard_normal((HEIGHT, WIDTH + 200, 1))
        if dots:
            texture = 255 * (noise > 0)
        else:
            blobs = 45 * cv2.GaussianBlur(noise, (0, 0), 1) + 80 * cv2.GaussianBlur(
                noise, (0, 0), 3
            )
            texture = blobs[..., None] + rng.permutation([60, 125, 190])
        for view, shift in (left, 0), (right, disparity + offset):
            x = np.arange(max(start - shift, 0), min(stop - shift, WIDTH))
            view[top:bottom, x] = texture[top:bottom, x + shift + 100].clip(0, 255)
        truth[top:bottom, max(start, 0) : stop] = disparity + offset
    return left, right, truth


def codes(result):
    return [note.code for note in result.notes]


def outcome(result):
    return codes(result), result.status


def bad_share(result, truth):
    return np.mean(~(np.abs(result.disparity - truth) <= 1))


def turned(image, *degrees):
    turn = CAMERA.matrix @ rotation_matrix(np.radians(degrees)) @ np.linalg.inv(CAMERA.matrix)
    return cv2.warpPerspective(image, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


@pytest.fixture
def no_features(monkeypatch):
    monkeypatch.setattr(diagnosis, "find_correspondences", lambda *_: pytest.fail("not needed"))


@pytest.mark.usefixtures("no_features")
@pytest.mark.parametrize("dots", [False, True])
@pytest.mark.parametrize("offset", [0, -16, -40], ids=["parallel", "toed in", "all negative"])
def test_a_clean_pair_is_left_alone_cheaply(offset, dots):
    left, right, truth = scene(offset=offset, dots=dots)
    result = SGM.predict(left, right)
    assert result.notes == ()
    assert result.row_error < 0.1
    np.testing.assert_array_equal(result.disparity, SGM.match(left, right).disparity)
    assert bad_share(result, truth) < 0.08


@pytest.mark.parametrize("shift", [-9, 9])
def test_a_plain_shift_is_taken_as_it_is(shift):
    left = scene()[0]
    result = SGM.predict(left, np.roll(left, -shift, axis=1))
    assert (result.notes, np.median(result.disparity)) == ((), pytest.approx(shift, abs=0.1))


@pytest.mark.parametrize("blur", [1, 1.5, 2, 3, 4])
def test_texture_alone_is_no_evidence_of_a_swap(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((HEIGHT, WIDTH + 30)), (0, 0), blur)
    texture = cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    y, x = np.indices((HEIGHT, WIDTH))
    disparity = np.where((y > 20) & (y < 120) & (x > 100) & (x < 220), -12, -20)
    assert SGM.predict(texture[y, x - disparity], texture[y, x]).notes == ()


def test_without_a_rig_depth_is_relative_and_larger_is_farther():
    result = SGM.predict(*scene(offset=-16)[:2], fov=50)
    assert result.kind == Kind.AFFINE_INVERSE
    assert result.camera.fov == pytest.approx(50)
    by_disparity = result.depth.ravel()[result.disparity.argsort(axis=None)]
    assert np.inf > by_disparity[0] > by_disparity[-1] > 0
    assert (np.diff(by_disparity) <= 0).all()


def test_a_rig_gives_metres_or_its_own_unit():
    left, right, _ = scene()
    rig = Rig.parallel(CAMERA.resized(640, 480), 0.1, doffs=8)
    result = SGM.predict(left, right, rig)
    assert (result.kind, codes(result)) == (Kind.METRIC, ["rescaled"])
    assert result.depth[190, 150] == pytest.approx(CAMERA.fx * 0.1 / (26 + 4), rel=0.01)
    assert SGM.predict(left, right, replace(rig, metric=False)).kind == Kind.SCALE


@pytest.mark.parametrize("options", [{}, {"min_disparity": 0, "max_disparity": 31}])
@pytest.mark.parametrize("rig", [None, PARALLEL])
def test_swapped_views_are_put_right(options, rig):
    left, right, truth = scene()
    result = playdepth.load("sgm", **options).predict(right, left, rig)
    assert codes(result) == ["swapped"]
    np.testing.assert_array_equal(result.image, left)
    assert bad_share(result, truth) < 0.08


def test_swapped_toed_in_views_are_told_by_their_occlusions():
    left, right, _ = scene(offset=-16)
    assert codes(SGM.predict(right, left)) == ["swapped"]


def test_doubt_about_the_order_is_noted_and_then_refused(monkeypatch):
    pair = scene(offset=-16)[:2]
    monkeypatch.setattr(order, "weigh_order", lambda *_: 1.4)
    assert outcome(SGM.predict(*pair)) == (["order-unknown"], "degraded")
    monkeypatch.setattr(order, "weigh_order", lambda *_: 1.9)
    with pytest.raises(InputError, match="look swapped"):
        SGM.predict(*pair)


def test_a_signed_range_or_no_checks_keeps_the_order():
    left, right, _ = scene()
    for options in {"min_disparity": -32, "max_disparity": 31}, {"checks": False}:
        result = playdepth.load("sgm", **options).predict(right, left)
        assert (result.notes, np.median(result.disparity)) == ((), pytest.approx(-6, abs=0.2))


def test_toed_in_views_with_a_parallel_rig_give_no_cloud():
    result = SGM.predict(*scene(offset=-16)[:2], PARALLEL)
    assert outcome(result) == (["beyond-infinity"], "blind")
    assert not len(result.points())


@pytest.mark.parametrize("swapped", [False, True])
def test_drift_is_undone_and_the_left_view_is_untouched(swapped):
    left, right, truth = scene()
    pair = left, drifted(right, 3, 0.6)
    result = SGM.predict(*(pair[::-1] if swapped else pair), PARALLEL)
    assert outcome(result) == (["swapped"] * swapped + ["drift"], "degraded")
    assert SGM.predict(*pair).status == "ok"  # relative depth has no bias to fear
    assert result.notes[-1].facts["row_error_before"] == pytest.approx(3, abs=0.5)
    np.testing.assert_array_equal(result.image, left)
    assert np.isfinite(result.disparity).all()
    assert not result.measured[-2, :150].any()  # the right view has lost these rows
    assert bad_share(result, truth) < 0.08


def test_more_than_drift_is_refused_with_a_rig():
    left, right, _ = scene()
    with pytest.raises(InputError, match="does not fit"):
        SGM.predict(left, drifted(right, 12), PARALLEL)


def test_hand_held_photos_are_rectified_from_their_own_matches():
    left, right, _ = scene()
    result = SGM.predict(turned(left, 0, 3, 6), turned(right, 2, -2, 3))
    assert (codes(result), result.kind) == (["self-rectified"], Kind.AFFINE_INVERSE)
    assert result.row_error < 0.3
    far, middle, near = (result.depth[at] for at in ((80, 165), (75, 90), (190, 165)))
    assert far > middle > near


def test_a_turn_on_the_spot_is_noted():
    left = scene()[0]
    assert codes(SGM.predict(left, turned(left, 2, -3, 1))) == ["self-rectified", "no-parallax"]


def test_a_step_upwards_is_refused():
    left, right = (np.rot90(view) for view in scene()[:2])
    with pytest.raises(InputError, match="cannot be rectified"):
        SGM.predict(left, right)


def test_unrelated_and_identical_images_are_refused_by_name(tmp_path):
    paths = tmp_path / "a.png", tmp_path / "b.png"
    for seed, path in enumerate(paths):
        write_image(path, scene(seed)[0])
    with pytest.raises(InputError, match=r"a\.png and .*b\.png have nothing in common"):
        SGM.predict(*paths)
    with pytest.raises(InputError, match="identical"):
        SGM.predict(paths[0], paths[0])


def test_a_recompressed_copy_is_noted():
    left = scene()[0]
    copy = cv2.imdecode(cv2.imencode(".jpg", left)[1], cv2.IMREAD_COLOR)
    assert outcome(SGM.predict(left, copy)) == (["no-parallax"], "blind")


@pytest.mark.parametrize("noise", [0, 2, 6])
def test_a_textureless_pair_is_blind_and_no_error(noise):
    left, right = np.random.default_rng(0).normal(128, noise, (2, HEIGHT, WIDTH)).astype(np.uint8)
    result = SGM.predict(left, right)
    assert (codes(result), result.status) == (["blind"], "blind")
    assert not result.confidence.any()


def test_a_range_that_misses_the_scene_is_noted():
    result = playdepth.load("sgm", max_disparity=15).predict(*scene(offset=30)[:2])
    assert codes(result) == ["range"]
    assert result.notes[0].facts == {"lowest": 36, "highest": 56}


def test_a_range_that_misses_most_of_the_scene_keeps_only_the_rest():
    left, right, truth = scene(offset=30)
    result = playdepth.load("sgm", min_disparity=46, max_disparity=80).predict(left, right)
    assert outcome(result) == (["range"], "degraded")
    assert result.measured[truth > 46].mean() > 0.8
    assert np.mean(np.abs(result.disparity - truth)[result.measured] > 2) < 0.02


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (40, 1), (17, 17), (30, 30)])
def test_tiny_images_pass(size):
    left, right = np.random.default_rng(0).integers(0, 256, (2, *size), np.uint8)
    assert SGM.predict(left, right).depth.shape == size


def test_raw_views_give_a_flat_wall_inside_masked_borders():
    wide = tuple(replace(camera, fx=400, fy=400) for camera in RIG.views)
    result = SGM.predict(*wall(RIG, 1.5), replace(RIG, rectified_cameras=wide))
    empty = np.isnan(result.disparity)
    assert result.notes == ()
    assert empty[0].all()
    assert not empty[60:-60, 80:-80].any()
    assert np.isnan(result.depth[empty]).all()
    assert not (result.measured | (result.confidence > 0))[empty].any()
    in_raw_camera = result.points().points @ result.camera.rotation
    assert np.percentile(in_raw_camera[:, 2], (2, 98)) == pytest.approx(1.5, rel=0.025)


def test_a_calibration_finds_out_how_its_images_came():
    rig = replace(RIG, rectified_cameras=RIG.views)
    left, right = wall(RIG, 1.5)
    for pair, its_rig, expected in (
        ((right, left), rig, ["swapped"]),
        ((right, left), rig.swapped().checked(), ["calibration-swapped"]),
        (align(rig, 640, 480).apply(left, right), rig, ["already-rectified"]),
    ):
        result = SGM.predict(*pair, its_rig)
        assert codes(result) == expected
        assert np.nanmedian(result.depth) == pytest.approx(1.5, rel=0.01)


def test_a_stream_keeps_its_repair(request):
    left, right, _ = scene()
    stream = playdepth.Stream(SGM)
    stream.predict(drifted(right), left)
    request.getfixturevalue("no_features")
    left, right, truth = scene(seed=1)
    result = stream.predict(drifted(right), left)
    assert codes(result) == ["swapped", "drift"]
    assert bad_share(result, truth) < 0.08


def test_a_stream_that_stays_doubtful_rests_between_searches(request):
    model, pair = playdepth.load("sgm", max_disparity=15), scene(offset=30)[:2]
    stream = playdepth.Stream(model)
    first = stream.predict(*pair)
    request.getfixturevalue("no_features")
    second = stream.predict(*pair)
    np.testing.assert_array_equal(second.disparity, first.disparity)
    assert outcome(second) == outcome(first) == (["range"], "blind")


def test_a_bad_frame_does_not_end_a_stream():
    left, right, _ = scene()
    predict = SGM.for_stream()
    predict(Frame(left, right))
    result = predict(Frame(left, scene(seed=1)[1]))
    assert (*outcome(result), result.confidence.max()) == (["refused"], "blind", 0)
    assert predict(Frame(left, right)).notes == ()


@pytest.mark.parametrize("frames", [1, 4])
@pytest.mark.parametrize("good_first", [False, True])
@pytest.mark.parametrize("glitch", ["drift", "swap", "toe-in"])
def test_a_glitch_leaves_nothing_on_a_recording(glitch, good_first, frames):
    left, right, _ = scene()
    bad = {"drift": (left, drifted(right)), "swap": (right, left), "toe-in": scene(offset=-16)[:2]}
    predict = SGM.for_stream()
    if good_first:
        predict(Frame(left, right, rig=PARALLEL))
    for _ in range(frames):
        assert predict(Frame(*bad[glitch], rig=PARALLEL)).notes
    clean = SGM.predict(left, right, PARALLEL)
    for _ in range(3):
        result = predict(Frame(left, right, rig=PARALLEL))
        assert (result.notes, result.status) == ((), "ok")
        np.testing.assert_array_equal(result.disparity, clean.disparity)


def test_a_stream_follows_its_frames_rig():
    left, right, _ = scene()
    rectifier = Rectifier()
    near, far = (
        SGM.predict_frame(Frame(left, right, rig=PARALLEL.with_baseline(metres)), rectifier).depth
        for metres in (0.1, 0.2)
    )
    np.testing.assert_allclose(far, 2 * near, rtol=1e-5)


@pytest.mark.usefixtures("no_features")
def test_what_lies_outside_the_masks_has_no_say():
    left, right, truth = scene()
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[50:-50, 60:-20] = True
    results = []
    for surround in scene(1, offset=-40)[:2], (0 * left, 0 * right):
        views = np.where(mask[..., None], (left, right), surround)
        results.append(SGM.predict_frame(Frame(*views, left_mask=mask, right_mask=mask)))
    result = results[0]
    np.testing.assert_array_equal(result.disparity, results[1].disparity)
    np.testing.assert_array_equal(np.isnan(result.depth), ~mask)
    assert (result.notes, result.status) == ((), "ok")
    assert not result.measured[~mask].any()
    assert not result.trusted()[135:, 60:64].any()  # the right view's mask hides their partners
    assert np.mean(np.abs(result.disparity - truth)[result.trusted()] < 1) > 0.97


def test_bars_give_the_result_of_the_picture_between_them():
    left, right, _ = scene()
    barred = [np.pad(view, ((40, 30), (0, 0), (0, 0))) for view in (left, right)]
    mask = np.pad(np.ones((HEIGHT, WIDTH), bool), ((40, 30), (0, 0)))
    result = SGM.predict_frame(Frame(*barred, left_mask=mask, right_mask=mask))
    np.testing.assert_array_equal(result.disparity[40:-30], SGM.predict(left, right).disparity)
    assert result.status == "ok"


def test_a_frame_that_is_all_masked_is_blind():
    nothing = np.zeros((HEIGHT, WIDTH), bool)
    result = SGM.predict_frame(Frame(*scene()[:2], left_mask=nothing, right_mask=nothing))
    assert (result.status, np.isnan(result.depth).all()) == ("blind", True)


def test_a_mask_goes_through_the_warp():
    mask = np.ones((480, 640), bool)
    mask[100:200, 100:200] = False
    result = SGM.predict_frame(replace(read_frame(*wall(RIG, 1.5), RIG), left_mask=mask))
    corners = np.array([[102.0, 102], [197, 197], [95, 95], [204, 204]])
    x, y = align(RIG, 640, 480).points(corners, corners)[0].round().astype(int).T
    assert np.isnan(result.depth[y, x]).tolist() == [True, True, False, False]


@pytest.mark.parametrize("order", ["as calibrated", "images swapped", "calibration swapped"])
def test_the_pose_is_the_rectified_left_cameras(order):
    left, right = wall(RIG, 1.5)  # the world is the raw left camera's frame
    frame = replace(read_frame(left, right, RIG), pose=np.eye(4))
    if order != "as calibrated":
        rig = RIG if order == "images swapped" else RIG.swapped()
        frame = replace(read_frame(right, left, rig), pose=np.linalg.inv(RIG.right_from_left))
    result = SGM.predict_frame(frame)
    np.testing.assert_allclose(result.pose[:3, :3], result.camera.rotation.T, atol=1e-9)
    np.testing.assert_allclose(result.pose[:3, 3], 0, atol=1e-9)


def test_one_image_is_not_enough():
    with pytest.raises(InputError, match="left and a right"):
        SGM.predict(scene()[0])


def test_real_pairs_clean_swapped_and_drifted(real_data):
    for name in "middlebury/MiddEval3", "eth3d", "kitti2015":
        sample = playdepth.open_dataset(real_data / name)[0]
        left, right, rig = sample.left, sample.right, sample.rig
        assert codes(SGM.predict(left, right, rig)) == []
        assert codes(SGM.predict(right, left, rig)) == ["swapped"]
        assert codes(SGM.predict(left, drifted(right), rig)) == ["drift"]


@pytest.mark.parametrize("name", ["sgm", "refined"])
def test_the_euroc_floor_is_flat(real_data, name):
    result = euroc_frame(name, real_data / "cameras" / "euroc", "1403715273262142976.png")
    bend, _ = euroc_floor(result)
    assert bend < 0.015


@pytest.mark.parametrize(
    ("name", "near", "far"),
    [("HNI_0008.MPO", (200, 140), (40, 300)), ("side_by_side/photo.png", (110, 135), (20, 240))],
)
def test_real_pairs_with_no_calibration(real_data, name, near, far):
    frame = read_stereo_frame(real_data / "cameras" / name)
    left, right = frame.left, frame.right
    for pair in (left, right), (right, left):
        result = SGM.predict(*pair)
        np.testing.assert_array_equal(result.image, left)
        assert result.depth[near] < result.depth[far]
        assert result.measured.mean() > 0.5
        assert result.status == "ok"


@pytest.mark.parametrize("fov", [0, -60, 180, 250, float("nan")])
def test_an_impossible_field_of_view_is_refused(fov):
    with pytest.raises(InputError, match="between 0 and 180"):
        playdepth.load("sgm").predict(*shifted(60, 90, 3), fov=fov)
