"""Files that a release wrote. They are never made again: every later version must open them."""

from pathlib import Path

import numpy as np
import pytest
import torch

import playdepth
from playdepth.models.modelfile import read_card
from playdepth.training import run
from playdepth.training.recipe import Recipe

HERE = Path(__file__).resolve().parent


@pytest.fixture(scope="module")
def frame():
    (only,) = playdepth.open_dataset(HERE / "dataset-1").split("train")
    return only


def test_dataset_1(frame):
    assert frame.left[20, 30].tolist() == [91, 92, 95]
    assert frame.right[20, 30].tolist() == [94, 95, 98]
    maps = frame.depth, frame.right_depth, frame.disparity, frame.normals[..., 1]
    assert [each[30, 24] for each in maps] == pytest.approx([2.8545, 2.878, 8.9515, -0.9984], 1e-4)
    assert (frame.classes[30, 24], frame.instances[30, 24], frame.occluded.sum()) == (24, 143, 247)
    assert frame.pose[1, 3] == pytest.approx(1.526717)
    assert frame.meta == {"scene_kind": "street", "weather": "cloudy", "hour": 12}


def test_dataset_2():
    frame = playdepth.open_dataset(HERE / "dataset-2")[1]
    assert frame.left[12, 16].tolist() == [104, 139, 146]
    assert (frame.time, frame.depth[12, 16]) == pytest.approx((0.1, 4.634629))
    assert frame.flow[12, 16] == pytest.approx([-0.09082031, 0.02539062])
    assert frame.backward_flow[12, 16] == pytest.approx([0.03808594, -0.00878906])
    assert frame.flow_occluded.shape == frame.backward_flow_occluded.shape == (24, 32)


def test_rig_1():
    rig = playdepth.read_rig(HERE / "rig-1.yaml")
    assert rig.metric
    assert (rig.baseline, rig.left.fx, rig.left.width) == pytest.approx((0.12, 500, 640))


@pytest.mark.parametrize("version", [1, 2])
def test_model(frame, version):
    depth = playdepth.load(HERE / f"model-{version}.onnx").predict(frame.left).depth
    np.testing.assert_allclose(depth[5:30:10, 7], [0.9977527, 0.9922439, 1.0033435], rtol=1e-4)


def test_refined_1_gets_the_inputs_that_it_was_trained_on(frame):
    match = playdepth.load(HERE / "refined-1.onnx").match(frame.left, frame.right)
    np.testing.assert_allclose(match.disparity[5:30:10, 30], [0.49965, 1.68505, 7.27808], atol=1e-3)
    means = match.disparity.mean(), match.confidence.mean(), match.confidence.std()
    assert means == pytest.approx((6.190923, 0.333399, 0.061345), rel=1e-4)


def test_checkpoint_1_resumes(tmp_path):
    state = torch.load(HERE / "checkpoint-1.pt")
    state["recipe"]["data"][0]["path"] = str(HERE / "dataset-1")
    torch.save(state, tmp_path / "checkpoint.pt")
    card = read_card(run.train(Recipe(**state["recipe"] | {"steps": 3}), tmp_path))
    assert card.training["steps"] == 3
    after = torch.load(tmp_path / "checkpoint.pt")["network"]
    assert all(
        (after[name] - before).abs().max() < 2e-3 for name, before in state["network"].items()
    )
