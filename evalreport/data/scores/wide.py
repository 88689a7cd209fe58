"""Reshapes a table of scores so that each record has one key and each cell one number."""

import re
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ScoreSource

# In `fold`, this stands for the number in the name of each fold's column.
ANY_NUMBER = "*"
# The leading space avoids a clash with real column names, which are trimmed.
FOLD = " fold"
_NUMBER = r"[-+−]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?"
_PLUS_MINUS = r"(?:±|\+/?-|\$?\\pm\$?)"
_RANK = r"\s*[(\[][0-9]+(?:[.,]5)?[)\]]"
# Such as 0.91 ± 0.02, 91.2 +/- 0.4% and 0.91 (0.02), or with a rank: 0.91 [2], 0.91 ± 0.02 (2).
_WITH_SPREAD = (
    rf"^({_NUMBER})\s*(%?)\s*"
    rf"(?:{_PLUS_MINUS}\s*{_NUMBER}\s*(%?)|\(\s*{_PLUS_MINUS}?\s*{_NUMBER}\s*%?\s*\)"
    rf"|{_RANK})(?:{_RANK})?$"
)


def _with_table(source: ScoreSource, table: RawTable) -> ScoreSource:
    return replace(source, cells=Cells(table, source.cells.read), _coded={}, _grades={})


def _with_columns(source: ScoreSource, columns: dict[str, object]) -> ScoreSource:
    return _with_table(source, replace(source.table, frame=source.table.frame.assign(**columns)))


@lru_cache(maxsize=64)
def with_key(source: ScoreSource, names: tuple[str, ...]) -> tuple[ScoreSource, str]:
    """The source with a column that joins these, and its name. With none, it is constant."""
    if len(names) == 1:
        return source, names[0]
    columns, rows = [*map(source.table.find, names)], np.arange(len(source.table.frame))
    if not columns:
        return _with_columns(source, {FOLD: "1"}), FOLD
    parts = [source.text(column, rows) for column in columns]
    joined = reduce(lambda first, second: first + "/" + second, parts)
    joined[np.any([part == "" for part in parts], axis=0)] = ""
    name = "/".join(columns)
    return _with_columns(source, {name: joined}), name


@lru_cache(maxsize=64)
def without_labels(source: ScoreSource, column: str, labels: tuple[str, ...]) -> ScoreSource:
    """The source without the records that have one of these labels in a column."""
    codes, texts = source.coded(column)
    return _with_table(source, source.table.take(np.flatnonzero(~np.isin(texts, labels)[codes])))


def fold_columns(names: list[str], pattern: str) -> dict[str, str]:
    """The columns that match a `fold` such as "split*_score", each with its fold's number."""
    regex = re.compile("([0-9]+)".join(map(re.escape, pattern.split(ANY_NUMBER))), re.IGNORECASE)
    matches = filter(None, map(regex.fullmatch, names))
    return {match[0]: "/".join(str(int(n)) for n in match.groups()) for match in matches}


@lru_cache(maxsize=64)
def by_fold(source: ScoreSource, pattern: str, score: str) -> ScoreSource:
    """A table that has a column for each fold, as one with a record for each, and its `score`."""
    table = source.table
    columns = fold_columns(table.names, pattern)
    if not columns:
        raise Refused(
            f'{source.name} has no column like "{pattern}", in which {ANY_NUMBER} stands for a '
            f"fold's number. It has {listing(table.names)}."
        )
    # A column that has the score's own name beside the folds is their mean.
    replaced = [*columns, *([table.find(score)] if table.has(score) else [])]
    rest = replace(table, frame=table.frame.drop(columns=replaced), own={})
    long = rest.take(np.arange(len(table.frame)).repeat(len(columns)))
    cells = np.column_stack([source.cells.text(name).to_numpy(object) for name in columns])
    added = {FOLD: np.tile([*columns.values()], len(table.frame)), score: cells.ravel()}
    return _with_table(source, replace(long, frame=long.frame.assign(**added)))


@lru_cache(maxsize=64)
def without_spreads(source: ScoreSource) -> ScoreSource:
    """The source with each cell such as 0.91 ± 0.02 cut to its mean, or itself if it has none."""
    means: dict[str, object] = {}
    for name in source.table.names:
        if not pd.api.types.is_numeric_dtype(source.table.frame[name]):
            text = source.cells.written(name)
            cut = text.str.replace(_WITH_SPREAD, r"\1\2\3", regex=True).str.replace("%%", "%")
            if not cut.equals(text):
                means[name] = cut
    return _with_columns(source, means) if means else source
