"""The bodies that tools/bake_people.py stored. They stand at rest, facing +z, with left at +x."""

from functools import cache
from pathlib import Path

import numpy as np

WOMEN, MEN, CHILDREN = range(5), range(5, 10), range(10, 12)


class Bodies:
    """They share their triangles, bones and weights. Lengths are in metres."""

    def __init__(self) -> None:
        stored = dict(np.load(Path(__file__).with_name("bodies.npz")))
        steps = stored["steps"].cumsum(axis=0).cumsum(axis=2).astype(np.int16)
        self.vertices = (steps.transpose(0, 2, 1) / 1e4).astype(np.float32, "C")
        self.joints, self.eyes = stored["joints"][:, :-2], stored["joints"][:, -2:]
        self.bones = {name: number for number, name in enumerate(stored["bones"].tolist())}
        self.parents: list[int] = stored["parents"].tolist()
        weights = stored["weights"].T.astype(np.float32, "C")
        self.weights = weights / weights.sum(axis=1, keepdims=True)
        self.lips = stored["lips"]
        self._meshes = stored

    def triangles(self, fine: bool) -> tuple[np.ndarray, np.ndarray]:
        """The vertex numbers of the skin, and of a skirt."""
        name = "fine" if fine else "coarse"
        return self._meshes[name].astype(int), self._meshes[f"{name}_skirt"].astype(int)

    def on(self, *prefixes: str) -> np.ndarray:
        """Each vertex's weight on the bones whose names start so."""
        return self.weights @ np.array([name.startswith(prefixes) for name in self.bones])


bodies = cache(Bodies)
