"""Opens a data file that may be compressed or in an archive, as its suffix says."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from evalreport.core.errors import Refused
from evalreport.data.io.table import OtherFormat
from evalreport.data.io.unpacking import Allowance, member_sizes, stream_sizes
from evalreport.results.wording import joined, quoted

_STREAMS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
}
ARCHIVES = (*_STREAMS, ".zip", ".tar", ".tgz")
# Each compression's magic bytes. tarfile detects by these, so the size check must too.
_STARTS = {
    b"\x1f\x8b": ".gz",
    b"BZh": ".bz2",
    b"\xfd7zXZ": ".xz",
    b"]\0\0": ".xz",
    b"(\xb5/\xfd": ".zst",
}
PARQUET_START = b"PAR1"
UNPACK = "Unpack it, and give the path of what it holds."


@contextmanager
def unpacked(path: Path, allowance: Allowance | None = None) -> Iterator[tuple[str, IO[bytes]]]:
    """The inner file's name and content. A file that unpacks past the size limit is refused."""
    allowance = allowance or Allowance()
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    last_suffix = path.suffix.lower()
    with ExitStack() as stack:
        file: Any
        if last_suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            name = _only_file(entry for entry in archive.namelist() if not entry.endswith("/"))
            allowance.spend(member_sizes(archive, [archive.getinfo(name)]), UNPACK)
            file = archive.open(name)
        elif last_suffix in (".tar", ".tgz") or (
            suffixes[:1] == [".tar"] and last_suffix in _STREAMS
        ):
            allowance.spend(_tar_sizes(path), UNPACK)
            # tarfile reads Zstandard only from Python 3.14 on.
            decompressed = (
                io.BytesIO(_STREAMS[last_suffix](path).read()) if last_suffix == ".zst" else None
            )
            tar = stack.enter_context(tarfile.open(path, fileobj=decompressed))
            name = _only_file(entry.name for entry in tar if entry.isfile())
            # A sparse file's holes are not in the archive.
            entry = tar.getmember(name)
            if entry.issparse():
                allowance.spend([entry.size], UNPACK)
            file = tar.extractfile(entry)
        elif last_suffix in _STREAMS and not _is_parquet(path):
            allowance.spend(stream_sizes(_STREAMS[last_suffix](path)), UNPACK)
            name, file = path.stem, _STREAMS[last_suffix](path)
        else:
            name, file = path.name, path.open("rb")
        yield PurePosixPath(name).name, stack.enter_context(file)


def _is_parquet(path: Path) -> bool:
    """Whether a file is unwrapped Parquet. In .parquet.gz, the .gz often names its inner codec."""
    with path.open("rb") as file:
        return file.read(len(PARQUET_START)) == PARQUET_START


def _tar_sizes(path: Path) -> Iterator[int]:
    """The sizes of the pieces that a compressed tar archive unpacks to. A plain one gives none."""
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    # A plain tar begins with a file's name, which may be any letters.
    if head[257:262] != b"ustar":
        for start in filter(head.startswith, _STARTS):
            yield from stream_sizes(_STREAMS[_STARTS[start]](path))


def _only_file(entries: Iterable[str]) -> str:
    """The name of an archive's only file, ignoring what macOS adds: __MACOSX and dot files."""
    names = [
        name
        for name in entries
        if "__MACOSX" not in name.split("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if not names:
        raise Refused("the archive is empty.")
    if len(names) > 1:
        raise OtherFormat(
            f"the archive holds {joined([*map(quoted, names)], 'files')}. Unpack it and name the "
            "table's file.",
            code="ambiguous",
        )
    return names[0]
