"""The renderer against scenes whose depth is known in closed form."""

import math
from random import Random

import numpy as np
import pytest

from playdepth.geometry import Camera, Rig
from playdepth.world import materials
from playdepth.world.assembly import assemble
from playdepth.world.film import defocused
from playdepth.world.frames import occlusion
from playdepth.world.labels import Label
from playdepth.world.people.person import person
from playdepth.world.render.trace import cast
from playdepth.world.render.view import View
from playdepth.world.scene import Scene, Viewpoint
from playdepth.world.scenes import BUILDERS
from playdepth.world.shapes import solids
from playdepth.world.shots import pose_of
from playdepth.world.weather import Conditions, light_scene

CAMERA = Camera.from_fov(70, 96, 72)
GREY = materials.plain((0.6, 0.6, 0.6))


def look(scene, height=1.5, yaw=0.0, pitch=0.0, roll=0.0, x=0.0):
    geometry, surfaces, *_ = assemble(scene)
    return View(
        geometry, surfaces, CAMERA, pose_of(Viewpoint((x, height, 0), yaw, pitch, roll, 70, 0))
    )


def world_rays(view):
    return CAMERA.unproject(np.ones((72, 96), np.float32)).astype(float) @ view.pose[:3, :3].T


@pytest.mark.parametrize("wall", [0.5, 7, 3000])
def test_a_floor_and_a_wall_have_their_analytic_depth(wall):
    world, height = Scene().origin(), wall / 5
    world.thing(Label.FLOOR).box(GREY, (0, -1, 0), (9 * wall, 1, 9 * wall))
    world.thing(Label.WALL).box(GREY, (0, 0, wall + 0.5), (9 * wall, 9 * wall, 1))
    view = look(world.scene, height, yaw=0.3, pitch=-0.2, roll=0.1)
    rays = world_rays(view)
    to_floor = np.where(rays[..., 1] < 0, -height / rays[..., 1], np.inf)
    np.testing.assert_allclose(view.depth, np.minimum(to_floor, wall / rays[..., 2]), rtol=1e-4)
    on_floor = to_floor < 0.99 * wall / rays[..., 2]
    assert 0.1 < on_floor.mean() < 0.9
    np.testing.assert_allclose(view.normals[on_floor] @ view.pose[1, :3], 1, atol=1e-4)


def test_the_flat_end_of_a_mesh_has_its_analytic_depth_and_the_rest_is_sky():
    world = Scene().origin()
    # A cylinder of length 1, tipped away from the camera, whose base is 4 m off.
    world.at(0, 1.5, 4, pitch=math.pi / 2).put(
        solids.turned("cylinder"), GREY, (0, 0, 0), (2, 1, 2)
    )
    view = look(world.scene)
    radius = 4 * np.hypot(*world_rays(view)[..., :2].transpose(2, 0, 1))
    np.testing.assert_allclose(view.depth[radius < 0.9], 4, rtol=1e-4)
    assert np.isposinf(view.depth[radius > 1]).all()
    assert np.isnan(view.normals[radius > 1]).all()


@pytest.mark.parametrize(
    "family", [materials.mirror, materials.glass, materials.picture, materials.screen]
)
def test_mirrors_panes_and_pictures_are_at_their_surface(family):
    world = Scene().origin()
    world.box(family(Random(1)), (0, -8, 2.005), (20, 20, 0.01))
    for z in (-3, 5):
        world.box(GREY, (0, 1, z), (1, 1, 1))
    np.testing.assert_allclose(look(world.scene).depth, 2, rtol=1e-4)


def card_before_a_wall():
    world = Scene().origin()
    world.box(materials.plain((0.05, 0.05, 0.05)), (0, -20, 8.5), (60, 60, 1))
    world.at(0, 1.5, 2.005).box(GREY, (0, -0.5, 0), (1, 1, 0.01))
    return world.scene


def test_colour_is_anti_aliased_and_depth_is_not():
    scene = card_before_a_wall()
    view = look(scene, roll=0.3)
    assert set(np.unique(view.depth.round(3))) == {2, 8}
    grey = view.radiance(light_scene(scene, Conditions("cloudy", 12, 0), (0, 0, 0)))[..., 1]
    wall, card = (np.median(grey[view.depth.round() == depth]) for depth in (8, 2))
    rim = np.diff(view.depth, axis=1, append=8) > 1
    blend = (grey[rim] - wall) / (card - wall)
    assert np.mean((blend > 0.4) & (blend < 0.92)) > 0.5


def test_occlusion_is_the_strip_beside_a_card_and_the_left_border():
    scene, rig = card_before_a_wall(), Rig.parallel(CAMERA, 0.4)
    hidden = occlusion(assemble(scene).geometry, rig, look(scene), look(scene, x=-0.4))[36]
    near, far = CAMERA.fx * 0.4 / 2, CAMERA.fx * 0.4 / 8
    x, edge = np.arange(96), CAMERA.cx - CAMERA.fx * 0.5 / 2
    expected = (x - far < -0.5) | ((x < edge) & (x > edge - (near - far)))
    np.testing.assert_array_equal(hidden, expected)


def test_depth_of_field_blurs_the_background_and_gives_the_subject_no_halo():
    depth = np.where(np.arange(64) < 32, 1, 50).astype(np.float32) * np.ones((64, 1), np.float32)
    radiance = np.ones((64, 64, 4), np.float32)
    radiance[..., 0], radiance[..., 1] = depth == 1, np.arange(64)[:, None] % 2
    blurred = defocused(radiance, depth, focus=1, blur=3)
    assert blurred[:, 32:, 0].max() == 0
    np.testing.assert_array_equal(blurred[:, :16], radiance[:, :16])
    assert blurred[:, 32:, 1].std() < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_person_is_of_a_true_size_with_a_hand_held_out(seed):
    scene = Scene()
    _, eyes, _ = person(scene.origin().at(z=2, yaw=math.pi), Random(seed), "reach", close=True)
    camera = Camera.from_fov(60, 400, 400)
    view = View(*assemble(scene)[:2], camera, pose_of(Viewpoint((0, 1, 0), 0, 0, 0, 60, 0)))
    body = np.isfinite(view.depth)
    _, down, depth = camera.unproject(np.where(body, view.depth, 1))[body].T
    assert 1.0 < eyes < 1.85
    assert 1 - down.max() == pytest.approx(0, abs=0.04)
    assert np.median(depth) - depth.min() > 0.2


@pytest.mark.parametrize("kind", ["office", "nature"])
def test_rays_traced_in_tiles_hit_what_they_hit_alone(kind):
    BUILDERS[kind](scene := Scene(), rng := Random(2))
    geometry, surfaces, *_ = assemble(scene)
    camera = Camera.from_fov(100, 97, 71)
    view = View(geometry, surfaces, camera, pose_of(scene.viewpoint(rng)))
    rays = camera.unproject(np.ones((71, 97), np.float32)).reshape(-1, 3) @ view.pose[:3, :3].T
    alone = cast(geometry, view.pose[:3, 3], rays).reshape(71, 97)
    assert np.mean(~np.isclose(view.depth, alone, rtol=1e-3)) < 0.001
