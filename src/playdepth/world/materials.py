"""Families of material. Each function draws one member of its family."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from playdepth.world import colours
from playdepth.world.colours import BLACK, WHITE, Colour, scaled
from playdepth.world.render.tables import FIT, OWN, UV, WORLD
from playdepth.world.textures import patterns, pictures
from playdepth.world.textures.bank import BLANK, Texture


def image_palette(tint: tuple[float, ...] = (1.0, 1.0, 1.0)) -> tuple[Colour, ...]:
    """For a texture whose channels are red, green and blue. No surface is quite black or white."""
    low, (red, green, blue) = 0.04, (0.04 + 0.89 * float(each) for each in tint)
    return (low, low, low), (red, low, low), (low, green, low), (low, low, blue)


_RGB = image_palette()


class Material(NamedTuple):
    palette: tuple[Colour, ...]
    """The base colour, and up to three that the texture paints over it."""
    texture: Texture = BLANK
    repeat: float = 1.0
    """Tiles to a metre or, with `FIT`, to the part; with `UV`, to a unit of the mesh's own."""
    mapping: int = OWN
    turned: bool = False
    gloss: float = 0.0
    """The strength of highlights."""
    shine: float = 30.0
    """Their tightness."""
    mirror: float = 0.0
    """The share of light reflected as an image, head on."""
    metal: float = 0.0
    clear: float = 0.0
    """The share of light from behind. Depth is at the surface all the same."""
    ripple: float = 0.0
    grime: float = 0.0
    glow: float = 0.0
    """Light given off while the lamps are on."""
    daylit: float = 0.0
    """Light given off in step with the day outside."""
    cut_out: bool = False
    """Whether the texture's fourth channel is alpha, and not shade. It needs `UV`."""
    photo: float = 0.0
    """The chance that a photo takes the texture's place, where there are photos."""


Family = Callable[[Random], Material]


def _tones(rng: Random, colour: Colour, low: float, high: float) -> tuple[Colour, Colour]:
    return colour, scaled(colour, rng.uniform(low, high))


def _scheme(rng: Random) -> tuple[Colour, ...]:
    return tuple(colours.everyday(rng) for _ in range(4))


def plain(colour: Colour, gloss: float = 0.04) -> Material:
    return Material((colour,), gloss=gloss)


def glowing(colour: Colour, glow: float) -> Material:
    return Material((colour,), glow=glow)


def paint(rng: Random, colour: Colour | None = None) -> Material:
    wear = rng.random() ** 3
    palette = _tones(rng, colour or colours.pale(rng), 1 - 0.1 * wear, 1.0)
    gloss, shine = rng.uniform(0.01, 0.07), rng.uniform(6, 30)
    return Material(
        palette, patterns.mottle(rng), 0.8, WORLD, gloss=gloss, shine=shine, grime=0.08 * wear
    )


def plastic(rng: Random, colour: Colour | None = None) -> Material:
    return Material((colour or colours.everyday(rng),), gloss=0.07, shine=rng.uniform(15, 120))


def ceramic(rng: Random, colour: Colour = WHITE) -> Material:
    return Material((colour,), gloss=0.09, shine=rng.uniform(80, 300), mirror=0.012)


def metal(rng: Random) -> Material:
    colour = colours.grey(rng, 0.6, 0.88) if rng.random() < 0.85 else (0.8, 0.66, 0.38)
    palette, shine = _tones(rng, colour, 0.85, 1), rng.uniform(8, 40)
    return Material(palette, patterns.grain(rng), 4, gloss=0.7, shine=shine, metal=0.8)


def chrome(rng: Random) -> Material:
    return Material((colours.grey(rng, 0.8, 0.92),), gloss=0.6, shine=150, mirror=0.6, metal=1)


def mirror(rng: Random) -> Material:
    return Material((colours.grey(rng, 0.88, 0.95),), shine=1e4, mirror=1, metal=1)


