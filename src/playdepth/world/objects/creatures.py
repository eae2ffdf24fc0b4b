"""People and animals: jointed bodies in random poses, facing +z."""

import math
from random import Random
from typing import NamedTuple

from playdepth.world import colours, materials
from playdepth.world.colours import BLACK, WHITE, scaled
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.scene import ORIGIN, Place, log_uniform
from playdepth.world.shapes import bodies, solids

_DOWN = math.pi
_EYE = materials.plain(BLACK, 0.1)


def _limb(joint: Place, material: Material, width: float, length: float) -> Place:
    """A limb along the joint's y axis, and the next joint at its end."""
    joint.put(solids.turned("limb", 12), material, ORIGIN, (width, length, width * 1.05))
    return joint.at(y=length)


def person(at: Place, rng: Random, pose: str = "") -> None:
    """Standing, walking or gesturing as chance has it, unless `pose` is "sit" or "ride"."""
    pose = pose or rng.choice(("stand", "stand", "walk", "walk", "walk", "gesture", "crouch"))
    seated = pose in ("sit", "ride")
    stature = rng.uniform(0.9, 1.08) if seated or rng.random() < 0.9 else rng.uniform(0.6, 0.8)
    at, build = at.at(scale=stature).thing(Label.PERSON), rng.uniform(0.9, 1.25)
    skin, shirt = materials.skin(rng), materials.cloth(rng)
    trousers = materials.fabric(rng, rng.choice((BLACK, (0.22, 0.28, 0.42), colours.muted(rng))))
    stride = rng.uniform(-0.5, 0.5) if pose in ("walk", "ride") else rng.gauss(0, 0.06)
    # How far the thigh swings forward and the knee folds, and how far the trunk leans.
    swing, fold, lean = {
        "sit": (1.5, 1.4, -0.05),
        "ride": (0.9, 1.2, 0.5),
        "crouch": (1.5, 2.1, 0.5),
    }.get(pose, (0.04, 0.08, 0.02))
    reach = 0.43 * (math.cos(swing + (0 if seated else abs(stride))) + math.cos(swing - fold))
    hips = at.at(y=0.92 if pose == "ride" else 0.08 + reach)
    hips.ball(trousers, (0, 0.02, 0), (0.35 * build, 0.26, 0.24 * build))

    skirt, shoe = not seated and rng.random() < 0.18, materials.leather(rng)
    if skirt:
        drop = rng.uniform(0.5, 0.8)
        hips.put(
            solids.turned("skirt"), shirt, (0, 0.15 - drop, 0), (0.55 * build, drop, 0.44 * build)
        )
    shins = skin if skirt or rng.random() < 0.12 else trousers
    for side in (-1, 1):
        thigh = hips.at(
            side * 0.088 * build,
            pitch=_DOWN - swing - side * stride,
            roll=-side * rng.uniform(0, 0.1),
        )
        knee = _limb(thigh, trousers, 0.175 * build, 0.43)
        bend = fold + max(-side * stride, 0)
        ankle = _limb(knee.at(pitch=bend), shins, 0.125 * build, 0.43).at(pitch=-_DOWN)
        ankle.put(solids.turned("dome"), shoe, (0, -0.08, 0.05), (0.1, 0.1, 0.28))

    trunk = hips.at(0, 0.02, 0, rng.gauss(0, 0.12), lean + rng.gauss(0, 0.05), rng.gauss(0, 0.03))
    trunk.put(bodies.torso(rng.randrange(6)), shirt, ORIGIN, (0.39 * build, 0.55, 0.23 * build))
    if rng.random() < 0.3:  # what shows under an open jacket
        trunk.ball(materials.cloth(rng), (0, 0.3, 0.075 * build), (0.13, 0.48, 0.11))
    if rng.random() < 0.15:
        trunk.box(materials.fabric(rng), (0, 0.1, -0.18), (0.3, 0.4, 0.17), 0.07)
    forearms = shirt if rng.random() < 0.6 else skin
    for side in (-1, 1):
        lift, out, bend = (
            rng.gauss(-0.8 * side * stride, 0.12),
            rng.uniform(0.08, 0.2),
            rng.uniform(0.1, 0.6),
        )
        if pose == "ride":
            lift, bend = 1.25, 0.3
        elif pose != "walk" and (pose != "stand" or rng.random() < 0.3):
            lift, bend = rng.uniform(0, 0.8), rng.uniform(0.6, 2.1)
            out += rng.uniform(0, 1.6) if pose == "gesture" else 0
        shoulder = trunk.at(side * 0.185 * build, 0.455, 0, pitch=_DOWN - lift, roll=-side * out)
        elbow = _limb(shoulder, shirt, 0.11 * build, 0.29).at(
            yaw=side * rng.uniform(0, 0.8), pitch=-bend
        )
        _hand(_limb(elbow, forearms, 0.083 * build, 0.25), rng, skin)
    trunk.turn("cylinder", skin, (0, 0.5, 0), 0.105, 0.13)
    _head(
        trunk.at(
            0, 0.565, 0.015, rng.gauss(0, 0.4), rng.gauss(-0.6 * lean, 0.12), rng.gauss(0, 0.07)
        ),
        rng,
        skin,
    )


