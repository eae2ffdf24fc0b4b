"""0 A.D.'s plants, animals, rocks and buildings.

An actor is an XML file of groups, and takes one variant from each: its mesh, its textures, and the
other actors that it carries. Releases hold meshes only as the engine's own PMD files.
"""

import io
import re
import struct
from functools import cache, partial
from pathlib import Path
from random import Random
from xml.etree import ElementTree
from zipfile import ZipFile

import cv2
import numpy as np
import PIL.Image

from playdepth.world.assets.asset import Asset, Piece, UnusableError

_NATIONS = "athenians|britons|carthaginians|gauls|han|hellenes|iberians|kushites|mauryas|persians"
# The game is not to scale, so each row gives the kind and the longest side in life, in metres.
_ACTORS = {
    r"fauna/(wolf|arctic_wolf|mastiff)": ("pet", 1.3),
    r"fauna/fox_\w+": ("pet", 0.95),
    r"fauna/(goat|sheep\d|pig1|boar|gazelle)": ("animal", 1.3),
    r"fauna/(deer|donkey|pony|bear_\w+|lioness)": ("animal", 1.9),
    r"fauna/(cow|bull|zebu|zebra|muskox|tiger|lion|horse_(brown|black|white))": ("animal", 2.5),
    r"fauna/(camel|rhino|hippopotamus)": ("animal", 3.4),
    r"fauna/(elephant_asian|elephant_african_bush|giraffe_adult)": ("animal", 5.2),
    r"flora/trees/(acacia|apple(_bloom)?|carob|fig|olive|tamarix|banana)": ("tree", 7),
    r"flora/trees/(oak(_new|_holly|_hungarian|_dead|_new_aut)?|elm(_dead)?|euro_birch_tree|"
    r"european_beech(_aut)?|maple_autumn|temperate_maple_trees|poplar(_lombardy|_dead)?|teak|"
    r"pine(_black|_maritime)?|aleppo_pine|fir_tree|cedar_atlas|cypress_mediterranean_wild|"
    r"palm_(date_new|tropical|palmyra|areca|doum))": ("tree", 13),
    r"props/flora/(bush_(tempe|medit)_(la|me)\w*|bush_tropic_.|ferns|berry_bush(_0.)?|"
    r"shrub_(fanpalm|tropic_\w+)|reeds_pond_lush_.|plant_tropic_\w+)": ("shrub", 2),
    r"geology/(gray1|highland[123]|shoreline_boulder|stone_granite_(boulder|med|large)|"
    r"stone_(desert|medit|savanna)_med)": ("rock", 3.5),
    r"props/special/eyecandy/(barrel_a|crate_a|basket_\w+_a|vase_\w+_a|sack_1)": ("belonging", 0.7),
    r"props/special/eyecandy/(handcart_1|hay_cart|well_1_.|wood_pile)": ("fixture", 2.8),
    rf"structures/({_NATIONS}|romans)/(house|storehouse|farmstead)": ("building", 12),
    rf"structures/({_NATIONS}|romans)/(temple|market|triumphal_arch)": ("building", 19),
}
_VARIATIONS = 2
_ATTACHMENT_DEPTH = 3
_MIRROR = np.array([1, 1, -1])  # the engine's axes are left-handed, and its things face -z

_archive = cache(ZipFile)


def find(path: Path) -> list[Asset]:
    actors = (name for name in _archive(path).namelist() if name.startswith("art/actors/"))
    names = sorted(name[len("art/actors/") : -4] for name in actors if name.endswith(".xml"))
    assets, length = [], path.stat().st_size
    for pattern, (kind, size) in _ACTORS.items():
        for actor in filter(re.compile(pattern).fullmatch, names):
            for variation in range(_VARIATIONS):
                name, read = f"{actor} {variation}", partial(_read, path, actor, variation)
                stamp = f"0ad {length} {name}"
                assets.append(Asset(name, kind, read, stamp, length, "CC-BY-SA-3.0", size, 512))
    return assets


