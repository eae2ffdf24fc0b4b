"""Usenko, Demmel and Cremers, "The double sphere camera model", 2018. Parameters: xi, alpha.

A ray meets a unit sphere, and is then seen by a unified camera that stands xi behind its centre.
"""

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.lenses import eucm
from playdepth.geometry.lenses.sphere import from_behind, onto_sphere

COUNTS = (2,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    xi, alpha = parameters
    return eucm.project(from_behind(rays, xi), (alpha, 1))


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    xi, alpha = parameters
    return onto_sphere(eucm.unproject(points, (alpha, 1)), xi)
