import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import IFD, Base

from playdepth import InputError
from playdepth.sources.stills import read_frame, read_stereo_frame
from tests.formats.pictures import encoded, photo

FILM = {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 360, "ExifImageHeight": 240}
"""Ten pixels to the millimetre of film, so the focal length is 260 pixels."""
SENSOR = {"FocalLength": 18.0, "FocalPlaneXResolution": 2000.0, "FocalPlaneResolutionUnit": 3}
SENSOR |= {"ExifImageWidth": 4800, "ExifImageHeight": 3200}


def frame_of(folder, size, tags, **options):
    exif = PIL.Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    (folder / "a.jpg").write_bytes(encoded(photo(*size), exif=exif, **options))
    return read_frame(folder / "a.jpg")


@pytest.mark.parametrize(
    ("size", "tags", "focal"),
    [
        ((360, 240), FILM, 260),
        ((180, 120), FILM, 130),
        ((240, 360), FILM, 260),
        ((240, 240), FILM, 260),
        ((360, 120), FILM, 260),
        ((360, 240), FILM | {"DigitalZoomRatio": 0.0}, 260),
        ((360, 240), FILM | {"DigitalZoomRatio": 2.0, "FocalLength": 5.4}, 520),
        ((360, 240), FILM | {"DigitalZoomRatio": 2.0, "Make": "Apple"}, 260),
        (
            (360, 240),
            {"FocalLengthIn35mmFilm": 49, "DigitalZoomRatio": 2.0, "FocalLength": 6.9},
            490,
        ),
        ((48, 32), SENSOR, 36),
    ],
)
def test_the_focal_length_follows_resizing_trimming_and_zoom(tmp_path, size, tags, focal):
    assert frame_of(tmp_path, size, tags).camera.fx == pytest.approx(focal)


@pytest.mark.parametrize(("size", "xmp"), [((100, 100), b""), ((180, 120), b'crs:HasCrop="True"')])
def test_a_crop_of_unknown_extent_gives_no_camera(tmp_path, size, xmp):
    frame = frame_of(tmp_path, size, FILM, xmp=xmp)
    assert frame.camera is None
    assert [note.code for note in frame.notes] == ["cropped"]


@pytest.mark.parametrize(
    "xmp",
    [b'GPano:ProjectionType="equirectangular"', b"<GPano:ProjectionType>equirectangular</GPano:"],
)
def test_a_panorama_is_refused(tmp_path, xmp):
    (path := tmp_path / "a.jpg").write_bytes(encoded(photo(256, 128), xmp=xmp))
    for read in read_frame, read_stereo_frame:
        with pytest.raises(InputError, match=r"a\.jpg is a panorama.*flat view"):
            read(path)
    assert read_frame(path, fov=80).camera.fov == pytest.approx(80)


def test_a_panorama_without_metadata_is_known_by_its_edges():
    latitude, longitude = np.mgrid[-np.pi / 2 : np.pi / 2 : 128j, -np.pi : np.pi : 256j]
    x, y = np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    z = np.cos(latitude) * np.cos(longitude)
    with pytest.raises(InputError, match="panorama"):
        read_frame(0.5 + 0.4 * np.sin(7 * x + 3 * y + 2 * z))
    assert read_frame(photo(256, 128)).camera is None
