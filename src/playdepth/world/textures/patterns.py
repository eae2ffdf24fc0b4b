"""The patterns of building materials, cloth and ground. All of them tile."""

import cv2
import numpy as np
from numpy.random import Generator

from playdepth.geometry.arrays import Map
from playdepth.world.noise import cells, fractal
from playdepth.world.textures.bank import SIZE, X, Y, layers, texture


def _courses(rng: Generator, columns: int, rows: int, stagger: float) -> tuple[Map, Map]:
    """Blocks laid in rows: a random value for each, and the distance in texels to a joint."""
    row = (Y * rows).astype(int)
    along = X * columns + (row * stagger) % 1
    values = rng.random((rows, columns), np.float32)[row, along.astype(int) % columns]
    inset = np.minimum(_to_edge(along) / columns, _to_edge(Y * rows) / rows)
    return values, inset * SIZE


def _to_edge(position: np.ndarray) -> np.ndarray:
    return np.abs(position - np.rint(position))


def _bands(rng: Generator) -> np.ndarray:
    """A row of stripes, as colour numbers 0 to 3."""
    count = rng.choice([2, 4, 6, 10, 16])
    colours = rng.integers(1, rng.integers(2, 5), count)
    colours[:: rng.integers(2, 4)] = 0
    return colours[np.searchsorted(np.sort(rng.random(count)), X[0]) % count]


def _relief(height: np.ndarray, strength: float) -> np.ndarray:
    """The shade of a rough surface that is lit from above."""
    slope = np.roll(height, -1, 0) - np.roll(height, 1, 0)
    return 1 + strength * slope / slope.std()


@texture(4)
def mottle(rng: Generator) -> Map:
    blotches = fractal(rng, SIZE, rng.uniform(0.9, 1.5), lowest=3)
    return layers(0.5 + 0.2 * blotches, shade=1 + 0.008 * fractal(rng, SIZE, 0.4))


@texture(4)
def speckle(rng: Generator) -> Map:
    fine, coarse = (fractal(rng, SIZE, 2, lowest=rng.uniform(25, 70)) for _ in range(2))
    return layers(
        0.4 + 0.5 * fine, coarse - 0.7, -coarse - 1.1, shade=1 + 0.03 * fractal(rng, SIZE)
    )


@texture(6)
def grain(rng: Generator) -> Map:
    rings = fractal(rng, SIZE, 3.2, lowest=1.5, stretch=5) * rng.uniform(0.6, 2) + Y * 9
    fibres = fractal(rng, SIZE, 0.9, stretch=14)
    return layers(0.2 + 0.45 * (rings % 1) ** 2 + 0.18 * fibres, shade=1 + 0.02 * fibres)


@texture(6)
def planks(rng: Generator) -> Map:
    value, inset = _courses(
        rng, int(rng.integers(1, 3)), int(rng.choice([10, 14, 20])), rng.uniform(0.3, 0.45)
    )
    fibres = fractal(rng, SIZE, 0.8, stretch=12)
    return layers(value * 0.8 + 0.16 * fibres, shade=np.clip(0.6 + 0.45 * inset, 0, 1))


@texture(8)
def tiles(rng: Generator) -> Map:
    rows, stagger = ((4, 0), (4, 0), (4, 0), (8, 0.5))[rng.integers(4)]
    value, inset = _courses(rng, 4, rows, stagger)
    chequer = ((X * 4).astype(int) + (Y * 4).astype(int)) % 2 * (rng.random() < 0.2 and not stagger)
    mottled = value * rng.uniform(0.1, 0.7) + fractal(rng, SIZE, 1.3, lowest=6) * rng.uniform(
        0, 0.25
    )
    return layers(mottled, chequer, rng.uniform(1.1, 1.9) - inset)


@texture(3)
def mosaic(rng: Generator) -> Map:
    value, inset = _courses(rng, int(rng.choice([8, 16])), 16, float(rng.choice([0, 0.5])))
    return layers(value * 2, value > 0.7, 1.5 - inset)


