"""A scene as plain data: unit shapes placed in metres, with y up, and the lamps among them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from playdepth.world.assets.library import Stock
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.shapes.bank import BOX, Shape
from playdepth.world.shapes.solids import rounded, turned

type Point = tuple[float, float, float]
ORIGIN = (0.0, 0.0, 0.0)
QUARTER = math.pi / 2


class Lamp(NamedTuple):
    position: Point
    power: float
    extent: Point = (0.06, 0.06, 0.06)
    """Half its size along each world axis, which softens its shadows."""
    facing: Point = ORIGIN
    all_round: float = 1.0
    """Its strength in every direction, beside 1 along `facing`."""
    window: bool = False
    """Whether it lets in the day, and is not switched."""


class Viewpoint(NamedTuple):
    position: Point
    yaw: float
    """Radians; 0 looks along +z, and a quarter turn along +x."""
    pitch: float
    """Radians above the horizon."""
    roll: float
    fov: float
    """Degrees across the picture."""
    clearance: float
    """Nothing in view should be nearer than this."""
    focus: float = math.inf
    """The distance that is sharp."""
    blur: float = 0.0
    """How blurred the far background is, as a share of the picture's width."""


@dataclass
class Scene:
    stock: Stock = field(default_factory=Stock)
    time: float = 0.0
    """Seconds. It may move and bend parts, but it never changes which there are, or their order."""
    flight: dict[float, Point] = field(default_factory=dict)
    """Where the camera is, at some times from the start to the end."""
    viewpoint: Callable[[Random], Viewpoint] = field(init=False)
    """Proposes a place to shoot from."""
    ground: Callable[[float, float], float] | None = lambda x, z: 0.0
    """The height of the floor, road or land at a place, if there is one."""
    indoor_area: float = 0.0
    """The square metres of wall, floor and ceiling that its lamps light; 0 outdoors."""
    scale: float = 1.0
    """Metres between neighbouring things, roughly."""
    axes: list[tuple[float, ...]] = field(default_factory=list)
    """3x4 world-from-local transforms, row by row."""
    parts: list[tuple[float, ...]] = field(default_factory=list)
    """Axes number, label, instance, position (3) and size (3)."""
    shapes: list[Shape] = field(default_factory=list)
    materials: list[tuple[Material, ...]] = field(default_factory=list)
    """For each part, one material, or those that its shape's coats number."""
    lamps: list[Lamp] = field(default_factory=list)
    instances: int = 0

    def discard(self) -> None:
        """Let go of the meshes and textures now. A scene refers to itself through `viewpoint`, so
        it would otherwise keep them until the next full garbage collection."""
        self.stock, self.shapes, self.materials = Stock(), [], []

    def origin(self) -> Place:
        return Place(self, (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0), Label.PROP, 0)


