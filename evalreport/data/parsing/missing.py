"""The words and numbers that people write for a missing value."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.metrics.prediction import Array

# Missing only among numbers: in a column of text, "NA" and "None" are values like any other.
MISSING_NUMBERS = (
    *("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "\\n", "?", ".", "-", "--", "–", "—"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)
# The words that pandas.read_csv takes for missing, even in a column of text.
PANDAS_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")
_NINES = re.compile(r"-?9{2,}(\.9+)?|-9")
_ROUND_AND_NEGATIVE = re.compile(r"-1|-[1-9]00+")
_FEWEST_VALUES, _FEWEST_CODED = 10, 3
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}


def is_missing_word(text: pa.Array, markers: Sequence[str] = ()) -> Array:
    """Which cells are a usual word for missing or one of the study's `markers`, in any case."""
    words = pa.array([*MISSING_NUMBERS, *map(str.lower, markers)], pa.large_string())
    return np.array(pc.is_in(pc.utf8_lower(text), words), bool)


def missing_words(labels: Sequence[str]) -> list[str]:
    """The class labels that seem to mean "missing", beside two or more that do not."""
    words = [label for label in labels if label.lower() in MISSING_NUMBERS]
    others = [label for label in labels if label not in words]
    is_yes_no = {label.lower() for label in others} <= _ANSWERS

    def is_class(word: str) -> bool:
        # "None" goes with "Mild" and "Severe", "-" with "+", "NA" with "EU" and "Na" with "Cl".
        if word.lower() == "none" or not word.strip("-–—."):
            return not is_yes_no
        shape = {"NA": "[A-Z]{2,5}", "Na": "[A-Z][a-z]?"}.get(word, "")
        codes = all(re.fullmatch(shape, label) for label in others)
        return codes and any(len(label) == 2 for label in others) and not is_yes_no

    return [word for word in words if not is_class(word)] if len(others) > 1 else []


def missing_code(values: Array) -> int | float | None:
    """A likely missing-value code such as -999, or None.

    It must be the minimum or maximum, and either far from the rest or the only negative value.
    """
    distinct, rows = np.unique(values, return_counts=True)
    if len(distinct) <= _FEWEST_VALUES:
        return None
    for end, neighbour in ((0, 1), (-1, -2)):
        code = int(distinct[end]) if distinct[end].is_integer() else float(distinct[end])
        is_far = abs(code - distinct[neighbour]) > np.ptp(np.delete(distinct, end))
        # -1 is a real value if 0 and 1 follow it, and it is no more frequent than 0.
        is_tail = code == -1 and distinct[1] == 0 and rows[0] <= rows[1] and distinct[2] == 1
        is_only_negative = end == 0 and code < 0 <= distinct[1] and not is_tail
        repeats = rows[end] >= _FEWEST_CODED
        if _NINES.fullmatch(str(code)) and is_far and abs(code) > 100:
            return code
        is_usual = _NINES.fullmatch(str(code)) or _ROUND_AND_NEGATIVE.fullmatch(str(code))
        if is_usual and repeats and (is_far or is_only_negative):
            return code
    return None