def _read(path: Path, actor: str, variation: int) -> list[Piece]:
    archive = _archive(path)

    @cache
    def image(name: str) -> PIL.Image.Image:
        return PIL.Image.open(io.BytesIO(archive.read(f"art/textures/skins/{name}.cached.dds")))

    def pieces(actor: str, placement: np.ndarray, depth: int) -> list[Piece]:
        root = ElementTree.fromstring(archive.read(f"art/actors/{actor}"))
        if root.tag != "actor":  # levels of quality, which share one actor or end in the best
            root = (root.findall("inline") or root.findall("actor"))[-1]
        variants = _choose_variants(archive, root, Random(f"{actor} {variation}"))
        meshes = [mesh.text for each in variants for mesh in each.findall("mesh")]
        skins = [skin for each in variants for skin in each.findall("*/texture[@name='baseTex']")]
        if not meshes or not skins:  # a decal, smoke or a sound
            return []
        corners, sockets = _read_pmd(archive.read(f"art/meshes/{meshes[-1]}.cached.pmd"))
        points = (corners[..., :3] @ placement[:3, :3].T + placement[:3, 3]) * _MIRROR
        normals = corners[..., 3:6] @ placement[:3, :3].T * _MIRROR
        # In the other materials, alpha marks where the player's colour goes.
        has_holes = root.findtext("material", "").startswith(("basic_trans", "trans"))
        skin, cutoff = image(skins[-1].attrib["file"]), 0.5 * has_holes
        found = [Piece(points, normals, corners[..., 6:8], image=skin, cutoff=cutoff)]
        for prop in (prop for each in variants for prop in each.findall("props/prop")):
            socket = sockets.get(prop.attrib["attachpoint"])
            if prop.get("actor") and socket is not None and depth < _ATTACHMENT_DEPTH:
                found += pieces(prop.attrib["actor"], placement @ socket, depth + 1)
        return found

    # Foundations and roots reach far under the ground, which is at 0.
    return [_above_ground(piece) for piece in pieces(f"{actor}.xml", np.eye(4), 0)]


def _above_ground(piece: Piece) -> Piece:
    piece.points[..., 1] = np.maximum(piece.points[..., 1], 0)
    return piece


def _choose_variants(
    archive: ZipFile, actor: ElementTree.Element, rng: Random
) -> list[ElementTree.Element]:
    """One from each group, after any files that it builds on. Later ones override earlier."""
    chosen: list[ElementTree.Element] = []
    for group in filter(len, actor.findall("group")):
        usual = [variant for variant in group if float(variant.get("frequency", 0)) > 0]
        lineage = [rng.choice(usual or group[:1])]
        while base := lineage[0].get("file"):
            lineage.insert(0, ElementTree.fromstring(archive.read(f"art/variants/{base}")))
        chosen += lineage
    return chosen


def _read_pmd(data: bytes) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each triangle's corners (position, normal, UVs), and the 4x4 of each point of attachment."""
    file = io.BytesIO(data)

    def take(layout: str) -> tuple:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    magic, version, _, count = take("4s3I")
    if magic != b"PSMD" or version not in (3, 4):
        raise UnusableError(f"has a mesh of PMD version {version}")
    (uv_sets,) = take("I") if version == 4 else (1,)
    floats = 6 + 2 * uv_sets + 5  # the last five words hold bones and their weights
    vertices = np.frombuffer(file.read(4 * floats * count), "<f4").reshape(count, floats)
    faces = np.frombuffer(file.read(6 * take("I")[0]), "<u2").reshape(-1, 3)
    file.read(28 * take("I")[0])  # the bones at rest
    sockets = {"root": np.eye(4)}
    for _ in range(take("I")[0]):
        name = file.read(take("I")[0]).decode()
        *values, bone = take("7fB")
        if bone == 0xFF:  # the others follow an animation
            axis, real = np.array(values[3:6]), values[6]
            sine = np.linalg.norm(axis) + 1e-12
            sockets[name] = socket = np.eye(4)
            socket[:3, :3] = cv2.Rodrigues(axis / sine * 2 * np.arctan2(sine, real))[0]
            socket[:3, 3] = values[:3]
    return vertices[faces, :8].astype(float), sockets
