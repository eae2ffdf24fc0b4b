"""Generate on a local Ray cluster, and kill a busy worker. Arguments: the folder, then flags.

Run it only in namespaces of its own: with just loopback, and where every process is its child.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

ADDRESS = "127.0.0.1:6379"


def busy_workers():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().startswith(b"ray::_call"):
                yield int(path.parent.name)


assert [name for _, name in socket.if_nameindex()] == ["lo"]
assert os.getppid() == 1  # the cluster ends with this namespace
folder, *flags = sys.argv[1:]
generate = [sys.executable, "-m", "playdepth", "generate", "-o", folder, "--ray", ADDRESS, *flags]

refused = subprocess.run(generate, capture_output=True, text=True)
assert "Cannot join a Ray cluster" in refused.stderr, refused.stderr

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    ray = [sys.executable, "-m", "ray.scripts.scripts"]
    # This cluster's own token, which goes into the scratch HOME.
    subprocess.run([*ray, "get-auth-token", "--generate"], check=True, stdout=subprocess.DEVNULL)
    head = [*ray, "start", "--head", "--num-cpus=2"]
    head += ["--include-dashboard=false", "--disable-usage-stats", "--node-ip-address=127.0.0.1"]
    head += ["--object-store-memory=100000000", f"--temp-dir={scratch}"]
    subprocess.run(head, check=True)
    with subprocess.Popen(generate) as run:
        while run.poll() is None:
            time.sleep(0.05)
            busy = list(busy_workers())
            if busy and any(Path(folder).glob("frames/*/[0-9]*.zip")):
                os.kill(busy[0], signal.SIGKILL)
                print("killed a busy worker")
                break
sys.exit(run.returncode)
