"""Detects columns that identify rows or subjects, such as ids, by their names and values."""

import re

import numpy as np
import pandas as pd

from evalreport.data.columns import Column

_FEWEST_ROWS = 20
_FEWEST_SUBJECTS, _FEWEST_IF_VAGUE = 5, 20
# Alone, these names may also mean a size or a kind, as "device" may be phone or tablet.
_VAGUE = re.compile("(?i)household|device|account|member|client")
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|key)$|^unnamed|^column \d+$)|[a-z]I[dD]$")
_SUBJECT = (
    "patient|subject|subj|participant|user|customer|cust|client|account|household|device|session"
    "|speaker|student|person|individual|animal|member|employee|respondent"
)
# Unlike ID_NAME, this does not match "index" or "key", as in "UV index" or the key of a song.
_SUBJECT_NAME = re.compile(
    rf"(?i:({_SUBJECT})([\W_]?(id|name|no|nr|nbr|num|number|code|key)\.?|\s?#)?"
    r"|(.*[\W_])?(id|uuid|guid)|id[\W_].+|mrn|eid|pid)|.*[a-z]I[dD]"
)
# Columns with these names may count up by one, and still be features.
_CALENDAR_NAME = re.compile(r"(?i)(.*[\W_])?(year|month|week|day|hour|age|time|date)s?([\W_].*)?")


def names_rows(name: str, column: Column) -> bool:
    """Whether a column identifies rows: nearly distinct categories, a counter, or distinct ids."""
    known = column.values[~column.missing]
    if len(known) < _FEWEST_ROWS:
        return False
    if column.categories is not None:
        return len(pd.unique(known)) >= 0.9 * len(known)
    if (known % 1).any() or len(pd.unique(known)) < len(known):
        return False
    counts_up = np.ptp(known) < 1.1 * len(known) and not _CALENDAR_NAME.fullmatch(name)
    return bool(counts_up or is_named_an_id(name))


def is_identifier(name: str, column: Column) -> bool:
    """Whether a column plainly only identifies rows. Distinct text may be a real feature."""
    return (column.categories is None or is_named_an_id(name)) and names_rows(name, column)


def names_subjects(name: str) -> bool:
    """Whether a column's name says that its values are patients, customers or the like."""
    return bool(_SUBJECT_NAME.fullmatch(name))


def has_subjects(name: str, column: Column) -> bool:
    """Whether a column has enough distinct subjects, and some on more than one row."""
    fewest = _FEWEST_IF_VAGUE if _VAGUE.fullmatch(name) else _FEWEST_SUBJECTS
    return fewest <= len(column.categories or ()) < int(np.count_nonzero(~column.missing))


def names_individuals(name: str) -> bool:
    """Whether a column's name suggests individuals, such as patient_id, and not just any id."""
    return names_subjects(name) and bool(re.search(f"(?i){_SUBJECT}|mrn", name))


def is_named_an_id(name: str) -> bool:
    return bool(ID_NAME.search(name)) or names_subjects(name)
