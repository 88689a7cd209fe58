"""The Design on which models were tested, and the Estimate of one model's score on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalreport.data.history import History
from evalreport.metrics.grades import GradeMetric, item_grades
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import Resample, Statistic, resample_here
from evalreport.resampling.splits import Splits
from evalreport.stats import resampling, tuned
from evalreport.stats.batches import Batches, batches
from evalreport.stats.influence import Influences


@dataclass(frozen=True, eq=False)
class Design:
    """The evaluation design that a dataset's models share: the true values, splits and seed.

    `truth` covers all rows. `scored`, if set, has rows to score in place of each split's test rows.
    """

    truth: Truth
    splits: Splits
    confidence: float
    seed: int
    scored: Sequence[Array] | None = None
    # Whether `truth.groups` holds time periods, and not groups that the study declares.
    periods: bool = False
    # Whether `truth.groups` holds series, which are the only units, whatever their times share.
    of_series: bool = False
    # Each row's rank among the distinct times.
    times: Array | None = None
    # Bootstrap resamples in each repeat of folds, for a metric that has no closed-form influences.
    resamples: int = 200
    # In a forecast, the time series from which the MASE divisors are computed.
    history: History | None = None
    # The ids of graded items, which have no targets to keep a stored projection secret.
    ids: Array | None = None
    # Scores a statistic's resamples. A build passes a function that runs slow ones in parallel.
    resample: Resample = resample_here

    @cached_property
    def rows(self) -> Sequence[Array]:
        """The rows that are scored in each split."""
        return self.scored or [split.test for split in self.splits.splits]

    @cached_property
    def once(self) -> tuple[Array, Array]:
        """The first repeat's distinct rows, sorted, and their indices in its concatenated folds."""
        return np.unique(np.concatenate(self.rows[: self.splits.folds]), return_index=True)

    @cached_property
    def orders(self) -> list[Array]:
        """For each repeat of a k-fold, the permutation that sorts its rows as in `once`."""
        folds = self.splits.folds
        repeats = (self.rows[start : start + folds] for start in range(0, len(self.rows), folds))
        return [np.argsort(np.concatenate(repeat)) for repeat in repeats]

    @cached_property
    def fold_shares(self) -> Array:
        """By repeat and row: the row's weight in a mean of folds, divided by its pooled weight."""
        weights, folds = self.truth.relative_weights, self.splits.folds
        totals = np.array([weights[rows].sum() for rows in self.rows]).reshape(-1, folds)
        sizes = np.array([*map(len, self.rows)]).reshape(-1, folds)
        return np.array(
            [
                (total.mean() / total).repeat(size)[order]
                for total, size, order in zip(totals, sizes, self.orders, strict=True)
            ]
        )

    @cached_property
    def truth_once(self) -> Truth:
        """The truth of the first repeat's distinct rows, in the order of `once`."""
        return self.truth.take(self.once[0])

    @property
    def grouped(self) -> bool:
        return self.truth.groups is not None

    @property
    def test_per_train(self) -> float:
        splits = self.splits.splits
        return sum(len(s.test) for s in splits) / sum(len(s.train) for s in splits)

    def on_training(self, rows: Sequence[Array], metric: Metric) -> "Design":
        """The design that scores these training rows of each split, in place of its test rows."""
        if not metric.requires.scales or (history := self.history) is None:
            return replace(self, scored=rows)
        # A row's MASE divisor differs between splits, so each split gets its own copy of its rows.
        pairs = zip(self.splits.splits, rows, strict=True)
        scales = [
            history.scales(split.train)[history.series[of_split]] for split, of_split in pairs
        ]
        truth = replace(self.truth.take(np.concatenate(rows)), scales=np.concatenate(scales))
        copies = np.split(np.arange(len(truth)), np.cumsum([*map(len, rows)])[:-1])
        return replace(self, truth=truth, scored=copies, times=None, history=None)

    def is_pooled(self, metric: Metric) -> bool:
        return self.splits.folds > 1 and (self.is_uneven or metric.is_pooled(self.truth, self.rows))

    @cached_property
    def is_uneven(self) -> bool:
        """Whether a backtest's cutoffs differ in size, so that not all rows would count alike."""
        is_backtest = self.history is not None and self.history.backtest is not None
        return is_backtest and self.scored is None and len({*map(len, self.rows)}) > 1

    @cached_property
    def units(self) -> Array:
        """The independent unit of each row of `once`: itself, its group or its stretch of time.

        Very many rows or groups are gathered into random blocks.
        """
        if self.batches:
            return np.asarray(self.batches.codes[self.fold_codes])
        if self.splits.kind == "time" and self.periods and self.scored is None:
            return self._stretches()
        groups = self.truth_once.groups
        if groups is None:
            return resampling.units(len(self.truth_once))
        codes = np.unique(groups, return_inverse=True)[1]
        return np.asarray(resampling.units(int(codes.max()) + 1)[codes])

    @cached_property
    def batches(self) -> Batches | None:
        """The folds in batches, if they are in time and too many or too alike to count singly."""
        if not self.periods or self.scored is not None:
            return None
        backtest = self.history.backtest if self.history else None
        if backtest is None:
            return batches(np.arange(self.splits.folds), 1) if self.splits.kind == "time" else None
        if self.splits.folds == 1:
            return Batches(np.zeros(1, int), 1, 1, overlap=False)
        windows = backtest.windows[[rows[0] for rows in self.rows]]
        assert self.history is not None
        rows, reach = self.once[0], np.zeros(len(self.history.names))
        np.maximum.at(reach, self.history.series[rows], backtest.ahead[rows])
        return batches(backtest.origins[windows], int(np.median(reach[reach > 0])))

    @cached_property
    def fold_codes(self) -> Array:
        """The fold of each row of `once`."""
        sizes = [len(rows) for rows in self.rows[: self.splits.folds]]
        return np.asarray(np.repeat(np.arange(len(sizes)), sizes)[self.once[1]])

    def _stretches(self) -> Array:
        """A code for each row of `once`, which cuts each fold into stretches of time."""
        assert self.times is not None
        ranks = [np.unique(self.times[rows], return_inverse=True)[1] for rows in self.rows]
        codes = [
            (fold + rank / (rank.max() + 1)) * tuned.STRETCHES // 1
            for fold, rank in enumerate(ranks)
        ]
        return np.unique(np.concatenate(codes)[self.once[1]], return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Estimate:
    """One model's score on one metric. `scores` has one per split, or per repeat if `pooled`.

    If its predictions are of several runs, `runs` has each one's estimate, and this is their mean.
    """

    design: Design
    metric: Metric
    predictions: Sequence[Prediction]
    scores: Array
    pooled: bool
    runs: Sequence["Estimate"] = ()
    _influences: dict["Measure", Influences] = field(default_factory=dict)

    @staticmethod
    def of(design: Design, metric: Metric, predictions: Sequence[Prediction]) -> "Estimate":
        """The estimate from each split's prediction. Raises `NotAvailable` if one has no score."""
        if predictions[0].other_runs:
            by_run = zip(*(prediction.runs for prediction in predictions), strict=True)
            runs = [Estimate.of(design, metric, run) for run in by_run]
            mean = np.mean([run.scores for run in runs], axis=0)
            return Estimate(design, metric, predictions, mean, runs[0].pooled, runs)
        folds, pooled, scores = design.splits.folds, design.is_pooled(metric), []
        for repeat in (slice(start, start + folds) for start in range(0, len(predictions), folds)):
            scores += metric.over_folds(
                design.truth, design.rows[repeat], predictions[repeat], pooled
            )
        return Estimate(design, metric, predictions, np.array(scores), pooled)

    @property
    def value(self) -> float:
        return float(self.scores.mean())

    def influences(self, measure: "Measure") -> Influences:
        """The influences that `measure` finds, measured once. Raises `NotEstimable` if it can't."""
        if measure not in self._influences:
            with np.errstate(all="ignore"):
                self._influences[measure] = self._over_runs(measure) if self.runs else measure(self)
        if not np.isfinite((influences := self._influences[measure]).by_unit).all():
            raise NotEstimable(TOO_FEW)
        return influences

    def _over_runs(self, measure: "Measure") -> Influences:
        scores = np.array([run.value for run in self.runs])
        return Influences.of_runs(scores, [*map(measure, self.runs)])

    @cached_property
    def compared(self) -> "Estimate":
        """The estimate that comparisons use: this one, or its distance from the metric's ideal."""
        if (ideal := self.metric.ideal) is None:
            return self
        side, metric = math.copysign(1, self.value - ideal), self.metric.as_distance(self.value)

        def distance(of: Estimate) -> Estimate:
            scores, runs = side * (of.scores - ideal), [*map(distance, of.runs)]
            return Estimate(of.design, metric, of.predictions, scores, of.pooled, runs)

        return distance(self)

    @property
    def by_split(self) -> bool:
        """Whether the value is a mean of several splits' scores."""
        return self.design.splits.folds > 1 and not self.pooled

    @property
    def truth(self) -> Truth:
        return self.design.truth_once

    @cached_property
    def once(self) -> Prediction:
        """The first repeat's predictions, aligned with `truth`, without probabilities or scores."""
        first_repeat = self.predictions[: self.design.splits.folds]
        return Prediction.join([part.without_tables for part in first_repeat], self.design.once[1])

    @cached_property
    def hits(self) -> Array:
        """Which rows of `truth` the model gets right, or passes."""
        assert not self.runs, "A count of right answers would leave out the spread between runs."
        if isinstance(self.metric, GradeMetric):
            return np.asarray(item_grades(self.metric.column, self.once) == 1)
        return np.asarray(self.once.values == self.truth.values)

    @cached_property
    def size(self) -> float:
        """The effective number of rows behind the score, or 0 if the metric has no such count."""
        if not (size := self.metric.size):
            return 0
        return sum(size(self.truth, run) for run in self.once.runs) / len(self.once.runs)

    @property
    def rarest(self) -> float:
        """The effective rows of the rarest class, or infinity if the metric needs no class."""
        if not self.metric.requires.two_classes:
            return math.inf
        return float(self.truth.effective_class_rows.min())

    @cached_property
    def is_exact(self) -> bool:
        """Whether the score has no sampling variance, as with a constant's balanced accuracy."""
        if self.runs:
            values = [run.value for run in self.runs]
            return all(run.is_exact for run in self.runs) and np.ptp(values) <= negligible(self)
        constant = all(
            prediction.ranking is not None and not np.ptp(array, axis=0).any()
            for prediction in self.predictions
            for array in prediction.arrays.values()
        )
        if not constant or np.ptp(self.scores) > negligible(self):
            return False
        one = self.predictions[0].take(np.zeros(len(self.truth), np.intp))
        with np.errstate(all="ignore"):
            influence = self.metric.statistic(self.truth, one).influence()
        return influence is not None and bool(np.abs(influence).sum() <= 1e4 * negligible(self))

    @cached_property
    def statistic(self) -> Statistic:
        first_repeat, rows = self.predictions[: self.design.splits.folds], self.design.once[1]
        return self.metric.statistic(self.truth, self.metric.joined(first_repeat, rows))


# A way to find what an estimate's variance is made from.
Measure = Callable[[Estimate], Influences]
TOO_FEW = "There are too few test rows or groups to estimate an interval."


class NotEstimable(Exception):
    """No valid interval or test can be computed. The message is a sentence that says why."""


def negligible(*estimates: Estimate) -> float:
    """The largest difference between these estimates that is only floating-point rounding."""
    least = 0 if estimates[0].metric.scale == "positive" else 1
    return 1e-10 * max(least, *(abs(estimate.value) for estimate in estimates))


def with_most_runs(a: Estimate, b: Estimate) -> Estimate:
    """The one of a pair that decides its method, since either's runs must be allowed for."""
    return max(a, b, key=lambda estimate: len(estimate.runs))


def difference(a: Estimate, b: Estimate) -> float:
    gap = a.value - b.value
    return gap if abs(gap) > negligible(a, b) else 0.0
