"""Small things that stand on tables, shelves and floors."""

from collections.abc import Callable, Sequence
from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.objects.plants import flowers, potted_plant
from playdepth.world.scene import ORIGIN, QUARTER, Place, spread
from playdepth.world.shapes import soft, solids
from playdepth.world.shapes.bank import BOX

Prop = Callable[[Place, Random], None]


def bottle(at: Place, rng: Random) -> None:
    width, height = rng.uniform(0.045, 0.09), rng.uniform(0.13, 0.31)
    at.turn(rng.choice(("bottle", "bottle", "jar")), materials.plastic(rng), ORIGIN, width, height)
    at.turn(
        "cylinder", materials.packaging(rng), (0, height * 0.15, 0), width * 1.03, height * 0.35
    )
    at.turn("cylinder", materials.plastic(rng), (0, height, 0), width * 0.45, 0.02)


def tin(at: Place, rng: Random) -> None:
    width, height = rng.uniform(0.06, 0.14), rng.uniform(0.08, 0.2)
    at.turn(
        "cylinder", rng.choice((materials.packaging, materials.metal))(rng), ORIGIN, width, height
    )
    at.turn("cylinder", materials.plastic(rng), (0, height, 0), width * 1.04, 0.012)


def mug(at: Place, rng: Random) -> None:
    glaze, height = materials.ceramic(rng, colours.everyday(rng)), rng.uniform(0.08, 0.12)
    at.turn("cup", glaze, ORIGIN, 0.088, height)
    handle = at.at(0.037, height / 2, 0, roll=-QUARTER)
    handle.put(solids.arch(0.1), glaze, ORIGIN, (0.055, 0.035, 0.012))


def wine_glass(at: Place, rng: Random) -> None:
    at.turn("goblet", materials.chrome(rng), ORIGIN, 0.07, rng.uniform(0.14, 0.2))


def fruit_bowl(at: Place, rng: Random) -> None:
    width, fruit = rng.uniform(0.16, 0.3), materials.plastic(rng, colours.vivid(rng))
    at.turn("bowl", materials.ceramic(rng, colours.everyday(rng)), ORIGIN, width, width * 0.35)
    for _ in range(rng.choice((0, 4, 7))):
        centre = rng.gauss(0, width / 7), width * rng.uniform(0.25, 0.4), rng.gauss(0, width / 7)
        at.ball(fruit, centre, (0.075, 0.07, 0.075))


def plates(at: Place, rng: Random) -> None:
    glaze, width = materials.ceramic(rng, colours.pale(rng)), rng.uniform(0.18, 0.26)
    for index in range(rng.choice((1, 1, 4))):
        at.turn("bowl", glaze, (0, index * 0.014, 0), width, 0.025)


def saucepan(at: Place, rng: Random) -> None:
    steel, width = materials.metal(rng), rng.uniform(0.17, 0.26)
    height, black = rng.uniform(0.05, 0.17), materials.plain(BLACK)
    at.turn("cup", steel, ORIGIN, width, height)
    at.rod(black, (width / 2, height - 0.01, 0), (width / 2 + 0.15, height + 0.02, 0), 0.022)
    if rng.random() < 0.5:
        at.turn("dome", steel, (0, height, 0), width, 0.03)
        at.ball(black, (0, height + 0.04, 0), (0.03, 0.03, 0.03))


def kettle(at: Place, rng: Random) -> None:
    body = rng.choice((materials.chrome, materials.plastic))(rng)
    at.turn("jar", body, ORIGIN, 0.17, 0.18)
    at.put(solids.arch(0.06), materials.plain(BLACK), (0, 0.15, 0), (0.13, 0.1, 0.02))
    at.rod(body, (0.06, 0.08, 0), (0.14, 0.17, 0), 0.04, "limb")


def coffee_maker(at: Place, rng: Random) -> None:
    body = materials.plastic(rng, rng.choice((BLACK, BLACK, colours.WHITE)))
    at.box(body, ORIGIN, (0.18, 0.03, 0.22))
    at.box(body, (0, 0, -0.07), (0.18, 0.3, 0.08), 0.015)
    at.box(body, (0, 0.22, 0), (0.18, 0.11, 0.22), 0.025)
    at.turn("jar", materials.dark_glass(rng), (0, 0.03, 0.035), 0.13, 0.15)


