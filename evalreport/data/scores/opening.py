"""Detects the format of files of scores, and reads them once however many models use them."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evalreport.core.errors import Refused, question
from evalreport.data.io.json_records import ScoresRead
from evalreport.data.io.packing import unpacked
from evalreport.data.io.paths import files_at, totals_beside
from evalreport.data.io.sources import naming, read_file, reading
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores import deepeval, inspect_log, lm_eval, mlflow, promptfoo
from evalreport.data.scores.source import FILE, Log, ScoreSource, Tool
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.scores import ScoresFormat, ScoresSpec

_HEAD_BYTES = 65_536
_JSON = r"(?i)\.(json|jsonl|ndjson)(\.\w+)?$"
_MAY_BE_LOG = re.compile(rf"{_JSON}|\.csv(\.\w+)?$|^{deepeval.DATED.pattern}")


class _Reader(NamedTuple):
    """A tool's reader. Both tests take a file's name and first bytes.

    `is_table` says whether a log can also be read as a plain table.
    """

    tool: Tool
    begins_log: Callable[[str, bytes], bool]
    read_log: Callable[[Path], Log]
    is_table: Callable[[str, bytes], bool] = lambda name, head: False


_READERS: dict[ScoresFormat, _Reader] = {
    "lm-eval": _Reader(lm_eval.TOOL, lm_eval.begins_log, lm_eval.read_log),
    "inspect": _Reader(inspect_log.TOOL, inspect_log.begins_log, inspect_log.read_log),
    "promptfoo": _Reader(
        promptfoo.TOOL, promptfoo.begins_log, promptfoo.read_log, promptfoo.is_table
    ),
    "deepeval": _Reader(deepeval.TOOL, deepeval.begins_log, deepeval.read_log),
    "mlflow": _Reader(mlflow.TOOL, mlflow.begins_log, mlflow.read_log, lambda name, head: True),
}


@dataclass(frozen=True)
class _Request:
    """The cache key of a source: its path, its options and the state of its files."""

    path: Path
    stamps: tuple[tuple[Path, tuple[int, ...]], ...]
    form: ScoresFormat | None
    header: str
    options: str
    read: ScoresRead = field(compare=False)


def open_scores(path: Path, spec: ScoresSpec, item: str | None, table: str) -> ScoreSource:
    """Reads a model's scores. `item` is the study's id, and `table` is where `spec` stands."""
    try:
        return open_source(path, spec.format, item or "id", spec.read, spec.records)
    except Refused as refusal:
        if refusal.suggestion != "records":
            raise
        answers = (replace(answer, table=table) for answer in refusal.answers)
        raise question(refusal.cause, *answers) from None


def open_source(
    path: Path, form: ScoresFormat | None, header: str, read: ReadSpec, records: str | None = None
) -> ScoreSource:
    """Reads the scores at a path, with caching. `header` is a column name to find the header by.

    Unless it is "id" or the format is stated, a log that is also a plain table is read as one.
    """
    with reading(path.name):
        stamps = tuple((file, _stamp(file)) for file in files_at(path) if file.exists())
    if records is not None:
        other = next((file for file, _ in stamps if not re.search(_JSON, file.name)), None)
        if other:
            raise Refused(f"is for JSON, and {other.name} is none.", "records")
        form = "table"
    options = read.model_dump_json(exclude_unset=True) + repr(records)
    given = {key: getattr(read, key) for key in read.model_fields_set}
    read = ScoresRead.model_construct(**given, records=records)
    return _open(_Request(path, stamps, form, header, options, read))


def _stamp(file: Path) -> tuple[int, ...]:
    """The sizes and times of a file and of its results files, to detect changes."""
    stats = [path.stat() for path in (file, *totals_beside(file))]
    return tuple(n for stat in stats for n in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=64)
def _open(request: _Request) -> ScoreSource:
    path, read = request.path, request.read
    stamps = dict(request.stamps)
    form, files = _format_and_files(path, [*stamps], request.form, request.header != "id")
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
    tool = _READERS[form].tool
    return ScoreSource.of_logs(logs, files[0].name if len(files) == 1 else path.name, tool, read)


@lru_cache(maxsize=1024)
def _log(form: ScoresFormat, file: Path, stamp: tuple[int, ...]) -> Log:
    """One parsed log. It is cached apart from its source, since several globs may match it."""
    return _READERS[form].read_log(file)


def _format_and_files(
    path: Path, files: list[Path], stated: ScoresFormat | None, as_table: bool
) -> tuple[ScoresFormat, list[Path]]:
    """The format of the scores at a path, and the files that hold them."""
    if stated == "table" or not files:
        return "table", files
    files = [file for file in files if not is_companion(file)] or files
    forms = {file: format_of_scores(file, as_table=as_table and not stated) for file in files}
    logs = [file for file in files if forms[file] != "table"]
    if logs and path.is_dir():
        # Skip other files in a folder of logs, but keep JSON, which may be a damaged log.
        # MLflow keeps many other JSON files beside its tables.
        damaged = () if forms[logs[0]] == "mlflow" else (".json", ".jsonl")
        files = [file for file in files if file in logs or file.suffix in damaged]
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


def format_of_scores(file: Path, *, as_table: bool = False) -> ScoresFormat:
    """The tool that wrote a file, or "table". With `as_table`, so is any log that can be one."""
    if file.suffix.lower() == ".eval":
        return "inspect"
    if not _MAY_BE_LOG.search(file.name):
        return "table"
    with reading(file.name), unpacked(file) as (name, content):
        head = content.read(_HEAD_BYTES)
    for form, reader in _READERS.items():
        if reader.begins_log(name, head):
            return "table" if as_table and reader.is_table(name, head) else form
    return "table"
