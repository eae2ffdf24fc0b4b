"""The study's scores as Markdown. A cell is the seeds' mean, plus or minus half their range."""

from collections.abc import Mapping, Sequence

from benchmarks.study.jobs import CONDITIONS, Job, Study
from benchmarks.tables import print_table

_REPORT = ["AbsRel", "SqRel", "RMSE", "RMSE-log", "identical views", "random dots"]

# Title: its columns, and its rows as label: arm.
_SINGLE_IMAGE: dict[str, tuple[list[str], dict[str, str]]] = {
    "Targets": (
        ["fitted AbsRel", "WHDR", "NYU WHDR"],
        {"log": "baseline", "standardised": "standardized", "equalised": "equalized"},
    ),
    "Design": (
        ["AbsRel", "RMSE-SI", "boundary-F", "ripple", "NYU AbsRel"],
        {
            "baseline": "baseline",
            "no gradient term": "no-gradient",
            "gradient term of weight 2": "more-gradient",
            "batch norm": "batch-norm",
            "bilinear upsampling": "bilinear",
            "transposed convolution": "transposed",
            "raw input": "raw-input",
            "blur augmentation": "blurred",
            "U-Net": "unet",
            "DeepLab-style": "deeplab",
        },
    ),
    "Changed test images": (
        ["tinted AbsRel", "blurred AbsRel"],
        {"baseline": "baseline", "raw input": "raw-input", "blur augmentation": "blurred"},
    ),
    "Training frames": (
        [f"{condition} AbsRel" for condition in CONDITIONS],
        {"daylight only": "daylight", "relit": "relit"},
    ),
    "Network": (
        ["leak", "signed leak"],
        {
            "baseline": "baseline",
            "raw input": "raw-input",
            "U-Net": "unet",
            "DeepLab-style": "deeplab",
        },
    ),
}


def print_tables(study: Study, seeds: Sequence[int]) -> None:
    def row(arm: str, columns: Sequence[str], prefix: str = "", once: bool = False) -> list[str]:
        runs = [study.scores(Job(arm, seed)) for seed in ([0] if once else seeds)]
        return [_cell([run.get(prefix + column) for run in runs]) for column in columns]

    streets = {
        f"{stage}, {label}": row(arm, _REPORT, f"{stage} ")
        for arm, label in (("whole-pairs", "no crops"), ("cropped-pairs", "crops"))
        for stage in ("coarse", "refined")
    }
    streets |= {f"`{name}`": row(name, _REPORT, once=True) for name in ("ssd", "sgm")}
    _print("Streets", _REPORT, streets | {"constant map": row("constant", _REPORT, once=True)})
    for title, (columns, arms) in _SINGLE_IMAGE.items():
        rows = {label: row(arm, columns) for label, arm in arms.items()}
        rows["constant map"] = row(next(iter(arms.values())), columns, "constant ", once=True)
        _print(title, columns, rows)


def _cell(scores: Sequence[float | None]) -> str:
    known = [score for score in scores if score is not None]
    if not known:
        return ""
    mean, spread = sum(known) / len(known), (max(known) - min(known)) / 2
    digits = 3 if abs(mean) < 1 else 2 if abs(mean) < 10 else 1
    return f"{mean:.{digits}f}" + (f" ± {spread:.{digits}f}" if len(known) > 1 else "")


def _print(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    print_table([title, *columns], ([label, *cells] for label, cells in rows.items()))