def toaster(at: Place, rng: Random) -> None:
    at.box(rng.choice((materials.metal, materials.plastic))(rng), ORIGIN, (0.27, 0.18, 0.17), 0.03)
    for z in (-0.03, 0.03):
        at.box(materials.plain(BLACK), (0, 0.172, z), (0.17, 0.01, 0.025))


def pen_pot(at: Place, rng: Random) -> None:
    at = at.at(scale=rng.uniform(1, 1.7))
    at.turn("cup", materials.plastic(rng), ORIGIN, 0.08, 0.1)
    for _ in range(rng.randint(3, 7)):
        tip = rng.gauss(0, 0.025), rng.uniform(0.15, 0.2), rng.gauss(0, 0.025)
        at.rod(materials.plastic(rng), (0, 0.01, 0), tip, 0.009)


def carton(at: Place, rng: Random) -> None:
    size = rng.uniform(0.08, 0.24), rng.uniform(0.06, 0.3), rng.uniform(0.05, 0.14)
    at.box(materials.packaging(rng), ORIGIN, size)


def book_pile(at: Place, rng: Random) -> None:
    y, pages = 0.0, materials.plain(colours.pale(rng))
    for _ in range(rng.randint(1, 6)):
        width, height, depth = (
            rng.uniform(0.14, 0.22),
            rng.uniform(0.012, 0.045),
            rng.uniform(0.21, 0.29),
        )
        book = at.at(0, y, 0, rng.gauss(0, 0.2))
        book.box(materials.packaging(rng), ORIGIN, (width, height, depth))
        book.box(pages, (0.003, 0.003, 0), (width, height - 0.006, depth + 0.002))
        y += height


def papers(at: Place, rng: Random) -> None:
    for index in range(rng.randint(1, 4)):
        sheet = at.at(rng.gauss(0, 0.04), 0.003 * index, rng.gauss(0, 0.03), rng.gauss(0, 0.4))
        sheet.box(materials.paper(rng), ORIGIN, (0.21, rng.uniform(0.001, 0.02), 0.29))


def vase(at: Place, rng: Random) -> None:
    width, height = rng.uniform(0.08, 0.18), rng.uniform(0.13, 0.34)
    glaze = materials.ceramic(rng, colours.everyday(rng))
    at.put(solids.vase(rng.randrange(8)), glaze, ORIGIN, (width, height, width))
    if rng.random() < 0.45:
        flowers(at.at(y=height * 0.8), rng)


def photo_frame(at: Place, rng: Random) -> None:
    width, height, leaning = rng.uniform(0.12, 0.24), rng.uniform(0.14, 0.26), at.at(pitch=-0.2)
    leaning.box(materials.plastic(rng), ORIGIN, (width, height, 0.015))
    leaning.box(materials.picture(rng), (0, 0.02, 0.002), (width - 0.04, height - 0.04, 0.015))


def candlestick(at: Place, rng: Random) -> None:
    height = rng.uniform(0.08, 0.2)
    at.turn("goblet", materials.metal(rng), ORIGIN, 0.06, height)
    at.turn("cylinder", materials.plain(colours.pale(rng)), (0, height * 0.6, 0), 0.022, 0.2)


def laptop(at: Place, rng: Random) -> None:
    shell, lid = materials.plastic(rng, colours.grey(rng)), at.at(0, 0.015, -0.11, pitch=-0.3)
    at.box(shell, ORIGIN, (0.33, 0.016, 0.23))
    at.box(materials.keys(rng), (0, 0.002, -0.03), (0.29, 0.016, 0.11))
    lid.box(shell, ORIGIN, (0.33, 0.22, 0.008))
    lid.box(materials.screen(rng), (0, 0.015, 0.002), (0.3, 0.19, 0.008))


def gadget(at: Place, rng: Random) -> None:
    """A radio, a telephone or a printer, with its cable."""
    width, height = rng.uniform(0.14, 0.4), rng.uniform(0.04, 0.2)
    at.box(
        materials.plastic(rng, colours.grey(rng, 0.1)), ORIGIN, (width, height, width * 0.7), 0.015
    )
    at.box(materials.keys(rng), (0, height * 0.3, 0.004), (width * 0.7, height * 0.4, width * 0.7))
    cable(at.at(width / 2), rng)


