import cv2
import numpy as np
import pytest

from playdepth.formats.surround import SceneFinder, find_scene
from tests.formats.pictures import add_bars, in_circle, photo, through_jpeg


def inside(picture, **bars):
    return add_bars(np.ones_like(picture), **bars)[..., 0] > 0


@pytest.mark.parametrize("quality", [50, 90])
@pytest.mark.parametrize("level", [0, 16, 114, 255])
@pytest.mark.parametrize(
    "bars",
    [{"rows": 53}, {"rows": 7}, {"columns": 45}, {"columns": 340}, {"rows": 30, "columns": 43}],
)
def test_bars_are_found_and_cost_the_scene_a_pixel_at_most(bars, level, quality):
    image = through_jpeg(add_bars(photo(), level=level, **bars), quality)
    mask, truth = find_scene(image), inside(photo(), **bars)
    if len(bars) == 2 and level > 16:  # it could be a box on a backdrop
        assert mask is None
        return
    assert not mask[~truth].any()
    assert mask[cv2.erode(truth.view(np.uint8), None) > 0].all()


def test_subtitles_and_a_dark_scene_do_not_hide_the_bars():
    picture = photo()
    picture[:60, 50:] = 0
    image = add_bars(picture, rows=50)
    cv2.putText(image, "Who goes there?", (80, 320), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
    np.testing.assert_array_equal(find_scene(image), inside(picture, rows=50))


@pytest.mark.parametrize(
    ("size", "radius"), [((400, 400), 195), ((640, 480), 235), ((640, 400), 300)]
)
@pytest.mark.parametrize("softness", [0.5, 3])
def test_a_fisheyes_circle_is_found(size, radius, softness):
    circle, picture = in_circle(*size, radius), photo(*size)
    picture[250:, 100:180] = 0  # something black that reaches the rim
    lit = cv2.GaussianBlur(circle.astype(np.float32), (0, 0), softness)[..., None]
    mask = find_scene(through_jpeg((picture * lit + 4).astype(np.uint8)))
    assert mask[in_circle(*size, radius - 6)].all()
    assert not mask[~in_circle(*size, radius + 1)].any()


def dark_scenes():
    y, x = np.mgrid[:240, :320]
    skyline = 80 + 30 * np.sin(x // 16 * 2.1)
    yield "a night sky over a sea", y > 100
    yield "a city between night sky and dark water", (y > skyline) & (y < 180 + 9 * np.sin(x / 9))
    yield "a ball on a backdrop", in_circle(320, 240, 80)
    yield "a box on a backdrop", (abs(x - 160) < 70) & (abs(y - 120) < 60)
    yield (
        "a sideboard on a backdrop",
        (abs(x - 160) < 140) & (y > 60) & (y < 160 + 30 * (x % 250 < 30)),
    )
    yield "a camera's thin margin", (y > 3) & (y < 236)
    yield "a torch in a dark room", np.exp(-((x - 160) ** 2 + (y - 120) ** 2) / 90**2)
    yield "nothing", x < 0


@pytest.mark.parametrize("name", dict(dark_scenes()))
def test_darkness_alone_is_scene(name):
    image = (photo() * dict(dark_scenes())[name][..., None]).astype(np.uint8)
    assert find_scene(image) is None
    assert find_scene(through_jpeg(image)) is None


def test_a_stream_keeps_its_bars_through_a_fade_and_follows_a_change():
    finder, wide = SceneFinder(), add_bars(photo(320, 140), rows=50)
    assert finder(wide).sum() == finder(wide // 60).sum() == 320 * 140
    assert finder(photo()) is None
    assert finder(add_bars(photo(320, 200), rows=20)).sum() == 320 * 200
    assert [finder(wide).sum() for _ in range(20)][-1] == 320 * 140
