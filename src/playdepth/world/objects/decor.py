"""Lamps, and what hangs on walls. A wall is the plane z = 0, and the room is toward +z."""

from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import props
from playdepth.world.objects.furniture import joinery
from playdepth.world.scene import ORIGIN, QUARTER, Lamp, Place, spread
from playdepth.world.shapes import soft, solids


def _lampshade(at: Place, rng: Random, width: float) -> None:
    shade = materials.fabric(rng, colours.pale(rng))
    if rng.random() < 0.55:
        shade = materials.glowing((0.95, 0.88, 0.72), rng.uniform(1.5, 5))
        at.lamp((0, width * 0.5, 0), rng.uniform(0.25, 0.9))
    at.turn(rng.choice(("shade", "shade", "skirt")), shade, ORIGIN, width, width * 0.7)


def table_lamp(at: Place, rng: Random) -> None:
    at, height = at.thing(Label.LAMP), rng.uniform(0.25, 0.42)
    width = rng.uniform(0.06, 0.18)
    at.put(solids.vase(rng.randrange(8)), materials.plastic(rng), ORIGIN, (width, height, width))
    _lampshade(at.at(y=height), rng, rng.uniform(0.24, 0.4))


def floor_lamp(at: Place, rng: Random) -> None:
    at, steel, height = at.thing(Label.LAMP), materials.metal(rng), rng.uniform(1.3, 1.6)
    at.turn("dome", steel, ORIGIN, 0.28, 0.04)
    at.turn("cylinder", steel, ORIGIN, 0.025, height)
    _lampshade(at.at(y=height), rng, rng.uniform(0.3, 0.45))


def ceiling_lamp(at: Place, rng: Random, style: str, power: float) -> None:
    """A "panel", "dome", "pendant" or "fan" under the ceiling at `at`."""
    at, bright = at.thing(Label.LAMP), materials.glowing(WHITE, 7)
    if style == "panel":
        at.box(materials.plain(WHITE), (0, -0.02, 0), (0.62, 0.02, 1.22))
        at.box(bright, (0, -0.025, 0), (0.54, 0.02, 1.14))
        at.lamp((0, -0.1, 0), power * 2, 0.4, down=0.92)
        return
    drop = {"dome": 0.0, "fan": 0.25, "pendant": rng.uniform(0.3, 0.6)}[style]
    at.rod(materials.metal(rng), (0, -drop - 0.01, 0), ORIGIN, 0.025)
    if style == "pendant":
        at.turn(
            "dome", rng.choice((bright, materials.plastic(rng))), (0, -drop - 0.18, 0), 0.38, 0.18
        )
    else:
        at.at(y=-drop, pitch=2 * QUARTER).turn("dome", bright, ORIGIN, 0.32, 0.11)
    blade = joinery(rng)
    for index in range(5 if style == "fan" else 0):
        at.at(0, 0.04 - drop, 0, index * 1.257).box(blade, (0, 0, 0.36), (0.12, 0.012, 0.55))
    at.lamp((0, -drop - 0.3, 0), power, 0.13, down=rng.uniform(0.3, 0.75))


def surround(
    at: Place, material: Material, width: float, height: float, bar: float, depth: float
) -> None:
    """Two uprights and a head, around an opening."""
    for x in (-(width + bar) / 2, (width + bar) / 2):
        at.box(material, (x, 0, 0), (bar, height, depth))
    at.box(material, (0, height, 0), (width + 2 * bar, bar, depth))


def _framed(at: Place, rng: Random, face: Material, width: float, height: float) -> None:
    frame = rng.choice((joinery(rng), materials.plain(BLACK), materials.metal(rng)))
    bar = rng.uniform(0.012, 0.06)
    at.box(face, (0, bar, 0.008), (width - 2 * bar, height - 2 * bar, 0.016))
    surround(at.at(z=0.015), frame, width - 2 * bar, height - bar, bar, 0.03)
    at.box(frame, (0, 0, 0.015), (width - 2 * bar, bar, 0.03))


