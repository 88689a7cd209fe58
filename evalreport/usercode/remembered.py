"""The traces of imported modules: what each has read since it was imported.

A module may cache a file's content and never open it again. So each top-level module has its own
trace, which lives as long as the module and applies to all code that uses it.
"""

import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from types import ModuleType
from weakref import WeakKeyDictionary, WeakSet

from evalreport.usercode.places import COMMON, MAIN, is_users_source, top_level
from evalreport.usercode.trace import ALL, Trace

_remembered: WeakKeyDictionary[ModuleType, Trace] = WeakKeyDictionary()
# The user's modules that were traced from their first line.
_traced: WeakSet[ModuleType] = WeakSet()


def add_remembered(trace: Trace) -> None:
    """Adds all that the trace's modules, and those that they import, have read so far."""
    files = {read: stamp for read, stamp in [*trace.reads.items()] if read.kind != "source"}
    pending = set(trace.modules)
    while pending:
        known = set(trace.modules)
        for remembered in traces_of(pending):
            trace.add(remembered)
        pending = trace.modules - known
    users = set()
    for name, module in _imported_from(trace.modules - COMMON):
        if is_users_source(name, _file_of(module)):
            users.add(top_level(name))
            if module not in _traced:
                trace.obstacle = (
                    f"{name} was imported before the build, which cannot see what it read"
                )
    # A user's module may cache data that other code read, so add these reads to its trace.
    for remembered in traces_of(users):
        remembered.add(replace(trace, reads=files, modules=set(), obstacle=None))


def _imported_from(packages: set[str]) -> list[tuple[str, ModuleType]]:
    """The imported modules of these top-level packages, with their names."""
    if not packages:
        return []
    return [item for item in sys.modules.copy().items() if top_level(item[0]) in packages]


def forget_edited() -> None:
    """Removes user modules from sys.modules if they, or what they read or import, have changed."""
    traced = {*map(id, _traced)}
    if traced.isdisjoint(map(id, sys.modules.values())):
        return
    loaded = [name for name, module in sys.modules.copy().items() if id(module) in traced]
    traces = {top: trace for top in {*map(top_level, loaded)} for trace in traces_of([top])}
    edited = {top for top, trace in traces.items() if _is_outdated(trace)}
    while more := {top for top, trace in traces.items() if trace.modules & edited} - edited:
        edited |= more
    for name in {*edited, *(name for name in loaded if top_level(name) in edited)}:
        sys.modules.pop(name, None)


def _is_outdated(trace: Trace) -> bool:
    return bool(trace.changed() or trace.contacts) or any(
        name == ALL or os.environ.get(name) != value for _, name, value in [*trace.variables]
    )


def register_traced(name: str) -> None:
    """Notes that a module is being imported under tracing, so that none of its reads is missed."""
    module = sys.modules.get(name)
    if isinstance(module, ModuleType):
        _traced.add(module)


def untrace(module: ModuleType) -> None:
    """Stops trusting a module's trace, since evalreport's caller may now use it untraced."""
    if is_traced(module):
        _traced.discard(module)


def is_traced(module: object) -> bool:
    """Whether a module is the user's, and was traced from its first line."""
    return issubclass(type(module), ModuleType) and module in _traced


def _file_of(module: object) -> str:
    return str(inspect.getattr_static(module, "__file__", ""))


def traces_of(packages: Iterable[str]) -> list[Trace]:
    """The lasting trace of each of these top-level modules that is imported and not COMMON.

    Nor has a script or notebook one, since its code travels without it.
    """
    modules = [sys.modules.get(name) for name in set(packages) - COMMON - {MAIN}]
    return [_remembered.setdefault(m, Trace()) for m in modules if isinstance(m, ModuleType)]
