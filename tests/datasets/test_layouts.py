import struct

import numpy as np
import pytest

from playdepth import InputError, Kind, open_dataset
from playdepth.datasets import DatasetWriter
from playdepth.datasets.checks import warp_misfit
from playdepth.formats.images import write_image
from playdepth.formats.maps import write_exr, write_pfm

IMAGE = np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)
RAMP = np.arange(1, 25, dtype=np.float32).reshape(4, 6)
CALIB = "cam0=[100 0 3; 0 100 2; 0 0 1]\ndoffs=10\nbaseline=200\nwidth=6\nheight=4\nndisp=32\n"


def make(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif isinstance(content, dict):
            pytest.importorskip("scipy.io").savemat(path, content)
        else:
            writers = {".pfm": write_pfm, ".npy": np.save, ".exr": write_exr}
            writers.get(path.suffix, write_image)(path, content)
    return root


def png16(values):
    return np.asarray(values).astype(np.uint16)


@pytest.mark.parametrize(
    ("folder", "count", "benchmark", "median_depth"),
    [
        ("middlebury", 17, "middlebury", 2.21),
        ("middlebury/MiddEval3/trainingQ/Teddy", 1, "middlebury", 1.45),
        ("middlebury/2003", 2, "middlebury", None),
        ("eth3d", 13, "eth3d", 5.33),
        ("eth3d/two_view_training", 13, "eth3d", 5.33),
        ("eth3d/two_view_training_gt", 13, "eth3d", 5.33),
        ("kitti2015", 14, "kitti2015", None),
        ("kitti2012/training", 2, "kitti2012", None),
        ("kitti_depth", 3, "kitti-depth", 13.84),
        ("nyu", 131, "nyu", 2.94),
        ("tum_rgbd", 2, "", 1.50),
        ("sceneflow", 1, "sceneflow", 47.75),
        ("tartanair", 1, "tartanair", 0.37),
    ],
)
def test_real_sets_open_as_given(real_data, folder, count, benchmark, median_depth):
    dataset = open_dataset(real_data / folder)
    sample = dataset[0]
    assert (len(set(dataset.names)), sample.benchmark) == (count, benchmark)
    if median_depth is None:
        assert sample.depth is None
    else:
        assert np.nanmedian(sample.depth) == pytest.approx(median_depth, abs=0.01)
    if sample.right is not None:  # a wrong scale, sign or row order would not warp
        assert warp_misfit(sample) < 1


def test_middlebury_applies_doffs_and_leaves_out_its_test_part(tmp_path):
    truth, mask = RAMP.copy(), np.full((4, 6), 255, np.uint8)
    truth[0, 0], mask[0, 0], mask[0, 1] = np.inf, 0, 128
    views = {"im0.png": IMAGE, "IM1.PNG": IMAGE, "calib.txt": CALIB}
    make(tmp_path / "testQ/B", views)
    make(tmp_path / "trainingQ/A", views | {"disp0GT.pfm": truth, "mask0nocc.png": mask})
    (tmp_path / "trainingQ/loop").symlink_to(tmp_path)
    dataset = open_dataset(tmp_path)
    (sample,) = dataset
    assert dataset.notes == ("Left out 1 without ground truth.",)
    assert np.isnan(sample.disparity[0, 0])
    assert sample.depth[0, 1] == pytest.approx(100 * 0.2 / (2 + 10))
    assert np.flatnonzero(sample.occluded).tolist() == [1]
    assert open_dataset(tmp_path / "testQ")[0].disparity is None


@pytest.mark.parametrize(
    ("names", "width", "disparity"),
    [
        (("view1.png", "view5.png", "disp1.png"), 463, 16),
        (("Illum1/Exp1/view1.png", "Illum1/Exp1/view5.png", "disp1.png"), 1390, 48),
        (("im2.ppm", "im6.ppm", "disp2.pgm"), 434, 6),
        (("scene1.row3.col3.ppm", "scene1.row3.col4.ppm", "truedisp.row3.col3.pgm"), 384, 3),
    ],
)
def test_older_middlebury_sets_have_their_own_scales(tmp_path, names, width, disparity):
    image, stored = np.zeros((2, width, 3), np.uint8), np.full((2, width), 48, np.uint8)
    make(tmp_path, dict(zip(names, (image, image, stored), strict=True)))
    assert (open_dataset(tmp_path)[0].disparity == disparity).all()


def test_kitti_2015_with_both_truths_and_a_calibration(tmp_path):
    visible = RAMP * 256
    visible[0, 0] = 0
    projection = "P_rect_0{}: 700 0 3 {} 0 700 2 0 0 0 1 0\n".format
    files = {f"image_{side}/000007_1{frame}.png": IMAGE for side in "23" for frame in "01"}
    files |= {"disp_occ_0/000007_10.png": png16(RAMP * 256)}
    files |= {"disp_noc_0/000007_10.png": png16(visible)}
    files |= {"calib_cam_to_cam/000007.txt": projection(2, 45) + projection(3, -333)}
    (sample,) = open_dataset(make(tmp_path, files))
    np.testing.assert_allclose(sample.depth, 378 / RAMP, rtol=1e-6)
    assert np.flatnonzero(sample.occluded).tolist() == [0]


def test_kitti_2012s_grey_pair_has_its_own_baseline(tmp_path):
    shifts = enumerate((0, -350, 45, -333))
    text = "".join(f"P{n}: 700 0 3 {shift} 0 700 2 0 0 0 1 0\n" for n, shift in shifts)
    files = {f"image_{side}/000007_10.png": IMAGE for side in "01"}
    files |= {"disp_occ/000007_10.png": png16(RAMP * 256), "calib/000007.txt": text}
    np.testing.assert_allclose(open_dataset(make(tmp_path, files))[0].depth, 350 / RAMP, 1e-6)


def test_kitti_depth_in_both_published_layouts(tmp_path):
    drive, depth = "2011_09_26_drive_0002_sync", png16(RAMP * 256)
    files = {
        f"cropped/image/{drive}_image_0000000005_image_02.png": IMAGE,
        f"cropped/groundtruth_depth/{drive}_groundtruth_depth_0000000005_image_02.png": depth,
        f"cropped/intrinsics/{drive}_image_0000000005_image_02.txt": "721 0 3 0 721 2 0 0 1\n",
        f"raw/2011_09_26/{drive}/image_03/data/0000000008.png": IMAGE,
        f"raw/2011_09_26/{drive}/image_03/timestamps.txt": "1970-01-02 00:00:00.5\n" * 8
        + "1970-01-02 00:00:01.250000000\n",
        f"val/{drive}/proj_depth/groundtruth/image_03/0000000008.png": depth,
    }
    selected, annotated = open_dataset(make(tmp_path, files))
    assert (selected.camera.fx, selected.scene, annotated.scene) == (721, drive, drive)
    np.testing.assert_array_equal([selected.depth, annotated.depth], [RAMP, RAMP])
    assert (selected.time, annotated.time) == (None, 86_401.25)


def test_sceneflow_passes_share_a_view(tmp_path):
    image, sequence = np.zeros((540, 960, 3), np.uint8), "15mm_focallength/scene_forwards/fast"
    files = {f"frames_{each}pass/{sequence}/left/0001.png": image for each in ("clean", "final")}
    files[f"disparity/{sequence}/left/0001.pfm"] = np.full((540, 960), 9, np.float32)
    clean, final = open_dataset(make(tmp_path, files))
    assert (clean.view, clean.depth[0, 0], clean.kind) == (final.view, 50, Kind.SCALE)


def test_sintel_disparity_does_not_wrap(tmp_path):
    hidden = np.zeros((4, 6), np.uint8)
    camera = np.array([50.0, 0, 3, 0, 50, 2, 0, 0, 1, 1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0])
    files = {
        "clean_left/alley/frame_0001.png": IMAGE,
        "clean_right/alley/frame_0001.png": IMAGE,
        "disparities/alley/frame_0001.png": np.full((4, 6, 3), (100, 32, 64), np.uint8),
        "occlusions/alley/frame_0001.png": hidden,
        "outofframe/alley/frame_0001.png": hidden + 255 * (RAMP == 1).astype(np.uint8),
        "depth/alley/frame_0001.dpt": struct.pack("<fii", 202021.25, 6, 4) + RAMP.tobytes(),
        "camdata_left/alley/frame_0001.cam": b"PIEH" + camera.tobytes(),
    }
    dataset = open_dataset(make(tmp_path, files))
    (sample,) = dataset
    assert (sample.disparity == 400 + 0.5 + 1 / 256).all()
    np.testing.assert_array_equal(sample.depth, RAMP)
    assert (sample.occluded.sum(), sample.camera.fx, sample.pose[0, 3]) == (1, 50, -5)
    (tmp_path / "depth/alley/frame_0001.dpt").write_bytes(b"PIEH")
    with pytest.raises(InputError, match=r"frame_0001\.dpt is damaged"):
        dataset[0]


def test_tartanair_sky_and_pose(tmp_path):
    depth = np.full((480, 640), 8, np.float32)
    depth[0] = 10_000
    files = {
        "image_left/000001_left.png": np.zeros((480, 640, 3), np.uint8),
        "depth_left/000001_left_depth.npy": depth,
        "pose_left.txt": "0 0 0 0 0 0 1\r\n\r\n1 2 3 0 0 7.0710678e-01 7.0710678e-01\r\n",
    }
    make(tmp_path / "hospital/Easy/P000", files)
    (sample,) = open_dataset(tmp_path)
    assert (sample.depth[0, 0], sample.disparity[1, 0], sample.scene) == (np.inf, 10, "hospital")
    # A quarter turn about the down axis: the camera looks east.
    np.testing.assert_allclose(sample.pose @ (0, 0, 1, 1), (1, 3, 3, 1), atol=1e-6)


def test_sintel_has_a_sky_and_a_clock(tmp_path):
    depth = np.where(RAMP > 6, RAMP, np.float32(1e11))
    files = {
        "final/alley/frame_0013.png": IMAGE,
        "depth/alley/frame_0013.dpt": struct.pack("<fii", 202021.25, 6, 4) + depth.tobytes(),
    }
    (sample,) = open_dataset(make(tmp_path, files))
    np.testing.assert_array_equal(sample.depth, np.where(RAMP > 6, RAMP, np.inf))
    assert sample.time == 0.5


def test_a_long_tartanair_trajectory(tmp_path):
    pose = " ".join(f"{value:.18e}" for value in (1, 2, 3, 0, 0, 0, 1))
    files = {
        "image_left/008999_left.png": np.zeros((480, 640, 3), np.uint8),
        "depth_left/008999_left_depth.npy": np.ones((480, 640), np.float32),
        "pose_left.txt": f"{pose}\n" * 9000,
    }
    make(tmp_path / "town/Easy/P000", files)
    assert open_dataset(tmp_path)[0].pose[:3, 3].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "a.png;;;;\n2;3;1;4;>\n",
        "a.png\t\t\n2\t3\t1\t4\t>\n",
        '"a.png",""\n"2","3","1","4",">"\n',
        "a.png\n2.0,3.0E+00,1,4,>\n",
    ],
)
def test_a_diw_list_from_a_spreadsheet(tmp_path, text):
    make(tmp_path, {"a.png": IMAGE, "DIW_test.csv": text})
    assert open_dataset(tmp_path)[0].meta["pairs"] == [[1, 2, 0, 3, 1]]


