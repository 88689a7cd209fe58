"""Makes a dataset's splits, and inner splits and subsets of the same kind."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.core import limits
from evalreport.core.errors import Refused, prefixed, within
from evalreport.core.hashing import digest
from evalreport.data.backtest import NO_HISTORY, Backtest
from evalreport.data.dataset import Dataset
from evalreport.data.history import History
from evalreport.data.parsing.final_from import Cutoff, cutoff
from evalreport.metrics.prediction import Array
from evalreport.resampling.backtest import backtest_splits, scored_windows
from evalreport.resampling.cutter import Cutter, before_gap, latest_rows, seeded_rows
from evalreport.resampling.inner import InnerSplitter
from evalreport.resampling.splits import TRAIN_ROWS_SCORED, Split, Splits, split_names
from evalreport.results.wording import count
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.stats.weights import effective_size
from evalreport.study.schema.evaluation import SPLIT_KEYS, SplitMethod, SplitSpec
from evalreport.tasks.labels import find_label

# Rows near in time are correlated, so intervals treat a hold-out in time as this many groups.
PERIODS = 5
# In `worth`, each group, distinct time or row of the rarest class counts as at most this many rows.
_ROWS_A_UNIT = 10


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits one dataset as its study asks."""

    dataset: Dataset
    spec: SplitSpec
    seed: int
    # Whether any model of the dataset is trained here.
    trains: bool = True
    # The training and test rows as a model's predictions declare them, if the study names no split.
    declared: Split | None = None

    @property
    def method(self) -> SplitMethod:
        if self.dataset.backtest:
            return "time"
        if self.spec.method is not None:
            return self.spec.method
        if self.spec.final_from is not None:
            return "time"
        if self.spec.column is not None:
            return "column"
        if self.dataset.held_out is not None or self.declared:
            return "holdout"
        if not self.trains and not self.spec.model_fields_set:
            return "all"
        return "kfold" if self.dataset.times is None else "time"

    @cached_property
    def outer(self) -> tuple[Splits, Split | None]:
        """The splits that models are ranked on, and the final test where there is one."""
        if self.dataset.backtest:
            return self._of_backtest(self.dataset.backtest), None
        self._check_keys()
        rows, held_out = np.arange(len(self.dataset.y)), self.dataset.held_out
        aside = None if held_out is None else Split(rows[~held_out], rows[held_out])
        if self.method == "all":
            splits, aside = self._all(rows), None
        elif self.declared:
            splits = self._one(self.declared, "the marks beside the predictions")
        elif self.method == "holdout":
            self._check_size(1)
            split = aside or self._cutter.hold_out(rows, self.spec.test_size or 0.25)
            splits, aside = self._one(split, "the test file" if aside else ""), None
        elif self.method == "column":
            splits = self._by_column(rows)
        elif self.final_from:
            aside = self._final_in_time(self.final_from)
            with prefixed("before final_from, "):
                splits = self._cross_validation(aside.train)
        else:
            if self.spec.test_size is not None:
                aside = self._cutter.hold_out(rows, self.spec.test_size)
            splits = self._cross_validation(rows if aside is None else aside.train)
        if self.method != "all":
            for split in split_names(splits, aside).values():
                self._check_apart(split)
                self._check_trainable(split)
        if splits.kind == "holdout" and self._is_forward(splits):
            text = f"{splits.description}. Intervals treat {PERIODS} successive periods as groups"
            splits = replace(splits, description=text)
        return splits, aside

    @cached_property
    def final_from(self) -> Cutoff | None:
        """Where the final test set begins, if the study gives a time for that."""
        if self.spec.final_from is None or self.dataset.timeline is None:
            return None
        with within("final_from"):
            return cutoff(self.dataset.timeline, self.spec.final_from)

    @property
    def is_given(self) -> bool:
        """Whether time, a file or a column's `test` value fixes the test rows."""
        in_file = self.method == "holdout" and bool(
            self.dataset.held_out is not None or self.declared
        )
        return in_file or self.method == "time" or self.spec.test is not None

    @cached_property
    def in_time(self) -> bool:
        """Whether every split trains on the past alone. Inner splits then do too."""
        return self._is_forward(self.outer[0])

    @property
    def history(self) -> History | None:
        """The dataset's time series, or None unless every split trains on the past alone."""
        if self.dataset.history is None or self.method == "all" or not self.in_time:
            return None
        return self.dataset.history

    @cached_property
    def clusters(self) -> Array | None:
        """Each row's cluster for intervals: its group, or its period in a split by time, if any."""
        times = self.dataset.times
        if self.dataset.groups is not None or times is None or not self.in_time:
            return None if self.dataset.groups is None else self.dataset.groups.values
        splits, final = self.outer
        stretches = [(split.test, PERIODS if splits.folds == 1 else 1) for split in splits.splits]
        stretches += [(final.test, PERIODS)] if final else []
        clusters = np.zeros(len(times), int)
        for rows, periods in [(splits.splits[0].train, PERIODS), *stretches]:
            distinct, rank = np.unique(times[rows], return_inverse=True)
            clusters[rows] = clusters.max() + 1 + rank * periods // max(len(distinct), 1)
        return clusters

    @cached_property
    def in_kind(self) -> InnerSplitter:
        """The splitter for a fit that splits its own training rows, as early stopping does."""
        groups, times = self.dataset.groups, self.dataset.times if self.in_time else None
        structure = digest(groups and groups.hash, times) if groups or self.in_time else None
        return InnerSplitter(
            self.seed,
            self._cutter.stratified,
            self.in_time,
            self.spec.gap,
            structure,
            self._horizon,
        )

    def inner(self, train: Array, folds: int, shuffle: bool | None) -> tuple[Split, ...]:
        """Splits of an outer split's training rows, to tune on."""
        cutter = self._cutter
        self._check_inner_size(folds if self.spec.validation_size is None else 1)
        if self.spec.validation_size is not None:
            splits: tuple[Split, ...] = (self._validation(train, self.spec.validation_size),)
        elif self.in_time:
            splits = cutter.forward(train, folds, self.spec.gap, self._horizon)
        else:
            if (user_folds := self._own_folds(train)) is not None:
                folds = min(folds, len(np.unique(user_folds[train])))
                cutter = replace(cutter, groups=user_folds, stratified=False)
            splits = cutter.folds(
                train, folds, 1, self.spec.shuffle if shuffle is None else shuffle
            )
        for split in splits:
            self._check_apart(split)
        return splits

    def describe_inner(self, folds: int) -> str:
        if self.spec.validation_size is not None:
            return f"a validation set of {self.spec.validation_size:.0%} of all rows"
        if self.in_time:
            return f"{folds} inner folds, forward in time"
        if self._own_folds(self.outer[0].splits[0].train) is not None:
            return f'up to {folds} inner folds of whole values of "{self.spec.column}"'
        return f"{folds} {self._adjectives()}inner folds"

    def subset(self, train: Array, share: float) -> Array:
        """A `share` of the training rows: the most recent, whole groups, or a stratified sample."""
        dataset = self.dataset
        if self.in_time and dataset.times is not None:
            return latest_rows(train, dataset.times, share)
        units = train if dataset.groups is None else dataset.groups.values[train]
        return seeded_rows(train, units, dataset.strata[train], share, self.seed)

    def worth(self, rows: Array) -> float:
        """The effective sample size of these rows, to judge whether a subset is enough to train on.

        Uneven weights lower it, and so do few groups, few times, or few rows of some class.
        """
        dataset, weights = self.dataset, self.dataset.truth.relative_weights[rows]
        by_class = np.bincount(dataset.strata[rows], weights > 0)
        units = [by_class[by_class > 0].min(initial=len(rows))]
        for codes in dataset.truth.groups, dataset.times if self.in_time else None:
            if codes is not None:
                units.append(len(np.unique(codes[rows])))
        effective = effective_size(weights.sum(), (weights**2).sum())
        return float(min(effective, _ROWS_A_UNIT * min(units)))

    @cached_property
    def _cutter(self) -> Cutter:
        stratified = self.dataset.task.stratifies(self.spec.stratify)
        return Cutter(self.dataset, self.seed, stratified, self.dataset.truth.groups)

    @property
    def _horizon(self) -> int | None:
        """How many times an inner fold tests: in a backtest, as many as its windows do."""
        if self.dataset.backtest:
            return int(self.dataset.backtest.ahead[self.outer[0].tested].max()) - self.spec.gap
        return self.spec.horizon

    def _of_backtest(self, backtest: Backtest) -> Splits:
        tests = scored_windows(backtest, self.spec)
        limits.check(len(tests), limits.SPLITS, "has {} cutoffs", "Score the last, with folds.")
        # The splits share one array of rows, so only the training predictions add up.
        kept = len(tests) * min(len(backtest.distinct), TRAIN_ROWS_SCORED) * backtest.has_history
        limits.check(kept, limits.PREDICTED_CELLS, "each model would keep {} predictions")
        if self.trains and not backtest.has_history:
            raise Refused(f"a model here trains, and {NO_HISTORY}")
        splits = backtest_splits(backtest, tests)
        for split in splits.splits if backtest.has_history else ():
            self._check_trainable(split)
        return splits

    def _adjectives(self) -> str:
        """The adjectives of a split's description, such as "stratified "."""
        adjectives = "stratified " if self._cutter.stratified else ""
        grouped = self.dataset.groups and not self.dataset.groups_are_copies
        return f"{adjectives}grouped " if grouped else adjectives

    def _is_forward(self, splits: Splits) -> bool:
        times = self.dataset.times
        return times is not None and all(
            times[split.train].max(initial=-1) < times[split.test].min() for split in splits.splits
        )

    def _own_folds(self, train: Array) -> Array | None:
        """Each row's fold in the study's split column, or None unless `train` spans several."""
        column = self.dataset.split_column
        if column is None or self.spec.test is not None or np.ptp(column.values[train]) == 0:
            return None
        return column.values

    def _validation(self, train: Array, share: float) -> Split:
        size = math.ceil(round(share * len(self.dataset.y), 6))
        return self.in_kind.validation(self.dataset, train, size)

    def _final_in_time(self, start: Cutoff) -> Split:
        """The rows from `start` on, to test on, and those before it and any gap, to train on."""
        times = self.dataset.timeline
        assert times is not None
        earlier, later = np.flatnonzero(~start.later), np.flatnonzero(start.later)
        span = f"The times run from {times.label(0)} to {times.label(times.ranks.max())}."
        if not len(earlier):
            raise Refused(f"leaves no row before {start.label} to train on. {span}", "final_from")
        if len(later) < FEWEST_ROWS:
            raise Refused(
                f"leaves {count(len(later), 'row')} with a target from {start.label} on, and a "
                f"final test set needs {FEWEST_ROWS} or more. {span}",
                "final_from",
            )
        return Split(before_gap(earlier, times.ranks, self.spec.gap), later)

    def _cross_validation(self, rows: Array) -> Splits:
        folds, shuffle = self.spec.folds, self.spec.shuffle
        repeats = 1 if self.method == "time" else self.spec.repeats or (3 if shuffle else 1)
        self._check_size(folds * repeats)
        if self.method == "time":
            gap = f", with a gap of {self.spec.gap}" if self.spec.gap else ""
            horizon = self.spec.horizon
            tested = f"tested on {count(horizon, 'time')} and " if horizon else ""
            text = f"{folds} folds forward in time, each {tested}trained on all that came before"
            forward = self._cutter.forward(rows, folds, self.spec.gap, horizon)
            return Splits("time", forward, 1, text + gap)
        text = f"{self._adjectives()}{folds}-fold cross-validation".capitalize()
        if repeats > 1:
            text += f", repeated {repeats} times"
        elif not shuffle:
            text += ", unshuffled"
        if self.dataset.groups_are_copies:
            text += ", with the copies of a row in one fold"
        splits = self._cutter.folds(rows, folds, repeats, shuffle)
        return Splits("kfold", splits, repeats, text, self._cutter.stratified, shuffle)

    def _all(self, rows: Array) -> Splits:
        if self.trains:
            raise Refused(
                '"all" leaves no row to train on, and a model here trains. Use another method, '
                "or give that model other datasets.",
                "method",
            )
        self._check_size(1)
        text = f"All {len(rows):,} rows are test rows, since no model is trained here"
        if not self.dataset.task.has_target:
            text = f"Every model is scored on the same {len(rows):,} {self.dataset.task.unit}s"
            if len(rows) == 1 and not self.dataset.task.has_items:
                text = "Every model has one score"
        return Splits("holdout", (Split(rows[:0], rows),), 1, text)

    def _one(self, split: Split, given: str) -> Splits:
        """A single hold-out. `given` names its source for the description, or is "" if random."""
        adjectives = "grouped " if self.dataset.groups else self._adjectives()
        text = f"A hold-out from {given}," if given else f"One {adjectives}hold-out"
        text += f" of {len(split.test):,} test rows, with {len(split.train):,} to train on"
        return Splits("holdout", (split,), 1, text)

    def _by_column(self, rows: Array) -> Splits:
        column, name = self.dataset.split_column, self.spec.column
        assert column is not None
        assert column.categories is not None
        if len(column.categories) < 2:
            raise Refused(f'column "{name}" has one value, so it splits nothing.', "column")
        codes = list(range(len(column.categories)))
        if self.spec.test is not None:
            with within("test"):
                lack = f'column "{name}" has no value'
                codes = [find_label(column.categories, self.spec.test, lack)]
        self._check_size(len(codes))
        splits = tuple(Split(rows[column.values != c], rows[column.values == c]) for c in codes)
        if self.spec.test is not None:
            return self._one(splits[0], f'the column "{name}"')
        return Splits("kfold", splits, 1, f'{len(splits)} folds, one for each value of "{name}"')

    def _check_keys(self) -> None:
        spec, dataset, allowed = self.spec, self.dataset, SPLIT_KEYS[self.method]
        if not dataset.task.has_target and self.method != "all":
            raise Refused(
                f"does not apply to scores: every {dataset.task.unit} counts once. Remove it."
            )
        if extra := sorted(spec.model_fields_set - {"method", *allowed}):
            takes = ", ".join(allowed) or "no other key"
            raise Refused(f'is no key of method = "{self.method}", which takes {takes}.', extra[0])
        if spec.stratify and self.method == "holdout" and dataset.groups is not None:
            raise Refused("cannot hold for a hold-out of whole groups. Use kfold.", "stratify")
        if spec.final_from is not None and dataset.times is None:
            raise Refused('needs the dataset to name its time = "COLUMN".', "final_from")
        if self.method == "time" and dataset.times is None:
            raise Refused('"time" needs the dataset to name its time = "COLUMN".', "method")
        if self.method == "column" and spec.column is None:
            raise Refused('"column" needs column = "NAME".', "method")
        if dataset.held_out is not None and self.method == "all":
            raise Refused('"all" would test on the training file too. Use "holdout".', "method")
        if dataset.held_out is not None and (
            clash := spec.given("test_size", "column", "final_from")
        ):
            raise Refused("cannot be used with test_path, which gives the test rows.", clash[0])

    def _check_apart(self, split: Split) -> None:
        """Refuses a split that has a group on both sides."""
        if (groups := self.dataset.groups) is None or groups.categories is None:
            return
        both = np.intersect1d(groups.values[split.train], groups.values[split.test])
        if len(both):
            raise Refused(
                f'the group "{groups.categories[both[0]]}" would be on both sides of a split '
                f"({len(both):,} in all would). Split by group with kfold or holdout, or remove "
                "group if the model will meet known groups again."
                + (" In a forecast, name it in series." if self.dataset.history else "")
            )

    def _check_trainable(self, split: Split) -> None:
        y, task = self.dataset.y, self.dataset.task
        if not len(split.train) or not len(split.test):
            raise Refused("a split has no row with a target on one of its sides.")
        weights = self.dataset.truth.relative_weights
        if not (weights[split.train].any() and weights[split.test].any()):
            raise Refused(
                "a split has only rows of weight 0 on one of its sides. Remove such rows."
            )
        if self.trains and (obstacle := task.obstacle_to_training(y[split.train])):
            raise Refused(
                f"a split would train on {obstacle}. The data has {len(y):,} rows. "
                + task.scarcity(y)
            )

    def _check_size(self, splits: int) -> None:
        limits.check(splits, limits.SPLITS, "has {} splits")
        limits.check(
            splits * len(self.dataset.y) * max(1, len(self.dataset.task.classes)),
            limits.PREDICTED_CELLS,
            "each model would keep {} predictions (splits × rows × classes)",
            "Use fewer splits or rows.",
        )

    def _check_inner_size(self, folds: int) -> None:
        splits, advice = folds * len(self.outer[0].splits), "Use fewer folds."
        limits.check(splits, limits.INNER_SPLITS, "makes {} inner splits in all", advice)
        rows = splits * len(self.dataset.y)
        limits.check(rows, limits.INNER_ROWS, "makes {} rows in its inner splits", advice)
