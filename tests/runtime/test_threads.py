import os
import sys
import threading

import cv2
import pytest
from threadpoolctl import threadpool_info

import playdepth
from playdepth.runtime.threads import for_each, in_background, thread_count
from playdepth.stereo.models.sgm import Sgm
from tests.stereo.pairs import shifted


def settings():
    blas = {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}
    return thread_count(), cv2.getNumThreads(), min(blas)


@pytest.fixture(autouse=True)
def _several_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    yield
    cv2.setNumThreads(before)


def test_one_thread_holds_for_the_libraries_until_the_frame_is_done():
    seen, before = [], settings()

    class Watched(Sgm):
        def match(self, left, right):
            seen.append(settings())
            return super().match(left, right)

    model, pair = Watched(threads=1), shifted(96, 128, 5)
    model.predict(*pair)
    playdepth.Stream(model).predict(*pair)
    with pytest.raises(playdepth.InputError):
        model.predict(pair[0], pair[0])
    assert seen == [(1, 1, 1)] * 3
    assert settings() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives a thread its own niceness")
def test_background_work_takes_one_thread_that_gives_way():
    def work():
        threads = set()
        for_each(lambda _: threads.add(threading.get_ident()), range(1000), threads=4)
        return len(threads), settings(), os.nice(0)

    niceness = os.nice(0)
    assert in_background(work).result() == (1, (1, 1, 1), min(niceness + 10, 19))
    assert os.nice(0) == niceness
