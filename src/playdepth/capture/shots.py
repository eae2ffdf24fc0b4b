"""Pictures of a game, with one eye or two."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from playdepth.capture.decode import decode, was_read_back
from playdepth.capture.game import FROZEN, Game
from playdepth.capture.projection import Projection
from playdepth.capture.quality import Drop, same_picture, views_agree
from playdepth.capture.second_eye import SecondEye
from playdepth.capture.wire import Mode
from playdepth.core.sample import Sample
from playdepth.datasets.checks import occlusion
from playdepth.geometry import Kind, Rig

_ATTEMPTS = 3
_FRAMES_AHEAD = 4
"""How far a game may run on while a shot is checked and stored."""

Shot = tuple[Sample, Projection | None]


def take(game: Game, metres_per_unit: float | None, eye: SecondEye | None = None) -> Shot | Drop:
    """Draw the frozen scene and read it back."""
    for _ in range(_ATTEMPTS):  # the passes to read are guessed from the frame before
        frame = game.frame(Mode.EDIT if eye else Mode.DESCRIBE, FROZEN, eye)
        if not (scene := game.analyse(frame)):
            return Drop.UNREADABLE if frame.lost else Drop.NO_SCENE
        if sample := decode(frame, scene, metres_per_unit):
            return sample, scene.projection
    return Drop.UNREADABLE


def watch_with_pauses(
    game: Game, metres_per_unit: float | None, interval: float
) -> Iterator[Shot | Drop]:
    """A shot every `interval` seconds. The game stays frozen while a shot is in use."""
    while True:
        game.frame(Mode.PLAY, FROZEN)  # many games draw the state of the frame before
        yield take(game, metres_per_unit)
        due = time.monotonic() + interval
        game.frame(Mode.PLAY, None)
        while time.monotonic() < due:
            game.frame(Mode.PLAY, None)


def watch(game: Game, metres_per_unit: float | None, interval: float) -> Iterator[Shot | Drop]:
    """A shot every `interval` seconds. The game draws on while a shot is in use."""
    due, misses = 0.0, 0

    def run_ahead(frames: int) -> None:
        nonlocal due
        while game.frames_ahead < frames:
            if is_due := time.monotonic() >= due:
                due = time.monotonic() + interval
            game.begin(Mode.DESCRIBE if is_due else Mode.PLAY, None)

    while True:
        run_ahead(1)
        mode, frame = game.finish()
        if mode == Mode.PLAY:
            run_ahead(_FRAMES_AHEAD)
            continue
        scene = game.analyse(frame)
        missed = scene is not None and not was_read_back(frame, scene)
        misses = misses + 1 if missed else 0
        if misses % _ATTEMPTS:
            due = 0  # the passes to read are guessed from this frame, so take the nearest one
            continue
        run_ahead(_FRAMES_AHEAD)
        if scene and (sample := decode(frame, scene, metres_per_unit)):
            yield sample, scene.projection
        else:
            yield Drop.UNREADABLE if missed or frame.lost else Drop.NO_SCENE


def choose_baseline(left: Sample, rng: np.random.Generator) -> float:
    """One that gives the near parts of the view a disparity of 3 to 12% of the width."""
    assert left.camera
    assert left.depth is not None
    surfaces = left.depth[np.isfinite(left.depth)]
    near = float(np.quantile(surfaces, 0.02)) if surfaces.size else 1.0
    return rng.uniform(0.03, 0.12) * left.camera.width * near / left.camera.fx


def add_right_view(
    game: Game, left: Sample, projection: Projection, baseline: float, metres_per_unit: float | None
) -> Sample | Drop:
    """`left` as a stereo pair. `baseline` is in the unit of its depth."""
    assert left.camera
    assert left.depth is not None
    taken = take(game, metres_per_unit, SecondEye(projection, baseline / (metres_per_unit or 1)))
    if isinstance(taken, Drop):
        return taken
    right = taken[0]
    if right.depth is None or right.depth.shape != left.depth.shape:
        return Drop.NO_WARP
    rig = Rig.parallel(left.camera, baseline, metric=left.kind == Kind.METRIC)
    disparity = rig.disparity(left.depth)
    occluded = occlusion(disparity, rig.disparity(right.depth))
    if not views_agree(disparity, occluded):
        return Drop.NO_WARP
    # Some games insist on a millisecond a frame, and now and then that is a step of physics.
    again = take(game, metres_per_unit)
    if isinstance(again, Drop) or not same_picture(left.left, again[0].left):
        return Drop.MOVED
    return replace(left, right=right.left, right_depth=right.depth, rig=rig, occluded=occluded)
