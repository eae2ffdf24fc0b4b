"""Where the cameras go: viewpoints worth a picture, flights, and the stereo baseline."""

import math
from collections.abc import Callable
from random import Random

import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Matrix
from playdepth.world.render.tables import Geometry
from playdepth.world.render.trace import cast
from playdepth.world.scene import Scene, Viewpoint
from playdepth.world.settings import Settings

_TRIES = 24
_PROBE = 16, 12


def pose_of(viewpoint: Viewpoint) -> Matrix:
    """World-from-camera, for a camera whose x is right, y down and z forward."""
    yaw, pitch, roll = viewpoint.yaw, viewpoint.pitch, viewpoint.roll
    forward = np.array([math.sin(yaw), math.tan(pitch), math.cos(yaw)]) * math.cos(pitch)
    right = np.array([-math.cos(yaw), 0, math.sin(yaw)])
    down = np.cross(forward, right)
    pose = np.eye(4)
    pose[:3, 0] = right * math.cos(roll) + down * math.sin(roll)
    pose[:3, 1] = down * math.cos(roll) - right * math.sin(roll)
    pose[:3, 2], pose[:3, 3] = forward, viewpoint.position
    return pose


def camera_of(viewpoint: Viewpoint, settings: Settings) -> Camera:
    return Camera.from_fov(viewpoint.fov, settings.width, settings.height)


def disparity_share(settings: Settings, rng: Random) -> float:
    """A pair's largest disparity over its width. Small ones are a little more common."""
    low, high = settings.disparity
    return rng.uniform(math.sqrt(low), math.sqrt(high)) ** 2


def room_to_the_right(geometry: Geometry, pose: Matrix) -> float:
    """The longest baseline that keeps the right camera well short of any surface."""
    return 0.7 * float(cast(geometry, pose[:3, 3], pose[None, :3, 0])[0])


def choose_viewpoint(
    scene: Scene, geometry: Geometry, settings: Settings, share: float, rng: Random
) -> Viewpoint:
    """The first proposal that is good enough, or else the best."""
    best: tuple[float, Viewpoint] | None = None
    for _ in range(_TRIES):
        viewpoint = scene.viewpoint(rng)
        if settings.fov:
            viewpoint = viewpoint._replace(fov=rng.uniform(*settings.fov))
        if settings.pitch:
            viewpoint = viewpoint._replace(pitch=math.radians(rng.uniform(*settings.pitch)))
        stands_free = True
        if settings.camera_height and scene.ground:
            height = rng.uniform(*settings.camera_height)
            viewpoint, stands_free = _standing(viewpoint, geometry, scene.ground, height)
        merit = _merit(geometry, viewpoint, settings, share) if stands_free else -1
        if best is None or merit > best[0]:
            best = merit, viewpoint
        if merit >= 1:
            break
    assert best is not None
    return best[1]


def _standing(
    viewpoint: Viewpoint, geometry: Geometry, ground: Callable[[float, float], float], height: float
) -> tuple[Viewpoint, bool]:
    """The viewpoint at `height`, and whether the ground there is free, but for a rug."""
    x, _, z = viewpoint.position
    y, above = ground(x, z) + height, max(height, 1.0)
    drop = cast(geometry, np.array([x, y - height + above, z]), np.array([[0, -1, 0]]))[0]
    moved = viewpoint._replace(position=(x, y, z), clearance=min(viewpoint.clearance, height))
    return moved, abs(drop - above) < 0.03


def _merit(geometry: Geometry, viewpoint: Viewpoint, settings: Settings, share: float) -> float:
    """1 or more for a view with room in front, room for its partner, and more than one plane."""
    pose, camera = pose_of(viewpoint), camera_of(viewpoint, settings).resized(*_PROBE)
    rays = camera.unproject(np.ones(_PROBE[::-1], np.float32)).reshape(-1, 3)
    nearness = 1 / cast(geometry, pose[:3, 3], rays @ pose[:3, :3].T).reshape(_PROBE[::-1])
    if np.mean(nearness > 0) < 0.3:
        return 0.0
    closest = 1 / nearness.max()
    # Inverse depth is linear across a plane, so its second difference marks everything else.
    busy = np.mean(np.abs(np.diff(nearness, 2)) > 0.02 * nearness[:, 1:-1])
    baseline = settings.baseline or share * camera.width * closest / camera.fx
    return min(
        closest / viewpoint.clearance,
        0.5 + 1.6 * busy,
        0.5 + 0.5 * room_to_the_right(geometry, pose) / baseline,
    )


def fly(
    scene: Scene, geometry: Geometry, start: Viewpoint, settings: Settings, rng: Random
) -> list[Viewpoint]:
    """A smooth, level flight that slows and turns away as it nears an obstacle."""
    path, turn, drift = [start], 0.0, rng.uniform(-0.5, 0.5)
    away, seconds = rng.choice((-1, 1)), 1 / settings.fps
    while len(path) < settings.views:
        here = path[-1]
        bearings = here.yaw + drift + np.array([0, -0.5, 0.5] * 2)
        fan = np.stack([np.sin(bearings), np.repeat([0, -0.4], 3), np.cos(bearings)], axis=1)
        free = float(cast(geometry, np.array(here.position), fan).min())
        ease = min(max(free / start.clearance - 1, 0), 1)
        turn += min(2 * seconds, 1) * (rng.gauss(0, 0.2) + 0.5 * away * (1 - ease) - turn)
        step = min(0.6 * scene.scale * seconds * ease, 0.5 * free)
        x, y, z = (np.array(here.position) + fan[0] * step).tolist()
        path.append(here._replace(position=(x, y, z), yaw=here.yaw + turn * seconds))
    return path