def cable(at: Place, rng: Random) -> None:
    at.put(solids.wire(rng.randrange(8)), materials.plain(BLACK), ORIGIN, (0.35, 0.12, 0.3))


def paper_roll(at: Place, rng: Random) -> None:
    at.turn(
        "cylinder", materials.fabric(rng, colours.WHITE), ORIGIN, 0.115, rng.choice((0.1, 0.27))
    )


def folded_cloth(at: Place, rng: Random) -> None:
    for index in range(rng.randint(1, 4)):
        layer = at.at(0, index * 0.045, 0, rng.gauss(0, 0.1))
        layer.box(materials.cloth(rng), ORIGIN, (0.28, 0.05, 0.22), 0.025)


def laundry(at: Place, rng: Random) -> None:
    for _ in range(rng.randint(1, 3)):
        size = rng.uniform(0.25, 0.6), rng.uniform(0.06, 0.24), rng.uniform(0.25, 0.5)
        spot = at.at(rng.gauss(0, 0.08), 0, rng.gauss(0, 0.08), rng.uniform(0, 6))
        spot.put(soft.heap(rng.randrange(soft.VARIANTS)), materials.cloth(rng), ORIGIN, size)


def teddy(at: Place, rng: Random) -> None:
    at, plush = at.at(scale=rng.uniform(0.7, 1.5)), materials.carpet(rng)
    at.ball(plush, (0, 0.09, 0), (0.16, 0.2, 0.14))
    at.ball(plush, (0, 0.23, 0.01), (0.14, 0.125, 0.125))
    at.ball(materials.fabric(rng), (0, 0.215, 0.065), (0.06, 0.045, 0.05))
    for side in (-1, 1):
        at.ball(plush, (side * 0.055, 0.29, 0), (0.05, 0.05, 0.025))
        at.ball(materials.plain(BLACK), (side * 0.027, 0.25, 0.064), (0.014, 0.014, 0.014))
        at.rod(plush, (side * 0.06, 0.15, 0), (side * 0.12, 0.09, 0.05), 0.06, "limb")
        at.rod(plush, (side * 0.04, 0.035, 0.02), (side * 0.09, 0.035, 0.13), 0.07, "limb")


def ball(at: Place, rng: Random) -> None:
    size = rng.uniform(0.08, 0.25)
    at.ball(materials.packaging(rng), (0, size / 2, 0), (size, size, size))


def shoes(at: Place, rng: Random) -> None:
    leather = materials.leather(rng)
    for x in (-0.06, 0.07):
        shoe = at.at(x, 0, 0, rng.gauss(0, 0.3))
        shoe.put(solids.turned("dome"), leather, ORIGIN, (0.1, 0.075, 0.28))
        shoe.put(solids.turned("cup"), leather, (0, 0, -0.07), (0.085, 0.1, 0.13))


def bag(at: Place, rng: Random) -> None:
    width, height, cloth = rng.uniform(0.28, 0.45), rng.uniform(0.25, 0.5), materials.cloth(rng)
    at = at.at(pitch=rng.gauss(0, 0.15))
    at.box(cloth, ORIGIN, (width, height, 0.2), 0.09)
    at.box(cloth, (0, 0.04, 0.1), (width * 0.7, height * 0.5, 0.08), 0.04)
    at.put(
        solids.arch(0.06), materials.leather(rng), (0, height - 0.02, 0), (width / 2, 0.13, 0.02)
    )


def crate(at: Place, rng: Random) -> None:
    y = 0.0
    for _ in range(rng.choice((1, 1, 2, 3))):
        size = rng.uniform(0.3, 0.55), rng.uniform(0.18, 0.38), rng.uniform(0.28, 0.42)
        box = at.at(0, y, 0, rng.gauss(0, 0.15))
        box.box(
            rng.choice((materials.cardboard, materials.packaging, materials.plastic))(rng),
            ORIGIN,
            size,
        )
        if rng.random() < 0.5:
            box.box(
                materials.plastic(rng),
                (0, size[1] - 0.03, 0),
                (size[0] + 0.02, 0.035, size[2] + 0.02),
            )
        y += size[1]


