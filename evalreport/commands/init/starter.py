"""A starter study for a data file, checked before it is handed over."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalreport.commands.check import CheckedStudy, check
from evalreport.commands.init.names import unreserved
from evalreport.commands.init.outline import outline_of
from evalreport.commands.init.questions import all_questions, with_questions
from evalreport.commands.init.text import hints, starter, warnings
from evalreport.core.errors import InputError, OutputError, Problem, Refused
from evalreport.core.outputs import outputs_in
from evalreport.core.outputs.manifest import Manifest
from evalreport.data.io.sources import read_file
from evalreport.data.parsing.cells import Cells
from evalreport.results.base import TaskName
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.study import check_names
from evalreport.study.validation import validate

_OPTIONS = {f"read.{key}": f"--{key}" for key in ("encoding", "sheet", "decimal", "missing")}


@dataclass(frozen=True)
class Started:
    """A study that was written. `remarks` are the guesses that most need a second look.

    It has been `checked`, or else has questions to answer first.
    """

    study: Path
    checked: CheckedStudy | Sequence[Problem]
    remarks: Sequence[str]


def init(
    data: Path, target: str, output: Path | None, task: TaskName | None, read: Mapping[str, object]
) -> Started:
    name = re.sub(r"[^\w-]+", "_", data.name.partition(".")[0]).strip("_")[:50] or "data"
    name = unreserved(name, "data")
    study = output or Path(f"{name}.toml")
    check_new(study)
    spec = read_options(read, str(data))
    try:
        outline = outline_of(Cells(read_file(data, target, spec), spec), target, task)
    except Refused as refusal:
        raise InputError([with_option(refusal.problem(data, ""))]) from None
    path = Path(os.path.relpath(data.parent.resolve() / data.name, study.parent.resolve()))
    checked = written(study, starter(name, path.as_posix(), read, outline), str(data))
    dropped = [f'Dropped "{column}". {why}' for column, why in outline.dropped.items()]
    answers = [
        f'Took "{column}" for the answers of another tool: it is scored, and is no feature.'
        for keys in outline.answers.values()
        for column in keys.values()
    ]
    return Started(study, checked, [*answers, *dropped, *warnings(outline), *hints(outline)])


def check_new(study: Path) -> None:
    """Refuses a path at which no new study can be written."""
    if os.path.lexists(study):
        raise OutputError(f"{study} exists, and is never overwritten. Name another with -o.")
    if study.suffix != ".toml":
        raise InputError([Problem(str(study), "", "a study's name must end in .toml.")])
    check_names("study", [(study.stem, problems := Problems(str(study)))])
    if problems:
        raise InputError(problems.found)


def read_options(read: Mapping[str, object], data: str) -> ReadSpec:
    spec = validate(ReadSpec, dict(read), problems := Problems(data))
    if problems or spec is None:
        raise InputError(problems.found)
    return spec


def with_option(problem: Problem) -> Problem:
    if option := _OPTIONS.get(problem.suggestion or ""):
        return replace(problem, message=f"{problem.message} With init, give it as {option}.")
    return problem


def written(study: Path, text: str, data: str) -> CheckedStudy | list[Problem]:
    """Writes the study, and gives its check or else its questions, which it then holds as comments.

    One that is refused for another reason is removed, and the data is blamed.
    """
    # The study is the user's from now on, so no record of it outlasts the command.
    manifest = Manifest(None, "this command")

    def save(new: str) -> None:
        with outputs_in(study.parent, manifest=manifest) as outputs:
            outputs.write({study.name: new.encode()})

    save(text)
    try:
        return check(study)[0]
    except InputError as error:
        # Only the user knows what a word such as "partly" is worth, so that has no answer to try.
        if not all(problem.answers or problem.suggestion == "marks" for problem in error.problems):
            with outputs_in(study.parent, manifest=manifest) as outputs:
                outputs.write({}, stale=[study.name])
            problems = (replace(problem, file=data, key="") for problem in error.problems)
            raise InputError(map(with_option, problems)) from None
        questions = list(error.problems)
    try:
        questions = all_questions(study, text, questions, save)
    finally:
        save(with_questions(text, questions))
    return questions
