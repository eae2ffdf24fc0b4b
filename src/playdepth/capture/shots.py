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

Shot = tuple[Sample, Projection | None]


def take(game: Game, metres_per_unit: float | None, eye: SecondEye | None = None) -> Shot | Drop:
    """Draw the frozen scene and read it back."""
    for _ in range(_ATTEMPTS):  # the passes to read are guessed from the frame before
        frame = game.frame(Mode.EDIT if eye else Mode.DESCRIBE, FROZEN, eye)
        if not (scene := game.analyse(frame)):
            return Drop.NO_SCENE
        if sample := decode(frame, scene, metres_per_unit):
            return sample, scene.projection
    return Drop.UNREADABLE


def watch_with_pauses(
    game: Game, metres_per_unit: float | None, interval: float
) -> Iterator[Shot | Drop]:
    """A shot every `interval` seconds. The game stays frozen while a shot is in use."""
    while True:
        yield take(game, metres_per_unit)
        due = time.monotonic() + interval
        game.frame(Mode.PLAY, None)
        while time.monotonic() < due:
            game.frame(Mode.PLAY, None)


def watch(game: Game, metres_per_unit: float | None, interval: float) -> Iterator[Shot | Drop]:
    """A shot every `interval` seconds. The game draws its next frame while a shot is in use."""
    due = time.monotonic()
    mode, misses = Mode.DESCRIBE, 0
    game.begin(mode, None)
    while True:
        frame = game.finish()
        described, now = mode == Mode.DESCRIBE, time.monotonic()
        # With every frame wanted, the game need not wait to hear which passes to read again.
        early = bool(not interval and frame.depth and not misses)
        if early:
            game.begin(mode, None)
        scene = game.analyse(frame)
        missed = scene is not None and not was_read_back(frame, scene)
        misses = misses + 1 if missed else 0
        retry = misses % _ATTEMPTS != 0
        if described and not retry:
            due = now + interval
        mode = Mode.DESCRIBE if now >= due else Mode.PLAY
        if not early:
            game.begin(mode, None)
        if scene and (sample := decode(frame, scene, metres_per_unit)):
            yield sample, scene.projection
        elif described and not retry:
            yield Drop.UNREADABLE if missed else Drop.NO_SCENE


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
