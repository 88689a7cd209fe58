"""The questions of a starter study: all of them at once, as comments with their answers."""

import textwrap
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evalreport.compiler.load import load
from evalreport.core.errors import Answer, InputError, Problem
from evalreport.core.toml import comment, key, toml

_MOST_ROUNDS = 5
_HOW = "Uncomment one of these, in place of any line that has the same key:"


def all_questions(
    study: Path, text: str, first: Sequence[Problem], save: Callable[[str], None]
) -> list[Problem]:
    """The `first`, and those that come up once each has its likeliest answer, tried in the file."""
    questions, new, tables = list(first), first, tomllib.loads(text)
    for _ in range(_MOST_ROUNDS):
        for question in (question for question in new if question.answers):
            _answer(tables, question, question.answers[0])
        lines = (f"{key(name)} = {toml(value)}\n" for name, value in tables.items())
        save("".join(lines))
        try:
            load(study)
            break
        except InputError as error:
            if not (new := [p for p in error.problems if p.answers and p not in questions]):
                break
            questions += new
    return questions


def with_questions(text: str, questions: Sequence[Problem]) -> str:
    """The study's text, with each question under the heading of the table that answers it."""
    lines = text.splitlines()
    for question in reversed(questions):
        cause = question.message.removesuffix(" ".join(map(str, question.answers)))
        block = [
            *map(comment, textwrap.wrap(f"Question: {cause}{_HOW * bool(question.answers)}", 98))
        ]
        block += [comment(f"{answer.line}  # If {answer.when}.") for answer in question.answers]
        heading = f"[{'.'.join(map(key, _table_of(question)))}]"
        at = next((at + 1 for at, line in enumerate(lines) if line.startswith(heading)), None)
        if at is None:
            lines += ["", f"# Under {heading}:", *block]
        else:
            lines[at:at] = block
    return "\n".join(lines) + "\n"


def _table_of(question: Problem) -> list[str]:
    table = question.answers[0].table if question.answers else ""
    return table.split(".") if table else question.key.split(".")[:2]


def _answer(tables: dict[str, Any], question: Problem, answer: Answer) -> None:
    *path, last = *_table_of(question), *answer.key.split(".")
    for name in path:
        inner = tables.setdefault(name, {})
        # A file's name is short for a table with that path.
        tables[name] = {"path": inner} if isinstance(inner, str) else inner
        tables = tables[name]
    tables[last] = answer.value
