import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import playdepth
from playdepth.mono.encoder import find_encoder

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real evaluation data, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real evaluation data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def dino():
    """The shipped single-image default, whose encoder comes from the Hub on first use."""
    try:
        find_encoder("facebook/dinov2-small")
    except playdepth.PlaydepthError as error:
        pytest.skip(str(error))
    return playdepth.load("dino")


@pytest.fixture(scope="session")
def loopback_only():
    """A prefix for a command: it gets no network but loopback, and leaves no process behind."""
    prefix = ["unshare", "-rn", "--pid", "--kill-child", "--mount-proc"]
    prefix += ["sh", "-c", 'ip link set lo up && "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs unshare and ip, to make a network namespace with only loopback")
    return prefix
