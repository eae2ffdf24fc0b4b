"""What each kind of room holds, and where people put it."""

import math
from collections.abc import Sequence
from random import Random

from playdepth.world import materials
from playdepth.world.labels import Label
from playdepth.world.objects import (
    decor,
    fittings,
    furniture,
    plants,
    props,
    storage,
)
from playdepth.world.people.person import person
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point, spread
from playdepth.world.scenes.room import Room, Wall

_SEATED = 0.05  # the chance that a seat is taken


def _chest(room: Room, size: Point, kinds: Sequence[props.Prop] = props.ORNAMENTS) -> Place | None:
    if at := room.against_wall(size):
        storage.chest(at, room.rng, size)
        props.clutter(at.at(y=size[1]), room.rng, size[0], size[2], kinds)
        if size[1] < 1.2 and room.rng.random() < 0.3:
            decor.table_lamp(at.at(size[0] / 2 - 0.2, size[1]), room.rng)
    return at


def _sideboard(room: Room) -> None:
    if room.stand_model("storage", 0.5):
        return
    _chest(room, (room.rng.uniform(0.7, 1.6), room.rng.uniform(0.7, 1.3), 0.46))


def _bookcase(room: Room, kinds: Sequence[props.Prop] = props.ORNAMENTS) -> None:
    rng = room.rng
    size = rng.uniform(0.6, 1.9), rng.choice((rng.uniform(0.8, 1.3), rng.uniform(1.6, 2.15))), 0.32
    if at := room.against_wall(size):
        storage.shelves(at, rng, size, kinds)


def _side_table(room: Room, at: Place, size: Point) -> None:
    rng = room.rng
    if room.claim(at, size):
        rng.choice((storage.chest, furniture.table))(at, rng, size)
        if rng.random() < 0.7:
            decor.table_lamp(at.at(0, size[1], -0.05), rng)
        props.clutter(at.at(y=size[1], scale=0.85), rng, size[0], size[2], props.ORNAMENTS, 0.7)


def _seat(room: Room, at: Place, *, office: bool = False, seed: float | None = None) -> None:
    """A chair, and now and then someone in it. Chairs with the same `seed` match."""
    rng = room.rng
    style = rng if seed is None else Random(seed)
    (furniture.office_chair if office else furniture.chair)(at, style)
    room.obstacles.append((room.footprint(at, 0.45, 0.45), 1.0))
    if rng.random() < _SEATED:
        person(at.at(0, 0.05, -0.05), rng, "sit")
    elif rng.random() < 0.08:
        storage.hanging_cloth(at.at(0, 0.98, -0.29), rng)


def _desk(room: Room) -> None:
    rng, width = room.rng, room.rng.uniform(1.1, 1.9)
    if at := room.against_wall((width, 0.78, 0.68)):
        storage.desk(at, rng, width)
        chair = at.at(rng.gauss(0, 0.15), 0, rng.uniform(0.4, 0.8), rng.gauss(math.pi, 0.6))
        _seat(room, chair, office=rng.random() < 0.7)
        room.footprints.append(room.footprint(chair, 0.5, 0.5))


def _armchair(room: Room) -> None:
    rng = room.rng
    if room.stand_model("sofa", 0.7):
        return
    size = rng.uniform(0.8, 1.0), 0.9, 0.9
    if at := room.against_wall(size) if rng.random() < 0.5 else room.in_the_open(size):
        furniture.sofa(at.at(yaw=rng.gauss(0, 0.15)), rng, size[0], furniture.upholstery(rng))


def _rug(room: Room) -> None:
    rng = room.rng
    size = (
        room.width * rng.uniform(0.3, 0.7),
        rng.uniform(0.006, 0.014),
        room.depth * rng.uniform(0.3, 0.7),
    )
    room.at.thing(Label.CLOTH).box(
        materials.rug(rng), (rng.gauss(0, 0.15), 0, rng.gauss(0, 0.15)), size
    )


def _dining_set(
    room: Room, length: float, kinds: Sequence[props.Prop], *, office: bool = False
) -> None:
    rng, depth = room.rng, room.rng.uniform(0.8, 1.15)
    yaw = QUARTER * (room.depth > room.width)
    if not (at := room.in_the_open((length + 0.3, 0.8, depth + 0.6), yaw, 0.25)):
        return
    round_top, style = length < 1.5 and rng.random() < 0.5, rng.random()
    furniture.table(at, rng, (length, 0.75, depth), round_top=round_top, cloth=rng.random() < 0.2)
    props.clutter(at.at(y=0.76), rng, length * 0.75, depth * 0.75, kinds, rng.uniform(0.15, 0.8))
    for turn in (0, math.pi):
        side = at.at(yaw=turn)
        seats = [
            side.at(x, 0, -depth / 2) for x in spread(max(int(length / 0.62), 1), length - 0.1)
        ]
        for edge in (*seats, side.at(-length / 2, yaw=QUARTER)):
            if rng.random() < 0.88:
                _seat(
                    room,
                    edge.at(0, 0, -rng.uniform(0, 0.28), rng.gauss(0, 0.18)),
                    office=office,
                    seed=style,
                )


