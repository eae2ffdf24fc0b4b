import numpy as np
import PIL.Image
import pytest

from playdepth.geometry import Camera, Kind, Rig
from playdepth.mono.pipeline import Estimate, MonoEstimator, depth_from_inverse
from playdepth.runtime.errors import InputError

IMAGE = np.zeros((24, 36, 3), np.uint8)


class Wall(MonoEstimator):
    name, kind = "wall", Kind.SCALE

    def estimate(self, image):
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


def test_inverse_depth_at_or_below_zero_is_sky():
    depth = depth_from_inverse(np.float32([4, 0, -0.0, -1, np.nan]))
    np.testing.assert_array_equal(depth, np.float32([0.25, np.inf, np.inf, np.inf, np.nan]))
