"""Maps a model's features to the columns of the encoded matrix that its estimator gets.

A study's parameters refer to the table's features, whose positions one-hot encoding changes.
"""

import ast
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.io.table import find_column


@dataclass(frozen=True)
class Layout:
    """A matrix's columns. `sources` has the feature behind each, or None if a step mixed them."""

    features: tuple[str, ...]
    sources: tuple[str | None, ...]
    # Features of more than two categories.
    unordered: Collection[str] = ()
    # True for an encoded matrix, whose columns have no names; False for a DataFrame.
    encoded: bool = True

    @staticmethod
    def of_table(names: Sequence[Any]) -> "Layout":
        return Layout(tuple(map(str, names)), tuple(map(str, names)), encoded=False)

    def after(self, step: Any, width: int) -> "Layout":
        """The layout of what a fitted transformer makes of these columns."""
        given = {f"x{index}": source for index, source in enumerate(self.sources)}
        with suppress(AttributeError, ValueError, TypeError):
            return replace(
                self, sources=tuple(map(given.get, step.get_feature_names_out([*given])))
            )
        return replace(self, sources=(None,) * width)

    def columns(self, key: str, named: Any) -> Any:
        """Converts features, given by name, position or mask, to column positions in the matrix."""
        if not _is_listed(named := _parsed(named)):
            return named
        if named and all(isinstance(item, bool | np.bool_) for item in named):
            return np.flatnonzero(self.values(key, named, False)).tolist()
        # Positions beyond the features, or after a step such as PCA, already refer to the matrix.
        if not any(isinstance(item, str) for item in named) and (
            max(named, default=0) >= len(self.features) or not any(self.sources)
        ):
            return named
        names = {self._feature(key, item) for item in named}
        return [index for index, source in enumerate(self.sources) if source in names]

    def groups(self, key: str, groups: Any) -> Any:
        """Converts groups of features to groups of column positions in the matrix."""
        if not _is_listed(groups := _parsed(groups)):
            return groups
        return [self.columns(key, group) for group in groups]

    def values(self, key: str, given: Any, default: Any) -> Any:
        """Expands per-feature values, as a list or by name, to one value per matrix column."""
        if isinstance(given := _parsed(given), Mapping):
            by_name = {self._feature(key, name): value for name, value in given.items()}
        elif not _is_listed(given) or len(given) > len(self.features):
            return given
        elif not any(self.sources) and len(given) == len(self.sources):
            return list(given)
        else:
            by_name = {
                self._feature(key, index): v for index, v in enumerate(given) if v != default
            }
        return [by_name.get(source or "", default) for source in self.sources]

    def constraints(self, key: str, given: Any) -> Any:
        """Monotone constraints per matrix column. Raises if one is on an unordered category."""
        signs = self.values(key, given, 0)
        pairs = zip(self.sources, signs, strict=False) if _is_listed(signs) else ()
        by_feature: dict[str | None, set[object]] = {}
        for source, sign in pairs:
            by_feature.setdefault(source, set()).add(sign)
        for name in self.unordered:
            if by_feature.get(name) in ({1}, {-1}):
                raise Refused(
                    f'{key} constrains "{name}", whose categories have no order. Give it 0, or '
                    "code it as a number."
                )
        return signs

    def _feature(self, key: str, item: Any) -> str:
        if isinstance(item, str) and (item in self.features or not item.isdecimal()):
            name = find_column(item, self.features, f"{key} names a column that is no feature:")
        elif int(item) < len(self.features):
            name = self.features[int(item)]
        else:
            raise Refused(
                f"{key} names column {item}, and there are {len(self.features)} features."
            )
        if not any(self.sources):
            raise Refused(
                f'{key} is for the column "{name}", which an earlier step has mixed with others. '
                "Remove that step, or give a value for each column that it makes."
            )
        return name


def refers_to_columns(value: Any) -> bool:
    """Whether a parameter's value goes by column, unlike a word such as "auto"."""
    return _is_listed(value := _parsed(value)) or isinstance(value, Mapping)


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple | set | np.ndarray)


def _parsed(value: Any) -> Any:
    """Parses a booster's string syntax, "(0,1,-1)" or "age:1,size:-1". Other values pass."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if not isinstance(value, str):
        return value
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(value)
    with suppress(ValueError):
        pairs = (item.rsplit(":", 1) for item in value.split(","))
        return {name.strip(): ast.literal_eval(number.strip()) for name, number in pairs}
    return value
