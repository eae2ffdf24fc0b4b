"""A running game, one frame at a time."""

import logging
import os
import select
import shutil
import socket
import subprocess
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import product
from pathlib import Path

from playdepth.capture.compiler import build_hook
from playdepth.capture.injection import hooked_environment
from playdepth.capture.passes import FrameTrace
from playdepth.capture.processes import Supervised
from playdepth.capture.scene_passes import ScenePasses, find_scene
from playdepth.capture.wire import Editor, Link, Mode, Readback
from playdepth.runtime.errors import InputError, PlaydepthError

STEP = 1 / 30
"""Seconds of game time in a frame, unless a profile asks for another step."""

FROZEN = 0.0

_SECONDS_TO_ADVICE = 10
_GAME_FOLDERS = ("/usr/games", "/usr/local/games")


class GameEnded(PlaydepthError):
    """The game quit, crashed or hung."""

    def __init__(self, message: str, *, cleanly: bool = False) -> None:
        super().__init__(message)
        self.cleanly = cleanly


def find_program(*names: str, advice: str = "Check the command.") -> str:
    """The path of the first of `names` that is installed."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_GAME_FOLDERS])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    raise InputError(f"Cannot find the program {names[0]}. {advice}")


def find_data(game: str, folder: str) -> Path:
    """A folder of a game's data, wherever the distribution put it."""
    prefixes = Path(find_program(game)).parents[1], Path("/usr")
    for prefix, parent in product(prefixes, ("lib", "share/games", "share")):
        if (found := prefix / parent / game / folder).is_dir():
            return found
    raise InputError(f"Cannot find {game}/{folder} under {prefixes[0]}. Install the game's data.")


class Game:
    """A game with the hook loaded. Between calls it waits at the end of a frame."""

    def __init__(
        self,
        command: Sequence[str],
        scratch: Path,
        *,
        environment: Mapping[str, str],
        offline: bool,
        timeout: float,
    ) -> None:
        self.name = Path(command[0]).name
        self._timeout = timeout
        self._environment = {**os.environ, **environment}
        self._link: Link | None = None
        self._ordered: deque[tuple[Mode, Future[FrameTrace]]] = deque()
        self._readback = Readback()
        command = [find_program(command[0]), *command[1:]]
        hook, channel = build_hook(), scratch / "channel"
        self._vulkan_advice = hook.vulkan_advice
        self._listener = socket.create_server(str(channel), family=socket.AF_UNIX)
        hooked = hooked_environment(hook, channel, scratch, self._environment)
        self._process = Supervised(
            command, scratch / "game.log", environment={**environment, **hooked}, offline=offline
        )
        self.offline = self._process.offline

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._listener.close()
        self._process.close()

    def type(self, line: str) -> None:
        """Send a line to the game's standard input, where some have a console."""
        assert self._process.process.stdin
        with suppress(BrokenPipeError):  # the next frame reports how the game ended
            self._process.process.stdin.write(f"{line}\n".encode())

    def press(self, key: str, seconds: float = 0.1) -> None:
        """Hold a key, named as X names it (Return, Left, w), for some game time."""
        xdotool = find_program("xdotool", advice="It presses keys: apt install xdotool")
        for action in ("keydown", "keyup"):
            subprocess.run([xdotool, action, key], env=self._environment, check=True)
            self.advance(seconds if action == "keydown" else STEP)

    def advance(self, seconds: float, *, step: float = STEP, draw: bool = False) -> None:
        """Let game time pass as fast as the game can go, which is much faster with no drawing."""
        for _ in range(max(1, round(seconds / step))):
            self.frame(Mode.PLAY if draw else Mode.SKIP, step)

    def wait(self, seconds: float) -> None:
        """Let real time pass, for what the game does on other threads, such as loading."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.frame(Mode.SKIP, None)
            time.sleep(STEP)

    def frame(self, mode: Mode, step: float | None, editor: Editor | None = None) -> FrameTrace:
        """Run one frame of `step` seconds, or of real time for None."""
        self.catch_up()
        self.begin(mode, step, editor)
        return self.finish()[1]

    @property
    def frames_ahead(self) -> int:
        """How many frames are begun and not finished."""
        return len(self._ordered)

    def begin(self, mode: Mode, step: float | None, editor: Editor | None = None) -> None:
        """Order one more frame, and return while the game draws."""
        link = self._link or self._connect()
        link.order(mode, step, self._readback)
        self._ordered.append((mode, link.expect(editor)))

    def finish(self) -> tuple[Mode, FrameTrace]:
        """Wait for the oldest frame that was begun."""
        assert self._link
        mode, frame = self._ordered.popleft()
        try:
            return mode, frame.result(self._timeout)
        except TimeoutError:
            raise self._hung() from None
        except EOFError, ConnectionError:
            # Either the game has ended, or this was a launcher and the game comes next.
            self._link.close()
            self._link = None
            self._ordered.clear()
            return Mode.PLAY, FrameTrace()

    def catch_up(self) -> None:
        """Let the frames that were begun go by."""
        while self._ordered:
            self.finish()

    def analyse(self, frame: FrameTrace) -> ScenePasses | None:
        """Find the frame's scene, and have the same passes of the next frame read back."""
        if scene := find_scene(frame.passes):
            numbered = [each for each in frame.passes if each.size == scene.depth.size]
            places = numbered.index(scene.depth), numbered.index(scene.colour)
            self._readback = Readback(scene.depth.size, *places)
        return scene

    def _connect(self) -> Link:
        """Wait for the end of the game's first frame."""
        start, advised = time.monotonic(), not self._vulkan_advice
        while not self._link:
            waited = time.monotonic() - start
            if select.select([self._listener], [], [], 0.05)[0]:
                self._link, self._vulkan_advice = Link(self._listener.accept()[0]), ""
                self._ordered.append((Mode.PLAY, self._link.expect()))
                self.finish()
            elif (status := self._process.process.poll()) is not None:
                ending = f"{self.name} {self._process.ending()}. {self._vulkan_advice}"
                raise GameEnded(ending.strip(), cleanly=status == 0)
            elif waited > self._timeout:
                raise self._hung()
            elif waited > _SECONDS_TO_ADVICE and not advised:
                advised = True
                logging.getLogger(__name__).warning("No OpenGL frame yet. %s", self._vulkan_advice)
        return self._link

    def _hung(self) -> GameEnded:
        advice = self._vulkan_advice or "If it is only slow, raise --timeout."
        return GameEnded(
            f"{self.name} showed no frame for {self._timeout:g} s{self._process.last_words()}. "
            + advice
        )
