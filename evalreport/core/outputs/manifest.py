"""A hidden file of hashes, beside outputs whose formats have no room for a stamp."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from evalreport.core.hashing import sha256

PREFIX = ".evalreport-"
_LINE = re.compile(rb"^([0-9a-f]{64}) (.+?)(?:\t([0-9a-f]+))?\r?$", re.MULTILINE)
# {file name: {SHA-256 of the content written: the `Manifest.origin` that wrote it}}
Entries = dict[str, dict[str, str]]


@dataclass
class Manifest:
    """The files that one `writer` has put in a folder. With no `name`, it is only in memory.

    `origin` tells two studies of one name apart. Anyone can write a manifest, so it says what may
    be replaced, and never what may be trusted.
    """

    name: str | None
    writer: str
    origin: str = ""
    takes_empty: bool = False
    entries: Entries = field(default_factory=dict)

    def lists(self, file: Path) -> bool:
        """Whether the manifest lists this file with its current hash, so that it is unedited."""
        if file.is_symlink() or not file.is_file():
            return False
        if self.takes_empty and not file.stat().st_size:
            return True
        hashes = self.entries.get(file.name)
        # Git may check text out with CRLF.
        return hashes is not None and (
            sha256(file) in hashes or sha256(file.read_bytes().replace(b"\r\n", b"\n")) in hashes
        )

    def text(self) -> bytes:
        lines = (
            f"{sha} {name}\t{origin}".removesuffix("\t")
            for name, hashes in sorted(self.entries.items())
            for sha, origin in hashes.items()
        )
        return b"".join(os.fsencode(line) + b"\n" for line in lines)


def read_entries(file: Path) -> Entries:
    """The entries of a manifest's file, or none if it is missing."""
    entries: Entries = {}
    for sha, name, origin in _LINE.findall(file.read_bytes() if file.is_file() else b""):
        entries.setdefault(os.fsdecode(name), {})[sha.decode()] = origin.decode()
    return entries