def _television(room: Room) -> None:
    rng = room.rng
    size = rng.uniform(0.9, 1.7), rng.uniform(0.45, 0.8), 0.45
    if at := room.against_wall((size[0], size[1] + 0.8, size[2])):
        rng.choice((storage.chest, storage.shelves))(at, rng, size)
        storage.monitor(
            at.at(0, size[1], 0, rng.gauss(0, 0.1)), rng, min(size[0], rng.uniform(0.7, 1.3))
        )


def _extras(room: Room, lamps: float, greenery: float) -> None:
    rng = room.rng
    if rng.random() < lamps and (at := room.against_wall((0.4, 1.8, 0.4))):
        decor.floor_lamp(at, rng)
    while rng.random() < greenery and (at := room.against_wall((0.5, 1.0, 0.5))):
        plants.potted_plant(at.thing(Label.PROP), rng, rng.uniform(0.6, 1.5))
    room.stand_model("plant", 0.3 + greenery)
    if table := room.stand_model("table", 0.4):
        at, (width, height, depth) = table
        props.clutter(at.at(y=height), rng, 0.6 * width, 0.6 * depth, props.ORNAMENTS, 0.6)


def bedroom(room: Room) -> None:
    rng = room.rng
    width = rng.choice((1.0, 1.4, 1.55, 1.9))
    if model := room.stand_model("bed", 0.35):
        room.sights += [model[0].point(y=0.7)] * 3
    elif at := room.against_wall((width + 0.1, 0.75, 2.15)):
        furniture.bed(at, rng, width)
        room.sights += [at.point(y=0.7)] * 3
        for side in (-1, 1):
            _side_table(
                room, at.at(side * (width / 2 + 0.32), 0, -0.85), (0.46, rng.uniform(0.5, 0.7), 0.4)
            )
    if rng.random() < 0.5:
        _chest(
            room,
            (rng.uniform(0.9, 1.8), rng.uniform(1.8, 2.1), 0.58),
            (props.crate, props.bag, props.carton),
        )
    _sideboard(room)
    for furnish in (_desk, _bookcase, _sideboard, _television, _rug, _armchair):
        if rng.random() < 0.35:
            furnish(room)
    if rng.random() < 0.2 and (at := room.against_wall((1.2, 1.75, 0.5))):
        storage.clothes_rail(at, rng, 1.2)
    _extras(room, 0.3, 0.12)


def living(room: Room) -> None:
    rng, cover = room.rng, furniture.upholstery(room.rng)
    style = rng.random()
    for index in range(rng.choice((1, 2, 2))):
        if room.stand_model("sofa", 0.45):
            continue
        size = rng.uniform(1.5, 2.4), 0.9, 0.92
        away = rng.random() < 0.25
        if not (
            at := room.in_the_open(size, rng.randrange(4) * QUARTER)
            if away
            else room.against_wall(size)
        ):
            continue
        furniture.sofa(at, Random(style), size[0], cover)
        room.sights += [at.point(y=0.7)] * 2
        if rng.random() < 3 * _SEATED:
            person(at.at(rng.uniform(-0.4, 0.4), 0.04, 0.03), rng, "sit")
        low = rng.uniform(0.8, 1.3), rng.uniform(0.38, 0.5), rng.uniform(0.5, 0.75)
        if index == 0 and room.claim(front := at.at(rng.gauss(0, 0.1), 0, 1.25), low):
            furniture.table(front, rng, low, round_top=rng.random() < 0.2)
            props.clutter(front.at(y=low[1]), rng, low[0] * 0.8, low[2] * 0.8, props.ORNAMENTS, 0.6)
        for side in (-1, 1):
            if rng.random() < 0.5:
                _side_table(room, at.at(side * (size[0] / 2 + 0.3), 0, -0.1), (0.5, 0.58, 0.5))
    if rng.random() < 0.25 and (at := room.against_wall((1.5, 1.4, 0.28))):
        decor.fireplace(at, rng)
    for furnish in (_television, _armchair, _armchair, _bookcase, _bookcase, _sideboard, _rug):
        if rng.random() < 0.6:
            furnish(room)
    if rng.random() < 0.25:
        _dining_set(room, 1.3, props.TABLEWARE)
    _extras(room, 0.55, 0.4)


