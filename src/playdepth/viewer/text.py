"""Messages as the page shows them."""

import html
import re
from collections.abc import Iterable

ERROR = "color: #ff8787"

# The library words its advice for programs and the command line.
_KEYWORD_ADVICE = {"Set it with fov.": "Set it with Field of view."}
_CONTROLS = {
    "--fov": "Field of view",
    "--model": "Model",
    "--calib": "Calibration",
    "--focal": "Known distance",
    "--baseline": "Known distance",
    "--min-confidence": "Least confidence",
}


def for_the_page(message: str) -> str:
    """A message that names the page's own controls, or says where its options are to be found."""
    for advice, ours in _KEYWORD_ADVICE.items():
        message = message.replace(advice, ours)
    options = dict.fromkeys(re.findall(r"(?<= )--[a-z][a-z-]+", message))
    if controls := {_CONTROLS[option]: None for option in options if option in _CONTROLS}:
        message += f" On this page, use {' or '.join(controls)}."
    if others := [option for option in options if option not in _CONTROLS]:
        message += f" This page has no {' or '.join(others)}: that is for the command line."
    return message


def paragraphs(lines: Iterable[str], style: str = "") -> str:
    """Lines as HTML. They hold file names, so all of it is escaped."""
    text = "".join(f'<p style="margin: 0 0 0.4em">{html.escape(line)}</p>' for line in lines)
    layout = "padding: 0.3em 0.8em; font-size: 0.85em; overflow-wrap: anywhere"
    return f'<div role="status" style="{layout}; {style}">{text}</div>' if text else ""
