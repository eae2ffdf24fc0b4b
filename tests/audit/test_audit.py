import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from playdepth import InputError, PlaydepthError, audit, open_dataset
from playdepth.cli import app
from playdepth.datasets import DatasetWriter
from playdepth.formats.images import read_image
from tests.datasets.made import boxes

FAULTS = {
    "0000002": ["empty-depth"],
    "0000003": ["edges-disagree"],
    "0000004": ["no-warp"],
    "0000005": ["duplicate"],
    "0000006": ["unreadable"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    first = boxes(0, view="a")
    with DatasetWriter(folder) as writer:
        writer.append(first)
        writer.append(replace(first, left=first.left // 2, right=first.right // 2))
        writer.append(boxes(2, depth=np.full((144, 192), np.inf, np.float32)))
        writer.append(replace(boxes(3), right=None, depth=boxes(3).depth[::-1]))
        writer.append(replace(boxes(4), right=boxes(4).left))
        writer.append(replace(first, view="b"))
        writer.append(boxes(6))
    next(folder.rglob("0000006*")).write_bytes(b"PK")
    return folder


@pytest.mark.parametrize("processes", [False, True])
def test_each_faulty_frame_has_its_reason(folder, monkeypatch, processes):
    monkeypatch.setattr(audit, "_BATCH", 2)
    monkeypatch.setattr(audit, "_WORTH_PROCESSES", 0 if processes else 100)
    faults = audit.audit(open_dataset(folder)).faults
    assert {name: [note.code for note in notes] for name, notes in faults.items()} == FAULTS


def test_the_distribution_counts_sky_and_unknown(tmp_path):
    depth = np.repeat(np.array([3, 3, np.inf, np.nan], np.float32), 36)[:, None].repeat(192, 1)
    with DatasetWriter(tmp_path) as writer:
        with pytest.raises(InputError, match="no frames"):
            audit.audit(open_dataset(tmp_path))
        writer.append(boxes(depth=depth))
    shares = audit.audit(open_dataset(tmp_path)).distribution["depth in metres"]
    assert (shares["2 to 4"], shares["sky"], shares["unknown"]) == (0.5, 0.25, 0.25)


def test_the_command_writes_sheets_and_can_fail_on_faults(folder, tmp_path):
    command = ["inspect", str(folder), "-o", str(tmp_path)]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0
    assert "0000005: A near-duplicate of 000000" in result.stdout
    assert read_image(tmp_path / "contact-sheet.png").shape == (2 * (144 + 24), 8 * 192, 3)
    result = CliRunner().invoke(app, [*command, "--json", "--strict"])
    assert isinstance(result.exception, PlaydepthError)
    assert [fault["frame"] for fault in json.loads(result.stdout)["faults"]] == list(FAULTS)


def test_an_audit_replaces_only_its_own_datasets(folder, tmp_path):
    def saved(dataset):
        return {path.name for path in audit.audit(dataset).save(tmp_path / "out")}

    with DatasetWriter(tmp_path / "other") as writer:
        writer.append(boxes())
    assert saved(open_dataset(folder)) == {"audit.json", "contact-sheet.png", "faulty-frames.png"}
    assert saved(open_dataset(tmp_path / "other")) == {"audit-2.json", "audit-2.contact-sheet.png"}
    assert (tmp_path / "out/faulty-frames.png").exists()
    assert saved(open_dataset(folder)[:1]) == {"audit.json", "contact-sheet.png"}
    assert not (tmp_path / "out/faulty-frames.png").exists()
