"""Users' models and photos, on files that the tests write, and the packs if installed."""

import base64
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import PIL.Image
import pytest

from playdepth import InputError, open_dataset
from playdepth.geometry import Camera
from playdepth.world.assembly import assemble
from playdepth.world.assets.library import Library, Stock
from playdepth.world.assets.packs import PACKS, installed_at
from playdepth.world.frames import render_frame
from playdepth.world.imported import place
from playdepth.world.job import generate
from playdepth.world.labels import Label
from playdepth.world.render.view import View
from playdepth.world.scene import Scene, Viewpoint
from playdepth.world.settings import Settings
from playdepth.world.shots import pose_of
from playdepth.world.weather import Conditions, light_scene

pytest.importorskip("trimesh")
pytest.importorskip("collada")

CAMERA = Camera.from_fov(40, 96, 96)
FLOATING = Settings(width=96, height=72, stereo=False, mix={"floating": 1})
SAMPLES = Path("/usr/share/assimp/models/glTF2")
# A square 0.4 m wide that faces +z, with its texture upright.
CORNERS = np.float32([(-0.2, 0, 0), (0.2, 0, 0), (0.2, 0.4, 0), (-0.2, 0.4, 0)])
OBJ = """mtllib card.mtl
v -0.2 0 0\nv 0.2 0 0\nv 0.2 0.4 0\nv -0.2 0.4 0
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
usemtl face
f 1/1 2/2 3/3 4/4
"""
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="centimetre" meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>{texture}</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
<technique sid="t"><lambert><diffuse><texture texture="s" texcoord="UV"/></diffuse></lambert>
</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="12">-20 0 0 20 0 0 20 0 40 -20 0 40</float_array>
<technique_common><accessor source="#pa" count="4" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<source id="u"><float_array id="ua" count="8">0 0 1 0 1 1 0 1</float_array>
<technique_common><accessor source="#ua" count="4" stride="2"><param name="S" type="float"/>
<param name="T" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="2" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#u" offset="0"/><p>0 1 2 0 2 3</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><instance_geometry url="#g"><bind_material>
<technique_common><instance_material symbol="m" target="#m"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYDEPTH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "models").mkdir()
    return folder


def quarters(side=512):
    """Red and green over blue and a hole."""
    image = np.uint8([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (9, 9, 9, 0)]])
    file = io.BytesIO()
    PIL.Image.fromarray(image.repeat(side // 2, 0).repeat(side // 2, 1)).save(file, "PNG")
    return file.getvalue()


def gltf(texture="my%20face.png", mode="MASK", colours=None, corners=CORNERS):
    uvs = np.float32([(0, 1), (1, 1), (1, 0), (0, 0)])
    arrays = [
        corners,
        uvs if colours is None else np.float32(colours),
        np.uint32([0, 1, 2, 0, 2, 3]),
    ]
    uris = ("data:;base64," + base64.b64encode(array.tobytes()).decode() for array in arrays)
    second = ("TEXCOORD_0", "VEC2") if colours is None else ("COLOR_0", "VEC3")
    material = {"metallicFactor": 0} | ({} if colours else {"baseColorTexture": {"index": 0}})
    primitive = {"attributes": {"POSITION": 0, second[0]: 1}, "indices": 2, "material": 0}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": material, "alphaMode": mode}],
        "textures": [{"source": 0}],
        "images": [] if colours else [{"uri": texture}],
        "buffers": [
            {"uri": uri, "byteLength": a.nbytes} for uri, a in zip(uris, arrays, strict=True)
        ],
        "bufferViews": [{"buffer": n, "byteLength": a.nbytes} for n, a in enumerate(arrays)],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5126, "count": 4, "type": second[1]},
            {"bufferView": 2, "componentType": 5125, "count": 6, "type": "SCALAR"},
        ],
    }


def write_card(folder, suffix, texture="my face.png"):
    (folder / "my face.png").write_bytes(quarters())
    (folder / "card.mtl").write_text(f"newmtl face\nKd 0.5 0.5 0.5\nmap_Kd -s 1 1 1 {texture}\n")
    uri = texture.replace(" ", "%20")
    text = {"obj": OBJ, "dae": COLLADA.format(texture=uri), "gltf": json.dumps(gltf(uri))}[suffix]
    (folder / f"card.{suffix}").write_text(text)


