"""`playdepth calibrate`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from playdepth.runtime.errors import InputError

if TYPE_CHECKING:
    from playdepth.stereo.calibration.boards import Chessboard
    from playdepth.stereo.calibration.calibrate import Calibration

_PICTURE = ".check.png"
_PRINTED_SQUARE = "25mm"
_PRINTED_CORNERS = "9x6"


def command(
    left: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of shots: the left camera's, both cameras' (left01.png, right01.png), "
            "or side-by-side frames."
        ),
    ] = None,
    right: Annotated[Path | None, typer.Argument(help="The right camera's folder.")] = None,
    square: Annotated[
        str | None, typer.Option(help="The side of a square as measured, such as 25mm or 1in.")
    ] = None,
    corners: Annotated[
        str | None, typer.Option(help="A chessboard's inner corners, such as 9x6. Found if absent.")
    ] = None,
    charuco: Annotated[
        str | None, typer.Option(help="A ChArUco board's squares, such as 10x7.")
    ] = None,
    fisheye: Annotated[
        bool, typer.Option("--fisheye", help="For lenses wider than about 110 degrees.")
    ] = False,
    over_under: Annotated[
        bool, typer.Option("--over-under", help="Each frame has the left view on top.")
    ] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The rig file. Its picture goes beside it.")
    ] = Path("rig.yaml"),
    format: Annotated[
        Literal["playdepth", "ros", "kalibr"] | None,
        typer.Option(
            help="The rig's format. By default a folder or left.yaml means ros, and camchain.yaml "
            "kalibr."
        ),
    ] = None,
    print_board: Annotated[
        Path | None, typer.Option(help="Write a board to print (.pdf or .png), and stop.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Turn shots of a chessboard or a ChArUco board into a rig file."""
    from playdepth.cli.progress import progress_bar
    from playdepth.formats.images import write_image
    from playdepth.formats.pairs import Layout
    from playdepth.geometry.rig_files import format_for
    from playdepth.runtime.atomic import drafting
    from playdepth.runtime.ownership import Claim
    from playdepth.stereo.calibration.calibrate import calibrate
    from playdepth.stereo.calibration.picture import draw_calibration
    from playdepth.stereo.calibration.shots import list_shots

    if corners and charuco:
        raise InputError("A board is either a chessboard or ChArUco. Drop --corners or --charuco.")
    if print_board and not left:
        _print_board(print_board, _board(square or _PRINTED_SQUARE, corners, charuco), as_json)
        return
    if not left or not square or print_board:
        raise InputError(
            "Give the shots and the size of a square (playdepth calibrate left/ right/ --square "
            "25mm), or no shots and --print-board board.pdf."
        )
    written_as = format_for(output, format)
    board = _board(square, corners, charuco) if corners or charuco else _metres(square)
    is_folder = output.is_dir() or not output.suffix
    folder, name = (output, "rig") if is_folder else (output.parent, output.stem)
    shots = list_shots(left, right, Layout.OVER_UNDER if over_under else None)
    shots = [shot for shot in shots if not shot.left.name.endswith(_PICTURE)]
    with progress_bar("Finding the board") as show:
        calibration = calibrate(
            shots, board, fisheye=fisheye, k3=written_as != "kalibr", progress=show
        )
    with drafting(folder) as draft:
        calibration.rig.save(draft if is_folder else draft / output.name, written_as)
        write_image(draft / f"{name}{_PICTURE}", draw_calibration(calibration))
        owner = "calibrate", [each.resolve().as_posix() for each in (left, right) if each]
        published = Claim(folder, name, owner).publish(draft)
    (picture,) = (path for path in published.paths if path.name.endswith(_PICTURE))
    files = [str(path) for path in published.paths if path != picture]
    if as_json:
        paths = {"rig": files[0], "files": files, "picture": str(picture)}
        print(json.dumps(paths | calibration.as_dict()))
    else:
        print(_report(calibration))
        if published.name != name:
            print(f"note: {output} holds another calibration or an edited one, and was left alone.")
        print(f"Wrote {' and '.join(files)}. Look at {picture} to check it.")


def _print_board(path: Path, board: Chessboard, as_json: bool) -> None:
    from playdepth.stereo.calibration.boards import write_board

    write_board(path, board)
    if as_json:
        print(json.dumps({"file": str(path), "board": str(board), "square": board.square}))
    else:
        print(f"Wrote {path}: a {board}, {board.square * 1000:g} mm a square.")
        print("Print it at 100%, glue it to something flat, and measure the squares.")


def _report(calibration: Calibration) -> str:
    rig, used = calibration.rig, len(calibration.used)
    return "\n".join(
        [
            f"Used {used} of {used + len(calibration.dropped)} shots of a {calibration.board}.",
            *(f"  dropped {name}: {why}" for name, why in calibration.dropped.items()),
            f"Row error     {calibration.row_error:.2f} px RMS",
            f"Reprojection  {calibration.reprojection_error:.2f} px RMS",
            f"Coverage      {calibration.coverage:.0%} of the image",
            f"Baseline      {rig.baseline * 1000:.1f} mm",
            f"Focal length  {rig.left.fx:.1f} px at {rig.left.width}x{rig.left.height}",
            *(f"note: {note}" for note in calibration.notes),
        ]
    )


def _board(square: str, corners: str | None, charuco: str | None) -> Chessboard:
    from playdepth.stereo.calibration.boards import Charuco, Chessboard

    text = charuco or corners or _PRINTED_CORNERS
    if not (size := re.fullmatch(r"\s*(\d{1,6})\s*[xX,]\s*(\d{1,6})\s*", text)):
        raise InputError(f"{text!r} is not a board's size. Write columns x rows, such as 9x6.")
    columns, rows = map(int, size.groups())
    if charuco:
        return Charuco(columns - 1, rows - 1, _metres(square))
    return Chessboard(columns, rows, _metres(square))


def _metres(length: str) -> float:
    from playdepth.formats.calibration.fields import METRES

    parts = re.fullmatch(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(METRES)})?\s*", length.lower())
    # A bare 0.025 can only be metres, but a bare 2.5 or 25 could be anything.
    if not parts or not float(parts[1]) or (not parts[2] and float(parts[1]) >= 0.5):
        raise InputError(f"--square {length} is not a length. Write it like 24.5mm, 3cm or 1in.")
    return float(parts[1]) * METRES[parts[2] or "m"]
