"""The game and its display, as processes that never outlive playdepth."""

import json
import os
import re
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from playdepth.runtime.errors import PlaydepthError

_SUBREAPER = Path(__file__).with_name("subreaper.py")
_ANY_X_ADDRESS = 0xFFFF


class Supervised:
    """A command under a subreaper, which ends it once our end of their socket closes."""

    def __init__(
        self,
        command: Sequence[str],
        log: Path,
        *,
        environment: Mapping[str, str] | None = None,
        offline: bool = False,
        descriptors: Sequence[int] = (),
    ) -> None:
        self._log = log
        self._lifeline, far_end = socket.socketpair()
        options = {
            "lifeline": far_end.fileno(),
            "environment": dict(environment or {}),
            "offline": offline,
            "descriptors": descriptors,
        }
        with far_end, log.open("wb") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", str(_SUBREAPER), json.dumps(options), *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                pass_fds=[far_end.fileno(), *descriptors],
                start_new_session=True,  # Ctrl-C is for us: we end the game in good order
            )
        self.offline = self._lifeline.recv(1) == b"1"

    def close(self) -> None:
        self._lifeline.close()
        self.process.communicate()

    def ending(self) -> str:
        """How it ended, and the last thing that it printed."""
        status = self.process.wait()
        how = f"exited with status {status}"
        with suppress(ValueError):
            how = f"crashed ({signal.Signals(status - 128).name})"
        return how + self.last_words()

    def last_words(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 4096))
            text = log.read().decode(errors="replace")
        lines = re.sub(r"\x1b\[[0-9;]*m", "", text).strip().splitlines()  # without colours
        return f"; its last output was {lines[-1][:160]!r}" if lines else ""


@contextmanager
def virtual_display(size: tuple[int, int], scratch: Path) -> Iterator[dict[str, str]]:
    """Start an X server that only we can use, and yield the variables that lead to it."""
    if not shutil.which("Xvfb"):
        raise PlaydepthError("There is no display, and no Xvfb to make one: apt install xvfb")
    authority = scratch / "xauthority"
    fields = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
    entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
    authority.write_bytes(struct.pack(">H", _ANY_X_ADDRESS) + entry)
    reader, writer = os.pipe()
    command = ["Xvfb", "-nolisten", "tcp", "-noreset", "-auth", str(authority)]
    command += ["-displayfd", str(writer), "-screen", "0", f"{size[0]}x{size[1]}x24"]
    with (
        os.fdopen(reader) as announcement,
        closing(Supervised(command, scratch / "xvfb.log", descriptors=[writer])) as server,
    ):
        os.close(writer)
        if not (number := announcement.readline().strip()):
            raise PlaydepthError(f"Xvfb {server.ending()}")
        yield {"DISPLAY": f":{number}", "XAUTHORITY": str(authority)}
