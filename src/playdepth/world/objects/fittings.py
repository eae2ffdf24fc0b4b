"""Kitchen and bathroom fittings, each centred on its place and facing +z."""

from random import Random
from typing import NamedTuple, Self

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import props
from playdepth.world.objects.storage import Fronts
from playdepth.world.scene import ORIGIN, QUARTER, Place, spread
from playdepth.world.shapes import soft, solids

_DARK = materials.plain(BLACK)


class Units(NamedTuple):
    """The style of one kitchen or bathroom. Its floor units are 0.6 m deep and 0.9 m high."""

    fronts: Fronts
    worktop: Material
    splashback: Material
    appliance: Material
    wall_height: float

    @classmethod
    def choose(cls, rng: Random) -> Self:
        tops = (
            materials.granite,
            materials.granite,
            materials.marble,
            materials.wood,
            materials.paint,
        )
        worktop = rng.choice(tops)(rng)
        splashback = rng.choice(
            (materials.tile(rng, 0.12), materials.mosaic(rng), materials.paint(rng))
        )
        white = materials.plastic(rng, WHITE)
        appliance = rng.choice((white, white, materials.metal(rng), materials.plastic(rng, BLACK)))
        return cls(Fronts.choose(rng), worktop, splashback, appliance, rng.uniform(0.68, 0.95))


def _carcass(at: Place, rng: Random, units: Units, width: float, height: float) -> None:
    at.box(units.fronts.material, (0, 0, -0.04), (width, 0.1, 0.5))
    at.box(units.fronts.material, (0, 0.1, -0.01), (width, height - 0.1, 0.58))
    face = at.at(0, 0.12, 0.28)
    if rng.random() < 0.25:
        units.fronts.drawers(face, width - 0.02, 0.73)
    else:
        units.fronts.doors(face, width - 0.02, 0.56, 0.46)
        units.fronts.drawers(face.at(y=0.57), width - 0.02, 0.16)


def counter(at: Place, rng: Random, units: Units, width: float) -> None:
    at = at.thing(Label.STORAGE)
    _carcass(at, rng, units, width, 0.86)
    at.box(units.worktop, (0, 0.86, 0.02), (width, 0.04, 0.64))
    props.clutter(at.at(0, 0.9, -0.04), rng, width, 0.5, props.KITCHENWARE, 1.1)


def _tap(at: Place, rng: Random, height: float) -> None:
    chrome = materials.chrome(rng)
    at.turn("cylinder", chrome, ORIGIN, 0.035, height / 2)
    spout = at.at(0, height / 2, 0.07, QUARTER)
    spout.put(solids.arch(0.08), chrome, ORIGIN, (0.14, height / 2, 0.024))
    for x in (-0.1, 0.1):
        at.turn("spindle", chrome, (x, 0, 0), 0.045, 0.06)


def sink(at: Place, rng: Random, units: Units, width: float, *, washbasin: bool = False) -> None:
    at = at.thing(Label.SANITARY)
    _carcass(at, rng, units, width, 0.72)
    at.box(units.fronts.material, (0, 0.72, 0.27), (width, 0.14, 0.02))
    hole = min(width - 0.16, 0.42 if washbasin else 0.65)
    for side in (-1, 1):
        at.box(units.fronts.material, (side * (width / 2 - 0.01), 0.72, -0.01), (0.02, 0.14, 0.58))
        at.box(
            units.worktop, (side * (width + hole) / 4, 0.86, 0.02), ((width - hole) / 2, 0.04, 0.64)
        )
        at.box(units.worktop, (0, 0.86, 0.02 + side * 0.245), (hole, 0.04, 0.15))
        if washbasin:
            beside = at.at(side * (width + hole + 0.1) / 4, 0.9, -0.1, scale=0.8)
            props.clutter(beside, rng, (width - hole) / 2, 0.5, props.TOILETRIES, 1.3)
    bowl = materials.ceramic(rng) if washbasin or rng.random() < 0.3 else materials.metal(rng)
    at.put(solids.basin(2.4 if washbasin else 5), bowl, (0, 0.73, 0.02), (hole + 0.13, 0.18, 0.46))
    _tap(at.at(0, 0.9, -0.23), rng, 0.14 if washbasin else rng.uniform(0.2, 0.38))


