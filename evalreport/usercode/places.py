"""Tells the user's files from those of Python, the installed libraries and evalreport."""

import os
import sysconfig
from functools import lru_cache
from pathlib import Path

INSTALLED = {"site-packages", "dist-packages"}
_SYSTEM = tuple(
    os.path.join(folder, "")
    for folder in ("/proc", "/sys", sysconfig.get_path("stdlib"), Path(__file__).parent.parent)
)


@lru_cache(maxsize=4096)
def is_system(path: str) -> bool:
    """Whether a path is covered by the versions of Python, the libraries and evalreport."""
    parts = path.split(os.sep)
    is_scratch = "__pycache__" in parts or "joblib_memmapping_folder_" in path
    return path.startswith(_SYSTEM) or is_scratch or not INSTALLED.isdisjoint(parts)


def is_installed(place: Path) -> bool:
    return not INSTALLED.isdisjoint(place.parts)
