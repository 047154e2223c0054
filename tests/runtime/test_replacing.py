"""Whenever a replacement is stopped, the folder shows all the old files or all the new ones."""

import errno
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from stylescope.runtime.replacing import reading, replacing

MINE = {"notes.txt": "mine", "tables/mine.csv": "mine"}
OLD = {"run.json": "old", "a.html": "old", "tables/both.csv": "old", "tables/stale.csv": "old"}
NEW = {"run.json": "new", "a.html": "new", "tables/both.csv": "new", "figures/fresh.svg": "new"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def replace(folder, files=NEW):
    with replacing(folder, "run.json") as replacement:
        write(replacement.draft, files)
        replacement.commit(stale=OLD)


def seen(folder):
    """What a user can open."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".")}


def is_tidy(folder):
    return not any(path.is_symlink() or path.name.startswith(".") for path in folder.rglob("*"))


@contextmanager
def before_each_step(action):
    """Call `action` before every change that the file system is asked for."""
    busy = []

    def watched(call):
        def step(*arguments, **options):
            if not busy:
                busy.append(True)
                try:
                    action()
                finally:
                    busy.clear()
            return call(*arguments, **options)

        return step

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "link", "symlink", "unlink", "mkdir", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield


@pytest.fixture(params=[None, "link", "symlink"], ids=["links", "no hard links", "no symbolic links"])
def has_links(request, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param:
        monkeypatch.setattr(os, request.param, unsupported)
    return not request.param


@pytest.mark.parametrize("old", [OLD, {}], ids=["over earlier files", "for the first time"])
def test_a_kill_at_any_step_leaves_all_old_or_all_new_and_the_next_visit_tidies_up(tmp_path, has_links, old):
    folder, copies = write(tmp_path / "out", MINE | old), []

    def keep_what_a_kill_would_leave():
        copies.append(shutil.copytree(folder, tmp_path / str(len(copies)), symlinks=True))

    with before_each_step(keep_what_a_kill_would_leave):
        replace(folder)
    assert seen(folder) == MINE | NEW and is_tidy(folder)
    whole = [MINE | old, MINE | NEW]
    assert all(files in map(seen, copies) for files in whole)
    for number, copy in enumerate(copies):
        left = seen(copy)
        if has_links or "run.json" in left:
            assert left in whole
        assert len(set(left.values()) - {"mine"}) <= 1 and MINE.items() <= left.items()
        with (reading if number % 2 else replacing)(copy, "run.json"):
            assert seen(copy) == left if has_links else seen(copy) in whole
        assert is_tidy(copy)


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from then on"])
def test_an_error_at_any_step_leaves_all_old_or_all_new(tmp_path, lasting):
    for failing in count():
        folder, steps = write(tmp_path / str(failing), MINE | OLD), count()

        def fail(steps=steps, failing=failing):
            if (step := next(steps)) == failing or (lasting and step > failing):
                raise OSError(errno.ENOSPC, "No space left on device")

        with before_each_step(fail), suppress(OSError):
            replace(folder)
        assert seen(folder) in [MINE | OLD, MINE | NEW]
        if next(steps) <= failing:
            break
    assert seen(folder) == MINE | NEW


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_until_the_files_are_in_place(tmp_path, has_links, ending):
    folder, found = write(tmp_path, OLD), []

    def interrupt():
        if (folder / "run.json").is_symlink() or not (folder / "run.json").exists():
            signal.raise_signal(ending)

    usual = signal.signal(ending, lambda *_: found.append(seen(folder)))
    try:
        with before_each_step(interrupt):
            replace(folder)
    finally:
        signal.signal(ending, usual)
    assert found and all(files == NEW for files in found)


def test_writers_and_readers_take_turns(tmp_path):
    def visit(number):
        replace(tmp_path, dict.fromkeys(NEW, str(number)))
        with reading(tmp_path, "run.json"):
            return set(seen(tmp_path).values())

    with ThreadPoolExecutor(3) as pool:
        assert all(len(writers) == 1 for writers in pool.map(visit, range(9)))
    assert is_tidy(tmp_path)


@pytest.mark.parametrize("given", [".", "../link"])
def test_the_folder_itself_and_the_users_files_stay_the_same_ones(tmp_path, monkeypatch, given):
    folder = write(tmp_path / "out", MINE | OLD)
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(folder)
    before = [Path(name).stat().st_ino for name in (".", "tables", *MINE)]
    replace(Path(given))
    assert seen(Path()) == seen(tmp_path / "link") == MINE | NEW
    assert [(folder / name).stat().st_ino for name in (".", "tables", *MINE)] == before


def test_reading_a_folder_from_someone_else_moves_nothing_in_or_out(tmp_path):
    private, folder = write(tmp_path / "private", MINE), write(tmp_path / "out", {"run.json": "old"})
    work = write(folder / ".stylescope-unfinished", {"old/away/planted": "theirs"})
    (folder / "away").symlink_to(private)
    (work / "shown").symlink_to(private)
    with reading(folder, "run.json"):
        assert seen(private) == MINE
