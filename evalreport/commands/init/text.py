"""Renders a starter study from Jinja templates, and makes valid names for its tables."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evalreport.core.errors import Problem
from evalreport.core.files import is_reserved
from evalreport.core.toml import comment, key, toml
from evalreport.study.study import RESERVED

_LONGEST_NAME = 50
_COMMENT_WIDTH = 98


@dataclass(frozen=True)
class Draft:
    """A study that is not yet written: a file of templates/, and the values that fill it."""

    template: str
    values: Mapping[str, object]

    def text(self, questions: Sequence[Problem] = ()) -> str:
        """The TOML, with each question as comments under the table that answers it."""
        by_table: dict[tuple[str, ...], list[Problem]] = {}
        for question in questions:
            by_table.setdefault(answering_table(question), []).append(question)
        return _environment().get_template(self.template).render(self.values, questions=by_table)


def answering_table(question: Problem) -> tuple[str, ...]:
    """The key path of the TOML table in which a question must be answered."""
    table = question.answers[0].table if question.answers else ""
    return tuple(table.split(".") if table else question.key.split(".")[:2])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        toml=toml,
        key=key,
        comment=comment,
        paragraph=_paragraph,
        one_or_all=_one_or_all,
    )
    return environment


def _paragraph(text: str) -> str:
    """Wraps text as a multi-line TOML comment."""
    return "\n".join(map(comment, textwrap.wrap(text, _COMMENT_WIDTH)))


def _one_or_all(columns: tuple[str, ...]) -> str | tuple[str, ...]:
    """Unwraps a single column's name, which a study may give in place of a list."""
    return columns if len(columns) > 1 else columns[0]


def unreserved(name: str, kind: str) -> str:
    """The name, with its kind added if evalreport, Python's tools or Windows reserve it."""
    is_taken = name.casefold() in (*RESERVED, "pyproject") or is_reserved(name)
    return f"{name}_{kind}" if is_taken else name


def safe_names(titles: Iterable[str], kind: str, taken: Iterable[str] = ()) -> dict[str, str]:
    """Maps each title to a valid study name. The names are unique, ignoring case."""
    names: dict[str, str] = {}
    used = {name.casefold() for name in taken}
    for title in dict.fromkeys(titles):
        stem = (
            re.sub(r"[^\w-]+", "_", title.replace("+", "_plus_")).strip("_")[:_LONGEST_NAME] or kind
        )
        name = stem = unreserved(stem, kind)
        number = 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}_{number}"
        used.add(name.casefold())
        names[title] = name
    return names
