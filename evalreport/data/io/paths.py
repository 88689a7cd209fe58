"""Expands a study's path to files. It imports no pandas, so that the cache can use it cheaply."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from evalreport.core import limits

# How lm-evaluation-harness names a file of samples.
SAMPLES_NAME = re.compile(
    r"samples_(?P<task>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl?(\.\w+)?"
)


def files_at(path: Path) -> list[Path]:
    """The file at a path, a folder's files, or those that a glob matches, in the order of names."""
    if os.path.isdir(path):
        matches = _files_under(path)
    elif is_glob(path):
        matches = _matches(path)
    else:
        return [path]
    files = list(islice(matches, limits.DATA_FILES + 1))
    limits.check(len(files), limits.DATA_FILES, "names at least {} files")
    return sorted(files)


def is_glob(path: Path) -> bool:
    """Whether a path is a glob. A name that exists is not, even with brackets in it."""
    return not os.path.exists(path) and glob.has_magic(_split(path)[1])


def would_match(pattern: Path, file: Path) -> bool:
    """Whether a glob would match a file if that existed. `**` is any number of folders, or none."""

    def match(parts: Sequence[str], names: Sequence[str]) -> bool:
        if not parts or not names:
            return not parts and not names
        if parts[0] == "**":
            return len(parts) == 1 or match(parts[1:], names) or match(parts, names[1:])
        return fnmatch(names[0], parts[0]) and match(parts[1:], names[1:])

    folder, rest = _split(Path(os.path.abspath(pattern)))
    place = Path(os.path.abspath(file))
    return place.is_relative_to(folder) and match(Path(rest).parts, place.relative_to(folder).parts)


def _split(path: Path) -> tuple[Path, str]:
    """The deepest folder of a path that exists, and the rest."""
    folder = next(filter(os.path.isdir, path.parents), Path(path.anchor))
    return folder, str(path.relative_to(folder))


def _matches(path: Path) -> Iterator[Path]:
    folder, pattern = _split(path)
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):
        file = folder / name
        # Excel keeps ~$book.xlsx beside a workbook that is open.
        if os.path.isfile(file) and not file.name.startswith("~$"):
            yield file


def _files_under(folder: Path) -> Iterator[Path]:
    """The files under a folder, without what Spark leaves beside them: _SUCCESS and .crc files."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        yield from (Path(parent, name) for name in names if not name.startswith((".", "_")))


def totals_beside(file: Path) -> list[Path]:
    """The results files that lm-evaluation-harness may have written with this file of samples."""
    name_parts = SAMPLES_NAME.fullmatch(file.name)
    if not name_parts or not name_parts["date"]:
        return []
    return sorted(file.parent.glob(f"*_{glob.escape(name_parts['date'])}.json"))
