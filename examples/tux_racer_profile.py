"""A profile of your own: playdepth capture examples/tux_racer_profile.py -o data/tux

It needs Extreme Tux Racer and xdotool.
"""

from playdepth.capture import Profile, Session


def play(session: Session) -> None:
    while True:
        game = session.launch(["etr"])
        for _ in range(4):  # through the menus, into the first course
            game.advance(2)
            game.press("Return")
        session.wait_for_scene()
        for _ in range(30):
            game.press(session.rng.choice(["Left", "Right", "Up"]), seconds=0.3)
            game.advance(0.7)
            session.shoot("first course")


PROFILE = Profile("tux racer", play, programs=("etr",), licence="GPL-2.0-or-later")
