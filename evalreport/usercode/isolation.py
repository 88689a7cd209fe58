"""Keeps each study's modules and `sys.path` apart from other studies' and from the caller's."""

import os
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from inspect import getattr_static
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from evalreport.core import internals
from evalreport.usercode.places import is_system, is_users, places_of, top_level
from evalreport.usercode.remembered import forget_edited, is_traced, traces_of, untrace

Places = list[str]
# The modules that were left imported for the caller, each with its study's folder.
_left: dict[str, tuple[ModuleType, Path]] = {}


class _StudyFolder(str):
    """An entry of `sys.path` that is there for one study. It is pickled as plain text."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def path_without_studies() -> list[str]:
    """`sys.path`, less the folders that any thread has put there for a study."""
    return [entry for entry in sys.path if not isinstance(entry, _StudyFolder)]


@dataclass
class StudyPath:
    """The folders that a study and its code have put `before` and `after` those of `sys.path`."""

    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def extend(self, before: Iterable[str], after: Iterable[str] = ()) -> None:
        self.before = [*dict.fromkeys([*self.before, *before])]
        self.after = [*dict.fromkeys([*self.after, *after])]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Puts the folders on `sys.path` for the block, and takes over any that the block adds."""
        original = sys.path
        # A new list: another thread may be searching the old one, and would skip an entry.
        sys.path = [*map(_StudyFolder, self.before), *original, *map(_StudyFolder, self.after)]
        try:
            yield
        finally:
            old = {*map(id, original)}
            head = [*takewhile(lambda entry: id(entry) not in old, sys.path)]
            tail = [entry for entry in sys.path[len(head) :] if id(entry) not in old]
            (self.before, first), (self.after, last) = _divided(head), _divided(tail)
            original[:] = [*first, *original, *last]
            sys.path = original


def _divided(entries: Sequence[object]) -> tuple[list[str], list[str]]:
    """Divides entries of `sys.path` into a study's and libraries'. A library adds its own once."""
    # Python ignores any other entry, such as a Path.
    texts = [entry for entry in entries if isinstance(entry, str)]
    libraries = [text for text in texts if type(text) is str and is_system(os.path.abspath(text))]
    return [str(text) for text in texts if text not in libraries], libraries


class Isolation:
    """The modules that one build has imported in this process, from a study's `folders`."""

    def __init__(self, folders: Sequence[Path], path: StudyPath) -> None:
        self.folders, self.path = folders, path
        self._modules: dict[str, ModuleType] = {}
        forget_edited()
        self._foreign = self._find_foreign()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Lets the block import the study's modules, and no other study's."""
        internals.leave_joblib_workers(self)
        self.path.extend(map(str, self.folders))
        hidden = {name: sys.modules.pop(name) for name in self._foreign if name in sys.modules}
        sys.modules.update(self._modules)
        before = [*sys.modules]
        imported: dict[str, Places] = {}
        try:
            with self.path.in_use():
                try:
                    yield
                finally:
                    # Now, since a namespace package's places follow the path.
                    names = _imported_since(before)
                    imported = {top: _places(top) for top in {*map(top_level, names)}}
        finally:
            private = {top for top, places in imported.items() if self._owns(top, places)}
            private |= {*map(top_level, self._modules)}
            for name in _imported_since(before) | (sys.modules.keys() & self._modules.keys()):
                if top_level(name) in private:
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.update(hidden)

    def stay_imported(self) -> None:
        """Leaves the study's modules imported. They replace another study's, not the caller's."""
        foreign = {*map(top_level, self._foreign)}
        replaced = {top for top in foreign & self._modules.keys() if _left_by(top)}
        for name in [name for name in [*sys.modules] if top_level(name) in replaced]:
            del sys.modules[name]
        callers = foreign - replaced
        for name, module in self._modules.items():
            untrace(module)
            if top_level(name) not in callers and sys.modules.setdefault(name, module) is module:
                _left[name] = module, self.folders[0]

    def _owns(self, module: str, places: Places) -> bool:
        """Whether a newly imported top-level module must be kept from other studies."""
        if module in self._foreign or any(Path(p).parent in self.folders for p in places):
            return True
        if not _can_be_isolated(module, places):
            return False
        # If this module added to the path, it must run again to do so for the next study.
        path_was_changed = {*self.path.before, *self.path.after} - {*map(str, self.folders)}
        if path_was_changed and is_traced(sys.modules.get(module)):
            return True
        finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
        return spec is None or places_of(spec) != places

    def _find_foreign(self) -> list[str]:
        """The imported modules that would shadow the study's: namesakes, and old versions."""
        names = [*sys.modules]
        tops = {*map(top_level, names)}
        users = {top for top in tops if _can_be_isolated(top, _places(top))}
        in_study = {
            top for top in users if self._is_beside(top) or _left_by(top) == self.folders[0]
        }
        foreign = {top for top in users - in_study if _left_by(top) or self._has_namesake(top)}
        # Any of the study's modules may hold objects of the edited one.
        if in_study and any(_is_edited(name) for name in names if top_level(name) in in_study):
            foreign |= in_study
        return [name for name in names if top_level(name) in foreign] if foreign else []

    def _is_beside(self, module: str) -> bool:
        folders = {os.path.realpath(folder) for folder in self.folders}
        return any(os.path.realpath(Path(place).parent) in folders for place in _places(module))

    def _has_namesake(self, module: str) -> bool:
        spec = PathFinder.find_spec(module, [*map(str, self.folders)])
        # A mere folder of that name is a package only if nothing else is.
        is_namespace = getattr_static(sys.modules.get(module), "__file__", None) is None
        return spec is not None and (spec.origin is not None or is_namespace)


def _imported_since(before: list[str]) -> set[str]:
    """The names that `sys.modules` has gained. Mostly none, which comparing lists shows fastest."""
    now = [*sys.modules]
    return set() if now == before else set(now).difference(before)


def _left_by(module: str) -> Path | None:
    """The folder of the study that left this module imported, if one did."""
    left, folder = _left.get(module, (None, None))
    return folder if left is sys.modules.get(module) else None


def _is_edited(module: str) -> bool:
    """Whether an imported module is older than its files, as far as anything shows."""
    if _left_by(module):
        return any(trace.changed() for trace in traces_of([module]))
    source, bytecode = (
        getattr_static(sys.modules.get(module), name, None) for name in ("__file__", "__cached__")
    )
    if not (source and os.path.isfile(source)):
        return False
    now = os.stat(source)
    if sys.dont_write_bytecode or not (bytecode and os.path.isfile(bytecode)):
        return bool(now.st_mtime > sys.modules["evalreport"]._IMPORTED_AT)
    # A .pyc file's header has its source's time and size, unless flags say that it has a hash.
    flags, *compiled_from = struct.unpack_from("<4xIII", Path(bytecode).read_bytes().ljust(16))
    return not flags and compiled_from != [int(now.st_mtime), now.st_size]


def _places(module: str) -> Places:
    spec = getattr_static(sys.modules.get(module), "__spec__", None)
    return places_of(spec) if isinstance(spec, ModuleSpec) else []


def _can_be_isolated(module: str, places: Places) -> bool:
    """Whether a top-level module is the user's, and has files to be imported from again."""
    has_files = bool(places) and all(map(os.path.isabs, places))
    return has_files and not module.startswith("__") and is_users(module, places)