def basket(at: Place, rng: Random) -> None:
    width, height = rng.uniform(0.24, 0.42), rng.uniform(0.26, 0.55)
    wall = rng.choice((materials.plastic(rng), materials.siding(rng, colours.timber(rng), 0.02)))
    at.put(
        rng.choice((solids.turned("cup"), solids.basin(4))), wall, ORIGIN, (width, height, width)
    )
    if rng.random() < 0.5:
        laundry(at.at(y=height * 0.85, scale=0.7), rng)


def books(at: Place, rng: Random, width: float, height: float, depth: float) -> None:
    """A row of upright books, modelled a few at a time."""
    x, spines = -width / 2, materials.book_spines(rng)
    while x < width / 2 - 0.03:
        run = min(rng.uniform(0.03, 0.16), width / 2 - x)
        size = run, min(height - 0.02, 0.3) * rng.uniform(0.65, 1), depth * rng.uniform(0.6, 0.95)
        book = at.at(x + run / 2, roll=0.25) if run < 0.05 else at.at(x + run / 2)
        book.box(spines, ORIGIN, size)
        x += run + (rng.uniform(0.05, 0.2) if rng.random() < 0.1 else 0.002)


def goods(at: Place, rng: Random, width: float, height: float, depth: float) -> None:
    """A shop's shelf: runs of identical packets."""
    for middle in spread(runs := rng.randint(1, 3), width):
        look, count = materials.packaging(rng), rng.randint(2, 9 // runs + 1)
        shape = rng.choice((solids.rounded(1, 1, 1, 0.02), solids.turned("jar", 8), BOX, BOX))
        size = 0.9 * width / runs / count, min(height * rng.uniform(0.5, 0.9), 0.35), depth * 0.8
        for x in spread(count, width / runs):
            at.put(shape, look, (middle + x, 0, rng.uniform(0, 0.03)), size)


KITCHENWARE: tuple[Prop, ...] = (bottle, bottle, bottle, tin, tin, mug, carton, carton, fruit_bowl)
KITCHENWARE += (plates, saucepan, kettle, coffee_maker, toaster, pen_pot, paper_roll)
TABLEWARE = (plates, mug, bottle, wine_glass, fruit_bowl, vase, candlestick, papers)
STATIONERY = (
    papers,
    papers,
    papers,
    book_pile,
    book_pile,
    pen_pot,
    mug,
    gadget,
    laptop,
    carton,
    bottle,
)
ORNAMENTS: tuple[Prop, ...] = (vase, photo_frame, photo_frame, book_pile, candlestick, carton, tin)
ORNAMENTS += (bottle, gadget, potted_plant, teddy, fruit_bowl, papers)
TOILETRIES = (bottle, bottle, bottle, tin, pen_pot, paper_roll, folded_cloth)
BELONGINGS = (
    laundry,
    laundry,
    shoes,
    bag,
    bag,
    crate,
    crate,
    basket,
    basket,
    book_pile,
    ball,
    teddy,
)
ALL_PROPS = tuple(dict.fromkeys((*KITCHENWARE, *TABLEWARE, *STATIONERY, *ORNAMENTS, *BELONGINGS)))


def clutter(
    at: Place, rng: Random, width: float, depth: float, kinds: Sequence[Prop], density: float = 1.0
) -> None:
    """Things set down on a surface centred on `at`, about a hand's breadth apart."""
    chance = density * rng.uniform(0.25, 0.95)
    for x in spread(max(int(width / 0.2), 1), width - 0.06):
        for row, z in enumerate(spread(max(int(depth / 0.24), 1), depth - 0.06)):
            if rng.random() < chance * (0.55 if row else 1):
                spot = at.at(x + rng.gauss(0, 0.025), 0, z + rng.gauss(0, 0.02), rng.gauss(0, 0.6))
                if not stand_in(spot, rng, "prop", 0.35, longest=2 * depth):
                    rng.choice(kinds)(spot.thing(Label.PROP), rng)
