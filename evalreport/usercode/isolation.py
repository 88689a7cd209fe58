"""Keeps each study's modules and import path apart from other studies' and from the caller's."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from inspect import getattr_static
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from evalreport import internals
from evalreport.usercode.places import is_system
from evalreport.usercode.remembered import COMMON, forget_edited, is_traced, top_level, untrace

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
        """Puts them on `sys.path` for the block, and takes over any that the block adds."""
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
    """A study's entries, and those inside libraries, which are imported once and so keep theirs."""
    # Python ignores any other entry, such as a Path.
    texts = [entry for entry in entries if isinstance(entry, str)]
    libraries = [text for text in texts if type(text) is str and is_system(os.path.abspath(text))]
    return [str(text) for text in texts if text not in libraries], libraries


class Isolation:
    """What one build of the study in these `folders` has imported in this process."""

    def __init__(self, folders: Sequence[Path], path: StudyPath) -> None:
        self.folders, self.path = folders, path
        self._modules: dict[str, ModuleType] = {}
        forget_edited()
        self._foreign = [name for name in [*sys.modules] if self._is_foreign(top_level(name))]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Lets the block import the study's modules, and no other study's."""
        internals.leave_joblib_workers(unless_of=self)
        self.path.extend(map(str, self.folders))
        hidden = {name: sys.modules.pop(name) for name in self._foreign if name in sys.modules}
        before = set(sys.modules) - set(self._modules)
        sys.modules.update(self._modules)
        imported: dict[str, Places] = {}
        try:
            with self.path.in_use():
                try:
                    yield
                finally:
                    # Now, since a namespace package's places follow the path.
                    names = sys.modules.keys() - before - self._modules.keys()
                    imported = {top: _places(top) for top in {*map(top_level, names)}}
        finally:
            own = {top for top, places in imported.items() if self._owns(top, places)}
            own |= {*map(top_level, self._modules)}
            for name in sys.modules.keys() - before:
                if top_level(name) in own:
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.update(hidden)

    def stay_imported(self) -> None:
        """Leaves the modules imported, in place of any other study's but not of the caller's."""
        replaced = {top for top in map(top_level, self._modules) if self._is_other_studys(top)}
        for name in [name for name in [*sys.modules] if top_level(name) in replaced]:
            del sys.modules[name]
        callers = {*map(top_level, self._foreign)} - replaced
        for name, module in self._modules.items():
            untrace(module)
            if top_level(name) not in callers and sys.modules.setdefault(name, module) is module:
                _left[name] = module, self.folders[0]

    def _owns(self, module: str, places: Places) -> bool:
        """Whether a newly imported top-level module must be kept from other studies."""
        if any(Path(place).parent in self.folders for place in places):
            return True
        if not _is_users(module, places):
            return False
        # It may be what added to the path, and then must do so again for the next study.
        path_was_changed = {*self.path.before, *self.path.after} - {*map(str, self.folders)}
        if path_was_changed and is_traced(sys.modules.get(module)):
            return True
        finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
        return spec is None or places_of(spec) != places

    def _is_foreign(self, module: str) -> bool:
        """Whether an imported top-level module would stand in for one of the study's."""
        if self._is_other_studys(module):
            return True
        if not _is_users(module, places := _places(module)):
            return False
        spec = PathFinder.find_spec(module, [*map(str, self.folders)])
        # A mere folder of that name is a package only if nothing else is.
        if spec is None or (spec.origin is None and not all(map(os.path.isdir, places))):
            return False
        folders = {os.path.realpath(folder) for folder in self.folders}
        return folders.isdisjoint(os.path.realpath(Path(place).parent) for place in places)

    def _is_other_studys(self, module: str) -> bool:
        left, folder = _left.get(module, (None, self.folders[0]))
        return left is sys.modules.get(module) and folder != self.folders[0]


def places_of(spec: ModuleSpec) -> Places:
    """A package's folders, or a module's file."""
    return [*(spec.submodule_search_locations or filter(None, [spec.origin]))]


def _places(module: str) -> Places:
    spec = getattr_static(sys.modules.get(module), "__spec__", None)
    return places_of(spec) if isinstance(spec, ModuleSpec) else []


def _is_users(module: str, places: Places) -> bool:
    if module in COMMON or module.startswith("__"):
        return False
    return bool(places) and all(os.path.isabs(p) and not is_system(p) for p in places)
