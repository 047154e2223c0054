"""Whole studies give the tables of a local run, also when a worker is killed in the middle of a task."""

import os
import pickle
import signal
import socket
import ssl
import subprocess
import sys
import time

import pytest
from pandas.testing import assert_frame_equal

from stylescope import InputError, run_study
from stylescope.features.pipelines import installed_folder
from stylescope.runtime.cluster import Task
from support import tasks
from support.writers import novels, table

psutil = pytest.importorskip("psutil", reason="needs the extra 'dask'")
pytest.importorskip("distributed", reason="needs the extra 'dask'")

CORPUS = table(novels(texts=13))
SETTINGS = {"language": "en", "seeds": 3, "backend": "cpu", "cache": None, "inference": {"bootstraps": 100}}
QUICK = SETTINGS | {"analyses": "purity"}
# As a user writes it: with no guard for __main__.
SCRIPT = """
import os, pickle, sys
import stylescope
print("began", flush=True)
corpus, settings = pickle.loads(open(sys.argv[1], "rb").read())
before = os.environ.get("MKL_NUM_THREADS")
results = stylescope.run_study(corpus, executor="dask", **settings)
assert os.environ.get("MKL_NUM_THREADS") == before
open(sys.argv[1], "wb").write(pickle.dumps(results))
"""


def assert_same(found, local):
    assert list(found.tables) == list(local.tables) and "dispersion" in local.tables
    for name, frame in local.tables.items():
        assert_frame_equal(found.tables[name], frame, check_exact=True, obj=name)
    assert found.run["warnings"] == local.run["warnings"]


def start_script(folder, settings):
    (folder / "script.py").write_text(SCRIPT)
    (folder / "job").write_bytes(pickle.dumps((CORPUS, settings)))
    (folder / "tmp").mkdir()
    variables = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "DASK_DISTRIBUTED__WORKER__PRELOAD": "['support.standin']",
        "STANDIN": str(folder),
        "TMPDIR": str(folder / "tmp"),
    }
    return psutil.Popen(
        [sys.executable, folder / "script.py", folder / "job"],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job would otherwise ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def processes_once_loaded(script, folder):
    while not (folder / "loads").exists():
        assert script.poll() is None, script.stderr.read()
        time.sleep(0.01)
    return script.children(recursive=True)


def answers_without_a_key(address):
    """Whether a port of the test's own cluster serves a client without a key. Raises if it is not TLS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection(address, 60) as plain, context.wrap_socket(plain) as connection:
        try:
            return bool(connection.recv(1))  # Dask greets whomever it accepts.
        except (ssl.SSLError, ConnectionError):
            return False


def assert_nothing_is_left(processes, folder):
    _, alive = psutil.wait_procs(processes, timeout=1)
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    assert not list((folder / "tmp").iterdir())


def test_workers_that_a_script_starts_and_one_of_which_is_killed(model, tmp_path):
    settings = QUICK | {"models": model}
    (tmp_path / "die-in-sweep").touch()
    with start_script(tmp_path, settings | {"dask": {"workers": 2, "timeout": 300}}) as script:
        processes = processes_once_loaded(script, tmp_path)
        script.suspend()  # so that the cluster stays as it is
        ports = [port for one in processes for port in one.net_connections() if port.status == "LISTEN"]
        try:
            assert not any(answers_without_a_key(port.laddr) for port in ports)
            assert {path.stat().st_mode & 0o077 for path in (tmp_path / "tmp").glob("stylescope-*")} == {0}
        finally:
            script.resume()
        assert script.communicate() == ("began\n", "")
    assert {port.laddr.ip for port in ports} == {"127.0.0.1"}
    assert_nothing_is_left(processes, tmp_path)
    found = pickle.loads((tmp_path / "job").read_bytes())
    assert_same(found, run_study(CORPUS, **settings))
    assert not (tmp_path / "die-in-sweep").exists()
    assert (found.run["config"]["executor"], len(found.run["cluster"]["workers"])) == ("dask", 2)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_script(model, tmp_path, ending):
    settings = QUICK | {"models": model, "seeds": 10_000, "dask": {"workers": 2, "timeout": 300}}
    with start_script(tmp_path, settings) as script:
        processes = processes_once_loaded(script, tmp_path)
        time.sleep(5)
        script.send_signal(ending)
        assert script.wait(30) == -ending
    psutil.wait_procs(processes, timeout=5)
    assert_nothing_is_left(processes, tmp_path)


def test_a_cluster_by_address_that_loses_a_worker_then_all_then_its_scheduler(empty_cluster, model):
    cluster, settings = empty_cluster, QUICK | {"models": model, "spaces": "full"}
    workers = [cluster.add_worker(), cluster.add_worker()]
    (cluster.folder / "die-in-embedding").touch()
    dask = {"address": cluster.address, "workers": 2, "timeout": 300}
    found = run_study(CORPUS, executor="dask", dask=dask, **settings)
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert_same(found, run_study(CORPUS, **settings))
    assert any("A worker was lost" in note for note in found.run["notes"])

    with cluster.executor(workers=1, timeout=2) as executor:
        executor.timeout = 0.2
        with pytest.raises(InputError, match="lost all its workers"):
            list(executor.finished([Task(tasks.die, ())]))
        cluster.scheduler.kill()
        with pytest.raises(InputError, match="connection to the cluster was lost"):
            list(executor.finished([Task(tasks.who, ())]))


@pytest.mark.slow
def test_every_analysis_with_a_worker_killed_in_each_step(empty_cluster, model):
    if not installed_folder("en_core_web_sm"):
        pytest.skip("needs spaCy's en_core_web_sm (docs/development.md)")
    cluster, settings = empty_cluster, SETTINGS | {"models": model, "attribution": {"trees": 10}}
    workers = [cluster.add_worker(threads) for threads in (1, 1, 2, 2)]
    for step in ("embedding", "parsing", "sweep"):
        (cluster.folder / f"die-in-{step}").touch()
    dask = {"address": cluster.address, "workers": 4, "timeout": 300}
    found = run_study(CORPUS, executor="dask", dask=dask, **settings)
    assert [worker.poll() for worker in workers].count(-signal.SIGKILL) == 3
    assert_same(found, run_study(CORPUS, **settings))
    assert {"TAG", "NER"} <= set(found.tables["features"]) and "attribution" in found.tables


@pytest.mark.slow
def test_a_task_that_kills_every_worker_is_given_up(empty_cluster):
    for _ in range(5):
        empty_cluster.add_worker()
    with empty_cluster.executor(workers=5) as executor, pytest.raises(InputError, match="ended every worker"):
        list(executor.finished([Task(tasks.die, ())]))
