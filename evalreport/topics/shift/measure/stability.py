"""Measures how far test rows have moved from training rows. It needs no fit."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.analysis.checks.lags import is_past_target
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.data.parsing.identifiers import names_rows
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.shift import LARGE_PSI, MISSING, MissingCode, Shift, Stability
from evalreport.stats import stability
from evalreport.stats.disclosure import FEWEST_ROWS, is_aggregate
from evalreport.stats.multiplicity import holm
from evalreport.tasks.labels import as_text

_BINS = 10
_MOST_KEPT = 20
# The chance of any false alarm, which the sets of test rows share.
RISK = 0.01
# The target's threshold is lower than a feature's, since it affects all scores.
_TARGET_PSI = 0.1
# A mean explains an index if it accounts for this share of it.
_EXPLAINED = 0.25
_TARGET_RATIO = 1.5
# Common missing-value codes: 0, -1, -9, 99, 999.9 and so on. Not 9, which may be a month.
_CODE = re.compile(r"0|-[1789]|-?9+[89](\.9+)?|-?9\.9+")
_LEAST_CODED = 0.05
_measured: WeakKeyDictionary[Experiment, list[Shift]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a dataset."""

    dataset: Dataset
    rows: Array

    @cached_property
    def weights(self) -> Array:
        """The rows' weights, scaled to add up to their number."""
        weights = self.dataset.truth.relative_weights[self.rows]
        return np.asarray(weights / (weights.mean() or 1))

    @cached_property
    def groups(self) -> Array | None:
        """Each row's group, numbered from 0, if the dataset has groups."""
        if (groups := self.dataset.groups) is None:
            return None
        return np.unique(groups.values[self.rows], return_inverse=True)[1]


class _Pair(NamedTuple):
    """The training rows and the test rows of a split or of a cohort."""

    kind: Literal["split", "cohort"]
    name: str
    title: str
    train: Sample
    test: Sample


def measured_shifts(experiment: Experiment) -> list[Shift]:
    """The shift of each cohort, and of each split that is not random. Cached by experiment."""
    if experiment not in _measured:
        _measured[experiment] = list(_shifts(experiment))
    return _measured[experiment]


def is_shifted(experiment: Experiment) -> bool:
    """Whether any split's test rows have shifted from its training rows.

    With a time column only the target counts, since calendar features always shift.
    """
    splits = [shift for shift in measured_shifts(experiment) if shift.kind == "split"]
    timeless = experiment.dataset.timeline is None
    return any(shift.target.shifted or (shift.found and timeless) for shift in splits)


def _shifts(experiment: Experiment) -> Iterator[Shift]:
    dataset, splits = experiment.dataset, experiment.splits
    pairs: list[_Pair] = []
    if experiment.splitter.is_given and len(splits.splits[0].train) and not _follows(experiment):
        for index, split in enumerate(splits.splits):
            title = f"Fold {index + 1}" if splits.folds > 1 else "Test rows"
            train, test = Sample(dataset, split.train), Sample(dataset, split.test)
            pairs.append(_Pair("split", str(index), title, train, test))
    if refit := experiment.refit:
        train = Sample(dataset, refit.train)
        if experiment.final:
            pairs.append(
                _Pair("cohort", FINAL, "Final test set", train, Sample(dataset, refit.test))
            )
        for name, external in dataset.externals.items():
            test = Sample(external, np.arange(len(external.y)))
            pairs.append(_Pair("cohort", name, external.title, train, test))
    names = [name for name, column in experiment.features.items() if not names_rows(name, column)]
    # Later dates are meant to differ.
    names = [name for name in names if name not in dataset.metadata.schema.dates]
    pairs = [pair for pair in pairs if len(pair.test.rows) >= FEWEST_ROWS]
    gapped = (name for name in names if dataset.columns[name].missing.any())
    lags = {name for name in gapped if pairs and is_past_target(experiment, name)}
    for kind, name, title, train, test in pairs:
        target, *features = _tested(names, lags, train, test, RISK / len(pairs))
        yield Shift(
            name=name,
            title=title,
            kind=kind,
            train_rows=len(train.rows),
            test_rows=len(test.rows),
            target=target,
            features=sorted(features, key=lambda feature: (not feature.shifted, -feature.psi))[
                :_MOST_KEPT
            ],
            tested=len(features),
            shifted=sum(feature.shifted for feature in features),
        )