def look_at(folder, kind="prop"):
    """The folder's model from 1 m in front: its depth, its colour, and each ray's (x, y) on it."""
    scene = Scene(Stock(Library((), (str(folder),), ())))
    place(scene.origin(), scene.stock.pick(kind, Random(0)))
    pose = pose_of(Viewpoint((0, 0.2, 1), np.pi, 0, 0.2, 40, 0))
    view = View(*assemble(scene)[:2], CAMERA, pose)
    points = CAMERA.unproject(np.ones((96, 96), np.float32)) @ pose[:3, :3].T
    light = light_scene(scene, Conditions("cloudy", 12, 0), (0, 0, 0))
    return view.depth, view.radiance(light)[..., :3], points[..., 0], points[..., 1]


@pytest.mark.parametrize("suffix", ["obj", "dae", "gltf"])
def test_a_model_has_exact_depth_with_its_cut_out_and_an_upright_texture(folder, suffix):
    write_card(folder, suffix)
    for _ in ("read", "from the cache"):
        depth, colour, x, y = look_at(folder)
        reach = np.maximum(np.abs(x), np.abs(y))
        solid = (reach < 0.2) & ((x < 0) | (y > 0))
        clear = (np.abs(reach - 0.2) > 4e-4) & (
            np.minimum(np.abs(x), np.abs(y)) > 4e-4
        )  # of texels
        np.testing.assert_allclose(depth[clear], np.where(solid, 1, np.inf)[clear], rtol=1e-5)
        for channel, quarter in enumerate(
            [(x < 0) & (y > 0), (x > 0) & (y > 0), (x < 0) & (y < 0)]
        ):
            assert np.mean(colour[solid & quarter].argmax(axis=1) == channel) > 0.9


def test_gltf_alpha_cuts_nothing_from_an_opaque_material(folder):
    write_card(folder, "gltf")
    (folder / "card.gltf").write_text(json.dumps(gltf(mode="OPAQUE")))
    depth, _, x, y = look_at(folder)
    assert np.isfinite(depth[np.maximum(np.abs(x), np.abs(y)) < 0.199]).all()


