"""Streets, from city blocks to country roads. The road runs along z."""

import math
from collections.abc import Callable
from functools import partial
from random import Random

from playdepth.world import colours, materials
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.objects import (
    animals,
    buildings,
    furniture,
    plants,
    roadside,
    vehicles,
    wirework,
)
from playdepth.world.people.person import person
from playdepth.world.scene import ORIGIN, QUARTER, Place, Scene, Viewpoint, log_uniform, spread
from playdepth.world.shapes import soft

_BEHIND, _AHEAD = -24.0, 150.0
_STRETCH = 12.0  # the road bends between straight stretches of this length
_KERB = 0.12
_DISTRICTS = ("city", "city", "city", "suburb", "suburb", "park", "country")


class _Street:
    def __init__(self, scene: Scene, rng: Random) -> None:
        self.rng, self.scene, scene.scale = rng, scene, 2.5
        self.speed = rng.uniform(2, 9)
        self.lanes, self.parking = rng.choice((1, 2, 2, 2, 2, 3, 4)), rng.random() < 0.65
        self.lane_width = rng.uniform(2.7, 3.5)
        self.half = self.lanes * self.lane_width / 2 + 0.3 + 2.0 * self.parking
        self.pavement = rng.uniform(1.8, 4.5)
        first = rng.choice(_DISTRICTS)
        self.districts = first, first if rng.random() < 0.6 else rng.choice(_DISTRICTS)
        self.tarmac = materials.cobbles(rng) if rng.random() < 0.06 else materials.asphalt(rng)
        self.slabs = rng.choice(
            (materials.paving, materials.paving, materials.concrete, materials.asphalt)
        )(rng)
        self.grass = rng.choice((materials.lawn, materials.lawn, materials.lawn, materials.soil))(
            rng
        )
        self.paint = materials.concrete(rng)._replace(palette=((0.93, 0.93, 0.9), (0.8, 0.8, 0.78)))
        self.traffic, self.crowd = rng.uniform(0.03, 0.35), rng.choice((0.05, 0.25, 0.7))
        self.greenery, self.tree = rng.choice((0.05, 0.5, 0.9)), rng.choice(plants.TREES)
        self.wires = rng.choice((0, 0, 0.8))
        self.markings, self.lamp_style = rng.random() < 0.8, rng.random()
        self.stretches: list[tuple[Place, float]] = []
        """Each one's middle, and its heading."""

    def build(self) -> None:
        rng, world = self.rng, self.scene.origin()
        world.thing(Label.TERRAIN).box(self.grass, (0, -1.03, 0), (6000, 1, 6000))
        bend, junction = rng.choice((0, 0, rng.gauss(0, 0.05))), rng.choice((4, 5, 6, 8, 99, 99))
        at, heading = world.at(z=_BEHIND), 0.0
        for index in range(int((_AHEAD - _BEHIND) / _STRETCH)):
            at, heading = at.at(z=_STRETCH / 2, yaw=bend).at(z=_STRETCH / 2), heading + bend
            self.stretches.append((at, heading))
            # Neighbours overlap on a bend, so alternate ones lie a hair higher.
            self._roadway(at.at(y=0.001 * (index % 2)), index, crossing=index == junction)
            for side, district in zip((-1, 1), self.districts, strict=True):
                kerb = at.at(side * self.half, 0.001 * (index % 2), 0, -side * QUARTER)
                if index == junction:
                    kerb.thing(Label.ROAD).box(
                        self.tarmac, (0, -0.103, -40), (_STRETCH + 3, 0.1, 80)
                    )
                    roadside.traffic_light(kerb.at(_STRETCH / 2 + 0.5, 0, -0.5), rng)
                    buildings.building(kerb.at(z=-rng.uniform(30, 70)), rng, 25, 3, detailed=False)
                else:
                    self._verge(kerb, district, index, corner=abs(index - junction) == 1)
        self._distance(world, at)

    def _roadway(self, at: Place, index: int, *, crossing: bool) -> None:
        rng, road = self.rng, at.thing(Label.ROAD)
        road.box(self.tarmac, (0, -0.1, 0), (2 * self.half + 0.2, 0.1, _STRETCH + 2))
        for line in range(self.lanes + 1 if self.markings and not crossing else 0):
            x, edge = (line - self.lanes / 2) * self.lane_width, line in (0, self.lanes)
            for z, length in [(0.0, _STRETCH)] if edge else [(-3, 3), (3, 3)]:
                road.box(self.paint, (x, 0, z), (0.13, 0.003, length))
        for x in spread(int(self.half * 2) if crossing else 0, 2 * self.half):
            road.box(self.paint, (x, 0, -4.5), (0.5, 0.003, 3))
        if rng.random() < 0.4:
            spot, size = (
                (rng.uniform(-0.7, 0.7) * self.half, 0, rng.uniform(-4, 4)),
                rng.uniform(0.6, 2),
            )
            road.box(materials.asphalt(rng), spot, (size, 0.002, size * rng.uniform(1, 3)))
        for x in spread(self.lanes, self.lanes * self.lane_width):
            if rng.random() < self.traffic:
                cyclist = partial(vehicles.bicycle, ridden=True)
                vehicle = rng.choice(
                    (vehicles.car,) * 12 + (vehicles.lorry, vehicles.bus, cyclist, cyclist)
                )
                yaw = QUARTER if crossing else math.pi * (x > 0)
                start = at.at(x + rng.gauss(0, 0.2), 0, rng.uniform(-2, 2), rng.gauss(yaw, 0.03))
                vehicle(start.travelling(self.speed, berth=1.8), rng)
        if rng.random() < self.wires:
            left, right = ((side * (self.half + 3), 7, rng.uniform(-6, 6)) for side in (-1, 1))
            wirework.cable(
                at.thing(Label.POLE), materials.plain(colours.BLACK), left, right, 0.8, 0.035
            )
        if index < 8 and rng.random() < self.crowd / 4:
            person(at.at(rng.uniform(-1, 1) * self.half, 0, 5, QUARTER), rng, "walk")

    def _verge(self, kerb: Place, district: str, index: int, *, corner: bool) -> None:
        """One side of a stretch, from the parked cars outward. The road is toward +z."""
        rng, near = self.rng, index < 8
        for x in (-3, 3) if self.parking and district != "country" and index < 11 else ():
            if rng.random() < 0.7:
                vehicles.car(
                    kerb.at(x + rng.gauss(0, 0.3), 0, 1.05, rng.gauss(-QUARTER, 0.04)), rng
                )
        if district == "country":
            if self.markings:
                roadside.guard_rail(kerb.at(z=-0.7), rng, _STRETCH)
            if rng.random() < 0.2:
                roadside.traffic_sign(kerb.at(z=-1.3), rng)
            if index % 3 == 0 and self.crowd < 0.2:
                roadside.power_line(kerb.at(z=-3), rng, 3 * _STRETCH)
            self._planting(kerb.at(z=-2.5), self.greenery + 0.3)
            return
        paved = kerb.thing(Label.PAVEMENT)
        paved.box(
            self.slabs, (0, 0, -self.pavement / 2 - 0.1), (_STRETCH + 1, _KERB, self.pavement)
        )
        paved.box(
            materials.concrete(Random(self.lamp_style)),
            (0, 0, -0.08),
            (_STRETCH + 0.5, _KERB + 0.006, 0.16),
        )
        self._pavement_life(kerb.at(y=_KERB), index)
        plot = kerb.at(z=-self.pavement)
        if district == "city":
            storeys = rng.randint(3, 6) + (rng.randint(2, 8) if rng.random() < 0.08 else 0)
            buildings.building(
                plot.at(z=-rng.choice((0, 0, 0.1))),
                rng,
                _STRETCH + 0.4,
                storeys,
                detailed=near,
                sides=corner,
            )
            return
        if rng.random() < (0.8 if district == "suburb" else 0.3):
            (rng.choice((plants.hedge, roadside.fence)) if near else plants.hedge)(
                plot.at(z=-0.4), rng, _STRETCH - 2
            )
        if district == "suburb":
            house = plot.at(z=-rng.uniform(2.5, 8))
            buildings.building(
                house, rng, rng.uniform(7, 10), rng.randint(1, 3), detailed=near, sides=True
            )
            for _ in range(rng.randint(0, 3)):
                plants.shrub(
                    plot.at(rng.uniform(-6, 6), 0, -rng.uniform(1, 2.5)), rng, rng.uniform(1, 3)
                )
            rng.choice(plants.TREES)(plot.at(6, 0, -rng.uniform(2, 14)), rng, rng.uniform(5, 13))
        else:
            self._planting(plot.at(z=-1), 1)

    def _pavement_life(self, kerb: Place, index: int) -> None:
        rng = self.rng
        if index % 2:
            roadside.street_lamp(kerb.at(4, 0, -0.5), Random(self.lamp_style))
        if rng.random() < self.greenery:
            self.tree(kerb.at(rng.uniform(-4, 0), 0, -0.9), rng, rng.uniform(7, 14))
        if index > 8:
            return
        fixtures: tuple[Callable[[Place, Random], object], ...] = (
            *[roadside.traffic_sign] * 5,
            roadside.bollards,
            roadside.litter_bin,
            roadside.hydrant,
            roadside.traffic_cone,
            roadside.traffic_light,
            roadside.billboard,
            roadside.bus_shelter,
            furniture.bench,
            partial(wirework.railing, length=5),
            vehicles.bicycle,
        )
        for _ in range(rng.randint(0, 2)):
            spot = kerb.at(rng.uniform(-6, 6), 0, -rng.uniform(0.4, 0.9))
            if not stand_in(spot.at(z=-0.5), rng, "fixture", 0.35, longest=self.pavement + 1):
                rng.choice(fixtures)(spot, rng)
        while rng.random() < self.crowd * 0.8:
            yaw = rng.gauss(rng.choice((-1, 1)) * QUARTER, 0.5)
            spot = kerb.at(rng.uniform(-6, 6), 0, -rng.uniform(0.5, self.pavement - 0.4), yaw)
            person(spot, rng)
            if rng.random() < 0.12:
                animals.animal(spot.at(0.6, 0, 0.6), rng, "dog")

    def _planting(self, edge: Place, density: float) -> None:
        rng = self.rng
        for _ in range(int(rng.uniform(1, 6) * density)):
            spot = edge.at(rng.uniform(-6, 6), 0, -log_uniform(rng, 1.5, 40))
            rng.choice((self.tree, plants.broadleaf))(spot, rng, rng.uniform(6, 17))
        for _ in range(int(rng.uniform(0, 5) * density)):
            plants.shrub(
                edge.at(rng.uniform(-6, 6), 0, -log_uniform(rng, 1, 10)), rng, rng.uniform(0.8, 3.5)
            )

    def _distance(self, world: Place, end: Place) -> None:
        """What closes the view: more road, then towers, trees and hills."""
        rng = self.rng
        end.thing(Label.ROAD).box(self.tarmac, (0, -0.104, 200), (2 * self.half, 0.1, 400))
        if rng.random() < 0.5:
            buildings.building(
                end.at(z=15, yaw=math.pi), rng, 45, rng.randint(2, 6), detailed=False
            )
        for _ in range(60):
            far = world.at(yaw=rng.gauss(0, 1.2)).at(z=rng.uniform(170, 420), yaw=rng.uniform(0, 6))
            if "city" in self.districts and rng.random() < 0.35:
                buildings.tower(far, rng, log_uniform(rng, 25, 170))
            else:
                plants.broadleaf(far.at(y=-4), rng, rng.uniform(16, 30))
        woods = self.grass._replace(palette=(colours.scaled(colours.leaf(rng), 0.7),), repeat=0.01)
        for _ in range(rng.choice((0, 4))):
            hill = (
                world.at(yaw=rng.gauss(0, 0.9))
                .at(0, -10, rng.uniform(1700, 2800))
                .thing(Label.TERRAIN)
            )
            hill.put(
                soft.heap(rng.randrange(soft.VARIANTS)),
                woods,
                ORIGIN,
                (2600, rng.uniform(80, 400), 1500),
            )

    def viewpoint(self, rng: Random) -> Viewpoint:
        at, heading = self.stretches[rng.randint(0, 4)]
        z, choice = rng.uniform(-6, 6), rng.random()
        if choice < 0.6:  # from a car
            x = rng.choice(spread(self.lanes, self.lanes * self.lane_width)) + rng.gauss(0, 0.3)
            aim = (
                rng.gauss(heading, rng.choice((0.04, 0.04, 0.3))),
                rng.gauss(-0.01, 0.025),
                rng.gauss(0, 0.012),
            )
            return Viewpoint(at.point(x, rng.uniform(1.3, 1.9), z), *aim, rng.uniform(45, 100), 2.2)
        if choice < 0.92:  # on foot
            x = rng.uniform(-1, 1) * (self.half + self.pavement - 0.6)
            aim = rng.gauss(heading, 0.8), rng.gauss(0.03, 0.15), rng.gauss(0, 0.035)
            height = rng.uniform(1.0, 1.9) if rng.random() < 0.8 else rng.uniform(0.3, 1.0)
            return Viewpoint(at.point(x, height, z), *aim, rng.uniform(22, 105), min(height, 1.3))
        aim = rng.gauss(heading, 0.5), -rng.uniform(0.1, 0.6), rng.gauss(0, 0.04)
        position = at.point(rng.uniform(-1, 1) * self.half, log_uniform(rng, 3, 30), z)
        return Viewpoint(position, *aim, rng.uniform(45, 85), 2.5)


def street(scene: Scene, rng: Random) -> None:
    plan = _Street(scene, rng)
    plan.build()
    scene.viewpoint = plan.viewpoint