def _follows(experiment: Experiment) -> bool:
    """Whether every model forecasts from its series' latest values, and so expects them to move."""
    learners = [model.learner for name, model in experiment.models.items() if name != BASELINE]
    is_fixed = any(learner.learns_rows for learner in learners)
    return not is_fixed and bool(experiment.dataset.backtest or experiment.splitter.trains)


def _tested(
    names: list[str], lags: set[str], train: Sample, test: Sample, risk: float
) -> Iterator[Stability]:
    """The `Stability` of the target and then of each feature, with Holm-adjusted p-values.

    `lags` are the features that hold the target's past, which a series' first rows cannot have.
    """
    dataset, sides = train.dataset, (train, test)
    first, second = (side.dataset.target.take(side.rows) for side in sides)
    measured = [
        stability_of(dataset.target_name, first, second, train, test, dataset.task.positive)
    ]
    codes = [_missing_code(first, second)]
    for name in names:
        known = train.rows[~dataset.columns[name].missing[train.rows]] if name in lags else ()
        sides = Sample(dataset, np.asarray(known)) if len(known) else train, test
        first, second = (side.dataset.columns[name].take(side.rows) for side in sides)
        measured.append(stability_of(name, first, second, *sides))
        codes.append(_missing_code(first, second))
    for index, ((moved, _), p) in enumerate(
        zip(measured, holm([p for _, p in measured]), strict=True)
    ):
        large = moved.psi >= (LARGE_PSI if index else _TARGET_PSI)
        if not index and moved.value is not None:
            # A rare event's rate can double and hardly move the index.
            least, most = sorted((moved.train or 0, moved.test or 0))
            large |= most >= _TARGET_RATIO * least
        shifted = large and (p or 0) <= risk
        code = codes[index] if shifted else None
        yield moved.model_copy(update={"p_adjusted": p, "shifted": shifted, "missing_code": code})


def stability_of(
    name: str, first: Column, second: Column, train: Sample, test: Sample, code: int | None = None
) -> tuple[Stability, float]:
    """A column's population stability index (PSI) between two samples, and its p-value.

    The summary is the share of missing values if they explain half of the index. Otherwise it is
    the mean or, for categories, the share of `code` or else of the category that moved most.
    """
    index = stability.psi(*_counts(_binned(first, second, _training_edges), train, test))
    # The test uses pooled bin edges: edges from the training rows alone would inflate its error
    # rate.
    a, b = bins = _binned(first, second, _pooled_edges)
    effects = (
        stability.design_effect(a, train.weights, train.groups),
        stability.design_effect(b, test.weights, test.groups),
    )
    gaps = _counts((first.missing.astype(int), second.missing.astype(int)), train, test)
    enough = first.missing.sum() + second.missing.sum() >= FEWEST_ROWS
    if first.missing.all() or second.missing.all() or (enough and 2 * stability.psi(*gaps) > index):
        value: str | None = MISSING
        before, after = (float(counts[1] / counts.sum()) for counts in gaps)
    else:
        value, before, after = _summary(first, second, train.weights, test.weights, code)
    reshaped = value is None and _index_of_mean(first, second, after - before) < _EXPLAINED * index
    moved = Stability(
        column=name, psi=index, value=value, train=before, test=after, reshaped=reshaped
    )
    return moved, stability.p_value(*_counts(bins, train, test), effects)


def _index_of_mean(first: Column, second: Column, move: float) -> float:
    """The PSI that this move of the mean would give alone, if the values were normal."""
    with np.errstate(all="ignore"):
        variance = np.mean([column.values[~column.missing].var() for column in (first, second)])
        return float(np.square(move) / variance)


