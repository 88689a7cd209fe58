"""Finds rows that are copies of each other, and tells them from rows that match by chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from evalreport.data.dataset import Dataset
from evalreport.data.fields import CategoryField
from evalreport.data.parsing.identifiers import names_rows
from evalreport.metrics.prediction import Array

# From this share of the rows, copies can move a score.
MANY_COPIES = 0.01
# Columns go together in ways that the estimate of chance misses.
_ALLOWANCE = 3
_RISK = 0.001
_FEWEST_DISTINCT = 20


def row_hashes(arrays: Sequence[Array], rows: int) -> Array:
    hashes = np.zeros(rows, np.uint64)
    for values in arrays:
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(values + 0))
    return hashes


def row_kinds(arrays: Sequence[Array], rows: int) -> Array:
    """A code for each row, the same for rows that are the same."""
    return np.asarray(pd.factorize(row_hashes(arrays, rows))[0])


def copied_rows(features: Sequence[str], *datasets: Dataset) -> Array | None:
    """Each row's code by its features and target, if more rows repeat than chance explains.

    The rows of several datasets, such as one and its external set, are taken one after the other.
    """
    kinds = _copied_in(features, datasets)
    if kinds is None and len(telling := _telling(features, datasets[0])) < len(features):
        return _copied_in(telling, datasets)
    return kinds


def _telling(features: Sequence[str], dataset: Dataset) -> list[str]:
    """Without categories that differ in nearly every row, as a copy's own reference does."""
    fields = dataset.metadata.schema.fields
    return [
        name
        for name in features
        if not isinstance(fields.get(name), CategoryField)
        or not names_rows(name, dataset.columns[name])
    ]


def feature_arrays(features: Sequence[str], *datasets: Dataset) -> list[Array]:
    arrays = [np.concatenate([d.columns[name].values for d in datasets]) for name in features]
    if len(datasets) == 1 and (times := datasets[0].times) is not None:
        # The same values at another time are another observation.
        arrays.append(times)
    return arrays


def _copied_in(features: Sequence[str], datasets: Sequence[Dataset]) -> Array | None:
    arrays = feature_arrays(features, *datasets)
    y, strata = (np.concatenate([getattr(d, key) for d in datasets]) for key in ("y", "strata"))
    # Only a copy with the same answer flatters a model.
    kinds = row_kinds([*arrays, y], len(y))
    if not features or kinds.max() + 1 == len(y) or _are_cells(row_kinds(arrays, len(y)), kinds):
        return None
    arrays = arrays if strata.any() else [*arrays, y]
    expected = pairs_by_chance(arrays, strata)
    return kinds if special.gammainc(_pairs(arrays, strata).sum(), expected) < _RISK else None


def _are_cells(alike: Array, kinds: Array) -> bool:
    """Whether rows with the same features are different cases, in the cells of a coarse grid.

    Then the cells are few, or the target varies in most of them, which copies would not do.
    """
    targets = np.bincount(alike[np.unique(kinds, return_index=True)[1]])
    repeated = np.bincount(kinds)[kinds] > 1
    return len(targets) < _FEWEST_DISTINCT or (targets[alike[repeated]] > 1).mean() > 0.5


def pairs_by_chance(arrays: Sequence[Array], strata: Array) -> float:
    """At most about how many pairs of rows of one stratum would match in all these columns.

    It takes the chance that one half of the columns matches, times that of the other half.
    """
    # A column that repeats another would match whenever that one does.
    arrays = list({pd.factorize(values)[0].tobytes(): values for values in arrays}.values())
    half = len(arrays) // 2
    first, second, every = (_pairs(part, strata) for part in (arrays[:half], arrays[half:], []))
    return _ALLOWANCE * float((first * second / np.maximum(every, 1)).sum())


def _pairs(arrays: Sequence[Array], strata: Array) -> Array:
    """By stratum, how many pairs of its rows match."""
    kinds = row_kinds([*arrays, strata], len(strata))
    return np.asarray(np.bincount(strata, np.bincount(kinds)[kinds] - 1) / 2)
