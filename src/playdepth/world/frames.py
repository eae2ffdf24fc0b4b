"""Frames of the built-in world, each a pure function of the settings and its index."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from random import Random

import numpy as np

from playdepth.core.sample import Sample
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Mask
from playdepth.runtime.errors import InputError
from playdepth.world import shots
from playdepth.world.assembly import assemble
from playdepth.world.camera_effects import CameraEffects
from playdepth.world.film import Film, add_rain, raindrops
from playdepth.world.render.tables import Geometry
from playdepth.world.render.trace import cast
from playdepth.world.render.view import View
from playdepth.world.scene import Viewpoint
from playdepth.world.scenes import BUILDERS
from playdepth.world.settings import Settings
from playdepth.world.weather import Conditions, choose_conditions, light_scene


def render_frames(settings: Settings, indices: Iterable[int]) -> Iterator[Sample]:
    """The frames at `indices`, in order. Neighbours that share a scene build it once."""
    for number, frames in groupby(indices, lambda index: index // settings.frames_per_scene):
        if number < 0:
            raise InputError("A frame's index must be 0 or more.")
        shoot = _Shoot(settings, number)
        for view, copies in groupby(frames, lambda index: index // settings.lightings):
            yield from shoot.frames(view % settings.views, copies)


def render_frame(settings: Settings, index: int) -> Sample:
    return next(render_frames(settings, [index]))


class _Shoot:
    """One built scene, and the taking of its pictures."""

    def __init__(self, settings: Settings, number: int) -> None:
        self.settings, self.number = settings, number
        rng = self._random("scene")
        weights = settings.scene_weights
        (self.kind,) = rng.choices(list(weights), list(weights.values()))
        self.scene = BUILDERS[self.kind](rng)
        self.geometry, self.surfaces, self.classes, self.instances = assemble(self.scene)

    def _random(self, purpose: str, view: int = 0) -> Random:
        """Each choice has a stream of its own, so that one setting does not disturb another's."""
        return Random(f"{self.settings.seed}/{self.number}/{purpose}/{view}")

    def _share(self, view: int) -> float:
        return shots.disparity_share(self.settings, self._random("baseline", view))

    def _viewpoint(self, view: int) -> Viewpoint:
        rng = self._random("viewpoint", view)
        return shots.choose_viewpoint(
            self.scene, self.geometry, self.settings, self._share(view), rng
        )

    def _look(self, viewpoint: Viewpoint, view: int) -> View:
        camera, pose = shots.camera_of(viewpoint, self.settings), shots.pose_of(viewpoint)
        salt = self._random("left", view).getrandbits(20)
        return View(self.geometry, self.surfaces, camera, pose, salt)

    def _baseline(self, left: View, view: int) -> float:
        """In metres: what gives the nearest pixel its share of the width, if there is room."""
        nearest = min(float(left.depth.min()), 1e3)
        wanted = self._share(view) * left.camera.width * nearest / left.camera.fx
        return self.settings.baseline or min(
            wanted, shots.room_to_the_right(self.geometry, left.pose)
        )

    @cached_property
    def _flight(self) -> tuple[list[Viewpoint], float]:
        """A sequence's viewpoints, and the baseline that it keeps throughout."""
        start, rng = self._viewpoint(0), self._random("flight")
        path = shots.fly(self.scene, self.geometry, start, self.settings.views, rng)
        return path, self._baseline(self._look(start, 0), 0)

    def frames(self, view: int, indices: Iterable[int]) -> Iterator[Sample]:
        """Copies of one view, under the lightings that `indices` stand for."""
        settings = self.settings
        viewpoint = self._flight[0][view] if settings.sequence else self._viewpoint(view)
        eyes = [left := self._look(viewpoint, view)]
        scene_name = f"{settings.seed}-{self.number:06d}"
        truth = Sample(
            np.empty((0, 0, 3), np.uint8),
            depth=left.depth,
            camera=left.camera,
            pose=left.pose,
            scene=scene_name,
            view=f"{scene_name}-{view}",
        )
        if settings.labels:
            parts = left.parts
            classes, instances = self.classes[parts], self.instances[parts]
            truth = replace(truth, normals=left.normals, classes=classes, instances=instances)
        if settings.stereo:
            baseline = self._flight[1] if settings.sequence else self._baseline(left, view)
            rig = Rig.parallel(left.camera, baseline)
            pose = left.pose @ np.linalg.inv(rig.right_from_left)
            salt = self._random("right", view).getrandbits(20)
            eyes.append(right := View(self.geometry, self.surfaces, rig.right, pose, salt))
            truth = replace(
                truth,
                rig=rig,
                right_depth=right.depth,
                disparity=rig.disparity(left.depth),
                occluded=occlusion(self.geometry, rig, left, right),
            )
        lightings = choose_conditions(
            settings, self._random("light", 0 if settings.sequence else view)
        )
        anchor = self._flight[0][0] if settings.sequence else viewpoint
        for index in indices:
            conditions = lightings[index % settings.lightings]
            images = self._photograph(eyes, conditions, anchor, index)
            yield replace(
                truth,
                left=images[0],
                right=images[1] if settings.stereo else None,
                name=f"{index:08d}",
                meta={
                    "scene_kind": self.kind,
                    "weather": conditions.weather,
                    "hour": conditions.hour,
                },
            )

    def _photograph(
        self, eyes: list[View], conditions: Conditions, anchor: Viewpoint, index: int
    ) -> list[Image]:
        light = light_scene(self.scene, conditions, anchor.position)
        radiances = [eye.radiance(light) for eye in eyes]
        outdoors = not self.scene.indoor_area
        brightness = 0.25 + 0.75 * conditions.daylight if outdoors else 1.0
        film = Film(radiances[0], Random(conditions.seed + 1), brightness)
        images = [film.develop(radiance) for radiance in radiances]
        rng = np.random.default_rng([self.settings.seed, index])
        if outdoors and conditions.rain:
            drops = raindrops(eyes[0], conditions.rain, rng)
            images = [add_rain(image, eye, drops) for image, eye in zip(images, eyes, strict=True)]
        if not self.settings.effects:
            return images
        effects = CameraEffects()
        return (
            list(effects.pair(images[0], images[1], rng))
            if len(images) == 2
            else [effects(images[0], rng)]
        )


def occlusion(geometry: Geometry, rig: Rig, left: View, right: View) -> Mask:
    """The left pixels that the right camera cannot see, outside its frame included.

    Where the right view's disparity agrees on both sides of the match, the pixel is seen. Each of
    the others is settled by a ray.
    """
    disparity, theirs = rig.disparity(left.depth), rig.disparity(right.depth).ravel()
    height, width = disparity.shape
    match = np.arange(width, dtype=np.float32) - disparity
    occluded = match < -0.5
    before = match.clip(0, width - 2).astype(np.int32) + width * np.arange(height)[:, None]
    gap = np.maximum(np.abs(theirs[before] - disparity), np.abs(theirs[before + 1] - disparity))
    y, x = np.nonzero((gap > 0.25) & ~occluded)
    pixels = np.stack([match[y, x], y, np.ones_like(y)], axis=1)
    rays = pixels @ (right.pose[:3, :3] @ np.linalg.inv(rig.right.matrix)).T
    occluded[y, x] = cast(geometry, right.pose[:3, 3], rays) < 0.998 * left.depth[y, x]
    return occluded
