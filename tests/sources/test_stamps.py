import pickle

from playdepth.core.stamp import Stamp
from playdepth.sources.stamps import Pairer, Stamped, paired, timing_notes


def camera(milliseconds):
    return (Stamped(Stamp(ms * 10**6), number, ms) for number, ms in enumerate(milliseconds))


def pairs(lefts, rights):
    return [(left.content, right.content) for left, right in paired(camera(lefts), camera(rights))]


def test_cameras_with_two_clocks_are_paired_within_half_a_frame():
    assert pairs([0, 33, 66, 99], [2, 43, 108]) == [(0, 2), (33, 43), (99, 108)]
    (views,) = paired(camera([0]), camera([3]))
    assert timing_notes(views)[0].facts == {"seconds": 0.003}


def test_a_dropped_image_is_not_replaced_by_its_neighbour():
    assert pairs([0, 10, 20, 30, 50], [0, 10, 20, 40, 50])[2:] == [(20, 20), (50, 50)]


def test_a_clock_that_starts_again_is_followed():
    assert len(pairs([900, 950, 0, 50], [900, 950, 0, 50])) == 4


def test_exact_pairing_takes_no_near_miss():
    pairer = Pairer(approximate=False)
    assert pairer.add(0, next(camera([10]))) is pairer.add(1, next(camera([11]))) is None


def test_a_stamp_keeps_its_nanoseconds():
    stamp = pickle.loads(pickle.dumps(Stamp(1_700_000_000_123_456_789, "eye")))
    assert (stamp.nanoseconds, stamp.frame_id) == (1_700_000_000_123_456_789, "eye")
