"""The inputs in a folder."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from playdepth.formats.listing import list_files
from playdepth.runtime.errors import InputError
from playdepth.runtime.ownership import outputs_in


def list_inputs(
    folder: Path, suffixes: Collection[str], *, recursive: bool = True, output: Path | None = None
) -> list[Path]:
    """Its files in natural order, without those in `output` where that is one of its subfolders.

    What earlier runs wrote is left out too, unless the folder holds nothing else.
    """
    files = list_files(folder, suffixes, recursive=recursive)
    if output and folder.resolve() in output.resolve().parents:
        inner = folder / output.resolve().relative_to(folder.resolve())
        files = [file for file in files if not file.is_relative_to(inner)]
    if not files:
        wanted = "images or videos" if recursive else "frames"
        raise InputError(f"{folder} holds no {wanted}. Check the path.")
    published = cache(outputs_in)

    def is_output(file: Path) -> bool:
        parent = file.parent
        in_frames = parent != folder and parent.name in published(parent.parent)
        return in_frames or file.name in published(parent)

    return [file for file in files if not is_output(file)] or files
