"""Validates parsed TOML against the schema, and turns pydantic's errors into plain messages."""

import copy
import re
import typing
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evalreport.core.errors import Refused, unknown
from evalreport.study.problems import Problems
from evalreport.study.schema.tables import TomlTable

_Table = TypeVar("_Table", bound=TomlTable)
_Place = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "an array, in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
    "string_pattern_mismatch": "text that matches {pattern}",
}
# An invalid value of these keys is dropped alone. For any other key, the whole dataset or model is
# dropped, to avoid follow-on errors.
_OPTIONAL = {"title", "description", "card", "evaluation", "search", "positive", "id", "slices"}
_OF_TABLES = ("datasets", "models", "metrics", "comparisons", "gates", "charts")


def validate(schema: type[_Table], raw: dict[str, Any], problems: Problems) -> _Table | None:
    """Report every problem, and return what is valid of `raw`, so that later checks can go on.

    A misspelt key is read as the one that it resembles. A wrong value is left out, and so is a
    dataset or model that makes no sense without it.
    """
    raw = copy.deepcopy(raw)
    while True:
        try:
            return schema.model_validate(raw)
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        extra = [error for error in errors if error["type"] == "extra_forbidden"]
        if extra:
            for error in extra:
                _rename(schema, raw, error["loc"], problems)
            continue
        for error in errors:
            problems.at(*_as_written(raw, error["loc"])).add(_message(error))
        to_drop = {_place_to_drop(error["loc"], raw) for error in errors}
        if () in to_drop:
            return None
        for *parents, last in sorted(to_drop, key=lambda place: (len(place), place), reverse=True):
            del _follow(raw, tuple(parents))[last]


def _place_to_drop(place: _Place, raw: dict[str, Any]) -> _Place:
    """The key path of the value to drop after an error at `place`; () if validation must stop."""
    if not place or place[0] not in _OF_TABLES:
        place = place[:2] if place[:1] == ("evaluation",) else place[:1]
    elif len(place) > 2 and place[2] in _OPTIONAL:
        place = place[:3]
    else:
        place = place[:2]
    return place if _as_written(raw, place) == place and place and place[0] in raw else ()


def _as_written(raw: Any, place: _Place) -> _Place:
    """The keys of `place` that the file has, without the levels that shorthand forms add."""
    written: list[str | int] = []
    for part in place:
        if isinstance(raw, dict) and isinstance(part, str):
            raw = raw.get(part)
        elif isinstance(raw, list) and isinstance(part, int):
            raw = raw[part]
        else:
            continue
        written.append(part)
    return tuple(written)


def _follow(raw: Any, place: _Place) -> Any:
    for part in _as_written(raw, place):
        raw = raw[part]
    return raw


def _rename(
    schema: type[TomlTable], raw: dict[str, Any], place: _Place, problems: Problems
) -> None:
    """Reports an unknown key, and replaces it with the known key that it resembles, if any."""
    table, key = _follow(raw, place[:-1]), str(place[-1])
    known = list(_table_at(schema, place[:-1]).model_fields)
    refusal = replace(unknown("unknown key.", key, known, listed=40), code="unknown-key")
    if key in schema.model_fields and not refusal.suggestion:
        refusal.message = "unknown key. It belongs at the top of the file, above the first [table]."
    problems.at(*place).add(refusal)
    value = table.pop(key)
    if refusal.suggestion:
        table.setdefault(refusal.suggestion, value)


def _table_at(schema: type[TomlTable], place: _Place) -> type[TomlTable]:
    parts = iter(place)
    for part in parts:
        if isinstance(part, str):
            annotation = schema.model_fields[part].annotation
            if dict in map(typing.get_origin, (annotation, *typing.get_args(annotation))):
                next(parts)
            schema = next(_tables_in(annotation))
    return schema


def _tables_in(annotation: Any) -> Iterator[type[TomlTable]]:
    if isinstance(annotation, type) and issubclass(annotation, TomlTable):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _tables_in(argument)


def _message(error: ErrorDetails) -> str | Refused:
    kind, context, given = error["type"], error.get("ctx", {}), error["input"]
    if kind == "value_error":
        cause = context["error"].args[0]
        return cause if isinstance(cause, Refused) else str(context["error"])
    if kind == "missing":
        return "is required."
    if kind == "too_short":
        return "must not be empty."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return unknown(f"{shown(given)} is not known.", str(given), choices)
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind].format(**context)}, not {shown(given)}."
    return f"{error['msg']}."


def shown(value: Any) -> str:
    """A value much as TOML spells it, cut short."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, bool):
        return str(value).lower()
    text = f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else text[:80] + "…"
