"""KITTI's stereo and depth sets.

training/{image_2, image_3, disp_occ_0, disp_noc_0, calib_cam_to_cam}/           2015
training/{colored_0, colored_1 or image_0, image_1, disp_occ, disp_noc, calib}/  2012
val_selection_cropped/{image, groundtruth_depth, intrinsics}/                    depth selection
<drive>/proj_depth/groundtruth/image_02/ with <drive>/image_02/data/             annotated depth
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts import assemble
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.calibration import read_rig
from playdepth.formats.documents import read_list, read_text
from playdepth.formats.images import read_image
from playdepth.formats.maps import write_png16
from playdepth.formats.png import write_png
from playdepth.geometry import Camera, Kind, Rig
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError

PNG_SCALE = 256
_MOST_DISPARITY = 65534 / PNG_SCALE

# The left folder: the benchmark, and the folders of the right view, calibration and truth.
_STEREO = {
    "image_2": ("kitti2015", "image_3", "calib_cam_to_cam", "disp_occ_0", "disp_noc_0"),
    "colored_0": ("kitti2012", "colored_1", "calib", "disp_occ", "disp_noc"),
    "image_0": ("kitti2012", "image_1", "calib", "disp_occ", "disp_noc"),
}


def find_stereo(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"(image_2|colored_0|image_0)/(\d+)_10\.png"):
        cameras, number = match[1].lower(), match[2]
        name, is_grey = f"{number}_10", cameras == "image_0"
        if is_grey and tree.find(f"{folder}/colored_0/{name}.png"):
            continue
        benchmark, *others = _STEREO[cameras]
        right, _, everywhere, visible = (tree.find(f"{folder}/{at}/{name}.png") for at in others)
        calibration = tree.find(f"{folder}/{others[1]}/{number}.txt")
        files = Path(match.string), right, calibration, everywhere, visible
        load = partial(_load_stereo, benchmark, "0,1" if is_grey else "2,3", *files)
        yield Entry(f"{folder}/{name}", number, load, has_truth=bool(everywhere or visible))


def _load_stereo(
    benchmark: str,
    cameras: str,
    left: Path,
    right: Path | None,
    calibration: Path | None,
    everywhere: Path | None,
    visible: Path | None,
    layers: Layers,
) -> Sample:
    views = assemble.read_views(left, right, layers)
    disparity, seen = (
        _read_truth(path, views[0]) if path else None for path in (everywhere, visible)
    )
    disparity = seen if disparity is None else disparity
    occluded = None if seen is None or disparity is None else np.isnan(seen) & ~np.isnan(disparity)
    meta = {} if everywhere else {"truth": "non-occluded"}
    rig = None
    if calibration:
        stored, (height, width) = read_rig(calibration, cameras=cameras), views[0].shape[:2]
        camera = replace(stored.left, width=width, height=height)
        rig = Rig.parallel(camera, stored.baseline, doffs=stored.doffs)
    sample = assemble.stereo_sample(
        views, rig, disparity=disparity, occluded=occluded, benchmark=benchmark, meta=meta
    )
    return sample if rig else replace(sample, kind=Kind.SCALE)  # KITTI's doffs is zero


def find_depth(tree: Tree) -> Iterator[Entry]:
    for folder, match in tree.matches(r"image/([^/]+_sync)_image_(\d+_image_0[23])\.png"):
        drive, frame = match.groups()
        truth = tree.find(f"{folder}/groundtruth_depth/{drive}_groundtruth_depth_{frame}.png")
        intrinsics = tree.find(f"{folder}/intrinsics/{drive}_image_{frame}.txt")
        if truth:
            load = partial(_load_depth, Path(match.string), truth, intrinsics)
            yield Entry(f"{folder}/{drive}_{frame}", drive, load)
    recorded = tree.matches(r"([^/]+_sync)/(image_0[23])/data/(\d+)\.png")
    images = {match.groups(): match.string for _, match in recorded}
    annotated = r"([^/]+_sync)/proj_depth/groundtruth/(image_0[23])/(\d+)\.png"
    times = cache(_read_times)
    for folder, match in tree.matches(annotated):
        if image := images.get(match.groups()):
            load = partial(_load_depth, Path(image), Path(match.string), None)
            time = times(Path(image).parents[1] / "timestamps.txt").get(int(match[3]))
            yield Entry("/".join((folder, *match.groups())), match[1], load, time=time)


def _read_times(path: Path) -> dict[int, float]:
    """A raw drive has a line a frame, such as 2011-09-26 13:02:25.961661696."""
    try:
        return {
            number - 1: datetime.fromisoformat(line.strip()).replace(tzinfo=UTC).timestamp()
            for number, line in (read_list(path) if path.exists() else ())
        }
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Copy it again.") from None


def _load_depth(left: Path, truth: Path, intrinsics: Path | None, layers: Layers) -> Sample:
    image = read_image(left)
    depth = _read_truth(truth, image)
    camera = None
    if intrinsics:
        words = read_text(intrinsics).split()
        try:
            fx, _, cx, _, fy, cy, _, _, _ = map(float, words)
        except ValueError:
            raise InputError(f"{intrinsics} should hold a 3x3 matrix. Copy it again.") from None
        camera = Camera(fx, fy, cx, cy, image.shape[1], image.shape[0])
    return Sample(image, depth=depth, camera=camera, benchmark="kitti-depth")


def _read_truth(path: Path, image: Image) -> Map:
    return assemble.read_truth(path, image) / np.float32(PNG_SCALE)


def write(folder: Path, place: assemble.Place, sample: Sample) -> str | None:
    """One pair, as in the 2015 set."""
    assert sample.right is not None
    assert sample.disparity is not None

    def path(layer: str, ending: str = "_10.png") -> Path:
        return assemble.made(folder / "training" / layer / f"{place.number:06d}{ending}")

    write_png(path("image_2"), sample.left)
    write_png(path("image_3"), sample.right)
    # 0 means unknown, and at any other step of the PNG the sky would come back as a surface.
    infinity = -sample.rig.doffs if sample.rig else 0
    fits = infinity > 0 and (infinity * PNG_SCALE) % 1 == 0
    sky = (sample.disparity == infinity) & (not fits)
    lost, unknown = sky | _out_of_range(sample.disparity), np.float32(np.nan)
    truth = {"disp_occ_0": np.where(lost, unknown, sample.disparity)}
    if sample.occluded is not None:
        truth["disp_noc_0"] = np.where(sample.occluded, unknown, truth["disp_occ_0"])
    # The next moment's disparity, for scene flow. It is unknown, but torchvision needs the file.
    truth["disp_occ_1"] = np.full_like(sample.disparity, unknown)
    for layer, disparity in truth.items():
        write_png16(path(layer), disparity, scale=PNG_SCALE)
    if sample.rig and sample.rig.metric:
        path("calib_cam_to_cam", ".txt").write_text(_calibration(sample.rig), encoding="ascii")
    if share := share_out_of_range(sample.disparity):
        amount = "over" if share > 0.01 else "under"
        return f"Disparity outside 0 to 256 px became unknown, in {amount} 1% of the pixels."
    if sample.rig and not sample.rig.metric:
        return "KITTI's calibration is in metres and this rig is not, so it was left out."
    return "KITTI has no value for the sky, so it became unknown." if sky.any() else None


def share_out_of_range(disparity: Map) -> float:
    """Of the known pixels, those that a KITTI PNG cannot hold."""
    return _out_of_range(disparity).sum() / max(np.isfinite(disparity).sum(), 1)


def _out_of_range(disparity: Map) -> np.ndarray:
    return (disparity < 0) | (disparity > _MOST_DISPARITY)


def _calibration(rig: Rig) -> str:
    lines = []
    for number, camera, shift in ("02", rig.left, 0), ("03", rig.right, -rig.baseline):
        projection = np.column_stack([camera.matrix, (camera.fx * shift, 0, 0)])
        lines.append(f"S_rect_{number}: {camera.width} {camera.height}\n")
        lines.append(f"P_rect_{number}: {' '.join(f'{value:.9e}' for value in projection.flat)}\n")
    return "".join(lines)