def glass(rng: Random) -> Material:
    clear = rng.uniform(0.6, 0.92)
    return Material(((0.6, 0.7, 0.68),), gloss=0.08, shine=400, mirror=0.06, clear=clear)


def dark_glass(rng: Random) -> Material:
    reflected = rng.uniform(0.06, 0.2)
    return Material((colours.grey(rng, 0.08, 0.2),), gloss=0.08, shine=600, mirror=reflected)


def car_paint(rng: Random) -> Material:
    colour = rng.choice(
        (colours.grey(rng, 0.1, 0.95),) * 3 + (colours.vivid(rng), colours.muted(rng))
    )
    return Material((colour,), gloss=0.12, shine=300, mirror=rng.uniform(0.06, 0.14))


def wood(rng: Random) -> Material:
    palette, gloss = _tones(rng, colours.timber(rng), 0.6, 0.88), rng.uniform(0.02, 0.08)
    repeat, turned = rng.uniform(1, 2.5), rng.random() < 0.6
    return Material(palette, patterns.grain(rng), repeat, OWN, turned, gloss, rng.uniform(15, 70))


def floorboards(rng: Random) -> Material:
    palette = _tones(rng, colours.timber(rng), 0.62, 0.88)
    boards = Material(
        palette, patterns.planks(rng), rng.uniform(0.45, 0.8), WORLD, rng.random() < 0.5
    )
    return _polished(rng, boards)


def _polished(rng: Random, material: Material) -> Material:
    reflected = rng.uniform(0.02, 0.045) if rng.random() < 0.3 else 0.0
    gloss, shine = rng.uniform(0.03, 0.09), rng.uniform(15, 60)
    return material._replace(
        gloss=gloss, shine=shine, mirror=reflected, ripple=2 * reflected, grime=0.1
    )


def tile(rng: Random, size: float = 0.3) -> Material:
    colour = rng.choice((colours.pale, colours.pale, colours.pale, colours.earth, colours.muted))(
        rng
    )
    grout = scaled(colour, rng.choice((0.55, 0.7, 0.8, 1.25)))
    palette = (*_tones(rng, colour, 0.75, 0.97), colours.everyday(rng), grout)
    repeat = 0.25 / size * rng.uniform(0.7, 1.4)
    return _polished(rng, Material(palette, patterns.tiles(rng), repeat, WORLD))


def mosaic(rng: Random) -> Material:
    palette = (colours.muted(rng), colours.earth(rng), colours.everyday(rng), colours.pale(rng))
    return Material(palette, patterns.mosaic(rng), rng.uniform(1, 2.5), WORLD, gloss=0.07, shine=80)


def brick(rng: Random) -> Material:
    colour = rng.choice(
        ((0.58, 0.33, 0.26), (0.5, 0.3, 0.25), (0.72, 0.6, 0.44), colours.earth(rng))
    )
    palette = (*_tones(rng, colour, 0.65, 0.9), colours.earth(rng), colours.grey(rng, 0.4, 0.75))
    return Material(palette, patterns.bricks(rng), rng.uniform(0.45, 0.8), WORLD, grime=0.4)


def cobbles(rng: Random) -> Material:
    colour = rng.choice((colours.earth(rng), colours.grey(rng, 0.4, 0.65)))
    palette = (*_tones(rng, colour, 0.65, 0.9), colours.earth(rng), scaled(colour, 0.5))
    return Material(palette, patterns.stones(rng), rng.uniform(0.35, 0.9), WORLD, grime=0.4)


def paving(rng: Random) -> Material:
    colour = colours.grey(rng, 0.48, 0.72)
    palette = (*_tones(rng, colour, 0.7, 0.9), scaled(colour, 0.9), scaled(colour, 0.6))
    pattern = rng.choice((patterns.tiles, patterns.bricks))(rng)
    return Material(palette, pattern, rng.uniform(0.35, 0.8), WORLD, grime=0.45)


