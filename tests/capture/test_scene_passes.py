"""Frame analysis without a game. frames/ holds descriptions that the hook gave of real games."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from playdepth.capture.decode import decode
from playdepth.capture.passes import NO_IMAGE, WINDOW, Action, FrameTrace, Pass, Uniform
from playdepth.capture.scene_passes import find_scene

FULL = (0, 0, 64, 36)
ALPHA, ADD = 0x0303, 1
# A near plane of 1 and no far plane, so that a surface at z stores 1 - 1 / z.
PROJECTION = [1, 0, 0, 0, 0, 64 / 36, 0, 0, 0, 0, -1, -1, 0, 0, -2, 0]


def uniform(name, values):
    return Uniform(name, np.array(values, np.float32).tobytes())


def recorded(name):
    passes = []
    for line in (Path(__file__).parent / "frames" / f"{name}.jsonl").read_text().splitlines():
        fields = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(line).items()}
        passes.append(
            Pass(**fields | {"uniforms": [uniform(*u) for u in fields.get("uniforms", ())]})
        )
    return passes


def solid(writes=9, viewport=FULL, **fields):
    fields = {"uniforms": [uniform("", PROJECTION)]} | fields
    return Pass(viewport, depth_test=True, draws=max(1, writes), writes=writes, **fields)


def flat(**fields):
    return Pass(FULL, **fields)


def clear(depth=WINDOW):
    return Pass(FULL, Action.CLEAR, depth=depth)


def blit(source, **fields):
    return Pass(FULL, Action.BLIT, source_colour=source, **fields)


def choice(passes):
    scene = find_scene(passes)
    return passes.index(scene.depth), passes.index(scene.colour)


# The passes that hold depth and colour, and the near plane that the game is known to use.
RECORDED = {
    "minetest": ((3, 3), 1),
    "openarena": ((2, 2), 4),
    "supertuxkart": ((2, 11), 0.5),
    "redeclipse": ((6, 6), 0.54),
}


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_games(name):
    passes = recorded(name)
    expected, near = RECORDED[name]
    assert choice(passes) == expected
    projection = find_scene(passes).projection
    assert projection.b / (-1 - projection.a) == pytest.approx(near, rel=1e-3)


PIPELINES = {
    "glass is kept, the HUD is not": ([solid(), solid(0), flat(blend=ALPHA)], (0, 1)),
    "a weapon after a clear": ([solid(), clear(), solid(2), flat()], (0, 0)),
    "a busy HUD that writes depth": ([solid(2), clear(), solid(50, uniforms=[])], (0, 0)),
    "shadow maps and a reflection": (
        [
            solid(99, colour=NO_IMAGE, depth=3),
            solid(99, (0, 0, 48, 27), colour=5, depth=7),
            solid(),
        ],
        (2, 2),
    ),
    "tone mapping": (
        [solid(colour=3, depth=5, colour_bits=16), flat(source_colour=3), flat(blend=ALPHA)],
        (0, 1),
    ),
    "a HUD that is drawn off screen": (
        [solid(colour=3, depth=5), flat(colour=3, blend=ADD), flat(colour=3, blend=ALPHA), blit(3)],
        (0, 1),
    ),
    "forward objects after a copy of the depth": (
        [solid(colour=3, depth=5), flat(), blit(3, colour=NO_IMAGE, source_depth=5), solid(1)],
        (3, 3),
    ),
    "a scene that is scaled up": (
        [solid(colour=3, depth=5), flat(colour=7), Pass((0, 0, 128, 72), source_colour=7)],
        (0, 1),
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_pipelines(name):
    passes, expected = PIPELINES[name]
    assert choice(passes) == expected


def test_menus_have_no_scene():
    icon = solid(viewport=(0, 0, 8, 8))
    assert find_scene([]) is None
    assert find_scene([clear(), flat(), icon, flat(blend=ALPHA)]) is None


def test_decoding_flips_rows_and_leaves_a_squeezed_weapon_unknown():
    passes = [solid(), solid(1, depth_range=(0, 0.3)), solid(1)]
    stored = np.full((36, 64), 0.9, np.float32)
    stored[0], stored[-1] = 0.2, 1
    frame = FrameTrace(passes, (passes[2], stored), (passes[2], np.zeros((36, 64, 4), np.uint8)))
    sample = decode(frame, find_scene(passes), metres_per_unit=0.5)
    np.testing.assert_allclose(sample.depth[[0, 9, -1], 0], [np.inf, 5, np.nan], rtol=1e-5)
    assert sample.camera.fov == pytest.approx(90)
    assert decode(replace(frame, depth=(passes[0], stored)), find_scene(passes)) is None


@pytest.mark.parametrize(("skyline", "expected"), [(0, np.nan), (80, 95)])
def test_a_backdrop_that_the_picture_does_not_show_is_unknown(skyline, expected):
    near_1_far_100 = [*PROJECTION[:10], -101 / 99, -1, 0, 0, -200 / 99, 0]
    drawn = solid(uniforms=[uniform("", near_1_far_100)])
    depth = np.repeat([5, 95, 100], 12)[:, None] + np.zeros(64)
    colour = np.zeros((36, 64, 4), np.uint8)
    colour[:24] = skyline
    frame = FrameTrace([drawn], (drawn, np.float32((1 - 1 / depth) / 0.99)), (drawn, colour))
    decoded = decode(frame, find_scene([drawn])).depth[[0, 18, -1], 0]
    np.testing.assert_allclose(decoded, [np.inf, expected, 5], rtol=1e-4)
