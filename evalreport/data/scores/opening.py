"""Detects the format of files of scores, and reads them once however many models use them."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from evalreport.core.errors import Refused
from evalreport.data.io.packing import unpacked
from evalreport.data.io.paths import files_at, totals_beside
from evalreport.data.io.sources import naming, read_file, reading
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores import inspect_log, lm_eval
from evalreport.data.scores.source import FILE, Log, ScoreSource
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.scores import ScoresFormat

_HEAD_BYTES = 65_536
_READERS = {
    "lm-eval": (lm_eval.TOOL, lm_eval.read_log),
    "inspect": (inspect_log.TOOL, inspect_log.read_log),
}


@dataclass(frozen=True)
class _Request:
    """The cache key of a source: its path, its options and the state of its files."""

    path: Path
    stamps: tuple[tuple[Path, tuple[int, ...]], ...]
    form: ScoresFormat | None
    header: str
    options: str
    read: ReadSpec = field(compare=False)


def open_source(path: Path, form: ScoresFormat | None, header: str, read: ReadSpec) -> ScoreSource:
    """Reads the scores at a path, with caching. `header` is a column name to find the header by."""
    with reading(path.name):
        stamps = tuple((file, _stamp(file)) for file in files_at(path) if file.exists())
    options = read.model_dump_json(exclude_unset=True)
    return _open(_Request(path, stamps, form, header, options, read))


def _stamp(file: Path) -> tuple[int, ...]:
    """The sizes and times of a file and of its results files, to detect changes."""
    stats = [path.stat() for path in (file, *totals_beside(file))]
    return tuple(n for stat in stats for n in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=64)
def _open(request: _Request) -> ScoreSource:
    path, read = request.path, request.read
    stamps = dict(request.stamps)
    form, files = _format_and_files(path, [*stamps], request.form)
    if form == "table":
        table = read_file(path, request.header, read)
        if table.files is not None and not table.has(FILE):
            table = replace(table, frame=table.frame.assign(**{FILE: table.files}))
        return ScoreSource(Cells(table, read), path.name)
    logs, top = {}, os.path.commonpath([file.parent for file in files])
    for file in files:
        name = file.relative_to(top).as_posix()
        with reading(name), naming(name):
            logs[name] = _log(form, file.parent.resolve() / file.name, stamps[file])
    tool, _ = _READERS[form]
    return ScoreSource.of_logs(logs, files[0].name if len(files) == 1 else path.name, tool, read)


@lru_cache(maxsize=1024)
def _log(form: ScoresFormat, file: Path, stamp: tuple[int, ...]) -> Log:
    """One parsed log. It is cached apart from its source, since several globs may match it."""
    _, read_log = _READERS[form]
    return read_log(file)


def _format_and_files(
    path: Path, files: list[Path], stated: ScoresFormat | None
) -> tuple[ScoresFormat, list[Path]]:
    """The format of the scores at a path, and the files that hold them."""
    if stated == "table" or not files:
        return "table", files
    files = [file for file in files if not is_companion(file)] or files
    forms = {file: _format_of(file) for file in files}
    logs = [file for file in files if forms[file] != "table"]
    if logs and path.is_dir():
        # Skip other files in a folder of logs, but keep JSON, which may be a damaged log.
        files = [file for file in files if file in logs or file.suffix in (".json", ".jsonl")]
    if not logs and lm_eval.is_summary(files[0]):
        raise Refused(
            f"{files[0].name} holds only the totals of lm-evaluation-harness. Name the "
            "samples_*.jsonl files that it writes when it is run with --log_samples."
        )
    form = stated or (forms[logs[0]] if logs else "table")
    other = next((file for file in files if forms[file] != form), None)
    if other and not stated:
        raise Refused(f"{logs[0].name} and {other.name} differ in their format. Narrow path.")
    return form, files


def is_companion(file: Path) -> bool:
    """Whether a file is one of the listings and totals that the tools keep beside their logs."""
    return file.name in ("logs.json", "listing.json", "eval-set.json") or lm_eval.is_summary(file)


def _format_of(file: Path) -> ScoresFormat:
    if file.suffix.lower() == ".eval":
        return "inspect"
    if not re.search(r"(?i)\.(json|jsonl|ndjson)(\.\w+)?$", file.name):
        return "table"
    with reading(file.name), unpacked(file) as (name, content):
        head = content.read(_HEAD_BYTES)
    if lm_eval.begins_log(name, head):
        return "lm-eval"
    return "inspect" if inspect_log.begins_log(name, head) else "table"