@texture(5)
def bricks(rng: Generator) -> Map:
    value, inset = _courses(rng, 6, int(rng.choice([12, 18])), 0.5)
    rough = fractal(rng, SIZE, 0.8)
    return layers(value, (value > 0.85) * 0.6, 1.9 - inset + 0.2 * rough, shade=1 + 0.06 * rough)


@texture(4)
def stones(rng: Generator) -> Map:
    value, border = cells(rng, SIZE, int(rng.integers(50, 260)))
    shade = _relief(np.minimum(border, 4), 0.07) + 0.05 * fractal(rng, SIZE, 0.7)
    return layers(value, (value * 7 % 1) * 0.5, 1.1 - border / 1.5, shade=shade)


@texture(4)
def marble(rng: Generator) -> Map:
    veins = np.abs(fractal(rng, SIZE, 2.1, lowest=2, stretch=rng.uniform(1, 2)))
    return layers(0.4 + 0.25 * fractal(rng, SIZE, 1.3), 0.7 * np.exp(-9 * veins))


@texture(4)
def ribs(rng: Generator) -> Map:
    """Boards, slats or corrugations."""
    phase = Y * 8 % 1
    shade = np.where(phase > rng.uniform(0.78, 0.92), rng.uniform(0.45, 0.75), 0.92 + 0.14 * phase)
    return layers(0.4 + 0.2 * fractal(rng, SIZE, 1.1, stretch=6), shade=shade)


@texture(4)
def weave(rng: Generator) -> Map:
    threads = fractal(rng, SIZE, 0.5, stretch=8) + fractal(rng, SIZE, 0.5, stretch=8).T
    crumple = _relief(np.abs(fractal(rng, SIZE, 3.2, lowest=3)), rng.uniform(0.01, 0.04))
    return layers(0.5 + 0.2 * threads, shade=crumple + 0.02 * fractal(rng, SIZE, 0.2))


@texture(8)
def stripes(rng: Generator) -> Map:
    bands = _bands(rng)
    return layers(bands == 1, bands == 2, bands == 3, shade=1 + 0.03 * fractal(rng, SIZE, 0.5))


@texture(6)
def plaid(rng: Generator) -> Map:
    bands = _bands(rng)
    one_way = layers(bands == 1, bands == 2, bands == 3)
    return (one_way + one_way.transpose(1, 0, 2)) / 2


@texture(6)
def dots(rng: Generator) -> Map:
    row = (Y * 6).astype(int)
    along = X * 6 + row * 0.5
    power = rng.choice([1, 2, 2, 6])
    radius = (np.abs(along % 1 - 0.5) ** power + np.abs(Y * 6 % 1 - 0.5) ** power) ** (1 / power)
    dot = (radius < rng.uniform(0.18, 0.45)) & (radius > rng.choice([0, 0, 0.14]))
    colour = rng.integers(rng.integers(1, 4), size=(6, 6))[row, along.astype(int) % 6]
    return layers(*(dot & (colour == index) for index in range(3)))


@texture(8)
def floral(rng: Generator) -> Map:
    masks = np.zeros((3, 2 * SIZE, 2 * SIZE), np.uint8)
    size = rng.uniform(7, 18)
    for index in range(int(rng.uniform(3000, 9000) / size**2)):
        centre, petals = rng.uniform(SIZE / 2, 1.5 * SIZE, 2), (2, 5, 6)[index % 3]
        for angle in np.arange(petals) * 2 * np.pi / petals + rng.uniform(0, 6):
            x, y = centre + 0.8 * size * np.array([np.cos(angle), np.sin(angle)])
            cv2.ellipse(
                masks[index % 3], ((x, y), (1.4 * size, 0.7 * size), np.degrees(angle)), 1, -1
            )
    wrapped = masks.reshape(3, 2, SIZE, 2, SIZE).max(axis=(1, 3))
    return layers(*wrapped, shade=1 + 0.04 * fractal(rng, SIZE))


