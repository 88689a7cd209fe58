"""The check for test rows that are copies of training rows."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.checks.check import Found, Remark, note
from evalreport.checks.data import data_check
from evalreport.data.copies import MANY_COPIES, copied_rows
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.results.cohorts import FINAL
from evalreport.results.wording import count, joined, percent

_kinds: WeakKeyDictionary[Experiment, Array | None] = WeakKeyDictionary()


def kinds_of(experiment: Experiment) -> Array | None:
    """Each row's code by the features in use and its target, if rows repeat beyond chance."""
    if experiment not in _kinds:
        _kinds[experiment] = copied_rows(list(experiment.features), experiment.dataset)
    return _kinds[experiment]


def copied_tests(experiment: Experiment) -> dict[str, Array]:
    """Which test rows have a copy among their training rows, wherever some do.

    "" has the first repeat's test rows, and each cohort its own.
    """
    dataset, kinds, copied = experiment.dataset, kinds_of(experiment), {}

    def among(kinds: Array, splits: Sequence[Split]) -> Array:
        return np.concatenate([np.isin(kinds[s.test], kinds[s.train]) for s in splits])

    if kinds is not None:
        copied[""] = among(kinds, experiment.splits.first_repeat)
        copied |= {FINAL: among(kinds, [experiment.final])} if experiment.final else {}
    for name, external in dataset.externals.items():
        both = copied_rows(list(experiment.features), dataset, external)
        if both is not None and experiment.refit:
            rows = np.arange(len(dataset.y), len(both))
            copied[name] = among(both, [Split(experiment.refit.train, rows)])
    return {name: rows for name, rows in copied.items() if rows.any()}


@data_check("duplicate-rows")
def duplicate_rows(experiment: Experiment) -> Found:
    """Whether the copies void a score is known only from the predictions."""
    if not experiment.features:
        return None
    kinds, copied, text = kinds_of(experiment), copied_tests(experiment), ""
    copies = 0 if kinds is None else len(kinds) - int(kinds.max()) - 1
    if copies:
        text = f"{count(copies, 'row')} of {len(experiment.dataset.y):,} "
        text += f"{'repeats' if copies == 1 else 'repeat'} an earlier row in every feature and "
        text += "the target. "
    if not copied:
        return [note(f"{text}None crosses a split, but each counts again in the scores.")][:copies]
    titles = {"": "test rows", FINAL: "final test rows"}
    titles |= {name: f"rows of {e.title}" for name, e in experiment.dataset.externals.items()}
    places = [
        f"{rows.sum():,} of {len(rows):,} {titles[name]} ({percent(rows.mean())})"
        for name, rows in copied.items()
    ]
    shares = [copies / len(experiment.dataset.y), *(rows.mean() for rows in copied.values())]
    text += (
        f"{joined(places, 'sets')} have a copy among their training rows, which a model can "
        "recite. Remove the copies"
    )
    if experiment.splitter.spec.method == "kfold":
        text += ", or remove split.method, which keeps them in one fold"
    return [Remark("warning" if max(shares) >= MANY_COPIES else "note", f"{text}.")]
