"""A cluster that is given by its address: tasks, messages, and work that does not depend on the split."""

import os
import socket
import sys
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stylescope import InputError, run_study
from stylescope.embedding import EmbeddingOptions, embed_texts
from stylescope.features import parsing
from stylescope.runtime.cache import Cache
from stylescope.runtime.cluster import Executor, Task, connection, uploads, worker
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.workspace import cluster_fits as fits
from stylescope_kernels.backend import Backend
from stylescope_kernels.projection import project
from support import standin, tasks
from support.corpora import planted_corpus
from support.writers import novels, table

TEXTS = list(table(novels(texts=30))["text"])  # Four blocks
EXACT = EmbeddingOptions(precision="float32")


def watching(advance):
    log = Log()
    log.stage = lambda *_: nullcontext(advance)
    return log


def test_each_worker_has_its_own_threads_and_runs_one_task_at_a_time(executor):
    results = list(executor.in_order([Task(tasks.who, (0.05,))] * 6))
    assert {(backend, threads) for _, backend, threads, *_ in results} == {("cpu", 1), ("cpu", 3)}
    for pid in {result[0] for result in results}:
        spans = sorted(result[3:] for result in results if result[0] == pid)
        assert pid != os.getpid() and all(one[1] <= other[0] for one, other in pairwise(spans))


def test_tasks_are_made_a_few_at_a_time_and_results_keep_their_order(executor):
    made = []
    waits = (made.append(wait) or Task(tasks.who, (wait,)) for wait in [0.3] + [0] * 9)
    next(executor.finished(waits))
    assert len(made) == 4
    first, *others = executor.in_order(Task(tasks.who, (wait,)) for wait in [0.3, 0, 0])
    assert first[4] - first[3] >= 0.3 and len(others) == 2


def test_messages_and_errors_reach_the_client(executor):
    with pytest.warns(UserWarning, match="RuntimeWarning on a worker: overflow"):
        list(executor.finished([Task(tasks.chatter, ())] * 4))
    assert (executor.log.notes, executor.log.warnings) == (["a note"], ["a warning"])
    with pytest.raises(InputError, match=r"^x=1 is wrong\.$"):
        list(executor.finished([Task(tasks.refuse, ())]))
    with pytest.raises(FileNotFoundError):  # Not to be taken for a lost connection.
        list(executor.finished([Task(tasks.lose_file, ())]))


def test_progress_shows_while_a_task_runs(executor, tmp_path):
    steps, seen = [], tmp_path / "seen"
    task = Task(tasks.step_and_wait, (seen,))
    assert list(executor.finished([task], advance=lambda n: steps.append(n) or seen.touch())) == [(0, True)]
    assert steps == [2, 1]


def test_vectors_are_a_local_runs_and_each_worker_loads_its_own_copy_once(
    cluster, executor, model, monkeypatch
):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 700)
    texts = [*TEXTS, TEXTS[0]]
    found = embed_texts(texts, [model], Resources(executor=executor), options=EXACT)["letters"]
    local = embed_texts(texts, [model], Resources(), options=EXACT)["letters"]
    assert_array_equal(found.vectors, local.vectors)
    assert found.info == local.info
    pids, folders = zip(*cluster.loads(), strict=True)
    assert len(pids) == len(set(pids)) == 2 and all(cluster.folder in folder.parents for folder in folders)
    executor.unload()
    assert not any(folder.exists() for folder in folders)
    # The stand-in would have shown another split.
    assert (embed_texts(texts[1:-1], [model], Resources())["letters"].vectors != local.vectors[1:-1]).any()


def test_workers_that_would_choose_unlike_precisions_all_use_float32(executor, model):
    found = embed_texts(TEXTS, [model], Resources(executor=executor))["letters"]
    assert found.info["precision"] == "float32"
    assert_array_equal(found.vectors, embed_texts(TEXTS, [model], Resources())["letters"].vectors)


def test_a_model_that_fails_on_the_workers_is_left_out(executor, model, tmp_path):
    models = [model, *(standin.make_model(tmp_path / name, seed) for seed, name in enumerate("bcd", 1))]
    Path(models[2], "broken").touch()
    found = embed_texts(TEXTS, models, Resources(executor.log, executor=executor), options=EXACT)
    local = embed_texts(TEXTS, models, Resources(), options=EXACT)
    assert list(found) == list(local) == ["letters", "b", "d"]
    for name in local:
        assert_array_equal(found[name].vectors, local[name].vectors)
    assert executor.log.warnings == ["The model 'c' was left out: its weights are broken."]


def test_ctrl_c_keeps_finished_vectors_and_leaves_the_cluster_fit_for_use(executor, model, tmp_path):
    def interrupt(steps):
        finished.append(steps)
        raise KeyboardInterrupt

    cache, finished = Cache(tmp_path / "cache"), []
    with pytest.raises(KeyboardInterrupt):
        embed_texts(TEXTS, [model], Resources(watching(interrupt), cache, executor), options=EXACT)
    info = embed_texts(TEXTS, [model], Resources(cache=cache, executor=executor), options=EXACT)[
        "letters"
    ].info
    assert 0 < info["cached"] == finished[0] == len(TEXTS) - info["embedded"]


