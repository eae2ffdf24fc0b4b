"""Other people's models, as tiny ones of the same architecture with random weights."""

import json
import warnings

import cv2
import numpy as np
import pytest
import torch
import transformers

import playdepth
from playdepth.geometry import Kind
from playdepth.mono.depth_anything import DepthAnything
from playdepth.runtime.errors import InputError, PlaydepthError

# Depth Anything V2's own preprocessing.
PROCESSOR = {
    "image_processor_type": "DPTImageProcessor",
    "size": {"height": 518, "width": 518},
    "keep_aspect_ratio": True,
    "ensure_multiple_of": 14,
    "resample": 3,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}
ROWS, COLUMNS = np.mgrid[:90, :100]
IMAGE = np.dstack([2 * ROWS, 2 * COLUMNS, 120 + 100 * np.sin(COLUMNS / 9)]).astype(np.uint8)


def _saved(folder, **options):
    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=1,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=8,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[8, 8],
        fusion_hidden_size=8,
        head_hidden_size=4,
        initializer_range=0.15,
        **options,
    )
    network = transformers.DepthAnythingForDepthEstimation(config).eval()
    torch.nn.init.constant_(network.head.conv3.weight, 0.5)
    torch.nn.init.constant_(network.head.conv3.bias, 1.0)
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PROCESSOR))
    return network


def test_depth_anything_without_torch_agrees_with_transformers(tmp_path):
    network = _saved(tmp_path)
    image = cv2.resize(IMAGE, (532, 518))  # a size that neither resamples
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, 518, 532),),
            tmp_path / "model.onnx",
            input_names=["pixel_values"],
            dynamo=False,
        )
    theirs = playdepth.load(tmp_path).predict(image)
    ours = playdepth.load("depth-anything", weights=tmp_path).predict(image)

    assert ours.kind == theirs.kind == Kind.AFFINE_INVERSE
    assert theirs.depth.std() > 0.01
    np.testing.assert_allclose(ours.depth, theirs.depth, rtol=1e-3)


def test_inverse_depth_is_inverted_and_metres_are_not(tmp_path):
    _saved(tmp_path, depth_estimation_type="metric", max_depth=20)
    metric = playdepth.load(tmp_path).predict(IMAGE)
    assert metric.kind == Kind.METRIC
    assert metric.depth.shape == IMAGE.shape[:2]
    assert metric.depth.min() > 10  # 20 m times the sigmoid of a positive number
    inverted = playdepth.load(tmp_path, output="inverse").predict(IMAGE)
    np.testing.assert_allclose(inverted.depth, 1 / metric.depth, rtol=1e-5)


def _save(network, processor, folder):
    network.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def test_glpn_and_a_range_that_is_not_stated_are_not_called_metres(tmp_path):
    sizes = {"depths": [1] * 4, "hidden_sizes": [8] * 4, "num_attention_heads": [1] * 4}
    glpn = transformers.GLPNForDepthEstimation(
        transformers.GLPNConfig(decoder_hidden_size=8, **sizes)
    )
    _save(glpn, transformers.GLPNImageProcessor(), tmp_path / "glpn")
    _saved(tmp_path / "anything", depth_estimation_type="metric")
    for name in "glpn", "anything":
        assert playdepth.load(tmp_path / name).predict(IMAGE).kind == Kind.SCALE


def _depth_pro(folder, *, judges_fov):
    """Its canonical inverse depth is 0.5 everywhere, and it judges 60 degrees."""
    vit = {"model_type": "dinov2", "hidden_size": 8, "num_hidden_layers": 2, "patch_size": 8}
    vit |= {"num_attention_heads": 1, "image_size": 32}
    config = transformers.DepthProConfig(
        **{f"{part}_model_config": dict(vit) for part in ("image", "patch", "fov")},
        patch_size=32,
        fusion_hidden_size=8,
        intermediate_hook_ids=[0],
        intermediate_feature_dims=[8],
        scaled_images_ratios=[0.5, 1.0],
        scaled_images_overlap_ratios=[0.0, 0.0],
        scaled_images_feature_dims=[8, 8],
        num_fov_head_layers=1,
        use_fov_model=judges_fov,
    )
    network = transformers.DepthProForDepthEstimation(config)
    ends = [(network.head.layers[-2], 0.5)]
    ends += [(network.fov_model.head.layers[-1], 60)] if judges_fov else []
    for layer, value in ends:
        torch.nn.init.zeros_(layer.weight)
        torch.nn.init.constant_(layer.bias, value)
    processor = transformers.DepthProImageProcessor(size={"height": 64, "width": 64})
    return playdepth.load(_save(network, processor, folder))


def test_depth_pro_takes_a_known_focal_length_before_its_own(tmp_path):
    model = _depth_pro(tmp_path / "judging", judges_fov=True)
    for given, fov in (None, 60), (30, 30):
        result = model.predict(IMAGE, fov=given)
        assert (result.kind, result.camera.fov) == (Kind.METRIC, pytest.approx(fov))
        np.testing.assert_allclose(result.depth, result.camera.fx / (100 * 0.5), rtol=1e-5)
    with pytest.raises(InputError, match="Give it with fov"):
        _depth_pro(tmp_path / "plain", judges_fov=False).predict(IMAGE)


def test_zoedepth_gives_its_metres_without_its_padding(tmp_path):
    backbone = transformers.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=4,
        num_attention_heads=1,
        patch_size=16,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.ZoeDepthConfig(
        backbone_config=backbone,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        bottleneck_features=8,
        bin_embedding_dim=8,
    )
    processor = transformers.ZoeDepthImageProcessor(do_resize=False)
    model = playdepth.load(
        _save(transformers.ZoeDepthForDepthEstimation(config), processor, tmp_path)
    )
    assert model.predict(IMAGE).depth.min() > 0

    def red_as_metres(module, arguments, inputs, outputs):
        outputs.predicted_depth = 3 + inputs["pixel_values"][:, 0]

    model.network.register_forward_hook(red_as_metres, with_kwargs=True)
    result = model.predict(IMAGE)
    assert result.kind == Kind.METRIC
    np.testing.assert_allclose(result.depth, 2 + IMAGE[..., 0] / 127.5, atol=1e-4)


def test_a_model_that_gives_no_depth_is_refused(tmp_path):
    transformers.Dinov2Config().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="as a depth model"):
        playdepth.load(tmp_path)


def test_depth_anything_reads_an_image_at_its_authors_size():
    assert DepthAnything.input_size(640, 480) == (686, 518)
    assert DepthAnything.input_size(10_000, 10) == (2072, 518)


def test_offline_errors_name_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(PlaydepthError, match="depth-anything-v2-small"):
        playdepth.load("depth-anything")
    with pytest.raises(InputError, match="Could not load someone/some-model"):
        playdepth.load("someone/some-model")
    with pytest.raises(InputError, match="There is no model"):
        playdepth.load("runs/mistyped.onnx")
