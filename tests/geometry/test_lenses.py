import cv2
import numpy as np
import pytest

from playdepth import Camera
from playdepth.geometry.camera import pixel_grid
from playdepth.geometry.lenses import LENSES
from tests.lenses import CAMERAS

RAYS = np.random.default_rng(0).uniform((-1, -1, 0.4), (1, 1, 1), (200, 3))
PANORAMA = Camera(640 / (2 * np.pi), 320 / np.pi, 319.5, 159.5, 640, 320, lens="equirectangular")
EVERY = [*CAMERAS.values(), PANORAMA, Camera(220, 220, 319.5, 159.5, 640, 320, lens="cassini")]


def test_every_lens_is_tested():
    assert {camera.lens for camera in EVERY} == set(LENSES)


@pytest.mark.parametrize("camera", EVERY, ids=lambda camera: camera.lens)
def test_unprojection_inverts_projection(camera):
    pixels = pixel_grid(camera.height, camera.width)[::7, ::7]
    rays = camera.directions(pixels)
    seen = np.isfinite(rays).all(axis=-1)
    assert seen[np.hypot(*(pixels - (camera.cx, camera.cy)).transpose(2, 0, 1)) < 300].all()
    assert np.abs(camera.pixels(rays)[seen] - pixels[seen]).max() < 1e-5


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_pinhole_is_opencvs(count):
    terms = (-0.2, 0.1, 1e-3, -2e-3, 0.01, 0.1, 0.02, 0.003, 1e-3, -1e-3, 2e-3, 1e-4, 0.02, -0.03)
    camera = Camera(500, 510, 320, 240, 640, 480, terms[:count])
    still = np.zeros(3)
    expected = cv2.projectPoints(RAYS, still, still, camera.matrix, np.array(terms[:count]))[0]
    np.testing.assert_allclose(camera.pixels(RAYS), expected.reshape(-1, 2), atol=1e-6)
    back = camera.directions(camera.pixels(RAYS))
    np.testing.assert_allclose(back, RAYS / np.linalg.norm(RAYS, axis=1)[:, None], atol=1e-7)


def test_a_fisheye_is_opencvs():
    camera, still = CAMERAS["fisheye"], np.zeros(3)
    lens = camera.matrix, np.array(camera.distortion)
    expected = cv2.fisheye.projectPoints(RAYS[None], still, still, *lens)[0]
    np.testing.assert_allclose(camera.pixels(RAYS), expected.reshape(-1, 2), atol=1e-6)


@pytest.mark.parametrize(
    ("lens", "parameters", "radius"),
    [  # The papers' formulas, for the ray (3, 0, 4).
        ("double-sphere", (-0.2, 0.6), 3 / (0.6 * np.hypot(3, 3) + 0.4 * 3)),
        ("eucm", (0.6, 1.1), 3 / (0.6 * np.sqrt(1.1 * 9 + 16) + 0.4 * 4)),
        ("mei", (1.2, -0.1, 0, 0, 0), 0.3 * (1 - 0.1 * 0.09)),
        ("fov", (0.9,), np.arctan(2 * 0.75 * np.tan(0.45)) / 0.9),
        ("fov", (0,), 0.75),
    ],
)
def test_the_other_models_are_their_papers(lens, parameters, radius):
    pixel = Camera(100, 100, 0, 0, 0, 0, parameters, lens).pixels(np.array([3.0, 0, 4]))
    np.testing.assert_allclose(pixel, (100 * radius, 0))


@pytest.mark.parametrize("name", [name for name in CAMERAS if name != "fov"])
def test_what_lies_behind_a_lens_does_not_fold_into_its_image(name):
    angles = np.linspace(0, 3.1, 200)
    x = CAMERAS[name].pixels(np.c_[np.sin(angles), 0 * angles, np.cos(angles)])[:, 0]
    assert (np.diff(x[np.isfinite(x)]) > 0).all()


def test_depth_is_z_through_a_lens_and_the_distance_in_a_panorama():
    camera = CAMERAS["eucm"].resized(64, 48)
    points = camera.unproject(np.full((48, 64), 2, np.float32))[12:36, 16:48]
    np.testing.assert_allclose(points[..., 2], 2)
    np.testing.assert_allclose(camera.project(points), pixel_grid(48, 64)[12:36, 16:48], atol=1e-3)
    around = PANORAMA.resized(64, 32).unproject(np.full((32, 64), 2, np.float32))
    np.testing.assert_allclose(np.linalg.norm(around, axis=2), 2, rtol=1e-6)
    assert np.mean(around[..., 2] < 0) == 0.5
    assert PANORAMA.fov == pytest.approx(360)


def test_a_rational_lens_is_inverted_up_to_its_pole_and_sees_nothing_past_it():
    camera = Camera(500, 500, 319.5, 239.5, 640, 480, (-0.26, -0.13, 0, 0, 0, 0, 0, -0.4))
    rays = np.array([[0.4, 0.3, 1], [-0.6, 0.45, 1], [1.6, 0, 1]])
    pixels = camera.pixels(rays)
    assert np.isnan(pixels[2]).all()
    found = camera.directions(pixels[:2])
    np.testing.assert_allclose(found / found[:, 2:], rays[:2], atol=1e-6)
