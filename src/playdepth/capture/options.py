"""What the user asks of a capture."""

import math
from dataclasses import dataclass

from playdepth.runtime.errors import InputError

MAX_SIDE = 8192


@dataclass(frozen=True, kw_only=True)
class Options:
    count: int | None = None
    """Frames in the dataset at the end. None goes on until the game ends."""
    size: tuple[int, int] = (640, 360)
    """The window that a profile asks for."""
    seed: int = 0
    stereo: bool = False
    baseline: float | None = None
    """In the unit of the stored depth. None chooses one to suit each view."""
    metres_per_unit: float | None = None
    """The length of the game's unit, where it is known and the profile does not say."""
    interval: float = 0.5
    """Seconds between shots while a person plays. 0 takes every frame."""
    timeout: float = 120.0
    """Seconds without a frame after which the game counts as hung."""
    headless: bool = False
    """Use a virtual display even if there is a real one."""
    network: bool = False
    checks: bool = True
    """Whether to drop faulty frames and near-duplicates."""

    def __post_init__(self) -> None:
        for name in ("count", "baseline", "metres_per_unit", "timeout"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        for name in ("seed", "interval"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise InputError(f"--{name} must be 0 or more, not {value}.")
        if not all(64 <= side <= MAX_SIDE for side in self.size):
            raise InputError(f"Each side of --size must be from 64 to {MAX_SIDE} pixels.")
        if self.baseline and not self.stereo:
            raise InputError("--baseline is the distance between two eyes. Add --stereo.")