def test_the_official_nyu_file_gives_its_test_split(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "nyu_depth_v2_labeled.mat", "w") as file:
        file["images"] = np.stack([IMAGE.T] * 3)
        file["depths"] = np.stack([RAMP.T * factor for factor in (1, 2, 3)])
        file["text"] = np.array([[ord(letter)] for letter in "office_0001"], np.uint16)
        file.create_dataset("scenes", data=[[file["text"].ref] * 3], dtype=h5py.ref_dtype)
    assert "training images" in open_dataset(tmp_path).notes[0]
    make(tmp_path, {"splits.mat": {"testNdxs": np.array([[2]])}})
    (sample,) = open_dataset(tmp_path / "nyu_depth_v2_labeled.mat")
    np.testing.assert_array_equal(sample.left, IMAGE)
    np.testing.assert_array_equal(sample.depth, 2 * RAMP)
    assert (sample.scene, sample.meta["truth"]) == ("office_0001", "in-painted")


@pytest.mark.parametrize(
    "names",
    [
        ("bathroom/rgb_00045.jpg", "bathroom/sync_depth_00045.png"),
        ("nyu2_test/00000_colors.png", "nyu2_test/00000_depth.png"),
        ("nyu/test/office/rgb_0001.png", "nyu/test/office/filled_0001.png"),
    ],
)
def test_nyu_exports_are_millimetres(tmp_path, names):
    (sample,) = open_dataset(make(tmp_path, {names[0]: IMAGE, names[1]: png16(RAMP * 100)}))
    np.testing.assert_allclose(sample.depth, RAMP / 10)
    assert (sample.benchmark, sample.kind) == ("nyu", Kind.METRIC)