def marble(rng: Random) -> Material:
    colour = colours.pale(rng) if rng.random() < 0.7 else colours.grey(rng, 0.15, 0.4)
    palette = (*_tones(rng, colour, 0.8, 0.95), colours.earth(rng))
    return _polished(rng, Material(palette, patterns.marble(rng), rng.uniform(0.7, 2), WORLD))


def granite(rng: Random) -> Material:
    colour = rng.choice((colours.earth, colours.grey, colours.pale))(rng)
    palette = (*_tones(rng, colour, 0.6, 0.9), scaled(colour, 0.4), scaled(colour, 1.4))
    return _polished(rng, Material(palette, patterns.speckle(rng), rng.uniform(1, 3), WORLD))


def carpet(rng: Random) -> Material:
    colour = rng.choice((colours.earth, colours.earth, colours.muted, colours.grey))(rng)
    palette = (*_tones(rng, colour, 0.82, 0.95), scaled(colour, 0.8), scaled(colour, 1.12))
    return Material(palette, patterns.speckle(rng), rng.uniform(0.8, 3), WORLD, grime=0.15)


def fabric(rng: Random, colour: Colour | None = None) -> Material:
    palette = _tones(rng, colour or colours.everyday(rng), 0.82, 0.97)
    return Material(palette, patterns.weave(rng), rng.uniform(1.2, 3.5))


def printed_cloth(rng: Random) -> Material:
    geometric = patterns.stripes, patterns.plaid, patterns.dots
    figured = patterns.floral, patterns.floral, patterns.ornament, patterns.patchwork
    pattern = rng.choice(geometric + figured)
    palette = _scheme(rng)
    if rng.random() < 0.4:
        palette = (*_tones(rng, palette[0], 0.6, 1.4), *_tones(rng, palette[0], 0.5, 0.9))
    return Material(
        palette, pattern(rng), rng.uniform(1.2, 4), turned=rng.random() < 0.3, photo=0.2
    )


def cloth(rng: Random) -> Material:
    return printed_cloth(rng) if rng.random() < 0.35 else fabric(rng)


def leather(rng: Random) -> Material:
    colour = rng.choice((BLACK, scaled(colours.timber(rng), 0.7), colours.muted(rng)))
    palette = _tones(rng, colour, 0.7, 0.9)
    return Material(palette, patterns.mottle(rng), 2, gloss=0.06, shine=rng.uniform(10, 35))


def rug(rng: Random) -> Material:
    if rng.random() < 0.45:
        return rng.choice((printed_cloth, carpet))(rng)._replace(repeat=rng.uniform(0.5, 1.5))
    palette = (colours.muted(rng), colours.earth(rng), colours.pale(rng), colours.muted(rng))
    return Material(palette, patterns.ornament(rng), mapping=FIT, photo=0.2)


def wallpaper(rng: Random) -> Material:
    colour = colours.pale(rng)
    palette = (*_tones(rng, colour, 0.75, 0.93), scaled(colour, 0.85), colours.muted(rng))
    pattern = rng.choice((patterns.stripes, patterns.floral, patterns.dots))(rng)
    return Material(palette, pattern, rng.uniform(1.2, 3), WORLD)


def siding(rng: Random, colour: Colour | None = None, pitch: float = 0.15) -> Material:
    palette = _tones(rng, colour or rng.choice((colours.pale, colours.muted))(rng), 0.85, 0.97)
    return Material(palette, patterns.ribs(rng), 0.125 / pitch, gloss=0.03, grime=0.1)


def stucco(rng: Random) -> Material:
    colour = rng.choice((colours.pale, colours.pale, colours.earth))(rng)
    return Material(_tones(rng, colour, 0.85, 0.98), patterns.mottle(rng), 0.3, WORLD, grime=0.25)


