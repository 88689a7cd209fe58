"""Says what the cache holds, and removes what is no longer used."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evalreport.core.cache import FAULTS, Cache, Entry
from evalreport.core.errors import OutputError
from evalreport.core.files import DRAFT_NAME

_DAY = 24 * 60 * 60
# A cache is pruned to well below its size, so that the next build need not prune again.
_SHARE_KEPT = 0.8
# Earlier versions kept a file for each entry, which this one cannot use.
_OLD_FOLDERS = ("fits", "results", "editions", "charts", "pages")
_OLD_NAME = re.compile(rf"[0-9a-f]{{32}}\.entry(\.[0-9a-f]{{32}})?|{DRAFT_NAME.pattern}")


def info(folder: Path) -> Iterator[str]:
    with _explaining("read"):
        entries, old = Cache(folder).entries(), [*_old_files(folder).values()]
    yield f"Cache {folder}: {_amount([*entries, *old])}."
    for kind in sorted({entry.kind for entry in entries}, key=str):
        yield f"  {kind}: {_amount([entry for entry in entries if entry.kind == kind])}"
    if old:
        yield f"  of an earlier version: {_amount(old)}"
    if entries:
        days = (time.time() - entries[0].used) / _DAY
        yield f"The longest unused entry was last needed {max(days, 0):.0f} days ago."


def prune(folder: Path, days: float) -> Iterator[str]:
    """Removes the entries that no build has needed for so many days; with 0, all."""
    cache, now = Cache(folder), time.time()
    with _explaining("pruned"):
        stale = [e for e in cache.entries() if not days or now - e.used > days * _DAY]
        cache.remove(stale)
        removed, kept = [*stale, *_remove_old_files(folder)], cache.entries()
    yield f"Removed {_amount(removed)}. Kept {_amount(kept)}."


def trim(cache: Cache, megabytes: float) -> Iterator[str]:
    """Prunes a cache that has outgrown its size, of anything but what this build used."""
    with suppress(*FAULTS):
        if cache.folder and (old := _remove_old_files(cache.folder)):
            yield f"Pruned the cache of what an earlier version left: {_amount(old)}."
        if (size := cache.size) <= megabytes * 1e6:
            return
        entries, stale = cache.entries(), []
        # On disk, each entry also has its share of the tables.
        excess = sum(entry.size for entry in entries) * (1 - _SHARE_KEPT * megabytes * 1e6 / size)
        for entry in entries:
            if excess > 0 and entry.used < cache.opened:
                stale.append(entry)
                excess -= entry.size
        if stale:
            cache.remove(stale)
            yield (
                f"Pruned the cache, which had passed {megabytes:,g} MB (--cache-size): removed "
                f"{_amount(stale)}."
            )


def _old_files(folder: Path) -> dict[Path, Entry]:
    """Only files that are named as ours: the folder may hold others."""
    found = {}
    for kind in _OLD_FOLDERS:
        for file in (folder / kind).glob("*"):
            if _OLD_NAME.fullmatch(file.name) and file.is_file() and not file.is_symlink():
                status = file.stat()
                found[file] = Entry(kind, file.stem, status.st_size, status.st_mtime)
    return found


def _remove_old_files(folder: Path) -> list[Entry]:
    old = _old_files(folder)
    for file in old:
        file.unlink(missing_ok=True)
    for emptied in {file.parent for file in old}:
        with suppress(OSError):
            emptied.rmdir()
    return [*old.values()]


@contextmanager
def _explaining(verb: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise OutputError(f"The cache could not be {verb}: {error}.") from None


def _amount(entries: Sequence[Entry]) -> str:
    noun = "entry" if len(entries) == 1 else "entries"
    return f"{len(entries):,} {noun}, {sum(entry.size for entry in entries) / 1e6:,.1f} MB"
