"""Replaces several files of a folder at one instant, and leaves its other files alone.

The folder itself cannot be swapped: it may be a mount point or someone's working directory. So the work is
done inside it, in `.stylescope-unfinished/`, which holds `old/`, `new/` and `shown`, a link to one of them.

1. Each file gets a second name in `old/`, and its place is taken by a link through `shown`.
2. `shown` is turned from `old` to `new`. With that one rename, every file is new.
3. Each link gives way to the file that it shows.

Whoever finds the work unfinished does step 3. A file system without links moves the files out in step 1,
and renames `new` to `shown`. There a kill can leave some files missing, but never old beside new.
"""

import os
import shutil
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_WORK = ".stylescope-unfinished"
_LOCK = ".stylescope-lock"
_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP")


class Replacement:
    """Write the new files under `draft`, then `commit`. Make one only with `replacing`.

    The file `record` vouches for the others: it is the first to go and the last to come.
    """

    def __init__(self, folder: Path, record: str) -> None:
        self._folder, self._record = folder.resolve(), record
        self._work = self._folder / _WORK
        self.draft, self._old, self._shown = self._work / "new", self._work / "old", self._work / "shown"

    def drafted(self) -> list[str]:
        """Return the paths of the new files, within the folder."""
        return _files(self.draft)

    def commit(self, stale: Collection[str] = ()) -> None:
        """Put the new files in place, and remove the `stale` ones."""
        for name in self.drafted():
            with (self.draft / name).open("ab") as file:
                os.fsync(file.fileno())  # A network drive may tell only now that it is full.
        concerned = sorted({*self.drafted(), *stale}, key=lambda name: (name != self._record, name))
        present = [name for name in concerned if os.path.lexists(self._folder / name)]
        names = dict.fromkeys([*present, *self.drafted()])
        for parent in {Path(name).parent for name in names}:
            (self._folder / parent).mkdir(parents=True, exist_ok=True)
            (self._old / parent).mkdir(parents=True, exist_ok=True)
        with _uninterrupted():
            if self._link_old(present):
                for name in names:
                    self._put_link(self._folder / name, self._target(name))
                self._put_link(self._shown, self.draft.name)
            else:
                for name in present:
                    (self._old / name).unlink(missing_ok=True)
                    (self._folder / name).replace(self._old / name)
                self.draft.replace(self._shown)
            self.settle()

    def settle(self) -> None:
        """Leave plain files: all the new ones if step 2 was done, and otherwise all the old ones."""
        if self._work.is_symlink() or not self._work.is_dir():
            return
        source = self._source()
        kept = _files(source)
        for name in {*_files(self._old), *self.drafted()}.difference(kept):
            if self._is_our_link(name):
                (self._folder / name).unlink()
        for name in sorted(kept, key=lambda name: name == self._record):
            if self._is_our_link(name) or not os.path.lexists(self._folder / name):
                (self._folder / name).parent.mkdir(exist_ok=True)
                (source / name).replace(self._folder / name)
        # These go first, since without `shown` they would be taken for the ones to keep.
        for name in _files(self._old):
            (self._old / name).unlink()
        shutil.rmtree(self._work, ignore_errors=True)

    def stays_inside(self) -> bool:
        """Whether `settle` would write only within the folder, which may have come from someone else."""
        places = [self._folder / name for side in (self._source(), self._old) for name in _files(side)]
        return all(place.parent.resolve().is_relative_to(self._folder) for place in places)

    def _source(self) -> Path:
        if self._shown.is_symlink():
            return self.draft if self._shown.readlink().name == self.draft.name else self._old
        return self._shown if self._shown.exists() else self._old

    def _link_old(self, names: list[str]) -> bool:
        """Give these files their second names, and show them. Return False if links cannot be made."""
        if os.name != "posix":
            return False
        try:
            for name in names:
                os.link(self._folder / name, self._old / name, follow_symlinks=False)
            self._shown.symlink_to(self._old.name)
        except OSError:
            return False
        return True

    def _put_link(self, place: Path, target: str) -> None:
        link = self._work / "link"
        link.symlink_to(target)
        link.replace(place)

    def _target(self, name: str) -> str:
        return os.path.relpath(self._shown / name, (self._folder / name).parent.resolve())

    def _is_our_link(self, name: str) -> bool:
        place = self._folder / name
        return place.is_symlink() and place.readlink() == Path(self._target(name))


@contextmanager
def replacing(folder: Path, record: str) -> Iterator[Replacement]:
    """Wait for the folder's other writers, and yield a replacement. Without a commit, nothing changes."""
    replacement = Replacement(folder, record)
    with _turn(folder):
        replacement.settle()
        try:
            (folder / _WORK).mkdir()
            replacement.draft.mkdir()
            yield replacement
        finally:
            with _uninterrupted():
                replacement.settle()


@contextmanager
def reading(folder: Path, record: str) -> Iterator[None]:
    """Keep writers out of a folder, and put right what a killed one left. A read-only one stays as it is."""
    replacement = Replacement(folder, record)
    with ExitStack() as turn:
        with suppress(OSError):
            if any(os.path.lexists(folder / name) for name in (record, _WORK, _LOCK)):
                turn.enter_context(_turn(folder))
                if replacement.stays_inside():
                    replacement.settle()
        yield


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(folder / _LOCK):
        try:
            yield
        finally:
            # Whoever then gets the lock of the deleted file sees that, and tries again.
            with suppress(OSError):
                (folder / _LOCK).unlink()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and requests to end back until the block is over."""
    held: list[int] = []
    try:
        with ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                for ending in signal.Signals:
                    if ending.name in _ENDINGS and (handler := signal.getsignal(ending)) is not None:
                        undo.callback(signal.signal, ending, handler)
                        signal.signal(ending, lambda number, _: held.append(number))
            yield
    finally:
        for number in held:
            signal.raise_signal(number)


def _files(folder: Path) -> list[str]:
    """Return the paths of the files under a folder, within it. No link to a folder is followed."""
    if folder.is_symlink():
        return []
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in paths)