def _appliance(at: Place, units: Units, width: float) -> Place:
    at = at.thing(Label.APPLIANCE)
    at.box(_DARK, ORIGIN, (width - 0.02, 0.85, 0.58))
    at.box(units.appliance, (0, 0.08, 0.01), (width - 0.01, 0.64, 0.62), 0.01)
    at.box(units.appliance, (0, 0.735, 0.01), (width - 0.01, 0.13, 0.62), 0.01)
    at.box(units.fronts.handle, (0, 0.66, 0.35), (width - 0.12, 0.025, 0.03))
    return at


def dishwasher(at: Place, rng: Random, units: Units, width: float) -> None:
    _appliance(at, units, width).box(units.worktop, (0, 0.86, 0.02), (width, 0.04, 0.64))
    props.clutter(at.at(0, 0.9, -0.04), rng, width, 0.5, props.KITCHENWARE)


def cooker(at: Place, rng: Random, units: Units, width: float) -> None:
    at = _appliance(at, units, width)
    at.box(materials.dark_glass(rng), (0, 0.3, 0.32), (width - 0.2, 0.28, 0.006))
    at.box(rng.choice((units.appliance, _DARK)), (0, 0.865, 0.01), (width, 0.04, 0.63))
    at.box(units.appliance, (0, 0.9, -0.26), (width, 0.17, 0.07), 0.02)
    at.box(_DARK, (0, 0.97, -0.224), (0.2, 0.06, 0.004))
    for x in spread(5, width - 0.1):
        at.ball(_DARK, (x, 0.8, 0.325), (0.04, 0.04, 0.04))
    for x in spread(2, width - 0.06):
        for z in (-0.09, 0.17):
            at.turn("torus", _DARK, (x, 0.905, z), 0.2, 0.02)
            if rng.random() < 0.25:
                hob = at.at(x, 0.925, z, rng.uniform(0, 6)).thing(Label.PROP)
                rng.choice((props.saucepan, props.kettle))(hob, rng)


def fridge(at: Place, rng: Random, units: Units, width: float) -> None:
    at, height = at.thing(Label.APPLIANCE), rng.uniform(1.6, 1.82)
    at.box(units.appliance, (0, 0.02, 0.02), (width - 0.03, height - 0.02, 0.64))
    split = rng.choice((0.65, 1.15))
    for low, high in ((0.07, split), (split + 0.015, height)):
        at.box(units.appliance, (0, low, 0.38), (width - 0.03, high - low, 0.07), 0.02)
        grip = 0.08 - width / 2, max(low + 0.04, min(high - 0.44, 1)), 0.44
        at.box(units.fronts.handle, grip, (0.025, 0.4, 0.035))
    for index in range(rng.choice((0, 4, 14))):
        spot = rng.uniform(-0.2, 0.25), rng.uniform(0.8, height - 0.25), 0.416 + index * 2e-4
        size = rng.uniform(0.06, 0.2), rng.uniform(0.06, 0.24), 0.002
        at.box(rng.choice((materials.paper, materials.picture))(rng), spot, size)
    props.clutter(at.at(y=height), rng, width, 0.5, props.KITCHENWARE, 0.6)


def microwave(at: Place, rng: Random, shell: Material, width: float = 0.52) -> None:
    at = at.thing(Label.APPLIANCE)
    at.box(shell, ORIGIN, (width, 0.32, 0.38), 0.01)
    at.box(materials.dark_glass(rng), (-0.06, 0.05, 0.19), (width - 0.19, 0.22, 0.006))
    at.box(materials.keys(rng), (width / 2 - 0.065, 0.05, 0.19), (0.08, 0.22, 0.006))


