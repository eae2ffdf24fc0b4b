"""Interiors: a furnished room, the rooms beyond its doors, and where to photograph it from."""

import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from playdepth.world import colours, materials
from playdepth.world.colours import WHITE, scaled
from playdepth.world.labels import Label
from playdepth.world.materials import Family, Material
from playdepth.world.objects import (
    animals,
    buildings,
    decor,
    plants,
    props,
    storage,
    wirework,
)
from playdepth.world.people.person import person
from playdepth.world.render.tables import WORLD
from playdepth.world.scene import ORIGIN, QUARTER, Scene, Viewpoint, spread
from playdepth.world.scenes import furnishing
from playdepth.world.scenes.room import THICKNESS, Patch, Room, Wall
from playdepth.world.shapes import solids
from playdepth.world.textures import patterns


class _Plan(NamedTuple):
    furnish: Callable[[Room], None]
    sides: tuple[float, float]
    floors: tuple[Family, ...]
    public: bool = False


_SOFT = (materials.floorboards, materials.floorboards, materials.carpet, materials.carpet)
_HARD = (materials.tile, materials.tile, materials.floorboards)
_WORN = (
    materials.carpet,
    materials.carpet,
    materials.tile,
    materials.granite,
    materials.floorboards,
)
_PLANS = {
    "bedroom": _Plan(furnishing.bedroom, (3.0, 5.2), _SOFT),
    "kitchen": _Plan(furnishing.kitchen, (2.6, 5.4), _HARD),
    "office": _Plan(furnishing.office, (2.9, 6.2), _WORN, public=True),
    "living": _Plan(furnishing.living, (3.5, 7.0), (*_SOFT, materials.tile, materials.marble)),
    "dining": _Plan(furnishing.dining, (3.4, 5.8), (*_SOFT, *_HARD)),
    "bathroom": _Plan(
        furnishing.bathroom, (1.9, 3.3), (materials.tile, materials.tile, materials.mosaic)
    ),
    "shop": _Plan(furnishing.shop, (6.0, 11.0), _WORN, public=True),
    "classroom": _Plan(furnishing.classroom, (5.5, 9.5), _WORN, public=True),
}


def interior(kind: str, scene: Scene, rng: Random) -> None:
    scene.viewpoint = partial(room_view, furnished_room(kind, scene, rng))


def furnished_room(
    kind: str, scene: Scene, rng: Random, centrepiece: Callable[[Room], None] | None = None
) -> Room:
    """An empty scene's main room. `centrepiece` has the first choice of its floor."""
    plan = _PLANS[kind]
    width, depth = rng.uniform(*plan.sides), rng.uniform(*plan.sides)
    height = rng.uniform(2.35, 2.75) + (0.07 * width * rng.random() if width > 4.5 else 0)
    scene.indoor_area = 2 * (width * depth + height * (width + depth))
    room = Room(scene.origin(), rng, (width, height, depth))
    first, second, *others = rng.sample(room.walls, 4)
    _doorway(room, first)
    if kind != "bathroom" and rng.random() < 0.5:
        _doorway(room, second)
    if centrepiece:
        centrepiece(room)
    window_walls = [*others, others[0]][: rng.choice((0, 1, 1, 1, 2, 2, 3))]
    if window_walls and rng.random() < 0.35:
        _surroundings(room, window_walls[:2])
    _fit_out(room, kind, window_walls)
    return room


def _surroundings(room: Room, walls: list[Wall]) -> None:
    """Gardens and neighbours, for windows to look out on."""
    rng, room.outlook = room.rng, True
    ground = -rng.choice((0.3, 0.3, 3.3, 6.3))
    lawn = rng.choice((materials.lawn, materials.paving))(rng)
    room.at.thing(Label.TERRAIN).box(lawn, (0, ground - 1, 0), (2000, 1, 2000))
    for wall in walls:
        garden = wall.at.at(y=ground)
        for x in spread(3, 54):
            site = garden.at(x, 0, -rng.uniform(20, 40))
            buildings.building(site, rng, 15, rng.randint(2, 4), detailed=not x)
        for _ in range(5):
            spot = garden.at(rng.uniform(-14, 14), 0, -rng.uniform(10, 20))
            rng.choice(plants.TREES)(spot, rng, rng.uniform(4, 9))


