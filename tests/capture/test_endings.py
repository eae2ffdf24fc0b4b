"""However a capture ends, it says why, keeps its frames and leaves no process."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from playdepth.capture import record
from playdepth.capture.compiler import build_hook
from playdepth.datasets import open_dataset
from playdepth.runtime.errors import InputError, PlaydepthError


@pytest.fixture
def survivors(monkeypatch, tmp_path):
    """Lists the processes that this test started, and which still run."""
    monkeypatch.setenv("STARTED_BY", str(tmp_path))

    def find():
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"STARTED_BY={tmp_path}\0".encode() in path.read_bytes():
                    found.append(path.parent.name)
        return found

    return find


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("ending", "message"),
    [("crash", r"crashed \(SIGABRT\).*the last frame"), ("hang", "no frame for 6 s")],
)
def test_a_game_that_fails(room, survivors, tmp_path, ending, message):
    game = room("legacy", "--by-frame", "--frames", 6, "--then", ending)
    with pytest.raises(PlaydepthError, match=message + r".*\nThe [45] frames in .* are intact"):
        record(game, tmp_path, interval=0, timeout=6)
    assert len(list(open_dataset(tmp_path))) >= 4
    assert not survivors()


def test_a_resize_costs_no_earlier_frame(room, check_room, tmp_path):
    game = room("legacy", "--by-frame", "--frames", 20, "--resize")
    record(game, tmp_path, interval=0, checks=False)
    samples = list(open_dataset(tmp_path))
    assert [each.depth.shape for each in samples].count((180, 320)) == 9  # of the first ten
    assert samples[-1].depth.shape == (160, 240)
    check_room(samples[-1])


def test_quitting_ends_a_recording_and_a_rerun_adds_only_new_views(room, tmp_path):
    first = record(room("legacy", "--by-frame", "--frames", 5), tmp_path, interval=0)
    again = record(room("legacy", "--by-frame", "--frames", 7), tmp_path, interval=0)
    assert first.frames >= 3
    assert (again.frames, again.dropped) == (first.frames + 2, {"near-duplicate": first.frames})


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal(room, survivors, tmp_path, sent):
    # The shell leaves a helper behind, in a session of its own, as Wine does.
    game = ["sh", "-c", 'setsid sleep 600 & exec "$@"', "sh", *room("legacy", "--by-frame")]
    folder = tmp_path / "frames"
    command = [sys.executable, "-m", "playdepth", "capture", "-o", folder, "--", *game]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as capture:
        wait_for(lambda: any(folder.glob("frames/*/0*.zip")))
        assert len(survivors()) >= 5
        capture.send_signal(sent)
        message = capture.communicate(timeout=30)[1]
    if sent == signal.SIGINT:
        assert capture.returncode == 130
        assert re.search(r"Interrupted. The \d+ frames in .* are intact", message)
    wait_for(lambda: not survivors(), seconds=10)
    assert all(sample.depth.shape == (180, 320) for sample in open_dataset(folder))


def test_a_program_that_never_draws(room, tmp_path):
    with pytest.raises(PlaydepthError, match=r"status 3.*'no GPU'.*\nNo frame was captured"):
        record(["sh", "-c", "echo no GPU; exit 3"], tmp_path)


def test_a_missing_game_leaves_no_folder(needs, tmp_path):
    needs("cc")
    with pytest.raises(InputError, match="Cannot find the program no-such-game"):
        record(["no-such-game"], tmp_path / "frames")
    with pytest.raises(InputError, match=r"no profile named doom\. Choose minetest"):
        record("doom", tmp_path / "frames")
    assert not (tmp_path / "frames").exists()


def test_the_hook_needs_linux_and_a_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYDEPTH_CACHE", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(PlaydepthError, match="found no C compiler"):
        build_hook()
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(PlaydepthError, match="Linux only"):
        build_hook()