def test_a_hosted_model_never_reaches_a_worker(executor, monkeypatch):
    monkeypatch.delenv("MISTRAL_API_KEY", raising=False)
    monkeypatch.setattr(executor.client, "submit", lambda *_, **__: pytest.fail("it was sent"))
    with pytest.raises(InputError, match="MISTRAL_API_KEY"):
        embed_texts(["a"], ["mistral-embed"], Resources(executor=executor))


@pytest.mark.parametrize(
    ("sets", "seeds", "task_bytes", "expected_tasks"),
    [(1, [5, 1, 3], 1 << 20, 2), (1, [5, 1, 3], 100, 2), (1, [7], 1 << 20, 1), (8, [0, 1], 1 << 20, 4)],
    ids=["one model", "as a file", "one fit", "small sets"],
)
def test_layouts_are_a_local_runs(executor, monkeypatch, sets, seeds, task_bytes, expected_tasks):
    def finished(tasks, **options):
        sent.extend(tasks)
        return Executor.finished(executor, sent, **options)

    sent, steps = [], []
    monkeypatch.setattr(fits, "TASK_BYTES", task_bytes)
    monkeypatch.setattr(executor, "finished", finished)
    datasets = np.split(np.random.default_rng(0).normal(size=(160, 6)).astype(np.float32), sets)
    found = fits.project_on(executor, datasets, [2], seeds, advance=steps.append, neighbors=5)
    for ours, local in zip(found, project(datasets, [2], seeds, backend=Backend(), neighbors=5), strict=True):
        assert_array_equal(ours.layouts[2], local.layouts[2])
    assert (len(sent), sum(steps)) == (expected_tasks, sets * len(seeds))
    assert bool(sent[0].upload) == (task_bytes == 100)


def test_another_release_is_refused_at_the_start_and_in_a_late_worker(cluster, executor, monkeypatch):
    executor.run = replace(executor.run, release="0.0.1")
    with pytest.raises(
        InputError, match=r"The worker tcp://127\S+ has stylescope .* this machine has 0\.0\.1"
    ):
        list(executor.finished([Task(tasks.who, ())]))
    monkeypatch.setattr(connection, "release", lambda: "9" if "pytest" in sys.modules else "1")
    with (
        pytest.raises(InputError, match=r"scheduler .* stylescope 1, and this machine has 9"),
        cluster.executor(),
    ):
        pass


def test_a_late_worker_with_other_hardware_is_refused(executor):
    executor.run = replace(executor.run, choice="cpu with models on cuda")
    with pytest.raises(InputError, match="models on cpu, and the others cpu with models on cuda"):
        list(executor.finished([Task(tasks.who, ())]))


def test_workers_with_and_without_a_gpu_are_not_mixed(cluster, monkeypatch):
    from distributed import Client

    def one_has_a_gpu(client, question, *arguments, **options):
        answers = run(client, question, *arguments, **options)
        if question is worker.describe:
            answers[min(answers)]["choice"] = "cuda"
        return answers

    run = Client.run
    monkeypatch.setattr(Client, "run", one_has_a_gpu)
    with pytest.raises(InputError, match=r"different back ends, 'cpu .*', 'cuda'"), cluster.executor():
        pass


def test_other_versions_of_libraries_are_named(cluster, monkeypatch):
    monkeypatch.setattr(connection, "versions", lambda: {"numpy": "1.0"})
    with cluster.executor() as executor:
        assert f"'numpy {np.__version__}'" in executor.log.warnings[0]
        with pytest.raises(InputError, match=r"A worker has spaCy 3\.8\S+ and this machine has 3\.0"):
            list(executor.finished([Task(parsing.count_on_worker, ([], (), "3.0"))]))


def test_a_back_end_that_workers_lack_is_an_error(cluster):
    if connection.find_spec("cupy"):
        pytest.skip("needs a machine without CuPy")
    with pytest.raises(InputError, match=r"On the worker tcp://127\S+ backend=cuda needs CuPy"):
        run_study(planted_corpus(), executor="dask", backend="cuda", dask={"address": cluster.address})


def test_too_few_workers_are_named(cluster):
    with (
        pytest.raises(InputError, match=r"has [0-2] workers .* waits for 3.* dask worker tcp"),
        cluster.executor("cpu", 3, 1),
    ):
        pass


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_address_without_a_scheduler_is_named(listening):
    pytest.importorskip("distributed")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        dask = {"address": f"127.0.0.1:{port.getsockname()[1]}", "timeout": 0.3}
        with pytest.raises(InputError, match=f"No Dask scheduler could be reached at {dask['address']}"):
            run_study(planted_corpus(), executor="dask", dask=dask)


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="Install the extra 'dask'"):
        run_study(planted_corpus(), executor="dask")
