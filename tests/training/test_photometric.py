import cv2
import numpy as np
import pytest
import torch

from playdepth.training.augmentation.photometric import (
    add_border,
    cameras,
    photographed,
    shallow_focus,
    take_shots,
    through_cameras,
    to_float,
)
from playdepth.world.camera_effects import CameraEffects


def _subject_before_a_wall():
    depth = torch.full((8, 1, 48, 64), 10.0)
    depth[:, :, 12:36, 20:44] = 1
    depth[:, :, :2], depth[:, :, -1] = torch.inf, torch.nan
    return torch.rand(8, 3, 48, 64, generator=torch.Generator().manual_seed(0)), depth


def test_shallow_focus_blurs_the_background_and_keeps_the_subject_out_of_it():
    images, depth = _subject_before_a_wall()
    subject = (depth == 1).expand_as(images)
    images = torch.where(subject, images, images / 10)
    focused = shallow_focus(images, depth)
    assert torch.equal(focused[subject], images[subject])
    assert focused[~subject].std() < 0.3 * images[~subject].std()
    assert focused[~subject].max() < 0.1


def test_photographs_stay_in_range_whatever_the_depth():
    images, depth = _subject_before_a_wall()
    torch.manual_seed(0)
    for each in (depth, depth * torch.nan, depth * torch.inf, depth * 0):
        result = photographed(images, each)
        assert ((result >= 0) & (result <= 1)).all()
        assert not torch.equal(result, images)


def test_a_batch_gets_the_same_shots_as_single_images():
    rng = np.random.default_rng(0)
    image = cv2.resize(rng.integers(0, 256, (10, 12, 3), np.uint8), (48, 40))
    effects = CameraEffects(noise=0, jpeg=0, chance=0.6)
    shots = [effects.draw(rng) for _ in range(12)]
    batch = take_shots(to_float(torch.tensor(np.stack([image] * 12))), shots)
    expected = to_float(torch.tensor(np.stack([shot.take(image, rng) for shot in shots])))
    torch.testing.assert_close(batch, expected, atol=0.03, rtol=0)


@pytest.mark.parametrize("option", ["recolour", "blur", "noise"])
def test_each_option_changes_images_and_is_off_at_zero(option):
    images, _ = _subject_before_a_wall()
    torch.manual_seed(0)
    changed = through_cameras(images, cameras(**{option: 0.5}, blur_chance=1))
    assert (changed - images).abs().mean() > 0.01
    assert 0 <= changed.min() <= changed.max() <= 1
    torch.testing.assert_close(through_cameras(images, cameras(**{option: 0})), images)


def test_a_border_is_plain_and_stays_at_the_edge():
    images, _ = _subject_before_a_wall()
    framed = add_border(images, 0.1, chance=1)
    assert torch.equal(framed[..., 5:-5, 7:-7], images[..., 5:-5, 7:-7])
    assert {len(a[a != b].unique()) for a, b in zip(framed, images, strict=True)} == {1}
