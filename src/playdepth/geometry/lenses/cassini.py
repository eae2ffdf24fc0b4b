"""A panorama on its side, with its poles on the x axis: x is latitude and y is longitude.

No lens is made so. Wide pairs are matched in it, since each row is a plane through the baseline.
"""

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.lenses import equirectangular

COUNTS = (0,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    return equirectangular.project(rays[..., (1, 0, 2)], parameters)[..., ::-1]


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    return equirectangular.unproject(points[..., ::-1], parameters)[..., (1, 0, 2)]
