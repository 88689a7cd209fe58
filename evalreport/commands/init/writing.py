"""Writes a starter study and checks it, so that the user gets all of its questions at once."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli

from evalreport.commands.check import CheckedStudy, check
from evalreport.commands.init.text import Draft, answering_table
from evalreport.compiler.load import load
from evalreport.core.errors import InputError, OutputError, Problem
from evalreport.core.outputs import outputs_in
from evalreport.core.outputs.manifest import Manifest
from evalreport.core.toml import key, toml
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.study import check_names
from evalreport.study.validation import validate

_MOST_ROUNDS = 5
_OPTIONS = {f"read.{key}": f"--{key}" for key in ("encoding", "sheet", "decimal", "missing")}


@dataclass(frozen=True)
class Started:
    """The result of `init`: the study's path, and `remarks` on the guesses to review.

    `checked` is the result of checking the study, or the questions that the user must answer first.
    """

    study: Path
    checked: CheckedStudy | Sequence[Problem]
    remarks: Sequence[str]


def check_new(study: Path) -> None:
    """Raises if `study` already exists, or is not a valid name for a study file."""
    if os.path.lexists(study):
        raise OutputError(f"{study} exists, and is never overwritten. Name another with -o.")
    if study.suffix != ".toml":
        raise InputError([Problem(str(study), "", "a study's name must end in .toml.")])
    problems = Problems(str(study))
    check_names("study", [(study.stem, problems)])
    if problems:
        raise InputError(problems.found)


def read_options(read: Mapping[str, object], data: str) -> ReadSpec:
    """The command's options for reading the file `data`, validated."""
    problems = Problems(data)
    spec = validate(ReadSpec, dict(read), problems)
    if problems or spec is None:
        raise InputError(problems.found)
    return spec


def with_option(problem: Problem) -> Problem:
    """Adds to a problem's message the `init` flag that fixes it, if there is one."""
    option = _OPTIONS.get(problem.suggestion or "")
    if option:
        return replace(problem, message=f"{problem.message} With init, give it as {option}.")
    return problem


def write_study(study: Path, draft: Draft, data: str) -> CheckedStudy | list[Problem]:
    """Writes and checks the study. Returns the check's result, or the open questions.

    Questions are also written into the study as comments. On any other problem, deletes the study
    and raises `InputError` against the file `data`.
    """
    # The study belongs to the user, so it is not recorded in a manifest on disk.
    manifest = Manifest(None, "this command")

    def save(new: str) -> None:
        with outputs_in(study.parent, manifest=manifest) as outputs:
            outputs.write({study.name: new.encode()})

    text = draft.text()
    save(text)
    try:
        return check(study)[0]
    except InputError as error:
        # An unknown grade such as "partly" is a question too, though it has no suggested answers.
        if not all(problem.answers or problem.suggestion == "marks" for problem in error.problems):
            with outputs_in(study.parent, manifest=manifest) as outputs:
                outputs.write({}, stale=[study.name])
            problems = (replace(problem, file=data, key="") for problem in error.problems)
            raise InputError(map(with_option, problems)) from None
        questions = list(error.problems)
    try:
        questions = _all_questions(study, text, questions, save)
    finally:
        save(draft.text(questions))
    return questions


def _all_questions(
    study: Path, text: str, first: Sequence[Problem], save: Callable[[str], None]
) -> list[Problem]:
    """The `first` questions, and those that come up once each has its likeliest answer."""
    questions, new, tables = list(first), first, tomli.loads(text)
    for _ in range(_MOST_ROUNDS):
        for question in new:
            if question.answers:
                _set_likeliest_answer(tables, question)
        save("".join(f"{key(name)} = {toml(value)}\n" for name, value in tables.items()))
        try:
            load(study)
            break
        except InputError as error:
            new = [p for p in error.problems if p.answers and p not in questions]
            if not new:
                break
            questions += new
    return questions


def _set_likeliest_answer(tables: dict[str, Any], question: Problem) -> None:
    answer = question.answers[0]
    *path, last = *answering_table(question), *answer.key.split(".")
    for name in path:
        inner = tables.setdefault(name, {})
        # Expand the shorthand "file" to { path = "file" }.
        tables[name] = {"path": inner} if isinstance(inner, str) else inner
        tables = tables[name]
    tables[last] = answer.value