def _doorway(room: Room, wall: Wall) -> None:
    """A shut door, or a way through to another room."""
    rng = room.rng
    wide = wall.length > 3.4 and rng.random() < 0.3
    width = rng.uniform(1.2, wall.length * 0.55) if wide else rng.uniform(0.75, 0.9)
    x = min(max(rng.uniform(-1.6, 1.6), -1), 1) * (wall.length - width - 0.3) / 2
    if not room.cut_doorway(wall, x, width):
        return
    shut = not wide and rng.random() < 0.4
    if not wide:
        swing = 0 if shut else rng.choice((-1, 1)) * rng.uniform(0.9, 1.65)
        hinge = wall.at.at(x - width / 2, 0, -0.03, swing)
        decor.door_leaf(hinge, rng, rng.choice((room.trim, room.trim, materials.wood(rng))), width)
        room.obstacles.append((room.footprint(hinge.at(width / 2), width, 0.1), 2))
    if shut:
        wall.at.thing(Label.WALL).box(room.trim, (x, -0.1, -0.08), (width + 0.1, 2.3, 0.04))
        return
    room.sights.append(wall.at.point(x, 1.1))
    if wide and rng.random() < 0.4:
        span = wall.at.at(x, 0, -THICKNESS).thing(Label.WALL)
        span.put(solids.archway(0.88), room.trim, ORIGIN, (width + 0.1, 2.2, 0.3))
    # No wider than the wall, so that it cannot run into a room behind the next wall.
    depth = rng.choice((rng.uniform(1.1, 1.6), rng.uniform(2.8, 5), rng.uniform(2.8, 5)))
    centre = wall.at.at(0, 0, -2 * THICKNESS - depth / 2, math.pi)
    beyond = Room(centre, rng, (wall.length, room.height, depth))
    beyond.cut_doorway(beyond.walls[0], -x, width)
    room.at.scene.indoor_area += 2 * depth * (wall.length + room.height)
    kind = rng.choice(("living", "dining", "kitchen", "bedroom"))
    _fit_out(beyond, kind, beyond.walls[2:3] if depth > 2 and rng.random() < 0.6 else [])


def _fit_out(room: Room, kind: str, window_walls: list[Wall]) -> None:
    rng, plan = room.rng, _PLANS[kind]
    for wall in window_walls:
        room.cut_window(
            wall, curtained=kind in ("bedroom", "living", "dining") and rng.random() < 0.6
        )
    paint = _wall_finish(kind, rng)
    if kind != "bathroom" and rng.random() < 0.4:
        room.add_pier(paint)
    if min(room.width, room.depth) > 1.8:
        plan.furnish(room)
    _light(room, plan)
    _decorate(room, plan)
    _populate(room, plan)
    ceiling = materials.paint(rng, scaled(WHITE, rng.uniform(0.92, 1)))
    if plan.public and rng.random() < 0.6:
        ceiling = Material(
            (WHITE, WHITE, WHITE, (0.65, 0.65, 0.65)), patterns.mosaic(rng), 0.11, WORLD
        )
    room.build_shell(paint, rng.choice(plan.floors)(rng), ceiling)


def _wall_finish(kind: str, rng: Random) -> Material:
    choice = rng.random()
    if kind == "bathroom" and choice < 0.5:
        return materials.tile(rng, 0.18)
    if choice < 0.84:
        return materials.paint(rng)
    return (
        materials.paint(rng, scaled(colours.muted(rng), 1.3))
        if choice < 0.96
        else materials.wallpaper(rng)
    )


def _light(room: Room, plan: _Plan) -> None:
    rng = room.rng
    style = "panel" if plan.public else rng.choice(("dome", "dome", "dome", "pendant", "fan"))
    columns, rows = (min(max(round(side / 3.4), 1), 2) for side in (room.width, room.depth))
    power = room.width * room.depth / (columns * rows) * rng.choice((0.03, 0.1, 0.14, 0.2))
    for x in spread(columns, room.width):
        for z in spread(rows, room.depth):
            decor.ceiling_lamp(room.at.at(x, room.height, z), rng, style, power)


