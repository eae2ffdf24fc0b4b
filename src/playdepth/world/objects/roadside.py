"""Street furniture. The road lies toward +z."""

from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE
from playdepth.world.labels import Label
from playdepth.world.objects import wirework
from playdepth.world.scene import ORIGIN, QUARTER, Place, spread
from playdepth.world.shapes import solids


def _pole(at: Place, rng: Random, width: float, height: float) -> materials.Material:
    steel = materials.plain(colours.grey(rng, 0.25, 0.7))
    at.thing(Label.POLE).turn("cylinder", steel, ORIGIN, width, height)
    return steel


def street_lamp(at: Place, rng: Random) -> None:
    height, reach = rng.uniform(4, 9), rng.choice((0.01, 1, 2))
    steel, at = _pole(at, rng, 0.08 + height / 100, height), at.thing(Label.LAMP)
    at.rod(steel, (0, height - 0.1, 0), (0, height + 0.2, reach), 0.07)
    at.put(solids.turned("dome"), steel, (0, height + 0.15, reach), (0.35, 0.16, 0.7))
    at.ball(materials.glowing(WHITE, 25), (0, height + 0.13, reach), (0.28, 0.16, 0.5))
    at.lamp((0, height - 0.2, reach + 0.2), 0.55 * height**2, 0.15, down=0.85)


def traffic_sign(at: Place, rng: Random) -> None:
    height = rng.uniform(2.3, 3.3)
    _pole(at, rng, 0.065, height)
    face = at.at(yaw=rng.choice((-1, 1)) * QUARTER + rng.gauss(0, 0.2)).thing(Label.SIGN)
    size = rng.uniform(0.5, 0.8)
    face.put(
        solids.plate(rng.choice((3, 4, 8, 20, 20))),
        materials.road_sign(rng),
        (0, height - size, 0.04),
        (size, size, 0.1),
    )
    if rng.random() < 0.5:
        board = rng.uniform(0.5, 1.3), rng.uniform(0.2, 0.45), 0.01
        face.box(materials.signboard(rng), (0, height - size - 0.5, 0.04), board)


def traffic_light(at: Place, rng: Random) -> None:
    overhead = rng.random() < 0.4
    steel, lit = _pole(at, rng, 0.12, 6 if overhead else 3.3), rng.randrange(3)
    at = at.thing(Label.SIGN)
    if overhead:
        at.rod(steel, (0, 5.8, 0), (0, 6.1, 4), 0.1)
    for y, z in ((2.3, 0.1), (5.1, 3.8))[: 1 + overhead]:
        at.box(materials.plain(BLACK), (0, y, z), (0.3, 0.95, 0.32), 0.04)
        for index, colour in enumerate(((0.1, 0.9, 0.5), (0.95, 0.7, 0.1), (0.95, 0.15, 0.1))):
            lens = (
                materials.glowing(colour, 6)
                if index == lit
                else materials.plain(colours.scaled(colour, 0.3))
            )
            at.ball(lens, (0, y + 0.18 + 0.3 * index, z), (0.36, 0.22, 0.22))


def bollards(at: Place, rng: Random) -> None:
    iron, height = materials.plastic(rng, colours.grey(rng)), rng.uniform(0.7, 1.1)
    for x in spread(count := rng.randint(2, 6), 1.4 * count):
        at.thing(Label.POLE).turn("jar", iron, (x, 0, 0), 0.11, height)


def litter_bin(at: Place, rng: Random) -> None:
    at, shell = at.thing(Label.PROP), materials.plastic(rng, colours.muted(rng))
    width, height = rng.uniform(0.45, 1.0), rng.uniform(0.9, 1.3)
    at.box(shell, ORIGIN, (width, height, 0.5), 0.05)
    at.box(materials.plastic(rng), (0, height, 0), (width + 0.05, 0.06, 0.56), 0.03)


def hydrant(at: Place, rng: Random) -> None:
    at, enamel = at.thing(Label.PROP), materials.plastic(rng, colours.vivid(rng))
    at.turn("jar", enamel, ORIGIN, 0.22, 0.75)
    at.rod(enamel, (-0.18, 0.5, 0), (0.18, 0.5, 0), 0.11)


