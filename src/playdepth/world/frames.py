"""Frames of the built-in world, each a pure function of the settings and its index."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from random import Random

import numpy as np

from playdepth.core.sample import Sample
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.errors import InputError
from playdepth.world import shots
from playdepth.world.assembly import Assembly, assemble
from playdepth.world.assets.library import Stock, open_library
from playdepth.world.camera_effects import CameraEffects
from playdepth.world.film import Film, add_rain, defocused, raindrops
from playdepth.world.flow import flow_between
from playdepth.world.imported import hang_photos
from playdepth.world.render.tables import Geometry
from playdepth.world.render.trace import cast
from playdepth.world.render.view import View
from playdepth.world.scene import Point, Scene, Viewpoint
from playdepth.world.scenes import BUILDERS
from playdepth.world.settings import Settings
from playdepth.world.weather import Conditions, choose_conditions, light_scene


def render_frames(settings: Settings, indices: Iterable[int]) -> Iterator[Sample]:
    """The frames at `indices`, in order. Neighbours that share a scene build it once."""
    for number, frames in groupby(indices, lambda index: index // settings.frames_per_scene):
        if number < 0:
            raise InputError("A frame's index must be 0 or more.")
        shoot = _Shoot(settings, number)
        try:
            for view, copies in groupby(frames, lambda index: index // settings.lightings):
                yield from shoot.frames(view % settings.views, copies)
        finally:
            shoot.scene.discard()
        del shoot  # before the next is built, or memory would hold two scenes


def render_frame(settings: Settings, index: int) -> Sample:
    return next(render_frames(settings, [index]))


class _Shoot:
    """One scene, and the taking of its pictures."""

    def __init__(self, settings: Settings, number: int) -> None:
        self.settings, self.number = settings, number
        weights = settings.scene_weights
        (self.kind,) = self._random("kind").choices(list(weights), list(weights.values()))
        self._moments: dict[int, Assembly] = {}
        self.scene = self._build(0, {})
        self.start = assemble(self.scene)

    def _build(self, time: float, flight: dict[float, Point]) -> Scene:
        settings = self.settings
        library = open_library(settings.packs, settings.assets, settings.textures)
        BUILDERS[self.kind](scene := Scene(Stock(library), time, flight), self._random("scene"))
        if library.photos:
            hang_photos(scene, library, self._random("photos"))
        return scene

    def _moment(self, view: int) -> Assembly:
        """The scene as it is for a view. Only a sequence's moves."""
        if not (self.settings.sequence and view):
            return self.start
        if view not in self._moments:
            self._moments = {
                near: each for near, each in self._moments.items() if abs(near - view) == 1
            }
            path, fps = self._flight[0], self.settings.fps
            steps = np.linspace(0, len(path) - 1, 64).astype(int).tolist()
            flight = {step / fps: path[step].position for step in steps}
            self._moments[view] = assemble(scene := self._build(view / fps, flight))
            scene.discard()
        return self._moments[view]

    def _random(self, purpose: str, view: int = 0) -> Random:
        """Each choice has a stream of its own, so that one setting does not disturb another's."""
        return Random(f"{self.settings.seed}/{self.number}/{purpose}/{view}")

    def _share(self, view: int) -> float:
        return shots.disparity_share(self.settings, self._random("baseline", view))

    def _viewpoint(self, view: int) -> Viewpoint:
        rng = self._random("viewpoint", view)
        return shots.choose_viewpoint(
            self.scene, self.start.geometry, self.settings, self._share(view), rng
        )

    def _look(self, viewpoint: Viewpoint, view: int) -> View:
        camera, pose = shots.camera_of(viewpoint, self.settings), shots.pose_of(viewpoint)
        salt = self._random("left", view).getrandbits(20)
        moment = self._moment(view)
        return View(moment.geometry, moment.surfaces, camera, pose, salt)

    def _baseline(self, left: View, view: int) -> float:
        """In metres: what gives the nearest pixel its share of the width, if there is room."""
        nearest = min(float(left.depth.min()), 1e3)
        wanted = self._share(view) * left.camera.width * nearest / left.camera.fx
        return self.settings.baseline or min(
            wanted, shots.room_to_the_right(self.start.geometry, left.pose)
        )

    @cached_property
    def _flight(self) -> tuple[list[Viewpoint], float]:
        """A sequence's viewpoints, and the baseline that it keeps throughout."""
        start, rng = self._viewpoint(0), self._random("flight")
        path = shots.fly(self.scene, self.start.geometry, start, self.settings, rng)
        return path, self._baseline(self._look(start, 0), 0)

    def _with_motion(self, truth: Sample, left: View, view: int) -> Sample:
        def flow_to(other: int) -> tuple[Map, Mask] | tuple[None, None]:
            if not 0 <= other < self.settings.views:
                return None, None
            pose = shots.pose_of(self._flight[0][other])
            return flow_between(left, self._moment(view), self._moment(other), pose)

        (backward, hidden_before), (forward, hidden_after) = flow_to(view - 1), flow_to(view + 1)
        return replace(
            truth,
            time=view / self.settings.fps,
            flow=forward,
            flow_occluded=hidden_after,
            backward_flow=backward,
            backward_flow_occluded=hidden_before,
        )

    def frames(self, view: int, indices: Iterable[int]) -> Iterator[Sample]:
        """Copies of one view, under the lightings that `indices` stand for."""
        settings, moment = self.settings, self._moment(view)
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
            classes, instances = moment.classes[parts], moment.instances[parts]
            truth = replace(truth, normals=left.normals, classes=classes, instances=instances)
        if settings.sequence:
            truth = self._with_motion(truth, left, view)
        if settings.stereo:
            baseline = self._flight[1] if settings.sequence else self._baseline(left, view)
            rig = Rig.parallel(left.camera, baseline)
            pose = left.pose @ np.linalg.inv(rig.right_from_left)
            salt = self._random("right", view).getrandbits(20)
            eyes.append(right := View(moment.geometry, moment.surfaces, rig.right, pose, salt))
            truth = replace(
                truth,
                rig=rig,
                right_depth=right.depth,
                disparity=rig.disparity(left.depth),
                occluded=occlusion(moment.geometry, rig, left, right),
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
        if self.settings.depth_of_field and (blur := anchor.blur * self.settings.width):
            radiances = [
                defocused(radiance, eye.depth, anchor.focus, blur)
                for radiance, eye in zip(radiances, eyes, strict=True)
            ]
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
