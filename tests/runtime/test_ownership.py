import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from playdepth.runtime.atomic import drafting, replacing
from playdepth.runtime.ownership import RECORDS, Claim, outputs_in


def publish(folder, owner, files, *, name="a", recipe=None):
    with drafting(folder) as draft:
        for file, text in files.items():
            (draft / file).parent.mkdir(exist_ok=True)
            (draft / file).write_text(text)
        return Claim(folder, name, owner, recipe).publish(draft, {"by": owner})


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and RECORDS not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_an_input_replaces_its_own_files_and_keeps_its_other_layers(tmp_path):
    publish(tmp_path, "A", {"a.x": "1", "a.d/0.png": "1", "a.d/1.png": "1", "a.d/0.npy": "1"})
    assert publish(tmp_path, "A", {"a.y": "2", "a.d/0.png": "2"}).name == "a"
    assert publish(tmp_path, "A", {"a.x": "3"}).name == "a"
    assert visible(tmp_path) == {"a.x": "3", "a.y": "2", "a.d/0.png": "2", "a.d/0.npy": "1"}
    assert outputs_in(tmp_path) == {"a.x", "a.y", "a.d"}


def test_another_input_never_shares_a_name_and_each_keeps_its_own(tmp_path):
    for owner, layer, name in ("A", "x", "a"), ("B", "y", "a-2"), ("B", "x", "a-2"):
        assert publish(tmp_path, owner, {f"a.{layer}": owner}).name == name
    assert visible(tmp_path) == {"a.x": "A", "a-2.x": "B", "a-2.y": "B"}
    (tmp_path / "a.x").unlink()
    assert publish(tmp_path, "B", {"a.x": "B"}).name == "a-2"
    assert publish(tmp_path, "C", {"a.x": "C"}).name == "a"


def test_what_has_no_owner_is_never_replaced(tmp_path):
    assert [publish(tmp_path, None, {"a.x": "live"}).name for _ in range(2)] == ["a", "a-2"]


def edit_in_secret(path):
    times = path.stat()
    path.write_text("X")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: edit_in_secret(folder / "a.x"),
        lambda folder: (folder / "a.d/1403636579.png").write_text("theirs"),
        lambda folder: (folder / "a.new").write_text("theirs"),
        lambda folder: (folder / "a.new").mkdir(),
        lambda folder: (folder / "a.new").symlink_to("nowhere"),
        lambda folder: (folder / RECORDS / "a.json").write_text('{"owner": "'),
        lambda folder: shutil.rmtree(folder / RECORDS),
    ],
)
def test_what_cannot_be_shown_to_be_ours_is_left_alone(tmp_path, change):
    publish(tmp_path, "A", {"a.x": "1", "a.d/0.png": "1"})
    change(tmp_path)
    before = visible(tmp_path)
    assert publish(tmp_path, "A", {"a.x": "2", "a.new": "2", "a.d/0.png": "2"}).name == "a-2"
    assert before.items() <= visible(tmp_path).items()
    assert Claim(tmp_path, "a", "A").finished().facts == {"by": "A"}


def test_a_copied_folder_is_still_ours(tmp_path):
    publish(tmp_path / "one", "A", {"a.x": "1"})
    shutil.copytree(tmp_path / "one", tmp_path / "two", copy_function=shutil.copyfile)
    assert publish(tmp_path / "two", "A", {"a.x": "2"}).name == "a"


def test_a_report_takes_its_pictures_along(tmp_path):
    for model in "AB":
        publish(tmp_path, model, {"report.json": model, "7.error.png": model}, name="report")
    assert [name for name, model in sorted(visible(tmp_path).items()) if model == "B"] == [
        "report-2.7.error.png",
        "report-2.json",
    ]


@pytest.mark.parametrize("moves", range(4))
def test_a_stop_between_any_two_moves_leaves_the_name_ours(tmp_path, monkeypatch, moves):
    files = ["a.x", "a.d/0.png", "a.d/1.png"]
    publish(tmp_path, "A", dict.fromkeys(files, "old"), recipe=1)
    allowed, move = list(range(moves)), Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *paths: (allowed.pop(), move(*paths)))
        with pytest.raises(IndexError):
            publish(tmp_path, "A", dict.fromkeys(files, "newer"), recipe=2)
    assert Claim(tmp_path, "a", "A", recipe=2).finished() is None
    publish(tmp_path, "A", dict.fromkeys(files, "last"))
    assert visible(tmp_path) == dict.fromkeys(files, "last")


def test_runs_at_once_neither_mix_nor_lose_files(tmp_path):
    def run(number):
        owner = "ABC"[number % 3]
        return owner, publish(tmp_path, owner, {f"a.d/{n}.png": owner for n in range(5)}).name

    with ThreadPoolExecutor(6) as pool:
        names = set(pool.map(run, range(12)))
    assert visible(tmp_path) == {f"{to}.d/{n}.png": by for by, to in names for n in range(5)}
    assert len(names) == 3


def test_a_file_is_drafted_once(tmp_path):
    with replacing(tmp_path / "a.png") as draft, replacing(draft) as again:
        again.touch()
    assert again == draft != tmp_path / "a.png"
