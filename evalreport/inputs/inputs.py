"""Inputs: the files, modules, environment variables and versions that some work depends on.

Some are known in advance, from the study and its modules' source. The rest are traced at run time.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import finalize

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest, sha256
from evalreport.data.io.paths import files_at, is_glob, totals_beside, would_match
from evalreport.inputs.variables import Variables
from evalreport.study.files import named_paths
from evalreport.study.includes import MergedStudy, read_joined
from evalreport.usercode.code import Code, argument_strings, code_names, from_main
from evalreport.usercode.imports import Imports, follow_modules
from evalreport.usercode.source import named_places, settings_text
from evalreport.usercode.trace import Read, Trace
from evalreport.usercode.tracing import tracing
from evalreport.usercode.versions import code_key

if TYPE_CHECKING:
    from evalreport.usercode.objects import InMemory

Stamps = dict[Read, str]
# A shorter value could occur in any text by chance, so it is not treated as a leak.
_SHORTEST_SECRET = 8


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a study depends on, or a `part` of one, such as a dataset's results or a fit.

    `modules` are the top-level modules that the study names, `arguments` the strings passed to
    them, and `paths` its files, folders and globs. `trace` collects what its code reads at run
    time. `at_start` is the environment before any of that code ran. `objects` are those that it has
    from the caller's memory.
    """

    code: Code
    modules: frozenset[str] = frozenset()
    arguments: frozenset[str] = frozenset()
    paths: Sequence[Path] = ()
    trace: Trace = field(default_factory=Trace)
    at_start: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)
    objects: Sequence["InMemory"] = ()
    _parts: list["Inputs"] = field(default_factory=list, repr=False)
    _first_listed: Stamps = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self._first_listed.update(self.listed())

    @classmethod
    def of_study(
        cls, file: Path, text: str | None = None, given: Mapping[str, "InMemory"] | None = None
    ) -> "Inputs":
        """A study's inputs as far as they are known before any code runs, even if it is invalid.

        A study that was made in Python has its `text` and its `given` objects in place of a file.
        """
        folder, joined = file.absolute().parent, MergedStudy()
        with suppress(Refused):
            read_joined(file, joined, text)
        tables = joined.tables
        objects = {**(given or {}), **from_main(code_names(tables))}
        code = Code(folder, objects=objects)
        inputs = cls(
            code,
            code.modules_of(code_names(tables)),
            frozenset(argument_strings(tables)),
            [folder / name for name in (*joined.named, *named_paths(tables))],
        )
        # The caches of imports outlive a study, and hold its code.
        finalize(inputs, objects.clear)
        # Record the files' stamps (size and times) now, so that any later edit is detected.
        inputs.reads()
        return inputs

    def part(
        self, names: Iterable[str], arguments: Iterable[str] = (), paths: Iterable[str] = ()
    ) -> "Inputs":
        """The inputs of just these classes, functions and files. `seen` includes their trace."""
        whole = [self.code.folder / path for path in paths]
        names = [*names]
        modules, objects = self.code.modules_of(names), self.code.objects_of(names)
        passed = frozenset(arguments).union(*(held.strings for held in objects))
        self._parts.append(
            Inputs(self.code, modules, passed, whole, at_start=self.at_start, objects=objects)
        )
        return self._parts[-1]

    def with_modules(self, modules: Iterable[str]) -> "Inputs":
        """These inputs, with further modules that only running the code has shown."""
        more = frozenset(modules) - self.imports.modules
        if not more:
            return self
        return replace(self, modules=self.modules | more, paths=(), _first_listed={})

    def add_file(self, path: str | Path) -> None:
        """Notes a file that is about to be read, even if it is missing."""
        read = Read("content", str(Path(path).absolute()))
        self.trace.reads.setdefault(read, read.stamp())

    @contextmanager
    def running(self) -> Iterator[None]:
        """Traces the block, and adds what `modules` have read since they were imported."""
        self.trace.modules |= self.modules
        with self.code.traced(self.trace, ()):
            yield

    def files(self) -> set[Path]:
        """Every existing file that is known by now to be read, and not merely named in code."""
        seen = self.seen()
        reads = (read for read in (*self.listed(), *seen.reads) if read.kind != "named")
        sources = self.with_modules(seen.modules).imports.trace.reads
        return {Path(os.path.abspath(file)) for read in (*reads, *sources) for file in read.files()}

    def glob_over(self, file: Path) -> Path | None:
        """The first glob in `paths` that would match this file if it existed, or None."""
        globs = (path for path in self.paths if is_glob(path))
        return next((glob for glob in globs if would_match(glob, file)), None)

    def environment(self) -> dict[str, str]:
        """Each set variable that users' code has read, itself or through a library."""
        return self.variables(self.seen()).values()

    def settings(self) -> dict[str, str]:
        """The small text files that users' code has opened, by their paths."""
        return {path: settings_text(path) for path in sorted(self.seen().opened("content"))}

    def key(self, *own_code: str) -> str | None:
        """A cache key of the inputs known in advance, and of the `own_code` packages of evalreport.

        None if a file cannot be read, an import cannot be followed, or an object has no hash.
        """
        objects = [held.hash for held in self.objects]
        if not all(objects):
            return None
        try:
            files = [_hash_path(path) for path in self.paths]
        except (OSError, ValueError, Refused):
            return None
        code = code_key(self.code, self.imports, *own_code)
        return code and digest(code, files, objects)

    def listed(self) -> Stamps:
        """The files that `paths` stand for now, missing ones too, each with its stamp."""
        reads = []
        for path in self.paths:
            with suppress(Refused, ValueError):
                reads += [Read("content", str(file)) for file in _files_for(path)]
        return {read: read.stamp() for read in reads}

    def reads(self) -> Stamps:
        """Every path that the code reads or looks for, with its stamp when it was first seen."""
        seen = self.seen()
        used = self.with_modules(seen.modules)
        # Also watch for a module that is later created in the study's folder.
        sought = [
            str(self.code.folder / pattern)
            for name in filter(str.isidentifier, used.imports.modules)
            for pattern in (f"{name}.py", f"{name}/**/*.py")
        ]
        return seen.reads | _first_stamps(self.code, sought) | used.named | used.imports.trace.reads

    def seen(self) -> Trace:
        """The trace so far of these inputs and all their parts."""
        whole = Trace()
        for trace in (self.trace, self.code.trace, *(part.seen() for part in self._parts)):
            whole.add(trace)
        return whole

    def were_edited(self) -> bool:
        """Whether the files that `paths` stand for have changed since these inputs were made."""
        return self.listed() != self._first_listed

    def changed(self) -> list[str]:
        """The files and variables that users' code read, and that are no longer as they were."""
        trace = self.seen()
        opened = (read for read in trace.changed() if read.kind in ("content", "named"))
        names = {name for reader, name, _ in trace.variables if not reader} - trace.assigned
        variables = (name for name in names if self.at_start.get(name) != os.environ.get(name))
        return [*(read.path for read in opened if not trace.wrote(read)), *sorted(variables)]

    @cached_property
    def imports(self) -> Imports:
        """The users' sources and the libraries that `modules` import, directly or not."""
        return follow_modules(self.code, self.modules)

    @cached_property
    def named(self) -> Stamps:
        """The paths that strings in the code or its arguments may name, as C code is not traced."""
        places: set[str] = set()
        for file, source in self.imports.scanned.items():
            places |= _named_in(self.code, file, source.strings)
        if self.modules - {"sklearn", "imblearn"} or self.objects:
            folders = {self.code.folder, *(file.parent for file in self.imports.scanned)}
            places |= named_places(self.arguments, folders)
        return _first_stamps(self.code, places)

    def variables(self, trace: Trace) -> Variables:
        """The environment variables that a trace of this code has read."""
        sources = self.with_modules(trace.modules).imports.scanned if trace.variables else {}
        strings = self.arguments.union(*(source.strings for source in sources.values()))
        fields = {name for source in sources.values() for name in source.fields}
        return Variables(trace, strings, fields, self.at_start)

    def quotes(self, texts: Sequence[str], trace: Trace) -> bool:
        """Whether any text contains a read variable's value, and so must not be cached."""
        values = self.variables(trace).values().values() if texts else ()
        return any(v in text for v in values if len(v) >= _SHORTEST_SECRET for text in texts)


def import_libraries(libraries: Iterable[str]) -> Trace:
    """Imports libraries under tracing, so that what they read counts for the fits that use them."""
    with tracing(trace := Trace()):
        for library in libraries:
            import_module(library)
    return trace


@lru_cache(maxsize=4096)
def _named_in(code: Code, file: Path, strings: frozenset[str]) -> set[str]:
    return named_places(strings, [code.folder, file.parent])


def _first_stamps(code: Code, places: Iterable[str]) -> Stamps:
    return {Read("named", place): _first_stamp(code, place) for place in sorted(places)}


@lru_cache(maxsize=100_000)
def _first_stamp(code: Code, place: str) -> str:
    """A path's stamp, cached for the length of a build: each build has its own `code`."""
    return Read("named", place).stamp()


def _files_for(path: Path) -> list[Path]:
    """The files of a path, folder or glob, with any results files of lm-evaluation-harness."""
    files = files_at(path)
    return [*dict.fromkeys([*files, *(totals for file in files for totals in totals_beside(file))])]


def _hash_path(path: Path) -> str:
    """Hashes a file, folder or glob. Names count too, since Parquet partition names hold data."""
    return digest([(os.path.relpath(file, path), sha256(file)) for file in _files_for(path)])
