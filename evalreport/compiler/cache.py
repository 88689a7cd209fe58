"""The last stage of a build: keeps the cache within its size."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from evalreport.core.cache import FAULTS, Cache, Entry

# A cache is pruned to well below its size, so that the next build need not prune again.
_SHARE_KEPT = 0.8


def trim(cache: Cache, megabytes: float) -> Iterator[str]:
    """Evicts the least recently used entries of an oversized cache, and yields a message.

    Entries that this build used are never evicted.
    """
    with suppress(*FAULTS):
        size = cache.size
        if size <= megabytes * 1e6:
            return
        entries, stale = cache.entries(), []
        # The size on disk includes database overhead, so scale the target to the entries' sizes.
        excess = sum(entry.size for entry in entries) * (1 - _SHARE_KEPT * megabytes * 1e6 / size)
        for entry in entries:
            if excess > 0 and entry.used < cache.opened:
                stale.append(entry)
                excess -= entry.size
        if stale:
            cache.remove(stale)
            yield (
                f"Pruned the cache, which had passed {megabytes:,g} MB (--cache-size): removed "
                f"{amount(stale)}."
            )


def amount(entries: Sequence[Entry]) -> str:
    """The number and size of these entries, in words."""
    noun = "entry" if len(entries) == 1 else "entries"
    return f"{len(entries):,} {noun}, {sum(entry.size for entry in entries) / 1e6:,.1f} MB"