def _decorate(room: Room, plan: _Plan) -> None:
    rng = room.rng
    hangings = [decor.poster, decor.painting, decor.wall_shelves, decor.clock]
    hangings += (
        [decor.noticeboard, decor.whiteboard, decor.poster] if plan.public else [decor.painting] * 4
    )
    bare = rng.random() < 0.2  # blank walls are where stereo has least to go on
    for _ in range(0 if bare else int((room.width + room.depth) * rng.uniform(0.3, 1.5))):
        hanging = decor.mirror if rng.random() < 0.05 else rng.choice(hangings)
        large = hanging in (decor.noticeboard, decor.whiteboard, decor.wall_shelves)
        width = rng.uniform(0.7, 1.7) if large else 0.22 + 0.9 * rng.random() ** 2
        height = rng.uniform(0.6, 1.1) if large else width * rng.uniform(0.65, 1.4)
        if at := room.hang(width, height, rng.uniform(1.4, 1.8)):
            hanging(at, rng, width, height)
    if rng.random() < 0.07 and (at := room.hang(2.2, 1.4, 1.65)):
        decor.poster(at, rng, 2.2, 1.4)
    if rng.random() < 0.2 and (at := room.hang(0.6, 1.0, 1.25)):
        for index in range(3):
            storage.hanging_cloth(
                at.at(0.15 * index - 0.15, 1, 0.07 + 0.03 * index, rng.gauss(0, 0.3)), rng
            )
    for middle in (0.35, 0.35, 1.2, 1.2):  # sockets and switches
        if at := room.hang(0.08, 0.12, middle):
            at.thing(Label.PROP).box(materials.plain(WHITE), (0, 0, 0.005), (0.075, 0.12, 0.01))
    for _ in range(int(room.width * room.depth * rng.choice((0.05, 0.15, 0.3, 0.7)))):
        size = 0.42, 0.4, 0.42
        if at := room.against_wall(size) if rng.random() < 0.7 else room.in_the_open(size):
            rng.choice(props.BELONGINGS)(at.at(yaw=rng.gauss(0, 0.3)).thing(Label.PROP), rng)
    for _ in range(3):
        room.stand_model("belonging", 0.5)
    while rng.random() < 0.35 and (at := room.in_the_open((0.6, 1.0, 0.6))):
        wirework.wirework(at, rng, rng.uniform(0.7, 1.7))
    if rng.random() < 0.08 and (at := room.in_the_open((2.0, 1.0, 0.1), 0)):
        wirework.railing(at, rng, 2.0)


def _populate(room: Room, plan: _Plan) -> None:
    rng = room.rng
    while rng.random() < (0.3 if plan.public else 0.17) and (
        at := room.in_the_open((0.5, 1.8, 0.4))
    ):
        person(at, rng)
        room.sights.append(at.point(y=1.2))
    if not plan.public and rng.random() < 0.12 and (at := room.in_the_open((0.35, 0.6, 0.8))):
        animals.animal(at, rng, rng.choice(("dog", "cat")))


def room_view(room: Room, rng: Random) -> Viewpoint:
    """From where someone could stand, toward something worth a look."""
    # Mostly someone's eyes; else anywhere from a floor robot's camera to one under the ceiling.
    height = rng.uniform(1.1, 1.7) if rng.random() < 0.8 else rng.uniform(0.15, room.height - 0.2)
    aim = rng.choice(room.sights or [room.at.point(y=1)])
    wanted = rng.uniform(1.2, 3.2)
    for _ in range(30):
        x, z = (rng.uniform(-1, 1) * (side / 2 - 0.2) for side in (room.width, room.depth))
        body = Patch(x - 0.12, x + 0.12, z - 0.12, z + 0.12)
        blocked = any(
            top > min(height - 0.1, 0.55) and body.overlaps(patch) for patch, top in room.obstacles
        )
        distance = math.hypot(aim[0] - x, aim[2] - z)
        if not blocked and distance > wanted:
            break
        wanted *= 0.96
    yaw = rng.gauss(math.atan2(aim[0] - x, aim[2] - z), 0.22)
    if rng.random() < 0.08:
        yaw = rng.gauss(round(yaw / QUARTER) * QUARTER, 0.05)
    pitch = 0.6 * math.atan2(aim[1] - height, distance) + rng.gauss(-0.07, 0.07)
    ordinary = rng.random() < 0.62
    fov = rng.uniform(52, 72) if ordinary else rng.uniform(30, 110)
    pitch += 0 if ordinary else rng.gauss(0.05, 0.15)
    roll = rng.gauss(0, 0.025 if ordinary else 0.08)
    return Viewpoint((x, height, z), yaw, pitch, roll, fov, min(height, 0.7))
