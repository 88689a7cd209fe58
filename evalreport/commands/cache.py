"""`evalreport cache`: reports the cache's size, and removes unused entries."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalreport.compiler.cache import amount
from evalreport.core.cache import FAULTS, Cache
from evalreport.core.errors import OutputError

_DAY = 24 * 60 * 60


def info(folder: Path) -> Iterator[str]:
    """Lines on the size of the cache, and of each kind of entry."""
    with _explaining("read"):
        entries = Cache(folder).entries()
    yield f"Cache {folder}: {amount(entries)}."
    for kind in sorted({entry.kind for entry in entries}, key=str):
        yield f"  {kind}: {amount([entry for entry in entries if entry.kind == kind])}"
    if entries:
        days = (time.time() - entries[0].used) / _DAY
        yield f"The longest unused entry was last needed {max(days, 0):.0f} days ago."


def prune(folder: Path, days: float) -> Iterator[str]:
    """Removes the entries unused for more than `days` days, or all entries if `days` is 0."""
    cache, now = Cache(folder), time.time()
    with _explaining("pruned"):
        stale = [entry for entry in cache.entries() if not days or now - entry.used > days * _DAY]
        cache.remove(stale)
        kept = cache.entries()
    yield f"Removed {amount(stale)}. Kept {amount(kept)}."


@contextmanager
def _explaining(verb: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise OutputError(f"The cache could not be {verb}: {error}.") from None
