"""Traces the files, imports, environment variables and connections that user code uses."""

import builtins
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial, wraps
from importlib.machinery import SourceFileLoader
from multiprocessing.process import BaseProcess
from pathlib import Path, PurePath
from types import CodeType
from typing import Any

from evalreport.usercode.callers import (
    callers,
    file_being_imported,
    frames,
    is_called_by_user,
    this_thread,
)
from evalreport.usercode.places import COMMON, is_system, is_users_source, top_level
from evalreport.usercode.remembered import is_traced, register_traced, traces_of
from evalreport.usercode.source import is_too_wide, mentioned_files, named_places, scan
from evalreport.usercode.trace import ABSENT, ALL, Contact, Kind, Read, Trace, Variable

_MACHINE = (
    *("/etc/", "/lib", "/usr/", sys.prefix, sys.base_prefix),
    *(os.path.expanduser(os.path.join("~", start)) for start in (".", "Library", "AppData")),
)
# Modules that read the environment for their callers, and their functions that do not.
_LOOKUPS = {"os", "posixpath", "ntpath", "collections", "_collections_abc", "string", "copy"}
_OWN_LOOKUPS = {"expanduser", "get_exec_path"}
# These start processes, connect and read the environment only to spread work or count cores.
_PLUMBING = {
    *("joblib", "loky", "threadpoolctl", "distributed", "tornado"),
    *("platform", "ctypes", "uuid", "cpuinfo"),
}
_CONNECTING = ("socket.connect", "socket.sendto", "socket.getaddrinfo")
_STARTING = (
    *("subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"),
    "os.startfile",
)
# From Python 3.12 on Windows these are C functions that never call os.stat. Nor then does pathlib.
_PATH_TESTS = ("exists", "lexists", "isfile", "isdir", "islink")

# These never import a user's module. scikit-learn reads each of its inputs through the last.
_OF_EVERY_FIT = {*COMMON, "narwhals"}

# The active `tracing()` blocks, innermost last: (trace, unowned trace, working folder).
_blocks: list[tuple[Trace, Trace, str]] = []
_temporary: set[str] = set()


@contextmanager
def tracing(trace: Trace, unowned: Trace | None = None) -> Iterator[None]:
    """Adds to `trace` what the block uses, on any thread.

    `unowned` also gets each access for which no module on the call stack has a trace of its own.
    """
    _install_audit_hook()
    with ExitStack() as stack:
        if not _blocks:
            for owner, name, stand_in in _patches():
                stack.callback(_restore, owner, name, stand_in, getattr(owner, name))
                setattr(owner, name, stand_in)
        _blocks.append((trace, unowned or trace, os.getcwd()))
        stack.callback(_blocks.pop)
        stack.callback(setattr, this_thread, "has_block", getattr(this_thread, "has_block", False))
        this_thread.has_block = True
        yield


def _restore(owner: object, name: str, stand_in: object, original: object) -> None:
    # If a library has since wrapped our wrapper, leave both: ours is inert outside a block.
    if getattr(owner, name) is stand_in:
        setattr(owner, name, original)


def _is_setting_up(path: str) -> bool:
    """Whether this is a library probing system paths, say for fonts, while it is imported."""
    if not path.startswith(_MACHINE) or Path(path).is_relative_to(_blocks[-1][2]):
        return False
    return is_system(file_being_imported())


def _traces(packages: Iterable[str]) -> list[Trace]:
    """The traces in which to record an access: the active block's, and each of these packages'."""
    trace, unowned, _ = _blocks[-1]
    return [trace, *(traces_of(packages) or [unowned])]


def _traced_path(given: Any) -> str | None:
    """Normalises a path for a trace. Returns None for system and temporary paths."""
    path = os.fsdecode(given)
    # With "..", resolve symbolic links, since they change where it leads.
    whole = os.path.realpath(path) if os.pardir in path.split(os.sep) else os.path.abspath(path)
    if is_system(whole) or _is_setting_up(whole):
        return None
    if _is_temporary(whole):
        return None
    from_here = not os.path.isabs(path) and os.getcwd() == _blocks[-1][2]
    return os.path.relpath(whole) if from_here else whole


