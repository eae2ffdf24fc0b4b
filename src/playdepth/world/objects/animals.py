"""Animals: jointed bodies in random poses, facing +z."""

import math
from functools import cache
from random import Random
from typing import NamedTuple

from playdepth.world import imported, materials
from playdepth.world.colours import BLACK
from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.scene import ORIGIN, Place, log_uniform
from playdepth.world.shapes import hair, solids
from playdepth.world.shapes.bank import Shape

_DOWN = math.pi
_EYE = materials.plain(BLACK, 0.1)


def _limb(joint: Place, material: Material, width: float, length: float) -> Place:
    """A limb along the joint's y axis, and the next joint at its end."""
    joint.put(solids.turned("limb", 12), material, ORIGIN, (width, length, width * 1.05))
    return joint.at(y=length)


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


@cache
def _furry(shape: Shape) -> Shape:
    return hair.fur(shape, 0.13, 900)


def animal(at: Place, rng: Random, name: str, *, close: bool = False) -> float:
    """One of the `SPECIES`, or a model in its place. `close` gives it fur. Returns its height."""
    scene, small = at.scene, name in ("dog", "cat")
    if pick := scene.stock.pick("pet" if small else "animal", rng, 0.7):
        thing = imported.place(at, pick)
        if close:
            fur = hair.fur(pick.model.shape, rng.uniform(0.015, 0.04), 16000)
            thing.put_coated(fur, pick.model.materials, ORIGIN, pick.scale)
        return 0.8 * pick.size[1]
    first = len(scene.parts)
    height = _jointed_animal(at, rng, name)
    for part in range(first, len(scene.parts)) if close else ():
        if scene.materials[part] != (_EYE,):
            scene.parts.append(scene.parts[part])
            scene.shapes.append(_furry(scene.shapes[part]))
            scene.materials.append(scene.materials[part])
    return height


def _jointed_animal(at: Place, rng: Random, name: str) -> float:
    """Standing, walking, sitting or lying."""
    kind, coat = SPECIES[name], materials.fur(rng, patched=True)
    height, girth = log_uniform(rng, *kind.height), kind.girth
    pose = rng.choice(("stand", "walk", "walk", "lie", "sit" if height < 0.7 else "stand"))
    if pose == "walk":
        at = at.travelling(0.9 * math.sqrt(height), 0.5 if at.scene.indoor_area else 20)
    at, leg = at.at(scale=height).thing(Label.ANIMAL), 1 - girth / 2
    phase = rng.uniform(0, 6.3) + 5 * at.scene.time / math.sqrt(height)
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
            swing = rng.gauss(0, 0.05) + 0.25 * hind
            if pose == "walk":
                swing += 0.35 * side * math.sin(phase + 1.9 * hind)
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
        _limb(tail, coat, 0.09, kind.tail / 2).at(
            pitch=rng.gauss(0, 0.4), roll=0.4 * math.sin(phase)
        ),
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
        head.ball(_EYE, (side * size * 0.24, size * 0.14, size * 0.44), (size * 0.15,) * 3)
        ear = head.at(side * size * 0.34, size * 0.3, 0, roll=-side * droop)
        ear.put(
            solids.turned("cone" if droop < 1 else "sphere"),
            coat,
            ORIGIN,
            (size * 0.4, kind.ear * (1 + (droop > 1) / 2), size * 0.2),
        )
    return height
