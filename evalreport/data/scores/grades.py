"""Parses grades as people and tools write them: numbers, words for a pass, and lists of passes."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array

_PASSES = ("true", "yes", "pass", "passed", "correct", "success", "✓", "✔", "✅")
_FAILS = ("false", "no", "fail", "failed", "incorrect", "wrong", "failure", "✗", "✘", "❌")
# P is "partial", as in Inspect. In a table, GradeReader may read it as "pass" instead.
_LETTERS = {"c": 1.0, "i": 0.0, "p": 0.5, "n": 0.0, "f": 0.0, "t": 1.0, "y": 1.0}
_WORDS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0) | _LETTERS
# promptfoo begins a cell with its verdict, and goes on with the answer.
_VERDICTS = {"[pass]": 1.0, "[fail]": 0.0, "[error]": np.nan}
_VERDICT = f"(?s)^({'|'.join(map(re.escape, _VERDICTS))}).*"


class GradeColumn(NamedTuple):
    """A column of grades, with NaN where a cell is empty or `odd`: text that is no grade.

    `words` has the cells that were read as words, in lower case, and is empty for the others. A
    list of passes is read as the share that pass, and `parts` has its length, or else 0.
    """

    values: Array
    odd: Array
    words: Array
    parts: Array

    def take(self, rows: Array) -> "GradeColumn":
        return GradeColumn(*(array[rows] for array in self))


def is_list_of_passes(cell: object) -> bool:
    """Whether a cell is a list of booleans. In lists of numbers, tools keep other things."""
    return isinstance(cell, list | np.ndarray) and all(isinstance(x, bool | np.bool_) for x in cell)


def read_grades(cells: Cells, column: str) -> GradeColumn:
    meanings, written = _WORDS | _VERDICTS, cells.table.frame[column]
    text = cells.text(column).str.lower().str.replace(_VERDICT, r"\1", regex=True)
    worded = text.isin(list(meanings)).to_numpy()
    listed = np.zeros(len(written), bool)
    if written.dtype == object:
        listed = np.array([*map(is_list_of_passes, written)], bool)
    if (worded | listed).any():
        frame = cells.table.frame.copy(deep=False)
        frame[column] = written.astype(object).where(~(worded | listed), None)
        cells = Cells(replace(cells.table, frame=frame), cells.read)
    values, odd = cells.numbers_and_odd(column)
    values, parts = np.where(odd, np.nan, values), np.zeros(len(written), int)
    values[worded] = [meanings[word] for word in text[worded]]
    parts[listed] = [*map(len, written[listed])]
    values[listed] = [np.mean(passes) if len(passes) else np.nan for passes in written[listed]]
    return GradeColumn(values, odd, np.asarray(text.where(worded, ""), object), parts)


def distinct_words(grades: GradeColumn) -> set[str]:
    return set(pd.unique(grades.words)) - {""}
