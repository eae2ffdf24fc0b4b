import pytest
import torch

from playdepth.training.networks import losses
from playdepth.training.networks.targets import normalised

LOSSES = {
    "scale-invariant": losses.scale_invariant,
    "root": lambda *maps: losses.scale_invariant(*maps, root=True),
    "lambda": lambda *maps: losses.scale_invariant(*maps, 0.5),
    "gradient": losses.gradient_matching,
    "gradient-l1": lambda *maps: losses.gradient_matching(*maps, power=1),
}


@pytest.fixture
def maps():
    torch.manual_seed(0)
    return torch.randn(3, 9, 13), torch.randn(3, 9, 13), torch.rand(3, 9, 13) > 0.3


def test_equation_1_equals_equation_2(maps):
    by_pairs = []
    for predicted, true, valid in zip(*maps, strict=True):
        y, truth = predicted[valid].double(), true[valid].double()
        differences = (y[:, None] - y) - (truth[:, None] - truth)
        by_pairs.append(differences.square().sum().item() / (2 * len(y) ** 2))
    assert losses.scale_invariant(*maps).item() == pytest.approx(sum(by_pairs) / 3, rel=1e-5)


@pytest.mark.parametrize("name", ["scale-invariant", "root", "gradient", "gradient-l1"])
def test_each_image_may_have_its_own_scale(name, maps):
    predicted, true, valid = maps
    scaled = predicted + torch.tensor([1e-3, 7.0, 1e9]).log()[:, None, None]
    torch.testing.assert_close(LOSSES[name](scaled, true, valid), LOSSES[name](*maps))


@pytest.mark.parametrize("weight", [0.0, 0.5, 1.0])
def test_lambda_sets_the_price_of_a_wrong_scale(weight, maps):
    _, true, valid = maps
    loss = losses.scale_invariant(true + 2, true, valid, weight)
    assert loss.item() == pytest.approx(4 * (1 - weight), abs=1e-5)


def test_gradient_term_on_a_ramp():
    ramp = 0.1 * torch.arange(16.0).expand(1, 8, 16)
    loss = losses.gradient_matching(ramp, torch.zeros_like(ramp), torch.ones(1, 8, 16).bool())
    expected = sum((0.1 * stride) ** 2 * (1 - stride / 16) for stride in (1, 2, 4, 8))
    assert loss.item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("target", ["log", "standardized", "equalized"])
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("odd", [torch.nan, torch.inf, 0.0, -1.0])
def test_finite_on_empty_masks_sky_and_zero_depth(odd, name, target):
    for odd_columns in (4, 8):
        depth = 1 + torch.rand(2, 8, 8)
        depth[0], depth[1, :, :odd_columns] = odd, odd
        log_depth, valid, sky = losses.log_depth(depth)
        predicted = torch.randn(2, 8, 8, dtype=torch.bfloat16, requires_grad=True)
        loss = LOSSES[name](predicted, normalised(log_depth, valid, sky, target), valid)
        loss.backward()
        assert loss.dtype == torch.float32
        assert loss.isfinite()
        assert predicted.grad.isfinite().all()
        assert not predicted.grad[~valid].any()


@pytest.mark.parametrize("name", LOSSES)
def test_an_empty_image_does_not_dilute_the_batch(name, maps):
    predicted, true, valid = maps
    valid[2], true[2] = False, torch.nan
    alone = LOSSES[name](predicted[:2], true[:2], valid[:2])
    assert LOSSES[name](predicted, true, valid) == pytest.approx(alone)


def test_targets_leave_sky_out_of_their_statistics():
    maps = losses.log_depth(torch.tensor([[[1.0, 4.0, 4.0, 16.0, torch.inf, torch.nan]]]))
    assert maps[0][0, 0, 4].exp() == pytest.approx(1000)
    assert normalised(*maps, "equalized")[0, 0, :5].tolist() == [0.125, 0.5, 0.5, 0.875, 1]
    scores = normalised(*maps, "standardized")[0, 0]
    assert scores[:4].tolist() == pytest.approx([-(2**0.5), 0, 0, 2**0.5], abs=1e-5)
    assert scores[4] > scores[3]


def test_head_losses_skip_unknown_pixels():
    true = torch.tensor([[0.0, 0, -1], [1, 0, 0], [torch.nan] * 3]).T[None, :, None]
    predicted = torch.tensor([0.0, 0, -5]).expand(3, 3).T[None, :, None]
    assert losses.normal_loss(predicted, true) == pytest.approx(0.5)
    entropy = losses.class_loss(torch.zeros(1, 4, 1, 2), torch.tensor([[[1, 255]]]))
    assert entropy.exp() == pytest.approx(4)
