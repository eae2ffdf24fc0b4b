"""The first paper's five weathers and the light of the day, for games that let us set them."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Weather:
    sky: tuple[int, int, int] | None
    """The colour of the overcast and the fog at noon. None keeps the game's own sky."""
    light: float = 1.0
    visibility: float = math.inf
    """In metres."""
    rain: float = 0.0

    def sky_at(self, hour: float) -> tuple[int, ...]:
        return tuple(round(level * daylight(hour)) for level in self.sky or (25, 35, 70))


WEATHERS = {
    "sunny": Weather(None),
    "rainy": Weather((140, 150, 165), light=0.75, visibility=250, rain=0.5),
    "foggy": Weather((205, 210, 215), light=0.9, visibility=90),
    "stormy": Weather((75, 82, 100), light=0.55, visibility=160, rain=1.0),
    "smoggy": Weather((185, 165, 120), light=0.85, visibility=140),
}
NOON, DUSK, NIGHT = 12.0, 18.7, 0.0


def daylight(hour: float) -> float:
    """From 1 around noon to 0.2 at night."""
    sun_height = -math.cos(hour / 24 * math.tau)
    return min(1.0, max(0.2, 0.7 + 1.5 * sun_height))


def random_conditions(rng: np.random.Generator, count: int) -> list[tuple[float, str]]:
    """Different (hour, weather) pairs: dusk, night, and each bad weather by day."""
    choices = [(DUSK, "sunny"), (NIGHT, "sunny")]
    choices += [(round(rng.uniform(8, 16), 1), name) for name in WEATHERS if name != "sunny"]
    return [choices[index] for index in rng.permutation(len(choices))[:count]]
