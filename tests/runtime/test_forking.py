import multiprocessing
import os
import sys
import time

import pytest
from joblib import cpu_count

from stylescope.runtime.forking import map_forked, start_forked

forks = pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="needs Linux and two cores")


def test_shared_work_keeps_its_order_and_its_errors_and_outlives_a_copy():
    parent = os.getpid()
    assert map_forked(lambda n: n * n, range(900)) == [n * n for n in range(900)]
    assert map_forked(lambda n: n if os.getpid() == parent else os._exit(1), range(9)) == list(range(9))
    with pytest.raises(ZeroDivisionError):
        map_forked(lambda n: 1 / (n - 1), range(9))


@forks
def test_the_copies_work_before_they_are_joined():
    done = multiprocessing.get_context("fork").Semaphore(0)
    with start_forked(lambda n: done.release() or os.getpid(), range(3)) as finish:
        assert all(done.acquire(timeout=30) for _ in range(3))
        assert os.getpid() not in finish()


@forks
def test_an_error_in_the_block_ends_the_copies():
    before = set(multiprocessing.active_children())
    with pytest.raises(KeyError), start_forked(time.sleep, [600, 600]):
        assert set(multiprocessing.active_children()) > before
        raise KeyError
    assert set(multiprocessing.active_children()) <= before