def _is_temporary(path: str) -> bool:
    """Whether traced code made this absolute path, or a folder around it, with `tempfile`."""
    while path not in _temporary:
        parent = os.path.dirname(path)
        if parent == path:
            return False
        path = parent
    return True


def _on_read(kind: Kind, given: Any) -> None:
    if (path := _traced_path(given)) and (packages := callers()) is not None:
        traces, read = _traces(packages), Read(kind, path)
        if all(read in trace.reads for trace in traces):
            return
        if not any(path in (t.written if kind == "existence" else t.made) for t in traces):
            stamp = read.stamp()
            for trace in traces:
                trace.reads.setdefault(read, stamp)


def _on_write(given: Any, *, whole: bool = False) -> None:
    if (path := _traced_path(given)) and (packages := callers()) is not None:
        # A new name changes its folder's listing.
        adds = whole or not os.path.lexists(path)
        for trace in _traces(packages):
            trace.written.add(path)
            if adds:
                trace.written.add(os.path.dirname(path) or os.curdir)
            if whole:
                trace.made.add(path)


def _on_open(path: Any, mode: object, flags: int) -> None:
    if flags & os.O_EXCL:
        _on_read("existence", path)
        if not os.path.lexists(path):
            _on_write(path, whole=True)
        return
    if not flags & (os.O_TRUNC | os.O_WRONLY):
        _on_read("content", path)
        _on_settings(path)
    if flags & (os.O_WRONLY | os.O_RDWR):
        _on_write(path, whole=bool(flags & os.O_TRUNC))


def _on_settings(given: Any) -> None:
    """Records the files that a config file names, since untraced C code may open them."""
    path = _traced_path(given)
    # A module's own strings are known from its source.
    if path and not path.endswith(".py") and os.path.isfile(path) and callers():
        folders = {os.path.dirname(path), "", *sys.path[:1]}
        for name in mentioned_files(os.path.abspath(path), Read("content", path).stamp()):
            places = (os.path.join(folder, os.path.expanduser(name)) for folder in folders)
            for place in filter(os.path.isfile, places):
                if not os.path.samefile(place, path):
                    _on_read("named", place)


def _on_rename(source: Any, target: Any, *_: object) -> None:
    _on_read("content", source)
    _on_write(source)
    _on_write(target, whole=True)


def _on_database(name: Any) -> None:
    from urllib.parse import unquote, urlsplit

    name = os.fsdecode(name)
    path = unquote(urlsplit(name).path) if name.startswith("file:") else name
    if path in ("", ":memory:"):
        return
    for file in (path, f"{path}-wal"):
        _on_open(file, None, os.O_RDONLY if "mode=ro" in name else os.O_RDWR)


def _on_stat(path: Any, *_: object, dir_fd: int | None = None, **__: object) -> None:
    if dir_fd is None:
        _on_read("existence", path)


def _on_module(name: str, *, unless_by: Iterable[str] = ()) -> None:
    """Notes an import, unless the importer is one of the packages in `unless_by`."""
    if (top := top_level(name)) and (packages := callers()) and packages[0] not in unless_by:
        for trace in _traces(packages):
            trace.modules.add(top)


def _on_import(name: str, globals: Any = None, *rest: Any, level: int = 0, **_: object) -> None:
    if (top := top_level(name)) in COMMON or (rest[2] if len(rest) > 2 else level):
        return
    # A library may ask how Python was started, as python-dotenv does.
    if top == "__main__" and not is_called_by_user():
        return
    # What a library's own statements import is covered by its requirements.
    by_library = isinstance(globals, dict) and is_system(str(globals.get("__file__")))
    if is_traced(sys.modules.get(top)) or not (by_library or top in sys.stdlib_module_names):
        _on_module(name, unless_by=COMMON)


def _on_import_module(name: str, package: str = "", level: int = 0) -> None:
    _on_import(package if level else name)