def test_nyu_as_one_hdf5_file_a_frame(tmp_path):
    (tmp_path / "nyudepthv2").mkdir()
    with pytest.importorskip("h5py").File(tmp_path / "nyudepthv2/00001.h5", "w") as file:
        file["rgb"], file["depth"] = IMAGE.transpose(2, 0, 1), RAMP
    np.testing.assert_array_equal(open_dataset(tmp_path)[0].left, IMAGE)


def test_make3d_keeps_the_laser_grid_and_names_a_corrupt_file(tmp_path):
    grid = np.zeros((55, 305, 4))
    grid[..., 3] = 12
    files = {
        "Test134/img-a.jpg": IMAGE,
        "Gridlaserdata/depth_sph_corr-a.mat": {"Position3DGrid": grid},
    }
    files |= {"Test134/img-b.jpg": IMAGE, "Gridlaserdata/depth_sph_corr-b.mat": b"broken" * 50}
    dataset = open_dataset(make(tmp_path, files))
    np.testing.assert_array_equal(dataset[0].depth, np.full((55, 305), 12))
    with pytest.raises(InputError, match=r"depth_sph_corr-b\.mat"):
        dataset[1]


@pytest.mark.parametrize(
    "text",
    [
        "./DIW_test/é 1.png\n1,6,4,2,>,6,4\n",
        "\ufeff# the list\r\n/data/DIW_test/é 1.png,,,,\r\n\r\n1, 6, 4, 2, >",
    ],
)
def test_diw_points_are_row_first_and_count_from_one(tmp_path, text):
    (sample,) = open_dataset(make(tmp_path, {"DIW_test.csv": text, "DIW_test/é 1.png": IMAGE}))
    assert sample.meta["pairs"] == [[0, 5, 3, 1, 1]]


