"""The camera's projection, recognised among a frame's uniforms by its shape alone.

Take M = P V W for a perspective projection P, a rigid view V and any model matrix W, and call the
first three numbers of its rows r0 to r3. Then r2 = a r3, because clip z = a w + b. If W scales
evenly, the parts of r0 and r1 across r3 are perpendicular, and their lengths give the focal scales.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from playdepth.capture.passes import Uniform

Floats = NDArray[np.float64]

_ASPECT_TOLERANCE = 0.1  # views wobble under water


@dataclass(frozen=True)
class Projection:
    """A point (x, y, z) lands at `scale * (x, y) / z + offset`, with depth `a + b / z`.

    These are normalised device coordinates, and z is the distance ahead.
    """

    scale: tuple[float, float]
    offset: tuple[float, float]
    a: float
    b: float


def matrices_in(values: NDArray[np.float32]) -> Floats:
    """(N, 2, 4, 4): every aligned run of 16 floats, read by columns and then by rows."""
    if len(values) < 16:
        return np.empty((0, 2, 4, 4))
    runs = values if len(values) == 16 else sliding_window_view(values, 16)[::4]
    by_rows = runs.reshape(-1, 4, 4)
    with np.errstate(invalid="ignore"):  # blocks hold integers too, and some read as NaN
        return np.stack([by_rows.swapaxes(1, 2), by_rows], axis=1, dtype=np.float64)


@np.errstate(all="ignore")
def depth_terms(matrices: Floats) -> tuple[Floats, Floats]:
    """Each matrix's a and b, with NaN in b where it is no perspective matrix."""
    r2, r3 = matrices[..., 2, :3], matrices[..., 3, :3]
    length = np.vecdot(r3, r3)
    a = np.vecdot(r2, r3) / length
    b = matrices[..., 2, 3] - a * matrices[..., 3, 3]
    rest = r2 - a[..., None] * r3
    return a, np.where((np.vecdot(rest, rest) < 1e-8 * length) & (b != 0), b, np.nan)


def has_projection(uniforms: Iterable[Uniform], projection: Projection) -> bool:
    """Whether any of the uniforms maps depth as `projection` does."""
    return bool((mismatch(_all_matrices(uniforms), projection) < 1).any())


@np.errstate(all="ignore")
def mismatch(matrices: Floats, projection: Projection) -> Floats:
    """Under 1 for the matrices that were made from `projection`."""
    a, b = depth_terms(matrices)
    # Decals nudge the depth terms, and a distant camera leaves b few correct digits.
    room = 0.05 * abs(projection.b) + 1e-6 * abs(matrices[..., 3, 3])
    return np.nan_to_num(abs(a - projection.a) / 0.01 + abs(b - projection.b) / room, nan=np.inf)


@np.errstate(all="ignore")
def find_projection(
    uniforms: Iterable[Uniform], *, aspect: float, reversed: bool
) -> Projection | None:
    """The projection that most matrices agree on, among those that suit the viewport.

    `reversed` says that a + b / z falls with distance.
    """
    matrices = _all_matrices(uniforms)
    a, b = depth_terms(matrices)
    r3 = matrices[..., 3:, :3]
    length = np.sqrt(np.vecdot(r3, r3))
    offset = np.vecdot(matrices[..., :2, :3], r3) / length**2
    across = (matrices[..., :2, :3] - offset[..., None] * r3) / length[..., None]
    scale = np.sqrt(np.vecdot(across, across))
    fits = (
        ((b > 0) & (a < 0.01) if reversed else (b < 0) & (a > 0.99))  # a is depth at infinity
        & (abs(np.vecdot(across[..., 0, :], across[..., 1, :])) < 1e-3 * scale.prod(-1))
        & (abs(scale[..., 1] / scale[..., 0] / aspect - 1) < _ASPECT_TOLERANCE)
        & (abs(offset) < 1).all(-1)
    )
    # A bare projection has the right shape when read either way, but |r3| is 1 in only one.
    stretch = np.where(fits, abs(np.log(length[..., 0])), np.inf)
    (found,) = np.nonzero(fits.any(1))
    chosen = list(zip(found, stretch.argmin(1)[found], strict=True))
    if not chosen:
        return None
    bins = {i: (round(100 * np.log(scale[i][0])), round(10 * np.log(abs(b[i])))) for i in chosen}
    votes: Counter[tuple[int, int]] = Counter()
    for i in chosen:
        # A run that straddles two matrices can fit by chance, but hardly with |r3| = 1.
        votes[bins[i]] += 3 if stretch[i] < 1e-3 else 1
    winner = votes.most_common(1)[0][0]
    # The matrix that is multiplied with the least has lost the fewest digits.
    best = min((i for i in chosen if bins[i] == winner), key=lambda i: abs(matrices[i][3, 3]))
    (sx, sy), (ox, oy) = scale[best].tolist(), offset[best].tolist()
    return Projection((sx, sy), (ox, oy), float(a[best]), float(b[best]))


def _all_matrices(uniforms: Iterable[Uniform]) -> Floats:
    found = [matrices_in(uniform.values) for uniform in dict.fromkeys(uniforms)]
    return np.concatenate([np.empty((0, 2, 4, 4)), *found])
