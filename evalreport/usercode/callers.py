"""Tells from the call stack whose code is acting: the user's, a library's, Python's or ours."""

import inspect
import sys
import threading
from collections.abc import Iterator
from types import CodeType

from evalreport.usercode.places import is_users_source, top_level
from evalreport.usercode.remembered import is_traced

# The frames of the tracer itself, which stand between an act and its author.
_TRACER = {__name__, "evalreport.usercode.tracing"}
# Once a library such as Dask has imported these backports, they do importlib.metadata's work.
_PYTHON = {*sys.stdlib_module_names, "importlib_metadata", "zipp"}
# Parts of Python that look at the disk for their own ends: modules, and then functions.
_BOOKKEEPING = {
    *("ctypes.util", "gettext", "inspect", "linecache", "mimetypes", "platform", "sysconfig"),
    *("tempfile", "_fill_cache", "realpath", "which"),
    # importlib.metadata's search of each folder on the path. What it then opens does count.
    *("children", "mtime"),
}

# The tracer's state on each thread: whether it `has_block` open, and is `noting` an act.
this_thread = threading.local()


def frames() -> Iterator[tuple[str, CodeType]]:
    """Each running function with its module's name, innermost first, as far as one of ours."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        if (module := str(frame.f_globals.get("__name__"))) not in _TRACER:
            yield module, frame.f_code
            if top_level(module) == "evalreport":
                return


def callers() -> list[str] | None:
    """The packages whose code is running, innermost first. None for our own work or Python's."""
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
    """Whether this is the build's main thread, which stores results while another one fits."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and not getattr(this_thread, "has_block", False)


def is_called_by_user() -> bool:
    """Whether the innermost running function is in the user's own source."""
    module, code = next(frames())
    return is_users_source(module, code.co_filename)


def file_being_imported() -> str:
    """The file of the innermost module that is being imported, if any is."""
    return next((code.co_filename for _, code in frames() if code.co_name == "<module>"), "")
