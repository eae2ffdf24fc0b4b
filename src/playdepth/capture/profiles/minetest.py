"""Minetest: a mod flies the camera over fresh landscapes, and sets the time and the weather."""

import json
import math
import shutil
from pathlib import Path
from typing import Any

from playdepth.capture import Profile, Session
from playdepth.capture.game import find_program
from playdepth.capture.profiles.weather import WEATHERS, daylight, random_conditions
from playdepth.runtime.atomic import replacing

PROGRAMS = ("minetest", "luanti")
VIEWS_A_SITE = 9
RELIT_SHARE = 0.2

_SETTINGS = {
    "viewing_range": 90,
    "max_block_generate_distance": 6,
    "max_block_send_distance": 7,
    "mg_flags": "nocaves,nodungeons,light,decorations,biomes,noores",
    "fog_start": 0,
    "mip_map": "true",
    "time_speed": 0,
    "fps_max": 1000,
    "fps_max_unfocused": 1000,
    "vsync": "false",
    "pause_on_lost_focus": "false",
    "enable_clouds": "false",
    "enable_damage": "false",
    "enable_sound": "false",
    "enable_minimap": "false",
    "node_highlighting": "none",
    "opaque_water": "true",  # clear water would show the bed but have the surface's depth
    "bind_address": "127.0.0.1",
    "ipv6_server": "false",
}


class Operator:
    """Starts the game in a new world, and gives orders to the mod in minetest.lua."""

    def __init__(self, session: Session) -> None:
        self._session, self._orders = session, 0
        self._world = session.home / "world"
        mod = self._world / "worldmods" / "playdepth"
        mod.mkdir(parents=True)
        shutil.copy(Path(__file__).with_suffix(".lua"), mod / "init.lua")
        (mod / "mod.conf").write_text("name = playdepth\ndepends = default\n")
        (self._world / "world.mt").write_text("gameid = minetest\nbackend = dummy\n")
        self.seed = int(session.rng.integers(2**31))
        width, height = session.size
        settings = _SETTINGS | {"fixed_map_seed": self.seed, "screen_w": width, "screen_h": height}
        config = session.home / "minetest.conf"
        config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        program = find_program(*PROGRAMS)
        session.launch([program, "--config", config, "--world", self._world, "--go"])
        session.wait_for_scene()

    def travel(self) -> str:
        """Go to new land, build a few houses there, and return the place's name."""
        rng = self._session.rng
        x, z = (80 * rng.integers(-250, 250, 2) + 8).tolist()  # the middle of a map chunk
        ranges = {"x": (-30, 30), "z": (-30, 30), "width": (2, 5), "length": (3, 7)}
        ranges |= {"height": (4, 10), "style": (0, 100)}
        houses = [
            {name: int(rng.integers(*limits)) for name, limits in ranges.items()}
            for _ in range(rng.integers(9))
        ]
        self._order("travel", x=x, z=z, houses=houses)
        return f"minetest-{self.seed}-{x}-{z}"

    def look_around(self) -> None:
        rng = self._session.rng
        x, z = rng.integers(-30, 30, 2).tolist()
        height = rng.choice([0.0, rng.uniform(0, 3), rng.uniform(3, 16)], p=[0.45, 0.3, 0.25])
        yaw = math.atan2(x, -z) + rng.normal(0, 0.6)  # roughly toward the middle
        pitch = rng.normal(0.1 + height / 40, 0.1)
        self._order("look", x=x, z=z, height=height, yaw=yaw, pitch=pitch, fov=rng.uniform(45, 65))
        self._session.wait_until_still()

    def set_light(self, hour: float, weather: str) -> None:
        look = WEATHERS[weather]
        sky = look.sky and "#{:02x}{:02x}{:02x}".format(*look.sky_at(hour))
        # By a clear day the game's own light is kept. Its nights are too dark to learn from.
        light = max(0.28, look.light * daylight(hour)) if sky or daylight(hour) < 0.28 else None
        self._order("light", hour=hour, sky=sky, daylight=light, rain=round(900 * look.rain))
        self._session.game.wait(0.2)
        self._session.game.advance(2, step=1 / 60)  # the sky eases toward its new colour

    def _order(self, action: str, **details: Any) -> None:
        self._orders += 1
        with replacing(self._world / "order.json") as draft:
            draft.write_text(json.dumps({"number": self._orders, "action": action, **details}))
        done = self._world / "done.txt"
        self._session.wait_until(lambda: done.exists() and done.read_text() == str(self._orders))


def play(session: Session) -> None:
    operator, rng = Operator(session), session.rng
    while True:
        site = operator.travel()
        for _ in range(VIEWS_A_SITE):
            hour, weather = round(rng.uniform(7, 17), 1), "sunny"
            operator.set_light(hour, weather)
            operator.look_around()
            if session.shoot(site, hour=hour, weather=weather) and rng.random() < RELIT_SHARE:
                for hour, weather in random_conditions(rng, 3):
                    operator.set_light(hour, weather)
                    session.relight(hour=hour, weather=weather)


PROFILE = Profile(
    "minetest",
    play,
    programs=PROGRAMS,
    licence="CC-BY-SA-3.0 and other Creative Commons licences",
    metres_per_unit=0.1,
    settling_frames=0,
)
