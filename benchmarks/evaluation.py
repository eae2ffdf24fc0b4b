"""`evaluate`, beside the model's `predict` alone on the same frames."""

from functools import partial

import playdepth
from benchmarks.frames import SIZES, size_headings, street
from benchmarks.tables import milliseconds, print_table

FRAMES = 2


def times(model, sample):
    views = (sample.left, sample.right, sample.rig) if model.views == 2 else (sample.left,)
    whole = milliseconds(partial(playdepth.evaluate, model, [sample] * FRAMES)) / FRAMES
    return f"{whole:.0f}", f"{milliseconds(partial(model.predict, *views)):.0f}"


def main():
    rows = (
        [f"`{model.name}`", *(cell for size in SIZES for cell in times(model, street(*size)))]
        for model in map(playdepth.load, ("sgm", "refined", "dino"))
    )
    print_table(["ms a frame", *size_headings("`predict` alone")], rows)


if __name__ == "__main__":
    main()
