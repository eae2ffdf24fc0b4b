import torch

from playdepth.training.photography import photographed, shallow_focus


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
