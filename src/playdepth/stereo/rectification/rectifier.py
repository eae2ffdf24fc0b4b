"""The rectification stage, which remembers a camera from one frame to the next."""

from playdepth.stereo.rectification.alignment import Alignment


class Rectifier:
    """Holds the rectification maps and any repair, so that neither is worked out again."""

    def __init__(self) -> None:
        self.alignment: Alignment | None = None