def concrete(rng: Random) -> Material:
    palette = _tones(rng, colours.grey(rng, 0.52, 0.75), 0.72, 0.92)
    return Material(palette, patterns.gravel(rng), rng.uniform(0.3, 0.8), WORLD, grime=0.35)


def asphalt(rng: Random) -> Material:
    palette = _tones(rng, colours.grey(rng, 0.3, 0.52), 0.75, 0.95)
    repeat, grime = rng.uniform(0.25, 0.6), rng.uniform(0.15, 0.6)
    return Material(palette, patterns.gravel(rng), repeat, WORLD, gloss=0.02, shine=6, grime=grime)


def roofing(rng: Random) -> Material:
    colour = rng.choice(((0.58, 0.32, 0.24), colours.grey(rng, 0.25, 0.45)))
    palette = (*_tones(rng, colour, 0.7, 0.9), colour, scaled(colour, 0.55))
    return Material(palette, patterns.bricks(rng), 0.4, grime=0.4)


def facade(rng: Random) -> Material:
    wall = stucco(rng).palette
    return Material(
        (*wall, WHITE, (0.22, 0.25, 0.3)), patterns.facade(rng), 1 / 12, WORLD, grime=0.2
    )


def lit_facade(rng: Random) -> Material:
    wall = colours.grey(rng, 0.12, 0.3)
    palette = (wall, wall, wall, rng.choice(((0.7, 0.62, 0.45), (0.5, 0.6, 0.7))))
    return Material(palette, patterns.facade(rng), 1 / 14, gloss=0.05, glow=0.5)


def lawn(rng: Random) -> Material:
    palette = (colours.leaf(rng), colours.leaf(rng), colours.earth(rng))
    return Material(palette, patterns.turf(rng), rng.uniform(0.15, 0.5), WORLD, grime=0.7)


def soil(rng: Random) -> Material:
    palette = (colours.earth(rng), colours.earth(rng), colours.earth(rng))
    pattern = rng.choice((patterns.turf, patterns.gravel, patterns.crag))(rng)
    return Material(palette, pattern, rng.uniform(0.2, 0.7), WORLD, grime=0.6)


def snow(rng: Random) -> Material:
    return Material(((0.93, 0.94, 0.96), (0.85, 0.88, 0.93)), patterns.mottle(rng), 0.3, WORLD)


def stone(rng: Random, size: float = 1.5) -> Material:
    colour = rng.choice((colours.earth(rng), colours.grey(rng, 0.4, 0.7)))
    palette = (*_tones(rng, colour, 0.6, 0.9), colours.leaf(rng))
    return Material(palette, patterns.crag(rng), 1 / size, grime=0.5)


def bark(rng: Random) -> Material:
    palette = (*_tones(rng, scaled(colours.earth(rng), 0.7), 0.6, 0.9), colours.earth(rng))
    return Material(palette, patterns.crag(rng), rng.uniform(1, 2), turned=True)


def leaves(rng: Random) -> Material:
    colour = colours.leaf(rng)
    palette = (colour, scaled(colour, 0.75), scaled(colours.leaf(rng), 1.1))
    return Material(palette, patterns.turf(rng), 0.35, gloss=0.02, shine=15)


def water(rng: Random) -> Material:
    colour = (rng.uniform(0.1, 0.22), rng.uniform(0.22, 0.32), rng.uniform(0.2, 0.38))
    return Material((colour,), gloss=0.05, shine=500, mirror=0.07, ripple=rng.uniform(0.03, 0.5))


def skin(rng: Random) -> Material:
    palette = _tones(rng, colours.skin(rng), 0.88, 0.96)
    return Material(palette, patterns.mottle(rng), 5, gloss=0.03, shine=12)


def hair(rng: Random) -> Material:
    palette = _tones(rng, colours.hair(rng), 1.3, 1.9)
    return Material(palette, patterns.strands(rng), 1, UV, gloss=0.02, shine=12, cut_out=True)


