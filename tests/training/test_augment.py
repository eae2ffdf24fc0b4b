import pytest
import torch

from playdepth.training import augment


@pytest.fixture
def images():
    torch.manual_seed(0)
    return torch.rand(16, 3, 12, 20)


def test_a_whole_window_is_the_image_or_its_mirror(images):
    mirrored = torch.arange(16).reshape(-1, 1, 1, 1) % 2 == 1
    grid = augment.random_windows(images, (20, 12), torch.ones(16, 1, 1, 1), mirrored=mirrored)
    expected = torch.where(mirrored, images.flip(3), images)
    torch.testing.assert_close(augment.resample(images, grid), expected)


def test_windows_stay_inside_and_keep_their_place_at_another_size(images):
    share = augment.uniform(images, 0.3, 1)
    assert augment.random_windows(images, (8, 6), share).abs().max() < 1
    large, small = (
        augment.random_windows(images, size, share, shift=0) for size in [(20, 12), (7, 5)]
    )
    torch.testing.assert_close(augment.resized(large, (7, 5)), small)


def test_blur_spreads_a_point_without_moving_or_dimming_it(images):
    point = torch.zeros(16, 3, 15, 15)
    point[..., 7, 7] = 1
    blurred = augment.blur(point, 2.0, chance=1)
    torch.testing.assert_close(blurred.sum((2, 3)), torch.ones(16, 3))
    torch.testing.assert_close(blurred, blurred.flip(2, 3))
    assert blurred[..., 7, 7].mean() < 0.6
    torch.testing.assert_close(augment.blur(images, 2.0, chance=0), images, atol=1e-4, rtol=0)


@pytest.mark.parametrize("effect", [augment.recolour, augment.add_noise, augment.add_border])
def test_effects_change_images_within_their_range(effect, images):
    changed = effect(images, 0.3)
    assert not torch.equal(changed, images)
    assert 0 <= changed.min() <= changed.max() <= 1
    torch.testing.assert_close(effect(images, 0.0), images)
