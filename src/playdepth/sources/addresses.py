"""Telling a file from a camera or a network stream, by how the user wrote it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

_CAMERA = re.compile(r"camera:(?P<device>.+?)(@(?P<size>\d+x\d+))?")
# One slash is enough: a mistyped URL, or one that has been through `Path`, holds secrets too.
_URL = re.compile(r"(?!camera:)(?P<scheme>[a-z][a-z0-9+]+):/+(?P<rest>.*)", re.I | re.DOTALL)
# A password may hold "/" and a path "@". Where both are possible, no host is matched.
_HOST = re.compile(r"([^/?#]*@)?(?P<host>([\w.-]+|\[[\w:.%]+\])(:\d+)?)([/?#][^@]*)?")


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
        """Of a URL, only the scheme and the host: cameras put secrets in every other part."""
        if not (url := _URL.fullmatch(self.address)):
            return f"camera:{self.address}"
        place = _HOST.fullmatch(url["rest"])
        return f"{url['scheme']}://{place['host'] if place else '...'}"


type Address = Path | Live


def parse_address(address: str | int | os.PathLike[str] | Live) -> Address:
    """`camera:0`, `camera:0@2560x720`, `0`, `/dev/video0` and URLs are live. The rest are paths."""
    if isinstance(address, Live):
        return address
    text = str(address) if isinstance(address, int) else os.fspath(address)
    if isinstance(address, int) or text.startswith(("/dev/video", "/dev/v4l/")):
        return Live(text)
    if os.path.lexists(text):
        return Path(text)
    if _URL.fullmatch(url := text.strip(" \t\r\n'\"")):
        return Live(url)
    if isinstance(address, str) and (camera := _CAMERA.fullmatch(text)):
        return Live(camera["device"], camera["size"])
    return Live(text) if isinstance(address, str) and text.isdecimal() else Path(text)
