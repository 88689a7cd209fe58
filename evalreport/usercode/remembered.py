"""What imported modules have read.

A module may remember a file, and never open it again. So each top-level module has a trace of its
own, which lives as long as the module does and counts for all code that uses it.
"""

import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from types import ModuleType
from weakref import WeakKeyDictionary, WeakSet

from evalreport.usercode.places import is_system
from evalreport.usercode.trace import ALL, Trace

# Every fit uses these. They open files for their callers, and remember none.
COMMON = {"evalreport", "sklearn", "imblearn", "numpy", "scipy", "pandas", "joblib"}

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
    for name, module in [*sys.modules.items()] if trace.modules - COMMON else ():
        if (top := top_level(name)) in trace.modules and is_users(name, _file_of(module)):
            users.add(top)
            if module not in _traced:
                trace.doubt = f"{name} was imported before the build, which cannot see what it read"
    # A module can keep what was read while none of its code was running.
    for remembered in traces_of(users):
        remembered.add(replace(trace, reads=files, modules=set(), doubt=None))


def forget_edited() -> None:
    """Has the user's modules imported anew if they, or what they read or import, have changed."""
    loaded = [name for name, module in [*sys.modules.items()] if is_traced(module)]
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


def mark_traced(name: str) -> None:
    if isinstance(module := sys.modules.get(name), ModuleType):
        _traced.add(module)


def untrace(module: ModuleType) -> None:
    """Gives a module up to the caller, whose use of it is not seen."""
    if is_traced(module):
        _traced.discard(module)


def top_level(module: str) -> str:
    return module.partition(".")[0]


def is_traced(module: object) -> bool:
    return issubclass(type(module), ModuleType) and module in _traced


def _file_of(module: object) -> str:
    return str(inspect.getattr_static(module, "__file__", ""))


def is_users(module: str, file: str) -> bool:
    return file.endswith(".py") and top_level(module) not in COMMON and not is_system(file)


def traces_of(packages: Iterable[str]) -> list[Trace]:
    modules = [sys.modules.get(name) for name in set(packages) - COMMON]
    return [_remembered.setdefault(m, Trace()) for m in modules if isinstance(m, ModuleType)]
