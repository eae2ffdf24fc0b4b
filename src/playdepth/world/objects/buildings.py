"""Buildings. The front wall is the plane z = 0, and faces +z."""

from random import Random

from playdepth.world import colours, imported, materials
from playdepth.world.colours import WHITE
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import wirework
from playdepth.world.scene import ORIGIN, QUARTER, Place, spread
from playdepth.world.shapes import solids

_STOREY = 3.1


def _windows(
    at: Place, rng: Random, wall: Material, length: float, storeys: int, first: int
) -> None:
    """A wall of piers and spandrels 0.2 m deep, with the glazing set back between them."""
    bays = max(round(length / rng.uniform(2.1, 3.2)), 1)
    width, height = min(rng.uniform(0.9, 2.2), length / bays - 0.3), rng.uniform(1.3, 1.9)
    trim = materials.plain(rng.choice((WHITE, WHITE, colours.earth(rng), colours.grey(rng))))
    top, panes = storeys * _STOREY, at.thing(Label.WINDOW)
    lit = materials.dark_glass(rng)._replace(palette=((0.4, 0.35, 0.25),), glow=rng.uniform(3, 9))
    glazing = (
        *[materials.dark_glass(rng)] * 4,
        lit,
        lit,
        materials.plain(colours.grey(rng, 0.4, 0.75)),
    )
    balconies, lintels = rng.random() < 0.25, rng.random() < 0.5
    pier = length / bays - width
    for bay in range(bays + 1):
        end = (bay == 0) - (bay == bays)
        x = length * (bay / bays - 0.5) + end * pier / 4
        at.box(
            wall, (x, first * _STOREY, -0.1), (pier / (1 + abs(end)), top - first * _STOREY, 0.2)
        )
    for storey in range(first, storeys):
        floor = storey * _STOREY
        at.box(wall, (0, floor, -0.105), (length - 0.01, 0.9, 0.2))
        at.box(
            wall, (0, floor + 0.9 + height, -0.105), (length - 0.01, _STOREY - 0.9 - height, 0.2)
        )
        at.box(trim, (0, floor + 0.9 + 0.7 * height, -0.16), (length - 0.1, 0.06, 0.04))
        if lintels:
            at.box(trim, (0, floor + _STOREY - 0.15, 0), (length, 0.15, 0.16))
        for bay, x in enumerate(spread(bays, length)):
            panes.box(rng.choice(glazing), (x, floor + 0.9, -0.19), (width, height, 0.02))
            at.box(trim, (x, floor + 0.9, -0.16), (0.07, height, 0.05))
            at.box(trim, (x, floor + 0.83, -0.04), (width + 0.2, 0.09, 0.26))
            if balconies and storey and bay % 2:
                at.box(trim, (x, floor - 0.1, 0.55), (width + 0.8, 0.15, 1.1))
                wirework.railing(at.at(x, floor, 1.08), Random(length), width + 0.8)


def _shop_front(at: Place, rng: Random, wall: Material, length: float) -> None:
    at.box(wall, (0, 2.6, -0.1), (length, _STOREY - 2.6, 0.2))
    count = max(round(length / 4.5), 1)
    for x in spread(count, length):
        width = length / count
        display = rng.choice((materials.dark_glass(rng), materials.picture(rng)._replace(glow=1.0)))
        at.thing(Label.WINDOW).box(display, (x, 0.4, -0.19), (width, 2.2, 0.02))
        for side in (-1, 1):
            at.box(wall, (x + side * (width / 2 - 0.2), 0, -0.1), (0.4, 2.6, 0.2))
        at.thing(Label.SIGN).box(
            materials.signboard(rng), (x, 2.65, 0.05), (width * 0.8, 0.55, 0.1)
        )
        if rng.random() < 0.3:
            at.at(x, 2.65, 0, pitch=0.35).box(
                materials.printed_cloth(rng), (0, 0, 0.65), (width * 0.9, 0.04, 1.3)
            )


