"""Finds duplicate rows, and tells true copies from rows that match by chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from evalreport.data.dataset import Dataset
from evalreport.data.fields import CategoryField
from evalreport.data.parsing.identifiers import names_rows
from evalreport.metrics.prediction import Array

# Duplicates can affect a score once they are this share of the rows.
MANY_COPIES = 0.01
# Inflates the expected number of chance matches, since columns are correlated.
_SAFETY_FACTOR = 3
_SIGNIFICANCE = 0.001
_FEWEST_DISTINCT = 20


def row_hashes(arrays: Sequence[Array], rows: int) -> Array:
    """A hash of each row's values in these columns."""
    hashes = np.zeros(rows, np.uint64)
    for values in arrays:
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(values + 0))
    return hashes


def row_kinds(arrays: Sequence[Array], rows: int) -> Array:
    """A code for each row, which identical rows share."""
    return np.asarray(pd.factorize(row_hashes(arrays, rows))[0])


def copied_rows(features: Sequence[str], *datasets: Dataset) -> Array | None:
    """A code per row, shared by duplicates in features and target; None if they are by chance.

    The rows of several datasets, such as one and its external set, are concatenated.
    """
    # A backtest repeats a value for each cutoff, and none of them is known at its own.
    if datasets[0].backtest:
        return None
    kinds = _copied_in(features, datasets)
    if kinds is not None:
        return kinds
    informative = _without_identifiers(features, datasets[0])
    return _copied_in(informative, datasets) if len(informative) < len(features) else None


def _without_identifiers(features: Sequence[str], dataset: Dataset) -> list[str]:
    """The features, without categorical ones that differ in nearly every row, such as an id."""
    fields = dataset.metadata.schema.fields
    return [
        name
        for name in features
        if not isinstance(fields.get(name), CategoryField)
        or not names_rows(name, dataset.columns[name])
    ]


def feature_arrays(features: Sequence[str], *datasets: Dataset) -> list[Array]:
    """Each feature's values over these datasets, and the time if there is one dataset."""
    arrays = [np.concatenate([d.columns[name].values for d in datasets]) for name in features]
    if len(datasets) == 1 and (times := datasets[0].times) is not None:
        # The same values at another time are another observation.
        arrays.append(times)
    return arrays


def _copied_in(features: Sequence[str], datasets: Sequence[Dataset]) -> Array | None:
    arrays = feature_arrays(features, *datasets)
    y, strata = (np.concatenate([getattr(d, key) for d in datasets]) for key in ("y", "strata"))
    # A duplicate inflates a score only if its target matches too.
    kinds = row_kinds([*arrays, y], len(y))
    if (
        not features
        or kinds.max() + 1 == len(y)
        or _is_coarse_grid(row_kinds(arrays, len(y)), kinds)
    ):
        return None
    arrays = arrays if strata.any() else [*arrays, y]
    expected = pairs_by_chance(arrays, strata)
    return (
        kinds if special.gammainc(_pairs(arrays, strata).sum(), expected) < _SIGNIFICANCE else None
    )


def _is_coarse_grid(by_features: Array, with_target: Array) -> bool:
    """Whether rows match only because the features take few combinations of values.

    True if there are few distinct rows, or if most repeated rows also occur with another target.
    """
    targets = np.bincount(by_features[np.unique(with_target, return_index=True)[1]])
    repeated = np.bincount(with_target)[with_target] > 1
    return len(targets) < _FEWEST_DISTINCT or (targets[by_features[repeated]] > 1).mean() > 0.5


def pairs_by_chance(arrays: Sequence[Array], strata: Array) -> float:
    """A generous estimate of how many pairs of rows in a stratum match in all columns by chance.

    It takes the chance that one half of the columns matches, times that of the other half.
    """
    # Drop redundant columns, which would always match together.
    arrays = list({pd.factorize(values)[0].tobytes(): values for values in arrays}.values())
    half = len(arrays) // 2
    first, second, every = (_pairs(part, strata) for part in (arrays[:half], arrays[half:], []))
    return _SAFETY_FACTOR * float((first * second / np.maximum(every, 1)).sum())


def _pairs(arrays: Sequence[Array], strata: Array) -> Array:
    """By stratum, how many pairs of its rows match."""
    kinds = row_kinds([*arrays, strata], len(strata))
    return np.asarray(np.bincount(strata, np.bincount(kinds)[kinds] - 1) / 2)
