"""From an hour and a weather to the light of the sun, the sky and the lamps."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from playdepth.world.render import tables
from playdepth.world.render.floats import LANES
from playdepth.world.render.view import padded
from playdepth.world.scene import Point, Scene, log_uniform
from playdepth.world.settings import WEATHERS, Settings
from playdepth.world.textures.patterns import clouds

_INDOOR_DAYLIGHT = 7.0  # how much brighter the day is than a room's lamps


class _Weather(NamedTuple):
    sun: float
    overcast: float
    """How far the sky turns from blue to `tint`."""
    tint: Point
    cloud_cover: tuple[float, float]
    visibility: tuple[float, float]
    """Metres over which the air keeps a third of the contrast."""
    rain: float = 0.0


_WEATHERS = {
    "sunny": _Weather(1.0, 0.1, (0.8, 0.8, 0.8), (0.0, 0.55), (2500, 15000)),
    "cloudy": _Weather(0.12, 0.85, (0.85, 0.87, 0.92), (0.55, 0.9), (1200, 8000)),
    "rainy": _Weather(0.0, 1.0, (0.5, 0.53, 0.58), (0.8, 1.0), (200, 900), rain=0.7),
    "foggy": _Weather(0.04, 1.0, (0.8, 0.82, 0.84), (0.9, 1.0), (25, 140)),
    "stormy": _Weather(0.0, 1.0, (0.2, 0.23, 0.3), (0.75, 1.0), (120, 600), rain=1.0),
    "smoggy": _Weather(0.35, 0.9, (0.8, 0.68, 0.48), (0.1, 0.5), (90, 450)),
}


class Conditions(NamedTuple):
    weather: str
    hour: float
    seed: int
    """For the rest: the sun's bearing, the clouds, and which lamps are on."""

    @property
    def rain(self) -> float:
        return _WEATHERS[self.weather].rain

    @property
    def sun_height(self) -> float:
        """The sine of the sun's elevation. It rises at 6 and sets at 18."""
        return 0.88 * math.sin((self.hour - 6) * math.pi / 12)

    @property
    def daylight(self) -> float:
        """1 by day, falling through twilight to almost 0."""
        return 0.004 + 0.996 * min(max((self.sun_height + 0.16) / 0.4, 0), 1) ** 2


def choose_conditions(settings: Settings, rng: Random) -> list[Conditions]:
    """One for each lighting of a view. No weather repeats until all have had a turn."""
    chosen: list[Conditions] = []
    waiting: list[str] = []
    for _ in range(settings.lightings):
        waiting = waiting or [name for name in WEATHERS if settings.weathers.get(name)]
        (weather,) = rng.choices(waiting, [settings.weathers[name] for name in waiting])
        waiting.remove(weather)
        hours = settings.hours or ((6.5, 17.5) if rng.random() < 0.75 else (0, 24))
        chosen.append(Conditions(weather, rng.uniform(*hours), rng.getrandbits(32)))
    return chosen


def light_scene(scene: Scene, conditions: Conditions, near: Point) -> tables.Light:
    """The light under these conditions, with the eight lamps that matter most `near` a point."""
    rng, weather = Random(conditions.seed), _WEATHERS[conditions.weather]
    height, bearing = conditions.sun_height, rng.uniform(0, 2 * math.pi)
    level = math.sqrt(1 - height**2)
    direction = (level * math.sin(bearing), height, level * math.cos(bearing))
    reddened = np.exp(-np.array([0.04, 0.075, 0.14]) / max(height, 0.03))
    sun = 3.2 * weather.sun * reddened * min(max(height * 15, 0), 1)
    dusk = math.exp(-((height / 0.2) ** 2))
    blue = np.array([0.22, 0.38, 0.72]) * rng.uniform(0.8, 1.25)
    haze = np.array([0.66, 0.78, 0.92]) + dusk * np.array([0.45, -0.15, -0.5])
    zenith, horizon = (
        conditions.daylight * (clear + (np.array(weather.tint) - clear) * weather.overcast)
        for clear in (blue, haze)
    )
    stars = 0.0
    if conditions.daylight < 0.02:
        stars = weather.sun * log_uniform(rng, 0.02, 0.3)
        town_glow = np.array([1.0, rng.uniform(0.5, 0.9), rng.uniform(0.3, 1.2)])
        horizon = horizon + town_glow * log_uniform(rng, 0.001, 0.04)
    ambient = 0.25 * (zenith + horizon) + 0.07 * sun
    day_glow = 0.0
    lamp_glow = float(bool(scene.indoor_area) or horizon.mean() < 0.2)
    if scene.indoor_area:
        sun *= rng.choice((0, 0, 1.5))
        day_glow = _INDOOR_DAYLIGHT * float(horizon.mean()) * log_uniform(rng, 0.4, 1.8)
    lamps = _lamp_table(scene, rng, near, lamp_glow, day_glow)
    if scene.indoor_area:
        # Light that has bounced many times: the lamps' whole output, spread over the room.
        lobes = np.linalg.norm(lamps[tables.FACING : tables.FACING + 3], axis=0)
        output = lamps[tables.COLOUR : tables.COLOUR + 3] @ (4 * lamps[tables.ALL_ROUND] + lobes)
        ambient = output * math.pi / scene.indoor_area * rng.uniform(0.45, 1.0) + 0.004
    return tables.Light(
        padded(direction),
        padded(sun),
        padded(zenith),
        padded(horizon),
        padded(ambient),
        lamps,
        clouds(rng).texels,
        sun_size=0.008 if weather.sun > 0.3 else 0.2,
        cloud_cover=rng.uniform(*weather.cloud_cover),
        stars=0.0 if scene.indoor_area else stars,
        fog=0.0 if scene.indoor_area else 1 / log_uniform(rng, *weather.visibility),
        wetness=0.0 if scene.indoor_area else weather.rain,
        lamp_glow=lamp_glow,
        day_glow=day_glow,
        contact=0.4 * scene.scale,
    )


def _lamp_table(
    scene: Scene, rng: Random, near: Point, lamp_glow: float, day_glow: float
) -> np.ndarray:
    warmth = rng.uniform(-0.1, 0.8)
    lit = []
    for lamp in scene.lamps:
        if lamp.window:
            colour = np.array([0.92, 1.0, 1.12]) * day_glow
        else:
            colour = np.exp(np.array([0.3, 0, -0.5]) * (warmth + rng.gauss(0, 0.12)))
            colour *= lamp_glow * log_uniform(rng, 0.4, 1.5)
        lit.append((lamp.power * colour, lamp))
    lit.sort(key=lambda each: -each[0][1] / (4 + math.dist(each[1].position, near) ** 2))
    table = np.zeros((tables.POWER + 1, LANES), np.float32)
    for column, (colour, lamp) in enumerate(lit[:LANES]):
        softness = 0.12 * scene.scale**2 + math.hypot(*lamp.extent) ** 2
        values = (*lamp.position, *lamp.facing, *colour, *lamp.extent, lamp.all_round, softness)
        table[:, column] = (*values, colour[1])
    return table
