"""Placing a person: a figure, with eyes, hair, shoes and whatever else they wear."""

import math
from functools import lru_cache
from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, scaled
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.people.figure import Figure, figure
from playdepth.world.render.tables import UV
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point
from playdepth.world.shapes import hair, solids

_PACE = 1.2  # metres a second
_CROWD = 20
"""How many different figures there are in each pose, apart from those seen close."""
_distant_figure = lru_cache(140)(figure)
_IRISES = ((0.25, 0.16, 0.1), (0.16, 0.1, 0.07), (0.3, 0.4, 0.5), (0.33, 0.36, 0.24))


def person(at: Place, rng: Random, pose: str = "", *, close: bool = False) -> Point:
    """Someone who does "stand", "walk", "gesture", "reach", "crouch", "sit" or "ride".

    `close` spends ten times the triangles. Returns where the eyes are at time 0, roughly.
    """
    scene = at.scene
    pose = pose or rng.choice(("stand", "stand", "walk", "walk", "walk", "gesture", "crouch"))
    if pose == "stand" and not close and stand_in(at, rng, "person", 0.3):
        return at.point(y=1.5)
    at = at.at(scale=rng.uniform(0.97, 1.07)).thing(Label.PERSON)
    if pose == "walk":
        at = at.travelling(_PACE, rng.choice((-1, 1)) * (0.5 if scene.indoor_area else 40))
    if close:
        body = figure(rng.getrandbits(30), pose, True, scene.time)
    else:
        body = _distant_figure(rng.randrange(_CROWD), pose, False, scene.time)

    skin, locks, top = materials.skin(rng), materials.hair(rng), materials.cloth(rng)
    bottom = materials.fabric(rng, rng.choice((BLACK, (0.22, 0.28, 0.42), colours.muted(rng))))
    red, green, blue = skin.palette[0]
    lips = materials.plain((red * 0.92, green * 0.74, blue * 0.8))
    style = rng.choice(hair.SHORT if body.is_man and rng.random() < 0.9 else hair.LONG)
    bald = body.is_man and rng.random() < 0.1
    scalp = skin if bald else materials.plain(locks.palette[0], 0)
    coats = (lips, scalp, skin, bottom, materials.cloth(rng), top)
    at.put_coated(body.shape, tuple(each._replace(mapping=UV) for each in coats))

    shoe = materials.leather(rng)
    for foot, (x, _, z) in zip(body.feet, body.ankles.tolist(), strict=True):
        sole = at.through(foot).at(x, 0, z, scale=body.eyes[0, 1] / 1.63)
        sole.put(solids.turned("dome", 12), shoe, (0, 0, 0.07), (0.11, 0.085, 0.29))
        sole.turn("jar", shoe, (0, 0, -0.01), 0.105, 0.13)
    head = at.through(body.head)
    centre, (width, height, depth) = (each.tolist() for each in body.skull)
    if not bald:
        head.put_coated(hair.hairdo(style, close), (locks,), centre, (width, height, depth))
    if rng.random() < 0.1:
        hat, brim = materials.fabric(rng), head.at(*centre).at(y=0.3 * height, pitch=-0.15)
        brim.put(solids.turned("dome"), hat, ORIGIN, (2.5 * width, 1.05 * height, 2.4 * depth))
        brim.put(solids.turned("cylinder"), hat, (0, 0, 0.04), (rng.uniform(0.17, 0.3), 0.008, 0.3))
    _eyes(head, rng, body, close=close)
    return at.point(y=float(body.eyes[0, 1]))


def _eyes(head: Place, rng: Random, body: Figure, *, close: bool) -> None:
    iris, black = (Material((each,), gloss=0.1, shine=300) for each in (rng.choice(_IRISES), BLACK))
    gaze, glasses = rng.gauss(0, 0.15), rng.random() < 0.18
    for x, y, z in body.eyes.tolist():
        eye = head.at(x, y, z, gaze)
        if not close:
            eye.ball(iris, ORIGIN, (0.028, 0.028, 0.028))
            continue
        eye.ball(materials.plain(scaled(colours.WHITE, 0.85), 0.08), ORIGIN, (0.029, 0.029, 0.029))
        eye.ball(iris, (0, 0, 0.012), (0.0135, 0.0135, 0.006))
        eye.ball(black, (0, 0, 0.0143), (0.005, 0.005, 0.002))
        if glasses:
            rim = head.at(x * 1.08, y, z + 0.03, pitch=QUARTER)
            rim.put(solids.turned("ring"), black, ORIGIN, (0.054, 0.004, 0.04))
            temple = math.copysign(0.075, x), y + 0.008, z - 0.085
            head.rod(black, (x * 2, y + 0.008, z + 0.03), temple, 0.004)
            head.rod(black, (0, y + 0.008, z + 0.034), (x * 0.25, y + 0.006, z + 0.032), 0.004)
