"""The files that a study's path stands for. It needs no pandas, so that the cache can ask."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from evalreport.core import limits

SAMPLES_NAME = re.compile(
    r"samples_(?P<task>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl?(\.\w+)?"
)


def files_at(path: Path) -> list[Path]:
    """The file at a path, a folder's files, or those that a glob matches, in the order of names."""
    if os.path.isdir(path):
        found = _below(path)
    elif is_glob(path):
        found = _matches(path)
    else:
        return [path]
    files = list(islice(found, limits.DATA_FILES + 1))
    limits.check(len(files), limits.DATA_FILES, "names at least {} files")
    return sorted(files)


def is_glob(path: Path) -> bool:
    """A name that exists is taken as it is, even with brackets in it."""
    return not os.path.exists(path) and glob.has_magic(_split(path)[1])


def _split(path: Path) -> tuple[Path, str]:
    """The deepest folder of a path that exists, and the rest."""
    folder = next(filter(os.path.isdir, path.parents), Path(path.anchor))
    return folder, str(path.relative_to(folder))


def _matches(path: Path) -> Iterator[Path]:
    folder, pattern = _split(path)
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):
        # Excel keeps ~$book.xlsx beside a workbook that is open.
        if os.path.isfile(file := folder / name) and not file.name.startswith("~$"):
            yield file


def _below(folder: Path) -> Iterator[Path]:
    """As Arrow does, it passes over what Spark leaves beside the data: _SUCCESS and .crc files."""
    for place, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        yield from (Path(place, name) for name in names if not name.startswith((".", "_")))


def totals_beside(file: Path) -> list[Path]:
    """The files that may hold the totals of the run that wrote this file of samples."""
    named = SAMPLES_NAME.fullmatch(file.name)
    if not named or not named["date"]:
        return []
    return sorted(file.parent.glob(f"*_{glob.escape(named['date'])}.json"))