def test_a_gltf_texture_transform_moves_the_texture(folder):
    write_card(folder, "gltf")
    header, shift = gltf(), {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [0.4, 0.4]}}
    header["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = shift
    (folder / "card.gltf").write_text(json.dumps(header))
    _, colour, x, y = look_at(folder)
    assert (colour[np.maximum(np.abs(x), np.abs(y)) < 0.18].argmax(axis=1) == 1).all()


def test_vertex_colours_blend_across_a_model(folder):
    red, blue = (1, 0, 0), (0, 0, 1)
    (folder / "card.gltf").write_text(json.dumps(gltf(colours=[red, blue, blue, red])))
    depth, colour, x, _ = look_at(folder)
    inner = np.isfinite(depth) & (np.abs(x) > 0.03) & (np.abs(x) < 0.18)
    assert np.mean((colour[inner, 0] > colour[inner, 2]) == (x[inner] < 0)) > 0.97


def test_a_changed_texture_is_read_again(folder):
    write_card(folder, "obj")
    before = np.isfinite(look_at(folder)[0]).sum()
    PIL.Image.new("RGB", (8, 8)).save(folder / "my face.png")
    assert np.isfinite(look_at(folder)[0]).sum() / before == pytest.approx(4 / 3, abs=0.03)


@pytest.mark.parametrize("suffix", ["obj", "dae", "gltf"])
@pytest.mark.parametrize("way", ["../secret.png", "{outside}/secret.png", "link.png"])
def test_a_model_cannot_reach_outside_its_folder(folder, caplog, suffix, way):
    (folder.parent / "secret.png").write_bytes(quarters())
    (folder / "link.png").symlink_to(folder.parent / "secret.png")
    write_card(folder, suffix, way.format(outside=folder.parent))
    depth, colour, x, y = look_at(folder)
    inner = np.maximum(np.abs(x), np.abs(y)) < 0.18
    assert np.isfinite(depth[inner]).all()
    assert (colour[inner].max(axis=1) / colour[inner].min(axis=1)).max() < 1.5
    assert "not in its folder" in caplog.text


def test_bad_models_are_named_and_skipped_and_a_folder_of_them_is_refused(folder, caplog):
    bomb, outside, compressed = gltf(), gltf(), gltf() | {"extensionsRequired": ["KHR_draco_mesh"]}
    bomb["accessors"][0] = {"componentType": 5126, "count": 10**11, "type": "VEC3"}
    (folder.parent / "points.bin").write_bytes(CORNERS.tobytes())
    outside["buffers"][0]["uri"] = "../points.bin"
    bad = {
        "empty.obj": ("", "is empty"),
        "points.obj": ("v 0 0 0\nv 1 1 1\n", "has no triangles"),
        "line.obj": ("v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n", "has no surface"),
        "huge.obj": ("v 0 0 0\n" + "f 1 1 1\n" * 600_000, "has 600,000 triangles"),
        "cut.glb": ("glTF\2\0\0\0", "is damaged"),
        "cut.dae": (COLLADA[:900], "is damaged"),
        "nan.gltf": (
            json.dumps(gltf(corners=CORNERS * np.nan)),
            "has vertices that are not finite",
        ),
        "bomb.gltf": (json.dumps(bomb), "is too large"),
        "outside.gltf": (json.dumps(outside), "needs ../points.bin"),
        "draco.gltf": (json.dumps(compressed), "needs KHR_draco_mesh"),
    }
    for name, (text, _) in bad.items():
        (folder / name).write_text(text)
    settings, output = replace(FLOATING, assets=folder), folder.parent / "data"
    with pytest.raises(InputError, match="No model"):
        generate(output, 1, settings, workers=1)
    assert not output.exists()
    for name, (_, reason) in bad.items():
        assert f"{name}: it {reason}" in caplog.text
    write_card(folder, "obj")
    assert generate(output, 1, settings, workers=1).rendered == 1


def test_a_manifest_gives_kind_size_and_licence(folder):
    write_card(folder, "obj")
    manifest = "licence: CC0-1.0\nmodels:\n  '*.obj': {kind: animal, size: 0.3, licence: MIT}\n"
    (folder / "assets.yaml").write_text(manifest)
    library = Library((), (str(folder),), ())
    place((scene := Scene()).origin(), pick := Stock(library).pick("animal", Random(0)))
    assert pick.size == pytest.approx((0.3, 0.3, 0))
    assert assemble(scene).classes[0] == Label.ANIMAL
    assert library.credits[0]["licences"] == ["MIT"]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("card.obj: {kind: dragon}", "dragon"),
        ("card.obj: {size: -1}", "size"),
        ("card.obj: {height: 1}", "height"),
        ("cart.obj: {size: 1}", "matches no model"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, entry, complaint):
    write_card(folder, "obj")
    (folder / "assets.yaml").write_text(f"models:\n  {entry}\n")
    with pytest.raises(InputError, match=complaint):
        Library((), (str(folder),), ())


def test_photos_change_colour_alone_and_are_recorded_without_their_path(tmp_path):
    (photos := tmp_path / "holiday").mkdir()
    PIL.Image.new("RGB", (1500, 1200), (255, 0, 255)).save(photos / "magenta.jpg")
    (photos / "broken.jpg").write_text("not a photo")
    settings = replace(FLOATING, textures=photos)
    generate(tmp_path / "data", 1, settings, workers=1)
    dataset, plain = open_dataset(tmp_path / "data"), render_frame(FLOATING, 0)

    def magenta(image):
        return np.mean(image[..., ::2].min(axis=2) > 3.0 * image[..., 1] + 20)

    assert magenta(dataset[0].left) > 0.02 > 3 * magenta(plain.left)
    np.testing.assert_allclose(dataset[0].depth, plain.depth, rtol=1e-3)
    assert dataset.settings["art"][0]["textures"] == "holiday"
    assert str(tmp_path) not in json.dumps(dataset.settings)
    shutil.copy(photos / "magenta.jpg", photos / "more.jpg")
    with pytest.raises(InputError, match="art"):
        generate(tmp_path / "data", 2, settings, workers=1)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs Debian's assimp-testmodels")
@pytest.mark.parametrize("form", ["", "-Binary", "-Embedded", "-pbrSpecularGlossiness"])
def test_khronos_textured_box_loads_in_each_form(form):
    library = Library((), (str(SAMPLES / f"BoxTextured-glTF{form}"),), ())
    model = Stock(library).pick("prop", Random(0)).model
    assert (model.longest, len(set(model.shape.order))) == (pytest.approx(1), 12)
    assert model.materials[0].texture.texels[1:, :3].std() > 20


@pytest.mark.parametrize("name", PACKS)
def test_a_pack_gives_things_of_a_true_size_under_a_free_licence(name):
    if not installed_at(name):
        pytest.skip(f"needs Debian's {name}")
    library = Library((name,), (), ())
    assert not [each for each in library.credits[0]["licences"] if "NC" in each]
    heights = {"chair": (0.5, 1.4), "person": (1, 2), "tree": (3, 20), "building": (2, 200)}
    for kind in heights.keys() & library.sources.keys():
        assert heights[kind][0] < Stock(library).pick(kind, Random(0)).size[1] < heights[kind][1]
