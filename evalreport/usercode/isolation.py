"""Keeps each study's modules apart from other studies' and from the caller's."""

import os
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from inspect import getattr_static
from pathlib import Path
from types import ModuleType

from evalreport.core import internals
from evalreport.usercode.places import is_system
from evalreport.usercode.remembered import (
    COMMON,
    forget_edited,
    is_traced,
    top_level,
    traces_of,
    untrace,
)
from evalreport.usercode.study_path import StudyPath

Places = list[str]
# The modules that were left imported for the caller, each with its study's folder.
_left: dict[str, tuple[ModuleType, Path]] = {}


class Isolation:
    """What one build of the study in these `folders` has imported in this process."""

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
        """Leaves the modules imported, in place of any left before but not of the caller's."""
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
        if not _is_users(module, places):
            return False
        # It may be what added to the path, and then must do so again for the next study.
        path_was_changed = {*self.path.before, *self.path.after} - {*map(str, self.folders)}
        if path_was_changed and is_traced(sys.modules.get(module)):
            return True
        finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
        return spec is None or places_of(spec) != places

    def _find_foreign(self) -> list[str]:
        """The imported modules that would stand in for the study's: others', and old versions."""
        names = [*sys.modules]
        users = {top for top in {*map(top_level, names)} if _is_users(top, _places(top))}
        own = {top for top in users if self._is_beside(top) or _left_by(top) == self.folders[0]}
        foreign = {top for top in users - own if _left_by(top) or self._has_namesake(top)}
        # The others may hold the edited one.
        if any(_is_edited(name) for name in names if top_level(name) in own):
            foreign |= own
        return [name for name in names if top_level(name) in foreign]

    def _is_beside(self, module: str) -> bool:
        folders = {os.path.realpath(folder) for folder in self.folders}
        return any(os.path.realpath(Path(place).parent) in folders for place in _places(module))

    def _has_namesake(self, module: str) -> bool:
        spec = PathFinder.find_spec(module, [*map(str, self.folders)])
        # A mere folder of that name is a package only if nothing else is.
        is_namespace = getattr_static(sys.modules.get(module), "__file__", None) is None
        return spec is not None and (spec.origin is not None or is_namespace)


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
    # What Python wrote on importing it has the time and size of the source, unless it is flagged.
    flags, *then = struct.unpack_from("<4xIII", Path(bytecode).read_bytes().ljust(16))
    return not flags and then != [int(now.st_mtime), now.st_size]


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
