"""Near things: table tops, portraits and murals, in a room, in a studio or in the open."""

import math
from functools import partial
from random import Random

from playdepth.world import colours, materials
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.objects import animals, furniture, plants, props, storage, wirework
from playdepth.world.people.person import person
from playdepth.world.scene import Place, Point, Scene, Viewpoint, log_uniform
from playdepth.world.scenes.floating import oddment
from playdepth.world.scenes.interior import furnished_room
from playdepth.world.scenes.nature import Landscape
from playdepth.world.scenes.room import Room

_BARE_WALLS = (materials.brick, materials.siding, materials.stucco, materials.concrete)


def facing(
    rng: Random, target: Point, distance: float, yaw: float, pitch: float, fov: float
) -> Viewpoint:
    """From `distance` away, with the target a little off centre."""
    level = distance * math.cos(pitch)
    x, y, z = target
    position = x - level * math.sin(yaw), y - distance * math.sin(pitch), z - level * math.cos(yaw)
    stray = math.radians(fov) / 9
    aim = rng.gauss(yaw, stray), rng.gauss(pitch, stray / 2), rng.gauss(0, 0.04)
    return Viewpoint(position, *aim, fov, max(0.4 * distance, 0.35))


def _focused(viewpoint: Viewpoint, rng: Random, distance: float, chance: float) -> Viewpoint:
    """With this `chance`, through a wide aperture."""
    blur = log_uniform(rng, 0.002, 0.012) if rng.random() < chance else 0.0
    return viewpoint._replace(focus=distance, blur=blur)


def still_life(at: Place, rng: Random) -> Point:
    """A crowded table, or a heap of things on the floor. Returns the middle of it."""
    height, width = rng.choice((0.0, 0.75, 0.75)), rng.uniform(1.2, 1.8)
    if height:
        furniture.table(at, rng, (width, height, 1.0), cloth=rng.random() < 0.3)
    top = at.at(y=height + 0.012)
    kinds = rng.choice((props.KITCHENWARE, props.TABLEWARE, props.STATIONERY, props.ORNAMENTS))
    props.clutter(top, rng, width, 0.95, kinds if height else props.ALL_PROPS, 1.3)
    for _ in range(rng.choice((0, 3, 10))):
        spot = top.at(
            rng.uniform(-0.5, 0.5) * width, 0, rng.uniform(-0.4, 0.4), rng.uniform(0, 6.3)
        )
        oddment(spot, rng, rng.uniform(0.12, 0.4) if height else rng.uniform(0.3, 0.8))
    if rng.random() < 0.3:
        plants.potted_plant(top.at(rng.gauss(0, 0.3)), rng, rng.uniform(0.4, 0.9))
    if not height:
        for kind in ("belonging", "belonging", "chair", "plant"):
            spot = at.at(rng.gauss(0, 0.6), 0, rng.gauss(-0.3, 0.4), rng.uniform(0, 6.3))
            stand_in(spot, rng, kind, 0.6)
    if rng.random() < 0.5:
        wirework.wirework(top.at(rng.gauss(0, 0.4)), rng, rng.uniform(0.3, 0.7) * (1.8 - height))
    if height and rng.random() < 0.2:
        storage.monitor(top.at(0, 0, -0.3), rng, 0.5)
    return top.point(y=0.12 if height else 0.25)


def sitter(at: Place, rng: Random) -> tuple[Point, float]:
    """Someone to take a portrait of. Returns what to aim at, and how big that is."""
    if rng.random() < 0.3:
        height = animals.animal(
            at.at(yaw=rng.gauss(0, 0.7)), rng, rng.choice(("dog", "dog", "cat")), close=True
        )
        if rng.random() < 0.4:
            return at.point(0, height, 0.4 * height), 0.7 * height
        return at.point(y=0.8 * height), 1.6 * height
    x, y, z = person(at, rng, rng.choice(("stand", "stand", "gesture", "reach")), close=True)
    for side in (-1, 1):
        if rng.random() < 0.15:
            person(
                at.at(side * rng.uniform(0.5, 0.9), 0, rng.gauss(0, 0.4), rng.gauss(0, 0.5)),
                rng,
                "stand",
                close=True,
            )
    return ((x, y - 0.15, z), 0.7) if rng.random() < 0.5 else ((x, y - 0.04, z), 0.33)