def _hand(wrist: Place, rng: Random, skin: Material) -> None:
    wrist.ball(skin, (0, 0.05, 0), (0.035, 0.11, 0.08))
    curl = rng.uniform(-0.04, 0.04)
    for z in (-0.027, -0.009, 0.009, 0.027):
        wrist.rod(skin, (0, 0.08, z), (curl, 0.165, z * 1.2), 0.02, "limb")
    wrist.rod(skin, (0, 0.03, -0.02), (curl, 0.1, -0.06), 0.024, "limb")


def _head(chin: Place, rng: Random, skin: Material) -> None:
    size, hair = (rng.uniform(0.148, 0.165), 0.23, 0.2), materials.fur(rng)
    chin.put(bodies.head(rng.randrange(4)), skin, ORIGIN, size)
    if rng.random() < 0.94:
        chin.put(bodies.hair(rng.randrange(bodies.HAIRSTYLES)), hair, ORIGIN, size)
    red, green, blue = skin.palette[0]
    lips, glasses = materials.plain((red * 0.85, green * 0.66, blue * 0.72)), rng.random() < 0.15
    for y in (0.048, 0.056):
        chin.ball(lips, (0, y, 0.087), (0.048, 0.01, 0.016))
    for side in (-1, 1):
        chin.ball(
            materials.plain(scaled(WHITE, 0.85)),
            (side * 0.031, 0.124, 0.069),
            (0.028, 0.012, 0.018),
        )
        chin.ball(_EYE, (side * 0.031, 0.124, 0.076), (0.012, 0.012, 0.007))
        chin.ball(hair, (side * 0.033, 0.143, 0.077), (0.038, 0.007, 0.012))
        chin.ball(skin, (side * size[0] / 2, 0.11, -0.005), (0.016, 0.056, 0.032))
        if glasses:
            chin.at(side * 0.032, 0.124, 0.092, pitch=_DOWN / 2).put(
                solids.turned("ring"), _EYE, ORIGIN, (0.054, 0.004, 0.04)
            )
    if rng.random() < 0.12:
        hat = materials.fabric(rng)
        chin.put(solids.turned("dome"), hat, (0, 0.16, -0.005), (0.195, 0.1, 0.23))
        chin.put(
            solids.turned("cylinder"), hat, (0, 0.16, 0.04), (rng.uniform(0.17, 0.3), 0.008, 0.3)
        )


class _Species(NamedTuple):
    """Lengths are shares of the height at the shoulder."""

    height: tuple[float, float]
    length: float
    girth: float
    neck: float
    head: float
    muzzle: float
    ear: float
    tail: float