def _on_source(name: str, file: str) -> None:
    """Notes a module of the user's that is about to run, and the files that its strings name."""
    register_traced(name)
    source = Read("source", os.path.abspath(file))
    reads = {source: source.stamp()}
    for path in named_places(scan(Path(file).read_bytes()).strings, [Path(file).parent]):
        if (stamp := Read("named", path).stamp()) != ABSENT and (place := _traced_path(path)):
            reads[Read("named", place)] = stamp
    for trace in _traces([top_level(name), *(callers() or ())]):
        trace.add(Trace(reads))


def _on_name(path: str) -> None:
    """Records a string that C code may open as a path. Other strings may be secret, so are not."""
    if (os.path.isabs(path) or os.path.exists(path)) and "*" not in path and not is_too_wide(path):
        _on_read("named", path)


def _on_join(*parts: Any) -> None:
    if is_called_by_user():
        _on_name(os.fsdecode(os.path.join(*parts)))


def _on_path_text(path: PurePath) -> None:
    module, code = next(frame for frame in frames() if frame[1].co_name != "__fspath__")
    if top_level(module) in ("pathlib", "evalreport"):
        return
    # For a library, skip folders and system files, which are probably not the user's data.
    is_data = not os.path.isdir(path) and not str(path).startswith(_MACHINE)
    if is_users_source(module, code.co_filename) or is_data:
        _on_name(str(path))


def _on_variable(environ: object, key: str | bytes = ALL) -> None:
    module, code = next(
        (module, code)
        for module, code in frames()
        if top_level(module) not in _LOOKUPS or code.co_name in _OWN_LOOKUPS
    )
    reader = "" if is_users_source(module, code.co_filename) else top_level(module)
    if reader in COMMON or reader in _PLUMBING or (packages := callers()) is None:
        return
    name, traces = _variable_name(key), _traces(packages)
    value = os.environ.get(name)
    values = {ALL: None, **os.environ} if name == ALL else {name: value}
    for trace in traces:
        trace.variables |= {Variable(reader, *item) for item in values.items()}
    # Treat the value as a possible path, unless the code is iterating over all variables.
    if value and not reader and Variable(reader, ALL, None) not in traces[0].variables:
        folder = os.path.dirname(value)
        # Require the path or its folder to exist, since a secret key may begin with a slash.
        if os.path.exists(value) or (os.path.basename(folder) and os.path.isdir(folder)):
            _on_name(value)


def _on_assignment(environ: object, key: str | bytes, *_: object) -> None:
    for trace in _traces(callers() or ()):
        trace.assigned.add(_variable_name(key))


def _variable_name(key: str | bytes) -> str:
    """A variable's name as os.environ lists it, which on Windows is in capitals."""
    return os.environ.decodekey(os.environ.encodekey(os.fsdecode(key)))


def _on_contact(act: str, *_: object) -> None:
    """Records a network connection or a subprocess, whose results cannot be traced."""
    for module, code in frames():
        # On Windows, each event loop connects to itself.
        if top_level(module) in _PLUMBING or code.co_name.endswith("socketpair"):
            return
        if top_level(module) not in sys.stdlib_module_names:
            break
    packages, importing = (
        [name for name in callers() or () if name not in COMMON],
        file_being_imported(),
    )
    if packages and not is_system(importing) and (importing or not _blocks[-1][0].is_hashed):
        for trace in _traces(packages):
            trace.contacts.add(Contact(packages[-1], act))


_on_connection = partial(_on_contact, "opened a connection")
_on_process = partial(_on_contact, "started a process")


_EVENTS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(_CONNECTING, _on_connection),
    **dict.fromkeys(_STARTING, _on_process),
    "open": _on_open,
    "os.listdir": lambda path: _on_read("listing", path or os.curdir),
    "os.scandir": lambda path: _on_read("listing", path or os.curdir),
    "os.mkdir": lambda path, *_: _on_write(path),
    "os.remove": lambda path, *_: _on_write(path),
    "os.rmdir": lambda path, *_: _on_write(path),
    "os.rename": _on_rename,
    "ctypes.dlopen": lambda name: _on_read("content", name) if os.sep in str(name) else None,
    "pickle.find_class": lambda module, _: _on_module(module),
    "sqlite3.connect": _on_database,
    "tempfile.mkdtemp": lambda path: _temporary.add(os.path.abspath(os.fsdecode(path))),
    "tempfile.mkstemp": lambda path: _temporary.add(os.path.abspath(os.fsdecode(path))),
}


