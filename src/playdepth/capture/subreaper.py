"""Runs one command, and ends everything it started when it fails or when playdepth goes away.

This is a script, started by `processes.Supervised`. It uses the standard library only. Its
arguments are a JSON object of options, then the command.
"""

import ctypes
import fcntl
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_CHILD_SUBREAPER = 36
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_SECONDS_TO_QUIT = 2

_libc = ctypes.CDLL(None, use_errno=True)


def go_offline() -> bool:
    """Enter a network namespace that has only loopback. False where that is not allowed."""
    user, group = os.getuid(), os.getgid()
    try:
        if _libc.unshare(_CLONE_NEWNET):
            if _libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
                return False
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    except OSError:
        return False
    return True


def can_go_offline() -> bool:
    """Tried in a child, because a namespace cannot be left after a failure half way."""
    if not (child := os.fork()):
        os._exit(not go_offline())
    return os.waitpid(child, 0)[1] == 0


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def reap(statuses: dict[int, int]) -> bool:
    """Note how finished children ended, and say whether any are left."""
    try:
        while (finished := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[finished[0]] = os.waitstatus_to_exitcode(finished[1])
    except ChildProcessError:
        return False
    return True


def end_descendants() -> None:
    """Orphans become our children, so ending children until none is left ends them all."""
    deadline = time.monotonic() + _SECONDS_TO_QUIT
    asked = set()
    while reap({}):
        for child in children():
            if time.monotonic() > deadline:
                os.kill(child, signal.SIGKILL)
            elif child not in asked:
                os.kill(child, signal.SIGTERM)
                asked.add(child)
        time.sleep(0.02)


def main(options: dict, command: list[str]) -> int:
    """The exit status is the command's, or 128 plus the signal that ended it."""
    lifeline = socket.socket(fileno=options["lifeline"])
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    offline = options["offline"] and can_go_offline() and go_offline()
    lifeline.sendall(b"1" if offline else b"0")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    statuses: dict[int, int] = {}
    try:
        environment = os.environ | options["environment"]
        started = subprocess.Popen(command, env=environment, pass_fds=options["descriptors"])
        # A launcher may leave the game running and exit with 0.
        while reap(statuses) and not statuses.get(started.pid):
            if select.select([lifeline], [], [], 0.1)[0]:
                return 0
    except OSError as error:
        print(error, file=sys.stderr)
        return 127
    finally:
        end_descendants()
    status = statuses[started.pid]
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2:]))
