"""Cupboards, chests, shelves and desks, each centred on its place and facing +z."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple, Self

from playdepth.world import materials
from playdepth.world.colours import BLACK
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import props
from playdepth.world.objects.furniture import joinery, legs, table
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point, spread
from playdepth.world.shapes import soft

_GAP = materials.plain(BLACK, 0)


class Fronts(NamedTuple):
    """The style that a set of doors and drawers shares."""

    material: Material
    handle: Material
    panelled: bool
    knobs: bool

    @classmethod
    def choose(cls, rng: Random) -> Self:
        handle = rng.choice((materials.metal(rng), materials.plain(BLACK)))
        return cls(joinery(rng), handle, rng.random() < 0.6, rng.random() < 0.45)

    def front(self, at: Place, width: float, height: float, grip: tuple[float, float]) -> None:
        """A door or drawer standing on `at`. `grip` is the handle's (x, y) on it."""
        at.box(_GAP, ORIGIN, (width, height, 0.002))
        width, height = width - 0.008, height - 0.008
        at.box(self.material, (0, 0.004, 0.008), (width, height, 0.016))
        if self.panelled and min(width, height) > 0.24:
            for side in (0, 1):
                at.box(
                    self.material,
                    ((side - 0.5) * (width - 0.06), 0.004, 0.022),
                    (0.06, height, 0.012),
                )
                at.box(
                    self.material,
                    (0, 0.004 + side * (height - 0.06), 0.022),
                    (width - 0.12, 0.06, 0.012),
                )
            at.box(self.material, (0, 0.09, 0.02), (width - 0.17, height - 0.17, 0.008))
        x, y = grip
        if self.knobs:
            at.ball(self.handle, (x, y, 0.04), (0.03, 0.03, 0.03))
        elif x:
            at.box(self.handle, (x, y - 0.06, 0.04), (0.013, 0.12, 0.02))
        else:
            at.box(self.handle, (0, y, 0.035), (0.13, 0.014, 0.02))

    def doors(self, at: Place, width: float, height: float, grip: float) -> None:
        count = max(round(width / 0.45), 1)
        for index, x in enumerate(spread(count, width)):
            edge = (width / count / 2 - 0.04) * (-1) ** index
            self.front(at.at(x), width / count, height, (edge, grip))

    def drawers(self, at: Place, width: float, height: float) -> None:
        columns, rows = max(round(width / 0.7), 1), max(round(height / 0.22), 1)
        for x in spread(columns, width):
            for row in range(rows):
                drawer = at.at(x, row * height / rows)
                self.front(drawer, width / columns, height / rows, (0, height / rows / 2))


def chest(at: Place, rng: Random, size: Point, fronts: Fronts | None = None) -> None:
    """A chest of drawers, sideboard or wardrobe, as its size suggests."""
    at, fronts, (width, height, depth) = at.thing(Label.STORAGE), fronts or Fronts.choose(rng), size
    foot = rng.choice((0.01, 0.01, 0.08, 0.14))
    legs(at, rng, fronts.material, (width, foot, depth), 0.05)
    at.box(fronts.material, (0, foot, 0), (width, height - foot - 0.02, depth))
    at.box(fronts.material, (0, height - 0.03, 0.01), (width + 0.03, 0.03, depth + 0.03))
    face, rise = at.at(0, foot + 0.04, depth / 2), height - foot - 0.09
    if height > 1.5 or (width > 0.8 and rng.random() < 0.35):
        fronts.doors(face, width - 0.05, rise, min(rise * 0.75, 1))
    else:
        fronts.drawers(face, width - 0.05, rise)


