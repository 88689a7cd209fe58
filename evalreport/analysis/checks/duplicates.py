"""The check for test rows that are copies of training rows."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.analysis.checks.check import Remark, Remarks, data_check
from evalreport.data.copies import MANY_COPIES, copied_rows
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.results.cohorts import FINAL
from evalreport.results.wording import count, joined, percent, quoted

# Rows match by chance more often on fewer features, so a model that reads a subset is reported only
# if its share of duplicated test rows is higher by this much.
_MANY_MORE = 0.1
_Features = tuple[str, ...]
_kinds: WeakKeyDictionary[Experiment, Array | None] = WeakKeyDictionary()
_copied: WeakKeyDictionary[Experiment, dict[_Features, dict[str, Array]]] = WeakKeyDictionary()


def _features(experiment: Experiment, model: str) -> _Features:
    """The features that a model reads. A model trained elsewhere is assumed to read them all."""
    parts = experiment.models[model].learner.shares or [model]
    reads = [set(experiment.models[part].learner.read_features) for part in parts]
    return tuple(n for n in experiment.features if any(n in read or not read for read in reads))


def kinds_of(experiment: Experiment) -> Array | None:
    """An id for each row, equal among duplicates. None if chance explains the duplicates."""
    if experiment not in _kinds:
        _kinds[experiment] = copied_rows(list(experiment.features), experiment.dataset)
    return _kinds[experiment]


def copied_tests(experiment: Experiment, model: str | None = None) -> dict[str, Array]:
    """By test set, a boolean mask of the rows that duplicate a training row.

    Sets without duplicates are omitted. The key is a cohort's name, or "" for the first repeat's
    test rows. With a `model`, rows are compared on the features that it reads.
    """
    known, every = _copied.setdefault(experiment, {}), tuple(experiment.features)
    if every not in known:
        known[every] = _copied_in(experiment, every, kinds_of(experiment))
    if (read := _features(experiment, model) if model else every) not in known:
        fewer = _copied_in(experiment, read, copied_rows(read, experiment.dataset))
        known[read] = known[every] | fewer
    return known[read]


def _copied_in(
    experiment: Experiment, features: _Features, kinds: Array | None
) -> dict[str, Array]:
    dataset, copied = experiment.dataset, {}

    def among(kinds: Array, splits: Sequence[Split]) -> Array:
        return np.concatenate([np.isin(kinds[s.test], kinds[s.train]) for s in splits])

    if kinds is not None:
        copied[""] = among(kinds, experiment.splits.first_repeat)
        copied |= {FINAL: among(kinds, [experiment.final])} if experiment.final else {}
    for name, external in dataset.externals.items():
        both = copied_rows(features, dataset, external)
        if both is not None and experiment.refit:
            rows = np.arange(len(dataset.y), len(both))
            copied[name] = among(both, [Split(experiment.refit.train, rows)])
    return {name: rows for name, rows in copied.items() if rows.any()}


@data_check("duplicate-rows")
def duplicate_rows(experiment: Experiment) -> Remarks:
    """Reports copies of rows. Which scores they void is decided later, from the predictions."""
    if not experiment.features:
        return None
    kinds, copied, text = kinds_of(experiment), copied_tests(experiment), ""
    copies = 0 if kinds is None else len(kinds) - int(kinds.max()) - 1
    if copies:
        text = f"{count(copies, 'row')} of {len(experiment.dataset.y):,} "
        text += f"{'repeats' if copies == 1 else 'repeat'} an earlier row in every feature and "
        text += "the target. "
    shares = [rows.mean() for rows in copied.values()]
    is_warning = bool(copied) and max(*shares, copies / len(experiment.dataset.y)) >= MANY_COPIES
    if copied:
        text += f"{_copies_text(experiment, copied)}, which a model can recite. Remove the copies"
        if experiment.splitter.spec.method == "kfold" and "" in copied:
            text += ", or remove split.method, which keeps them in one fold"
        text += ". "
    elif copies:
        text += "None crosses a split, but each counts again in the scores. "
    if narrower := _in_fewer_features(experiment, copied):
        text, is_warning = text + narrower, True
    return [Remark("warning" if is_warning else "note", text.strip())] if text else []


def _in_fewer_features(experiment: Experiment, copied: Mapping[str, Array]) -> str:
    """A sentence on the first model whose subset of features has many more duplicates, or ""."""
    for model in experiment.learning:
        more = {
            name: rows
            for name, rows in copied_tests(experiment, model).items()
            if rows.mean() - np.mean(copied.get(name, 0)) >= _MANY_MORE
        }
        if more:
            read = set(_features(experiment, model))
            others = joined([quoted(n) for n in experiment.features if n not in read], "columns")
            return (
                f"Without {others}, which {quoted(model)} does not read, "
                f"{_copies_text(experiment, more)}. If those are the same cases, remove the "
                "copies, or name in group what they share."
            )
    return ""


def _copies_text(experiment: Experiment, copied: Mapping[str, Array]) -> str:
    titles = {"": "test rows", FINAL: "final test rows"}
    titles |= {name: f"rows of {e.title}" for name, e in experiment.dataset.externals.items()}
    places = [
        f"{rows.sum():,} of {len(rows):,} {titles[name]} ({percent(rows.mean())})"
        for name, rows in copied.items()
    ]
    return f"{joined(places, 'sets')} have a copy among their training rows"
