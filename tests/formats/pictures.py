"""Pictures and picture files for the readers' tests."""

import io
import struct

import cv2
import numpy as np
import PIL.Image

from tests import box_scene


def photo(width=320, height=240, seed=0):
    """Detail on large shapes, with colours that vary less than brightness, as in a real scene."""
    shapes = np.random.default_rng(seed).uniform(20, 150, (6, 8, 1)) * (1, 0.9, 0.7)
    detail = box_scene.texture(seed, width, height)[..., :1]
    return (cv2.resize(shapes, (width, height)) + 0.4 * detail).astype(np.uint8)


def pair(width=320, height=240, disparity=8):
    wall = photo(width + disparity, height)
    return wall[:, :width], wall[:, disparity:]


def add_bars(image, rows=0, columns=0, level=0):
    return np.pad(image, ((rows, rows), (columns, columns), (0, 0)), constant_values=level)


def in_circle(width, height, radius):
    y, x = np.mgrid[:height, :width]
    return np.hypot(x - width / 2, y - height / 2) < radius


def encoded(image, kind="JPEG", mode="RGB", **options):
    stored = io.BytesIO()
    PIL.Image.fromarray(image).convert(mode).save(stored, kind, **options)
    return stored.getvalue()


def through_jpeg(image, quality=75):
    return np.array(PIL.Image.open(io.BytesIO(encoded(image, quality=quality))))


def box(kind, *parts):
    contents = b"".join(parts)
    return struct.pack(">I4s", 8 + len(contents), kind) + contents


def heic(images, properties=None, stereo=None):
    """Items 1, 2 and so on, each with its list of `properties`; `stereo` is (left id, right id)."""
    height, width = images[0].shape[:2]
    coded = [_hevc(image) for image in images]
    ids, plain = range(1, len(images) + 1), bytes(4)
    listed = [box(b"hvcC", coded[0][0]), box(b"ispe", plain, struct.pack(">II", width, height))]
    associations = []
    for item, own in zip(ids, properties or [[]] * len(images), strict=True):
        indices = [0x81, 2, *range(len(listed) + 1, len(listed) + 1 + len(own))]
        associations.append(struct.pack(">HB", item, len(indices)) + bytes(indices))
        listed += own

    def header(start):
        starts = start + np.cumsum([0] + [len(data) for _, data in coded])
        places = [struct.pack(">3H2I", i, 0, 1, starts[i - 1], len(coded[i - 1][1])) for i in ids]
        entries = [box(b"infe", b"\2\0\0\0", struct.pack(">HH", i, 0), b"hvc1\0") for i in ids]
        group = [box(b"ster", plain, struct.pack(">4I", 100, 2, *stereo))] if stereo else []
        return box(b"ftyp", b"heic\0\0\0\0mif1heic") + box(
            b"meta",
            plain,
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", plain, b"\0\1"),
            box(b"iloc", plain, b"\x44\0", struct.pack(">H", len(ids)), *places),
            box(b"iinf", plain, struct.pack(">H", len(ids)), *entries),
            box(
                b"iprp",
                box(b"ipco", *listed),
                box(b"ipma", plain, len(ids).to_bytes(4), *associations),
            ),
            box(b"grpl", *group),
        )

    return header(len(header(0)) + 8) + box(b"mdat", *(data for _, data in coded))


def _hevc(image):
    """The decoder's configuration and one coded picture, as MP4 stores them too."""
    import av

    stored = io.BytesIO()
    with av.open(stored, "w", format="mp4") as file:
        options = {"preset": "ultrafast", "crf": "10", "x265-params": "log-level=none:pools=none"}
        stream = file.add_stream("libx265", 1, options)
        stream.codec_context.height, stream.codec_context.width = image.shape[:2]
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image))))
        file.mux(stream.encode())
    with av.open(io.BytesIO(stored.getvalue())) as file:
        return file.streams.video[0].codec_context.extradata, bytes(next(file.demux()))
