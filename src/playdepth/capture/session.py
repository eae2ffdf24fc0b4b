"""What a profile works with: it launches a game, steers it, and asks for shots."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.capture import quality, shots
from playdepth.capture.game import FROZEN, Game, GameEnded
from playdepth.capture.options import Options
from playdepth.capture.projection import Projection
from playdepth.capture.quality import Drop
from playdepth.capture.sink import SampleSink
from playdepth.capture.wire import Mode
from playdepth.core.sample import Sample
from playdepth.runtime.errors import PlaydepthError

MAX_DROPS_IN_A_ROW = 300
_WET = ("rainy", "stormy")
_SECONDS_A_SCENE = 60
_MOST_SHOTS_A_VISIT = 100
_TRIES_A_SHOT = 4


class Session:
    def __init__(
        self,
        name: str,
        options: Options,
        sink: SampleSink,
        scratch: Path,
        environment: Mapping[str, str],
        *,
        metres_per_unit: float | None,
        settling_frames: int,
    ) -> None:
        self.size = options.size
        """The window size, as (width, height), to ask the game for."""
        self.rng = np.random.default_rng([options.seed, sink.count])
        """Seeded, and different after resuming, so that views are not repeated."""
        self.home = scratch / "home"
        """The game's home folder, which is deleted afterwards."""
        self.home.mkdir()
        self._name, self._options, self._sink = name, options, sink
        self._scratch, self._environment = scratch, environment
        self._unit = options.metres_per_unit or metres_per_unit
        self._settling_frames = settling_frames
        self._running = ExitStack()
        self._game: Game | None = None
        self._view: Sample | None = None
        self._drops_in_a_row = 0

    @property
    def game(self) -> Game:
        if self._game is None:
            raise PlaydepthError(f"The profile {self._name} must launch a game first.")
        return self._game

    def close(self) -> None:
        """End the game, if one is running."""
        self._running.close()

    def launch(self, command: Sequence[object], **environment: str) -> Game:
        """Start a game, after ending the one before."""
        self.close()
        game = Game(
            [str(word) for word in command],
            Path(tempfile.mkdtemp(dir=self._scratch)),
            environment={**self._environment, **environment},
            offline=not self._options.network,
            timeout=self._options.timeout,
        )
        self._game = self._running.enter_context(closing(game))
        self._sink.was_online |= not game.offline
        return game

    def tour(self, levels: Sequence[str], *, least: int = 1) -> Iterator[tuple[str, Iterator[int]]]:
        """Levels in random order, for ever, each with a loop that lasts for its share of shots.

        A share is at least `least` frames. A level with few good views is left early.
        """
        while True:
            for visited, index in enumerate(self.rng.permutation(len(levels))):
                share = min(self._sink.remaining / (len(levels) - visited), _MOST_SHOTS_A_VISIT)
                yield levels[index], self._tries(max(least, math.ceil(share)))

    def wait_until(self, condition: Callable[[], object], *, every: float = 0.05) -> None:
        """Let real time pass until the game has done something, such as loading."""
        deadline = time.monotonic() + self._options.timeout
        while not condition():
            if time.monotonic() > deadline:
                raise GameEnded(
                    f"{self.game.name} did not get to where its profile expects it in "
                    f"{self._options.timeout:g} s. If it is only slow, raise --timeout."
                )
            self.game.wait(every)

    def wait_for_scene(self, every: float = 0.5) -> None:
        """Pass menus and loading screens, looking for a 3D scene every so many seconds."""

        def shows_scene() -> object:
            scene = self.game.analyse(self.game.frame(Mode.DESCRIBE, None))
            return scene and scene.projection

        self.wait_until(shows_scene, every=every)

    def wait_until_still(self, every: float = 0.4, *, checks: int = 30) -> None:
        """Wait, for a while, until a world that loads piece by piece has stopped changing."""
        before: Sample | None = None
        for _ in range(checks):
            self.game.wait(every)
            taken = shots.take(self.game, None)
            now = None if isinstance(taken, Drop) else taken[0]
            if now and before and quality.same_geometry(before, now):
                return
            before = now

    def shoot(self, scene: str, **conditions: Any) -> bool:
        """Freeze the game and store its view, if it is a good one. `conditions` go into `meta`."""
        self._view = None
        taken = self._settled_shot()
        if isinstance(taken, Drop):
            return self._keep(taken)
        left, projection = taken
        if reason := quality.dullness(left):
            return self._keep(reason)
        view = f"{scene}/{self._sink.count}"
        sample = self._completed(replace(left, scene=scene, view=view, meta=conditions), projection)
        if (kept := self._keep(sample)) and isinstance(sample, Sample):
            self._view = sample
        return kept

    def relight(self, **conditions: Any) -> bool:
        """Store the last shot's view again in the present light, with that shot's depth."""
        if (view := self._view) is None:
            return False
        taken = self._settled_shot()
        if isinstance(taken, Drop):
            return self._keep(taken)
        again, projection = taken
        wet = conditions.get("weather") in _WET
        if not quality.same_geometry(view, again, particles=wet):
            return self._keep(Drop.MOVED)
        sample = replace(view, left=again.left, meta=conditions)
        if view.rig and projection:
            pair = shots.add_right_view(self.game, again, projection, view.rig.baseline, self._unit)
            if isinstance(pair, Drop):
                return self._keep(pair)
            sample = replace(sample, right=pair.right)
        return self._keep(sample)

    def watch(self, frames: float = math.inf) -> None:
        """Let the game run in real time, and store a frame at each interval until it ends."""
        first, start = self._sink.count, time.monotonic()
        watch = shots.watch_with_pauses if self._options.stereo else shots.watch
        for taken in watch(self.game, self._unit, self._options.interval):
            if isinstance(taken, Drop):
                self._sink.offer(taken)
                continue
            minute = int((time.monotonic() - start) // _SECONDS_A_SCENE)
            left = replace(taken[0], scene=f"{self._name[:16]}-{first}-{minute}")
            self._sink.offer(self._completed(left, taken[1]))
            if self._sink.count >= first + frames:
                break
        self.game.catch_up()

    def _tries(self, share: int) -> Iterator[int]:
        goal = self._sink.count + share
        return takewhile(lambda _: self._sink.count < goal, range(_TRIES_A_SHOT * share))

    def _settled_shot(self) -> shots.Shot | Drop:
        # Games reuse what earlier frames drew, such as shadow maps and visibility tests.
        for _ in range(self._settling_frames):
            self.game.frame(Mode.PLAY, FROZEN)
        return shots.take(self.game, self._unit)

    def _completed(self, left: Sample, projection: Projection | None) -> Sample | Drop:
        """`left` with any right view, or the reason not to keep it."""
        if not self._options.stereo:
            return left
        if self._options.checks and (reason := quality.flaw(left)):
            return reason  # before the second eye is paid for
        if projection is None:
            return Drop.NO_PROJECTION
        baseline = self._options.baseline or shots.choose_baseline(left, self.rng)
        return shots.add_right_view(self.game, left, projection, baseline, self._unit)

    def _keep(self, sample: Sample | Drop) -> bool:
        kept = self._sink.offer(sample)
        self._drops_in_a_row = 0 if kept else self._drops_in_a_row + 1
        if self._drops_in_a_row == MAX_DROPS_IN_A_ROW:
            reason = self._sink.dropped.most_common(1)[0][0]
            raise PlaydepthError(
                f"{self.game.name} gave no usable view in {MAX_DROPS_IN_A_ROW} tries, mostly for "
                f"this reason: {reason}. The profile may not suit this version of the game."
            )
        return kept
