"""Tells from the call stack whose code is acting: the user's, a library's, Python's or ours."""

import inspect
import sys
import threading
from collections.abc import Iterator
from types import CodeType

from evalreport.usercode.places import is_users_source, top_level
from evalreport.usercode.remembered import is_traced

# The tracer's own modules, whose frames are skipped in looking for a caller.
_TRACER = {__name__, "evalreport.usercode.tracing"}
# Once a library such as Dask has imported these backports, they do importlib.metadata's work.
_PYTHON = {*sys.stdlib_module_names, "importlib_metadata", "zipp"}
# Standard modules and functions whose file access is internal, and is not traced.
_BOOKKEEPING = {
    *("ctypes.util", "gettext", "inspect", "linecache", "mimetypes", "platform", "sysconfig"),
    *("tempfile", "_fill_cache", "realpath", "which"),
    # importlib.metadata's scan of sys.path. The files that it then opens are traced.
    *("children", "mtime"),
}

# Per-thread flags: `has_block` inside `tracing()`, and `noting` while a trace handler runs.
this_thread = threading.local()


def frames() -> Iterator[tuple[str, CodeType]]:
    """Yields (module name, code) for each frame, innermost first, up to the first of evalreport."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        if (module := str(frame.f_globals.get("__name__"))) not in _TRACER:
            yield module, frame.f_code
            if top_level(module) == "evalreport":
                return


def callers() -> list[str] | None:
    """The packages on the call stack, innermost first. None if the call is not to be traced."""
    packages: list[str] = []
    for module, code in frames():
        if top_level(module) == "evalreport":
            return packages if packages and not _is_main_thread_outside_block() else None
        if top_level(module) not in _PYTHON or is_traced(sys.modules.get(module)):
            packages.append(top_level(module))
        elif not packages and {module, code.co_name} & _BOOKKEEPING:
            return None
    return packages


def _is_main_thread_outside_block() -> bool:
    """Whether this is the main thread outside `tracing()`, as when it stores another's results."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and not getattr(this_thread, "has_block", False)


def is_called_by_user() -> bool:
    """Whether the innermost running function is in the user's own source."""
    module, code = next(frames())
    return is_users_source(module, code.co_filename)


def file_being_imported() -> str:
    """The file of the innermost module that is being imported, if any is."""
    return next((code.co_filename for _, code in frames() if code.co_name == "<module>"), "")
