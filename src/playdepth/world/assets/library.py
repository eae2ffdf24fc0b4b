"""All the models and photos that a dataset may use, and those that one scene does."""

import hashlib
import logging
import math
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from playdepth.runtime.errors import InputError
from playdepth.world.assets.asset import KINDS, Asset, UnusableError
from playdepth.world.assets.folder import find_models, stated_licence
from playdepth.world.assets.model import Model, load_model
from playdepth.world.assets.packs import PACKS, find_pack
from playdepth.world.assets.photos import find_photos, load_photo
from playdepth.world.textures.bank import Texture

_DIFFERENT = {"prop": 10, "belonging": 5, "building": 5, "vehicle": 3, "tree": 3, "fixture": 3}
"""How many different models of a kind a scene has at most; 2 for the kinds not named."""
_SCENE_BYTES = 70_000_000
"""Once a scene's models take this much, it gets no new ones."""


class Library:
    """Files are read when a scene first needs them. One that is unusable is named once."""

    def __init__(
        self, packs: tuple[str, ...], assets: tuple[str, ...], textures: tuple[str, ...]
    ) -> None:
        self.credits: list[dict[str, Any]] = []
        """What a dataset records of each source. It holds no paths."""
        self.sources: dict[str, list[list[Asset]]] = defaultdict(list)
        """For each kind, the assets of each source that has any."""
        self._folders: dict[Path, list[Asset]] = {}
        self.photos: list[Path] = []
        self._unusable: set[object] = set()
        self._loaded: WeakValueDictionary[object, Any] = WeakValueDictionary()
        for name in packs:
            self._add_models(find_pack(name), pack=name, credit=PACKS[name].credit)
        for folder in map(_existing, assets):
            self._folders[folder] = models = find_models(folder)
            self._add_models(models, assets=folder.resolve().name)
        for folder in map(_existing, textures):
            self.photos += (photos := find_photos(folder))
            files = [(path.relative_to(folder).as_posix(), path.stat().st_size) for path in photos]
            self._credit(files, {stated_licence(folder)}, textures=folder.resolve().name)

    def _add_models(self, assets: list[Asset], /, **source: str) -> None:
        for kind in KINDS:
            if of_kind := [asset for asset in assets if asset.kind == kind]:
                self.sources[kind].append(of_kind)
        files = [(asset.name, asset.kind, asset.size, asset.bytes) for asset in assets]
        self._credit(files, {asset.licence for asset in assets}, **source)

    def _credit(self, files: list[Any], licences: set[str], **source: str) -> None:
        digest = hashlib.sha256(ascii(files).encode()).hexdigest()[:12]
        facts = {"licences": sorted(licences), "files": len(files), "digest": digest}
        self.credits.append(source | facts)

    def check(self) -> None:
        """Read every model in the user's folders, and refuse a folder with nothing to use."""
        for folder, assets in self._folders.items():
            if not sum(self.model(asset) is not None for asset in assets):
                raise InputError(f"No model in {folder} can be used. Mend or replace those named.")
        if self.photos and not any(map(self.photo, self.photos)):
            raise InputError("No photo can be used. Mend or replace those named.")

    def model(self, asset: Asset) -> Model | None:
        return self._load(asset.name, asset.stamp, lambda: load_model(asset))

    def photo(self, path: Path) -> Texture | None:
        return self._load(str(path), path, lambda: load_photo(path))

    def _load(self, name: str, key: object, read: Callable[[], Any]) -> Any:
        """Shared for as long as any scene holds it."""
        if (loaded := self._loaded.get(key)) or key in self._unusable:
            return loaded
        try:
            self._loaded[key] = loaded = read()
        except UnusableError as error:
            self._unusable.add(key)
            logging.getLogger(__name__).warning("Skipped %s: it %s.", name, error)
        return loaded


open_library = lru_cache(4)(Library)


def _existing(folder: str) -> Path:
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder. Check the path.")
    return Path(folder)


class Pick(NamedTuple):
    """A model at its size in life."""

    kind: str
    model: Model
    scale: tuple[float, float, float]

    @property
    def size(self) -> tuple[float, float, float]:
        x, y, z = (2 * self.model.shape.bounds[3:] * self.scale).tolist()
        return x, y, z


class Stock:
    """One scene's models. A few of each kind serve it, which bounds its time and memory."""

    def __init__(self, library: Library | None = None) -> None:
        self._library = library
        self._picks: dict[str, list[Pick | None]] = defaultdict(list)
        self._bytes = 0

    def pick(self, kind: str, rng: Random, chance: float = 1.0) -> Pick | None:
        """With this `chance`, a model of the kind, if there are any."""
        if not self._library or not self._library.sources.get(kind) or rng.random() >= chance:
            return None
        picks = self._picks[kind]
        if len(picks) >= _DIFFERENT.get(kind, 2) or self._bytes > _SCENE_BYTES:
            return rng.choice(picks or [None])
        asset = rng.choice(rng.choice(self._library.sources[kind]))
        model = self._library.model(asset)
        self._bytes += model.bytes if model else 0
        picks.append(Pick(kind, model, _scale(asset, model, rng)) if model else None)
        return picks[-1]


def _scale(asset: Asset, model: Model, rng: Random) -> tuple[float, float, float]:
    if isinstance(asset.size, tuple):
        x, y, z = (asset.size / (2 * model.shape.bounds[3:]).clip(1e-3)).tolist()
        return x, y, z
    least, most = KINDS[asset.kind].sizes
    longest = asset.size or model.longest
    if not (asset.size or asset.metric or least <= longest <= most):
        longest = most * math.sqrt(least / most) ** rng.random()
    return longest, longest, longest
