"""What the viewer does before a browser can draw, beside `predict` and `points` alone."""

import tempfile
from functools import partial
from pathlib import Path

import playdepth
from benchmarks.frames import SIZES, size_headings, street
from benchmarks.tables import milliseconds, print_table
from playdepth.datasets import DatasetWriter
from playdepth.formats.images import write_image
from playdepth.viewer import clouds
from playdepth.viewer.canvas import Canvas
from playdepth.viewer.server import LocalServer
from playdepth.viewer.subject import Subject


def show(canvas, inputs, rig):
    subject = Subject(inputs, rig)
    result = clouds.show(subject, "sgm", None, 0).clouds["prediction"].result
    canvas.look_at(result)
    canvas.draw(result, None)
    subject.close()


def times(canvas, sample, folder):
    model, pair = playdepth.load("sgm"), [folder / "left.png", folder / "right.png"]
    write_image(pair[0], sample.left)
    write_image(pair[1], sample.right)
    with DatasetWriter(folder / "set") as writer:
        writer.append(sample)
    dataset, result = playdepth.open_dataset(folder / "set"), model.predict(*pair, sample.rig)

    def predict_frame():
        frame = dataset[0]
        model.predict(frame.left, frame.right, frame.rig).points()

    jobs = {
        "open a pair": (
            partial(show, canvas, pair, sample.rig),
            lambda: model.predict(*pair, sample.rig).points(),
        ),
        "show a dataset's frame": (partial(show, canvas, [folder / "set"], None), predict_frame),
        "move the confidence slider": (partial(canvas.draw, result, 0.7), result.points),
    }
    return {name: [f"{milliseconds(work):.0f}" for work in both] for name, both in jobs.items()}


def main():
    server, rows = LocalServer(8080, print), {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, cells in times(Canvas(server), street(*size), Path(folder)).items():
                rows.setdefault(name, [name]).extend(cells)
    print_table(["ms, with `sgm`", *size_headings("floor")], rows.values())
    server.stop()


if __name__ == "__main__":
    main()
