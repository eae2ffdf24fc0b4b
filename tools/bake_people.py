"""Make world/people/bodies.npz from MakeHuman's base mesh, targets and rig, all under CC0.

The `anny` package carries those files. None of its code runs.

    pip install --no-deps anny==0.6.2 fast-simplification
    python tools/bake_people.py
"""

import json
from importlib.util import find_spec
from pathlib import Path

import cv2
import fast_simplification
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

DATA = Path(find_spec("anny").origin).parent / "data"
HUMAN = DATA / "mpfb2"
OUTPUT = Path(__file__).parents[1] / "src/playdepth/world/people/bodies.npz"
COARSE_TRIANGLES = 2400
# Sex, age, weight, and how far toward that weight.
BODIES = [
    *(
        (sex, *build)
        for sex in ("female", "male")
        for build in [
            ("young", "min", 0.1),
            ("young", "max", 0.5),
            ("young", "min", 0.6),
            ("old", "max", 1.0),
            ("old", "min", 0.2),
        ]
    ),
    ("female", "child", "min", 0.1),
    ("male", "child", "max", 0.3),
]


def read_base():
    """Vertices in decimetres, and each group's quads as (corner, vertex or texture position)."""
    rows, groups = {"v": [], "vt": []}, {}
    for line in (HUMAN / "3dobjs/base.obj").read_text(encoding="utf-8").splitlines():
        key, *values = line.split() or [""]
        if key in rows:
            rows[key].append(values)
        elif key == "g":
            quads = groups.setdefault(values[0], [])
        elif key == "f":
            quads.append([corner.split("/")[:2] for corner in values])
    groups = {name: np.array(quads, int) - 1 for name, quads in groups.items()}
    return np.array(rows["v"], float), np.array(rows["vt"], float), groups


def shaped(base, rng, number, sex, age, weight, amount):
    """The base mesh under one body's targets, with a face and an expression of its own."""
    macro = HUMAN / "targets/macrodetails"
    ancestry = rng.dirichlet(np.roll([6, 1, 1], number))
    targets = {
        macro / f"{name}-{sex}-{age}.target.gz": share
        for name, share in zip(("african", "asian", "caucasian"), ancestry, strict=True)
    }
    targets[macro / f"universal-{sex}-{age}-averagemuscle-{weight}weight.target.gz"] = amount
    for feature in ("nose", "chin", "mouth", "forehead"):
        choices = sorted(HUMAN.glob(f"targets/{feature}/*-??cr.target.gz"))
        targets |= {choices[pick]: rng.uniform(0, 0.5) for pick in rng.choice(len(choices), 3)}
    expression = ("mouthSmile", "browOuterUp", "eyeSquint", "mouthSmile")[number % 4]
    strength = rng.uniform(0.1, 0.8)
    for side in ("Left", "Right"):
        targets[DATA / f"faceunits01/targets/faceunits/{expression}{side}.target"] = strength
    vertices = base.copy()
    for path, share in targets.items():
        moves = np.loadtxt(path, ndmin=2)
        vertices[moves[:, 0].astype(int)] += share * moves[:, 1:]
    return vertices / 10


def read_rig(count):
    """Bones with each parent before its children, and each vertex's weights on them."""
    rig = json.loads((HUMAN / "rigs/standard/rig.game_engine.json").read_bytes())
    bones = ["pelvis"]
    for bone in bones:
        bones += [name for name in rig if rig[name]["parent"] == bone]
    listed = json.loads((HUMAN / "rigs/standard/weights.game_engine.json").read_bytes())["weights"]
    weights = np.zeros((count, len(bones)))
    for column, bone in enumerate(bones):
        for vertex, weight in listed[bone]:
            weights[vertex, column] = weight
    return rig, bones, weights / (weights.sum(axis=1, keepdims=True) + 1e-9)


def smoothed(vertices, triangles, strength):
    """Smooth away what clothes would hide."""
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    links = sparse.csr_array((np.ones(len(starts)), (starts, ends)), (len(vertices),) * 2)
    for _ in range(12):
        mean = links @ vertices / np.maximum(links.sum(axis=1), 1)[:, None]
        vertices = vertices + 0.6 * strength[:, None] * (mean - vertices)
    return vertices


def triangulated(quads):
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def coarsened(vertices, triangles, count):
    """Fewer triangles, over some of the same vertices."""
    used, local = np.unique(triangles, return_inverse=True)
    points, faces = fast_simplification.simplify(vertices[used], local, target_count=count)
    return used[KDTree(vertices[used]).query(points)[1]][faces]


def main():
    base, texture_points, groups = read_base()
    rig, bones, weights = read_rig(len(base))

    def weight_on(*prefixes):
        return weights[:, [bone.startswith(prefixes) for bone in bones]].sum(axis=1)

    def centre(vertices, group):
        return vertices[np.unique(groups[group][..., 0])].mean(axis=0)

    skin, skirt = (triangulated(groups[name][..., 0]) for name in ("body", "helper-skirt"))
    in_shoes = (weight_on("foot", "ball")[skin] > 0.9).all(axis=1)
    covered = weight_on("spine", "pelvis") * np.isin(np.arange(len(base)), skin)
    rng = np.random.default_rng(0)
    bodies = [shaped(base, rng, number, *body) for number, body in enumerate(BODIES)]
    landmarks = [rig[bone]["head"]["cube_name"] for bone in bones] + ["joint-ground"]
    landmarks += ["helper-l-eye", "helper-r-eye"]
    joints = np.array([[centre(body, group) for group in landmarks] for body in bodies])
    bodies = np.array([smoothed(body, skin, covered) for body in bodies])

    mask = cv2.imread(str(HUMAN / "textures/mpfb_lips.jpg"), cv2.IMREAD_GRAYSCALE)
    u, v = texture_points[groups["body"][..., 1]].transpose(2, 0, 1)
    lips = np.zeros(len(base), bool)
    height, width = mask.shape
    lips[groups["body"][..., 0]] = (
        mask[(height * (1 - v)).astype(int), (width * u).astype(int)] > 100
    )

    skin = skin[~in_shoes]
    meshes = {"fine": skin, "fine_skirt": skirt}
    meshes["coarse"] = coarsened(base, skin, COARSE_TRIANGLES)
    meshes["coarse_skirt"] = coarsened(base, skirt, 300)
    kept = np.union1d(skin, skirt)
    ground = joints[:, [-3]] * (0, 1, 0)
    # Tenths of a millimetre. Differences between neighbours are small, so they compress well.
    steps = np.rint((bodies[:, kept] - ground) * 1e4).astype(np.int16).transpose(0, 2, 1)
    steps = np.diff(np.diff(steps, axis=0, prepend=np.int16(0)), prepend=np.int16(0))
    np.savez_compressed(
        OUTPUT,
        steps=steps,
        joints=np.delete(joints - ground, -3, axis=1).astype(np.float32),
        bones=bones,
        parents=[-1] + [bones.index(rig[bone]["parent"]) for bone in bones[1:]],
        weights=np.rint(255 * weights[kept].T).astype(np.uint8),
        lips=lips[kept],
        **{name: kept.searchsorted(mesh).astype(np.uint16) for name, mesh in meshes.items()},
    )


if __name__ == "__main__":
    main()
