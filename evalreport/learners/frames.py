"""Typed columns as a DataFrame, for models that do their own encoding."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from evalreport.data.columns import Column, Columns
from evalreport.data.fields import CategoryField, DateField, NumberField
from evalreport.data.own_cells import OwnCells, own_frame
from evalreport.data.schema import Schema, is_free_text
from evalreport.learners.plain_steps import applying, by_column, calling, chained, getting
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import as_text


@lru_cache(maxsize=1024)
def levels_of(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    """A categorical dtype for these labels, converted to numbers or booleans if all are such."""
    text = pd.Index(categories, dtype="str")
    if [label.lower() for label in categories] == ["false", "true"]:
        return pd.CategoricalDtype([False, True])
    numbers = pd.to_numeric(text, errors="coerce")
    exact = not numbers.hasnans and all(map(str.__eq__, map(as_text, numbers.tolist()), categories))
    return pd.CategoricalDtype(numbers if exact and categories else text)


def _known(column: Column) -> tuple[str, ...]:
    categories = column.categories or ()
    return categories[: len(categories) - column.unseen]


def _holds_truths(column: Column) -> bool:
    return bool(levels_of(_known(column)).categories.dtype == bool)


def as_series(name: str, column: Column, *, as_read: bool = False) -> pd.Series:
    """A column as floats or a `category`, or with pandas.read_csv's dtype if `as_read`."""
    if column.categories is None:
        whole = as_read and not (column.values % 1).any()
        return pd.Series(column.values, name=name, dtype="int64" if whole else None, copy=True)
    known = _known(column)
    # Unseen categories become missing, since boosting libraries raise on them.
    codes = np.where(column.values < len(known), column.values, -1)
    if _holds_truths(column):
        truths = pd.Series(codes, name=name)
        return truths.mask(codes < 0) if (codes < 0).any() else truths.astype(bool)
    if as_read:
        return as_texts(name, column).mask(column.missing)
    if column.unseen and is_free_text(known):
        return as_texts(name, column).mask(column.missing).astype("category")
    return pd.Series(pd.Categorical.from_codes(codes, dtype=levels_of(known)), name=name)


def series_step(column: Column, *, as_read: bool = False) -> Any:
    """A step that does what `as_series` does, to a table of this column's values as text."""
    known = _known(column)
    levels = levels_of(known).categories.tolist()
    if _holds_truths(column):
        return by_column(
            calling("map", dict(zip(known, levels, strict=True))), applying(pd.to_numeric)
        )
    texts = calling("mask", calling("eq", "").transform)
    if as_read:
        return by_column(texts, calling("astype", as_texts("", column.take(slice(0))).dtype.name))
    if is_free_text(known):
        return by_column(texts, calling("astype", "category"))
    return by_column(
        calling("map", dict(zip(known, levels, strict=True))),
        calling("astype", "category"),
        getting("cat"),
        calling("set_categories", levels),
    )


def as_texts(name: str, column: Column) -> pd.Series:
    """A column as text, empty where missing."""
    if column.categories is None:
        return pd.Series([*map(as_text, column.values.tolist())], name=name, dtype="str")
    labels = np.array([*column.categories, ""], dtype=object)
    return pd.Series(labels[column.values], name=name, dtype="str")


def as_frame(columns: Columns, *, as_read: bool = False, as_polars: bool = False) -> Any:
    """The columns as the caller's own frame holds them, or else as `as_series` gives them."""
    own = [column.own for column in columns.values() if column.own]
    if own:
        return own_frame(own, as_polars=as_polars)
    series = {name: as_series(name, column, as_read=as_read) for name, column in columns.items()}
    return pd.DataFrame(series)


def as_array(columns: Columns) -> Array:
    """Columns of numbers as the array that scikit-learn would make of their frame."""
    return np.array([column.values for column in columns.values()]).T


def as_spelt(columns: Columns) -> pd.DataFrame:
    """The columns as a DataFrame of numbers and label text, which a saved pipeline takes."""
    return pd.DataFrame({name: column.spelt for name, column in columns.items()})


def as_given(columns: Columns) -> Any:
    """The columns as a saved pipeline is given them: as the caller's own frame, if it had one."""
    has_own = any(column.own for column in columns.values())
    return as_frame(columns, as_polars=True) if has_own else as_spelt(columns)


def own_forms(columns: Columns, schema: Schema) -> dict[str, dict[str, Any]]:
    """How the caller's frame holds each column, in values that load without evalreport.

    `labels` has the cell for each category. A column is `verbatim` if it holds numbers or dates as
    text, whose notation only a file's own cells have.
    """
    forms = {}
    for name, column in columns.items():
        if column.own is not None:
            field, empty = schema.fields[name], column.own.whole.iloc[:0]
            forms[name] = {
                "empty": empty.reset_index(drop=True).copy(),
                "polars": column.own.polars,
                "labels": column.own_labels if isinstance(field, CategoryField) else {},
                "verbatim": isinstance(field, NumberField | DateField) and _has_notation(column),
            }
    return forms


def _has_notation(column: Column) -> bool:
    """Whether the caller's cells are text that differs from how we spell their values."""
    if column.own is None or column.own.whole.dtype.kind != "O":
        return False
    texts = column.own.series.astype(object)
    return any(
        isinstance(a, str) and a != as_text(b)
        for a, b in zip(texts, column.spelt.tolist(), strict=True)
    )


def in_own_form(column: Column, form: Mapping[str, Any], written: pd.Series | None) -> Column:
    """A column of other rows, with the cells that one of `own_forms` would have for it."""
    template = OwnCells(form["empty"], form["polars"])
    if column.own:
        return replace(column, own=template.holding(column.own.series))
    return replace(column, own=template.like(column.spelt, form["labels"], written))


def selecting(own: Sequence[OwnCells], *, as_pandas: bool, names: Sequence[str] = ()) -> Any:
    """A step that takes these columns from the caller's frame, under any other `names`."""
    labels = [column.whole.name for column in own]
    steps = [applying(operator.itemgetter(labels))]
    if as_pandas and own[0].polars:
        import polars

        # The constructor takes a pandas frame too.
        steps += [applying(polars.DataFrame), calling("to_pandas")]
    if names and [*names] != labels:
        steps.append(calling("set_axis", [*names], axis=1))
    return chained(*steps)


def category_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if dtype == "category"]