def _note(handler: Callable[..., None], *arguments: object, **options: object) -> None:
    """Calls a handler if tracing is active, without tracing the handler's own file access."""
    if _blocks and not getattr(this_thread, "noting", False):
        this_thread.noting = True
        try:
            # Tracing must never raise: the argument may be a file descriptor or invalid, or another
            # thread may have just ended the block.
            with suppress(
                TypeError, ValueError, AttributeError, OSError, IndexError, StopIteration
            ):
                handler(*arguments, **options)
        finally:
            this_thread.noting = False


@cache
def _install_audit_hook() -> None:
    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if event in _EVENTS:
            _note(_EVENTS[event], *arguments)

    sys.addaudithook(hook)


class _Noted:
    """Traces a function that has no audit event. Compares equal to it, for `os.supports_fd`."""

    def __init__(self, function: Callable[..., object], handler: Callable[..., None]) -> None:
        self.__wrapped__, self._handler, self.__name__ = function, handler, function.__name__

    def __call__(self, *arguments: object, **options: object) -> object:
        _note(self._handler, *arguments, **options)
        return self.__wrapped__(*arguments, **options)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


class _NotedImport(_Noted):
    """Traces `__import__`, which pandas and scikit-learn call hundreds of times in each fit."""

    def __call__(self, *arguments: Any, **options: Any) -> object:
        importer = arguments[1] if len(arguments) > 1 else None
        if type(importer) is dict and top_level(str(importer.get("__name__"))) in _OF_EVERY_FIT:
            return self.__wrapped__(*arguments, **options)
        _note(self._handler, *arguments, **options)
        return self.__wrapped__(*arguments, **options)


def _noted_method(method: Callable[..., Any], handler: Callable[..., None]) -> Callable[..., Any]:
    @wraps(method)
    def noted(*arguments: object, **options: object) -> object:
        _note(handler, *arguments, **options)
        return method(*arguments, **options)

    return noted


def _patches() -> Iterator[tuple[object, str, object]]:
    """Each function that tracing replaces: its owner, its name, and the wrapper."""
    functions: list[tuple[object, str, Callable[..., None]]] = [
        (os, "stat", _on_stat),
        (os, "lstat", _on_stat),
        (os, "access", _on_stat),
        *((os.path, test, _on_stat) for test in _PATH_TESTS),
        (os.path, "join", _on_join),
        # Patch what import_module calls, since modules may already have imported that function.
        (sys.modules["importlib._bootstrap"], "_gcd_import", _on_import_module),
    ]
    for owner, name, handler in functions:
        yield owner, name, _Noted(getattr(owner, name), handler)
    yield builtins, "__import__", _NotedImport(builtins.__import__, _on_import)
    methods: list[tuple[type, str, Callable[..., None]]] = [
        # Every read of os.environ or os.environb goes through the first three.
        (os._Environ, "__getitem__", _on_variable),
        (os._Environ, "__iter__", _on_variable),
        (os._Environ, "__repr__", _on_variable),
        (os._Environ, "__setitem__", _on_assignment),
        (os._Environ, "__delitem__", _on_assignment),
        (PurePath, "__str__", _on_path_text),
        (BaseProcess, "start", _on_process),
    ]
    for kind, name, handler in methods:
        yield kind, name, _noted_method(getattr(kind, name), handler)
    cached = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if not _blocks or not is_users_source(name, str(loader.path)):
            return cached(loader, name)
        _note(_on_source, name, loader.path)
        # Bypass the .pyc: it is validated by size and whole seconds, so can miss a quick edit.
        return loader.source_to_code(Path(loader.path).read_bytes(), loader.path)

    yield SourceFileLoader, "get_code", get_code
