"""Column selectors in a user's pipeline: the dtypes that they need, and the columns they drop."""

import inspect
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from evalreport.learners.nesting import nested_in
from evalreport.usercode.places import is_installed

# Dtypes that pandas.read_csv gives, and that a table of floats and categories lacks.
_AS_READ = re.compile(r"\b(object|O|str|string|int|int64|integer)\b")


def selects_as_read(estimators: Sequence[Any], in_code: Collection[str]) -> bool:
    """Whether a step picks columns by a dtype of pandas.read_csv, and none by `category`.

    `in_code` are the strings and names of code that has no source to read, as in a notebook.
    """
    by_step = [" ".join(_named_dtypes(estimator)) for estimator in estimators]
    if {"select_dtypes", "dtypes"}.intersection(in_code):
        by_step.append(" ".join(text for text in in_code if text.isidentifier()))
    return any(_AS_READ.search(named) and "category" not in named for named in by_step)


def needs_pandas(estimator: Any) -> bool:
    """Whether an estimator uses `make_column_selector`, which knows only pandas' dtypes."""
    parts = (part for inner, *_ in nested_in(estimator) for part in _transformers(inner))
    return any(hasattr(columns, "dtype_include") for *_, columns in parts)


def named_columns(estimator: Any) -> list[str]:
    """The columns that an estimator's first ColumnTransformer uses by name."""
    return [column for column in _listed_columns(estimator) if isinstance(column, str)]


def picks_by_position(estimator: Any) -> bool:
    """Whether an estimator's first ColumnTransformer uses columns by their positions."""
    return any(isinstance(c, Integral | slice) for c in _listed_columns(estimator))


def _listed_columns(estimator: Any) -> Iterator[Any]:
    for _, transformer, columns in _transformers(first_step(estimator)):
        if transformer != "drop":
            yield from columns if pd.api.types.is_list_like(columns) else [columns]


def _named_dtypes(estimator: Any) -> Iterator[str]:
    for inner, *_ in nested_in(estimator):
        selectors = [columns for *_, columns in _transformers(inner) if callable(columns)]
        for code in (type(inner), getattr(inner, "func", None), *selectors):
            if code and hasattr(code, "dtype_include"):
                yield repr([code.dtype_include, getattr(code, "dtype_exclude", None)])
                continue
            # For a user's own function or class, search the source code for dtype tests.
            with suppress(OSError, TypeError):
                if code and not is_installed(Path(inspect.getfile(code))):
                    source = inspect.getsource(code)
                    yield from re.findall(r"select_dtypes\([^)]*|\.dtypes? *[!=]=.{0,12}", source)


class Unread(NamedTuple):
    """The `columns` that a first step drops. `by_accident` if one of its selectors matched none."""

    columns: Sequence[str] = ()
    by_accident: bool = False


def unread_columns(estimator: Any, table: Any) -> Unread:
    """The columns of a table that an estimator's first ColumnTransformer drops."""
    first = first_step(estimator)
    chosen, dropped, one_is_empty = set[str](), set[str](), False
    for _, transformer, columns in _transformers(first):
        names = columns(table) if callable(columns) else columns
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list | pd.Index) or not all(isinstance(n, str) for n in names):
            return Unread()
        (dropped if transformer == "drop" else chosen).update(names)
        one_is_empty |= callable(columns) and not len(names)
    labels, drops_rest = [*table.columns], getattr(first, "remainder", None) == "drop"
    rest = set(labels) - chosen - dropped if drops_rest else set()
    by_accident = one_is_empty and bool(rest)
    unread = rest if by_accident else (dropped - chosen) | rest
    return Unread([str(label).strip() for label in labels if label in unread], by_accident)


def first_step(estimator: Any) -> Any:
    """The estimator that gets the table first, inside pipelines and wrappers."""
    if steps := getattr(estimator, "steps", None):
        return first_step(steps[0][1])
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    # A user's own wrapper may change the table on its way in, and a frozen one has its own needs.
    package, _, module = type(estimator).__module__.partition(".")
    if inner is not None and package == "sklearn" and not module.startswith("frozen"):
        return first_step(inner)
    return estimator


def _transformers(estimator: Any) -> list[Any]:
    transformers = getattr(estimator, "transformers", None)
    return (
        [part for part in transformers if len(part) == 3] if isinstance(transformers, list) else []
    )
