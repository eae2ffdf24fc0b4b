"""Things with thin parts: racks, ladders, wheels, cables and railings."""

import math
from itertools import pairwise
from random import Random

from playdepth.world import colours, materials
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point, spread
from playdepth.world.shapes import solids, thin


def _finish(rng: Random) -> Material:
    return rng.choice((materials.metal, materials.plastic, materials.plastic, materials.wood))(rng)


def cable(
    at: Place, material: Material, start: Point, end: Point, sag: float, width: float
) -> None:
    def along(share: float) -> Point:
        x, y, z = (a + (b - a) * share for a, b in zip(start, end, strict=True))
        return x, y - 4 * sag * share * (1 - share), z

    for here, there in pairwise(along(link / 6) for link in range(7)):
        at.rod(material, here, there, width)


def railing(at: Place, rng: Random, length: float, height: float = 1.0) -> None:
    """Bars or netting under a handrail, along x."""
    at, look = at.thing(Label.FENCE), _finish(rng)
    for y in (0.05, height):
        at.rod(look, (-length / 2, y, 0), (length / 2, y, 0), 0.035)
    if rng.random() < 0.35:
        panels, net = max(round(length / height), 1), thin.netting(rng.randrange(thin.VARIANTS))
        for x in spread(panels, length):
            at.put(net, look, (x, 0, 0), (length / panels, height, height))
        return
    bar = rng.uniform(0.01, 0.025)
    for x in spread(int(length / rng.uniform(0.09, 0.16)), length):
        at.box(look, (x, 0, 0), (bar, height, bar))


def twigs_in_a_pot(at: Place, rng: Random, size: float) -> None:
    at.put(
        solids.vase(rng.randrange(8)), _finish(rng), ORIGIN, (0.2 * size, 0.3 * size, 0.2 * size)
    )
    stems = thin.twigs(rng.randrange(thin.VARIANTS))
    at.put(stems, materials.bark(rng), (0, 0.1 * size, 0), (0.7 * size, 0.9 * size, 0.7 * size))


def cage(at: Place, rng: Random, size: float) -> None:
    sides = 0.55 * size, size * rng.uniform(0.4, 0.8), 0.55 * size
    at.put(thin.cage(rng.randrange(thin.VARIANTS)), _finish(rng), ORIGIN, sides)


def wheel(at: Place, rng: Random, size: float) -> None:
    at = at.at(0, size * 0.4, 0, pitch=QUARTER - 0.2)
    rim = 0.8 * size, 0.04 * size, 0.8 * size
    at.put(solids.turned("ring", 24), materials.plain(colours.BLACK), ORIGIN, rim)
    wires = solids.spokes(rng.choice((16, 28)), 0.004)
    at.put(wires, _finish(rng), (0, -0.36 * size, 0), (0.75 * size,) * 3)


def ladder(at: Place, rng: Random, size: float) -> None:
    """A step ladder or, with thin rungs, a drying rack."""
    look, rungs, bar = _finish(rng), rng.randint(3, 9), size * rng.uniform(0.007, 0.025)
    for turn in (0, math.pi):
        side = at.at(yaw=turn).at(z=-0.2 * size, pitch=0.2)
        for x in (-0.2 * size, 0.2 * size):
            side.rod(look, (x, 0, 0), (x, size, 0), 1.5 * bar)
        for y in spread(rungs, size):
            side.rod(look, (-0.2 * size, y + size / 2, 0), (0.2 * size, y + size / 2, 0), bar)


def tripod(at: Place, rng: Random, size: float) -> None:
    look, hub = _finish(rng), (0, size * rng.uniform(0.3, 0.8), 0)
    for leg in range(3):
        at.at(yaw=2.1 * leg).rod(look, (0, 0, 0.25 * size), hub, 0.014 * size)
    at.rod(look, hub, (0, size, 0), 0.012 * size)
    at.box(materials.plastic(rng), (0, size, 0), (0.12 * size, 0.08 * size, 0.07 * size))


def rack(at: Place, rng: Random, size: float) -> None:
    look, net = _finish(rng), thin.netting(rng.randrange(thin.VARIANTS))
    at.at(z=-0.1 * size, pitch=0.1).put(net, look, ORIGIN, (0.7 * size, size, size))


def wirework(at: Place, rng: Random, size: float) -> None:
    """Any of the things that stand by themselves, about `size` high."""
    build = rng.choice((twigs_in_a_pot, twigs_in_a_pot, cage, wheel, ladder, tripod, rack))
    build(at.thing(Label.PROP), rng, size)
