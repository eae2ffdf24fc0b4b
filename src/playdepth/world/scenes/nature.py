"""Open country: a valley with woods, rocks, water and grazing animals, and mountains beyond."""

import math
from functools import partial
from random import Random

from playdepth.world import materials
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.objects import (
    animals,
    buildings,
    furniture,
    plants,
    roadside,
)
from playdepth.world.people.person import person
from playdepth.world.scene import ORIGIN, Place, Point, Scene, Viewpoint, log_uniform
from playdepth.world.shapes import soft

_SPAN = 8000.0


class Landscape:
    """The land is at height 0 in the middle, and things thin out with distance from there."""

    def __init__(self, scene: Scene, rng: Random) -> None:
        self.rng, self.scene, scene.scale = rng, scene, 2.0
        self.world = self.scene.origin()
        self.variant, self.relief = rng.randrange(4), log_uniform(rng, 350, 2200)
        self.water_level = -rng.uniform(0.3, 1.5) if rng.random() < 0.4 else -math.inf
        scene.ground = lambda x, z: max(self.height(x, z), self.water_level)
        self.sights: list[Point] = []
        ground = rng.choice((materials.lawn,) * 6 + (materials.soil,) * 3 + (materials.snow,))
        size = _SPAN, self.relief, _SPAN
        self.world.thing(Label.TERRAIN).put(soft.land(self.variant), ground(rng), ORIGIN, size)
        if math.isfinite(self.water_level):
            lake = self.world.at(y=self.water_level - 1).thing(Label.WATER)
            lake.box(materials.water(rng), ORIGIN, (_SPAN, 1, _SPAN))
        self._plant(lush=ground is materials.lawn)

    def height(self, x: float, z: float) -> float:
        return self.relief * soft.land_height(self.variant, x / _SPAN, z / _SPAN)

    def spots(self, count: float, nearest: float, farthest: float) -> list[Place]:
        """Up to `count` places on dry land, between these distances from the middle."""
        found = []
        for _ in range(int(count)):
            distance, bearing = log_uniform(self.rng, nearest, farthest), self.rng.uniform(0, 6.3)
            x, z = distance * math.sin(bearing), distance * math.cos(bearing)
            if (y := self.height(x, z)) > self.water_level:
                found.append(self.world.at(x, y, z, self.rng.uniform(0, 6.3)))
        return found

    def _plant(self, *, lush: bool) -> None:
        rng = self.rng
        species = rng.choices(plants.TREES, k=2)
        for at in self.spots(
            log_uniform(rng, 50, 500) / (1 if lush else 3), rng.uniform(7, 35), 450
        ):
            rng.choice(species)(at, rng, rng.uniform(6, 19))
        for at in self.spots(log_uniform(rng, 10, 140), 5, 90):
            plants.shrub(at, rng, log_uniform(rng, 0.5, 2.8))
        for at in self.spots(log_uniform(rng, 8, 160), 3, 120):
            plants.boulder(at, rng, math.hypot(*at.point()) ** 0.6 * log_uniform(rng, 0.05, 0.45))
        blades, tall = materials.leaves(rng), log_uniform(rng, 0.15, 0.9)
        for at in self.spots(rng.choice((60, 200, 450)) if lush else 40, 1.5, 25):
            plants.tuft(at, rng, (1.1, tall * rng.uniform(0.6, 1.3), 1.1), blades)

    def inhabit(self) -> None:
        rng, herd = self.rng, self.rng.choice(tuple(animals.SPECIES))
        for at in self.spots(rng.choice((0, 2, 9)), 4, 25):
            self.sights.append(at.point(y=animals.animal(at, rng, herd)))
        for at in self.spots(rng.choice((0, 1, 4)), 3, 18):
            person(at, rng)
            self.sights.append(at.point(y=1.3))
        for at in self.spots(rng.choice((0, 0, 3)), 25, 150):
            buildings.building(
                at, rng, rng.uniform(7, 14), rng.randint(1, 2), detailed=True, sides=True
            )
            self.sights.append(at.point(y=3))
        for at in self.spots(rng.choice((0, 0, 3)), 5, 25):
            if not stand_in(at, rng, "fixture", 0.6):
                rng.choice((partial(roadside.fence, length=8), furniture.bench))(at, rng)
        for at in self.spots(rng.choice((0, 0, 0, 2)), 7, 40):
            height, masonry = rng.uniform(3, 9), rng.choice((materials.brick, materials.cobbles))
            ruin = at.at(y=-0.5).thing(Label.BUILDING)
            buildings.arcade(ruin, rng, masonry(rng), height * rng.uniform(0.8, 4), height)
            self.sights.append(at.point(y=2))
        if rng.random() < 0.15:  # a skyline across the valley
            bearing = self.world.at(yaw=rng.uniform(0, 6.3))
            for _ in range(40):
                x, _, z = bearing.point(rng.gauss(0, 160), 0, rng.uniform(200, 650))
                site = self.world.at(
                    x, max(self.height(x, z), self.water_level), z, rng.uniform(0, 6)
                )
                buildings.tower(site, rng, log_uniform(rng, 35, 220))
            self.sights += [bearing.point(0, 40, 400)] * 6
        self.world.lamp((0, 60, 40), 250, 2)  # moonlight, more or less

    def viewpoint(self, rng: Random) -> Viewpoint:
        x, z = rng.gauss(0, 3), rng.gauss(0, 3)
        rise = rng.uniform(0.3, 1.9) if rng.random() < 0.85 else log_uniform(rng, 3, 60)
        y = max(self.height(x, z), self.water_level) + rise
        yaw, pitch = rng.uniform(0, 6.3), rng.gauss(-0.04 if rise < 3 else -0.25, 0.12)
        if self.sights and rng.random() < 0.5:
            sight = rng.choice(self.sights)
            yaw = rng.gauss(math.atan2(sight[0] - x, sight[2] - z), 0.2)
        return Viewpoint(
            (x, y, z), yaw, pitch, rng.gauss(0, 0.03), rng.uniform(22, 100), min(rise, 0.9)
        )


def nature(scene: Scene, rng: Random) -> None:
    landscape = Landscape(scene, rng)
    landscape.inhabit()
    scene.viewpoint = landscape.viewpoint
