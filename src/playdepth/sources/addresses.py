"""Telling a file from a camera or a network stream, by how the user wrote it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

_CAMERA = re.compile(r"camera:(?P<device>.+?)(@(?P<size>\d+x\d+))?")
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+)://(.*@)?(?P<place>[^?#]*).*", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Live:
    """A camera or a stream: it runs at its own pace, and has no end."""

    address: str
    """A URL, or a camera's number, device file or name."""
    size: str | None = None
    """The camera mode to ask for, such as 2560x720."""

    @property
    def is_camera(self) -> bool:
        return not _URL.fullmatch(self.address)

    @property
    def stem(self) -> str:
        return "camera" if self.is_camera else "stream"

    def __repr__(self) -> str:
        """Without the password or token that a URL may hold."""
        url = _URL.fullmatch(self.address)
        return f"{url['scheme']}://{url['place']}" if url else f"camera:{self.address}"


type Source = Path | Live


def parse_source(source: str | int | os.PathLike[str] | Live) -> Source:
    """`camera:0`, `camera:0@2560x720`, `0`, `/dev/video0` and URLs are live. The rest are paths."""
    if isinstance(source, Live):
        return source
    text = str(source) if isinstance(source, int) else os.fspath(source)
    if _URL.fullmatch(text) or text.startswith(("/dev/video", "/dev/v4l/")):
        return Live(text)
    if isinstance(source, int) or (isinstance(source, str) and not os.path.lexists(text)):
        if camera := _CAMERA.fullmatch(text):
            return Live(camera["device"], camera["size"])
        if text.isdecimal():
            return Live(text)
    return Path(text)