def shelves(
    at: Place,
    rng: Random,
    size: Point,
    kinds: Sequence[props.Prop] = props.ORNAMENTS,
    *,
    shop: bool = False,
) -> None:
    at, board, (width, height, depth) = at.thing(Label.STORAGE), joinery(rng), size
    bays, rows = (
        max(round(width / rng.uniform(0.5, 1)), 1),
        max(round(height / rng.uniform(0.32, 0.42)), 1),
    )
    if rng.random() < 0.8:
        at.box(board, (0, 0, 0.005 - depth / 2), (width, height, 0.01))
        for bay in range(bays + 1):
            at.box(board, (width * (bay / bays - 0.5), 0, 0), (0.024, height, depth + 0.004))
    else:
        legs(at, rng, board, size, 0.035)
    pitch, bookish = (height - 0.08) / rows, rng.choice((0.15, 0.6, 0.95))
    for row in range(rows + 1):
        y = 0.08 + row * pitch
        at.box(board, (0, y - 0.024, 0), (width, 0.025, depth))
        for x in spread(bays, width):
            shelf, room = at.at(x, y).thing(Label.PROP), (width / bays - 0.04, pitch - 0.03, depth)
            if row < rows and shop and rng.random() > bookish / 2:
                props.goods(shelf, rng, *room)
            elif row < rows and (shop or rng.random() < bookish):
                props.books(shelf, rng, *room)
            else:
                props.clutter(
                    shelf.at(scale=0.9), rng, width / bays, 0.25, kinds, 1.3 if row < rows else 0.6
                )


def monitor(at: Place, rng: Random, width: float, *, stand: bool = True) -> None:
    """A computer's screen or a television."""
    at, shell = at.thing(Label.SCREEN), materials.plastic(rng, BLACK)
    height, rise = width * rng.choice((0.58, 0.6, 0.78)), rng.uniform(0.06, 0.13)
    if stand:
        at.box(shell, ORIGIN, (width * 0.4, 0.015, 0.18), 0.01)
        at.box(shell, (0, 0, -0.03), (0.07, rise + 0.1, 0.03))
    at.box(shell, (0, rise, 0), (width, height, 0.05))
    at.box(materials.screen(rng), (0, rise + 0.025, 0.002), (width - 0.045, height - 0.045, 0.05))


def desk(at: Place, rng: Random, width: float) -> None:
    """0.68 m deep, with a computer and the day's work on it."""
    table(at, rng, (width, 0.75, 0.68))
    if rng.random() < 0.65:
        chest(at.at(rng.choice((-1, 1)) * (width / 2 - 0.24)), rng, (0.42, 0.7, 0.62))
    top = at.at(y=0.75)
    if rng.random() < 0.75:
        for x in spread(rng.choice((1, 1, 2)), 1.05):
            monitor(top.at(x, 0, -0.13, rng.gauss(-x, 0.15)), rng, rng.uniform(0.4, 0.55))
        keyboard = top.at(0, 0, 0.17, rng.gauss(0, 0.1)).thing(Label.PROP)
        keyboard.box(materials.keys(rng), ORIGIN, (0.44, 0.025, 0.15))
        keyboard.ball(materials.plain(BLACK), (0.32, 0.01, 0), (0.06, 0.05, 0.1))
    props.clutter(top, rng, width, 0.62, props.STATIONERY, 0.8)


def hanging_cloth(at: Place, rng: Random) -> None:
    """A coat or shirt that hangs from its place."""
    length, shape = rng.uniform(0.65, 1.1), soft.garment(rng.randrange(soft.VARIANTS))
    at.thing(Label.CLOTH).put(shape, materials.cloth(rng), (0, -length, 0), (0.48, length, 0.11))


def clothes_rail(at: Place, rng: Random, width: float) -> None:
    at, steel, height = at.thing(Label.STORAGE), materials.metal(rng), rng.uniform(1.3, 1.75)
    at.rod(steel, (-width / 2, height, 0), (width / 2, height, 0), 0.028)
    for x in (-width / 2, width / 2):
        at.rod(steel, (x, 0, 0), (x, height, 0), 0.028)
        at.box(steel, (x, 0, 0), (0.04, 0.03, 0.5))
    for x in spread(int(width / 0.085), width - 0.1):
        if rng.random() < 0.88:
            hanging_cloth(at.at(x, height - 0.03, 0, rng.gauss(QUARTER, 0.15)), rng)
