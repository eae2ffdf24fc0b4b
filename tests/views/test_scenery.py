import json
import math
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from playdepth import Prediction
from playdepth.views.scenery import scenery
from tests import box_scene
from tests.box_scene import BOX_AREA, CAMERA, HEIGHT, WIDTH
from tests.views.drawing import draw

SKY, WALL, BOX = (0, 0, 200), (0, 200, 0), (200, 0, 0)


def outdoors():
    image = np.full((HEIGHT, WIDTH, 3), WALL, np.uint8)
    depth = box_scene.exact().depth
    image[BOX_AREA], image[:20], depth[:20] = BOX, SKY, np.inf
    return Prediction.from_depth(image, depth, "scale", camera=CAMERA)


def document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def test_from_its_own_camera_it_is_the_photo():
    result = outdoors()
    picture, drawn = draw(scenery(result).values())
    assert drawn.all()
    assert np.mean(np.abs(picture - result.image.astype(int)).max(axis=2) > 30) < 0.01


@pytest.mark.parametrize("orbit", [(10, 0), (-10, 0), (0, 10), (0, -10)])
def test_an_orbit_shows_wall_behind_the_box_and_no_hole(orbit):
    parts = scenery(outdoors())
    picture, drawn = draw(parts.values(), *orbit, pivot=3)
    uncovered = ~draw([parts["surface"]], *orbit, pivot=3)[1][45:100, 40:120]
    assert drawn.all()
    assert uncovered.sum() > 200
    assert (picture[45:100, 40:120][uncovered].argmax(axis=1) == 1).all()


def test_ground_seen_edge_on_stays_joined_to_the_building_on_it():
    below_horizon = np.arange(HEIGHT, dtype=np.float32)[:, None] - 59.5 + np.zeros(WIDTH)
    depth = 1.6 * CAMERA.fy / np.maximum(below_horizon, 15)
    result = Prediction.from_depth(box_scene.pair()[0], depth, "scale", camera=CAMERA)
    for limit in 2_000, 500_000:
        pixels = scenery(result, max_triangles=limit)["surface"].vertices.pixels
        assert len(set(pixels)) == len(pixels)  # a cut would double its corners


@given(st.integers(1, 70), st.integers(1, 70), st.integers(100, 3000))
def test_the_parts_share_the_triangle_limit(height, width, limit):
    depth = np.random.default_rng(0).choice([1, 2, 2, np.inf, np.nan], (height, width))
    result = Prediction.from_depth(np.zeros((height, width, 3), np.uint8), depth, "scale")
    parts = scenery(result, max_triangles=limit).values()
    assert sum(len(part.triangles) for part in parts) <= limit
    assert all(np.isfinite(part.vertices.points).all() for part in parts)


def test_a_glb_names_its_guesses_and_has_the_camera_and_normals(tmp_path):
    (path,) = outdoors().save(tmp_path / "a.glb")
    gltf = document(path)
    names = [node["name"] for node in gltf["nodes"]]
    assert names == ["surface", "surround", "background", "backdrop", "camera"]
    lens = gltf["cameras"][0]["perspective"]
    assert (math.tan(lens["yfov"] / 2), lens["aspectRatio"]) == pytest.approx((0.3, 4 / 3))
    assert all("NORMAL" in mesh["primitives"][0]["attributes"] for mesh in gltf["meshes"])
    surface = trimesh.load(path).geometry["surface"]
    assert np.median(surface.vertex_normals, axis=0) == pytest.approx([0, 0, 1])


def test_a_measured_mesh_gains_nothing_unless_asked(tmp_path):
    def names(result, **options):
        (path,) = result.save(tmp_path / "a.glb", **options)
        return [mesh["name"] for mesh in document(path)["meshes"]]

    stereo = box_scene.exact()
    assert names(stereo) == names(replace(stereo, disparity=None, rig=None)) == ["surface"]
    assert names(outdoors(), fill=False) == names(outdoors(), min_confidence=0.5) == ["surface"]
    assert "background" in names(stereo, fill=True)
