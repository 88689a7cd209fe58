"""Follows a study's code through its imports, without running it, to see what it depends on."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from evalreport.core.hashing import digest
from evalreport.usercode.code import Code, top_levels
from evalreport.usercode.places import is_installed, places_of
from evalreport.usercode.source import ModuleSource, scan
from evalreport.usercode.trace import Read, Trace

_SUFFIXES = (".py", ".so", ".pyd")
_VERSIONED_ELSEWHERE = {*sys.stdlib_module_names, "evalreport"}


@dataclass(frozen=True, eq=False)
class Imports:
    """What some code imports: the user's `sources`, by path, and installed `libraries`.

    `modules` has every top-level name, found or not, and `roots` the folder of each user module.
    `trace` has the sources' stamps, to detect edits. `complete` is False if the code touches
    sys.path or could not be read.
    """

    sources: Mapping[str, bytes] = field(default_factory=dict)
    scanned: Mapping[Path, ModuleSource] = field(default_factory=dict)
    libraries: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    roots: Mapping[str, Path] = field(default_factory=dict)
    trace: Trace = field(default_factory=Trace)
    complete: bool = True

    @cached_property
    def hash(self) -> str:
        files = sorted(self.sources.items())
        return digest([(name, digest(text.replace(b"\r\n", b"\n"))) for name, text in files])


def follow_imports(code: Code, names: Iterable[str]) -> Imports:
    """All that these classes and functions may import. Within a build, a file is read once."""
    return follow_modules(code, top_levels(names))


@lru_cache(maxsize=1024)
def follow_modules(code: Code, modules: frozenset[str]) -> Imports:
    """All that these top-level modules may import, directly or not."""
    followed: dict[str, Imports] = {}
    pending = set(modules)
    while pending:
        name = pending.pop()
        followed[name] = _module(code, name)
        pending |= followed[name].modules - followed.keys()
    parts = followed.values()
    return Imports(
        sources={path: text for part in parts for path, text in part.sources.items()},
        scanned={file: source for part in parts for file, source in part.scanned.items()},
        libraries=frozenset(name for part in parts for name in part.libraries),
        modules=frozenset(followed),
        roots={name: root for part in parts for name, root in part.roots.items()},
        trace=Trace({read: stamp for part in parts for read, stamp in part.trace.reads.items()}),
        complete=all(part.complete for part in parts),
    )


@lru_cache(maxsize=4096)
def _module(code: Code, name: str) -> Imports:
    """A top-level module or a whole package, and the top-level names that it imports."""
    try:
        places = module_places(code, name)
        beside = any(place.parent == code.folder for place in places)
        if not places or (not beside and name in _VERSIONED_ELSEWHERE):
            return Imports()
        if not beside and all(map(is_installed, places)):
            return Imports(libraries=frozenset([name]))
        sources, scanned, trace = {}, {}, Trace()
        for place in places:
            for file in code_files(place):
                read = Read("source", os.path.abspath(file))
                trace.reads[read] = read.stamp()
                text = sources[file.relative_to(place.parent).as_posix()] = file.read_bytes()
                scanned[file] = scan(text)
    except Exception:
        # The real import reports the error later.
        return Imports(complete=False)
    return Imports(
        sources=sources,
        scanned=scanned,
        modules=frozenset(name for source in scanned.values() for name in source.imports),
        roots={name: places[0].parent},
        trace=trace,
        complete=not any(source.changes_path for source in scanned.values()),
    )


def module_places(code: Code, name: str) -> list[Path]:
    """A top-level module's file or a package's folders, if it can be found."""
    spec = code.locate(name)
    return [*map(Path, places_of(spec))] if spec else []


def code_files(place: Path) -> Iterator[Path]:
    """A module's file, or the source and compiled files of a package at any depth."""
    if not place.is_dir():
        yield place
        return
    for entry in sorted(place.iterdir()):
        if entry.is_dir() and entry.name.isidentifier() and entry.name != "__pycache__":
            yield from code_files(entry)
        elif entry.suffix in _SUFFIXES and entry.name[0] != ".":
            yield entry