def _missing_code(train: Column, test: Column) -> MissingCode | None:
    """The commonest test value outside the training range, if it looks like a code for missing."""
    known = train.values[~train.missing]
    # A flag that is always 1 in training may well be 0 elsewhere.
    if train.categories is not None or not len(known) or not np.ptp(known):
        return None
    outside = test.values[(test.values < known.min()) | (test.values > known.max())]
    values, rows = np.unique(outside, return_counts=True)
    if rows.max(initial=0) < max(_LEAST_CODED * len(test.values), stability.FEWEST_EXPECTED):
        return None
    value = float(values[rows.argmax()])
    if not _CODE.fullmatch(as_text(value)):
        return None
    return MissingCode(value=value, share=rows.max() / len(test.values))


def _counts(bins: tuple[Array, Array], train: Sample, test: Sample) -> tuple[Array, Array]:
    count = max(int(side.max()) for side in bins) + 1
    return np.bincount(bins[0], train.weights, count), np.bincount(bins[1], test.weights, count)


def _edges(values: Array, count: int) -> Array:
    """The upper edges of about `count` quantile bins, or of one bin per value if values are few.

    A value that is frequent enough to fill a bin gets a bin of its own.
    """
    distinct, rows = np.unique(values, return_counts=True)
    if len(distinct) <= count:
        ends = distinct
    else:
        ends = np.quantile(values, np.arange(1, count) / count, method="lower")
    heavy = distinct[(rows * count >= len(values)) & (rows >= stability.FEWEST_EXPECTED)]
    return np.unique(np.concatenate([ends, heavy, np.nextafter(heavy, -np.inf)]))


def _training_edges(train: Array, test: Array, count: int) -> Array:
    """Bin edges from the training rows. Values outside their range get bins of their own."""
    ends = [np.nextafter(train.min(), -np.inf), train.max()] if len(train) else []
    return np.union1d(_edges(train, count), ends)


def _pooled_edges(train: Array, test: Array, count: int) -> Array:
    return _edges(np.concatenate([train, test]), count)


def _binned(
    first: Column, second: Column, edges: Callable[[Array, Array, int], Array]
) -> tuple[Array, Array]:
    """Each row's bin in both columns: a range, a category or missing. Small bins are merged."""
    values, missing = (
        np.concatenate([getattr(c, key) for c in (first, second)]) for key in ("values", "missing")
    )
    fewer = min(len(first.values), len(second.values))
    if first.categories is None:
        count = min(max(fewer // (2 * stability.FEWEST_EXPECTED), 2), _BINS)
        train, test = (column.values[~column.missing] for column in (first, second))
        values = np.searchsorted(edges(train, test, count), values)
    bins = np.unique(np.where(missing, -1, values), return_inverse=True)[1]
    thin = np.bincount(bins) * fewer / len(bins) < stability.FEWEST_EXPECTED
    if thin.sum() > 1:
        bins = np.unique(np.where(thin[bins], -1, bins), return_inverse=True)[1]
    return bins[: len(first.values)], bins[len(first.values) :]


def _summary(
    first: Column, second: Column, before: Array, after: Array, code: int | None
) -> tuple[str | None, float, float]:
    """(category, training share, test share), or (None, training mean, test mean)."""
    if second.categories is None:
        with np.errstate(all="ignore"):
            means = (
                np.nansum(c.values * w) / w[~c.missing].sum()
                if is_aggregate(c.values[w > 0])
                else np.nan
                for c, w in ((first, before), (second, after))
            )
        return None, float(next(means)), float(next(means))
    labels = [*second.categories, MISSING]
    a, b = (
        np.bincount(c.values % len(labels), w, len(labels)) / len(w)
        for c, w in ((first, before), (second, after))
    )
    codes = np.concatenate([first.values, second.values]) % len(labels)
    common = np.bincount(codes, minlength=len(labels)) >= FEWEST_ROWS
    shown = int((np.abs(a - b) * common + 1e-9 * a).argmax()) if code is None else code
    return (
        labels[shown] if common[shown] or code is not None else "(rare values)",
        float(a[shown]),
        float(b[shown]),
    )