def painting(at: Place, rng: Random, width: float, height: float) -> None:
    at, mount = at.thing(Label.PICTURE), rng.choice((0.06, 0.2)) * min(width, height)
    _framed(at, rng, materials.plain(colours.pale(rng)), width, height)
    at.box(
        materials.picture(rng), (0, mount, 0.009), (width - 2 * mount, height - 2 * mount, 0.016)
    )


def poster(at: Place, rng: Random, width: float, height: float) -> None:
    look = rng.choice((materials.picture, materials.picture, materials.packaging, materials.paper))(
        rng
    )
    at.thing(Label.PICTURE).box(look, (0, 0, 0.002), (width, height, 0.002))


def mirror(at: Place, rng: Random, width: float, height: float) -> None:
    _framed(at.thing(Label.MIRROR), rng, materials.mirror(rng), width, height)


def whiteboard(at: Place, rng: Random, width: float, height: float) -> None:
    ground, ink = rng.choice(((WHITE, (0.6, 0.62, 0.7)), ((0.17, 0.22, 0.2), (0.4, 0.42, 0.42))))
    at = at.thing(Label.PICTURE)
    _framed(at, rng, materials.paper(rng, ground, ink)._replace(gloss=0.06), width, height)
    at.box(materials.metal(rng), (0, 0, 0.05), (width, 0.02, 0.07))


def noticeboard(at: Place, rng: Random, width: float, height: float) -> None:
    _framed(at.thing(Label.PICTURE), rng, materials.fabric(rng), width, height)
    for index in range(int(width * height * rng.uniform(6, 16))):
        x, y = rng.uniform(-0.5, 0.5) * (width - 0.25), rng.random() * (height - 0.3)
        note = at.at(x, y, 0.016 + 2e-4 * index, roll=rng.gauss(0, 0.05))
        poster(note, rng, rng.uniform(0.1, 0.24), rng.uniform(0.12, 0.29))


def wall_shelves(at: Place, rng: Random, width: float, height: float) -> None:
    at, board = at.thing(Label.STORAGE), joinery(rng)
    for row in range(max(int(height / 0.36), 1)):
        shelf = at.at(0, row * 0.38, 0.12)
        shelf.box(board, (0, -0.025, 0), (width, 0.025, 0.24))
        for x in (-0.35 * width, 0.35 * width):
            shelf.rod(board, (x, -0.17, -0.12), (x, -0.02, 0.07), 0.02)
        if rng.random() < 0.4:
            props.books(shelf.thing(Label.PROP), rng, width, 0.33, 0.22)
        else:
            props.clutter(shelf.at(scale=0.85), rng, width / 0.85, 0.2, props.ORNAMENTS, 1.2)


def clock(at: Place, rng: Random, width: float, height: float) -> None:
    size, black = min(width, height, 0.36), materials.plain(BLACK)
    at = at.at(y=height / 2).thing(Label.PROP)
    at.at(pitch=QUARTER).turn("cylinder", materials.plain(WHITE), ORIGIN, size, 0.025)
    at.at(pitch=QUARTER).turn("ring", materials.plastic(rng), ORIGIN, size + 0.02, 0.05)
    for length in (0.25, 0.4):
        at.at(z=0.028, roll=rng.uniform(0, 6.3)).box(black, ORIGIN, (0.012, size * length, 0.003))


def radiator(at: Place, rng: Random, width: float) -> None:
    at, enamel = at.thing(Label.APPLIANCE), materials.plastic(rng, colours.pale(rng))
    for x in spread(int(width / 0.065), width):
        at.box(enamel, (x, 0.1, 0.08), (0.045, 0.55, 0.12), 0.02)


