"""Hashes of a saved model's training rows, used to detect when it is tested on them."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from evalreport.data.columns import Column, Columns
from evalreport.data.copies import pairs_by_chance, row_hashes
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import unpadded

_MOST_HASHES = 100_000
_SIGNIFICANCE_LEVEL = 1e-4


def record_of(columns: Columns) -> dict[str, Any]:
    """Returns the training rows' 32-bit hashes, and the `chance` that a new row matches one.

    A large table keeps only its smallest hashes, which sample the same rows in any other table.
    """
    hashes = np.sort(_hashes(columns))
    rows, arrays = len(hashes), [column.values for column in columns.values()]
    # Good-Turing: a new row matches about as often as a training row matches another.
    repeated = float(pd.Series(hashes).duplicated(keep=False).mean())
    expected = 2 * pairs_by_chance(arrays, np.zeros(rows, int)) / rows
    return {
        "hashes": base64.b64encode(hashes[:_MOST_HASHES].astype("<u4").tobytes()).decode(),
        "whole": rows <= _MOST_HASHES,
        "chance": min(max(repeated, expected) + rows / 2**32, 1.0),
    }


def rows_seen(record: Mapping[str, Any], columns: Columns) -> int:
    """About how many of these rows are in the record, or 0 if chance explains the matches."""
    known, hashes = np.frombuffer(base64.b64decode(record["hashes"]), "<u4"), _hashes(columns)
    judged = np.sort(hashes if record["whole"] else hashes[hashes <= known[-1]])
    if not (matches := int(np.isin(judged, known).sum())):
        return 0
    p_value = special.bdtrc(matches - 1, len(judged), record["chance"])
    # If chance could explain the matches, count them only if the two sets of rows are identical.
    if p_value > _SIGNIFICANCE_LEVEL and not np.array_equal(judged[: len(known)], known):
        return 0
    return round(matches * len(hashes) / len(judged))


def _hashes(columns: Columns) -> Array:
    arrays = [*map(_comparable, columns.values())]
    return np.asarray(row_hashes(arrays, len(arrays[0])) >> np.uint64(32), np.uint32)


def _comparable(column: Column) -> Array:
    """A hash of each cell that does not depend on the column's dtype or number formatting."""
    if column.categories is None:
        return _of_numbers(column.values)
    labels = pd.Series([*map(unpadded, column.categories), ""], dtype=object)
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float)
    is_text = np.isnan(numbers) & (labels != "").to_numpy()
    hashes = np.where(is_text, pd.util.hash_array(labels.to_numpy()), _of_numbers(numbers))
    return np.asarray(hashes[column.values])


def _of_numbers(values: Array) -> Array:
    # Saving a table again can change the last digits.
    with np.errstate(over="ignore"):
        rounded = np.where(np.isnan(values), np.inf, values + 0.0).astype(np.float32)
    return rounded.view(np.uint32).astype(np.uint64)