def test_a_malformed_diw_list_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 4"):
        open_dataset(make(tmp_path, {"DIW_test.csv": "a\n1,1,2,2,<\nb\n1,1,2,2,=\n"}))


@pytest.mark.parametrize("hdf5", [False, True])
def test_iset3d_gives_colour_and_z(tmp_path, hdf5):
    wave = np.arange(400, 701, 10.0)
    photons = np.broadcast_to(wave * 1e15, (4, 6, 31)).copy()  # equal energy: nearly white
    photons[:, :2, wave < 600] = 0
    y, x = np.mgrid[:4, :6]
    distance = 5 * np.sqrt(1 + ((x - 2.5) / 3) ** 2 + ((y - 1.5) / 3) ** 2)
    distance[0, 0] = 0
    for side in "left", "right":
        path = tmp_path / f"city_{side}.mat"
        if hdf5:
            with pytest.importorskip("h5py").File(path, "w") as file:
                file["oi/data/photons"], file["oi/spectrum/wave"] = photons.T, wave[None]
                file["oi/depthMap"], file["oi/wAngular"] = distance.T, [[90.0]]
        else:
            image = {"data": {"photons": photons}, "spectrum": {"wave": wave}}
            make(tmp_path, {path.name: {"oi": image | {"depthMap": distance, "wAngular": 90.0}}})
    (sample,) = open_dataset(tmp_path)
    assert (sample.scene, sample.depth[0, 0], sample.right.shape) == ("city", np.inf, (4, 6, 3))
    np.testing.assert_allclose(sample.depth.ravel()[1:], 5, rtol=1e-5)
    assert sample.left[0, 5].min() > 220
    assert sample.left[0, 0, 0] > 200 > 30 > sample.left[0, 0, 1:].max()


