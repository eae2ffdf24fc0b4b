import numpy as np
import pytest

from playdepth.stereo.matching.aggregation import P2, UNSEEN_COST
from playdepth.stereo.matching.cost_volume import find_winners
from playdepth.stereo.matching.costs.census import (
    GRADIENT_CAP,
    census_transform,
)
from playdepth.stereo.matching.padding import MARGIN, padded
from playdepth.stereo.matching.winners import STEPS
from tests.stereo.pairs import with_card


def plain_descriptors(grey):
    padded = np.pad(grey.astype(int), 3, mode="edge")

    def at(y, x):
        return padded[3 + y : 3 + y + grey.shape[0], 3 + x : 3 + x + grey.shape[1]]

    steps = range(-3, 4)
    bits = [at(y, x) < grey for y in steps for x in steps if (x + y) % 2 == 0 and (x or y)]
    sobel = sum(weight * (at(y, 1) - at(y, -1)) for y, weight in ((-1, 1), (0, 2), (1, 1)))
    return np.stack(bits, -1), ((sobel + 256) // 2).clip(0, 255), at


def plain_totals(left, right, disparities):
    """The algorithm in slow, obvious NumPy, for one band."""
    (bits, gradient, grey), (other_bits, other_gradient, _) = map(plain_descriptors, (left, right))
    height, width = left.shape
    seen = np.arange(width)[:, None] - disparities
    inside = seen.clip(0, width - 1)
    cost = (bits[:, :, None] != other_bits[:, inside]).sum(-1)
    cost += np.minimum(abs(gradient[..., None] - other_gradient[:, inside]), GRADIENT_CAP)
    cost = np.where(seen == inside, cost, UNSEEN_COST)

    def arrive(last, p1, edge):
        padded = np.pad(last, 1, constant_values=999)
        near = np.minimum(last, np.minimum(padded[:-2], padded[2:]) + p1)
        return np.minimum(near - last.min(), P2[abs(edge)])

    totals, above = np.zeros_like(cost), np.zeros_like(cost[0])
    for y in range(height):
        sideways = np.zeros_like(above)
        for step in (1, -1):
            last = np.zeros_like(disparities)
            for x in range(width)[::step]:
                arrival = arrive(last, 9, grey(0, 0)[y, x] - grey(0, -step)[y, x])
                sideways[x] += arrival
                last = cost[y, x] + arrival
        for x in range(width):
            down = cost[y, x] + arrive(above[x], 5, grey(0, 0)[y, x] - grey(-1, 0)[y, x])
            totals[y, x] = np.minimum(down + sideways[x] + cost[y, x], 255)
            above[x] = down + (sideways[x] + 3) // 4
    return totals


def test_census_holds_the_plain_bits():
    grey = with_card(20, 45, 1, 4, (4, 20, 10))[0][..., 0]
    plain = (plain_descriptors(grey)[0] << np.arange(24)).sum(-1)
    np.testing.assert_array_equal(census_transform(padded(grey)), plain)


@pytest.mark.parametrize(("lowest", "highest"), [(0, 31), (-7, 40), (2, 12)])
def test_winners_are_those_of_the_plain_algorithm(lowest, highest):
    # Both bands of so low an image start from its first row.
    left, right = (view[..., 0] for view in with_card(14, 70, 3, 11, (2, 30, 10))[:2])
    totals = plain_totals(left, right, np.arange(lowest, highest + 1))
    winner = totals.argmin(-1)
    below, best, over = (
        np.take_along_axis(totals, (winner + step).clip(0, highest - lowest)[..., None], -1)[..., 0]
        for step in (-1, 0, 1)
    )
    offset = (below - over) / np.maximum(np.maximum(below, over) - best, 1) / 2
    exact = winner + offset * ((winner > 0) & (winner < highest - lowest))

    found = find_winners(padded(left), padded(right), lowest, highest)
    steps = found.steps[:, MARGIN : MARGIN + 70]
    np.testing.assert_allclose(steps / STEPS, exact, atol=0.501 / STEPS)
