"""A whole capture: a profile, a display, a scratch home and a dataset."""

import os
import re
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playdepth.capture.compiler import build_hook
from playdepth.capture.game import GameEnded, find_program
from playdepth.capture.options import Options
from playdepth.capture.processes import virtual_display
from playdepth.capture.profile import Profile, errors_by_line, find_profile
from playdepth.capture.session import Session
from playdepth.capture.sink import CountReached, Progress, SampleSink
from playdepth.datasets import DatasetWriter
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import PlaydepthError

_LEAST_SCREEN = (1920, 1080)


@dataclass(frozen=True)
class Report:
    frames: int
    """In the dataset, with those of earlier runs."""
    added: dict[str, int]
    """In this run, by kind of depth."""
    dropped: dict[str, int]
    """By reason."""
    flawed: dict[str, int]
    """Likewise, the frames that only `checks=False` kept."""
    seconds: float
    offline: bool
    """False if the game could reach the network."""
    interrupted: bool


def record(
    game: str | Profile | Sequence[str],
    folder: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Capture a game into the dataset in `folder`, or add to the one that is there.

    `game` is a profile, its name or file, or the command line of a game that a person plays.
    `options` are the fields of `Options`. Ctrl-C ends it in good order, with `interrupted` set.
    """
    start, settings = time.monotonic(), Options(**options)
    build_hook()
    if isinstance(game, str):
        profile = find_profile(game)
    else:
        profile = game if isinstance(game, Profile) else Profile.for_command(game)
    if profile.programs:
        advice = "Check the command." if profile.by_hand else f"Install {profile.name} first."
        find_program(*profile.programs, advice=advice)
    own_file = isinstance(game, str) and game.lower().endswith(".py")
    interrupted = False
    with DatasetWriter(folder, _dataset_settings(profile, settings)) as writer:
        sink = SampleSink(
            writer, settings.count, keep_flawed=not settings.checks, progress=progress
        )
        try:
            with errors_by_line(Path(str(game))) if own_file else nullcontext():
                if sink.remaining > 0:
                    _play(profile, settings, sink)
        except CountReached:
            pass
        except KeyboardInterrupt:
            interrupted = True
        except GameEnded as error:
            if not (error.cleanly and profile.by_hand and sink.kinds):
                raise PlaydepthError(f"{error}\n{_what_is_left(sink, folder)}") from error
    return Report(
        frames=sink.count,
        added={str(kind): count for kind, count in sink.kinds.items()},
        dropped={str(reason): count for reason, count in sink.dropped.most_common()},
        flawed={str(reason): count for reason, count in sink.flawed.most_common()},
        seconds=time.monotonic() - start,
        offline=not sink.was_online,
        interrupted=interrupted,
    )


def _dataset_settings(profile: Profile, options: Options) -> dict[str, Any]:
    return {
        "source": "capture",
        "game": profile.name,
        "licence": profile.licence,
        "size": None if profile.by_hand else options.size,
        "stereo": options.stereo,
        "metres_per_unit": options.metres_per_unit or profile.metres_per_unit,
        "normals": "from depth",
    }


def _play(profile: Profile, options: Options, sink: SampleSink) -> None:
    with ExitStack() as stack:
        # A socket's path is short, and LD_PRELOAD splits at spaces and colons.
        parent = None if re.fullmatch(r"[^\s:]{1,60}", tempfile.gettempdir(), re.ASCII) else "/tmp"
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(None, "playdepth-", parent)))
        environment = {} if profile.by_hand else _scratch_home(scratch / "home")
        if options.headless or not os.environ.get("DISPLAY"):
            screen = max(options.size[0], _LEAST_SCREEN[0]), max(options.size[1], _LEAST_SCREEN[1])
            environment |= stack.enter_context(virtual_display(screen, scratch))
            environment |= {"SDL_VIDEODRIVER": "x11", "WAYLAND_DISPLAY": ""}
        session = Session(
            profile.name,
            options,
            sink,
            scratch,
            environment,
            metres_per_unit=profile.metres_per_unit,
            settling_frames=profile.settling_frames,
        )
        profile.play(stack.enter_context(closing(session)))


def _scratch_home(home: Path) -> dict[str, str]:
    """Variables that keep a game away from the user's saves, settings and speakers."""
    return {
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "MESA_SHADER_CACHE_DIR": str(cache_folder("shaders")),  # slow to compile again
        "XAUTHORITY": os.environ.get("XAUTHORITY") or str(Path.home() / ".Xauthority"),
        "SDL_AUDIODRIVER": "dummy",
        "ALSOFT_DRIVERS": "null",
    }


def _what_is_left(sink: SampleSink, folder: str | os.PathLike[str]) -> str:
    if sink.count:
        return f"The {sink.count} frames in {folder} are intact; the same command adds to them."
    if not sink.dropped:
        return "No frame was captured. The game must be 64-bit and draw with OpenGL or Vulkan."
    reasons = ", ".join(f"{reason} ({count})" for reason, count in sink.dropped.most_common())
    return f"No frame was kept. Dropped: {reasons}."
