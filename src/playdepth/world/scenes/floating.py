"""Clouds of floating objects, which teach stereo more than any realistic scene."""

import math
from random import Random

from playdepth.world import imported, materials
from playdepth.world.labels import Label
from playdepth.world.objects import animals, furniture, props, wirework
from playdepth.world.people.person import person
from playdepth.world.scene import ORIGIN, Place, Scene, Viewpoint, log_uniform
from playdepth.world.shapes import foliage, soft, solids
from playdepth.world.shapes.bank import BOX, Shape

_MODEL_KINDS = ("prop",) * 5 + ("belonging", "belonging", "chair", "plant", "plant", "fixture")


def _odd_shape(rng: Random) -> Shape:
    variant = rng.randrange(8)
    return rng.choice(
        (
            lambda: BOX,
            lambda: BOX,
            lambda: solids.rounded(1, 1, 1, rng.uniform(0.03, 0.3)),
            lambda: solids.turned(rng.choice(solids.PROFILES)),
            lambda: solids.turned(rng.choice(solids.PROFILES)),
            lambda: solids.vase(variant),
            lambda: solids.pierced(variant),
            lambda: solids.wire(variant),
            lambda: solids.spokes(16, 0.008),
            lambda: solids.arch(0.06),
            lambda: soft.rock(variant),
            lambda: soft.heap(variant),
            lambda: soft.pillow(variant),
            lambda: soft.drape(variant),
            lambda: foliage.fronds(variant),
            lambda: foliage.bush(1 + variant % 4, 260),
        )
    )()


def oddment(at: Place, rng: Random, size: float) -> None:
    """Any shape or small object in any material, about `size` across."""
    if at.scene.ground:  # then there is a sense of scale, and models keep their true size
        if imported.stand_in(at, rng, "prop", 0.4):
            return
    elif pick := at.scene.stock.pick(rng.choice(_MODEL_KINDS), rng, 0.4):
        imported.place(at.at(scale=1.4 * size / max(pick.size)), pick)
        return
    at, choice = at.thing(Label.PROP), rng.random()
    if choice < 0.1:
        wirework.wirework(at, rng, 1.8 * size)
    elif choice < 0.66:
        x, y, z = (size * log_uniform(rng, 0.45, 1.4) for _ in range(3))
        at.put(_odd_shape(rng), materials.anything(rng, size), ORIGIN, (x, y, z))
    elif choice < 0.76:
        look, width = materials.anything(rng, size), size * log_uniform(rng, 0.015, 0.08)
        gap = size * rng.uniform(0.1, 0.3)
        for index in range(rng.choice((1, 1, 2, 6))):
            at.rod(look, (index * gap, 0, 0), (index * gap, 2 * size, 0), width)
    elif choice < 0.88:
        rng.choice(props.ALL_PROPS)(at.at(scale=size * 3), rng)
    elif choice < 0.98:
        seat = rng.choice(
            (furniture.chair, furniture.office_chair, furniture.stool, furniture.bench)
        )
        seat(at.at(scale=size), rng)
    elif choice < 0.99:
        person(at.at(scale=size), rng)
    else:
        animals.animal(at.at(scale=size), rng, "dog")


def _adrift(at: Place, rng: Random, reach: float) -> Place:
    """Swinging to and fro, and tumbling."""
    time, pace = at.scene.time, rng.uniform(0.3, 1.5)
    x, y, z = (rng.gauss(0, reach) * math.sin(pace * time) for _ in range(3))
    return at.at(x, y, z, *(rng.uniform(0, 6.3) + rng.gauss(0, 0.4) * time for _ in range(3)))


def floating(scene: Scene, rng: Random) -> None:
    """Objects at every angle, at distances spread evenly in disparity, before slanted walls."""
    near = log_uniform(rng, 0.8, 4)
    far = near * log_uniform(rng, 2.5, 12)
    scene.indoor_area, scene.scale = 22 * far**2, near / 2
    world, scene.ground = scene.origin(), None
    for yaw, pitch in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (2.3, 0), (-2.3, 0)):
        wall = world.at(yaw=yaw * 1.1 + rng.gauss(0, 0.3), pitch=pitch * 1.2 + rng.gauss(0, 0.25))
        distance = far * (rng.uniform(1, 1.3) if yaw == pitch == 0 else rng.uniform(0.6, 1.1))
        look = materials.paint(rng) if rng.random() < 0.2 else materials.anything(rng, far * 0.45)
        wall.thing(Label.WALL).box(look, (0, -4 * far, distance), (8 * far, 8 * far, 0.01))
    for _ in range(int(log_uniform(rng, 90, 300))):
        distance = 1 / (1 / far + (1 / near - 1 / far) * rng.random() ** 1.8)
        spot = world.at(yaw=rng.uniform(-1.1, 1.1), pitch=rng.uniform(-0.7, 0.7))
        spot = _adrift(spot.at(z=distance), rng, 0.06 * distance)
        oddment(spot, rng, distance * log_uniform(rng, 0.06, 0.3))
    for _ in range(3):
        position = rng.gauss(0, 0.2) * far, rng.uniform(0, 0.3) * far, rng.uniform(-0.4, 0) * far
        world.lamp(position, 0.3 * far**2, 0.06 * far)

    def viewpoint(rng: Random) -> Viewpoint:
        x, y, z = (rng.gauss(0, 0.2 * near) for _ in range(3))
        aim = rng.uniform(-0.55, 0.55), rng.uniform(-0.3, 0.3), rng.gauss(0, 0.3)
        return Viewpoint((x, y, z), *aim, rng.uniform(28, 95), max(0.45 * near, 0.5))

    scene.viewpoint = viewpoint
