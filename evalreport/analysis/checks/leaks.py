"""Finds target leakage: columns that predict the target almost perfectly on held-out rows."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy import special

from evalreport.analysis.checks.check import CannotCheck, Remark, Remarks, data_check, voiding
from evalreport.analysis.checks.duplicates import kinds_of
from evalreport.analysis.checks.lags import foreknown, is_past_target
from evalreport.data.columns import Column
from evalreport.data.copies import row_kinds
from evalreport.data.dataset import Dataset
from evalreport.data.fields import TextField
from evalreport.data.parsing.missing import MISSING_NUMBERS
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, percent, quoted
from evalreport.tasks.labels import fold

_FEWEST_ROWS, _MOST_ROWS, _MOST_TEXTS = 30, 10_000, 1_000
_FEWEST_IN_CLASS = 5
_MIXED_COLUMNS = 200
# A leak leaves at most this share of a constant prediction's error.
_CLASS_ERROR, _NUMBER_ERROR, _MIX_ERROR = 0.03, 0.02, 0.001
# Missingness leaks if a column is present in at least _FILLED of one class, at most _STRAYS times
# as often in the other rows, and the binomial p-value is at most _RISK.
_FILLED, _STRAYS, _RISK = 0.1, 0.02, 1e-6
# In a time series, a leak must also leave at most this share of the naive forecast's error.
_NAIVE_ERROR = 0.25
# A word reveals a class if its frequency in that class's texts exceeds the others' by this much.
_KEYWORD_GAP = 0.9


@data_check("leaky-feature")
def leaky_feature(experiment: Experiment) -> Remarks:
    if not experiment.features:
        return None
    try:
        remarks = _in_columns(experiment)
    except CannotCheck:
        if not (inherited := _inherited(experiment, ())):
            raise
        return inherited
    return [
        *remarks,
        *_inherited(experiment, [model for remark in remarks for model in remark.voids]),
    ]


def _inherited(experiment: Experiment, voided: Sequence[str]) -> list[Remark]:
    """Remarks on saved models whose own study found a leak, which a few new rows may not show."""
    return [
        voiding(
            f"The study that fitted {quoted(name)} found that it {reason}. Fit it without that, or "
            "mute this finding.",
            {name: reason},
            named=[name],
        )
        for name, model in experiment.models.items()
        for reason in model.learner.known_leaks
        if name not in voided
    ]


def _in_columns(experiment: Experiment) -> list[Remark]:
    """Remarks on columns that leak: alone, combined, from the future, or by their missingness."""
    rows = experiment.development_rows
    # Drop duplicate rows, which would let any column predict the target.
    if (kinds := kinds_of(experiment)) is not None:
        rows = rows[np.unique(kinds[rows], return_index=True)[1]]
    dataset = experiment.dataset
    probe = _PROBES[dataset.task.cells](dataset, rows)
    # The dataset's time column may predict a trend, and is no leak: it is known in advance.
    time = {fold(name) for name in dataset.timeline.spec.column} if dataset.timeline else set()
    dates = set(dataset.metadata.schema.dates)
    names = [name for name in experiment.features if name not in dates or fold(name) not in time]
    remarks = []
    # The target's past is no leak. Whether a forecast knows it in time has a check of its own.
    is_past = partial(is_past_target, experiment)
    if leaks := {name: how for name in names if (how := probe.alone(name)) and not is_past(name)}:
        listed = joined([f"{quoted(name)} ({how})" for name, how in leaks.items()], "columns")
        text = f"One column alone all but gives the target: {listed}."
        if dates & leaks.keys() and not time:
            text += " If a date says when its row happened, name it in time."
        remarks.append(_leak(experiment, text, [*leaks]))
    elif (mix := probe.mixed(names)) and not all(map(is_past, mix[0])):
        listed = joined([*map(quoted, mix[0])], "columns")
        text = f"A weighted sum of {listed} all but gives the target (an R² of {mix[1]:.3f})."
        remarks.append(_leak(experiment, text, mix[0]))
    elif parts := probe.parts(names):
        listed = joined([*map(quoted, parts)], "columns")
        remarks.append(_leak(experiment, f"Each class is one combination of {listed}.", parts))
    if future := {name: how for name, how in foreknown(experiment).items() if name not in leaks}:
        listed = joined([f"{quoted(name)} ({how})" for name, how in future.items()], "columns")
        text = f"A forecast cannot know {listed} beforehand."
        remarks.append(_leak(experiment, text, [*future]))
    others = [name for name in experiment.features if name not in leaks]
    if filled := {n: how for n in others if (how := _filled_for_one(experiment.dataset, n, rows))}:
        remarks.append(_leak(experiment, " ".join([*filled.values()][:3]), [*filled]))
    return remarks


def _leak(experiment: Experiment, text: str, columns: Sequence[str]) -> Remark:
    """A warning that voids every model that reads these columns."""
    it, them = ("it is", "it") if len(columns) == 1 else ("they are", "them")
    voids = {
        model: f"reads {joined([*map(quoted, read)], 'columns')}, which "
        f"{'looks' if len(read) == 1 else 'look'} like a leak"
        for model, read in experiment.readers(columns).items()
    }
    return voiding(
        f"{text} If {it} known only once the target is, add {them} to drop. If you will have "
        f"{them} when you predict, mute this finding.",
        voids,
        columns,
    )


def _filled_for_one(dataset: Dataset, name: str, rows: Array) -> str | None:
    """A sentence if a column is non-missing for one outcome only, as a churn reason is."""
    column = dataset.columns[name]
    words = [label.lower() in MISSING_NUMBERS for label in column.categories or ()]
    empty = np.array([*words, True])[column.values] if column.categories else column.missing
    if dataset.groups is not None:
        # Keep one row per group, since a group's rows are not independent.
        rows = rows[np.unique(dataset.groups.values[rows], return_index=True)[1]]
    if (filled := ~empty[rows]).all() or not filled.any():
        return None
    outcomes = dataset.y[rows] if dataset.task.classes else (dataset.y[rows] != 0).astype(int)
    has_outcome = outcomes == (outcome := np.bincount(outcomes[filled]).argmax())
    if (
        has_outcome.all()
        or (share := filled[has_outcome].mean()) < _FILLED
        or filled[~has_outcome].mean() > _STRAYS * share
    ):
        return None
    hits, draws = int(filled[has_outcome].sum()), int(filled.sum())
    if special.bdtrc(hits - 1, draws, has_outcome.mean()) > _RISK:
        return None
    titles = [*map(quoted, dataset.task.titles)] or ["0", "other than 0"]
    most = "Every row that has" if hits == draws else "Nearly every row that has"
    usual = percent(has_outcome.mean())
    return f"{most} a value in {quoted(name)} is {titles[outcome]}, as {usual} of all are."


class _Probe(ABC):
    """Predicts the target from single columns, by two-fold cross-validation on a sample of rows."""

    def __init__(self, dataset: Dataset, rows: Array, most: int = _MOST_ROWS) -> None:
        self.dataset = dataset
        self.rows = self._sample(np.random.default_rng(0).permutation(rows), most)[:most]
        self._y = y = np.asarray(dataset.y[self.rows])
        if len(y) < _FEWEST_ROWS or not np.ptp(y):
            raise CannotCheck(f"It needs {_FEWEST_ROWS} distinct rows in which the target varies.")
        groups, rank = dataset.groups, np.argsort(np.argsort(y, kind="stable"))
        first = (rank if groups is None else pd.factorize(groups.values[self.rows])[0]) % 2 == 0
        if first.all():
            raise CannotCheck("It needs two groups.")
        halves = np.flatnonzero(first), np.flatnonzero(~first)
        self._halves = [halves, halves[::-1]]

    @cached_property
    def _series(self) -> Array:
        """Each row's series, or all 0 if there are none, or too few rows share one."""
        if (history := self.dataset.history) is not None:
            codes = np.unique(history.series[self.rows], return_inverse=True)[1]
            varies = pd.Series(self._y).groupby(codes).transform("nunique") > 1
            if varies.sum() >= 2 * _FEWEST_ROWS:
                return codes
        return np.zeros(len(self._y), int)

    def _unexplained(self, y: Array, guesses: Array, rows: Array | slice = slice(None)) -> float:
        """The MSE of guesses at some `rows` of `y`, over the variance within their series.

        Telling a large series from a small one would explain most of the whole variance.
        """
        y, series = y[rows], np.unique(self._series[rows], return_inverse=True)[1]
        spread = y - (np.bincount(series, y) / np.bincount(series))[series]
        return float(np.mean((y - guesses) ** 2) / (spread @ spread / (len(y) - series.max())))

    @cached_property
    def _naive_error(self) -> float:
        """The share of the variance that the naive forecast leaves, or 1 without a time series."""
        if (history := self.dataset.history) is None:
            return 1.0
        rows = np.arange(len(history.y))
        return self._unexplained(self._y, history.naive(rows, self.rows))

    def _sample(self, rows: Array, most: int) -> Array:
        return rows

    def _quantities(self) -> Array:
        return self._y.astype(float)

    @abstractmethod
    def _typical_targets(self, codes: Array, y: Array) -> tuple[Array, float]:
        """The mean or modal target for each code, and the prediction for an unseen code."""

    @abstractmethod
    def _leak_text(self, column: Column, guesses: Array) -> str | None: ...

    def alone(self, name: str) -> str | None:
        """This column's score as sole predictor, in words, if it is a leak, and else None."""
        column, guesses = self.dataset.columns[name].take(self.rows), np.empty(len(self._y))
        if name in self.dataset.metadata.schema.dates:
            # As ISO text they are in order, so the nearest code is the nearest date.
            column = Column(np.where(column.missing, np.nan, column.values))
        for train, test in self._halves:
            guesses[test] = self._predict(column, train, test)
        return self._leak_text(column, guesses)

    def parts(self, names: Sequence[str]) -> list[str]:
        """The columns whose combination defines the class, as sex and age group might."""
        return []

    def _predict(self, column: Column, train: Array, test: Array) -> Array:
        """Predicts the `test` rows from the nearest training value.

        Missing is a value of its own.
        """
        values = np.fmax(column.values, -1e300)
        known, codes = np.unique(values[train], return_inverse=True)
        usual, otherwise = self._typical_targets(codes, self._y[train])
        nearest = (known[:-1] / 2 + known[1:] / 2).searchsorted(values[test])
        if column.categories is None:
            return np.asarray(usual[nearest])
        return np.where(known[nearest] == values[test], usual[nearest], otherwise)

    def mixed(self, names: Sequence[str]) -> tuple[list[str], float] | None:
        """The numeric columns whose linear combination all but equals the target, and its R²."""
        columns = self.dataset.columns
        numbers = {n: columns[n].values[self.rows] for n in names if columns[n].categories is None}
        if len(numbers) < 2:
            return None
        x = pd.DataFrame(np.column_stack([*numbers.values()]), columns=[*numbers])
        x = ((x - x.mean()) / x.std()).replace([np.inf, -np.inf], np.nan).fillna(0)
        y = self._quantities()
        y = (y - y.mean()) / y.std()
        strongest = (x.T @ y).abs().nlargest(min(_MIXED_COLUMNS, len(y) // 4)).index
        chosen = [name for name in numbers if name in strongest]
        matrix, (train, test) = np.column_stack([x[chosen], np.ones(len(y))]), self._halves[0]
        weights = np.linalg.lstsq(matrix[train], y[train])[0]
        if not (error := self._unexplained(y, matrix[test] @ weights, test)) <= min(
            _MIX_ERROR, _NAIVE_ERROR * self._naive_error
        ):
            return None
        return [n for n, w in zip(chosen, weights, strict=False) if abs(w) > 0.01], 1 - error


class _LabelProbe(_Probe):
    """The probe for a target of classes, judged by balanced accuracy."""

    def alone(self, name: str) -> str | None:
        how = super().alone(name)
        if how is None and isinstance(self.dataset.metadata.schema.fields.get(name), TextField):
            return _LabelProbe(self.dataset, self.rows, _MOST_TEXTS)._by_words(name)
        return how

    def _by_words(self, name: str) -> str | None:
        """As `alone`, predicting from one keyword per class, such as "approved" in a comment."""
        column = self.dataset.columns[name].take(self.rows)
        texts = [set(re.findall(r"\w+", (text or "").casefold())) for text in column.spelt]
        guesses = np.empty(len(self._y))
        for train, test in self._halves:
            if not (words := _class_keywords([texts[index] for index in train], self._y[train])):
                return None
            codes = [
                next((index for index, w in enumerate(words) if w in text), -1) for text in texts
            ]
            guesses[test] = self._predict(Column(np.array(codes), tuple(words)), train, test)
        how = self._leak_text(column, guesses)
        # The words are not named, since a report is published and they are cells of the data.
        return how and f"{how}, from a word for each class"

    def parts(self, names: Sequence[str]) -> list[str]:
        _, first, codes = np.unique(self._y, return_index=True, return_inverse=True)
        by_class = {}
        for name in names:
            values = self.dataset.columns[name].values[self.rows]
            if np.array_equal(values, values[first][codes]) and np.ptp(values):
                by_class[name] = values[first]
        combinations = row_kinds([*by_class.values()], len(first)).max() + 1
        return list(by_class) if combinations == len(first) else []

    def _sample(self, rows: Array, most: int) -> Array:
        y = pd.Series(self.dataset.y[rows])
        share = max(most // y.nunique(), _FEWEST_IN_CLASS)
        common = np.bincount(y)[y] >= _FEWEST_IN_CLASS
        return np.asarray(rows[common & (y.groupby(y).cumcount() < share)])

    def _quantities(self) -> Array:
        labels = np.array(self.dataset.task.classes)
        return np.asarray(self._y if labels.dtype.kind == "U" else labels[self._y], float)

    def _typical_targets(self, codes: Array, y: Array) -> tuple[Array, float]:
        values, classes = int(codes.max()) + 1, int(y.max()) + 1
        votes = np.bincount(codes * classes + y, minlength=values * classes)
        return votes.reshape(values, classes).argmax(axis=1), -1.0

    def _leak_text(self, column: Column, guesses: Array) -> str | None:
        rows, right = np.bincount(self._y), np.bincount(self._y, guesses == self._y)
        recalls = right[rows > 0] / rows[rows > 0]
        leaks = 1 - (accuracy := recalls.mean()) <= _CLASS_ERROR * (1 - 1 / len(recalls))
        return f"a balanced accuracy of {accuracy:.3f}" if leaks else None


class _NumberProbe(_Probe):
    """The probe for a numeric target, judged by R² and by rank correlation."""

    @cached_property
    def _ranks(self) -> Array:
        return _centred_ranks(self._y, self._series)

    def _typical_targets(self, codes: Array, y: Array) -> tuple[Array, float]:
        return np.bincount(codes, y) / np.bincount(codes), float(y.mean())

    def _leak_text(self, column: Column, guesses: Array) -> str | None:
        y, most = self._y, min(_NUMBER_ERROR, _NAIVE_ERROR * self._naive_error)
        within = " within series" if self._series.any() else ""
        if (error := self._unexplained(y, guesses)) <= most:
            return f"an R² of {1 - error:.3f}{within}"
        if column.categories is None and (missing := column.missing).mean() < 0.1:
            series = self._series[~missing]
            ours = _centred_ranks(column.values[~missing], series)
            theirs = _centred_ranks(y[~missing], series) if missing.any() else self._ranks
            ranks = ours @ theirs / (np.sqrt((ours @ ours) * (theirs @ theirs)) or 1)
            if 1 - ranks**2 <= most:
                return f"a rank correlation of {ranks:.3f}{within}"
        return None


_PROBES: dict[str, Callable[[Dataset, Array], _Probe]] = {
    "labels": _LabelProbe,
    "numbers": _NumberProbe,
}


def _class_keywords(texts: Sequence[set[str]], y: Array) -> list[str]:
    """For each class that has one, the word that nearly all its texts hold, and few others."""
    everywhere, telling = Counter(chain(*texts)), []
    for code in np.unique(y):
        of_class = [texts[row] for row in np.flatnonzero(y == code).tolist()]
        leads = {
            word: holders / len(of_class)
            - (everywhere[word] - holders) / max(len(y) - len(of_class), 1)
            for word, holders in Counter(chain(*of_class)).items()
        }
        if leads and leads[best := max(sorted(leads), key=leads.__getitem__)] >= _KEYWORD_GAP:
            telling.append(best)
    return telling


def _centred_ranks(values: Array, series: Array) -> Array:
    """Ranks within each series, minus their mean. Ties get the average rank."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    if series.any():
        _, level, counts = np.unique(
            series * len(counts) + level, return_inverse=True, return_counts=True
        )
    sizes = np.bincount(series)
    return np.asarray((counts.cumsum() - counts / 2)[level] - (sizes.cumsum() - sizes / 2)[series])
