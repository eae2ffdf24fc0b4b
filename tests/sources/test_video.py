from fractions import Fraction

import av
import numpy as np
import pytest

from playdepth import InputError
from playdepth.sources.interface import Reading
from playdepth.sources.video import Video
from tests import box_scene


def film(path, ticks, *, rate=25, sound=0, picture=None, prepare=lambda stream: None):
    """A frame at each of `ticks`, whose top left corner shows its tick, and `sound` seconds."""
    with av.open(
        path, "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}
    ) as file:
        video = file.add_stream(
            "h264", rate, options={"preset": "ultrafast", "tune": "zerolatency"}
        )
        picture = box_scene.texture(0, 64, 48) if picture is None else picture
        video.codec_context.height, video.codec_context.width = picture.shape[:2]
        prepare(video)
        audio = sound and file.add_stream("pcm_s16le" if path.suffix == ".avi" else "aac", 44100)
        for tick in ticks:
            image = np.roll(picture, 7 * tick, axis=1)
            image[:16, :16] = 8 * tick % 256
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            file.mux(video.encode(frame))
        file.mux(video.encode())
        if audio:
            silence = np.zeros((2, 44100 * sound), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "stereo")
            samples.sample_rate, samples.pts = 44100, 0
            file.mux([*audio.encode(samples), *audio.encode()])
    return path


def read(*paths, views=None):
    return list(Video(paths, Reading(views or len(paths))))


def ticks_shown(frames):
    return [tuple(round(view[4, 4, 0] / 8) for view in (f.left, f.right)) for f in frames]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("dropped", [(4, 5, 6), (0, 1, 2)])
def test_two_videos_are_paired_by_time(tmp_path, suffix, dropped):
    kept = [tick for tick in range(12) if tick not in dropped]
    whole, gappy = film(tmp_path / f"a{suffix}", range(12)), film(tmp_path / f"b{suffix}", kept)
    for paths in (gappy, whole), (whole, gappy):
        frames = read(*paths)
        assert ticks_shown(frames) == [(tick, tick) for tick in kept]
        assert any(note.code == "unpaired" for frame in frames for note in frame.notes)
    assert [frame.number for frame in frames] == kept


def test_streams_whose_clocks_began_anywhere_are_taken_to_start_together(tmp_path):
    frames = read(film(tmp_path / "a.ts", range(5)), film(tmp_path / "b.ts", range(320, 325)))
    assert ticks_shown(frames) == [(tick, tick) for tick in range(5)]


@pytest.mark.parametrize(("ticks", "rate"), [(range(3), 30), (range(50, 53), 25)])
def test_videos_that_were_not_recorded_together_are_refused(tmp_path, ticks, rate):
    with pytest.raises(InputError, match="recorded together"):
        read(film(tmp_path / "a.mkv", range(3)), film(tmp_path / "b.mkv", ticks, rate=rate))


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi", ".flv"])
def test_sound_that_runs_on_is_no_fault_and_does_not_hide_a_cut(tmp_path, suffix):
    video = film(tmp_path / f"a{suffix}", range(50), sound=3)
    assert len(read(video)) == 50
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    with pytest.raises(InputError, match="not a readable video"):
        read(video)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_picture_is_turned_and_mirrored_as_a_player_would(tmp_path, turns, mirrored):
    stored = np.full((48, 64, 3), 255, np.uint8)
    stored[:16, :16] = 0
    video = film(
        tmp_path / "a.mov",
        [0],
        picture=stored,
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    np.testing.assert_array_equal(read(video)[0].left > 128, shown > 128)


@pytest.mark.parametrize(
    ("name", "axis", "step", "aspect"),
    [
        ("a_HSBS.mp4", 1, 2, 1),
        ("a_HSBS.mp4", 1, 2, 2),
        ("a.mp4", 1, 2, 2),
        ("a.mp4", 0, 2, 0.5),
        ("a.mp4", 1, 1, 0.5),
        ("a.mp4", 0, 1, 2),
    ],
)
def test_packed_views_get_their_own_shape_back(tmp_path, name, axis, step, aspect):
    packed = np.concatenate(box_scene.pair(), axis)
    squeezed = packed.take(range(0, packed.shape[axis], step), axis)
    video = film(
        tmp_path / name,
        [0],
        picture=squeezed,
        prepare=lambda stream: setattr(
            stream.codec_context, "sample_aspect_ratio", Fraction(aspect)
        ),
    )
    assert read(video, views=2)[0].left.shape == (120, 160, 3)


def test_letterbox_bars_are_no_part_of_the_scene(tmp_path):
    boxed = np.pad(box_scene.pair()[0], ((32, 32), (0, 0), (0, 0)))
    for frame in read(box_scene.write_video(tmp_path / "a.mp4", [boxed] * 3)):
        assert frame.left_mask[36:-36].all()
        assert not frame.left_mask[:32].any()
