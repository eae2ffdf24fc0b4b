"""Cars, lorries, buses and bicycles, facing +z."""

from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.people.person import person
from playdepth.world.scene import ORIGIN, QUARTER, Place, spread
from playdepth.world.shapes import cars, solids

_RUBBER, _SHADOW = materials.plain((0.17, 0.17, 0.17), 0.02), materials.plain((0.07, 0.07, 0.07), 0)
_SIZES = {
    "saloon": (1.8, 1.43, 4.6),
    "hatchback": (1.72, 1.48, 3.95),
    "estate": (1.85, 1.62, 4.55),
    "van": (1.98, 2.2, 5.2),
}


def _axle(at: Place, rng: Random, width: float, size: float) -> None:
    hub = materials.plain(colours.grey(rng, 0.5, 0.8), 0.2)
    for side in (-1, 1):
        wheel = at.at(side * (width / 2 - 0.2), size / 2, 0, roll=-side * QUARTER)
        wheel.turn("cylinder", _SHADOW, (-side * 0.03, 0, 0), size * 1.13, 0.203)
        wheel.turn("tyre", _RUBBER, ORIGIN, size, 0.225)
        wheel.put(solids.spokes(7, 0.075), hub, (0, 0.16, 0), (size * 0.66, 0.1, size * 0.66))
        wheel.turn("ring", hub, (0, 0.2, 0), size * 0.68, 0.025)


def _ends(at: Place, rng: Random, width: float, length: float, height: float) -> None:
    """Lights, number plates and bumpers."""
    lit, plate = rng.random() < 0.5, materials.signboard(rng, WHITE)
    for turn, colour, rise in ((0, WHITE, height - 0.16), (2 * QUARTER, (0.7, 0.1, 0.1), height)):
        end = at.at(yaw=turn).at(z=length / 2)
        lens = materials.ceramic(rng, colour)._replace(glow=3.0 * lit)
        for x in (-0.34 * width, 0.34 * width):
            end.box(lens, (x, rise - 0.08, -0.15), (0.36, 0.15, 0.26), 0.05)
        end.box(_RUBBER, (0, 0.22, -0.1), (width * 0.82, 0.15, 0.22), 0.04)
        end.box(plate, (0, rise - 0.26, 0), (0.5, 0.11, 0.03))
        if not turn:
            end.box(_SHADOW, (0, rise - 0.12, -0.06), (width * 0.42, 0.15, 0.12), 0.03)


def car(at: Place, rng: Random) -> None:
    if stand_in(at, rng, "vehicle", 0.45):
        return
    style = rng.choice(
        ("saloon", "saloon", "hatchback", "hatchback", "hatchback", "estate", "estate", "van")
    )
    width, height, length = (side * rng.uniform(0.94, 1.06) for side in _SIZES[style])
    at, paint, size = at.thing(Label.VEHICLE), materials.car_paint(rng), (width, height, length)
    if style == "van" and rng.random() < 0.6:
        paint = paint._replace(palette=(WHITE,))
    at.put(cars.car_body(style, False), paint, ORIGIN, size)
    at.put(cars.car_body(style, True), materials.dark_glass(rng), ORIGIN, size)
    for side in (-1, 1):
        _axle(at.at(z=side * 0.3 * length), rng, width, 0.64)
        mirror = (
            side * (width / 2 + 0.05),
            min(0.65 * height, 1.25),
            length * (0.3 if style == "van" else 0.18),
        )
        at.box(paint, mirror, (0.19, 0.12, 0.08), 0.04)
        at.box(_RUBBER, (side * width / 2, 0.52, 0), (0.02, 0.04, length * 0.4))
    _ends(at, rng, width, length, min(0.58 * height, 0.95))


def lorry(at: Place, rng: Random) -> None:
    at, length = at.thing(Label.VEHICLE), rng.uniform(6, 9)
    cab = at.at(z=length / 2 - 0.95)
    cab.box(materials.car_paint(rng), (0, 0.45, 0), (2.25, 2.15, 1.9), 0.2)
    cab.box(materials.dark_glass(rng), (0, 1.55, 0.36), (2.27, 0.72, 1.22), 0.15)
    at.box(_SHADOW, (0, 0.45, 0), (2.0, 0.55, length - 0.2))
    load = rng.choice((materials.packaging(rng), materials.paint(rng), materials.siding(rng)))
    at.box(load, (0, 1, -1), (2.45, rng.uniform(1, 2.6), length - 2))
    for z in (length / 2 - 1.2, 1.6 - length / 2):
        _axle(at.at(z=z), rng, 2.3, 0.95)
    _ends(at, rng, 2.25, length, 0.9)


def bus(at: Place, rng: Random) -> None:
    at, length, glass = at.thing(Label.VEHICLE), rng.uniform(9, 12), materials.dark_glass(rng)
    at.box(materials.car_paint(rng), (0, 0.3, 0), (2.5, 2.75, length), 0.2)
    at.box(glass, (0, 1.4, 0), (2.1, 1.2, length + 0.02))
    for z in spread(7, length - 0.6):
        at.box(glass, (0, 1.45, z), (2.52, 1.1, length / 7 - 0.25))
    for z in (-0.28 * length, 0.3 * length):
        _axle(at.at(z=z), rng, 2.5, 0.95)
    _ends(at, rng, 2.5, length, 0.95)


def bicycle(at: Place, rng: Random, *, ridden: bool = False) -> None:
    frame, black = materials.plastic(rng), materials.plain(BLACK)
    if ridden:
        person(at.at(z=-0.22), rng, "ride")
    at = at.thing(Label.VEHICLE)
    for z in (-0.53, 0.53):
        wheel = at.at(0.02, 0.34, z, roll=QUARTER)
        wheel.put(solids.turned("ring", 24), black, ORIGIN, (0.68, 0.04, 0.68))
        wheel.put(
            solids.spokes(16, 0.004), materials.plain(WHITE), (0, -0.28, 0), (0.62, 0.6, 0.62)
        )
    rear, crank, saddle, stem = (0, 0.34, -0.53), (0, 0.29, -0.1), (0, 0.85, -0.25), (0, 0.95, 0.36)
    for start, end in (
        (rear, crank),
        (rear, saddle),
        (crank, saddle),
        (crank, stem),
        (saddle, stem),
        (stem, (0, 0.34, 0.53)),
    ):
        at.rod(frame, start, end, 0.032)
    at.rod(black, (-0.28, 1, 0.36), (0.28, 1, 0.36), 0.028)
    at.ball(black, (0, 0.9, -0.25), (0.15, 0.06, 0.27))
