"""Which frames each step trains on: a pure function of the seed and the step."""

from collections.abc import Sequence

import numpy as np


class Order:
    """Endless shuffled passes over datasets laid end to end, each in its share."""

    def __init__(self, sizes: Sequence[int], weights: Sequence[float | None], seed: int) -> None:
        unweighted = sum(size for size, w in zip(sizes, weights, strict=True) if w is None)
        shares = [w or size / unweighted for size, w in zip(sizes, weights, strict=True)]
        self._sizes, self._seed, self._total = sizes, seed, sum(sizes)
        self._ends = np.cumsum(shares) / sum(shares) * self._total
        self._latest = (-1, np.empty(0, np.int64))

    def indices(self, start: int, count: int) -> np.ndarray:
        """The frames at `count` places in the order, from `start` on."""
        passes, places = np.divmod(np.arange(start, start + count), self._total)
        return np.concatenate([self._pass(n)[places[passes == n]] for n in np.unique(passes)])

    def _pass(self, number: int) -> np.ndarray:
        if self._latest[0] != number:
            rng = np.random.default_rng([self._seed, number])
            # Rounding at a random point gives even a tiny share its due, over many passes.
            counts = np.diff(np.floor(self._ends.round(6) + rng.random()), prepend=0).astype(int)
            firsts = np.cumsum([0, *self._sizes[:-1]])
            picks = [
                first + np.resize(rng.permutation(size), count)
                for first, size, count in zip(firsts, self._sizes, counts, strict=True)
            ]
            self._latest = (number, rng.permutation(np.concatenate(picks)))
        return self._latest[1]
