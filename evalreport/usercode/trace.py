"""A trace: the files, modules and environment variables that some code really used as it ran."""

import fnmatch
import glob
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from evalreport.core.cache import DATABASE, DEFAULT_FOLDER
from evalreport.core.hashing import digest

ABSENT, FILE, FOLDER = "absent", "file", "folder"
# "source": a file that was run as a module. "named": a file, folder or "*" pattern that a string
# names, and that untraced C code may have read.
Kind = Literal["content", "source", "listing", "existence", "named"]
# The variable name recorded when code iterates over the whole environment.
ALL = "*"
# A named folder with more files is ignored, since a string may name it by chance.
MOST_NAMED_FILES = 1_000
_UNLISTED = {"__pycache__", DEFAULT_FOLDER}


class Read(NamedTuple):
    """One file access by traced code. The path is absolute, or from the working folder."""

    kind: Kind
    path: str

    def stamp(self) -> str:
        """A cheap fingerprint of the path's state. It may hold file times, so is no cache key."""
        if self.kind == "named" and not os.path.isfile(self.path):
            stamps = [(file, Read("content", file).stamp()) for file in self.files()]
            return digest(stamps) if stamps else ABSENT
        try:
            if self.kind == "listing":
                return digest(self.names())
            status = os.stat(self.path)
        except (OSError, ValueError):
            return ABSENT
        if stat.S_ISDIR(status.st_mode):
            return FOLDER
        if self.kind == "existence" or not stat.S_ISREG(status.st_mode):
            return FILE
        return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"

    def names(self) -> list[str]:
        """A listing's names, but for the caches that a build leaves."""
        return sorted(set(os.listdir(self.path)) - _UNLISTED)

    def files(self) -> list[str]:
        """The existing files whose content this read depends on."""
        if self.kind != "named" or os.path.isfile(self.path):
            is_read = self.kind not in ("listing", "existence") and os.path.isfile(self.path)
            return [self.path] if is_read else []
        if "*" in self.path:
            matches = glob.iglob(_pattern(self.path), recursive=True)
            paths: Iterator[str] = (path for path in matches if "__pycache__" not in path)
        else:
            paths = files_below(self.path)
        files = [*islice(filter(os.path.isfile, paths), MOST_NAMED_FILES + 1)]
        return sorted(files) if len(files) <= MOST_NAMED_FILES else []


def _pattern(path: str) -> str:
    """The path as a glob, in which only "*" is special."""
    return glob.escape(path).replace("[*]", "*")


def files_below(folder: str) -> Iterator[str]:
    """A folder's files, without hidden ones, editors' backups, and a build's site and cache."""
    for place, folders, names in os.walk(folder):
        if "index.html" in names and glob.glob("*/results.json", root_dir=place):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name not in _UNLISTED]
        for name in names:
            if not name.startswith((".", "#", DATABASE)) and not name.endswith("~"):
                yield os.path.join(place, name)


class Variable(NamedTuple):
    """A read of the environment. `reader` is the library that made it, or "" for users' code."""

    reader: str
    name: str
    value: str | None


class Contact(NamedTuple):
    """A network connection or subprocess (`act`) by a package. Its results cannot be traced."""

    package: str
    act: str


@dataclass(eq=False)
class Trace:
    """What some code used: each read with its first stamp, top-level modules, and paths written.

    `made` has the files that the code created or overwrote, and `assigned` the variables that it
    set. `obstacle` says why the trace may be incomplete, in which case nothing is cached.
    """

    reads: dict[Read, str] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    made: set[str] = field(default_factory=set)
    obstacle: str | None = None
    variables: set[Variable] = field(default_factory=set, repr=False)
    assigned: set[str] = field(default_factory=set)
    contacts: set[Contact] = field(default_factory=set)
    # Whether all that the code returns is hashed, so that its contacts do not matter.
    is_hashed: bool = False

    def add(self, other: "Trace") -> None:
        """Merges another trace into this one."""
        self.modules |= other.modules
        self.written |= other.written
        self.variables |= other.variables
        self.assigned |= other.assigned
        self.contacts |= other.contacts
        self.obstacle = self.obstacle or other.obstacle
        for read, stamp in [*other.reads.items()]:
            # For a file that the code writes, a worker that found it absent saw it first.
            if read not in self.reads or (stamp == ABSENT and read.path in self.written):
                self.reads[read] = stamp

    def opened(self, *kinds: Kind) -> frozenset[str]:
        """The absolute paths of the reads of these kinds, but for folders."""
        reads = [read for read, stamp in [*self.reads.items()] if stamp != FOLDER]
        return frozenset(os.path.abspath(read.path) for read in reads if read.kind in kinds)

    def wrote(self, read: Read) -> bool:
        """Whether the code wrote to what is read, or to any of the files that it names."""
        if read.kind != "named":
            return read.path in self.written
        whole = _pattern(os.path.abspath(read.path))
        paths = [*map(os.path.abspath, self.written)]
        return any(fnmatch.filter(paths, form) for form in (whole, os.path.join(whole, "*")))

    def changed(self) -> list[Read]:
        """The reads whose stamp is no longer what it was."""
        return [read for read, stamp in [*self.reads.items()] if read.stamp() != stamp]
