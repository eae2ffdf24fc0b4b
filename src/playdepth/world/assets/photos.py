"""Photos as textures."""

import hashlib
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from playdepth.formats.images import read_image
from playdepth.formats.listing import list_files
from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import InputError
from playdepth.world.assets.asset import UnusableError
from playdepth.world.assets.model import side_for
from playdepth.world.textures.bank import NEUTRAL, Texture

_FINEST = 1024


def find_photos(folder: Path) -> list[Path]:
    if not (paths := list(filter(Path.is_file, list_files(folder, recursive=True)))):
        raise InputError(f"{folder} holds no photo. Give a folder of JPEG or PNG files.")
    return paths


def load_photo(path: Path) -> Texture:
    """The square in its middle. That of a large photo is kept on disk, since decoding is slow."""
    stat = path.stat()
    name = hashlib.sha256(ascii((path.absolute(), stat.st_mtime_ns, stat.st_size)).encode())
    kept = cache_folder("photos") / f"{name.hexdigest()[:32]}.npy"
    with suppress(OSError, ValueError, EOFError):
        return Texture.of(np.load(kept))
    try:
        image = read_image(path)
    except InputError as error:
        raise UnusableError("cannot be read as an image") from error
    height, width = image.shape[:2]
    short = min(height, width)
    square = image[(height - short) // 2 :, (width - short) // 2 :][:short, :short]
    side = side_for(short, short, _FINEST)
    blend = cv2.INTER_AREA if short > 2 * side else cv2.INTER_LINEAR
    rgba = cv2.cvtColor(cv2.resize(square, (side, side), interpolation=blend), cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = NEUTRAL
    if short > _FINEST:
        with replacing(kept) as draft:
            np.save(draft, rgba)
    return Texture.of(rgba)
