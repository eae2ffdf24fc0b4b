"""The unified model with distortion, which Kalibr calls omni. Parameters: xi, k1 k2 p1 p2.

Mei and Rives, "Single view point omnidirectional camera calibration from planar grids", 2007.
A ray meets a unit sphere, and is then seen by a pinhole camera that stands xi behind its centre.
"""

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.lenses import pinhole
from playdepth.geometry.lenses.sphere import from_behind, onto_sphere

COUNTS = 1, 5


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    return pinhole.project(from_behind(rays, parameters[0]), parameters[1:])


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    return onto_sphere(pinhole.unproject(points, parameters[1:]), parameters[0])
