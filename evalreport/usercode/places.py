"""Tells the user's files and folders from those of Python, the libraries and evalreport."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


class _StudyFolder(str):
    """An entry of `sys.path` that is there for one study. It is pickled as plain text."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@contextmanager
def searching_first(folders: Iterable[Path]) -> Iterator[None]:
    """Puts a study's folders at the head of `sys.path` for the block, whose own changes stay."""
    original, added = sys.path, [*map(_StudyFolder, folders)]
    # A new list: another thread may be searching the old one, and would skip a folder if it shrank.
    sys.path = [*added, *original]
    try:
        yield
    finally:
        original[:] = [entry for entry in sys.path if all(entry is not a for a in added)]
        sys.path = original


def path_without_studies() -> list[str]:
    """`sys.path`, less the folders that any thread has put there for a study."""
    return [entry for entry in sys.path if not isinstance(entry, _StudyFolder)]