def traffic_cone(at: Place, rng: Random) -> None:
    at, orange = at.thing(Label.PROP), materials.plastic(rng, (0.92, 0.4, 0.12))
    at.box(orange, ORIGIN, (0.38, 0.03, 0.38))
    at.turn("cone", orange, ORIGIN, 0.28, 0.7)
    at.turn("shade", materials.plain(WHITE), (0, 0.3, 0), 0.18, 0.18)


def billboard(at: Place, rng: Random) -> None:
    width, rise = rng.uniform(1.2, 5), rng.uniform(0.4, 2.5)
    at = at.at(0, 0, -1.5, rng.gauss(0, 0.8))
    for x in (-0.4 * width, 0.4 * width):
        _pole(at.at(x, 0, -0.1), rng, 0.12, rise + 1)
    look = rng.choice((materials.picture, materials.packaging))(rng)
    at.thing(Label.PICTURE).box(look, (0, rise, 0), (width, 1 + width * 0.4, 0.08))


def bus_shelter(at: Place, rng: Random) -> None:
    at, steel = at.at(z=-1).thing(Label.BUILDING), materials.plain(colours.grey(rng))
    at.box(steel, (0, 2.3, 0), (3.6, 0.1, 1.5))
    at.thing(Label.WINDOW).box(materials.glass(rng), (0, 0.2, -0.65), (3.4, 2.1, 0.006))
    at.thing(Label.PICTURE).box(materials.picture(rng), (1.7, 0.3, 0), (0.12, 1.9, 1.2))
    for x in (-1.7, 0, 1.7):
        at.box(steel, (x, 0, -0.65), (0.07, 2.3, 0.07))


def power_line(at: Place, rng: Random, length: float) -> None:
    timber, count = materials.bark(rng), max(int(length / 30), 1)
    for x in spread(count, length):
        pole = at.at(x).thing(Label.POLE)
        pole.turn("cylinder", timber, ORIGIN, 0.24, 8.5)
        pole.box(timber, (0, 7.8, 0), (0.1, 0.1, 1.8))
        for z in (-0.8, 0.8):
            ends = (0, 7.95, z), (length / count, 7.95, z)
            wirework.cable(pole, materials.plain(BLACK), *ends, 0.6, 0.03)


def fence(at: Place, rng: Random, length: float) -> None:
    """Railings, pickets, rails or a wall, along x."""
    at, height, style = at.thing(Label.FENCE), rng.uniform(0.8, 1.8), rng.randrange(5)
    if style == 4:
        wirework.railing(at, rng, length, height)
        return
    if style == 0:
        masonry = rng.choice(
            (materials.brick, materials.stucco, materials.cobbles, materials.concrete)
        )(rng)
        at.box(masonry, ORIGIN, (length, height, 0.28))
        at.box(materials.concrete(rng), (0, height, 0), (length, 0.06, 0.36))
        return
    look = materials.wood(rng) if rng.random() < 0.4 else materials.plain(colours.grey(rng, 0.12))
    for x in spread(max(int(length / 2), 2), length + 1):
        at.box(look, (x, -0.3, 0), (0.08, height + 0.38, 0.08))
    for share in (0.25, 0.88):
        at.box(look, (0, share * height, 0), (length, 0.12 if style == 1 else 0.04, 0.035))
    if style > 1:
        bar, pitch = (0.022, 0.14) if style == 2 else (0.09, rng.uniform(0.1, 0.18))
        for x in spread(int(length / pitch), length):
            at.box(look, (x, 0.05, 0.025), (bar, height - 0.05, 0.02))


def guard_rail(at: Place, rng: Random, length: float) -> None:
    at, steel = at.thing(Label.FENCE), materials.siding(rng, colours.grey(rng, 0.55, 0.75))
    at.box(steel, (0, 0.42, 0), (length, 0.31, 0.06))
    for x in spread(int(length / 4), length):
        at.box(steel, (x, 0, -0.08), (0.07, 0.7, 0.1))
