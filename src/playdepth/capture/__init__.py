"""Colour and depth from running games, and from other tools' dumps."""

from playdepth.capture.game import Game
from playdepth.capture.profile import Profile
from playdepth.capture.recording import Report, record
from playdepth.capture.session import Session

__all__ = ["Game", "Profile", "Report", "Session", "record"]
