"""A room's shell, and the book-keeping that places furniture in it without collisions."""

import math
from random import Random
from typing import NamedTuple

from playdepth.world import colours, imported, materials
from playdepth.world.colours import WHITE
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import decor
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point, spread

THICKNESS = 0.1


class Patch(NamedTuple):
    """A rectangle: on a wall, with y up, or on the floor, with the world's z for y."""

    left: float
    right: float
    bottom: float
    top: float

    def overlaps(self, other: Patch) -> bool:
        gap = max(self.left - other.right, other.left - self.right)
        return max(gap, self.bottom - other.top, other.bottom - self.top) < -0.005


class Wall:
    """Its place is at the middle of its foot, and faces into the room."""

    def __init__(self, at: Place, length: float) -> None:
        self.at, self.length = at, length
        self.openings: list[Patch] = []
        self.covered: list[Patch] = []

    def claim(self, x: float, width: float, bottom: float, top: float) -> bool:
        """Take a part of the wall, if it is free."""
        patch = Patch(x - width / 2, x + width / 2, bottom, top)
        if abs(x) + width / 2 > self.length / 2 + 0.005 or any(map(patch.overlaps, self.covered)):
            return False
        self.covered.append(patch)
        return True


class Room:
    """Centred on `at`, which must be turned by whole quarters only."""

    def __init__(self, at: Place, rng: Random, size: Point) -> None:
        self.at, self.rng = at, rng
        self.width, self.height, self.depth = size
        lengths = (self.width, self.depth) * 2
        self.walls = [
            Wall(at.at(yaw=side * QUARTER).at(z=-lengths[side - 1] / 2), lengths[side])
            for side in range(4)
        ]
        self.trim = materials.paint(rng, WHITE) if rng.random() < 0.75 else materials.wood(rng)
        self.footprints: list[Patch] = []
        """Floor that is taken."""
        self.obstacles: list[tuple[Patch, float]] = []
        """Where nobody can stand, and how high that reaches."""
        self.sights: list[Point] = []
        """What someone might photograph."""
        self.outlook = False
        """Whether there is anything outside its windows."""

    def footprint(self, at: Place, width: float, depth: float) -> Patch:
        corners = [at.point(x * width, 0, z * depth) for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
        xs, _, zs = zip(*corners, strict=True)
        return Patch(min(xs), max(xs), min(zs), max(zs))

    def claim(self, at: Place, size: Point) -> bool:
        """Take the floor for something of this size centred on `at`, if it is free."""
        width, height, depth = size
        patch = self.footprint(at, width, depth)
        floor = self.footprint(self.at, self.width + 0.02, self.depth + 0.02)
        inside = min(patch.left - floor.left, floor.right - patch.right) >= 0
        inside &= min(patch.bottom - floor.bottom, floor.top - patch.top) >= 0
        if not inside or any(map(patch.overlaps, self.footprints)):
            return False
        self.footprints.append(patch)
        self.obstacles.append((patch, height))
        if width * depth > 0.3:
            self.sights.append(at.point(y=min(height, 1.3)))
        return True

    def stand(self, wall: Wall, x: float, size: Point, gap: float = 0.02) -> Place | None:
        """The place for something with its back to a wall, or None where it does not fit."""
        width, height, depth = size
        if not wall.claim(x, width, 0, height):
            return None
        at = wall.at.at(x, 0, gap + depth / 2)
        if self.claim(at, size):
            return at
        wall.covered.pop()
        return None

    def against_wall(self, size: Point) -> Place | None:
        for _ in range(14):
            wall = self.rng.choice(self.walls)
            slack = (wall.length - size[0]) / 2 - 0.03
            if at := self.stand(wall, slack * min(max(self.rng.uniform(-1.3, 1.3), -1), 1), size):
                return at
        return None

    def in_the_open(
        self, size: Point, yaw: float | None = None, reach: float = 0.5
    ) -> Place | None:
        """Free floor, within the share `reach` of the room's size from its middle."""
        rng = self.rng
        for _ in range(14):
            x, z = (rng.uniform(-reach, reach) * side for side in (self.width, self.depth))
            at = self.at.at(x, 0, z, rng.uniform(0, 2 * math.pi) if yaw is None else yaw)
            if self.claim(at, size):
                return at
        return None

    def stand_model(self, kind: str, chance: float) -> tuple[Place, Point] | None:
        """With this `chance`, put a model of the kind where it fits. Gives its place and size."""
        if not (pick := self.at.scene.stock.pick(kind, self.rng, chance)):
            return None
        size = pick.size
        free = kind in ("table", "belonging") and self.rng.random() < 0.5
        if size[1] < self.height and (
            at := (self.in_the_open if free else self.against_wall)(size)
        ):
            imported.place(at, pick)
            return at, size
        return None

    def hang(self, width: float, height: float, middle: float) -> Place | None:
        """A free part of a wall, centred `middle` above the floor. The place is its lower edge."""
        bottom = min(middle, self.height - 0.1 - height / 2) - height / 2
        for _ in range(8):
            wall = self.rng.choice(self.walls)
            x = self.rng.uniform(-0.5, 0.5) * (wall.length - width - 0.2)
            if wall.claim(x, width + 0.1, bottom, bottom + height):
                return wall.at.at(x, bottom)
        return None

    def cut_doorway(self, wall: Wall, x: float, width: float) -> bool:
        if not wall.claim(x, width + 0.2, 0, 2.15):
            return False
        wall.openings.append(Patch(x - width / 2, x + width / 2, 0, 2.04))
        decor.surround(
            wall.at.at(x, 0, -0.04).thing(Label.DOOR), self.trim, width - 0.02, 2.03, 0.09, 0.125
        )
        self.footprints.append(self.footprint(wall.at.at(x, 0, 0.4), width, 0.8))
        return True

    def cut_window(self, wall: Wall, *, curtained: bool) -> None:
        rng = self.rng
        width, sill = rng.uniform(0.7, min(2.2, wall.length - 0.7)), rng.uniform(0.7, 1.1)
        x, top = (
            rng.uniform(-0.5, 0.5) * (wall.length - width - 0.6),
            self.height - rng.uniform(0.25, 0.5),
        )
        column = Patch(x - width / 2, x + width / 2, 0, top)
        if any(map(column.overlaps, wall.openings)) or not wall.claim(
            x, width + 0.4, sill, top + 0.1
        ):
            return
        wall.openings.append(column._replace(bottom=sill))
        decor.window(wall.at.at(x, sill), rng, self.trim, width, top - sill, pane=not self.outlook)
        if curtained:
            drop = rng.choice((top + 0.08, top - sill + 0.25))
            decor.curtains(wall.at.at(x, top + 0.12), rng, width + 0.45, drop)
        if rng.random() < 0.25:
            decor.radiator(wall.at.at(x), rng, min(width, 1.1))

    def add_pier(self, paint: Material) -> None:
        """A chimney breast or a closet that juts into the room, so that it is no plain box."""
        rng = self.rng
        size = (
            rng.uniform(0.1, 0.35) * self.width,
            self.height,
            rng.uniform(0.06, 0.22) * self.depth,
        )
        wall = rng.choice(self.walls)
        x = rng.choice((-1, 1, rng.uniform(-1, 1))) * (wall.length - size[0]) / 2
        if at := self.stand(wall, x, size, gap=0):
            at.thing(Label.WALL).box(paint, ORIGIN, size)
            at.thing(Label.WALL).box(self.trim, ORIGIN, (size[0] + 0.03, 0.1, size[2] + 0.03))
            if size[0] > 0.7 and rng.random() < 0.6:
                decor.painting(at.at(0, 1.25, size[2] / 2), rng, 0.5, rng.uniform(0.4, 0.7))

    def build_shell(self, paint: Material, floor: Material, ceiling: Material) -> None:
        """The walls around their openings, the floor and the ceiling."""
        rng, slab = self.rng, (self.width + 2 * THICKNESS, 0.1, self.depth + 2 * THICKNESS)
        self.at.thing(Label.FLOOR).box(floor, (0, -0.1, 0), slab)
        overhead = self.at.at(y=self.height).thing(Label.CEILING)
        overhead.box(ceiling, ORIGIN, slab)
        for x in spread(rng.choice((0, 0, 0, 0, 0, 1, 3)), self.width):
            overhead.box(ceiling, (x, -0.2, 0), (0.25, 0.2, self.depth))
        skirting, cornice = rng.uniform(0.07, 0.16), rng.random() < 0.3
        dado = rng.uniform(0.9, 1.3) if rng.random() < 0.15 else 0
        panelling = rng.choice((materials.tile(rng, 0.15), materials.wood(rng), self.trim))
        accents = (
            materials.brick(rng),
            materials.paint(rng, colours.muted(rng)),
            materials.wallpaper(rng),
        )
        for wall in self.walls:
            at, finish = (
                wall.at.thing(Label.WALL),
                rng.choice(accents) if rng.random() < 0.08 else paint,
            )
            for left, right, bottom, top in _around(wall, self.height):
                x, width = (left + right) / 2, right - left
                at.box(finish, (x, bottom, -THICKNESS / 2), (width, top - bottom, THICKNESS))
                if bottom == 0:
                    at.box(self.trim, (x, 0, 0), (width, skirting, 0.03))
                if bottom == 0 and dado:
                    at.box(panelling, (x, 0, 0), (width, min(dado, top), 0.016))
            if cornice:
                at.box(self.trim, (0, self.height - 0.08, 0), (wall.length, 0.08, 0.08))


def _around(wall: Wall, height: float) -> list[Patch]:
    """Rectangles that fill a wall but for its openings, and overlap its neighbours' ends."""
    pieces, left = [], -wall.length / 2 - THICKNESS
    for opening in sorted(wall.openings):
        pieces.append(Patch(left, opening.left, 0, height))
        pieces.append(opening._replace(bottom=opening.top, top=height))
        if opening.bottom:
            pieces.append(opening._replace(bottom=0, top=opening.bottom))
        left = opening.right
    return [*pieces, Patch(left, wall.length / 2 + THICKNESS, 0, height)]
