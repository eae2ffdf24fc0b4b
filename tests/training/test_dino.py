"""`dino` from its encoder, through training, to the estimator, on a tiny random encoder."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

import playdepth
from playdepth.geometry import Kind
from playdepth.models.hub import IMAGENET_MEAN, IMAGENET_STD
from playdepth.models.modelfile import read_card, read_graph
from playdepth.mono.encoder import read_encoder
from playdepth.runtime.errors import InputError, PlaydepthError
from playdepth.training.export import load_weights
from playdepth.training.networks.dino import ConvexUpsampler
from playdepth.training.networks.vit import VisionTransformer
from playdepth.training.recipe import read_recipe
from playdepth.training.run import train
from playdepth.training.tasks import make_task
from tests.training.rays import check_camera_follows

TINY = {"layers": [1, 2], "width": 64, "blocks": 1, "cells": [4, 3]}


@pytest.fixture(scope="module")
def reference():
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    config = Dinov2Config(
        hidden_size=128, num_hidden_layers=2, num_attention_heads=2, image_size=70
    )
    model = Dinov2Model(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.03 * torch.randn_like(parameter)
    return model


@pytest.fixture(scope="module", autouse=True)
def encoder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    reference.save_pretrained(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAYDEPTH_ENCODER", str(folder))
        patch.setenv("PLAYDEPTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="module")
def model(encoder, frames, tmp_path_factory):
    options = TINY | {"adapter_rank": 2}
    recipe = read_recipe("dino", data=frames, options=options, steps=120, batch=4, rate=2e-3)
    return train(recipe, tmp_path_factory.mktemp("run"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYDEPTH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_our_encoder_equals_the_one_in_transformers(reference, encoder):
    ours = VisionTransformer.frozen(read_encoder(encoder / "model.safetensors")[0])
    images = torch.rand(2, 3, 42, 98)
    mean, std = (torch.tensor(each)[:, None, None] for each in (IMAGENET_MEAN, IMAGENET_STD))
    theirs = reference((images - mean) / std, output_hidden_states=True).hidden_states[1:]
    expected = torch.cat([torch.layer_norm(each[:, 1:], (128,)) for each in theirs], dim=2)
    torch.testing.assert_close(ours(images, [1, 2]).flatten(1, 2), expected, atol=1e-4, rtol=0)


def test_pixels_cannot_print_into_flat_depth():
    upsampler = ConvexUpsampler()
    for parameter in upsampler.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    maps = upsampler(
        torch.full((1, 1, 4, 6), 0.7), torch.randn(1, 96, 4, 6), torch.rand(1, 3, 32, 48)
    )
    assert maps.log_depth.shape == (1, 32, 48)
    assert (maps.log_depth == 0.7).all()


def test_training_learns_depth_and_sky(model, frames):
    sample = playdepth.open_dataset(frames)[0]
    result = playdepth.load(model).predict(sample.left)
    solid = np.isfinite(sample.depth) & np.isfinite(result.depth)
    error = np.log(result.depth[solid] / sample.depth[solid])
    assert error.std() < 0.5 * np.log(sample.depth[solid]).std()
    assert np.isposinf(result.depth[:3]).mean() > 0.8
    assert np.isfinite(result.depth[8:]).all()
    assert result.kind == Kind.SCALE


def test_the_file_names_the_encoder_and_holds_none_of_it(model, encoder):
    checksum = read_encoder(encoder / "model.safetensors")[1]
    expected = {"repository": "facebook/dinov2-small", "checksum": checksum}
    assert read_card(model).extra["encoder"] == expected
    stored = [tensor.name for tensor in read_graph(model)[0].graph.initializer]
    assert not [name for name in stored if name.startswith("encoder.")]
    assert str(encoder).encode() not in model.read_bytes()


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-3), (True, 0.03)])
def test_the_prepared_graph_matches_torch(model, int8, tolerance):
    network = make_task("dino", read_card(model).options).network().eval()
    load_weights(network, model)
    estimator = playdepth.load(model, int8=int8)
    for shape in [(48, 64), (112, 16)]:
        image = torch.rand(1, 3, *shape)
        actual = estimator.file.run(image=image.numpy())["log_depth"]
        assert np.abs(actual - network(image)[0].detach().numpy()).mean() < tolerance


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (301, 17), (481, 643)])
def test_maps_have_the_size_of_any_image(model, shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    result = playdepth.load(model).estimate(image, None)
    assert result.depth.shape == result.confidence.shape == shape
    assert result.depth.dtype == result.confidence.dtype == np.float32
    assert (result.depth > 0).all()
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


def test_once_prepared_it_needs_neither_the_encoder_nor_torch(model, monkeypatch):
    playdepth.load(model)
    monkeypatch.delenv("PLAYDEPTH_ENCODER")
    script = (
        "import sys, numpy, playdepth\n"
        "playdepth.load(sys.argv[1]).estimate(numpy.zeros((9, 9, 3), 'uint8'), None)\n"
        "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, model], check=True, env=os.environ)


def test_offline_with_nothing_cached_the_error_says_what_to_do(
    model, empty_cache, tmp_path, monkeypatch
):
    monkeypatch.delenv("PLAYDEPTH_ENCODER")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(PlaydepthError, match=r"PLAYDEPTH_ENCODER.*--model gfd"):
        playdepth.load(model)


def test_a_half_precision_encoder_is_taken_and_another_is_not(
    model, encoder, empty_cache, tmp_path
):
    path, weights = tmp_path / "model.safetensors", load_file(encoder / "model.safetensors")
    save_file({name: 2 * each for name, each in weights.items()}, path)
    with pytest.raises(InputError, match="checksum"):
        playdepth.load(model, encoder=tmp_path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        playdepth.load(model, encoder=tmp_path)
    save_file({name: each.astype(np.float16) for name, each in weights.items()}, path)
    assert playdepth.load(model, encoder=tmp_path).kind == Kind.SCALE


def _zero_the_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(512))


def test_a_damaged_cache_is_made_again(model, empty_cache):
    image = np.random.default_rng(0).integers(0, 256, (20, 30, 3), dtype=np.uint8)
    before = playdepth.load(model).estimate(image, None).depth
    [prepared] = (empty_cache / "dino").iterdir()
    _zero_the_middle(prepared)
    np.testing.assert_array_equal(playdepth.load(model).estimate(image, None).depth, before)


def test_cached_features_are_the_encoders_and_are_made_once(frames, empty_cache):
    task = make_task("dino", TINY | {"cached_variants": 2})
    sample, network = playdepth.open_dataset(frames)[0], task.network()
    rng = np.random.default_rng(0)
    examples = [task.example(sample, rng, training=True) for _ in range(8)]
    first, second = (empty_cache / "features").iterdir()
    _zero_the_middle(first)
    _zero_the_middle(second)
    examples += [task.example(sample, rng, training=True) for _ in range(2)]

    stacked = {name: torch.tensor(np.stack([e[name] for e in examples])) for name in examples[0]}
    batch = task.prepare(stacked, training=True)
    torch.testing.assert_close(batch["features"], network.encode(batch["image"]), atol=0.05, rtol=0)
    assert task.loss(network, batch)["loss"].isfinite()


@pytest.mark.parametrize("depth", [np.nan, np.inf, 0.0, 2.0])
def test_gradients_stay_finite_under_autocast_whatever_the_truth(depth):
    task = make_task("dino", TINY | {"adapter_rank": 2})
    network = task.network()
    images = torch.randint(0, 256, (2, 48, 64, 3), dtype=torch.uint8)
    examples = {"image": images, "depth": torch.full((2, 48, 64), depth, dtype=torch.float16)}
    batch = task.prepare(examples | {"intrinsics": torch.ones(2, 4)}, training=True)
    with torch.autocast("cpu", torch.bfloat16):
        task.loss(network, batch)["loss"].backward()
    trained = [each for each in network.parameters() if each.requires_grad]
    assert all(each.grad.isfinite().all() for each in trained)
    assert not any(each.requires_grad for each in network.encoder.parameters())


@pytest.mark.parametrize("variants", [0, 2])
def test_the_camera_follows_the_augmentation(variants):
    check_camera_follows(make_task("dino", TINY | {"cached_variants": variants}))


def test_adapters_cannot_train_from_cached_features():
    with pytest.raises(InputError, match="cached"):
        make_task("dino", {"adapter_rank": 4, "cached_variants": 2})


def test_a_step_stays_on_its_device_and_never_waits_for_a_value():
    task = make_task("dino", TINY | {"adapter_rank": 2})
    images, depth = torch.zeros(2, 48, 64, 3, dtype=torch.uint8), torch.ones(2, 48, 64).half()
    examples = {"image": images, "depth": depth, "intrinsics": torch.ones(2, 4)}
    batch = task.prepare({name: each.to("meta") for name, each in examples.items()}, training=True)
    assert task.loss(task.network().to("meta"), batch)["loss"].is_meta
