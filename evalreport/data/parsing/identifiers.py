"""Tells the columns that name rows or subjects from those that describe them."""

import re

import numpy as np
import pandas as pd

from evalreport.data.columns import Column

_FEWEST_ROWS = 20
FEWEST_SUBJECTS = 5
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|key)$|^unnamed|^column \d+$)|[a-z]I[dD]$")
_SUBJECT = (
    "patient|subject|subj|participant|user|customer|cust|client|account|household|device|session"
    "|speaker|student|person|individual|animal|member|employee|respondent"
)
# Unlike ID_NAME it leaves out "UV index" and the key of a song, which repeat and are no names.
_SUBJECT_NAME = re.compile(
    rf"(?i:({_SUBJECT})([\W_]?(id|name|no|nr|nbr|num|number|code|key)\.?|\s?#)?"
    r"|(.*[\W_])?(id|uuid|guid)|id[\W_].+|mrn|eid|pid)|.*[a-z]I[dD]"
)
# These may count up by one, and still say something.
_CALENDAR_NAME = re.compile(r"(?i)(.*[\W_])?(year|month|week|day|hour|age|time|date)s?([\W_].*)?")


def names_rows(name: str, column: Column) -> bool:
    """Whether a column is nearly distinct categories, or a counter, or distinct and named an id."""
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
    """Whether it is plain that a column only names rows. Distinct text may be a model's to read."""
    return (column.categories is None or is_named_an_id(name)) and names_rows(name, column)


def names_subjects(name: str) -> bool:
    """Whether a column's name says that its values are patients, customers or the like."""
    return bool(_SUBJECT_NAME.fullmatch(name))


def is_named_an_id(name: str) -> bool:
    return bool(ID_NAME.search(name)) or names_subjects(name)
