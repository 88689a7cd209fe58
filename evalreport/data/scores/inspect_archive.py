"""Opens Inspect's .eval logs: zip archives with a header, and a JSON member for each sample."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalreport.core.errors import Refused
from evalreport.data.io.unpacking import Allowance, member_sizes, open_member

_HEADER, _START = "header.json", "_journal/start.json"
_SAVE_SCORES = "Save its samples' ids and scores as a CSV file, and name that."


def members(path: Path) -> Iterator[Any]:
    """The log's header, and then its samples, one at a time since transcripts are large."""
    with zipfile.ZipFile(path) as archive:
        # A sample that was tried again is written again under its name, and the last one counts.
        entries = {entry.filename: entry for entry in archive.infolist()}
        Allowance().spend(member_sizes(archive, entries.values()), _SAVE_SCORES)
        if _HEADER in entries:
            yield _member(archive, entries[_HEADER])
        elif _START in entries:
            yield {**_member(archive, entries[_START]), "status": "started"}
        else:
            raise Refused(f"the archive has no {_HEADER}, as every log of Inspect has.")
        for name, entry in entries.items():
            if name.startswith("samples/") and name.endswith(".json"):
                yield _member(archive, entry)


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    with open_member(archive, entry) as member:
        content = member.read()
    if zlib.crc32(content) != entry.CRC:
        raise Refused(f"{entry.filename} is damaged.", code="unreadable")
    return json.loads(content)
