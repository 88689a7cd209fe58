"""The cache: an SQLite file of checksummed entries. Damage makes a build slower, never wrong."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DEFAULT_FOLDER = ".evalreport"
DEFAULT_MEGABYTES = 2_000
Kind = Literal["fits", "results", "revisions", "charts", "pages", "outputs"]
# Raise this version number when the tables, the checksum or the compression change.
DATABASE = "evalreport-cache-1.sqlite"
# Last-use times have their own table, so that updating one does not rewrite a large entry.
_TABLES = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (kind TEXT, key TEXT, content BLOB, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS uses (kind TEXT, key TEXT, used REAL, PRIMARY KEY (kind, key))
    WITHOUT ROWID;
PRAGMA user_version = 1;
COMMIT;
"""
_ONE = "WHERE kind = ? AND key = ?"
_CHECKSUM_BYTES = 16
_SECONDS_TO_WAIT = 10
# OverflowError: an entry is too large. UnicodeDecodeError: an error quotes a damaged name.
FAULTS = (OSError, sqlite3.Error, OverflowError, UnicodeDecodeError)
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")


@dataclass(frozen=True)
class Entry:
    """One entry of the cache. `used` is when a build last wrote or needed it."""

    kind: str
    key: str
    size: int
    used: float


class Cache:
    """A store of bytes by kind and key, which is disabled if `folder` is None.

    `trouble` is the first write error. Each call opens its own connection, so threads and processes
    can share a cache.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder and folder.absolute()
        self.opened = time.time()
        self.trouble: Exception | None = None
        self._seconds_to_wait = _SECONDS_TO_WAIT

    def __bool__(self) -> bool:
        return self.folder is not None

    @property
    def size(self) -> int:
        """The database's bytes on disk."""
        with suppress(OSError):
            return os.path.getsize(self._path) if self else 0
        return 0

    def warnings(self) -> list[str]:
        """The warning for the user, if the cache could not be written."""
        text = f"The cache could not be written, so work will be redone: {self.trouble}"
        return [text] if self.trouble else []

    def get(self, kind: Kind, key: str) -> bytes | None:
        """An entry's content, or None if it is absent or damaged."""
        return dict(self.get_many(kind, [key])).get(key)

    def put(self, kind: Kind, key: str, content: bytes) -> None:
        self.put_many(kind, {key: content})

    def get_many(self, kind: Kind, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yields (key, content) for each key whose entry exists and passes its checksum."""
        if not self.size:
            return
        contents: dict[str, bytes] = {}
        query = f"SELECT CAST(content AS BLOB) FROM entries {_ONE} AND content NOT NULL"
        with suppress(*FAULTS), self._database() as database:
            database.execute("BEGIN")
            contents = {key: row[0] for key in keys for row in database.execute(query, (kind, key))}
        self.touch(kind, [*contents])
        for key, stored in contents.items():
            checksum, packed = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(key, packed):
                yield key, zlib.decompress(packed)

    def put_many(self, kind: Kind, contents: Mapping[str, bytes]) -> None:
        if not self or not contents:
            return
        packed = ((key, zlib.compress(content, 1)) for key, content in contents.items())
        entries = [(kind, key, _checksum(key, content) + content) for key, content in packed]
        uses = [(kind, key, self._now()) for key in contents]
        try:
            self._make_folder()
            with self._database() as database:
                database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", entries)
                database.executemany("REPLACE INTO uses VALUES (?, ?, ?)", uses)
        except FAULTS as error:
            self.trouble = self.trouble or error

    def touch(self, kind: Kind, keys: Iterable[str]) -> None:
        """Notes that entries are still needed, so that they are pruned last."""
        now = self._now()
        if self.size and (uses := [(now, kind, key) for key in keys]):
            with suppress(*FAULTS), self._database() as database:
                database.executemany(f"UPDATE uses SET used = ? {_ONE}", uses)

    def entries(self) -> list[Entry]:
        """All entries, least recently used first. Raises one of `FAULTS` if the database fails."""
        if not self.size:
            return []
        with self._database() as database:
            rows = database.execute(
                "SELECT kind, key, ifnull(length(content), 0), ifnull(used + 0, 0) AS last "
                "FROM entries LEFT JOIN uses USING (kind, key) ORDER BY last"
            )
            return [Entry(*row) for row in rows]

    def remove(self, entries: Iterable[Entry]) -> None:
        if names := [(entry.kind, entry.key) for entry in entries]:
            with self._database() as database:
                database.executemany(f"DELETE FROM entries {_ONE}", names)
                database.executemany(f"DELETE FROM uses {_ONE}", names)

    @property
    def _path(self) -> str:
        return f"{self.folder}/{DATABASE}"

    def _now(self) -> float:
        """The time, but never one before `opened`, in case the clock is set back."""
        return max(time.time(), self.opened)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Opens one transaction. A damaged database is deleted, to be recreated on write."""
        try:
            database = sqlite3.connect(self._path, timeout=self._seconds_to_wait)
            with closing(database), database:
                # No fsync is needed: the journal survives a kill, and checksums detect a power cut.
                database.execute("PRAGMA synchronous = OFF")
                if database.execute("PRAGMA user_version").fetchone() == (0,):
                    database.executescript(_TABLES)
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            # A UnicodeDecodeError has no error name, and means that the file is corrupt.
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if name.startswith(_DAMAGE):
                os.remove(self._path)
            elif name == "SQLITE_BUSY":
                # Wait only once, since a suspended build may hold the lock for hours.
                self._seconds_to_wait = 0
            raise

    def _make_folder(self) -> None:
        assert self.folder is not None
        with suppress(FileExistsError):
            self.folder.mkdir(parents=True)
            # Only in a new folder: an existing one may hold files that the user tracks.
            (self.folder / ".gitignore").write_text("*\n")


def user_cache() -> Cache:
    """The cache that all of this user's projects share."""
    from platformdirs import user_cache_path

    return Cache(user_cache_path("evalreport"))


def _checksum(key: str, content: bytes) -> bytes:
    hasher = hashlib.sha256(key.encode())
    hasher.update(content)
    return hasher.digest()[:_CHECKSUM_BYTES]
