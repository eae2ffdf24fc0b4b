"""Other people's folder layouts. Each is a function that finds its frames in a `Tree`."""

from playdepth.datasets.layouts import (
    diw,
    iset3d,
    kitti,
    make3d,
    middlebury,
    nyu,
    plain,
    sceneflow,
    sintel,
    tartanair,
    webdataset,
)

PUBLISHED = {
    "middlebury": middlebury.find,
    "eth3d": middlebury.find_eth3d,
    "kitti": kitti.find_stereo,
    "kitti-depth": kitti.find_depth,
    "sceneflow": sceneflow.find,
    "sintel": sintel.find,
    "tartanair": tartanair.find,
    "nyu": nyu.find,
    "make3d": make3d.find,
    "diw": diw.find,
    "webdataset": webdataset.find,
}
"""Layouts with distinctive file names. One folder may hold several."""

LOOSE = {"plain": plain.find, "iset3d": iset3d.find}
"""Layouts that would claim the others' files, and so are tried last, in this order."""
