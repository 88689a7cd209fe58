"""Opens a data file, unpacking it as its suffix says."""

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

from evalreport.data.io.table import OtherFormat
from evalreport.errors import Refused
from evalreport.results.wording import joined, quoted

_STREAMS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name of the file inside, and its content."""
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    last = path.suffix.lower()
    with ExitStack() as stack:
        file: Any
        if last == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            name = _only(entry for entry in archive.namelist() if not entry.endswith("/"))
            file = archive.open(name)
        elif last in (".tar", ".tgz") or (suffixes[:1] == [".tar"] and last in _STREAMS):
            tape = stack.enter_context(tarfile.open(path))
            name = _only(entry.name for entry in tape if entry.isfile())
            file = tape.extractfile(name)
        # By custom, .parquet.gz names the compression inside the file.
        elif last in _STREAMS and suffixes[0] not in (".parquet", ".pq"):
            name, file = path.stem, _STREAMS[last](path)
        else:
            name, file = path.name, path.open("rb")
        yield PurePosixPath(name).name, stack.enter_context(file)


def _only(entries: Iterable[str]) -> str:
    """An archive's one file. macOS adds others, under __MACOSX or with a dot in front."""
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
