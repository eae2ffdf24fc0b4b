"""Red Eclipse: the game's own television camera watches bots play, on many maps."""

import numpy as np

from playdepth.capture import Profile, Session
from playdepth.capture.game import find_data
from playdepth.formats.images import read_image
from playdepth.runtime.atomic import replacing

_SETTINGS = (
    "name camera; showhud 0; showconsole 0; showloadoutmenu 0; maxfps 0; menufps 0; "
    "sv_timelimit 0; sv_botbalance 4; specmode 1; spectvmintime 1000; spectvtime 2500; "
    "spectvmaxtime 3000; spectvfirstperson 0; spectvfollow -1; "
    "aboveheadblend 0; aboveheadnames 0; aboveheadteam 0; aboveheadstatus 0; aboveheadicons 0; "
    "aboveheadinventory 0; playerhint 0; showentdescs 0; haloitemblend 0; bloodscale 0; "
    "maxtexsize 512; envmapsize 5; waterreflect 0; glare 0"
)
# The game has no console on standard input, so it keeps reading a file of commands.
_POLL = "poll = [exec orders.cfg; sleep 100 [poll]]; poll"


class Console:
    def __init__(self, session: Session) -> None:
        self._session, self._orders = session, 0
        self.run("", wait=False)

    def run(self, commands: str, *, wait: bool = True) -> None:
        self._orders += 1
        once = f"if (!= (getalias order) {self._orders}) [order = {self._orders}; {commands}]\n"
        with replacing(self._session.home / "orders.cfg") as draft:
            draft.write_text(once)
        if wait:
            self._session.game.advance(1, step=0.1)


def well_lit_maps() -> list[str]:
    """About half of the maps are set at night, as their previews show."""
    previews = sorted(find_data("redeclipse", "data/maps").glob("*.png"))
    bright = [path for path in previews if np.median(read_image(path).max(axis=2)) >= 50]
    return [path.stem for path in bright if path.with_suffix(".mpz").exists()]


def play(session: Session) -> None:
    console, rng = Console(session), session.rng
    window = "-dw{} -dh{} -df0 -ss0".format(*session.size).split()
    game = session.launch(["redeclipse", f"-h{session.home}", *window, f"-x{_SETTINGS}; {_POLL}"])
    for name, views in session.tour(well_lit_maps(), least=8):
        console.run(f"mode 2 0; map {name}")
        session.wait_for_scene()
        console.run("spectator 0")
        console.run("spectator 1; specmode 1; cleargui")
        for _ in views:
            console.run(f"specfov {rng.uniform(70, 100):.0f}")
            game.advance(rng.uniform(2, 4), step=0.1)
            session.shoot(f"redeclipse-{name}")


PROFILE = Profile(
    "redeclipse",
    play,
    programs=("redeclipse",),
    licence="CC-BY-SA-3.0 mostly",
    settling_frames=2,
)
