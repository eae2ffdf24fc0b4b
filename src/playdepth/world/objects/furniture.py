"""Seats, tables and beds. Each is centred on its place, with its back toward -z."""

from random import Random

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE
from playdepth.world.imported import stand_in
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.objects import props
from playdepth.world.scene import ORIGIN, QUARTER, Place, Point, spread
from playdepth.world.shapes import soft, solids


def joinery(rng: Random) -> Material:
    """What cupboards and tables are made of."""
    if rng.random() < 0.62:
        return materials.wood(rng)
    return materials.paint(
        rng, rng.choice((WHITE, WHITE, BLACK, colours.pale(rng), colours.muted(rng)))
    )


def upholstery(rng: Random) -> Material:
    return rng.choice((materials.fabric, materials.fabric, materials.cloth, materials.leather))(rng)


def legs(at: Place, rng: Random, material: Material, size: Point, thickness: float) -> None:
    width, height, depth = size
    profile = rng.choice(("spindle", "cylinder", "", "", ""))
    for x in ((thickness - width) / 2, (width - thickness) / 2):
        for z in ((thickness - depth) / 2, (depth - thickness) / 2):
            if profile:
                at.turn(profile, material, (x, 0, z), thickness, height)
            else:
                at.box(material, (x, 0, z), (thickness, height, thickness))


def cushion(
    at: Place, rng: Random, cloth: Material, width: float, height: float, lean: float
) -> None:
    """Standing on its lower edge, and leaning back by `lean` radians."""
    at = at.at(yaw=rng.gauss(0, 0.12), pitch=QUARTER - lean).thing(Label.CLOTH)
    size = width, rng.uniform(0.13, 0.2), height
    at.put(soft.pillow(rng.randrange(soft.VARIANTS)), cloth, (0, -0.04, -height / 2), size)


def chair(at: Place, rng: Random) -> None:
    if stand_in(at, rng, "chair", 0.6):
        return
    at, frame = at.thing(Label.SEAT), rng.choice((joinery, joinery, materials.metal))(rng)
    seat = rng.choice((frame, upholstery(rng), materials.plastic(rng)))
    width, rise, bar = rng.uniform(0.4, 0.48), rng.uniform(0.38, 0.58), rng.uniform(0.022, 0.042)
    legs(at, rng, frame, (width, 0.43, 0.42), bar)
    at.box(seat, (0, 0.42, 0), (width + 0.02, rng.uniform(0.03, 0.07), 0.45), 0.025)
    back, style = at.at(0, 0.43, -0.2, pitch=-rng.uniform(0.05, 0.2)), rng.randrange(5)
    for x in ((bar - width) / 2, (width - bar) / 2):
        at.box(frame, (x, 0.18, 0), (bar * 0.6, bar * 0.7, 0.38))
        if style:
            back.box(frame, (x, 0, 0), (bar, rise, bar))
    if style == 0:
        back.put(solids.arch(0.04), frame, ORIGIN, (width - bar, rise, bar))
    if style == 1:
        back.box(frame, (0, rise - 0.07, 0), (width, 0.08, bar))
    if style < 2:
        for x in spread(rng.randint(3, 5), width * 0.7):
            back.box(frame, (x, 0, 0), (0.02, rise * 0.92, 0.014))
    elif style == 2:
        for y in spread(3, rise * 0.8):
            back.box(frame, (0, y + rise * 0.62, 0), (width, 0.055, 0.016))
    else:
        low = rng.choice((0.03, rise / 2))
        back.box(seat, (0, low, 0.01), (width + 0.02, rise - low + 0.02, 0.05), 0.03)


def office_chair(at: Place, rng: Random) -> None:
    at, black = at.thing(Label.SEAT), materials.plastic(rng, BLACK)
    cover = materials.fabric(
        rng, rng.choice((BLACK, colours.grey(rng, 0.15, 0.4), colours.muted(rng)))
    )
    for index in range(5):
        foot = at.at(yaw=index * 1.257)
        foot.rod(black, (0, 0.13, 0), (0, 0.07, 0.3), 0.04)
        foot.ball(black, (0, 0.03, 0.3), (0.05, 0.06, 0.06))
    at.turn("cylinder", black, (0, 0.1, 0), 0.055, 0.35)
    at.box(cover, (0, 0.43, 0), (0.5, 0.09, 0.48), 0.07)
    back = at.at(0, 0.45, -0.24, pitch=-0.14)
    back.box(black, (0, 0, -0.03), (0.07, 0.3, 0.03))
    back.box(cover, (0, 0.11, 0), (0.46, rng.uniform(0.35, 0.65), 0.08), 0.11)
    for x in (-0.28, 0.28) if rng.random() < 0.7 else ():
        at.at(x, 0.45, 0, QUARTER).put(solids.arch(0.06), black, ORIGIN, (0.3, 0.22, 0.05))


