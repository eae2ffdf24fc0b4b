"""What the benchmarks share: where the real data lies, and how a table is printed."""

import os
from pathlib import Path

DATA = Path(os.environ.get("PLAYDEPTH_DATA") or Path(__file__).resolve().parents[2] / "shared/data")


def print_table(headings, rows):
    """A Markdown table, each row as soon as it is measured."""
    print(_line(headings), _line(["---"] * len(headings)), sep="\n")
    for row in rows:
        print(_line(row), flush=True)
    print()


def _line(cells):
    return "| " + " | ".join(map(str, cells)) + " |"
