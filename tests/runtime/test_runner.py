import os
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice
from pathlib import Path

import pytest

from playdepth import InputError, PlaydepthError
from playdepth.runtime import runner


def square(number):
    if number < 0:
        raise InputError(f"{number} is negative.")
    return number * number


def die_once(marker, number):
    if number == 3 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def linger(folder, number):
    (folder / str(os.getpid())).touch()
    time.sleep(60)


@pytest.mark.parametrize("workers", [1, 2])
def test_every_item_comes_back_and_an_error_keeps_its_type(workers):
    assert dict(runner.run(square, range(20), workers=workers)) == {n: n * n for n in range(20)}
    with pytest.raises(InputError, match="-1 is negative"):
        list(runner.run(square, [1, -1, 2], workers=workers))


def test_windows_gets_no_more_workers_than_it_can_wait_on(monkeypatch):
    monkeypatch.setattr(runner, "_on_processes", lambda work, items, workers: workers)
    monkeypatch.setattr(runner, "core_count", lambda: 128)
    assert runner.run(square, []) == 128
    monkeypatch.setattr(sys, "platform", "win32")
    assert runner.run(square, []) == runner.run(square, [], workers=64) == 61


def test_items_are_drawn_only_as_needed():
    items = count()
    results = runner.run(square, items, workers=2)
    assert len(list(islice(results, 5))) == 5
    results.close()
    assert next(items) < 20


def test_a_killed_workers_item_is_done_again(tmp_path):
    results = list(runner.run(partial(die_once, tmp_path / "died"), range(12), workers=2))
    assert sorted(result for _, result in results) == list(range(12))
    assert (tmp_path / "died").exists()


def test_an_item_that_always_kills_its_worker_ends_the_run():
    with pytest.raises(PlaydepthError, match="keep dying"):
        list(runner.run(os._exit, [1], workers=2))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_workers_do_not_outlive_their_parent(tmp_path, how):
    script = (
        "import sys; from tests.runtime.test_runner import *;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "list(runner.run(partial(linger, Path(sys.argv[1])), range(9), workers=2))"
    )
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE) as parent:
        while len(list(tmp_path.iterdir())) < 2 and parent.poll() is None:
            time.sleep(0.05)
        parent.send_signal(how)
        parent.communicate(timeout=30)  # the pipe closes only when the workers are gone too
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("address", ["local", "", "head"])
def test_an_address_that_would_start_a_cluster_is_refused(address):
    with pytest.raises(InputError, match="running Ray cluster"):
        list(runner.run(square, [1], ray=address))
