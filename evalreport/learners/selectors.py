"""Column selectors in a user's pipeline: the dtypes that they need, and the columns they drop."""

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from evalreport.learners.nesting import nested_in
from evalreport.usercode.places import is_installed

# Dtypes that pandas.read_csv gives, and that a table of floats and categories lacks.
_AS_READ = re.compile(r"\b(object|O|str|string|int|int64|integer)\b")


def selects_as_read(estimator: Any) -> bool:
    """Whether an estimator picks columns by a dtype of pandas.read_csv, and none by `category`."""
    named = " ".join(_named_dtypes(estimator))
    return bool(_AS_READ.search(named)) and "category" not in named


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


def unread_columns(estimator: Any, table: pd.DataFrame) -> Unread:
    """The columns of a table that an estimator's first ColumnTransformer drops."""
    first = _first_step(estimator)
    chosen, dropped, one_is_empty = set[str](), set[str](), False
    for _, transformer, columns in _transformers(first):
        names = columns(table) if callable(columns) else columns
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list | pd.Index) or not all(isinstance(n, str) for n in names):
            return Unread()
        (dropped if transformer == "drop" else chosen).update(names)
        one_is_empty |= callable(columns) and not len(names)
    rest = set(table) - chosen - dropped if getattr(first, "remainder", None) == "drop" else set()
    if one_is_empty and rest:
        return Unread([name for name in table if name in rest], by_accident=True)
    return Unread([name for name in table if name in (dropped - chosen) | rest])


def _first_step(estimator: Any) -> Any:
    """The estimator that gets the table first, inside pipelines and wrappers."""
    if steps := getattr(estimator, "steps", None):
        return _first_step(steps[0][1])
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    # A user's own wrapper may change the table on its way in.
    if inner is not None and type(estimator).__module__.startswith("sklearn."):
        return _first_step(inner)
    return estimator


def _transformers(estimator: Any) -> list[Any]:
    transformers = getattr(estimator, "transformers", None)
    return (
        [part for part in transformers if len(part) == 3] if isinstance(transformers, list) else []
    )