@pytest.mark.parametrize(
    ("image", "depth"),
    [
        ("rgb/a.png", "depth/a.npy"),
        ("Images/кадр 1.JPG", "depth_maps/кадр 1.exr"),
        ("frame_007.png", "frame_007_depth.pfm"),
        ("room/color12.png", "room/depth12.npy"),
        ("a.png", "a.npy"),
    ],
)
def test_plain_folders_pair_by_name(tmp_path, image, depth):
    values = RAMP.copy()
    values[0, :3] = 0, np.nan, np.inf
    (sample,) = open_dataset(make(tmp_path, {image: IMAGE, depth: values, ".DS_Store": b""}))
    sky = np.nan if depth.endswith(".pfm") else np.inf  # in PFM, infinity means unknown
    np.testing.assert_array_equal(sample.depth[0], [np.nan, np.nan, sky, 4, 5, 6])
    assert sample.kind == Kind.METRIC


def test_plain_png_depth_is_metres_only_with_its_scale(tmp_path):
    files = {f"rgb/frame{n}.png": IMAGE for n in (10, 2, 3)}
    make(tmp_path, files | {f"depth/frame{n}.png": png16(RAMP * 100 * n) for n in (10, 2)})
    dataset = open_dataset(tmp_path)
    assert dataset.names == ["frame2", "frame10"]
    assert "frame3.png" in dataset.notes[0]
    assert (dataset[1].kind, dataset[1].depth[0, 0]) == (Kind.SCALE, 1)
    scaled = open_dataset(tmp_path, depth_scale=5000)[1]
    assert (scaled.kind, scaled.depth[0, 0]) == (Kind.METRIC, pytest.approx(0.2))


@pytest.mark.parametrize("name", ["depth.png", "depth.npy", "depth.tiff"])
def test_integer_depth_has_holes_and_no_unit(tmp_path, name):
    stored = png16(RAMP * 100)
    stored[0, :2] = 0, 65535
    make(tmp_path, {"frame-7.color.png": IMAGE, f"frame-7.{name}": stored})
    dataset = open_dataset(tmp_path)
    assert (dataset[0].kind, "--depth-scale 1000" in dataset.notes[0]) == (Kind.SCALE, True)
    scaled = open_dataset(tmp_path, depth_scale=1000)
    assert (scaled[0].kind, scaled.notes) == (Kind.METRIC, ())
    for sample in dataset[0], scaled[0]:
        np.testing.assert_allclose(sample.depth[0], [np.nan, np.nan, 0.3, 0.4, 0.5, 0.6], 1e-6)


def test_a_name_that_is_a_time_stamp_gives_the_time(tmp_path):
    make(tmp_path, {"rgb/1305031102.25.png": IMAGE, "depth/1305031102.25.npy": RAMP})
    assert open_dataset(tmp_path)[0].time == 1305031102.25


def test_options_with_no_effect_are_refused(tmp_path):
    make(tmp_path / "pairs", {"left/1.png": IMAGE, "disparity/1.pfm": RAMP})
    with pytest.raises(InputError, match="Give no depth scale"):
        open_dataset(tmp_path / "pairs", depth_scale=1000)
    DatasetWriter(tmp_path / "ours").close()
    with pytest.raises(InputError, match="Give no layout"):
        open_dataset(tmp_path / "ours", layout="kitti")


def test_plain_pairs_with_a_calibration(tmp_path):
    files = {"hall/left/1.png": IMAGE, "hall/right/1.png": IMAGE, "hall/disparity/1.pfm": RAMP}
    (sample,) = open_dataset(make(tmp_path, files | {"calib.txt": CALIB}))
    np.testing.assert_allclose(sample.depth, 20 / (RAMP + 10), rtol=1e-6)
    assert (sample.scene, sample.right.shape) == ("hall", IMAGE.shape)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.png": IMAGE, "a_depth.png": RAMP.astype(np.uint8)}, "8 bits"),
        ({"a.png": IMAGE, "a.npy": RAMP.T}, "is 4x6, but its image is 6x4"),
        ({"a.png": IMAGE, "a.jpg": IMAGE, "a.npy": RAMP}, "name the same frame"),
        ({"a.png": IMAGE, "a.npy": RAMP + 2000}, "--depth-scale 1000 for millimetres"),
        ({"a.png": IMAGE}, "Found no dataset"),
        ({"inner/playdepth-dataset.json": "{}"}, "Open one: .*inner"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        open_dataset(make(tmp_path, files))[0]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        open_dataset(tmp_path / "nowhere")
