import pytest

from playdepth import InputError
from playdepth.sources.topics import image_topics, info_topic, is_rectified

ZED = "/zed/zed_node/"


@pytest.mark.parametrize(
    ("left", "right", "others"),
    [
        ("/cam0/image_raw", "/cam1/image_raw", []),
        ("/left/image_raw", "/right/image_raw", ["/left/image_rect", "/right/image_rect"]),
        ("/l/image", "/r/image", ["/l/image/compressed", "/r/image/compressed"]),
        ("/d4/infra1/image_rect_raw", "/d4/infra2/image_rect_raw", ["/d4/color/image_raw"]),
        (
            ZED + "left_raw/image_raw_color",
            ZED + "right_raw/image_raw_color",
            [ZED + "left/image_rect_color", ZED + "right/image_rect_color", ZED + "depth/image"],
        ),
        ("/davis/left_image", "/davis/right_image", ["/davis/disparity_image"]),
    ],
)
def test_a_stereo_camera_is_found_among_other_images(left, right, others):
    assert image_topics([*others, right, left], (), 2, "run") == (left, right)
    assert image_topics([*others, right, left], (), 1, "run") == (left,)


@pytest.mark.parametrize(
    ("topics", "asked", "message"),
    [
        (["/cam0/image", "/cam1/image", "/cam2/image"], (), "Choose with --topics LEFT,RIGHT"),
        (["/front", "/rear", "/up"], (), "has images on /front, /rear, /up"),
        (["/a"], ("/a", "/b"), "no images on '/b'"),
        (["/a"], ("/a", "/a"), "a left and a right"),
        ([], (), "has no images"),
    ],
)
def test_doubt_is_refused(topics, asked, message):
    with pytest.raises(InputError, match=message):
        image_topics(topics, asked, 2, "run")


def test_two_cameras_of_any_name_are_the_pair():
    topics = ["/port/image_raw", "/port/image_raw/compressed", "/starboard/image_raw"]
    assert image_topics(topics, (), 2, "run") == (topics[0], topics[2])
    assert image_topics(topics[:2], (), 1, "run") == (topics[0],)


def test_an_image_gets_its_own_camera_info_or_none():
    images = ["/s/left/image_raw/compressed", "/s/right/image_raw/compressed", "/s/rgb/image_raw"]
    infos = ["/s/rgb/camera_info", "/s/left/camera_info"]
    assert [info_topic(image, images, infos) for image in images] == [infos[1], None, infos[0]]
    images, infos = ["/left_image", "/right_image"], ["/left_info", "/right_info"]
    assert [info_topic(image, images, infos) for image in images] == infos


def test_names_say_what_is_rectified():
    assert is_rectified("/infra1/image_rect_raw")
    assert not is_rectified("/direct/image_corrected")
