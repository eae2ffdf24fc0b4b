"""Flow against scenes whose motion is known in closed form, and on whole sequences."""

import math
from dataclasses import replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np
import pytest

from playdepth import open_dataset
from playdepth.geometry import Camera
from playdepth.world import materials
from playdepth.world.assembly import assemble
from playdepth.world.flow import flow_between
from playdepth.world.frames import render_frame, render_frames
from playdepth.world.job import generate
from playdepth.world.people.person import person
from playdepth.world.render.view import View
from playdepth.world.scene import ORIGIN, Scene, Viewpoint
from playdepth.world.settings import Settings
from playdepth.world.shapes.bank import Shape
from playdepth.world.shapes.mesh import sheet, stack
from playdepth.world.shots import pose_of

CAMERA = Camera.from_fov(70, 160, 120)
PIXELS = np.dstack(np.meshgrid(np.arange(160), np.arange(120))).astype(np.float32)
GREY = materials.plain((0.6, 0.6, 0.6))
SEQUENCE = Settings(width=160, height=120, stereo=False, sequence=True, views=3, hours=(11, 13))


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0):
    return pose_of(Viewpoint((x, y, z), yaw, 0, 0, 70, 0))


def flow_of(build, start, end):
    """The view of `build` at time 0 from `start`, and its flow to time 1 from `end`."""
    moments = []
    for time in (0, 1):
        build((scene := Scene(time=time)).origin(), time)
        moments.append(assemble(scene))
    view = View(moments[0].geometry, moments[0].surfaces, CAMERA, start)
    return view, *flow_between(view, *moments, end)


def on_plane(start, z):
    """Where each pixel's ray meets the world's plane at `z`."""
    rays = CAMERA.unproject(np.ones((120, 160), np.float32)).astype(float) @ start[:3, :3].T
    return start[:3, 3] + rays * (z - start[2, 3]) / rays[..., 2:]


def flow_to(points, end):
    return CAMERA.project((points - end[:3, 3]) @ end[:3, :3]) - PIXELS


def test_a_turning_card_a_wall_and_the_sky_have_their_analytic_flow():
    def build(world, time):
        world.box(GREY, (0, -30, 8.5), (60, 32, 1))
        world.at(0.3 * time, 0, 2 - 0.2 * time, roll=0.2 * time).box(
            GREY, (0, -0.5, 0.5), (1, 1, 1)
        )

    start, end = pose(), pose(0.2, 0.1, 0.3, yaw=0.05)
    view, flow, _ = flow_of(build, start, end)
    x, y, _ = on_plane(start, 2).transpose(2, 0, 1)
    cos, sin = math.cos(0.2), math.sin(0.2)
    card = stack(0.3 + x * cos - y * sin, x * sin + y * cos, 1.8)
    for depth, points in (2, card), (8, on_plane(start, 8)), (np.inf, on_plane(start, 1e9)):
        there = view.depth.round(3) == depth
        assert there.mean() > 0.1
        np.testing.assert_allclose(flow[there], flow_to(points, end)[there], atol=0.002)


def test_flow_follows_a_mesh_that_bends():
    def creased(x, y, time):
        return stack(x * (1 + 0.3 * time), y, 3 + 0.4 * time * np.abs(x))

    def build(world, time):
        lines = np.linspace(-1, 1, 9)
        mesh = sheet(creased(lines, lines[:, None], time))
        world.put(Shape.of(mesh), GREY, ORIGIN, (1, 1, 1))

    view, flow, _ = flow_of(build, pose(), pose())
    x, y, _ = on_plane(pose(), 3).transpose(2, 0, 1)
    there = np.isfinite(view.depth)
    np.testing.assert_allclose(flow[there], flow_to(creased(x, y, 1), pose())[there], atol=0.002)


def test_what_a_card_moves_over_is_occluded():
    def build(world, time):
        world.box(GREY, (0, -30, 8.5), (60, 60, 1))
        world.box(GREY, (0.3 * time, -0.5, 2.0005), (1, 1, 0.001))

    _, _, hidden = flow_of(build, pose(), pose())
    x, y, _ = on_plane(pose(), 2).transpose(2, 0, 1)
    np.testing.assert_array_equal(hidden, (x > 0.5) & (x < 0.8) & (np.abs(y) < 0.5))


def test_flow_is_unknown_for_what_ends_behind_the_camera():
    def build(world, time):
        world.box(GREY, (0, -30, 2.5), (60, 60, 1))

    _, flow, hidden = flow_of(build, pose(), pose(z=5))
    assert np.isnan(flow).all()
    assert hidden.all()


def test_a_walkers_limbs_move_apart_and_land_on_the_walker():
    def build(world, time):
        world.scene.time = time / 10
        person(world.at(0, -0.9, 1.8, math.pi / 2), Random(4), "walk")

    view, flow, hidden = flow_of(build, pose(), pose())
    body = np.isfinite(view.depth) & ~hidden
    assert np.ptp(flow[body, 0]) > 4
    build((later := Scene()).origin(), 1)
    depth = View(*assemble(later)[:2], CAMERA, pose()).depth
    assert np.isfinite(cv2.remap(depth, PIXELS + flow, None, cv2.INTER_NEAREST)[body]).mean() > 0.9


@pytest.mark.parametrize("kind", ["living", "street", "nature", "closeup", "floating"])
def test_flow_warps_each_frame_onto_its_neighbours(kind):
    frames = list(render_frames(replace(SEQUENCE, mix={kind: 1}), range(3)))
    assert [frame.time for frame in frames] == [0, 0.1, 0.2]
    assert frames[0].backward_flow is None
    assert frames[-1].flow is None
    for a, b in pairwise(frames):
        forward, backward = (a.flow, a.flow_occluded), (b.backward_flow, b.backward_flow_occluded)
        for here, there, (flow, hidden) in (a, b, forward), (b, a, backward):
            errors = [
                cv2.absdiff(cv2.remap(there.left, PIXELS + flow + shift, None, 1), here.left)
                for shift in np.float32([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
            ]
            assert np.argmin([error[~hidden].mean() for error in errors]) == 0
            numbers = cv2.remap(there.instances, PIXELS + flow, None, cv2.INTER_NEAREST)
            assert np.mean((numbers == here.instances)[~hidden]) > 0.85


def test_a_sequence_is_stored_with_its_times_and_flow(tmp_path):
    settings = replace(SEQUENCE, width=48, height=36, mix={"floating": 1}, fps=25)
    generate(tmp_path, 3, settings, workers=1)
    stored, made = open_dataset(tmp_path)[1], render_frame(settings, 1)
    assert stored.time == 0.04
    for name in ("flow", "backward_flow"):
        assert getattr(stored, name).dtype == np.float32
        np.testing.assert_allclose(getattr(stored, name), getattr(made, name), atol=5e-4)
        hidden = f"{name}_occluded"
        np.testing.assert_array_equal(getattr(stored, hidden), getattr(made, hidden), strict=True)


def test_what_would_run_into_the_camera_stays_put():
    world = Scene(time=1, flight={0: (0, 1.5, 9), 2: (0, 1.5, 8)}).origin()
    assert world.travelling(5).point() == (0, 0, 0)
    assert world.at(x=3).travelling(5).point() == pytest.approx((3, 0, 5), abs=1e-3)
