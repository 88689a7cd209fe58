"""Measures what compressed data unpacks to, and refuses it past the size limit."""

import bz2
import copy
import io
import struct
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import pyarrow as pa

from evalreport.core import limits

# Small, since zipfile unpacks this many packed bytes of LZMA at once.
_PIECE_BYTES = 2**15
_ZSTANDARD = 93
# zipfile unpacks Zstandard only from Python 3.14 on, and bzip2 with no bound on one read.
_STREAMS: dict[int, Callable[[bytes], Any]] = {
    _ZSTANDARD: lambda packed: pa.input_stream(pa.py_buffer(packed), compression="zstd"),
    zipfile.ZIP_BZIP2: lambda packed: bz2.BZ2File(io.BytesIO(packed)),
}
# A zip member's local header, which ends with the lengths of its name and of its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")


@dataclass
class Allowance:
    """A running total of decompressed bytes, checked against the limit. Files may share one."""

    spent: int = 0

    def spend(self, sizes: Iterable[int], advice: str) -> None:
        """Adds up the sizes of pieces, and refuses at the first that passes the limit."""
        for size in sizes:
            self.spent += size
            what = "the data unpacks to at least {} bytes"
            limits.check(self.spent, limits.UNPACKED_BYTES, what, advice)


def stream_sizes(stream: IO[bytes]) -> Iterator[int]:
    """Reads a stream to its end and closes it, yielding the size of each piece."""
    with stream:
        while piece := stream.read(_PIECE_BYTES):
            yield len(piece)


def at_least(stated: int, measured: Iterable[int]) -> Iterator[int]:
    """Sizes that add up to the larger of a header's `stated` size and the `measured` one.

    The stated size comes first, so that an honest large file is refused without being unpacked.
    """
    yield stated
    for size in measured:
        yield max(size - stated, 0)
        stated = max(stated - size, 0)


def open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Opens a zip member to its real end, whatever size it states. Its CRC may go unchecked."""
    if entry.compress_type not in _STREAMS:
        # zipfile stops at the stated size, where a workbook's reader would go on.
        unbounded = copy.copy(entry)
        unbounded.file_size = sys.maxsize
        return archive.open(unbounded)
    file = archive.fp
    assert file is not None
    file.seek(entry.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
    stream: IO[bytes] = _STREAMS[entry.compress_type](file.read(entry.compress_size))
    return stream


def member_sizes(archive: zipfile.ZipFile, entries: Iterable[zipfile.ZipInfo]) -> Iterator[int]:
    """The sizes of the pieces that these zip members unpack to."""
    entries = list(entries)
    measured = (size for entry in entries for size in stream_sizes(open_member(archive, entry)))
    return at_least(sum(entry.file_size for entry in entries), measured)
