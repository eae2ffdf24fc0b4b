import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from playdepth import InputError, open_dataset
from playdepth.cli import app
from playdepth.datasets import DatasetWriter
from playdepth.runtime.cache import cache_folder
from playdepth.world.frames import render_frame
from playdepth.world.job import generate
from playdepth.world.settings import Settings

SETTINGS = Settings(width=48, height=32, seed=5, views=2, mix={"floating": 1.0})
FLAGS = ["--size", "48x32", "--seed", "5", "--views", "2", "--scenes", "floating"]
COUNT = 24


def frames(folder):
    return {path.name: path.read_bytes() for path in folder.glob("frames/*/[0-9]*.zip")}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-worker")
    assert generate(folder, COUNT, SETTINGS, workers=1) == (COUNT, 0)
    return frames(folder)


def test_a_killed_run_on_two_workers_resumes_to_the_same_bytes(tmp_path, expected):
    command = ["generate", "-o", str(tmp_path), *FLAGS]
    arguments = [sys.executable, "-m", "playdepth", *command, "--count", "9999", "--workers", "2"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as run:
        while len(frames(tmp_path)) < 3 and run.poll() is None:
            time.sleep(0.02)
        run.kill()
        run.communicate(timeout=60)  # the workers hold the pipe until they are gone
    survivors = len(list(open_dataset(tmp_path)))
    assert survivors >= 3
    min(tmp_path.glob("frames/*/[0-9]*.zip")).unlink()  # so that one resumes within a scene
    result = CliRunner().invoke(app, [*command, "--count", str(COUNT), "--workers", "1", "--json"])
    assert json.loads(result.stdout)["resumed"] >= 2
    assert expected.items() <= frames(tmp_path).items()


def test_a_finished_run_renders_nothing_and_other_settings_are_refused(tmp_path):
    generate(tmp_path, 3, SETTINGS, workers=1)
    before = frames(tmp_path)
    assert generate(tmp_path, 2, SETTINGS) == (0, 2)
    with pytest.raises(InputError, match="seed 5, not 6"):
        generate(tmp_path, 4, replace(SETTINGS, seed=6))
    assert frames(tmp_path) == before


@pytest.mark.parametrize(
    "flags",
    [
        ["--size", "512"],
        ["--size", "9000x9000"],
        ["--count", "0"],
        ["--preset", "street"],
        ["--scenes", "moon"],
        ["--weather", "sunny=much"],
        ["--hours", "noon"],
        ["--baseline", "0.1", "--disparity", "0.1"],
        ["--ray", "local"],
        ["--packs", "doom"],
        ["--assets", "no-such-folder"],
        ["--pitch", "-5--20"],
        ["--fps", "0"],
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_written(tmp_path, flags):
    result = CliRunner().invoke(app, ["generate", "-o", str(tmp_path / "data"), *flags])
    assert isinstance(result.exception, InputError)
    assert not (tmp_path / "data").exists()


def test_ray_gives_the_same_bytes_with_a_worker_killed(tmp_path, expected, loopback_only):
    pytest.importorskip("ray")
    # Without these and the namespace, a starting cluster queries cloud metadata addresses.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "PLAYDEPTH_CACHE": str(cache_folder("")),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    script = Path(__file__).with_name("ray_with_a_kill.py")
    command = [*loopback_only, sys.executable, script, tmp_path / "data", "--count", str(COUNT)]
    run = subprocess.run(
        [*command, *FLAGS], env=environment, capture_output=True, text=True, timeout=400
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "killed a busy worker" in run.stdout
    assert frames(tmp_path / "data") == expected


def test_a_dataset_of_an_earlier_world_is_not_extended(tmp_path):
    with DatasetWriter(tmp_path, {"source": "world", "seed": 5}) as writer:
        writer.write(0, render_frame(SETTINGS, 0))
    with pytest.raises(InputError, match="draws other frames"):
        generate(tmp_path, 2, SETTINGS, workers=1)
    assert len(open_dataset(tmp_path)) == 1
