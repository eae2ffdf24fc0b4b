"""What capturing costs a game, and how fast the profiles collect frames.

python -m benchmarks.capture             frame rates with and without capture
python -m benchmarks.capture --hold      what a stored frame costs the game's thread, in each API
python -m benchmarks.capture --profiles  kept frames a minute, for every installed game
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from playdepth.capture import Profile, Session, record
from playdepth.capture.processes import Supervised, virtual_display
from playdepth.capture.profiles import GAMES, minetest, openarena
from playdepth.capture.wire import Mode
from playdepth.runtime.errors import InputError
from tests.capture.programs import room
from tests.capture.programs.vulkan_room import build_vulkan_room

VIEWS, FRAMES = 5, 40
CAP, CAPPED_FRAMES, WARM_UP, DRAWS = 60, 300, 60, 200


def minetest_views(session: Session) -> Callable[[], None]:
    operator = minetest.Operator(session)
    operator.travel()
    operator.set_light(12, "sunny")
    return operator.look_around


def openarena_views(session: Session) -> Callable[[], None]:
    places = openarena.standing_places(openarena.find_maps()["oa_dm4"], "oa_dm4")
    openarena.launch(session)
    openarena.load_map(session, "oa_dm4")
    return lambda: openarena.look_around(session, places)


def frame_rates(start: Callable[[Session], Callable[[], None]]) -> list[tuple[float, float]]:
    """For each view, the frames a second that are shown alone, and stored when capturing."""
    rates = []

    def rate(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return FRAMES / (time.perf_counter() - began)

    def play(session: Session) -> None:
        def alone() -> None:
            for _ in range(FRAMES):
                session.game.frame(Mode.PLAY, None)

        next_view = start(session)
        for _ in range(VIEWS):
            next_view()
            session.watch(frames=2)  # compiles the view's shaders
            before, capturing, after = map(rate, (alone, lambda: session.watch(FRAMES), alone))
            rates.append(((before + after) / 2, capturing))

    with tempfile.TemporaryDirectory() as folder:
        # A still camera repeats itself, so nothing may be dropped. Every check still runs.
        record(Profile("benchmark", play), folder, interval=0, checks=False, headless=True)
    return rates


def frame_rate_rows():
    for name, start in (("Minetest", minetest_views), ("OpenArena", openarena_views)):
        rates = frame_rates(start)
        alone, capturing = map(statistics.harmonic_mean, zip(*rates, strict=True))
        worst = min(stored / shown for shown, stored in rates)
        yield name, f"{alone:.1f}", f"{capturing:.1f}", f"{capturing / alone:.0%}", f"{worst:.0%}"


def timed_run(command: list[str], *, captured: bool) -> tuple[float, float, float, int]:
    """A frame's median CPU and wall milliseconds, the frames a second, and the frames stored."""
    with tempfile.TemporaryDirectory() as name:
        folder, stored = Path(name), 0
        logged = ["sh", "-c", '"$@" >"$0"', f"{folder}/times", *command]
        if captured:
            stored = record(logged, folder / "out", interval=0, checks=False, headless=True).frames
        else:
            with virtual_display((1920, 1080), folder) as display:
                game = Supervised(logged, folder / "log", environment=display, offline=True)
                with closing(game):
                    game.process.wait()
        start, end, cpu = np.loadtxt(folder / "times")[WARM_UP:].T
    rate = 1 / np.diff(start).mean()
    return 1000 * np.median(np.diff(cpu)), 1000 * np.median(end - start), rate, stored


def hold_rows():
    """The tests' room at 640x360 and a cap. OpenGL's driver copies on the game's thread."""
    with tempfile.TemporaryDirectory() as folder:
        vulkan = f"block width=640 fps={CAP} frames={CAPPED_FRAMES} draws={DRAWS} timed".split()
        vulkan.insert(0, build_vulkan_room(Path(folder)))
        opengl = f"forward --size 640 360 --fps {CAP} --frames {CAPPED_FRAMES} --draws {DRAWS}"
        opengl = [sys.executable, room.__file__, *opengl.split(), "--by-frame", "--timed"]
        for api, command, copying in (("OpenGL", opengl, ["--read"]), ("Vulkan", vulkan, [])):
            alone = timed_run(command, captured=False)
            copied = timed_run(command + copying, captured=False) if copying else alone
            cpu, wall, rate, stored = timed_run(command, captured=True)
            costs = f"{cpu - copied[0]:.2f}", f"{cpu - alone[0]:.2f}", f"{wall - alone[1]:.2f}"
            yield api, *costs, f"{alone[2]:.1f}", f"{rate / alone[2]:.0%}", stored


def profile_rows(count):
    for game in GAMES:
        with tempfile.TemporaryDirectory() as folder:
            try:
                report = record(game, folder, count=count, headless=True)
            except InputError:
                continue  # not installed
        yield game, f"{60 * report.frames / report.seconds:.0f}", sum(report.dropped.values())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--profiles", type=int, nargs="?", const=40, metavar="FRAMES")
    parser.add_argument("--hold", action="store_true")
    options = parser.parse_known_args()[0]
    if options.hold:
        costs = "hook, CPU ms", "with the driver's copy, CPU ms", "with the driver's copy, wall ms"
        headings = "API", *costs, "alone, fps", "share kept", f"stored of {CAPPED_FRAMES}"
        print_table(headings, hold_rows())
    elif count := options.profiles:
        print_table(("game", "kept a minute", f"dropped for {count} kept"), profile_rows(count))
    else:
        headings = "game", "alone, fps", "every frame stored, fps", "share kept", "worst view"
        print_table(headings, frame_rate_rows())


if __name__ == "__main__":
    main()
