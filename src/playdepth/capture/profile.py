"""How to play one game, and where such profiles are found."""

import runpy
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from playdepth.capture.profiles import GAMES
from playdepth.capture.session import Session
from playdepth.runtime.errors import InputError, PlaydepthError


@dataclass(frozen=True)
class Profile:
    name: str
    play: Callable[[Session], None]
    """Launches the game and takes shots, for ever: it is stopped when there are enough."""
    programs: tuple[str, ...] = ()
    """Names that the game is installed under. If given, a missing game is reported at once."""
    licence: str = "unknown"
    """Of the game's art. Datasets and model cards repeat it."""
    metres_per_unit: float | None = None
    settling_frames: int = 1
    """Frames to draw before a shot, after drawing was skipped."""
    by_hand: bool = False
    """Whether a person plays, with their own home folder and settings."""

    @classmethod
    def for_command(cls, command: Sequence[str]) -> Profile:
        """Any game, played by a person."""

        def play(session: Session) -> None:
            session.launch(command)
            session.watch()

        return cls(Path(command[0]).name, play, programs=(command[0],), by_hand=True)


def find_profile(game: str) -> Profile:
    """A built-in profile by name, or the `PROFILE` of a Python file."""
    if game.lower() in GAMES:
        return import_module(f"playdepth.capture.profiles.{game.lower()}").PROFILE
    path = Path(game)
    if path.suffix.lower() != ".py":
        raise InputError(
            f"There is no profile named {game}. Choose {', '.join(GAMES)} or your own .py file, "
            f"or play it yourself: playdepth capture -o DIR -- {game}"
        )
    if not path.is_file():
        raise InputError(f"The profile {path} does not exist. Check the path.")
    with errors_by_line(path):
        profile = runpy.run_path(str(path)).get("PROFILE")
    if not isinstance(profile, Profile):
        raise InputError(f"{path} must set PROFILE = Profile(name, play). See docs/capture.md.")
    return profile


@contextmanager
def errors_by_line(path: Path) -> Iterator[None]:
    """Report a mistake in a user's profile by its line."""
    try:
        yield
    except PlaydepthError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
