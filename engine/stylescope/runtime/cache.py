"""A content-addressed store for results that are costly to recompute: vectors, parses and predictions.

SQLite's transactions make a write all or nothing under a kill or a full disk, and let runs share the
file. It keeps its rollback journal, because write-ahead logging does not work on network drives.

SQLite does not notice damage within a value, so each ends in a checksum. Its key then ends in `_CHECKED`,
which no damage to the value can undo. Keys without that are the first release's.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.unchecked_entries import is_plausible

Answer = TypeVar("Answer")

FORMAT_VERSION = 1
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (kind TEXT, key TEXT, value BLOB, PRIMARY KEY (kind, key))"
_INSERT = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)"
_AMONG = "FROM entries WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
_CHECKED = "+"
_CHECKSUM_BYTES = 4
_LOCK_WAIT_SECONDS = 120
# SQLite's errors that tell of the disk or of other runs. Any other means that the file is damaged.
_NO_DAMAGE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_PERM,
}
_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)  # The second is from an error that quotes the damage.


def digest(*parts: object) -> str:
    """Return a key for all that decides an answer. Parts are JSON values; anything else is a TypeError."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """Bytes by kind and key. It holds no open file, so threads and processes can share one."""

    def __init__(self, folder: Path, log: Log | None = None) -> None:
        self.folder, self._log = Path(folder), log or Log()
        self._file = self.folder / f"cache-v{FORMAT_VERSION}.sqlite"

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        """Return the entries that exist among `keys`, without those that are damaged."""
        checked = self._look_up(kind, [key + _CHECKED for key in keys])
        found, others = {}, []
        for key in keys:
            if (stored := checked.get(key + _CHECKED)) is None:
                others.append(key)
                continue
            value, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
            if checksum == _checksum(kind, key, value):
                found[key] = value
            else:
                self._note_damage()
        for key, value in self._look_up(kind, others).items():
            if is_plausible(kind, value):
                found[key] = value
            else:
                self._note_damage()
        return found

    def put(self, kind: str, entries: Mapping[str, bytes]) -> None:
        """Store all of `entries`, or none."""

        def insert(db: sqlite3.Connection) -> None:
            sealed = ((key, value + _checksum(kind, key, value)) for key, value in entries.items())
            with db:
                db.executemany(_INSERT, ((kind, key + _CHECKED, value) for key, value in sealed))
            # A damaged index may raise no error, and only file entries where they are never found.
            keys = json.dumps([key + _CHECKED for key in entries])
            if db.execute(f"SELECT count(*) {_AMONG}", (kind, keys)).fetchone()[0] != len(entries):
                raise sqlite3.DatabaseError("its index is damaged")

        self._use(insert)

    def usage(self) -> dict[str, tuple[int, int]]:
        """Return the number of entries and their bytes, by kind."""
        size = f"length(value) - {_CHECKSUM_BYTES} * (key LIKE '%{_CHECKED}')"
        query = f"SELECT kind, count(*), total({size}) FROM entries GROUP BY kind"
        rows = self._use(lambda db: db.execute(query).fetchall())
        return {kind: (entries, int(size)) for kind, entries, size in rows}

    def clear(self) -> None:
        """Drop every entry and give the space back. Other files in the folder are left alone."""
        with self._explained():
            try:
                with _connect(self._file) as db:
                    db.executescript("DELETE FROM entries; VACUUM")
            except _FAULTS:
                # A damaged file, or a disk too full for the journal, can only be removed.
                self._file.unlink(missing_ok=True)

    def _look_up(self, kind: str, keys: list[str]) -> dict[str, bytes]:
        if not keys:
            return {}
        query = f"SELECT key, CAST(ifnull(value, '') AS BLOB) {_AMONG}"
        return self._use(lambda db: dict(db.execute(query, (kind, json.dumps(keys)))))

    def _use(self, action: Callable[[sqlite3.Connection], Answer]) -> Answer:
        """Return what the action gives. If the file proves damaged, it is first made anew."""
        with self._explained():
            try:
                with _connect(self._file) as db:
                    return action(db)
            except _FAULTS as error:
                if not self._is_damage(error):
                    raise
            self._note_damage()
            self._rebuild()
            with _connect(self._file) as db:
                return action(db)

    def _is_damage(self, error: Exception) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_READONLY:  # A damaged header can say so too.
            return all(os.access(path, os.W_OK) for path in (self._file, self.folder))
        return code not in _NO_DAMAGE

    def _rebuild(self) -> None:
        """Replace the file by one with the entries that can still be read. Some may have been paid for."""
        draft = self._file.with_suffix(f".{uuid4().hex}.unfinished")
        try:
            with _connect(draft) as db, db:
                db.executemany(_INSERT, _readable_rows(self._file))
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)

    def _note_damage(self) -> None:
        self._log.note(f"Part of the cache '{self._file}' was damaged, and is computed again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (*_FAULTS, OSError) as error:
            raise InputError(
                f"The cache '{self._file}' cannot be used: {error}. Free some disk space, check its "
                "permissions, or choose another folder with cache=FOLDER (cache=null for none)."
            ) from error


def _checksum(kind: str, key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(f"{kind} {key}".encode())).to_bytes(_CHECKSUM_BYTES)


@contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file, _LOCK_WAIT_SECONDS, isolation_level="IMMEDIATE")) as db:
        db.execute(_SCHEMA)
        yield db


def _readable_rows(file: Path) -> Iterator[tuple[str, str, bytes]]:
    """Yield the rows of a damaged file, with ever longer steps over what cannot be read."""
    query = (
        "SELECT rowid, kind, key, value FROM entries WHERE rowid > ? "
        "AND typeof(kind) = 'text' AND typeof(key) = 'text' AND typeof(value) = 'blob' ORDER BY rowid"
    )
    with closing(sqlite3.connect(file, _LOCK_WAIT_SECONDS)) as db:
        last, step = 0, 1
        while last + step < 2**62:
            with suppress(*_FAULTS):
                db.execute("PRAGMA writable_schema = ON")  # lets SQLite open a file that is cut short
                for rowid, *row in db.execute(query, [last]):
                    yield tuple(row)
                    last, step = max(last, rowid), 1
                return
            last, step = last + step, 2 * step
