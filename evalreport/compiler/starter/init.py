"""A starter study for a data file, checked before it is handed over."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalreport.compiler.check import CheckedStudy, check
from evalreport.compiler.starter.outline import outline_of
from evalreport.compiler.starter.text import hints, starter
from evalreport.data.io.sources import read_file
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.missing import missing_words
from evalreport.errors import InputError, OutputError, Problem, Refused
from evalreport.results.base import TaskName
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.study import RESERVED, check_names
from evalreport.study.validation import validate

_OPTIONS = {f"read.{key}": f"--{key}" for key in ("encoding", "sheet", "decimal", "missing")}


@dataclass(frozen=True)
class Started:
    """A study that was written. `remarks` are the guesses that most need a second look."""

    study: Path
    checked: Sequence[CheckedStudy]
    remarks: Sequence[str]


def init(
    data: Path, target: str, output: Path | None, task: TaskName | None, read: Mapping[str, object]
) -> Started:
    name = re.sub(r"[^\w-]+", "_", data.name.partition(".")[0]).strip("_")[:50] or "data"
    if name.casefold() in (*RESERVED, "pyproject"):
        name += "_data"
    study, problems = output or Path(f"{name}.toml"), Problems(str(data))
    if os.path.lexists(study):
        raise OutputError(f"{study} exists, and is never overwritten. Name another with -o.")
    if study.suffix != ".toml":
        raise InputError([Problem(str(study), "", "a study's name must end in .toml.")])
    check_names("study", [(study.stem, Problems(str(study), problems.found))])
    spec = validate(ReadSpec, dict(read), problems)
    if problems or spec is None:
        raise InputError(problems.found)
    try:
        cells = Cells(read_file(data, target, spec), spec)
        if words := missing_words(cells.labels(cells.table.find(target)).categories or ()):
            read = {**read, "missing": [*spec.missing, *words]}
            cells = Cells(cells.table, ReadSpec.model_validate(read))
        outline = outline_of(cells, target, task)
    except Refused as refusal:
        if option := _OPTIONS.get(refusal.suggestion or ""):
            refusal.message += f" With init, give it as {option}."
        raise InputError([refusal.problem(data, "")]) from None
    path = Path(os.path.relpath(data.parent.resolve() / data.name, study.parent.resolve()))
    _create(study, starter(name, path.as_posix(), read, outline))
    try:
        checked = check(study)
    except InputError as error:
        study.unlink()
        raise InputError(replace(p, file=str(data), key="") for p in error.problems) from None
    dropped = [f'Dropped "{column}". {why}' for column, why in outline.dropped.items()]
    missing = [
        f'Took "{word}" in the target for a missing value. If it is a class, take it out of '
        "read.missing."
        for word in words
    ]
    return Started(study, checked, [*missing, *dropped, *hints(outline)])


def _create(study: Path, text: str) -> None:
    try:
        study.parent.mkdir(parents=True, exist_ok=True)
        with study.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise OutputError(f"{study} cannot be written: {error.strerror}.") from None