def portrait_view(rng: Random, target: Point, size: float) -> Viewpoint:
    """Of a `sitter` who faces +z."""
    fov = rng.uniform(20, 70)
    distance = max(size * log_uniform(rng, 0.45, 1.8) / math.tan(math.radians(fov) / 2), 0.55)
    pitch = rng.gauss(-0.05, 0.08) if target[1] > 1 else -rng.uniform(0.1, 0.6)
    viewpoint = facing(rng, target, distance, rng.gauss(math.pi, 0.5), pitch, fov)
    return _focused(viewpoint, rng, distance - 0.1, 0.5)


def table_view(rng: Random, target: Point) -> Viewpoint:
    distance, pitch = log_uniform(rng, 0.8, 2.3), -rng.uniform(0.1, 0.75)
    viewpoint = facing(rng, target, distance, rng.gauss(math.pi, 0.8), pitch, rng.uniform(26, 75))
    return _focused(viewpoint, rng, distance, 0.15)


def _mural(at: Place, rng: Random) -> None:
    """A painted wall that fills the view, and is flat whatever it shows."""
    wall, surface = at.thing(Label.WALL), rng.choice(_BARE_WALLS)(rng)
    wall.box(surface, (0, -1, -0.1), (30, 11, 0.2))
    if rng.random() < 0.6:
        wall.box(materials.picture(rng), (0, -0.3, 0), (rng.uniform(4, 7), 4.5, 0.0005))
    for layer in range(1, rng.randint(1, 7)):
        art = rng.choice((materials.picture, materials.signboard, materials.printed_cloth))(rng)
        width = log_uniform(rng, 1.5, 5) / layer**0.4
        size = width, width * rng.uniform(0.3, 0.9), 0.001 * layer
        wall.box(art, (rng.gauss(0, 1.2), rng.uniform(0.1, 2), 0), size)

    def viewpoint(rng: Random) -> Viewpoint:
        distance, yaw = rng.uniform(1.5, 4.5), rng.gauss(math.pi, 0.25)
        return facing(rng, at.point(y=1.7), distance, yaw, 0.03, rng.uniform(40, 65))

    at.scene.viewpoint = viewpoint


def _studio(scene: Scene, rng: Random) -> Place:
    """A floor and a backdrop, lit from the front."""
    scene.indoor_area, world = 150, scene.origin()
    backdrop = materials.paint(rng, rng.choice((colours.pale, colours.grey, colours.muted))(rng))
    if rng.random() < 0.3:
        backdrop = materials.anything(rng, 2.5)
    world.thing(Label.FLOOR).box(backdrop, (0, -0.1, 0), (30, 0.1, 30))
    for turn in range(4):
        wall = world.at(yaw=turn * math.pi / 2).thing(Label.WALL)
        wall.box(backdrop, (0, 0, -5 if turn else -rng.uniform(0.9, 2.5)), (12, 5, 0.1))
    world.thing(Label.CEILING).box(materials.paint(rng), (0, 4, 0), (12, 0.1, 12))
    for _ in range(2):
        world.lamp((rng.gauss(0, 1.6), rng.uniform(1.8, 3.2), rng.uniform(1, 3)), 5, 0.6)
    return world


def closeup(scene: Scene, rng: Random) -> None:
    if rng.random() < 0.08:
        _mural(Landscape(scene, rng).world, rng)
        return
    portrait, setting = rng.random() < 0.45, rng.random()

    def stage(at: Place) -> None:
        scene.scale = 0.6
        if portrait:
            target, size = sitter(at, rng)
            scene.viewpoint = partial(portrait_view, target=target, size=size)
        else:
            scene.viewpoint = partial(table_view, target=still_life(at, rng))

    def centrepiece(room: Room) -> None:
        room.footprints.append(room.footprint(room.at.at(z=0.3), 2.0, 2.2))
        stage(room.at)

    if setting < 0.25:
        stage(_studio(scene, rng))
    elif setting < (0.65 if portrait else 0.33):
        stage(Landscape(scene, rng).world)
    else:
        kind = rng.choice(("living", "office", "dining", "kitchen"))
        furnished_room(kind, scene, rng, centrepiece)
