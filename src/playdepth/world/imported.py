"""Putting models and photos from the library into a scene."""

from functools import cache
from random import Random

from playdepth.world.assets.asset import KINDS
from playdepth.world.assets.library import Library, Pick
from playdepth.world.materials import Material, image_palette
from playdepth.world.render.tables import FIT
from playdepth.world.scene import ORIGIN, Place, Scene

_PHOTOS_A_SCENE = 12


def place(at: Place, pick: Pick) -> Place:
    thing = at.thing(KINDS[pick.kind].label)
    thing.put_coated(pick.model.shape, pick.model.materials, ORIGIN, pick.scale)
    return thing


def stand_in(at: Place, rng: Random, kind: str, chance: float, longest: float = 1e9) -> bool:
    """With this `chance`, place a model of the kind, if it fits. Says whether it did."""
    pick = at.scene.stock.pick(kind, rng, chance)
    if pick is None or max(pick.size) > longest:
        return False
    place(at, pick)
    return True


def hang_photos(scene: Scene, library: Library, rng: Random) -> None:
    """Give photos to the materials that take them. Nothing else about the scene changes."""
    paths = rng.choices(library.photos, k=_PHOTOS_A_SCENE)
    photo = cache(library.photo)

    @cache
    def with_photo(material: Material) -> Material:
        if rng.random() >= material.photo or not (texture := photo(rng.choice(paths))):
            return material
        # A window's view keeps its haze.
        palette = material.palette if material.daylit == 1 else image_palette()
        repeat = material.repeat * (1 if material.mapping == FIT else 0.6)
        return material._replace(texture=texture, palette=palette, repeat=repeat, turned=False)

    scene.materials = [
        tuple(with_photo(each) if each.photo else each for each in materials)
        for materials in scene.materials
    ]
