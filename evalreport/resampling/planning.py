"""Settles what a study leaves open about its splits: declared test rows, copies and subjects."""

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
from evalreport.resampling.splitter import Splitter
from evalreport.results.findings import Reading
from evalreport.results.wording import count, percent, quoted
from evalreport.stats.clustering import intraclass_correlation
from evalreport.tasks.task import Task

# The share of the target's variance that lies between subjects, from which it flatters a model.
_CLUSTERED = 0.1
_MOST_ROWS, _MOST_CLASSES = 20_000, 10


def planned(splitter: Splitter, declared: Sequence[Split]) -> Splitter:
    """The splitter to use. `declared` has the splits that outside predictions say they are for."""
    dataset, spec = splitter.dataset, splitter.spec
    if declared and not spec.model_fields_set and dataset.held_out is None:
        return _as_declared(splitter, declared)
    if spec.method is None and splitter.method == "kfold":
        return _with_copies_together(splitter)
    return splitter


def crossing(codes: Array, splits: Iterable[Split]) -> int:
    """How many test rows share their code with one of their training rows."""
    return sum(int(np.isin(codes[s.test], codes[s.train]).sum()) for s in splits)


def _stating(dataset: Dataset, text: str) -> Dataset:
    """The dataset with one more reading, which tells the user of a choice made for them."""
    readings = (*dataset.metadata.readings, Reading(text=text))
    return replace(dataset, metadata=replace(dataset.metadata, readings=readings))


def _as_declared(splitter: Splitter, declared: Sequence[Split]) -> Splitter:
    """Tests on the rows that all outside predictions declare as test rows, and none as training."""
    train = reduce(np.union1d, (split.train for split in declared))
    test = np.setdiff1d(reduce(np.intersect1d, (split.test for split in declared)), train)
    if not len(train) or not len(test):
        return splitter
    dataset = _stating(
        splitter.dataset,
        f"The predictions mark {count(len(train), 'row')} as training rows, so only the "
        f"{len(test):,} that they mark for testing are scored.",
    )
    return replace(splitter, dataset=dataset, declared=Split(train, test))


def _with_copies_together(splitter: Splitter) -> Splitter:
    """Keeps the copies of a row in one fold, if many would otherwise cross a split."""
    dataset = splitter.dataset
    if not splitter.trains or (kinds := copied_rows(dataset.features, dataset)) is None:
        return splitter
    splits, copies = splitter.outer[0], len(kinds) - int(kinds.max()) - 1
    crossed = crossing(kinds, splits.first_repeat)
    if not crossed or max(crossed / len(splits.tested), copies / len(kinds)) < MANY_COPIES:
        return splitter
    # A row whose twin with another target stayed in training would be sure to be predicted wrong.
    groups = _linked(row_kinds(feature_arrays(dataset.features, dataset), len(kinds)), kinds)
    groups = groups if dataset.groups is None else _linked(dataset.groups.values, groups)
    # Copies can link nearly all groups. What they do to the scores is then measured.
    if np.bincount(groups).max() > len(groups) / splitter.spec.folds and dataset.groups:
        return splitter
    dataset = _stating(
        replace(dataset, groups=Column(groups)),
        f"{count(copies, 'row')} of {len(kinds):,} {'repeats' if copies == 1 else 'repeat'} an "
        "earlier row, so copies are kept in one fold and count once in intervals. To split them "
        'like other rows, set split.method = "kfold".',
    )
    return replace(splitter, dataset=dataset)


def _linked(groups: Array, kinds: Array) -> Array:
    """A group code for each row, where groups are joined if one has a copy of another's row."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    size = int(groups.max()) + 1
    nodes = size + int(kinds.max()) + 1
    links = coo_matrix((np.ones(len(groups)), (groups, size + kinds)), shape=(nodes, nodes))
    return np.asarray(connected_components(links, directed=False)[1][groups])


def check_subjects(splitter: Splitter) -> None:
    """Asks the user about a column that seems to name subjects, if the study has no groups."""
    if not splitter.dataset.group_names and (suspects := shared_subjects(splitter)):
        raise _subjects_question(suspects, given=splitter.is_given or splitter.method == "column")


def shared_subjects(splitter: Splitter) -> list[tuple[str, float]]:
    """The columns of subjects whose targets a model could learn by heart.

    Each has the share of the test rows whose subject is among their training rows.
    """
    dataset, splits = splitter.dataset, splitter.outer[0]
    # A model that predicts the future does meet the subjects of the past again.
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
    """Whether rows of one subject are so alike in their targets that it flatters a model."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    # Whole subjects with several rows, as many as it takes to see a pattern.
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
    return intraclass_correlation(values, pd.factorize(codes[rows])[0]) >= _CLUSTERED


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