class Place:
    """Local axes in which to build. Things face +z, and a part's position is under its middle."""

    __slots__ = ("_axes", "_instance", "_label", "_number", "scene")

    def __init__(self, scene: Scene, axes: tuple[float, ...], label: int, instance: int) -> None:
        self.scene, self._axes, self._label, self._instance = scene, axes, label, instance
        self._number = len(scene.axes)
        scene.axes.append(axes)

    def point(self, x: float = 0, y: float = 0, z: float = 0) -> Point:
        """A local point in world coordinates."""
        a, b, c, d, e, f, g, h, i, j, k, m = self._axes
        return a * x + b * y + c * z + d, e * x + f * y + g * z + h, i * x + j * y + k * z + m

    def at(
        self,
        x: float = 0,
        y: float = 0,
        z: float = 0,
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
        scale: float = 1,
    ) -> Place:
        """Axes moved to a point, then turned about y, x and z. Pitch tips the top toward +z."""
        a, b, c, _, e, f, g, _, i, j, k, _ = self._axes
        if yaw:
            cos, sin = math.cos(yaw), math.sin(yaw)
            a, e, i, c, g, k = (
                *(a * cos - c * sin, e * cos - g * sin, i * cos - k * sin),
                *(a * sin + c * cos, e * sin + g * cos, i * sin + k * cos),
            )
        if pitch:
            cos, sin = math.cos(pitch), math.sin(pitch)
            b, f, j, c, g, k = (
                *(b * cos + c * sin, f * cos + g * sin, j * cos + k * sin),
                *(c * cos - b * sin, g * cos - f * sin, k * cos - j * sin),
            )
        if roll:
            cos, sin = math.cos(roll), math.sin(roll)
            a, e, i, b, f, j = (
                *(a * cos + b * sin, e * cos + f * sin, i * cos + j * sin),
                *(b * cos - a * sin, f * cos - e * sin, j * cos - i * sin),
            )
        if scale != 1:
            a, b, c, e, f, g, i, j, k = (scale * value for value in (a, b, c, e, f, g, i, j, k))
        x, y, z = self.point(x, y, z)
        return Place(self.scene, (a, b, c, x, e, f, g, y, i, j, k, z), self._label, self._instance)

    def through(self, transform: np.ndarray) -> Place:
        """Axes moved by a rigid (3, 4) transform."""
        axes = np.reshape(self._axes, (3, 4)) @ np.vstack([transform, (0, 0, 0, 1)])
        return Place(self.scene, tuple(axes.ravel().tolist()), self._label, self._instance)

    def travelling(self, speed: float, radius: float = 1e6, berth: float = 0.8) -> Place:
        """Where something has got to that sets off along +z, and circles toward +x.

        It stays put if its way would ever come within `berth` metres of the camera's.
        """

        def after(seconds: float) -> tuple[float, float, float, float]:
            turn = speed * seconds / radius
            return radius * (1 - math.cos(turn)), 0, radius * math.sin(turn), turn

        if flight := self.scene.flight:
            times = np.linspace(0, max(flight), 2 + int(max(flight) * speed / berth))
            way = np.array([self.point(*after(seconds)[:3]) for seconds in times])
            gaps = way[:, None] - np.array(list(flight.values()))
            if np.hypot(gaps[..., 0], gaps[..., 2]).min() < berth:
                return self
        return self.at(*after(self.scene.time))

    def thing(self, label: Label) -> Place:
        """The same axes, for the parts of a new instance."""
        self.scene.instances += 1
        return Place(self.scene, self._axes, label, self.scene.instances)

    def put(self, shape: Shape, material: Material, position: Point, size: Point) -> None:
        self.put_coated(shape, (material,), position, size)

    def put_coated(
        self,
        shape: Shape,
        materials: tuple[Material, ...],
        position: Point = ORIGIN,
        size: Point = (1, 1, 1),
    ) -> None:
        self.scene.parts.append((self._number, self._label, self._instance, *position, *size))
        self.scene.shapes.append(shape)
        self.scene.materials.append(materials)

    def box(self, material: Material, position: Point, size: Point, radius: float = 0) -> None:
        self.put(rounded(*size, radius) if radius else BOX, material, position, size)

    def turn(
        self, profile: str, material: Material, position: Point, width: float, height: float
    ) -> None:
        """One of the lathe's profiles, upright."""
        self.put(turned(profile), material, position, (width, height, width))

    def ball(self, material: Material, centre: Point, size: Point) -> None:
        x, y, z = centre
        self.put(turned("sphere"), material, (x, y - size[1] / 2, z), size)

    def rod(
        self, material: Material, start: Point, end: Point, width: float, profile: str = "cylinder"
    ) -> None:
        x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        along = self.at(*start, math.atan2(x, z), math.atan2(math.hypot(x, z), y))
        shape = turned(profile, 8 if width < 0.04 else 12)
        along.put(shape, material, ORIGIN, (width, math.hypot(x, y, z), width))

    def lamp(self, position: Point, power: float, radius: float = 0.06, down: float = 0) -> None:
        """A light that sends the share `down` of its power downward, and the rest all round."""
        extent = (radius, min(radius, 0.04), radius)
        self.scene.lamps.append(Lamp(self.point(*position), power, extent, (0, -down, 0), 1 - down))


def spread(count: int, length: float) -> list[float]:
    """The middles of `count` equal shares of a length that is centred on 0."""
    return [length * ((index + 0.5) / count - 0.5) for index in range(count)]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
