"""What the benchmarks share: where the real data lies, a timer, and how a table is printed."""

import os
import timeit
from pathlib import Path

DATA = Path(os.environ.get("PLAYDEPTH_DATA") or Path(__file__).resolve().parents[2] / "shared/data")


def milliseconds(work):
    """The best of three runs, which leaves out compiling and cold caches."""
    return 1000 * min(timeit.repeat(work, number=1, repeat=3))


def print_table(headings, rows):
    """A Markdown table, each row as soon as it is measured."""
    print(_line(headings), _line(["---"] * len(headings)), sep="\n")
    for row in rows:
        print(_line(row), flush=True)
    print()


def _line(cells):
    return "| " + " | ".join(map(str, cells)) + " |"
