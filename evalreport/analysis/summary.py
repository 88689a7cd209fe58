"""Describes a dataset in aggregates: its columns, its target, and how they go together."""

from collections.abc import Iterator

import numpy as np

from evalreport.analysis.binning import histogram
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.metrics.prediction import Array
from evalreport.results.datasets import ColumnSummary, Correlations, DataSummary
from evalreport.stats.disclosure import FEWEST_FOR_RANGE, FEWEST_ROWS, is_aggregate, moments

_SHOWN_FEATURES = 20
_SHOWN_CLASSES = 30
_VALUES_OF_A_CATEGORY = 10


def summarise(dataset: Dataset, rows: Array) -> DataSummary:
    """Describes a dataset. Correlations use only `rows`, to keep the final test set unseen."""
    if not dataset.task.has_target:
        return DataSummary(columns=[])
    classes = dataset.target.categories
    has_range = not classes and len(dataset.y) >= FEWEST_FOR_RANGE
    return DataSummary(
        columns=[_column(name, dataset.columns[name]) for name in dataset.features],
        class_counts=np.bincount(dataset.y, minlength=len(classes)).tolist() if classes else None,
        target_histogram=histogram(dataset.y) if has_range else None,
        correlations=_correlations(dataset, rows),
        rows_without_target=dataset.metadata.rows_without_target,
    )


def _column(name: str, column: Column) -> ColumnSummary:
    known = column.values[~column.missing]
    numbers = column.categories is None
    mean, std = moments(known) if numbers else (None, None)
    return ColumnSummary(
        name=name,
        kind="number" if numbers else "category",
        missing=len(column.values) - len(known),
        distinct=len(np.unique(known)),
        mean=mean,
        std=std,
    )


def _as_numbers(name: str, column: Column) -> Iterator[tuple[str, Array]]:
    """A column as named arrays of numbers: itself, or an indicator for each common category."""
    if column.categories is None:
        yield name, column.values
        return
    counts = np.bincount(column.values[~column.missing], minlength=len(column.categories))
    commonest = np.argsort(-counts, kind="stable")[:_VALUES_OF_A_CATEGORY]
    for code in [1] if len(counts) == 2 else commonest:
        if counts[code] >= FEWEST_ROWS:
            indicator = np.where(column.missing, np.nan, column.values == code)
            yield f"{name} = {column.categories[code]}", indicator


def _pearson(x: Array, y: Array, classes: int) -> Array:
    """Pearson's r with each class against the rest, or with a number, where x is known."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if not is_aggregate(x) or np.ptp(x) == 0:
        return np.full(max(classes, 1), np.nan)
    x = (x - x.mean()) / x.std()
    if not classes:
        return np.array([np.mean(x * (y - y.mean())) / y.std()])
    share = np.bincount(y, minlength=classes) / len(y)
    r: Array = np.bincount(y, x, classes) / len(y) / np.sqrt(share * (1 - share))
    return r


def _correlations(dataset: Dataset, rows: Array) -> Correlations | None:
    task, y = dataset.task, dataset.y[rows]
    shown = sorted(
        sorted(task.judged, key=lambda code: -dataset.truth.class_rows[code])[:_SHOWN_CLASSES]
    )
    names = [task.labels[code] for code in shown] or [dataset.target_name]
    with np.errstate(all="ignore"):
        by_feature = [
            (label, _pearson(x, y, len(task.classes))[shown or [0]])
            for name in dataset.features
            for label, x in _as_numbers(name, dataset.columns[name].take(rows))
        ]
    by_feature = [(label, r) for label, r in by_feature if np.isfinite(r).any()]
    strongest = sorted(by_feature, key=lambda pair: -np.abs(pair[1][np.isfinite(pair[1])]).max())
    if not strongest:
        return None
    return Correlations(
        features=[label for label, _ in strongest[:_SHOWN_FEATURES]],
        targets=names,
        values=[r.tolist() for _, r in strongest[:_SHOWN_FEATURES]],
        total=len(by_feature),
    )
