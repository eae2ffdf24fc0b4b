"""Lens models. A model is one module that is a `Lens`, and one line of `LENSES`."""

from typing import Protocol

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.lenses import (
    cassini,
    double_sphere,
    equirectangular,
    eucm,
    fisheye,
    fov,
    mei,
    pinhole,
)


class Lens(Protocol):
    """Between rays and the image plane, whose points are ((x - cx) / fx, (y - cy) / fy)."""

    @property
    def COUNTS(self) -> tuple[int, ...]:
        """How many parameters it may have."""

    def project(self, rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
        """(..., 3) unit rays to (..., 2) points. NaN where the model does not hold."""

    def unproject(self, points: Matrix, parameters: tuple[float, ...]) -> Matrix:
        """(..., 2) points to (..., 3) rays of any length. NaN where no ray lands."""


LENSES: dict[str, Lens] = {
    "pinhole": pinhole,
    "fisheye": fisheye,
    "double-sphere": double_sphere,
    "eucm": eucm,
    "mei": mei,
    "fov": fov,
    "equirectangular": equirectangular,
    "cassini": cassini,
}
