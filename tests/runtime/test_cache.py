import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def start(folder, code):
    prelude = "import os, sys; from stylescope.runtime.cache import Cache; cache = Cache(sys.argv[1])\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code, folder], stderr=subprocess.PIPE, text=True)


def test_entries_come_back_by_kind_and_are_counted(tmp_path):
    entries = {digest(n): bytes([n % 256]) * 3 for n in range(1201)}
    Cache(tmp_path / "Données (2), final?").put("vectors", entries)
    cache = Cache(tmp_path / "Données (2), final?")
    cache.put("parses", {digest(0): b""})
    assert cache.get("vectors", [*entries, "absent"]) == entries
    assert cache.get("parses", list(entries)) == {digest(0): b""}
    assert cache.usage() == {"vectors": (1201, 3603), "parses": (1, 0)}


def test_clearing_frees_the_space_and_spares_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    cache = Cache(tmp_path)
    cache.put("vectors", {"a": bytes(1_000_000)})
    cache.clear()
    assert cache.usage() == {}
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 50_000
    assert (tmp_path / "notes.txt").read_text() == "mine"


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.text('a1,"', max_size=2) | st.none() | st.integers(0, 11), max_size=3)] * 2)
def test_keys_are_equal_only_for_equal_parts(first, second):
    assert (digest(*first) == digest(*second)) == (first == second)


def test_keys_ignore_dict_order_and_refuse_objects_without_a_stable_form():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    with pytest.raises(TypeError):
        digest(object())


def test_a_damaged_file_can_be_cleared(tmp_path):
    (tmp_path / "cache-v1.sqlite").write_bytes(b"not a database" * 100)
    Cache(tmp_path).clear()
    assert Cache(tmp_path).usage() == {}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, at: data[:at] + bytes(512) + data[at + 512 :],
        lambda data, at: data[:at] + random.Random(at).randbytes(512) + data[at + 512 :],
        lambda data, at: data[:at],
    ],
    ids=["zeros", "noise", "cut short"],
)
def test_damage_anywhere_in_the_file_gives_no_other_value_and_is_mended(tmp_path, damage):
    entries = {digest(n): random.Random(n).randbytes(5000 if n % 20 == 0 else 300) for n in range(80)}
    cache, file, kept = Cache(tmp_path), tmp_path / "cache-v1.sqlite", []
    cache.put("vectors", entries)
    whole = file.read_bytes()
    for at in range(0, len(whole), 3584):
        file.write_bytes(damage(whole, at))
        found = cache.get("vectors", list(entries))
        assert found.items() <= entries.items()
        cache.put("vectors", {key: entries[key] for key in entries.keys() - found.keys()})
        assert cache.get("vectors", list(entries)) == entries
        kept.append(len(found))
    assert kept[0] == 0 and kept[-1] > 60, "what can still be read is kept"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("change", ["substr(value, 1, length(value) - 4)", "zeroblob(length(value))", "NULL"])
def test_an_entry_that_has_lost_its_checksum_does_not_pass_for_one_that_never_had_any(tmp_path, change):
    cache = Cache(tmp_path, log := Log())
    cache.put("parses", {"a": b'{"verbs": 3}'})
    with closing(sqlite3.connect(tmp_path / "cache-v1.sqlite")) as db, db:
        db.execute(f"UPDATE entries SET value = {change}")
    assert cache.get("parses", ["a"]) == {}
    assert "damaged" in log.notes[0]


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="cache=FOLDER"):
        Cache(tmp_path / "cache").usage()


@posix
def test_a_kill_in_mid_write_leaves_only_whole_writes(tmp_path):
    code = """
class Fatal(dict):
    def items(self):
        yield from ((str(n), bytes(100_000)) for n in range(100))
        os.kill(os.getpid(), 9)
cache.put("vectors", {"0": b"finished"})
cache.put("vectors", Fatal())
"""
    with start(tmp_path, code) as writer:
        assert writer.wait() == -signal.SIGKILL
    assert (tmp_path / "cache-v1.sqlite").stat().st_size > 1_000_000, "the write had not reached the file"
    assert Cache(tmp_path).get("vectors", [str(n) for n in range(100)]) == {"0": b"finished"}


@posix
def test_a_full_disk_is_explained_and_earlier_entries_survive(tmp_path):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
cache.put("vectors", {"0": b"finished"})
cache.put("vectors", {str(n): bytes(10_000) for n in range(100)})
"""
    with start(tmp_path, code) as writer:
        assert "Free some disk space" in writer.communicate()[1].splitlines()[-1]
    assert Cache(tmp_path).get("vectors", [str(n) for n in range(100)]) == {"0": b"finished"}


def test_runs_at_once_lose_nothing(tmp_path):
    code = """
for n in range(40):
    cache.put("vectors", {f"{os.getpid()}-{n}": bytes(100), "shared": bytes([n]) * 5000})
    assert len(set(cache.get("vectors", ["shared"])["shared"])) == 1
"""
    writers = [start(tmp_path, code) for _ in range(3)]
    assert [writer.communicate()[1] for writer in writers] == ["", "", ""]
    assert Cache(tmp_path).usage() == {"vectors": (121, 17_000)}
