"""Opens Inspect's .eval logs: zip archives with a header, and a JSON member for each sample."""

import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from evalreport.errors import Refused

_HEADER, _START = "header.json", "_journal/start.json"
_ZSTANDARD = 93
# A member's own header, which ends with the lengths of its name and of its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")


def members(path: Path) -> Iterator[Any]:
    """The log's header, and then its samples, one at a time since transcripts are large."""
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        # A sample that was tried again is written again under its name, and the last one counts.
        entries = {entry.filename: entry for entry in archive.infolist()}
        if _HEADER in entries:
            yield _member(file, archive, entries[_HEADER])
        elif _START in entries:
            yield {**_member(file, archive, entries[_START]), "status": "started"}
        else:
            raise Refused(f"the archive has no {_HEADER}, as every log of Inspect has.")
        for name, entry in entries.items():
            if name.startswith("samples/") and name.endswith(".json"):
                yield _member(file, archive, entry)


def _member(file: IO[bytes], archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    if entry.compress_type != _ZSTANDARD:
        return json.loads(archive.read(entry))
    # Python's zipfile unpacks Zstandard only from 3.14 on.
    file.seek(entry.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
    packed = pa.py_buffer(file.read(entry.compress_size))
    content = pa.input_stream(packed, compression="zstd").read()
    if zlib.crc32(content) != entry.CRC:
        raise Refused(f"{entry.filename} is damaged.", code="unreadable")
    return json.loads(content)