@texture(8)
def ornament(rng: Generator) -> Map:
    """Mirrored figures inside a border: a rug when it fits, and damask when it repeats."""
    field = fractal(rng, SIZE, 3, lowest=rng.uniform(8, 22))
    field = field + field[::-1]
    field = (field + field[:, ::-1]) / 2
    inset = np.minimum(_to_edge(X), _to_edge(Y))
    field += 1.3 * ((inset > 0.03) & (inset < 0.12)) + np.cos(np.hypot(X - 0.5, Y - 0.5) * 22) / 2
    lines = (np.abs(inset - 0.13) < 0.008) | (np.abs(inset - 0.03) < 0.008)
    return layers(field > 0.4, (field > 1.5) | lines, field < -1.2)


@texture(4)
def patchwork(rng: Generator) -> Map:
    value, inset = _courses(rng, 6, 6, 0)
    shade = 0.8 + 0.2 * np.minimum(inset / 8, 1) ** 0.5
    return layers(value > 0.3, value > 0.6, value > 0.82, shade=shade)


@texture(6)
def gravel(rng: Generator) -> Map:
    """Asphalt, concrete or soil: grit, stains and a few cracks."""
    stains = fractal(rng, SIZE, 1.2, lowest=3)
    cracks = (np.abs(fractal(rng, SIZE, 2.2, lowest=2)) < 0.025) & (stains > rng.uniform(0, 2))
    grit = rng.uniform(0.03, 0.09) * fractal(rng, SIZE, 0.35)
    return layers(0.5 + 0.2 * stains, shade=1 + grit - 0.3 * cracks)


@texture(6)
def turf(rng: Generator) -> Map:
    patches, bare = (fractal(rng, SIZE, 1.1, lowest=3) for _ in range(2))
    blades = fractal(rng, SIZE, rng.uniform(0.3, 0.8))
    return layers(0.5 + 0.3 * patches, 0.6 * bare - 0.3 + 0.3 * blades, shade=1 + 0.16 * blades)


@texture(6)
def crag(rng: Generator) -> Map:
    """Rock or, when stretched far, bark."""
    height = np.abs(fractal(rng, SIZE, 1.8, lowest=4, stretch=rng.uniform(1, 4)))
    shade = _relief(height, 0.11) * (0.75 + 0.3 * np.minimum(height * 2, 1))
    return layers(0.5 + 0.3 * fractal(rng, SIZE, 1.2), fractal(rng, SIZE, 1.3) - 0.8, shade=shade)


@texture(4)
def fur(rng: Generator) -> Map:
    hairs = fractal(rng, SIZE, 0.7, stretch=7).T
    patches = fractal(rng, SIZE, 3, lowest=rng.uniform(1, 6)) + 0.15 * hairs
    return layers(0.5 + 0.2 * hairs, 3 * patches - 1, shade=1 + 0.09 * hairs)


@texture(2)
def strands(rng: Generator) -> Map:
    """Hair that runs down the tile, and thins toward its tips. The fourth channel is alpha."""
    across = np.arange(SIZE) // 5
    length, tone = rng.uniform(0, 1, SIZE)[across] ** 0.6, rng.random(SIZE)[across]
    return layers(tone**2 + 0 * Y, shade=1 + 40 * (length - 0.1 - Y))


@texture(6)
def clouds(rng: Generator) -> Map:
    field = fractal(rng, SIZE, rng.uniform(1.7, 2.2), lowest=3, stretch=rng.uniform(1, 2))
    return layers(0.5 + 0.17 * field)


@texture(4)
def facade(rng: Generator) -> Map:
    """Four storeys of four windows, for buildings too far away to model."""
    value = _courses(rng, 4, 4, 0)[0]
    inset = np.minimum(_to_edge(X * 4) - rng.uniform(0.05, 0.3), _to_edge(Y * 4) - 0.24)
    shade = np.where(inset > 0.03, 0.5 + value, 1 - 0.15 * (Y * 4 % 1 < 0.05))
    return layers(0.5 + 0.2 * fractal(rng, SIZE, 1.3), inset > 0, inset > 0.03, shade=shade)
