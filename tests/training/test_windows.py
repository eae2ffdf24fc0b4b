import torch

from playdepth.training.augmentation.windows import Windows, uniform
from playdepth.training.tasks import make_task
from tests.training.rays import check_camera_follows


def test_a_whole_window_is_the_image_or_its_mirror():
    images = torch.rand(4, 3, 12, 20)
    for flips, expected in (0, images), (1, images.flip(3)):
        windows = Windows.random(torch.ones(4, 1, 1, 1), flips=flips)
        torch.testing.assert_close(windows.cut(images, (20, 12)), expected)


def test_windows_stay_inside():
    windows = Windows.random(uniform(torch.empty(64), 0.3, 1), flips=0.5)
    assert (windows.centre.abs() + windows.share.abs()).max() <= 1


def test_the_camera_follows_zoom_crop_and_flip():
    check_camera_follows(make_task("gfd", {"size": [64, 64], "zoom": 40}))
