"""What capturing costs a game, and how fast the profiles collect frames.

python -m benchmarks.capture             frame rates with and without capture
python -m benchmarks.capture --profiles  kept frames a minute, for every installed game
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable

from benchmarks.tables import print_table
from playdepth.capture import Profile, Session, record
from playdepth.capture.profiles import GAMES, minetest, openarena
from playdepth.capture.wire import Mode
from playdepth.runtime.errors import InputError

VIEWS, FRAMES = 5, 40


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
    if count := parser.parse_known_args()[0].profiles:
        print_table(("game", "kept a minute", f"dropped for {count} kept"), profile_rows(count))
    else:
        headings = "game", "alone, fps", "every frame stored, fps", "share kept", "worst view"
        print_table(headings, frame_rate_rows())


if __name__ == "__main__":
    main()