def dining(room: Room) -> None:
    rng = room.rng
    _dining_set(room, rng.uniform(1.1, 2.2), props.TABLEWARE)
    room.sights *= 3
    _sideboard(room)
    _bookcase(room, props.TABLEWARE)
    for furnish in (_sideboard, _rug):
        if rng.random() < 0.5:
            furnish(room)
    _extras(room, 0.25, 0.35)


def _kitchen_run(room: Room, wall: Wall, units: fittings.Units, wanted: list) -> None:
    """Units along a wall wherever they fit, taking the `wanted` ones in turn among cupboards."""
    rng, x = room.rng, -wall.length / 2
    while (left := wall.length / 2 - x) > 0.28:
        unit = (
            wanted[-1]
            if wanted and left > 0.9 and abs(x) < wall.length / 2 - 0.55 and rng.random() < 0.6
            else fittings.counter
        )
        width = {
            fittings.sink: 0.9,
            fittings.dishwasher: 0.6,
            fittings.counter: rng.choice((0.45, 0.6, 0.9)),
        }.get(unit, 0.76)
        width = left if left - width < 0.3 else width
        for attempt in (width, 0.4):
            if at := room.stand(
                wall,
                x + attempt / 2,
                (attempt, 1.8 if unit is fittings.fridge else 0.68, 0.6),
                gap=0,
            ):
                width = attempt
                break
            unit = fittings.counter
        if not at:
            x += 0.05
            continue
        unit(at, rng, units, width)
        if unit is not fittings.counter:
            wanted.pop()
        bottom = {fittings.fridge: 1.85, fittings.cooker: 1.8, fittings.sink: 1.6}.get(unit, 1.4)
        if wall.claim(x + width / 2, width, 0.95 if bottom < 1.85 else bottom, 2.35):
            at.thing(Label.WALL).box(units.splashback, (0, 0.9, -0.3), (width, bottom - 0.9, 0.024))
            fittings.wall_unit(at, rng, units, width, bottom)
            if unit is fittings.cooker and rng.random() < 0.5:
                fittings.microwave(at.at(0, 1.48, -0.11), rng, units.appliance, width)
            elif unit is fittings.cooker:
                at.thing(Label.APPLIANCE).box(
                    units.appliance, (0, 1.66, -0.05), (width, 0.14, 0.5), 0.02
                )
            elif unit is fittings.counter and width > 0.55 and rng.random() < 0.2:
                fittings.microwave(at.at(0, 0.9, -0.06), rng, units.appliance)
        room.sights.append(at.point(y=1.1))
        x += width


def kitchen(room: Room) -> None:
    rng, units = room.rng, fittings.Units.choose(room.rng)
    room.stand_model("appliance", 0.5)
    wanted = [
        fittings.dishwasher,
        *rng.sample((fittings.fridge, fittings.cooker, fittings.sink), 3),
    ]
    for wall in sorted(room.walls, key=lambda wall: len(wall.openings))[: rng.choice((2, 2, 3))]:
        _kitchen_run(room, wall, units, wanted)
    length = rng.uniform(1.1, 1.9)
    if rng.random() < 0.5 and (
        at := room.in_the_open((length + 0.5, 0.9, 1.3), rng.randrange(4) * QUARTER, 0.2)
    ):
        room.obstacles[-1] = room.footprint(at, length, 0.7), 0.9
        fittings.counter(at, rng, units, length)
        for x in spread(rng.randint(0, 3), length):
            furniture.stool(at.at(x, 0, -0.55), Random(length))
    elif rng.random() < 0.6:
        _dining_set(room, rng.uniform(0.9, 1.4), props.TABLEWARE)
    if rng.random() < 0.4:
        _bookcase(room, props.KITCHENWARE)


