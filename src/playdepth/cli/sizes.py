"""The --size option."""

import re

from playdepth.runtime.errors import InputError


def parse_size(text: str) -> tuple[int, int]:
    """(width, height) from text such as 512x384."""
    if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text.strip())):
        raise InputError(f"--size is {text!r}. Give WIDTHxHEIGHT, such as 512x384.")
    return int(match[1]), int(match[2])
