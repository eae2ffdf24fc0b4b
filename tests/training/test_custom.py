"""Networks that users bring, and the options of `playdepth train`."""

import logging
from pathlib import Path

import numpy as np
import pytest
from torch import nn

import playdepth
from playdepth import InputError
from playdepth.training.recipe import read_recipe
from playdepth.training.run import train
from tests.box_scene import run
from tests.datasets.made import boxes

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "own_network.py"


@pytest.fixture(autouse=True)
def own_log_handlers(monkeypatch):
    """The command's handler would outlive the captured stream that it writes to."""
    monkeypatch.setattr(logging.getLogger("playdepth.training"), "handlers", [])


def test_a_network_from_a_file_is_trained_and_scored(frames, tmp_path, capfd):
    options = ["--set", "options.size=[64,48]", "--set", "options.stride=8", "--set", "batch=4"]
    command = ["train", "custom-mono", "--data", frames, "--steps", 60, "-o", tmp_path, *options]
    assert run(capfd, *command, "--network", f"{EXAMPLE}:SmallNet").status == 0
    sample = playdepth.open_dataset(frames).split("test")[0]
    assert playdepth.evaluate(tmp_path / "model.onnx", [sample]).scores["WHDR"] < 15
    assert playdepth.load(tmp_path / "model.onnx").predict(sample.left[:21]).depth.shape == (21, 64)


class Stereo(nn.Module):
    """It says 4 pixels, which is right for the wall behind the boxes."""

    def __init__(self, channels=1):
        super().__init__()
        self.layer = nn.Conv2d(3, channels, 8, stride=8)

    def forward(self, left, right):
        return 4 + self.layer(left - right) / 100


def test_a_stereo_network_is_measured_only_where_the_views_agree(frames, tmp_path):
    options = {"size": [48, 32], "stride": 8}
    recipe = read_recipe("custom-stereo", data=[frames], steps=2, options=options)
    sample = boxes(height=141, width=187)
    model = playdepth.load(train(recipe, tmp_path, network=Stereo))
    result = model.predict(sample.left, sample.right, sample.rig)
    np.testing.assert_allclose(result.disparity, 4, atol=0.1)
    wall = sample.disparity == 4
    assert result.measured[wall].mean() > 0.5
    assert result.measured[~wall].mean() < 0.05
    with pytest.raises(InputError, match="run of another network"):
        train(recipe, tmp_path, network=Stereo(2))
    with pytest.raises(InputError, match=r"Stereo must return 1 map"):
        train(recipe, tmp_path / "other", network=Stereo(2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("custom-mono", "Give --network"),
        ("custom-mono --network absent.py:Net", "Could not import absent.py:Net"),
        ("gfd --network torch.nn:Identity", "Only the presets custom"),
        ("gfd --set decay=0.5", "--set decay has no effect"),
        ("gfd --set copies=3", "--set copies has no effect"),
        ("gfd-unet --set options.blocks=3", "--set options.blocks has no effect"),
        ("dino-cpu --set options.zoom=2", "--set options.zoom has no effect"),
        ("gfd --steps 5 --set steps=9", "Both --steps and --set"),
        ("gfd --data views=0.5", "no effect on the only dataset"),
    ],
)
def test_options_that_cannot_work_are_refused(arguments, message, tmp_path, capfd):
    ran = run(capfd, "train", *arguments.split(), "-o", tmp_path)
    assert ran.status == 1
    assert message in ran.err
