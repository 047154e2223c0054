import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from queue import Queue

import pytest

from stylescope.runtime.forking import in_background, in_spare_time, map_forked, spare_cores, start_forked

forks = pytest.mark.skipif(not spare_cores(), reason="needs Linux and two cores")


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


@forks
def test_an_answer_from_the_background_comes_while_the_block_lasts():
    answers = Queue()
    with in_background(os.getpid, answers.put):
        assert answers.get(timeout=30) != os.getpid()
    assert answers.empty()


@forks
def test_a_failure_in_the_background_is_passed_over():
    answers = []
    for work in (lambda: os._exit(1), lambda: 1 / 0, lambda: "done"):
        with in_background(work, answers.append):
            pass
    assert answers == ["done"]


@forks
def test_an_error_waits_for_the_background_and_an_interrupt_does_not():
    answers = []
    for error, seconds in [(KeyError, 0.2), (KeyboardInterrupt, 600)]:
        with pytest.raises(error), in_background(partial(time.sleep, seconds), answers.append):
            raise error
    assert answers == [None]


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_work_in_spare_time_is_done_and_ends_with_the_block(platform, monkeypatch, tmp_path):
    before = set(multiprocessing.active_children())
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    with in_spare_time((tmp_path / "done").touch), in_spare_time(partial(time.sleep, 600)):
        deadline = time.monotonic() + 60
        while not (tmp_path / "done").exists():
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert set(multiprocessing.active_children()) <= before


def run_python(script, folder):
    """Its output ends only once every process that it has started is gone."""
    command = [sys.executable, "-c", f"from stylescope.runtime.forking import *\n{script}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60).stdout


@forks
@pytest.mark.parametrize(
    "start",
    ["in_spare_time(signal.pause)", "in_background(signal.pause, id)", "start_forked(sleep, [99, 99])"],
)
def test_no_process_outlives_a_parent_that_is_killed(start, tmp_path):
    script = f"from time import sleep\nwith {start}: print('begun', flush=True); os.kill(os.getpid(), 9)"
    assert run_python(script, tmp_path) == "begun\n"


@forks
def test_a_copy_can_import_what_a_thread_was_importing(tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(1); NAME = 'slow'")
    script = """
import joblib
start_importing(lambda: __import__("slow"))
while "slow" not in sys.modules: pass
with in_background(lambda: __import__("slow").NAME, print): pass
"""
    assert run_python(script, tmp_path) == "slow\n"
