"""Reads scores as people and tools write them: numbers, and the words for a pass."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array

_PASSES = ("true", "yes", "pass", "passed", "correct", "success", "✓", "✔", "✅")
_FAILS = ("false", "no", "fail", "failed", "incorrect", "wrong", "failure", "✗", "✘", "❌")
_WORDS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILS, 0.0)
# A letter means something only beside the others: P is Inspect's "partial", but a pass beside F.
_ALPHABETS = (
    {"c": 1.0, "i": 0.0, "p": 0.5, "n": 0.0},
    {"p": 1.0, "f": 0.0},
    {"t": 1.0, "f": 0.0},
    {"y": 1.0, "n": 0.0},
)


class Grades(NamedTuple):
    """A column's numbers, with NaN where a cell is empty or `odd`: text that is no score."""

    values: Array
    odd: Array


def read_grades(cells: Cells, column: str) -> Grades:
    text = cells.text(column).str.lower()
    letters = {cell for cell in text.unique() if len(cell) == 1 and cell.isalpha()}
    alphabet = max(_ALPHABETS, key=lambda each: len(letters & each.keys()))
    meanings = _WORDS | alphabet
    if not (worded := text.isin(list(meanings)).to_numpy()).any():
        values, odd = cells.numbers_and_odd(column)
        return Grades(np.where(odd, np.nan, values), odd)
    frame = cells.table.frame.copy(deep=False)
    frame[column] = frame[column].astype(object).where(~worded, None)
    values, odd = Cells(replace(cells.table, frame=frame), cells.read).numbers_and_odd(column)
    values[worded] = [meanings[word] for word in text[worded]]
    return Grades(np.where(odd, np.nan, values), odd)
