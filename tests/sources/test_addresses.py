from pathlib import Path

import pytest

from playdepth.sources.addresses import Live, parse_address


def test_files_and_cameras_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "7").mkdir()
    assert parse_address("7").is_dir()
    assert parse_address("C:/clip.mp4") == Path("C:/clip.mp4")
    assert parse_address("0") == parse_address(0) == parse_address("camera:0") == Live("0")
    assert parse_address("camera:/dev/video1@2560x720") == Live("/dev/video1", "2560x720")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:se@cret@camera.example/a?key=secret#secret", "rtsp://camera.example"),
        ("rtsp://camera.example:554/user=me_password=secret", "rtsp://camera.example:554"),
        ("rtmp://[::1]/live/secret", "rtmp://[::1]"),
        ("rtsp://me:12/secret@camera.example/a", "rtsp://..."),
        ("rtsp://camera.example/password=a@secret/a", "rtsp://..."),
        ("rtsp://camera.example;password=secret", "rtsp://..."),
        (" 'rtsp://me:secret@camera.example'\n", "rtsp://camera.example"),
        (Path("rtsp://me:secret@camera.example"), "rtsp://camera.example"),
    ],
)
def test_no_part_of_a_url_that_may_hold_a_secret_is_shown(url, shown):
    assert str(parse_address(url)) == shown