def stool(at: Place, rng: Random) -> None:
    at, frame = at.thing(Label.SEAT), rng.choice((joinery, materials.metal))(rng)
    for x, z in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        at.rod(frame, (0.17 * x, 0, 0.17 * z), (0.11 * x, 0.66, 0.11 * z), 0.032)
    at.turn("ring", frame, (0, 0.24, 0), 0.43, 0.022)
    at.turn("cylinder", upholstery(rng), (0, 0.66, 0), 0.35, 0.05)


def sofa(at: Place, rng: Random, width: float, cover: Material) -> None:
    """0.9 m deep. A narrow one is an armchair."""
    at, foot = at.thing(Label.SEAT), rng.choice((0.03, 0.06, 0.14))
    arm, soft_edge = rng.uniform(0.1, 0.24), rng.uniform(0.035, 0.12)
    arm_height, back_height = rng.uniform(0.54, 0.68), rng.uniform(0.74, 0.95)
    legs(at, rng, materials.wood(rng), (width - 0.06, foot + 0.03, 0.8), 0.05)
    at.box(cover, (0, foot, 0), (width - 0.04, 0.32 - foot, 0.86), 0.03)
    at.box(cover, (0, foot, -0.35), (width - 0.04, back_height - foot - 0.06, 0.2), soft_edge)
    rolled = rng.random() < 0.4
    for x in ((arm - width) / 2, (width - arm) / 2):
        at.box(cover, (x, foot, 0), (arm, arm_height - foot, 0.88), soft_edge)
        if rolled:
            at.box(cover, (x * 1.02, arm_height - 0.17, 0.02), (arm + 0.07, 0.2, 0.88), 0.1)
    inner = width - 2 * arm
    seats = max(round(inner / rng.uniform(0.6, 0.85)), 1)
    for x in spread(seats, inner):
        at.box(cover, (x, 0.31, 0.11), (inner / seats, 0.16, 0.7), 0.06)
        rest = at.at(x, 0.43, -0.16, rng.gauss(0, 0.03), -rng.uniform(0.18, 0.3))
        rest.box(cover, ORIGIN, (inner / seats, back_height - 0.38, 0.2), soft_edge + 0.03)
    scatter = materials.cloth(rng)
    for _ in range(rng.randint(0, seats + 1)):
        x = rng.choice((-1, 1, rng.uniform(-1, 1))) * (inner / 2 - 0.2)
        cushion(
            at.at(x, 0.46, 0.08, -0.5 * x / inner), rng, scatter, 0.44, 0.42, rng.uniform(0.3, 0.6)
        )
    if rng.random() < 0.25:
        throw = at.at(rng.uniform(-0.3, 0.3) * inner).thing(Label.CLOTH)
        throw.put(
            soft.drape(3), materials.cloth(rng), (0, back_height - 0.38, -0.27), (0.65, 0.45, 0.46)
        )
    props.clutter(
        at.at(0, 0.46, 0.2), rng, inner, 0.3, (props.laundry, props.papers, props.bag), 0.12
    )


def table(
    at: Place, rng: Random, size: Point, *, round_top: bool = False, cloth: bool = False
) -> None:
    at, top, (width, height, depth) = at.thing(Label.TABLE), joinery(rng), size
    frame = top if rng.random() < 0.7 else materials.metal(rng)
    thickness = rng.uniform(0.022, 0.05)
    under = height - thickness
    if round_top:
        at.put(solids.turned("cylinder", 36), top, (0, under, 0), (width, thickness, depth))
        at.turn("spindle", frame, ORIGIN, 0.06 + 0.08 * width, under)
        at.turn("cone", frame, ORIGIN, 0.55 * depth, 0.08)
        return
    at.box(top, (0, under, 0), (width, thickness, depth), 0.012)
    legs(at, rng, frame, (width - 0.06, under, depth - 0.06), rng.uniform(0.035, 0.075))
    if rng.random() < 0.65:
        at.box(frame, (0, under - 0.08, 0), (width - 0.08, 0.08, depth - 0.08))
    if height < 0.68 and rng.random() < 0.5:
        at.box(top, (0, 0.12, 0), (width - 0.08, 0.02, depth - 0.08))
        props.clutter(
            at.at(y=0.14), rng, width - 0.2, depth - 0.1, (props.book_pile, props.papers), 0.5
        )
    if cloth:
        cover = width * 1.05, 0.27, depth * 1.05
        at.thing(Label.CLOTH).put(
            soft.drape(0), materials.cloth(rng), (0, height - 0.262, 0), cover
        )