def wall_unit(at: Place, rng: Random, units: Units, width: float, bottom: float = 1.4) -> None:
    """The cupboard above a floor unit that stands on `at`."""
    at, height = at.at(0, bottom, -0.14).thing(Label.STORAGE), 1.4 + units.wall_height - bottom
    at.box(units.fronts.material, ORIGIN, (width, height, 0.32))
    at.box(units.fronts.material, (0, height, 0.015), (width, 0.04, 0.36))
    units.fronts.doors(at.at(0, 0.01, 0.16), width - 0.02, height - 0.02, 0.11)


def toilet(at: Place, rng: Random) -> None:
    """0.7 m deep."""
    at, china = at.thing(Label.SANITARY), materials.ceramic(rng)
    at.box(china, (0, 0, -0.02), (0.22, 0.3, 0.5), 0.09)
    at.put(solids.turned("bowl"), china, (0, 0.16, 0.1), (0.38, 0.23, 0.5))
    at.put(solids.turned("torus"), china, (0, 0.38, 0.1), (0.39, 0.035, 0.5))
    at.box(china, (0, 0.34, -0.24), (0.45, 0.4, 0.2), 0.04)
    at.box(china, (0, 0.73, -0.24), (0.48, 0.04, 0.22), 0.02)
    lid = at.at(0, 0.415, -0.12, pitch=rng.choice((0, 0, -1.6)))
    lid.put(solids.turned("dome"), china, (0, 0, 0.23), (0.38, 0.03, 0.47))
    props.clutter(at.at(0, 0.77, -0.24, scale=0.8), rng, 0.45, 0.2, props.TOILETRIES, 0.7)


def pedestal_basin(at: Place, rng: Random) -> None:
    at, china = at.thing(Label.SANITARY), materials.ceramic(rng)
    at.turn("skirt", china, (0, 0, -0.05), 0.24, 0.7)
    at.put(solids.basin(2.0), china, (0, 0.68, 0), (0.58, 0.17, 0.48))
    _tap(at.at(0, 0.85, -0.2), rng, 0.13)


def bathtub(at: Place, rng: Random, length: float) -> None:
    """0.76 m deep, with its tiles, and often a curtain or a pane."""
    at, height = at.thing(Label.SANITARY), rng.uniform(0.42, 0.56)
    at.put(solids.basin(7), materials.ceramic(rng), ORIGIN, (length, height, 0.76))
    at.box(materials.tile(rng, 0.18), (0, 0, -0.38), (length, 2.1, 0.03))
    steel = materials.chrome(rng)
    _tap(at.at(0.06 - length / 2, height, 0, QUARTER), rng, 0.14)
    at.rod(steel, (0.2 - length / 2, 1, -0.34), (0.2 - length / 2, 1.95, -0.34), 0.02)
    at.turn("dome", steel, (0.2 - length / 2, 1.92, -0.26), 0.14, 0.04)
    props.clutter(at.at(0, height, -0.33, scale=0.8), rng, length, 0.1, (props.bottle,), 0.6)
    width = length * rng.uniform(0.3, 0.8)
    x = rng.choice((-1, 1)) * (length - width) / 2
    if rng.random() < 0.65:
        at.rod(steel, (-length / 2, 1.97, 0.42), (length / 2, 1.97, 0.42), 0.025)
        curtain = soft.curtain(2 * rng.randrange(4))
        at.thing(Label.CLOTH).put(curtain, materials.cloth(rng), (x, 0.2, 0.43), (width, 1.75, 0.1))
    elif rng.random() < 0.4:
        at.thing(Label.WINDOW).box(materials.glass(rng), (x, height, 0.34), (width, 1.4, 0.006))
        at.box(steel, (x, height + 1.4, 0.34), (width, 0.03, 0.03))


def towel_rail(at: Place, rng: Random) -> None:
    """On a wall at z = 0."""
    at = at.thing(Label.CLOTH)
    at.rod(materials.metal(rng), (-0.33, 0, 0.07), (0.33, 0, 0.07), 0.02)
    for x in spread(count := rng.randint(1, 2), 0.6):
        drop = rng.uniform(0.35, 0.7)
        towel = materials.fabric(rng, rng.choice((WHITE, colours.everyday(rng))))
        at.box(towel, (x, 0.02 - drop, 0.07), (0.52 / count, drop, 0.05), 0.025)
