"""Whole runs, at toy size."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playdepth
from playdepth import InputError, Kind, PlaydepthError
from playdepth.models.modelfile import read_card
from playdepth.training import run
from playdepth.training.data import TrainingData
from playdepth.training.recipe import read_recipe
from playdepth.training.tasks import make_task
from playdepth.training.tasks.gfd import GfdTask

OPTIONS = {"widths": [8, 16], "blocks": 1, "size": [32, 24], "zoom": 4}
TOY = {"batch": 2, "steps": 6, "validations": 2, "rate": 5e-3, "device": "cpu", "options": OPTIONS}


@pytest.fixture
def no_export(monkeypatch):
    """Exports take seconds, and most of these tests only read the checkpoint."""
    monkeypatch.setattr(run, "write_model", lambda *arguments, **options: None)


def toy(frames, **changes):
    return read_recipe("gfd", **TOY | {"data": [frames]} | changes)


def command(folder, frames, **changes):
    (folder / "toy.yaml").write_text(json.dumps(TOY | {"preset": "gfd"} | changes))
    arguments = ["train", folder / "toy.yaml", "--data", frames, "-o", folder / "run", "--json"]
    return [sys.executable, "-m", "playdepth", *map(str, arguments)]


def checkpoint(folder):
    return torch.load(folder / "checkpoint.pt", weights_only=True)


def same_weights(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.fixture(scope="module")
def trained(frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    run.train(toy(frames, steps=40, licence="MIT"), folder)
    return folder


def test_a_run_ends_in_a_model_that_has_learned(trained, frames):
    sample = playdepth.open_dataset(frames).split("test")[0]
    prediction = playdepth.load(trained / "model.onnx").predict(sample.left)
    known = np.isfinite(sample.depth)
    assert prediction.kind == Kind.SCALE
    assert np.corrcoef(np.log(prediction.depth[known]), np.log(sample.depth[known]))[0, 1] > 0.8


def test_the_card_says_how_the_model_was_made_but_not_where(trained, frames):
    card = read_card(trained / "model.onnx")
    assert (card.model, card.views, card.licence, card.training["steps"]) == ("gfd", 1, "MIT", 40)
    assert (card.data[0]["game"], card.data[0]["licence"]) == ("boxes", "CC0")
    stored = (trained / "model.onnx").read_bytes()
    for place in (frames.parent, Path(playdepth.__file__).parent, Path(torch.__file__).parent):
        assert os.fsencode(place) not in stored
    assert read_recipe(trained / "resolved-recipe.yaml").options == card.options


def test_tensorboard_gets_curves_and_pictures(trained):
    tags = EventAccumulator(str(trained / "events")).Reload().Tags()
    assert {"train/loss", "train/rate", "validation/absrel"} <= set(tags["scalars"])
    assert tags["images"] == ["depth"]


def test_the_model_file_runs_without_torch(trained):
    script = (
        "import sys, numpy, playdepth;"
        "playdepth.load(sys.argv[1]).predict(numpy.arange(256, dtype='uint8')[None]);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, trained / "model.onnx"], check=True)


@pytest.mark.usefixtures("no_export")
def test_fine_tuning_starts_from_the_file(trained, frames, tmp_path):
    init = str(trained / "model.onnx")
    run.train(read_recipe("finetune", init=init, data=[frames], steps=1, rate=1e-9), tmp_path)
    tuned, kept = checkpoint(tmp_path)["network"], checkpoint(trained)["kept"]
    torch.testing.assert_close(tuned, kept, atol=1e-3, rtol=1e-3)
    with pytest.raises(InputError, match="does not fit"):
        run.train(toy(frames, init=init, options=OPTIONS | {"widths": [8, 8]}), tmp_path / "other")
    with pytest.raises(InputError, match="is a gfd model"):
        read_recipe("coarse-refine", init=init)


@pytest.mark.usefixtures("no_export")
def test_a_killed_run_resumes_to_the_same_weights(frames, tmp_path):
    changes = {"steps": 60, "checkpoint_seconds": 0}
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    process = subprocess.Popen(command(tmp_path, frames, **changes), env=os.environ | threads)
    while process.poll() is None and not (tmp_path / "run" / "checkpoint.pt").exists():
        time.sleep(0.02)
    process.kill()
    process.wait()
    assert 0 < checkpoint(tmp_path / "run")["status"]["step"] < 60
    for name in ("run", "whole"):
        run.train(toy(frames, steps=60), tmp_path / name)
    resumed, whole = checkpoint(tmp_path / "run"), checkpoint(tmp_path / "whole")
    assert same_weights(resumed["network"], whole["network"])
    assert same_weights(resumed["kept"], whole["kept"])


@pytest.mark.usefixtures("no_export")
def test_a_run_resumes_on_a_moved_dataset_but_not_on_another(frames, tmp_path):
    first, second = (shutil.copytree(frames, tmp_path / disk / "set") for disk in "ab")
    run.train(toy(first, steps=2), tmp_path / "run")
    with pytest.raises(InputError, match="another 'data'"):
        run.train(toy(second, steps=4), tmp_path / "run")
    shutil.rmtree(first)
    run.train(toy(second, steps=4), tmp_path / "run")
    assert checkpoint(tmp_path / "run")["status"]["step"] == 4


def test_a_full_disk_is_named(frames, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(PlaydepthError, match=r"disk is full.*same command"):
        run.train(toy(frames, steps=1), tmp_path)


@pytest.mark.usefixtures("no_export")
def test_held_and_staged_runs_resume_too(frames, tmp_path):
    options = {"widths": [2] * 5, "hidden": 8, "refine_width": 4, "coarse_share": 0.5}
    settings = TOY | {"options": options, "batch": 1, "hold": True, "checkpoint_seconds": 0}
    recipe = read_recipe("coarse-refine", **settings | {"data": [{"path": frames, "frames": 3}]})

    def interrupt(done, total):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.train(recipe, tmp_path / "run", progress=interrupt)
    assert checkpoint(tmp_path / "run")["status"]["stage"] == 1
    for name in ("run", "whole"):
        run.train(recipe, tmp_path / name)
    assert same_weights(*(checkpoint(tmp_path / name)["network"] for name in ("run", "whole")))


def test_two_processes_train_as_one_with_twice_the_batch(
    frames, tmp_path, no_export, loopback_only
):
    # DDP listens on every interface, so it runs where there is only loopback.
    options = read_recipe("gfd-paper").options | OPTIONS | {"zoom": 0, "flip": False}
    plain = {"preset": "gfd-paper", "options": options, "rate": 1e-3}
    result = subprocess.run(
        [*loopback_only, *command(tmp_path, frames, processes=2, **plain)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
        timeout=300,
    )
    facts = json.loads(result.stdout.splitlines()[-1])
    assert (facts["processes"], facts["steps"]) == (2, 6)
    run.train(
        read_recipe(tmp_path / "toy.yaml", processes=1, batch=4, data=frames), tmp_path / "one"
    )
    two, one = (checkpoint(tmp_path / name)["network"] for name in ("run", "one"))
    # The loss ignores this bias, so its gradient is rounding error, which Adam magnifies.
    del two["heads.depth.bias"], one["heads.depth.bias"]
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)


@pytest.mark.usefixtures("no_export")
def test_a_time_budget_ends_the_run(frames, tmp_path):
    run.train(toy(frames, steps=None, minutes=0.005, precision="bfloat16"), tmp_path)
    status = checkpoint(tmp_path)["status"]
    assert status["seconds"] >= 0.3
    assert np.isfinite(status["scores"]["loss"])


@pytest.mark.usefixtures("no_export")
def test_a_step_without_a_finite_gradient_changes_nothing(frames, tmp_path, monkeypatch, caplog):
    factors, loss = iter([1, torch.nan, *[torch.inf] * 9]), GfdTask.loss
    run.train(toy(frames, steps=1, schedule="constant", warmup=0), tmp_path / "one")
    monkeypatch.setattr(
        GfdTask, "loss", lambda *args: {"loss": loss(*args)["loss"] * next(factors)}
    )
    run.train(toy(frames, steps=3, schedule="constant", warmup=0), tmp_path / "three")
    assert same_weights(*(checkpoint(tmp_path / name)["network"] for name in ("one", "three")))
    assert checkpoint(tmp_path / "three")["status"]["skipped"] == 2
    assert "no finite gradient" in caplog.text
    with pytest.raises(PlaydepthError, match="No step had a finite gradient"):
        run.train(toy(frames, steps=2), tmp_path / "none")


@pytest.mark.parametrize("changes", [{}, {"hold": True, "copies": 2}, {"workers": 1}], ids=str)
def test_a_corrupt_frame_is_named_once_and_skipped(changes, write_frames, tmp_path, caplog):
    folder = write_frames(tmp_path / "data", 8)
    name = playdepth.open_dataset(folder).split("train").names[0]
    (victim,) = folder.rglob(f"{name}*")
    victim.write_bytes(victim.read_bytes()[:200])
    recipe = toy(folder, **changes)
    data = TrainingData(recipe, make_task("gfd", recipe.options), torch.device("cpu"))
    for batch in islice(data.batches(recipe, 0), 6):
        assert len(batch["image"]) == 2
    assert caplog.text.count(victim.name) == 1


def test_echoes_repeat_earlier_batches_and_resume_exactly(frames):
    recipe = toy(frames, batch=1, echoes=2, echo_lag=3)
    data = TrainingData(recipe, make_task("gfd", recipe.options), torch.device("cpu"))
    images = [batch["image"] for batch in islice(data.batches(recipe, 0), 10)]
    assert {len(batch) for batch in images} == {3}
    assert torch.equal(images[9], torch.stack([images[step][0] for step in (9, 6, 3)]))
    for step in (4, 8):
        assert torch.equal(next(data.batches(recipe, step))["image"], images[step])


@pytest.mark.parametrize("hold", [False, True])
def test_data_of_no_use_is_refused(hold, frames, tmp_path, monkeypatch):
    monkeypatch.setattr(GfdTask, "example", lambda *arguments, training: None)
    with pytest.raises(InputError, match="no frames that this model can use"):
        run.train(toy(frames, hold=hold), tmp_path)


def test_another_runs_files_are_left_alone(trained, frames, tmp_path):
    with pytest.raises(InputError, match="holds a run with another 'seed'"):
        run.train(toy(frames, seed=5), trained)
    shutil.copy(trained / "model.onnx", tmp_path)
    with pytest.raises(InputError, match="there already"):
        run.train(toy(frames), tmp_path)


def test_two_runs_never_share_a_folder(frames, tmp_path):
    with pytest.raises(InputError, match="Another run is training"):
        run.train(toy(frames), tmp_path, progress=lambda *_: run.train(toy(frames), tmp_path))


@pytest.mark.parametrize(
    ("state", "message"),
    [({"format": 99}, "newer playdepth"), ({"format": 1, "code": Path()}, "not a playdepth")],
)
def test_foreign_checkpoints_are_refused(state, message, frames, tmp_path):
    torch.save(state, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match=message):
        run.train(toy(frames), tmp_path)


def test_a_damaged_checkpoint_is_refused(trained, frames, tmp_path):
    content = (trained / "checkpoint.pt").read_bytes()
    largest = max(checkpoint(trained)["network"].values(), key=torch.numel).numpy().tobytes()
    (tmp_path / "checkpoint.pt").write_bytes(content.replace(largest[:512], bytes(512)))
    with pytest.raises(InputError, match="is damaged"):
        run.train(toy(frames, steps=40), tmp_path)


def test_a_misspelt_key_is_refused_before_any_work(frames, tmp_path):
    result = subprocess.run(command(tmp_path, frames, bacth=3), capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("unknown key 'bacth'. Did you mean 'batch'?\n")
    assert not (tmp_path / "run").exists()