def bathroom(room: Room) -> None:
    rng, units = room.rng, fittings.Units.choose(room.rng)
    room.stand_model("sanitary", 0.6)
    if at := room.against_wall((length := rng.uniform(1.45, 1.7), 2.1, 0.78)):
        fittings.bathtub(at, rng, length)
        room.sights[-1] = at.point(y=0.7)
    width = rng.uniform(0.65, 1.4)
    if at := room.against_wall((width, 1.9, 0.6)) or room.against_wall((width := 0.6, 1.9, 0.6)):
        room.obstacles[-1] = room.obstacles[-1][0], 0.9
        room.sights += [at.point(y=0.9)] * 2
        if width > 0.7:
            fittings.sink(at, rng, units, width, washbasin=True)
        else:
            fittings.pedestal_basin(at.at(z=-0.06), rng)
        decor.mirror(at.at(0, 1.08, -0.31), rng, width - 0.05, rng.uniform(0.6, 0.95))
    if at := room.against_wall((0.6, 0.8, 0.7)):
        fittings.toilet(at, rng)
        room.sights.append(at.point(y=0.5))
    for _ in range(2):
        if at := room.hang(0.66, 0.7, rng.uniform(0.85, 1.2)):
            fittings.towel_rail(at.at(y=0.7), rng)
    if rng.random() < 0.4 and (at := room.against_wall(size := (0.45, rng.uniform(0.8, 1.7), 0.3))):
        storage.shelves(at, rng, size, props.TOILETRIES)
    if rng.random() < 0.5:
        room.at.thing(Label.CLOTH).box(materials.carpet(rng), ORIGIN, (0.8, 0.02, 0.5), 0.02)


def office(room: Room) -> None:
    rng = room.rng
    if min(room.width, room.depth) > 3.8 and rng.random() < 0.5:
        _dining_set(room, rng.uniform(1.6, 3.2), props.STATIONERY, office=True)
    elif rng.random() < 0.5 and (
        at := room.in_the_open((1.7, 0.8, 1.2), rng.randrange(4) * QUARTER, 0.25)
    ):
        storage.desk(at, rng, 1.6)
        _seat(room, at.at(0, 0, 0.6, rng.gauss(math.pi, 0.5)), office=True)
    for _ in range(rng.randint(1, 3)):
        _desk(room)
        _bookcase(room, props.STATIONERY)
        _chest(
            room,
            (rng.uniform(0.42, 1.0), rng.choice((0.72, 1.05, 1.35, 1.9)), 0.55),
            props.STATIONERY,
        )
    if at := room.against_wall((0.5, 0.9, 0.55)):
        _seat(room, at)
    _extras(room, 0.15, 0.25)


def classroom(room: Room) -> None:
    rng, style = room.rng, room.rng.random()
    if at := room.hang(width := rng.uniform(2, 3.6), 1.2, 1.5):
        decor.whiteboard(at, rng, width, 1.2)
    for _ in range(3):
        _bookcase(room, (*props.STATIONERY, props.crate, props.teddy))
        _sideboard(room)
    _desk(room)
    size = rng.uniform(0.7, 1.8), rng.uniform(0.68, 0.76), rng.uniform(0.5, 0.8)
    for x in spread(int((room.width - 1.2) / (size[0] + 0.6)), room.width - 1.2):
        for z in spread(int((room.depth - 1.4) / 1.6), room.depth - 1.4):
            at = room.at.at(x, 0, z, rng.gauss(0, 0.05))
            if rng.random() < 0.88 and room.claim(at, size):
                furniture.table(at, Random(style), size)
                props.clutter(at.at(y=size[1]), rng, size[0], size[2], props.STATIONERY, 0.2)
                for seat in spread(int(size[0] / 0.65), size[0]):
                    _seat(
                        room,
                        at.at(seat, 0, -size[2] / 2 - rng.uniform(0, 0.25), rng.gauss(0, 0.2)),
                        seed=style,
                    )


def shop(room: Room) -> None:
    rng, clothing = room.rng, room.rng.random() < 0.3
    for _ in range(9):
        if at := room.against_wall(size := (rng.uniform(1.6, 2.4), 2.1, 0.36)):
            storage.shelves(at, rng, size, (props.folded_cloth,), shop=not clothing)
    height = rng.uniform(1.1, 1.9)
    for z in spread(int((room.depth - 2) / 1.9), room.depth - 2):
        for x in spread(int((room.width - 2) / 2), room.width - 2):
            at = room.at.at(x, 0, z)
            if rng.random() < 0.15 or not room.claim(at, (1.9, height, 0.7)):
                continue
            if rng.random() < 0.2:
                furniture.table(at, rng, (1.7, 0.8, 0.8))
                props.clutter(
                    at.at(y=0.8),
                    rng,
                    1.7,
                    0.8,
                    (props.book_pile, props.folded_cloth, props.carton),
                    2,
                )
            elif clothing:
                storage.clothes_rail(at, rng, 1.7)
            else:
                for turn in (0, math.pi):
                    storage.shelves(at.at(yaw=turn).at(z=0.17), rng, (1.9, height, 0.34), shop=True)
