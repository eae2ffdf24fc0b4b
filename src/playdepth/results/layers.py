"""A prediction as files. Each layer is named `layer.ext`, and has one line in `LAYERS`."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.core.depth_map import DepthMap, Status
from playdepth.formats import maps, plots
from playdepth.formats.images import encode_image, shrunk
from playdepth.formats.meshes import write_glb, write_ply
from playdepth.formats.pcd import write_pcd
from playdepth.formats.plots import Span
from playdepth.formats.png import write_png
from playdepth.formats.tone import Tone, solid_sample, write_grey
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Grey, Image, Map
from playdepth.geometry.surface import MAX_TRIANGLES, Mesh, PointCloud
from playdepth.results.options import Options
from playdepth.results.overflow import KITTI_STEPS, MILLIMETRES, Loss
from playdepth.results.robot import GROUND_LAYERS, Surroundings, check_metres
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.runtime.threads import for_each
from playdepth.views import moves
from playdepth.views.scenery import FILLED, scenery

MAX_PREVIEW_SIDE = 2560

_NO_SKY = Note("The depth marks no sky, so sky.png is black. Only some models find it.", "no-sky")


@dataclass(frozen=True)
class Layers:
    """One prediction's maps, as they are saved."""

    result: DepthMap
    options: Options = field(default_factory=Options)

    @cached_property
    def depth(self) -> Map:
        """Metres from stereo leave out what was not measured well. Other depth is dense."""
        result, least = self.result, self.options.min_confidence
        if result.kind == Kind.METRIC and result.status == Status.BLIND:
            return np.full_like(result.depth, np.nan)
        measurement = result.kind == Kind.METRIC and result.disparity is not None
        if least == 0 or not (measurement or least):
            return result.depth
        return np.where(result.trusted(least), result.depth, np.float32(np.nan))

    @property
    def disparity(self) -> Map:
        assert self.result.disparity is not None
        return self.result.disparity

    @cached_property
    def nearness(self) -> Map:
        """Dense inverse depth, which for a pair with no rig is its disparity."""
        if (rig := self.result.rig) is not None:
            return (self.disparity + np.float32(rig.doffs)) / np.float32(rig.left.fx * rig.baseline)
        return self.disparity if self._in_pixels else plots.inverse_depth(self.result.depth)

    def full_span(self, nearness: Map) -> Span:
        """All of the nearness, except for the few wild values that stereo can have."""
        return plots.value_range(nearness, tail=0 if self.result.disparity is None else 0.1)

    def fixed(self, span: Span) -> Span:
        """A span of nearness, with the ends that the options fix."""
        if self._in_pixels and (self.options.near or self.options.far):
            raise InputError("A pair with no calibration has no distances for --near and --far.")
        return self.options.fixed(span)

    def tone(self, span: Span, sample: Map) -> Tone:
        """Between a fixed near and far, a depth has one grey in every picture."""
        options = self.options
        return Tone.of(options.tone, span, None if options.near and options.far else sample)

    def colour_bar(self, width: int, span: Span) -> Image:
        if self._in_pixels:
            return plots.colour_bar(width, span, "disparity (px)")
        title = "depth (m)" if self.result.kind == Kind.METRIC else "relative depth"
        return plots.colour_bar(width, span, title, label=_depth_label)

    def preview(self) -> Image:
        nearness = shrunk(self.nearness, MAX_PREVIEW_SIDE, blend=False)
        span = self.fixed(plots.value_range(nearness))
        return np.vstack([plots.colorize(nearness, span), self.colour_bar(nearness.shape[1], span)])

    @cached_property
    def points(self) -> PointCloud:
        options = self.options
        return self.result.points(
            min_confidence=options.min_confidence, max_range=options.max_range, voxel=options.voxel
        )

    @cached_property
    def surroundings(self) -> Surroundings:
        options = self.options
        return Surroundings(self.result, options.heights, options.max_range, options.mounting)

    @property
    def mesh(self) -> Mesh:
        return self.result.mesh(**self._mesh_options)

    @property
    def fills(self) -> bool:
        """Unasked, surfaces are invented only where none was measured, and none left out."""
        result, options = self.result, self.options
        if options.fill is not None:
            return options.fill
        guessed = result.disparity is None and not result.measured.any()
        return guessed and not options.min_confidence and not result.camera_or_guess().distorts

    @property
    def scene(self) -> Mesh | dict[str, Mesh]:
        return scenery(self.result, **self._mesh_options) if self.fills else self.mesh

    @cached_property
    def pair(self) -> tuple[Image, Image]:
        """The image, and a synthesised right view."""
        image = self.result.image
        return image, self.right_view(image, self.nearness, moves.depth_span(self.nearness))

    def right_view(self, image: Image, nearness: Map, span: Span) -> Image:
        """For this frame, or another from its camera."""
        camera, options = self.result.camera_or_guess(), self.options
        if options.eye_distance and self._in_pixels:
            raise InputError("A pair with no calibration has no distances for --eye-distance.")
        return moves.right_view(
            image, nearness, camera, span, options.strength or 1, options.eye_distance
        )

    def notes(self, layers: Sequence[str]) -> list[Note]:
        """What a user of these layers should know, beyond the result's own notes."""
        notes: list[Note] = []
        if any(layer.startswith(("points", "mesh", "normals", "info")) for layer in layers):
            notes += self.result.assumptions()
        if "mesh.glb" in layers and self.fills:
            notes.append(FILLED)
        if "sky.png" in layers and not self.sky().any():
            notes.append(_NO_SKY)
        return notes

    def info(self) -> dict[str, Any]:
        notes = dict.fromkeys([*self.result.notes, *self.result.assumptions()])
        facts = summary(self.result, self.options.min_confidence)
        return facts | {"notes": [note.as_dict() for note in notes]}

    def write(self, files: Mapping[Path, str]) -> None:
        """Each file's layer, on every core."""
        for_each(lambda path: LAYERS[files[path]](path, self), list(files))

    def loss(self, layer: str) -> Loss:
        return Loss.of(layer, self.depth if layer == "depth.png" else self.disparity)

    def write_inverse(self, path: Path) -> None:
        nearness = self.nearness
        write_inverse(path, nearness, self.fixed(self.full_span(nearness)))

    def write_grey(self, path: Path) -> None:
        sample = solid_sample(self.nearness)
        write_grey(path, self.nearness, self.tone(self.fixed(grey_span(sample)), sample))

    def write_parallax(self, path: Path) -> None:
        from playdepth.formats.mp4 import writing_mp4

        options = self.options
        frames = moves.parallax_frames(
            self.result, options.motion or "orbit", options.strength or 1, options.seconds or 5
        )
        with replacing(path) as draft, writing_mp4(draft, moves.CLIP_RATE, fine=True) as video:
            for number, frame in enumerate(frames):
                video.add(frame, float(number / moves.CLIP_RATE))

    def write_stereo(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(encode_image(np.hstack(self.pair), ".jpg"))

    def sky(self) -> Grey:
        return np.isposinf(self.result.depth) * np.uint8(255)

    def confidence(self) -> Grey:
        return np.rint(self.result.confidence * 255).astype(np.uint8)

    def normals(self) -> Image:
        from playdepth.geometry.normals import normals_from_depth

        result = self.result
        return plots.colorize_normals(normals_from_depth(result.depth, result.camera_or_guess()))

    @property
    def _mesh_options(self) -> dict[str, Any]:
        triangles = self.options.triangles or MAX_TRIANGLES
        return {"min_confidence": self.options.min_confidence, "max_triangles": triangles}

    @property
    def _in_pixels(self) -> bool:
        result = self.result
        return result.disparity is not None and result.rig is None and result.kind != Kind.METRIC


def grey_span(sample: Map) -> Span:
    return plots.value_range(sample[None], tail=0.1)


def write_inverse(path: Path, nearness: Map, span: Span) -> None:
    maps.write_png16_span(path, nearness, span, key=maps.INVERSE_KEY)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


LAYERS: dict[str, Callable[[Path, Layers], None]] = {
    "depth.npy": lambda path, of: maps.write_npy(path, of.depth),
    "depth.exr": lambda path, of: maps.write_exr(path, of.depth),
    "depth.png": lambda path, of: maps.write_png16(path, of.depth, scale=MILLIMETRES),
    "inverse.png": lambda path, of: of.write_inverse(path),
    "disparity.pfm": lambda path, of: maps.write_pfm(path, of.disparity),
    "disparity.npy": lambda path, of: maps.write_npy(path, of.disparity),
    "disparity.png": lambda path, of: maps.write_png16(path, of.disparity, scale=KITTI_STEPS),
    "points.ply": lambda path, of: write_ply(path, of.points),
    "points.glb": lambda path, of: write_glb(path, of.points),
    "points.pcd": lambda path, of: write_pcd(path, of.points),
    "mesh.ply": lambda path, of: write_ply(path, of.mesh),
    "mesh.glb": lambda path, of: write_glb(path, of.scene),
    "confidence.png": lambda path, of: write_png(path, of.confidence()),
    "normals.png": lambda path, of: write_png(path, of.normals()),
    "preview.png": lambda path, of: write_png(path, of.preview()),
    "image.png": lambda path, of: write_png(path, of.result.image),
    "info.json": lambda path, of: write_json(path, of.info()),
    "ground.json": lambda path, of: write_json(path, of.surroundings.ground_facts()),
    "scan.csv": lambda path, of: of.surroundings.write_scan(path),
    "occupancy.yaml": lambda path, of: of.surroundings.write_map_yaml(path),
    "occupancy.pgm": lambda path, of: of.surroundings.write_map_image(path),
    "grey.png": lambda path, of: of.write_grey(path),
    "sky.png": lambda path, of: write_png(path, of.sky()),
    "parallax.mp4": lambda path, of: of.write_parallax(path),
    "stereo.jpg": lambda path, of: of.write_stereo(path),
    "anaglyph.png": lambda path, of: write_png(path, moves.anaglyph(*of.pair)),
}

VIDEO_PREVIEW = "preview.mp4"
FILTERED = ("depth", "points", "mesh", "info", "topics")
"""The layers that `min_confidence` changes."""


def check_layers(result: DepthMap, layers: Iterable[str]) -> None:
    """Refuse a layer that this result cannot fill truthfully."""
    for layer in layers:
        if layer in GROUND_LAYERS:
            check_metres(result, layer)
        if layer.startswith("disparity") and result.disparity is None:
            raise InputError(f"{layer} needs a stereo pair. Save inverse.png or depth.npy instead.")
        if layer == "sky.png" and result.disparity is not None:
            raise InputError("sky.png needs a single-image model: a pair cannot tell sky from far.")
        if layer == "depth.png" and result.kind != Kind.METRIC:
            remedy = "a known distance" if result.disparity is None else "a calibration in metres"
            raise InputError(
                "depth.png holds millimetres, but this depth is relative. "
                f"Give {remedy}, or save inverse.png, depth.exr or depth.npy."
            )


def summary(result: DepthMap, min_confidence: float | None = None) -> dict[str, Any]:
    """What a script wants to know about a result, in plain JSON values."""
    height, width = result.depth.shape
    camera = result.camera_or_guess()
    trusted = result.trusted(min_confidence)
    step = max(1, max(height, width) // 400)
    depths = result.depth[::step, ::step][trusted[::step, ::step]]
    return {
        "width": width,
        "height": height,
        "kind": str(result.kind),
        "status": str(result.status),
        "trusted_share": np.count_nonzero(trusted) / trusted.size,
        "depth_range": list(plots.value_range(depths[None], tail=1)) if depths.size else None,
        "camera": asdict(camera) | {"rotation": camera.rotation.tolist()},
        "camera_assumed": result.camera is None,
        "baseline": result.rig and result.rig.baseline,
        "doffs": result.rig and result.rig.doffs,
        "row_error": result.row_error,
        "notes": [note.as_dict() for note in result.notes],
    }


def _depth_label(inverse: float) -> str:
    if inverse <= 0:
        return "far"
    return f"{1 / inverse:.3g}" if inverse > 0.01 else f"{1 / inverse:.0f}"
