from pathlib import Path

import pytest

from playdepth.sources.pairing import match_layers, match_sides

ROOT = Path("/set")


def layers(names, **options):
    frames = match_layers(ROOT, [ROOT / name for name in names], **options)
    return [{key: path.relative_to(ROOT).as_posix() for key, path in f.items()} for f in frames]


@pytest.mark.parametrize(
    "frame",
    [
        {"left": "game 01 BackBuffer.bmp", "depth": "game 01 DepthBuffer.exr"},
        {"left": "rgb/rgb_1.png", "depth": "depth/rgb_1.png"},
        {"left": "images/img_1.png", "depth": "depth/img_1.png"},
        {"left": "depth_dump/images/7.png", "depth": "depth_dump/zbuffer/7.png"},
        {"left": "display/flower.png", "depth": "display/flower_depth.png"},
        {"left": "normal/7.png", "depth": "normal/7.npy"},
        {"left": "cam0/7.png", "right": "cam1/7.png", "depth": "depth/7.png"},
        {"left": "7_L.png", "right": "7_R.png", "disparity": "7_disp.pfm"},
        {"left": "right_turn/left/7.png", "right": "right_turn/right/7.png"}
        | {"depth": "right_turn/depth/left/7.exr", "right_depth": "right_turn/depth/right/7.exr"},
    ],
)
def test_a_frames_files_find_each_other(frame):
    assert layers(frame.values()) == [frame]


def test_previews_and_other_layers_are_passed_over():
    names = "7.png", "7_depth.png", "7_depth.npy", "7_NormalMap.exr", "semantic_segmentation/7.png"
    assert layers(names) == [{"left": "7.png", "depth": "7_depth.npy"}]


def test_cameras_with_their_own_depth_are_no_pair():
    assert len(layers(f"cam{n}/7.{end}" for n in (0, 1) for end in ("png", "npy"))) == 2
    sides = [f"{side}/7.{end}" for side in ("left", "right") for end in ("png", "npy")]
    assert (len(layers(sides)), len(layers(sides, stereo=False))) == (1, 2)


def test_numbered_pictures_are_not_kittis_cameras():
    assert match_sides(ROOT, [ROOT / f"image_{n}.png" for n in range(5)]).pairs == []
    kitti = [ROOT / f"image_{n}/7.png" for n in range(4)]
    assert match_sides(ROOT, kitti).pairs == [tuple(kitti[2:])]
    assert match_sides(ROOT, kitti[:2]).pairs == [tuple(kitti[:2])]
