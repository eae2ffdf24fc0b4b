from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from playdepth.geometry import Camera, Kind, Rig
from playdepth.geometry.normals import normals_from_depth
from playdepth.mono.pipeline import Estimate, MonoEstimator
from playdepth.results.layers import Layers
from playdepth.runtime.errors import InputError
from tests import box_scene
from tests.formats.pictures import add_bars, in_circle, photo

IMAGE = box_scene.texture(0, 36, 24)


class Wall(MonoEstimator):
    name, kind = "wall", Kind.SCALE

    def estimate(self, image, camera):
        self.seen = image, camera
        return Estimate(np.ones(image.shape[:2], np.float32))


def test_the_camera_comes_from_the_caller_then_the_rig_then_exif(tmp_path):
    exif = PIL.Image.Exif()
    exif.get_ifd(0x8769)[0xA405] = 18  # a 35 mm equivalent focal length of half the film's width
    PIL.Image.fromarray(IMAGE).save(photo := tmp_path / "photo.jpg", exif=exif)
    rig = Rig.parallel(Camera.from_fov(50, 72, 48), 0.1)

    assert Wall().predict(photo, rig=rig, fov=70).camera.fov == pytest.approx(70)
    assert Wall().predict(photo, rig=rig).camera.fov == pytest.approx(50)
    assert Wall().predict(photo).camera.fov == pytest.approx(90)
    assert Wall().predict(IMAGE).camera is None


def test_a_guess_does_not_pass_for_a_measurement():
    result = Wall().predict(IMAGE)
    assert not result.measured.any()
    assert [note.code for note in result.notes] == ["no-confidence"]


@pytest.mark.parametrize("arguments", [{"right": IMAGE}, {"fov": 0}, {"fov": 180}, {"fov": np.nan}])
def test_wrong_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        Wall().predict(IMAGE, **arguments)


def test_the_network_sees_no_bars_and_they_get_no_depth():
    model, picture = Wall(), photo(320, 140)
    result = model.predict(add_bars(picture, rows=50), fov=70)
    np.testing.assert_array_equal(model.seen[0], picture)
    assert model.seen[1] == Camera.from_fov(70, 320, 140)
    assert result.camera == Camera.from_fov(70, 320, 240)
    assert np.isnan(result.depth[:50]).all()
    assert np.isnan(result.depth[190:]).all()
    assert len(result.points(min_confidence=0)) == len(result.mesh().vertices) == 320 * 140
    assert result.confidence.sum() == 320 * 140


def test_a_cut_out_gives_only_its_opaque_pixels():
    model, opaque = Wall(), in_circle(320, 240, 60)
    result = model.predict(np.dstack([photo(), opaque * np.uint8(255)]))
    np.testing.assert_array_equal(result.points().pixels, np.flatnonzero(opaque))
    assert (model.seen[0][0, 0] == 128).all()  # the colours under the transparency stay hidden


def test_a_fisheye_gives_no_points_from_past_its_horizon():
    camera = Camera(90, 90, 159.5, 119.5, 320, 240, (0, 0, 0, 0), "fisheye")
    result = Wall().predict(photo(), rig=Rig.parallel(camera, 0.1))
    cloud = result.points()
    assert normals_from_depth(result.depth, camera)[60, 90] == pytest.approx((0, 0, -1), abs=1e-4)
    assert np.isfinite(cloud.points).all()
    pixels = np.column_stack(np.divmod(cloud.pixels, 320)[::-1])
    np.testing.assert_allclose(camera.project(cloud.points), pixels, atol=0.01)


@pytest.mark.parametrize("seed", range(24))
def test_a_blank_or_noisy_picture_is_blind(seed):
    rng = np.random.default_rng(seed)
    size = [(240, 320), (480, 752), (720, 405)][seed % 3]
    noise = rng.normal(size=(*size, rng.choice([1, 3]))).astype(np.float32)
    sigma = rng.choice([0, 0.5, 2, 10, 30])
    if sigma < 30 and seed % 2:
        noise = cv2.GaussianBlur(noise, (0, 0), 1)
    image = (rng.choice([0, 8, 128, 255]) + sigma * noise / noise.std()).clip(0, 255)
    result = Wall().predict(image.astype(np.uint8))
    assert result.status == "blind"
    assert [note.code for note in result.notes] == ["blind"]
    assert np.isfinite(result.depth).all()
    assert not result.confidence.any()
    assert np.isnan(Layers(replace(result, kind=Kind.METRIC)).depth).all()
    assert len(result.points(min_confidence=0)) == len(result.mesh().triangles) == 0


def test_dim_scenes_textures_and_night_skies_are_not_blind():
    rng = np.random.default_rng(0)
    dim = (photo() / 20 + rng.normal(4, 2, (240, 320, 3))).clip(0, 255).astype(np.uint8)
    moon, stars = rng.integers(2, 8, (2, 240, 320, 3), np.uint8)
    moon[100:106, 200:206] = 250
    stars[rng.random((240, 320)) < 0.01] = 200
    made_up = rng.integers(0, 256, (240, 320, 3), np.uint8), np.zeros((40, 40, 3), np.uint8)
    for image in dim, moon, stars, *made_up, box_scene.texture(0, 640, 480):
        assert Wall().predict(image).status == "ok"