def fireplace(at: Place, rng: Random) -> None:
    """1.4 m wide, and centred on its place like furniture."""
    at, trim = at.thing(Label.WALL), joinery(rng)
    at.box(rng.choice((materials.brick, materials.marble))(rng), ORIGIN, (1.3, 1.15, 0.26))
    at.box(materials.plain(BLACK, 0), (0, 0.05, 0.13), (0.7, 0.68, 0.005))
    surround(at.at(z=0.13), trim, 1.04, 0.95, 0.17, 0.08)
    at.box(trim, (0, 1.13, 0.03), (1.5, 0.05, 0.34))
    props.clutter(at.at(y=1.18), rng, 1.4, 0.2, props.ORNAMENTS)


def door_leaf(at: Place, rng: Random, paint: Material, width: float) -> None:
    """Hinged on its place, and reaching along +x."""
    at = at.at(width / 2).thing(Label.DOOR)
    at.box(paint, ORIGIN, (width, 2.03, 0.028))
    if rng.random() < 0.65:
        for x in (0.055 - width / 2, 0, width / 2 - 0.055):
            at.box(paint, (x, 0, 0), (0.11, 2.03, 0.048))
        for y, rise in ((0, 0.2), (0.82, 0.16), (1.55, 0.1), (1.91, 0.12)):
            at.box(paint, (0, y, 0), (width - 0.02, rise, 0.047))
    for z in (-0.055, 0.055):
        at.ball(materials.metal(rng), (width / 2 - 0.07, 0.98, z), (0.055, 0.055, 0.06))


def window(
    at: Place, rng: Random, trim: Material, width: float, height: float, *, pane: bool
) -> None:
    """Fills an opening whose sill is at `at`, and lets the day in. A `pane` has a painted view."""
    at = at.thing(Label.WINDOW)
    if pane:
        at.box(materials.outdoors(rng), (0, 0, -0.085), (width, height, 0.004))
    surround(at, trim, width - 0.02, height - 0.01, 0.08, 0.04)
    at.box(trim, (0, -0.03, 0), (width + 0.2, 0.035, 0.16))
    columns, rows = max(round(width / rng.choice((0.3, 0.7, 0.9))), 1), rng.choice((1, 2, 2, 4))
    for column in range(columns + 1):
        at.box(trim, (width * (column / columns - 0.5), 0, -0.07), (0.04, height, 0.04))
    for row in range(rows + 1):
        at.box(trim, (0, height * row / rows - 0.02, -0.07), (width, 0.04, 0.035))
    covered = rng.choice((0, 0, rng.uniform(0.2, 1), 1))
    slats = materials.plain(rng.choice((WHITE, colours.pale(rng), colours.timber(rng))))
    slats, tilt = slats._replace(daylit=rng.uniform(0.05, 0.3)), rng.uniform(0.5, 1.3)
    for index in range(int(covered * height / 0.055)):
        at.at(0, height - 0.03 - index * 0.055, -0.02, pitch=tilt).box(
            slats, ORIGIN, (width - 0.03, 0.003, 0.052)
        )

    centre, inward = at.point(0, height / 2, 0.2), at.point(0, height / 2, 1.2)
    x, z = inward[0] - centre[0], inward[2] - centre[2]
    extent = abs(z) * width * 0.4, height * 0.45, abs(x) * width * 0.4
    power = 0.3 * width * height * (1 - 0.65 * covered)
    at.scene.lamps.append(Lamp(centre, power, extent, (x, -0.15, z), 0.02, window=True))


def curtains(at: Place, rng: Random, width: float, drop: float) -> None:
    """A pair, hanging from a rod at `at`."""
    at, cloth = at.at(z=0.11).thing(Label.CLOTH), materials.cloth(rng)
    if rng.random() < 0.4:
        cloth = cloth._replace(daylit=rng.uniform(0.03, 0.2))
    at.rod(materials.metal(rng), (-width / 2 - 0.05, 0, 0), (width / 2 + 0.05, 0, 0), 0.025)
    panel, shape = width * rng.uniform(0.18, 0.52), soft.curtain(rng.randrange(soft.VARIANTS))
    for yaw in (0, 2 * QUARTER):
        at.at(yaw=yaw).put(shape, cloth, ((panel - width) / 2, -drop, 0), (panel, drop, 0.1))
