"""Checks on how rows are split, and on whether groups keep subjects on one side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from evalreport.analysis.checks.check import Remark, Remarks, data_check, voiding, warning
from evalreport.data.columns import Column
from evalreport.data.copies import MANY_COPIES
from evalreport.data.dataset import Dataset
from evalreport.data.parsing.identifiers import names_individuals
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.resampling.planning import shared_subjects, target_clusters
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.tasks.labels import match

_FEW_GROUPS = 20


@data_check("ordered-rows")
def ordered_rows(experiment: Experiment) -> Remarks:
    splitter, dataset = experiment.splitter, experiment.dataset
    if splitter.method != "kfold" or splitter.spec.shuffle or dataset.groups is not None:
        return None
    sizes = [len(split.test) for split in experiment.splits.first_repeat]
    fold = np.repeat(np.arange(len(sizes)), sizes)
    tests = [
        (share, p, name)
        for name, column in [(dataset.target_name, dataset.target), *experiment.features.items()]
        for share, p in _between_folds(column.take(experiment.splits.tested), fold)
    ]
    strong = sorted((t for t in tests if t[0] >= 0.02 and t[1] * len(tests) < 0.001), reverse=True)
    if not strong:
        return []
    names = [*dict.fromkeys(quoted(name) for _, _, name in strong)]
    return [
        warning(
            f"The folds follow the file's order, and differ in {joined(names, 'columns')}: the "
            f"fold explains {strong[0][0]:.0%} of the variation in {names[0]}. Scores then depend "
            "on that order. Set shuffle = true or, if the order is time, name it in time."
        )
    ]


def _between_folds(column: Column, fold: Array) -> Iterator[tuple[float, float]]:
    """Yields (share of variance between folds, p-value) from one-way ANOVAs of a column by fold.

    Numbers get one test, on ranks. Each of the ten commonest categories gets one, on its indicator.
    """
    parts = [pd.Series(column.values).rank().fillna(0).to_numpy()]
    if column.categories is not None:
        commonest = pd.Series(column.values).value_counts().index[:10]
        parts = [(column.values == code).astype(float) for code in commonest]
    sizes = np.bincount(fold)
    for part in (values - values.mean() for values in parts if np.ptp(values)):
        share = min(float((np.bincount(fold, part) ** 2 / sizes).sum() / (part @ part)), 1)
        freedom = (len(sizes) - 1) / 2, (len(fold) - len(sizes)) / 2
        yield share, float(special.betaincc(*freedom, share))


@data_check("shuffled-time")
def shuffled_time(experiment: Experiment) -> Remarks:
    if experiment.dataset.times is None or not experiment.learning:
        return None
    if (backtest := experiment.dataset.backtest) and backtest.staggered:
        return _across_staggered_series(experiment)
    text = (
        "The rows have a time, and this split trains on rows that are no earlier than its test "
        'rows, so scores can flatter a forecast. Use split = { method = "time" }.'
    )
    voids = dict.fromkeys(experiment.learning, "was trained on the future of its test rows")
    return [] if experiment.splitter.in_time else [voiding(text, voids)]


def _across_staggered_series(experiment: Experiment) -> Remarks:
    pooling = [name for name in experiment.learning if experiment.models[name].learner.pools_series]
    text = (
        "The series have cutoffs of their own, so a model that learns from all of them is trained "
        "on some at times later than the others' test rows. Give them the same cutoffs or, if they "
        "share no calendar, mute this finding."
    )
    voids = dict.fromkeys(pooling, "was trained on other series' values from after its cutoffs")
    return [voiding(text, voids)] if pooling else []


@data_check("few-groups")
def few_groups(experiment: Experiment) -> Remarks:
    if (groups := experiment.dataset.groups) is None:
        return None
    tested = len(np.unique(groups.values[experiment.splits.tested]))
    has_target = experiment.dataset.task.has_target
    rows = "test rows" if has_target else "items"
    text = (
        f"The {rows} hold only {count(tested, 'group')}. Below {_FEW_GROUPS}, intervals are "
        "rough and one unusual group can decide a verdict. Test on more groups"
    )
    advice = ", as kfold does." if len(experiment.splits.first_repeat) == 1 and has_target else "."
    return [warning(text + advice)] if tested < _FEW_GROUPS else []


@data_check("shared-groups")
def shared_groups(experiment: Experiment) -> Remarks:
    dataset = experiment.dataset
    if not dataset.group_names or not experiment.learning or experiment.splitter.in_time:
        return None
    remarks = [
        voiding(
            f"The groups do not keep {quoted(name)} together: {percent(share)} of the test rows "
            "share theirs with a training row, and such rows tend to have the same target. If the "
            "model will be used on new ones, name that column in group; if not, mute this finding.",
            _voids(experiment) if names_individuals(name) else {},
            [name],
        )
        for name, share in shared_subjects(experiment.splitter)
    ]
    externals = (
        _groups_shared_with_external(experiment, external)
        for external in dataset.externals.values()
    )
    return [*remarks, *filter(None, externals)]


def _groups_shared_with_external(experiment: Experiment, external: Dataset) -> Remark | None:
    """A remark if an external set has groups that the training rows have too.

    Two sites may both number their patients from 1, so the targets must agree as well.
    """
    dataset, refit = experiment.dataset, experiment.refit
    ours, theirs = dataset.group_names, external.group_names
    if not (ours and theirs and refit):
        return None
    codes = match(theirs.categories or (), ours.categories or ())[theirs.values]
    # One training row and one external row for each group that is in both.
    _, here, there = np.intersect1d(ours.values[refit.train], codes, return_indices=True)
    share = float(pd.Series(codes).isin(codes[there]).mean())
    targets = np.concatenate([dataset.y[refit.train[here]], external.y[there]])
    if share < MANY_COPIES or not target_clusters(dataset.task, targets, np.tile(there, 2)):
        return None
    text = (
        f"{percent(share)} of the rows of {external.title} are of groups that the training rows "
        "have too, with like targets, so a model can score well by recognising them. Remove those "
        "groups from one of the files."
    )
    return voiding(text, _voids(experiment))


def _voids(experiment: Experiment) -> dict[str, str]:
    return dict.fromkeys(experiment.learning, "was tested on subjects that it was trained on")
