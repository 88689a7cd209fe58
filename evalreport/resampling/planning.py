"""Adapts the default splits to declared test rows and duplicates, and checks for group leakage."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.columns import Column
from evalreport.data.copies import MANY_COPIES, copied_rows, feature_arrays, row_kinds
from evalreport.data.dataset import Dataset
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.resampling.splitter import PERIODS, Splitter
from evalreport.results.findings import Reading
from evalreport.results.wording import count, percent, quoted
from evalreport.stats.clustering import intraclass_correlation
from evalreport.tasks.task import Task

# The intraclass correlation of the target from which sharing subjects inflates scores.
_LEAST_ICC = 0.1
_MOST_ROWS, _MOST_CLASSES = 20_000, 10


def planned(splitter: Splitter, declared: Sequence[Split]) -> Splitter:
    """Adapts a splitter to the splits `declared` in files of predictions, or to duplicate rows.

    It also states which rows `final_from` sets aside.
    """
    dataset, spec = splitter.dataset, splitter.spec
    if declared and not spec.model_fields_set and dataset.held_out is None:
        return _as_declared(splitter, declared)
    if spec.method is None and splitter.method == "kfold":
        return _with_copies_together(splitter)
    return splitter if spec.final_from is None else _with_final_stated(splitter)


def crossing(codes: Array, splits: Iterable[Split]) -> int:
    """The number of test rows, over all splits, whose code is also in their training rows."""
    return sum(int(np.isin(codes[s.test], codes[s.train]).sum()) for s in splits)


def _with_reading(dataset: Dataset, text: str) -> Dataset:
    """The dataset with `text` added to its readings: the notes on choices made for the user."""
    readings = (*dataset.metadata.readings, Reading(text=text))
    return replace(dataset, metadata=replace(dataset.metadata, readings=readings))


def _as_declared(splitter: Splitter, declared: Sequence[Split]) -> Splitter:
    """Tests on the rows that all outside predictions declare as test rows, and none as training."""
    train = reduce(np.union1d, (split.train for split in declared))
    test = np.setdiff1d(reduce(np.intersect1d, (split.test for split in declared)), train)
    if not len(train) or not len(test):
        return splitter
    dataset = _with_reading(
        splitter.dataset,
        f"The predictions mark {count(len(train), 'row')} as training rows, so only the "
        f"{len(test):,} that they mark for testing are scored.",
    )
    return replace(splitter, dataset=dataset, declared=Split(train, test))


def _with_final_stated(splitter: Splitter) -> Splitter:
    """Adds a reading that says which rows are the final test set, and which the gap leaves out."""
    final, start, times = splitter.outer[1], splitter.final_from, splitter.dataset.times
    assert final is not None
    assert start is not None
    assert times is not None
    text = f"The final test set is the {count(len(final.test), 'row')} from {start.label} on."
    if unused := len(times) - len(final.train) - len(final.test):
        text += f" The gap before it leaves out {count(unused, 'row')}."
    distinct = len(np.unique(times[final.test]))
    if distinct < PERIODS and splitter.dataset.groups is None:
        text += (
            " Its rows are all of one time, so its scores have no intervals."
            if distinct == 1
            else f" Its rows are of only {distinct} times, so its intervals are wide."
        )
        text += " An earlier start or a finer time column would help."
    return replace(splitter, dataset=_with_reading(splitter.dataset, text))


def _with_copies_together(splitter: Splitter) -> Splitter:
    """Groups duplicate rows into one fold, if many would otherwise be in both training and test."""
    dataset = splitter.dataset
    if not splitter.trains or (kinds := copied_rows(dataset.features, dataset)) is None:
        return splitter
    splits, copies = splitter.outer[0], len(kinds) - int(kinds.max()) - 1
    crossed = crossing(kinds, splits.first_repeat)
    if not crossed or max(crossed / len(splits.tested), copies / len(kinds)) < MANY_COPIES:
        return splitter
    # Rows with equal features but different targets are grouped too: if one is trained on, the
    # other is sure to be mispredicted.
    groups = _merged_groups(row_kinds(feature_arrays(dataset.features, dataset), len(kinds)), kinds)
    groups = groups if dataset.groups is None else _merged_groups(dataset.groups.values, groups)
    # Duplicates can chain the study's groups into one too large for a fold: then leave them.
    if np.bincount(groups).max() > len(groups) / splitter.spec.folds and dataset.groups:
        return splitter
    dataset = _with_reading(
        replace(dataset, groups=Column(groups)),
        f"{count(copies, 'row')} of {len(kinds):,} {'repeats' if copies == 1 else 'repeat'} an "
        "earlier row, so copies are kept in one fold and count once in intervals. To split them "
        'like other rows, set split.method = "kfold".',
    )
    return replace(splitter, dataset=dataset)


def _merged_groups(groups: Array, kinds: Array) -> Array:
    """Merges `groups` that share a code in `kinds`, and returns each row's merged group code."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    size = int(groups.max()) + 1
    nodes = size + int(kinds.max()) + 1
    links = coo_matrix((np.ones(len(groups)), (groups, size + kinds)), shape=(nodes, nodes))
    return np.asarray(connected_components(links, directed=False)[1][groups])


