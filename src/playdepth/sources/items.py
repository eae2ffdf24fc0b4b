"""What a command's arguments ask for, as items that each have an output name."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from playdepth.formats.listing import natural_key
from playdepth.formats.timestamps import is_image_folder
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import Address, Live, parse_address
from playdepth.sources.folders import list_inputs
from playdepth.sources.image_sequence import ImageSequence
from playdepth.sources.interface import Source
from playdepth.sources.kinds import SUFFIXES, Still, kind_of
from playdepth.sources.pairing import match_listings, match_sides


@dataclass(frozen=True, slots=True)
class Item:
    """One image, pair, sequence or camera."""

    kind: type[Source]
    addresses: tuple[Address, ...]
    name: Path
    """Under the output folder; each output adds `.layer.ext` to it."""
    problem: str | None = None
    """Why it cannot be done, where that shows before any file is read."""

    def anchored(self) -> Item:
        """With absolute paths, for a worker that runs in another folder."""
        paths = (path.absolute() if isinstance(path, Path) else path for path in self.addresses)
        return replace(self, addresses=tuple(paths))


def mono_items(arguments: Sequence[str], output: Path, *, sequence: bool = False) -> list[Item]:
    """With `sequence`, each folder is one item, and so are several images together."""
    addresses = [parse_address(argument) for argument in arguments]
    paths = [address for address in addresses if isinstance(address, Path)]
    if len(paths) < len(addresses):
        if len(addresses) > 1:
            raise InputError("A camera or stream never ends, so give it as the only input.")
        return [_item(addresses)]
    if sequence and len(paths) > 1 and all(kind_of([path]) is Still for path in paths):
        frames = tuple(sorted(paths, key=natural_key))
        return [Item(ImageSequence, frames, Path(ImageSequence.stem(frames[0])))]
    searched = {path for path in paths if is_searched(path, sequence=sequence)}
    root = _common_folder([path if path in searched else _absolute(path).parent for path in paths])
    inputs: dict[Path, Path] = {}
    for path in paths:
        for each in list_inputs(path, SUFFIXES, output=output) if path in searched else [path]:
            inputs.setdefault(_absolute(each), each)
    return _named([_item([each], full.parent.relative_to(root)) for full, each in inputs.items()])


def stereo_items(arguments: Sequence[str], output: Path, *, sequence: bool = False) -> list[Item]:
    """`arguments` are a left and a right input, or one that holds both views."""
    addresses = [parse_address(argument) for argument in arguments]
    folders = [a for a in addresses if isinstance(a, Path) and is_searched(a, sequence=sequence)]
    if not folders:
        return [_item(addresses)]
    left, right = addresses[0], addresses[-1]
    if len(folders) < len(addresses):
        raise InputError(f"Of {left} and {right}, only one is a folder. Give two of a kind.")
    root, listings = folders[0], [list_inputs(each, SUFFIXES, output=output) for each in folders]
    if len(folders) == 2:
        pairing = match_listings(root, listings[0], folders[1], listings[1])
        if not pairing.pairs:
            raise InputError(
                f"No file in {left} has the same name as one in {right}. Name both views alike."
            )
    elif not (pairing := match_sides(root, listings[0])).pairs:
        return _named([_item([file], file.parent.relative_to(root)) for file in listings[0]])
    items = _named([_item(pair, pair[0].parent.relative_to(root)) for pair in pairing.pairs])
    for path in sorted(pairing.unmatched, key=natural_key):
        problem = f"{path} has no partner in the other view. Name both views alike."
        items.append(Item(Still, (path,), Path(path.stem), problem))
    return items


def is_searched(address: Address, *, sequence: bool) -> bool:
    """Whether it is a folder of separate inputs. A source may claim a folder as one input."""
    if sequence or isinstance(address, Live) or not address.is_dir():
        return False
    return kind_of([address]) is ImageSequence or is_image_folder(address)


def _item(addresses: Sequence[Address], subfolder: Path = Path()) -> Item:
    try:
        kind, problem = kind_of(addresses), None
    except InputError as error:
        kind, problem = Still, str(error)
    return Item(kind, tuple(addresses), subfolder / kind.stem(addresses[0]), problem)


def _named(items: list[Item]) -> list[Item]:
    """Files whose names differ only in their suffix keep it."""
    names = Counter(str(item.name).casefold() for item in items)
    for index, item in enumerate(items):
        first = item.addresses[0]
        if names[str(item.name).casefold()] > 1 and isinstance(first, Path) and first.is_file():
            items[index] = replace(item, name=item.name.with_name(first.name))
    return items


def _absolute(path: Path) -> Path:
    """Without `..`, but with links kept: outputs are named as the user named the inputs."""
    return Path(os.path.normpath(path.absolute()))


def _common_folder(folders: Sequence[Path]) -> Path:
    try:
        return Path(os.path.commonpath([_absolute(folder) for folder in folders]))
    except ValueError:
        raise InputError(
            "The inputs are on different drives. Give one drive's at a time."
        ) from None
