"""Both papers' networks, through their tasks."""

import numpy as np
import pytest
import torch

from playdepth import open_dataset
from playdepth.training.networks.blocks import doubling
from playdepth.training.recipe import preset_names, read_recipe
from playdepth.training.tasks import make_task

SMALL = {"widths": [8, 8, 16], "blocks": 2, "size": [32, 24], "zoom": 4}
SMALL_STEREO = {"widths": [4, 8, 8, 8, 8], "hidden": 32, "refine_width": 8, "dropout": 0}
PAPER_PRESETS = [name for name in preset_names() if name.startswith(("gfd", "coarse-refine"))]


def preset_task(name, **options):
    recipe = read_recipe(name, options=options)
    return make_task(recipe.model, recipe.options)


def batch_of(task, frames, count=2, *, training=False, device="cpu"):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    examples = [task.example(s, rng, training=training) for s in open_dataset(frames)[:count]]
    batch = {
        k: torch.tensor(np.stack([e[k] for e in examples]), device=device) for k in examples[0]
    }
    return task.prepare(batch, training=training)


def fit(task, network, batch, steps, rate):
    optimizer, history = torch.optim.Adam(network.parameters(), rate, fused=True), []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = task.loss(network, batch)["loss"]
        loss.backward()
        optimizer.step()
        history.append(loss.item())
    return history


def conv(inputs, outputs):
    return 9 * inputs * outputs + outputs


def res_conv(inputs, outputs):
    return 2 * conv(inputs, inputs) + conv(inputs, outputs)


def test_exact_gfd_has_the_papers_size_and_takes_a_step(frames):
    task = preset_task("gfd-paper", size=[16, 16])
    network = task.network()
    down, up = conv(3, 256) + conv(256, 256), 2 * conv(256, 1024) + conv(256, 1)
    count = sum(weight.numel() for weight in network.parameters())
    assert count == down + 32 * 2 * conv(256, 256) + up == 43_085_313
    before, after = fit(task, network, batch_of(task, frames, 1), 2, 1e-6)
    assert after < before


def test_exact_coarse_refine_has_eigens_size_and_takes_a_step(frames):
    task = preset_task("coarse-refine-paper", dropout=0)
    network = task.network()
    connected = (256 * 6 * 8 + 1) * 4096 + (4096 + 1) * 55 * 74
    branches = 2 * (res_conv(3, 96) + res_conv(96, 256))
    joint = res_conv(256, 384) + res_conv(384, 384) + res_conv(384, 256)
    refiner = res_conv(6, 63) + res_conv(64, 64) + res_conv(64, 1)
    count = sum(weight.numel() for weight in network.parameters())
    assert count == connected + branches + joint + refiner
    assert round(connected / 1e6) == 67
    before, after = fit(task, network, batch_of(task, frames, 1), 2, 1e-6)
    assert after < before


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"body": "unet", "target": "standardized"},
        {"body": "deeplab"},
        {"batch_norm": True, "upsampling": "transposed", "standardize": False},
        {"upsampling": "bilinear", "target": "equalized"},
        {"normals": True, "classes": 2},
    ],
    ids=str,
)
def test_gfd_overfits_one_batch(options, frames):
    task = make_task("gfd", SMALL | {"far": 30} | options)
    batch = batch_of(task, frames)
    history = fit(task, task.network(), batch, 60, 5e-3)
    assert history[-1] < 0.15 * history[0]


def test_coarse_refine_overfits_one_batch_in_stages(frames):
    task = make_task("coarse-refine", SMALL_STEREO | {"far": 30})
    batch = batch_of(task, frames, 1)
    network = task.network()
    coarse = fit(task, network, batch, 40, 5e-3)
    frozen = [weight.clone() for weight in network.coarse_net.parameters()]
    task.stage = 1
    refined = fit(task, network, batch, 10, 1e-3)
    assert refined[-1] < refined[0] < 0.15 * coarse[0]
    assert all(map(torch.equal, frozen, network.coarse_net.parameters(), strict=False))


@pytest.mark.parametrize("name", ["gfd-heads", "coarse-refine"])
def test_a_step_never_waits_for_its_device(name, frames):
    # The meta device has no values to wait for, and refuses a stray CPU tensor.
    task = preset_task(name, **(SMALL if name == "gfd-heads" else SMALL_STEREO))
    batch = batch_of(task, frames, training=True, device="meta")
    assert task.loss(task.network().to("meta"), batch)["loss"].is_meta


@pytest.mark.parametrize("name", PAPER_PRESETS)
def test_presets_name_only_real_options(name):
    assert preset_task(name).views == (1 if name.startswith("gfd") else 2)


def test_standardised_input_removes_a_tint():
    network = make_task("gfd", SMALL).network()
    image = torch.rand(1, 3, 24, 32)
    tinted = image * torch.tensor([0.9, 0.6, 0.3])[:, None, None] + 0.05
    torch.testing.assert_close(network(tinted), network(image))


def test_subpixel_upsampling_starts_without_a_checkerboard():
    enlarged = doubling(4, 3, "subpixel")(torch.rand(1, 4, 5, 5))
    torch.testing.assert_close(enlarged[..., ::2, ::2], enlarged[..., 1::2, 1::2])


def test_zoom_and_flip_move_every_layer_together(frames):
    task = make_task("gfd", SMALL | {"size": [52, 39], "zoom": 9, "normals": True})
    batch = batch_of(task, frames, 12, training=True)
    solid = batch["valid"] & ~batch["sky"]
    shade = (230 * (-batch["log_depth"] / 2).exp() + 10) / 255
    assert (batch["image"].mean(1) - shade)[solid].abs().mean() < 0.025
    # The frames have a hole at the bottom left, and normals that point right.
    holes = ~batch["valid"][:, -1]
    mirrored = batch["normals"][:, 0, 20, 20] < 0
    assert holes[mirrored, -1].any()
    assert holes[~mirrored, 0].any()
    assert not holes[mirrored, 0].any()


def test_an_enlarged_crop_has_larger_disparity(frames):
    whole = batch_of(make_task("coarse-refine", {"crop": "none"}), frames, 8, training=True)
    task = make_task("coarse-refine", {"crop": "centre", "smallest_crop": 0.5})
    cropped = batch_of(task, frames, 8, training=True)
    true = open_dataset(frames)[0].disparity[24, 32] * 304 / 64
    assert 100 / whole["log_depth"][0, 27, 37].exp() == pytest.approx(true, rel=0.05)
    zoom = (whole["log_depth"] - cropped["log_depth"])[:, 27, 37].exp()[:6]  # no box edges there
    assert 0.95 < zoom.min() < 1.4 < zoom.max() < 2.1
