import json
import shutil

import numpy as np
import pytest

from playdepth import open_dataset
from playdepth.datasets import DatasetWriter
from playdepth.formats.maps import write_png16
from playdepth.models.modelfile import shipped
from tests.box_scene import run, write
from tests.datasets.made import boxes


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["data", "other"]):
        with DatasetWriter(tmp_path / name) as writer:
            writer.append(boxes(seed))
    (tmp_path / "saved").mkdir()
    for sample in open_dataset("data"):
        np.save(tmp_path / "saved" / sample.name, sample.disparity)


def read(path):
    return json.loads(path.read_text())


def test_it_prints_protocols_and_writes_json_and_images(capfd, tmp_path):
    text = run(capfd, "eval", "sgm", "data", "-o", "out").out
    for words in "bad-2", "D1", "EPE", "AbsRel", "SqRel", "RMSE-log", "holes wrong", "no alignment":
        assert words in text
    assert (tmp_path / "out/0000000.error.png").is_file()
    printed = json.loads(run(capfd, "eval", "sgm", "data", "-o", "out", "--json").out)
    assert printed == read(tmp_path / "out/report.json")
    assert printed["scores"]["bad-2"] < 15


def test_a_report_replaces_only_its_own(capfd, tmp_path):
    shutil.copy(shipped("gfd"), "my-finetune.onnx")
    (out := tmp_path / "eval-out").mkdir()
    (out / "report.json").write_text("mine")
    runs = [("gfd", "data"), ("my-finetune.onnx", "data"), ("gfd", "other")]
    for _ in range(2):
        for number, (model, dataset) in enumerate(runs, 2):
            assert f"report-{number}.json" in run(capfd, "eval", model, dataset).out
            assert read(out / f"report-{number}.json")["model"] == model
    assert (out / "report.json").read_text() == "mine"
    assert len(list(out.glob("*.error.png"))) == 3


def test_a_folder_is_compared_with_a_model(capfd, tmp_path):
    text = run(capfd, "eval", "saved", "sgm", "data", "--kind", "disparity").out
    for words in "a: saved", "b: sgm", "95% interval", "bad-2 differs most on":
        assert words in text
    report = read(tmp_path / "eval-out/report.json")
    assert report["differences"]["EPE"]["difference"] == report["b"]["scores"]["EPE"] > 0


def test_saved_pngs_are_in_the_unit_of_the_truth(capfd, tmp_path):
    sample = boxes()
    write(tmp_path / "plain/rgb/7.png", sample.left)
    for folder in "plain/depth", "pngs":
        (tmp_path / folder).mkdir()
        write_png16(tmp_path / folder / "7.png", sample.depth, scale=500)
    ran = run(capfd, "eval", "pngs", "plain", "--kind", "metric", "--depth-scale", 500, "--json")
    assert json.loads(ran.out)["scores"]["AbsRel"] < 1e-6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sgm data --kind scale", "--kind is for a folder"),
        ("saved data", "Say what the folder saved holds"),
        ("saved data --kind disparity --threads 2", "--threads has no effect"),
        ("gfd data --max-disparity 9", "no option 'max_disparity'"),
        ("sgm ssd gfd data", "one model or two"),
    ],
)
def test_options_that_would_do_nothing_are_refused(arguments, message, capfd):
    ran = run(capfd, "eval", *arguments.split())
    assert ran.status == 1
    assert message in ran.err
