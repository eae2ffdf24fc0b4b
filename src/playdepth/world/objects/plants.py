"""Trees, shrubs, house plants and rocks."""

import math
from random import Random

from playdepth.world import colours, imported, materials
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.scene import ORIGIN, Place, Point
from playdepth.world.shapes import foliage, soft


def _planted(at: Place, rng: Random) -> Place:
    return at.at(yaw=rng.uniform(0, 6.3), roll=rng.gauss(0, 0.03)).thing(Label.VEGETATION)


def _leaf_count(at: Place, height: float, most: int) -> int:
    """Fewer leaves far from the middle of the scene, where they would be under a pixel."""
    remoteness = math.hypot(*at.point()) / height
    return most if remoteness < 5 else most // 4 if remoteness < 12 else most // 12


def _model(at: Place, rng: Random, kind: str, size: float) -> bool:
    """Plants and rocks come in all sizes, so a model is scaled to the one that is wanted."""
    if pick := at.scene.stock.pick(kind, rng, 0.5):
        imported.place(at.at(yaw=rng.uniform(0, 6.3), scale=size / max(pick.size)), pick)
    return pick is not None


def broadleaf(at: Place, rng: Random, height: float) -> None:
    if _model(at, rng, "tree", height):
        return
    at, variant = _planted(at, rng), rng.randrange(foliage.VARIANTS)
    width = height * rng.uniform(0.55, 1)
    at.put(foliage.branches(variant, 0), materials.bark(rng), ORIGIN, (width, height, width))
    at.put(
        foliage.crown(variant, _leaf_count(at, height, 190)),
        materials.leaves(rng),
        ORIGIN,
        (width, height, width),
    )


def bare_tree(at: Place, rng: Random, height: float) -> None:
    size = height * 0.75, height, height * 0.75
    _planted(at, rng).put(foliage.branches(rng.randrange(3), 7), materials.bark(rng), ORIGIN, size)


def conifer(at: Place, rng: Random, height: float) -> None:
    at, width = _planted(at, rng), height * rng.uniform(0.35, 0.55)
    at.turn("cone", materials.bark(rng), (0, -0.3, 0), height * 0.035, height)
    at.put(
        foliage.conifer(rng.randrange(3), _leaf_count(at, height, 4000)),
        materials.leaves(rng),
        ORIGIN,
        (width, height, width),
    )


def palm(at: Place, rng: Random, height: float) -> None:
    at, top = _planted(at, rng), (rng.gauss(0, 0.5), height * 0.75, 0)
    at.rod(materials.bark(rng), (0, -0.3, 0), top, 0.32)
    at.put(foliage.fronds(rng.randrange(8)), materials.leaves(rng), top, (5, 2.6, 5))


TREES = (broadleaf,) * 7 + (conifer, conifer, bare_tree, palm)


def shrub(at: Place, rng: Random, height: float) -> None:
    if _model(at, rng, "shrub", 1.3 * height):
        return
    width, leaves = height * rng.uniform(0.9, 1.6), materials.leaves(rng)
    shape = foliage.bush(rng.randint(1, 4), _leaf_count(at, 4 * height, 3000))
    _planted(at, rng).put(shape, leaves, (0, -0.15 * height, 0), (width, height, width))


def hedge(at: Place, rng: Random, length: float) -> None:
    at, height, leaves = at.thing(Label.VEGETATION), rng.uniform(0.9, 2.2), materials.leaves(rng)
    count = max(round(length / 1.5), 1)
    at.box(materials.plain((0.1, 0.14, 0.08), 0), ORIGIN, (length - 0.4, height * 0.75, 0.5))
    for index in range(count):
        x = length * ((index + 0.5) / count - 0.5)
        at.put(foliage.bush(0, 3000), leaves, (x, 0, 0), (1.25 * length / count, height, 1.1))


def tuft(at: Place, rng: Random, size: Point, leaves: Material) -> None:
    shape = (
        foliage.grass(rng.randrange(3)) if rng.random() < 0.85 else foliage.fronds(rng.randrange(8))
    )
    _planted(at, rng).put(shape, leaves, ORIGIN, size)


def boulder(at: Place, rng: Random, size: float) -> None:
    if _model(at.at(y=-0.1 * size), rng, "rock", 1.6 * size):
        return
    at = at.at(0, -0.2 * size, 0, rng.uniform(0, 6.3), rng.gauss(0, 0.2)).thing(Label.ROCK)
    sides = size * rng.uniform(1, 1.8), size * rng.uniform(0.7, 1.2), size * rng.uniform(1, 1.5)
    at.put(soft.rock(rng.randrange(soft.VARIANTS)), materials.stone(rng, size), ORIGIN, sides)


def potted_plant(at: Place, rng: Random, height: float = 0.4) -> None:
    pot = 0.07 + 0.17 * height
    at.turn("pot", materials.plastic(rng), ORIGIN, pot, pot)
    at, width = _planted(at.at(y=pot * 0.8), rng), min(height * rng.uniform(0.7, 1.1), 0.9)
    if rng.random() < 0.55:
        at.put(
            foliage.fronds(rng.randrange(8)), materials.leaves(rng), ORIGIN, (width, height, width)
        )
        return
    at.rod(materials.bark(rng), ORIGIN, (0, height / 2, 0), 0.02 * height)
    size = width, height * 0.7, width
    at.put(foliage.bush(rng.randint(1, 4), 260), materials.leaves(rng), (0, height * 0.15, 0), size)


def flowers(at: Place, rng: Random) -> None:
    at, stem = at.thing(Label.VEGETATION), materials.plain(colours.leaf(rng))
    petals = materials.plain(rng.choice((colours.vivid, colours.pale))(rng), 0)
    at.put(foliage.fronds(0), stem, ORIGIN, (0.25, 0.22, 0.25))
    for _ in range(rng.randint(4, 10)):
        tip = rng.gauss(0, 0.06), rng.uniform(0.14, 0.3), rng.gauss(0, 0.06)
        at.rod(stem, ORIGIN, tip, 0.006)
        at.put(foliage.bush(1, 40), petals, tip, (0.06, 0.05, 0.06))