SPECIES = {
    "dog": _Species((0.3, 0.7), 1.05, 0.45, 0.3, 0.3, 0.2, 0.18, 0.5),
    "cat": _Species((0.22, 0.3), 1.35, 0.52, 0.2, 0.38, 0.06, 0.17, 0.95),
    "horse": _Species((1.35, 1.65), 0.95, 0.42, 0.5, 0.17, 0.26, 0.09, 0.5),
    "cow": _Species((1.25, 1.45), 1.2, 0.6, 0.28, 0.22, 0.2, 0.1, 0.5),
    "sheep": _Species((0.65, 0.8), 1.15, 0.66, 0.25, 0.21, 0.15, 0.12, 0.15),
    "deer": _Species((0.8, 1.1), 0.9, 0.36, 0.42, 0.16, 0.14, 0.15, 0.12),
}


def animal(at: Place, rng: Random, name: str) -> float:
    """One of the `SPECIES`, standing, walking, sitting or lying. Returns its height."""
    kind, coat = SPECIES[name], materials.fur(rng, patched=True)
    height, girth = log_uniform(rng, *kind.height), kind.girth
    at, leg = at.at(scale=height).thing(Label.ANIMAL), 1 - girth / 2
    pose = rng.choice(("stand", "walk", "walk", "lie", "sit" if height < 0.7 else "stand"))
    rear = 0.7 if pose == "sit" else 0.0
    chest = at.at(0, girth / 2 if pose == "lie" else leg, kind.length * 0.3, pitch=-rear)
    chest.ball(coat, ORIGIN, (girth * 0.82, girth * 1.05, girth * 1.1))
    chest.box(
        coat,
        (0, -girth * 0.46, -kind.length * 0.33),
        (girth * 0.84, girth * 0.94, kind.length),
        girth / 2,
    )
    rump = chest.at(z=-kind.length * 0.66)
    rump.ball(coat, (0, 0.01, 0), (girth * 0.86, girth, girth))
    for joint, hind in ((chest, False), (rump, True)):
        for side in (-1, 1):
            swing = rng.gauss(0, 0.3 if pose == "walk" else 0.05) + 0.25 * hind
            if pose == "lie" or (hind and rear):
                swing = 1.3
            upper = joint.at(side * girth * 0.27, pitch=_DOWN + rear - swing)
            knee = _limb(upper, coat, girth * (0.48 if hind else 0.36), leg / 2)
            bend = -0.25 if swing == 1.3 else 0.45 * hind
            paw = _limb(knee.at(pitch=bend), coat, 0.04 + girth * 0.14, leg / 2)
            paw.ball(coat, (0, -0.02, -0.02), (0.11, 0.07, 0.14))
    tail = rump.at(
        0, girth * 0.3, -girth * 0.4, pitch=-rng.uniform(0.6 if height < 0.7 else 2.4, 2.8)
    )
    _limb(
        _limb(tail, coat, 0.09, kind.tail / 2).at(pitch=rng.gauss(0, 0.4)),
        coat,
        0.07,
        kind.tail / 2,
    )

    stoop = rng.uniform(0.5, 1.0) if height < 0.7 or rng.random() < 0.7 else 2.0
    neck = chest.at(0, girth * 0.12, girth * 0.2, rng.gauss(0, 0.3), stoop + rear)
    size = kind.head
    head = _limb(neck, coat, girth * 0.62, kind.neck).at(
        pitch=rng.uniform(0, 0.5) - min(stoop, 1.1), roll=rng.gauss(0, 0.2)
    )
    head.ball(coat, ORIGIN, (size, size, size * 1.1))
    snout = 0, -size * 0.2, size * 0.4 + kind.muzzle
    head.rod(coat, (0, -size * 0.1, size * 0.1), snout, size * 0.62, "limb")
    head.ball(_EYE, (0, snout[1] + size * 0.08, snout[2] + 0.01), (size * 0.2,) * 3)
    droop = rng.choice((0.25, 0.25, 2.4)) if name == "dog" else 0.3 + girth * (height > 0.6)
    for side in (-1, 1):
        head.ball(_EYE, (side * size * 0.24, size * 0.14, size * 0.42), (size * 0.13,) * 3)
        ear = head.at(side * size * 0.34, size * 0.3, 0, roll=-side * droop)
        ear.put(
            solids.turned("cone" if droop < 1 else "sphere"),
            coat,
            ORIGIN,
            (size * 0.4, kind.ear * (1 + (droop > 1) / 2), size * 0.2),
        )
    return height
