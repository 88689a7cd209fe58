"""The limit on what compressed files unpack to.

A file is unpacked once only to be measured, piece by piece, so that one past the limit is refused
before any reader holds it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from evalreport.core import limits

# Small, since zipfile unpacks this many packed bytes of LZMA at once.
_PIECE_BYTES = 2**15


@dataclass
class Allowance:
    """The bytes that one path has unpacked to so far. A folder's or a glob's files share one."""

    spent: int = 0

    def spend(self, sizes: Iterable[int], advice: str) -> None:
        """Adds up the sizes of pieces, and refuses at the first that passes the limit."""
        for size in sizes:
            self.spent += size
            what = "the data unpacks to at least {} bytes"
            limits.check(self.spent, limits.UNPACKED_BYTES, what, advice)


def stream_sizes(stream: IO[bytes]) -> Iterator[int]:
    """The sizes of a stream's pieces. It is read to its end, and closed."""
    with stream:
        while piece := stream.read(_PIECE_BYTES):
            yield len(piece)


def at_least(stated: int, measured: Iterable[int]) -> Iterator[int]:
    """The size that a header states, which is quick to refuse, and then any that it understated."""
    yield stated
    for size in measured:
        yield max(size - stated, 0)
        stated = max(stated - size, 0)
