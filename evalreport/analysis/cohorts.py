"""Describes each cohort (the final test set or an external set), as a paper's first table does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.cohorts import Cohort, Profile
from evalreport.stats.disclosure import FEWEST_ROWS, moments
from evalreport.tasks.labels import as_text

_MOST_COLUMNS = 40
_MOST_VALUES = 6


def development(experiment: Experiment) -> Cohort | None:
    """Describes the rows that models are refitted on for the cohorts, or None without cohorts."""
    refit, dataset = experiment.refit, experiment.dataset
    return _described("Development", dataset, refit.train, dataset) if refit else None


def cohort_of(test_set: TestSet) -> Cohort:
    """Describes one cohort, with the comparisons of the models on its rows."""
    title, rows = test_set.dataset.title or "Final test set", test_set.design.splits.tested
    cohort = _described(title, test_set.dataset, rows, test_set.experiment.dataset)
    lacking = test_set.dataset.metadata.rows_without_target if test_set.dataset.title else 0
    return cohort.model_copy(
        update={"comparisons": test_set.all_pairs("all pairs"), "rows_without_target": lacking}
    )


def _described(title: str, dataset: Dataset, rows: Array, like: Dataset) -> Cohort:
    columns, known = (
        {**dataset.metadata.slices, **dataset.columns},
        {**like.metadata.slices, **like.columns},
    )
    return Cohort(
        title=title,
        rows=len(rows),
        rows_without_target=dataset.metadata.rows_without_target,
        groups=len(np.unique(dataset.groups.values[rows])) if dataset.groups else None,
        weighted=dataset.weights is not None,
        target=_profile(dataset.target_name, dataset.target.take(rows), dataset.task.labels, 0),
        columns=[
            _profile(name, columns[name].take(rows), _shown(known[name]), FEWEST_ROWS)
            for name in list(known)[:_MOST_COLUMNS]
            if name in columns
        ],
    )


def _shown(column: Column) -> list[str]:
    """The values whose counts are published: a column's commonest, or none if it is continuous."""
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    if column.categories is None and len(values) > _MOST_VALUES:
        return []
    commonest = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
    kept = np.sort(values[commonest[counts[commonest] >= FEWEST_ROWS]])
    return [*map(as_text, replace(column, values=kept).spelt.tolist())]


def _profile(name: str, column: Column, shown: Sequence[str], fewest: int) -> Profile:
    """A column's summary. It counts those of the `shown` values that have `fewest` rows here."""
    known, missing = column.values[~column.missing], int(column.missing.sum())
    if len(column.values) < FEWEST_ROWS:
        return Profile(name=name, missing=missing)
    if shown or column.categories is not None:
        values, counts = np.unique(known, return_counts=True)
        labels = map(as_text, replace(column, values=values).spelt.tolist())
        rows = dict(zip(labels, counts.tolist(), strict=True))
        held = {value: rows.get(value, 0) for value in shown if rows.get(value, 0) >= fewest}
        return Profile(name=name, missing=missing, counts=held)
    mean, std = moments(known)
    return Profile(name=name, missing=missing, mean=mean, std=std)
