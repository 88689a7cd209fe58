"""What a saved model remembers of its training rows, so that it is never scored on them."""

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
_RISK = 1e-4


def record_of(columns: Columns) -> dict[str, Any]:
    """A record of training rows: their short hashes, and the `chance` that a new row matches.

    Of very many rows only the smallest hashes are kept, which are the same rows in any table.
    """
    hashes = np.sort(_hashes(columns))
    rows, arrays = len(hashes), [column.values for column in columns.values()]
    # As often as a training row matches another, so will a new one (Good and Turing).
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
    chance = special.bdtrc(matches - 1, len(judged), record["chance"])
    # Where rows repeat a lot, only the very same rows are beyond chance.
    if chance > _RISK and not np.array_equal(judged[: len(known)], known):
        return 0
    return round(matches * len(hashes) / len(judged))


def _hashes(columns: Columns) -> Array:
    arrays = [*map(_comparable, columns.values())]
    return np.asarray(row_hashes(arrays, len(arrays[0])) >> np.uint64(32), np.uint32)


def _comparable(column: Column) -> Array:
    """A hash for each cell that another table shares, however it spells or types the column."""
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