def arcade(at: Place, rng: Random, wall: Material, length: float, height: float) -> None:
    """A row of arches along x, which one can see through."""
    bays, depth = max(round(length / height / rng.uniform(0.6, 1)), 1), rng.uniform(0.1, 0.3)
    bay = solids.archway(rng.choice((0.6, 0.75, 0.88)))
    for x in spread(bays, length):
        at.put(bay, wall, (x, 0, 0), (length / bays, height, depth * height))
    at.box(wall, (0, height, 0), (length + 0.2, 0.2, depth * height + 0.2))


def building(
    at: Place, rng: Random, length: float, storeys: int, *, detailed: bool, sides: bool = False
) -> None:
    """A house or a block. Without `detailed` its windows are only painted on."""
    pick = at.scene.stock.pick("building", rng, 0.45)
    if pick and 0.45 * length < pick.size[0] < 1.4 * length:
        imported.place(at.at(z=-pick.size[2] / 2), pick)
        return
    at, depth, height = at.thing(Label.BUILDING), rng.uniform(8, 13), storeys * _STOREY
    wall = rng.choice(
        (materials.stucco,) * 4 + (materials.brick,) * 3 + (materials.concrete, materials.siding)
    )(rng)
    if detailed:
        inset = 0.4 * sides
        at.box(wall, (0, -2, -0.2 - depth / 2), (length - inset - 0.02, height + 2, depth))
        shops = storeys > 2 and rng.random() < 0.4
        style = rng.random()
        _windows(at, Random(style), wall, length, storeys, int(shops))
        for side in (-1, 1) if sides else ():
            flank = at.at(side * length / 2, 0, -0.2 - depth / 2, side * QUARTER)
            _windows(flank, Random(style), wall, depth, storeys, 0)
        if shops and rng.random() < 0.4:
            arcade(at.at(z=1.2), rng, wall, length, _STOREY + 0.3)
        if shops:
            _shop_front(at, rng, wall, length)
        else:
            at.thing(Label.DOOR).box(
                materials.wood(rng), (rng.uniform(-0.3, 0.3) * length, 0, 0), (1.2, 2.3, 0.2)
            )
        at.turn(
            "cylinder",
            materials.plain(colours.grey(rng)),
            (length / 2 - 0.2, 0, 0.07),
            0.11,
            height,
        )
        if not sides and rng.random() < 0.15:
            at.thing(Label.PICTURE).box(
                materials.picture(rng), (0, 0.3, 0.1), (length * 0.7, min(height - 1, 6), 0.1)
            )
    else:
        at.box(materials.facade(rng), (0, -2, -depth / 2), (length, height + 2, depth))
    eaves = at.at(0, height, -depth / 2 - 0.1)
    eaves.box(materials.stucco(rng), ORIGIN, (length + 0.3, 0.2, depth + 0.8))
    if storeys < 6 and rng.random() < 0.75:
        size = length + 0.4, rng.uniform(2, 4.5), depth + 1
        eaves.put(solids.roof(rng.choice((0, 0, 0.25))), materials.roofing(rng), (0, 0.2, 0), size)
        eaves.box(wall, (rng.uniform(-0.3, 0.3) * length, 0, 1), (0.7, size[1] + 0.8, 0.6))


def tower(at: Place, rng: Random, height: float) -> None:
    """A tall block that steps back as it rises, with some windows lit at night."""
    if stand_in(at, rng, "building", 0.3):
        return
    at, width, depth = at.thing(Label.BUILDING), rng.uniform(16, 40), rng.uniform(16, 40)
    face, y = rng.choice((materials.facade, materials.lit_facade))(rng), -5.0
    for share in (0.7, 0.22, 0.08)[: rng.randint(1, 3)]:
        at.box(face, (0, y, 0), (width, height * share, depth))
        y, width, depth = y + height * share, width * 0.7, depth * 0.7
