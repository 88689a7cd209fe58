"""Tells the user's files and modules from those of Python, the libraries and evalreport."""

import os
import sysconfig
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path

# The packages that every fit uses. They open files only for their callers, and cache none.
COMMON = {"evalreport", "sklearn", "imblearn", "numpy", "scipy", "pandas", "joblib"}
# The module of a script or a notebook, which no other process can import.
MAIN = "__main__"
_INSTALLED = {"site-packages", "dist-packages"}
_SYSTEM = tuple(
    os.path.join(folder, "")
    for folder in ("/proc", "/sys", sysconfig.get_path("stdlib"), Path(__file__).parent.parent)
)


@lru_cache(maxsize=4096)
def is_system(path: str) -> bool:
    """Whether a path needs no tracing: it is Python's, a library's, evalreport's or scratch."""
    parts = path.split(os.sep)
    is_scratch = "__pycache__" in parts or "joblib_memmapping_folder_" in path
    return path.startswith(_SYSTEM) or is_scratch or not _INSTALLED.isdisjoint(parts)


def is_installed(place: Path) -> bool:
    """Whether a file or folder lies where pip installs libraries."""
    return not _INSTALLED.isdisjoint(place.parts)


def is_users(module: str, places: Iterable[str]) -> bool:
    """Whether a module that lies in these files or folders is the user's own code."""
    return top_level(module) not in COMMON and not any(map(is_system, places))


def is_users_source(module: str, file: str) -> bool:
    """Whether a module is the user's own and written in Python, so that it can be traced."""
    # Code that was typed at a prompt comes from a file such as "<stdin>".
    is_typed = module == MAIN and file.startswith("<")
    return is_typed or (file.endswith(".py") and is_users(module, [file]))


def places_of(spec: ModuleSpec) -> list[str]:
    """A package's folders, or a module's file."""
    return [*(spec.submodule_search_locations or filter(None, [spec.origin]))]


@cache
def top_level(module: str) -> str:
    """The first part of a dotted name. Cached, since every fit calls it for every module."""
    return module.partition(".")[0]