def bed(at: Place, rng: Random, width: float) -> None:
    """2.1 m long."""
    at, frame, height = at.thing(Label.BED), joinery(rng), rng.uniform(0.46, 0.68)
    sheet = materials.fabric(rng, rng.choice((WHITE, colours.pale(rng), colours.everyday(rng))))
    base = rng.choice((0.03, 0.15))
    legs(at, rng, frame, (width, 0.2, 2.0), 0.06)
    at.box(rng.choice((frame, sheet)), (0, base, 0), (width - 0.02, height - 0.2 - base, 2.0), 0.02)
    at.box(sheet, (0, height - 0.23, 0), (width - 0.02, 0.22, 2.0), 0.07)
    if rng.random() < 0.85:
        _bedstead(at.at(z=-1.02), rng, frame, width + 0.06, height + rng.uniform(0.3, 0.8))
    if rng.random() < 0.25:
        _bedstead(at.at(z=1.09), rng, frame, width + 0.06, height + rng.uniform(0, 0.25))
    cover = rng.choice((materials.printed_cloth, materials.fabric))(rng)
    length, hang = rng.uniform(1.45, 2.05), rng.uniform(0.3, height)
    duvet = soft.drape(rng.randrange(1, soft.VARIANTS))
    at.put(duvet, cover, (0, height - hang + 0.03, 1.03 - length / 2), (width + 0.08, hang, length))
    if rng.random() < 0.3:
        at.put(
            soft.drape(5), materials.cloth(rng), (0, height - 0.22, 0.6), (width + 0.17, 0.3, 0.6)
        )
    pillows = 1 if width < 1.2 else 2
    for row in range(rng.choice((1, 1, 2, 3))):
        case, lean = rng.choice((sheet, cover, materials.cloth(rng))), rng.uniform(0.45, 1.3)
        for x in spread(pillows, width - 0.2 * row):
            cushion(
                at.at(x, height + 0.06, -0.62 + 0.16 * row), rng, case, 0.7 - 0.12 * row, 0.46, lean
            )
    strewn = (props.laundry, props.laundry, props.teddy, props.papers, props.bag)
    props.clutter(
        at.at(0, height + 0.05, 0.3), rng, width - 0.4, 1.0, strewn, rng.choice((0, 0.25))
    )


def _bedstead(at: Place, rng: Random, frame: Material, width: float, height: float) -> None:
    if rng.random() < 0.6:
        at.box(rng.choice((frame, frame, upholstery(rng))), ORIGIN, (width, height, 0.06), 0.03)
        at.box(frame, (0, height - 0.03, 0), (width + 0.04, 0.05, 0.09))
        return
    at.box(frame, (0, height - 0.08, 0), (width, 0.06, 0.035))
    for x in spread(round(width / 0.12), width):
        at.box(frame, (x, 0.3, 0), (0.03, height - 0.35, 0.02))
    for x in (-width / 2, width / 2):
        at.turn("spindle", frame, (x, 0, 0), 0.075, height + 0.05)


def bench(at: Place, rng: Random) -> None:
    at, slats = at.thing(Label.SEAT), materials.wood(rng)
    iron = materials.plain(colours.grey(rng, 0.12, 0.4))
    for offset in spread(4, 0.44):
        at.box(slats, (0, 0.43, offset), (1.7, 0.035, 0.09))
        at.box(slats, (0, 0.66 + offset * 0.8, -0.26 - offset * 0.2), (1.7, 0.07, 0.03))
    for x in (-0.75, 0.75):
        at.at(x, yaw=QUARTER).put(solids.arch(0.05), iron, ORIGIN, (0.5, 0.62, 0.05))
