"""Finds the column in which another tool has labelled its training rows and its test rows."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import as_typed

_TRAIN = ("train", "training", "trainset", "train set", "in-sample", "in sample")
_VALIDATION = ("val", "valid", "validation", "dev", "eval", "calibration")
_TEST = ("test", "testing", "testset", "test set", "holdout", "hold-out", "out-of-sample", "oot")
SPLIT_LABELS = (*_TRAIN, *_VALIDATION, *_TEST)
# The names of boolean columns, and whether true means a training row.
_FLAGS = {"is_train": True, "is_training": True, "in_train": True, "is_test": False}


class SplitColumn(NamedTuple):
    """A train/test `column`, and masks of the rows that it labels as training and as test rows."""

    column: str
    train: Array
    test: Array


def find_split_column(cells: Cells) -> SplitColumn | None:
    """The table's train/test column, if it has one.

    Validation rows count as test rows only if no row is labelled as test.
    """
    first_row = cells.table.frame.iloc[:1].to_numpy(object).ravel()
    for name, first in zip_longest(cells.table.names, first_row):
        is_train = _FLAGS.get(as_typed(name))
        if is_train is not None:
            flags = cells.text(name).map(as_typed).to_numpy()
            if set(flags) <= {"0", "1"}:
                return SplitColumn(name, (flags == "1") == is_train, (flags == "1") != is_train)
        if not (isinstance(first, str) and as_typed(first) in SPLIT_LABELS):
            continue
        codes, distinct = cells.text(name).factorize()
        words = np.array([*map(as_typed, distinct)])
        if np.isin(words, SPLIT_LABELS).mean() > 0.5 and np.isin(words, _TRAIN).any():
            test = _TEST if np.isin(words, _TEST).any() else _VALIDATION
            return SplitColumn(name, np.isin(words, _TRAIN)[codes], np.isin(words, test)[codes])
    return None
