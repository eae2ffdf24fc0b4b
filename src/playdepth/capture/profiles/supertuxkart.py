"""SuperTuxKart: the computer races on every track, in weather written into a copy of the track."""

import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

from playdepth.capture import Profile, Session
from playdepth.capture.game import find_data
from playdepth.capture.profiles.weather import WEATHERS, daylight, random_conditions

RESTYLED_SHARE = 0.35

# One kart only, because a slipstream is drawn as bright streaks that have no depth.
# Mesa's software renderer can spend minutes on one frame with anisotropic filtering.
_OPTIONS = (
    "--windowed --no-sound --race-now --unlock-all --xmas=2 --easter=2 --disable-polling "
    "--profile-laps=99 --numkarts=1 --mode=1 --difficulty=1 "
    "--enable-dynamic-lights --disable-dof --disable-motion-blur --disable-particles "
    "--disable-glow --disable-bloom --disable-light-shaft --disable-ssao --disable-mlaa "
    "--disable-texture-compression --shadows=0 --anisotropic=0"
)
_CONFIG = """<stkconfig version="8">
  <enable_internet value="2"/>
  <Video max_fps="1000"/>
  <camera-normal distance="{distance}" forward-up-angle="0" forward-smoothing="false" fov="{fov}"/>
</stkconfig>
"""


def find_tracks() -> dict[str, Path]:
    """The race tracks. The computer cannot be made to drive alone in an arena or on a pitch."""
    return {
        facts.parent.name: facts.parent
        for facts in sorted(find_data("supertuxkart", "data/tracks").glob("*/track.xml"))
        if not re.search(rb'(internal|arena|soccer)\s*=\s*"Y"', facts.read_bytes())
    }


def restyle(track: Path, copy: Path, hour: float, weather: str) -> None:
    """Link a track's files into `copy`, with other light, sky and fog in its scene."""
    shutil.copytree(track, copy, copy_function=lambda source, link: Path(link).symlink_to(source))
    look, scene = WEATHERS[weather], ET.parse(track / "scene.xml").getroot()
    for element in list(scene):
        if element.tag in ("sky-box", "sky-dome", "sky-color", "weather", "sun", "lightshaft"):
            scene.remove(element)
    sky, light = look.sky_at(hour), look.light * daylight(hour)
    sun = (90, 90, 90) if look.sky else (255, 170, 110) if light > 0.3 else (150, 180, 255)
    ET.SubElement(scene, "sky-color", rgb=" ".join(map(str, sky)))
    ET.SubElement(
        scene,
        "sun",
        {
            "xyz": "400 300 200",
            "sun-diffuse": " ".join(str(round(light * level)) for level in sun),
            "ambient": " ".join([str(round(60 + 90 * light))] * 3),
            "fog": "true" if look.sky else "false",
            "fog-color": " ".join(str(round(130 * (level / 255) ** 2.2)) for level in sky),
            "fog-max": "0.8",
            "fog-start": "1",
            "fog-end": str(min(look.visibility, 1000)),
        },
    )
    (copy / "scene.xml").unlink()
    ET.ElementTree(scene).write(copy / "scene.xml")


def start_race(session: Session, track: Path, conditions: dict) -> None:
    rng, options = session.rng, _OPTIONS.split()
    session.close()  # the last race saves its settings as it ends
    config = session.home / ".config/supertuxkart/config-0.10/config.xml"
    config.parent.mkdir(parents=True, exist_ok=True)
    distance = rng.uniform(2, 5) if rng.random() < 0.2 else 0.05  # behind the kart, or on it
    config.write_text(_CONFIG.format(distance=distance, fov=rng.integers(42, 62)))
    name = track.name
    if conditions:
        name, tracks = f"restyled_{name}", session.home / "tracks"
        shutil.rmtree(tracks, ignore_errors=True)
        restyle(track, tracks / name, **conditions)
        options.append(f"--trackdir={tracks}/")
    options += ["--screensize={}x{}".format(*session.size), f"--seed={rng.integers(2**30)}"]
    kart = rng.choice(sorted(path.name for path in (track.parents[1] / "karts").iterdir()))
    session.launch(["supertuxkart", f"--track={name}", f"--kart={kart}", *options])
    session.wait_for_scene()


def play(session: Session) -> None:
    tracks, rng = find_tracks(), session.rng
    for name, views in session.tour(list(tracks), least=5):
        conditions = {}
        if rng.random() < RESTYLED_SHARE:
            conditions = dict(zip(("hour", "weather"), random_conditions(rng, 1)[0], strict=True))
        start_race(session, tracks[name], conditions)
        for _ in views:
            session.game.advance(rng.uniform(4, 10), step=0.05)
            session.shoot(f"supertuxkart-{name}", **conditions)


PROFILE = Profile(
    "supertuxkart",
    play,
    programs=("supertuxkart",),
    licence="CC-BY-SA-3.0 and -4.0 mostly; some CC0, CC-BY and GPL",
    settling_frames=0,
)