def fur(rng: Random, *, patched: bool = False) -> Material:
    colour = scaled(colours.hair(rng), 1.5 if patched else 1)
    patch = rng.choice((WHITE, BLACK, colour, colour)) if patched else colour
    repeat = rng.uniform(1.2, 3) if patched else 5
    return Material((*_tones(rng, colour, 0.6, 0.9), patch), patterns.fur(rng), repeat, gloss=0.02)


def picture(rng: Random) -> Material:
    subject = rng.choice((pictures.collage, pictures.vista, pictures.corridor, pictures.portrait))
    return Material(_RGB, subject(rng), mapping=FIT, gloss=0.04, shine=60, photo=0.9)


def screen(rng: Random) -> Material:
    if rng.random() < 0.55:
        return Material(((0.1, 0.1, 0.11),), gloss=0.04, shine=50, mirror=rng.choice((0, 0.05)))
    return rng.choice((picture, paper))(rng)._replace(glow=rng.uniform(0.4, 1.5))


def packaging(rng: Random) -> Material:
    palette = (colours.everyday(rng), colours.vivid(rng), WHITE, colours.everyday(rng))
    return Material(palette, pictures.label(rng), mapping=FIT, gloss=0.05, shine=50, photo=0.5)


def cardboard(rng: Random) -> Material:
    colour = scaled((0.68, 0.54, 0.38), rng.uniform(0.8, 1.15))
    return Material((colour, scaled(colour, 0.85), colour, BLACK), pictures.page(rng), mapping=FIT)


def paper(rng: Random, colour: Colour = WHITE, ink: Colour = (0.35, 0.35, 0.4)) -> Material:
    return Material((colour, ink, colours.everyday(rng)), pictures.page(rng), mapping=FIT)


def book_spines(rng: Random) -> Material:
    return Material(_RGB, pictures.spines(rng), rng.uniform(2.2, 3.4), gloss=0.03)


def keys(rng: Random) -> Material:
    colour = rng.choice((BLACK, (0.25, 0.25, 0.25), WHITE))
    return Material((colour, colour, colour, scaled(colour, 0.4)), patterns.mosaic(rng), 3.2)


def signboard(rng: Random, colour: Colour | None = None) -> Material:
    ground = colour or colours.everyday(rng)
    return Material(
        (ground, BLACK if sum(ground) > 1.7 else WHITE), pictures.lettering(rng), 1, FIT
    )


def road_sign(rng: Random) -> Material:
    colour = rng.choice(((0.8, 0.12, 0.12), (0.12, 0.3, 0.75), (0.9, 0.75, 0.1)))
    return Material((colour, WHITE, BLACK), pictures.road_sign(rng), mapping=FIT, gloss=0.05)


def outdoors(rng: Random) -> Material:
    """The bright view in a window pane."""
    haze = rng.uniform(0.15, 0.7)
    palette = tuple(
        (haze + (1 - haze) * r, haze + (1 - haze) * g, haze + (1 - haze) * b) for r, g, b in _RGB
    )
    view = rng.choice((pictures.vista, pictures.vista, pictures.corridor))(rng)
    return Material(palette, view, mapping=FIT, daylit=1, photo=0.3)


def anything(rng: Random, size: float) -> Material:
    """Any opaque look at all, at a random scale for a thing of this size."""
    # fmt: off
    family = rng.choice((
        wood, floorboards, tile, mosaic, brick, cobbles, marble, granite, carpet, fabric, rug,
        printed_cloth, printed_cloth, leather, siding, concrete, lawn, soil, stone, bark, fur,
        picture, picture, picture, packaging, packaging, paper, book_spines, metal, plastic,
        plastic, paint, paint, ceramic,
    ))
    # fmt: on
    material = family(rng)
    repeat = math.exp(rng.uniform(-0.6, 1.4)) / size
    return material._replace(mapping=OWN, repeat=repeat, photo=max(material.photo, 0.25))
