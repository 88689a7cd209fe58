"""Typed columns as a DataFrame, for models that do their own encoding."""

from functools import lru_cache
from operator import methodcaller
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalreport.data.columns import Column, Columns
from evalreport.tasks.labels import as_text

CellType = Literal["number", "truth", "text"]


@lru_cache(maxsize=1024)
def levels_of(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    """Categories as a dtype. Numbers and truth values are such again, as other tools know them."""
    text = pd.Index(categories, dtype="str")
    if [label.lower() for label in categories] == ["false", "true"]:
        return pd.CategoricalDtype([False, True])
    numbers = pd.to_numeric(text, errors="coerce")
    exact = not numbers.hasnans and all(map(str.__eq__, map(as_text, numbers.tolist()), categories))
    return pd.CategoricalDtype(numbers if exact and categories else text)


def is_free_text(categories: tuple[str, ...]) -> bool:
    """Whether they are many and of several words, so that a new one is read, and not unknown."""
    return len(categories) > 50 and 2 * sum(" " in each for each in categories) > len(categories)


def as_series(name: str, column: Column) -> pd.Series:
    if column.categories is None:
        return pd.Series(column.values, name=name, copy=True)
    if column.unseen:
        known = column.categories[: -column.unseen]
        if is_free_text(known):
            return as_texts(name, column).mask(column.missing).astype("category")
        # Boosters refuse a category that they have not met.
        return as_series(
            name, Column(np.where(column.values < len(known), column.values, -1), known)
        )
    levels = levels_of(column.categories)
    if levels.categories.dtype == bool:
        truths = pd.Series(column.values, name=name)
        return truths.mask(column.missing) if column.missing.any() else truths.astype(bool)
    return pd.Series(pd.Categorical.from_codes(column.values, dtype=levels), name=name, copy=True)


def as_texts(name: str, column: Column) -> pd.Series:
    """A column as text, empty where missing."""
    if column.categories is None:
        return pd.Series([*map(as_text, column.values.tolist())], name=name, dtype="str")
    labels = np.array([*column.categories, ""], dtype=object)
    return pd.Series(labels[column.values], name=name, dtype="str")


def as_frame(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame({name: as_series(name, column) for name, column in columns.items()})


def cell_type(column: Column) -> CellType:
    """What a DataFrame holds for this column. Categories may be numbers too."""
    if column.categories is None:
        return "number"
    kind = levels_of(column.categories).categories.dtype.kind
    return "truth" if kind == "b" else "number" if kind in "iuf" else "text"


def category_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if dtype == "category"]


def calling(method: str, *arguments: object, **options: object) -> Any:
    """A step that calls one of a DataFrame's methods. It pickles with no code of ours."""
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(methodcaller(method, *arguments, **options))
