"""OpenArena: a spectator visits the places where players and items appear, on every map."""

import math
import re
import struct
import zipfile
from pathlib import Path

from playdepth.capture import Profile, Session
from playdepth.capture.game import Game, find_data

_SETTINGS = {
    "net_enabled": 0,
    "s_initsound": 0,
    "com_introplayed": 1,
    "com_maxfps": 0,
    "cl_renderer": "opengl1",
    "r_mode": -1,
    "r_fullscreen": 0,
    "r_picmip": 0,
    "r_ignorehwgamma": 1,  # puts the brightness into the picture, not into the monitor
    "r_gamma": 1.5,
    "sv_pure": 0,
    "sv_floodProtect": 0,
    "in_mouse": 0,
}
_CONSOLE = "cg_draw2D 0; cg_drawGun 0; con_notifytime -1; fraglimit 0; timelimit 0"
_BOTS = ("sarge", "major", "grism", "kyonshi", "merman", "penguin", "gargoyle")
_GOOD_DISTANCE = 450
_PLACES = re.compile(rb'"classname" "(info_player_deathmatch|item_|weapon_|ammo_)')
_ORIGIN = re.compile(rb'"origin" "(\S+) (\S+) (\S+)"')

Place = tuple[float, ...]


def find_maps() -> dict[str, Path]:
    """Each map's archive. Later archives replace earlier ones, as in the game."""
    maps: dict[str, Path] = {}
    for archive in sorted(find_data("openarena", "baseoa").glob("*.pk3")):
        with zipfile.ZipFile(archive) as files:
            maps |= {Path(name).stem: archive for name in files.namelist() if name.endswith(".bsp")}
    return maps


def standing_places(archive: Path, name: str) -> list[Place]:
    with zipfile.ZipFile(archive) as files:
        level = files.read(f"maps/{name}.bsp")
    start, length = struct.unpack_from("<2i", level, 8)  # the first lump lists the entities
    entities = filter(_PLACES.search, level[start : start + length].split(b"}"))
    return [tuple(map(float, found.groups())) for found in map(_ORIGIN.search, entities) if found]


def launch(session: Session) -> Game:
    settings = _SETTINGS | {"r_customwidth": session.size[0], "r_customheight": session.size[1]}
    words = [word for name, value in settings.items() for word in ("+set", name, value)]
    game = session.launch(["openarena", *words])
    game.type(_CONSOLE)
    return game


def load_map(session: Session, name: str) -> None:
    game = session.game
    game.type(f"devmap {name}")
    game.advance(2)
    session.wait_for_scene(0.1)
    bots = session.rng.choice(_BOTS, 3, replace=False)
    game.type("team spectator; " + "; ".join(f"addbot {bot} 3" for bot in bots))
    game.advance(2)


def look_around(session: Session, places: list[Place]) -> None:
    """Stand at one place and face another, because the way there is likely to be open."""
    game, rng = session.game, session.rng
    x, y, z = here = places[rng.integers(len(places))]
    others = sorted(places, key=lambda place: abs(math.dist(place, here) - _GOOD_DISTANCE))
    to_x, to_y, _ = others[rng.integers(min(8, len(others)))]
    yaw = math.degrees(math.atan2(to_y - y, to_x - x)) + rng.normal(0, 15)
    height, fov = rng.uniform(10, 60), rng.uniform(65, 95)
    game.type(f"cg_fov {fov:.0f}; setviewpos {x} {y} {z + height:.0f} {yaw:.0f}")
    game.advance(0.3, step=0.05)
    game.type(f"cl_pitchspeed {rng.normal(25, 45):.0f}; +lookdown")
    game.advance(0.2, step=0.05)
    game.type("-lookdown")
    game.advance(1, step=0.05)  # a teleport comes with a push, which has to die away


def play(session: Session) -> None:
    maps = find_maps()
    launch(session)
    for name, views in session.tour(sorted(maps), least=5):
        if places := standing_places(maps[name], name):
            load_map(session, name)
            for _ in views:
                look_around(session, places)
                session.shoot(f"openarena-{name}")


PROFILE = Profile(
    "openarena", play, programs=("openarena",), licence="GPL-2.0-or-later", settling_frames=0
)
