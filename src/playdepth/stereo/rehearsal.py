"""Running a late stage of the pipeline on blanks, so that its kernels are compiled.

Numba compiles on one core. While a first pair waits for the matcher's kernels, other processes
run `python -m playdepth.stereo.rehearsal STAGE...`, and leave the later ones in the cache.
"""

import sys

import numpy as np

from playdepth.core.frame import Frame
from playdepth.stereo.checks.evidence import near_evidence
from playdepth.stereo.checks.verdict import check
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import read_only
from playdepth.stereo.rectification.alignment import Alignment
from playdepth.stereo.rectification.rectifier import RectifiedPair
from playdepth.stereo.refinement.features import network_inputs
from playdepth.stereo.refinement.matches import Matches

_SIDE = 64
_IMAGE = np.zeros((_SIDE, _SIDE, 3), np.uint8)
_MAP, _MASK = np.zeros((_SIDE, _SIDE), np.float32), np.ones((_SIDE, _SIDE), bool)
_MATCH = Match(_MAP.copy(), _MAP.copy(), _MASK.copy(), ~_MASK)


def _refinement() -> None:
    grey, bits, cells = _MAP.astype(np.uint8), _MAP.astype(np.uint32), _MAP[::2, ::2].copy()
    network_inputs(Matches(_IMAGE, grey, grey, bits, bits, _MATCH, _MAP, *[cells] * 5))
    near_evidence(read_only(_IMAGE), read_only(_IMAGE), _MAP, _MASK)


def _checks() -> None:
    pair = RectifiedPair.of(Frame(_IMAGE, _IMAGE), Alignment((_SIDE, _SIDE)))
    check(pair._replace(left_mask=_MASK), _MATCH, 0)


STAGES = {"refinement": _refinement, "checks": _checks}

if __name__ == "__main__":
    for stage in sys.argv[1:]:
        STAGES[stage]()