def check_subjects(splitter: Splitter) -> None:
    """Raises a question if the study has no groups, but a column seems to identify subjects."""
    if not splitter.dataset.group_names and (suspects := shared_subjects(splitter)):
        raise _subjects_question(suspects, given=splitter.is_given or splitter.method == "column")


def shared_subjects(splitter: Splitter) -> list[tuple[str, float]]:
    """Subject columns, such as a patient id, through which a model could memorise the target.

    Returns (column, fraction of test rows whose subject is also in their training rows) for each.
    """
    dataset, splits = splitter.dataset, splitter.outer[0]
    # A model that predicts the future will meet past subjects again, so that is no leak.
    if splitter.in_time:
        return []
    shared = []
    for name, column in dataset.metadata.subjects.items():
        # Each missing value is a subject of its own.
        codes = np.where(column.missing, -1 - np.arange(len(dataset.y)), column.values)
        share = crossing(codes, splits.first_repeat) / len(splits.tested)
        if share >= MANY_COPIES and target_clusters(dataset.task, dataset.y, codes):
            shared.append((name, share))
    return shared


def target_clusters(task: Task, targets: Array, subjects: Array) -> bool:
    """Whether the target's intraclass correlation by subject is high enough to inflate scores."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    # For speed, sample whole subjects with several rows: about `_MOST_ROWS` rows, or 20 subjects.
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes > 1))
    chosen = order[: max(int((sizes[order].cumsum() <= _MOST_ROWS).sum()), 20)]
    rows = np.flatnonzero(np.isin(codes, chosen))
    rows = rows[:: max(len(rows) // _MOST_ROWS, 1)]
    y = pd.Series(targets[rows])
    if task.classes:
        commonest = y.value_counts().index[:_MOST_CLASSES].to_numpy()
        values = (y.to_numpy()[:, None] == commonest).astype(float)
    else:
        values = y.rank().to_numpy()[:, None]
    return intraclass_correlation(values, pd.factorize(codes[rows])[0]) >= _LEAST_ICC


def _subjects_question(suspects: Sequence[tuple[str, float]], *, given: bool) -> Refused:
    (name, share), *_ = suspects
    moving = ", once each is on one side of your split" * given
    return question(
        f"rows with the same {quoted(name)} tend to have the same target, and {percent(share)} of "
        "the test rows share theirs with a training row. A model can then score well by "
        "recognising them.",
        *(
            Answer(f"it will be used on new values of {quoted(column)}{moving}", "group", column)
            for column, _ in suspects
        ),
        Answer("it will meet the same ones again", "group", False),
    )
