"""A content-addressed store for results that are costly to recompute: vectors and parses.

SQLite's transactions make a write all or nothing under a kill or a full disk, and let runs share the
file. It keeps its rollback journal, because write-ahead logging does not work on network drives.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from stylescope.runtime.errors import InputError

FORMAT_VERSION = 1
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (kind TEXT, key TEXT, value BLOB, PRIMARY KEY (kind, key))"
_LOCK_WAIT_SECONDS = 120


def digest(*parts: object) -> str:
    """Return a key for all that decides an answer. Parts are JSON values; anything else is a TypeError."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """Bytes by kind and key. It holds no open file, so threads and processes can share one."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._file = self.folder / f"cache-v{FORMAT_VERSION}.sqlite"

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        """Return the entries that exist among `keys`."""
        query = "SELECT key, value FROM entries WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
        with self._connect() as db:
            return dict(db.execute(query, (kind, json.dumps(list(keys)))))

    def put(self, kind: str, entries: Mapping[str, bytes]) -> None:
        """Store all of `entries`, or none."""
        with self._connect() as db, db:
            rows = ((kind, key, value) for key, value in entries.items())
            db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def usage(self) -> dict[str, tuple[int, int]]:
        """Return the number of entries and their bytes, by kind."""
        with self._connect() as db:
            rows = db.execute("SELECT kind, count(*), sum(length(value)) FROM entries GROUP BY kind")
            return {kind: (entries, size) for kind, entries, size in rows}

    def clear(self) -> None:
        """Drop every entry and give the space back. Other files in the folder are left alone."""
        try:
            with self._connect() as db:
                db.executescript("DELETE FROM entries; VACUUM")
        except InputError:
            # A damaged file, or a disk too full for the journal, can only be removed.
            with self._explained():
                self._file.unlink(missing_ok=True)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, _LOCK_WAIT_SECONDS, isolation_level="IMMEDIATE")) as db:
                db.execute(_SCHEMA)
                yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise InputError(
                f"The cache '{self._file}' cannot be used: {error}. Free some disk space, delete the file if "
                "it is damaged, or choose another folder with cache=FOLDER (cache=null for none)."
            ) from error
