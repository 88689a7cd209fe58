"""Scores a model on each slice of the first repeat's test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.data.dataset import Dataset
from evalreport.data.slicing import Slicing
from evalreport.inference.estimate import Design
from evalreport.inference.methods.exact import WILSON
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.resampling.splits import Split, Splits
from evalreport.results.gates import DISPARITIES, DisparityName
from evalreport.results.scores import MethodInfo
from evalreport.results.slices import ODDS, RATES, RateName, Share, Slice, Slices, too_few_text
from evalreport.results.wording import count, quoted
from evalreport.stats import disclosure, shares
from evalreport.stats.runs import mean_count, share_over_runs
from evalreport.topics.slices.measure.disparity import (
    Rated,
    equalized_odds,
    gaps,
    ratios,
    set_apart,
)

FEWEST_ROWS = 30
# The fewest rows outside the commonest class, and in a rate's denominator.
FEWEST_CASES = 10
FEWEST_GROUPS = 5
# By rate: its estimate, its numerator and its denominator.
_Rates = dict[RateName, tuple[shares.ShareEstimate | None, int, int]]
_RATE_METHOD = MethodInfo(
    title="Wilson interval for a slice's rates",
    description="Each rate has Wilson's interval, widened where rows are not independent. A gap "
    "between two slices has Newcombe's, widened by Bonferroni's rule since the pair was picked for "
    "being the furthest apart.",
)


@dataclass(frozen=True, eq=False)
class Slicer:
    """Scores slices of the first repeat's test rows. Predictions must be in those rows' order."""

    dataset: Dataset
    design: Design
    metric: Metric
    baseline: Prediction | None
    # The code of the class that people want to be given, if the study names one.
    favourable: int | None = None
    methods: dict[str, MethodInfo] = field(default_factory=dict)
    _used: dict[str, MethodInfo] = field(default_factory=dict)

    def __call__(self, prediction: Prediction) -> list[Slices]:
        return [self.by(slicing, prediction) for slicing in self.dataset.metadata.slicings]

    @property
    def rows(self) -> Array:
        return self.design.splits.tested

    @cached_property
    def _cuts(self) -> dict[Slicing, list[tuple[str, Array]]]:
        """Each slicing's slices: a label, and the positions of its rows among the test rows."""
        return {
            slicing: slicing.cut(self.dataset.metadata.slices, self.rows)
            for slicing in self.dataset.metadata.slicings
        }

    @cached_property
    def _design(self) -> Design:
        """The design with all folds as one test set: a slice is too small to score by fold."""
        return replace(self.design, splits=Splits("holdout", (Split(self.rows[:0], self.rows),)))

    def _truth(self, positions: Array) -> Truth:
        return self._design.truth.take(self.rows[positions])

    def by(self, slicing: Slicing, prediction: Prediction) -> Slices:
        """A prediction's scores, rates and disparities on the slices of one slicing."""
        cuts = self._cuts[slicing]
        rates = [self._rates(positions, prediction) for _, positions in cuts]
        scored = [
            self._slice(label, positions, prediction, of_slice)
            for (label, positions), of_slice in zip(cuts, rates, strict=True)
        ]
        slices = [part for part, _ in scored]
        rated, confidence = self._rated(cuts, rates), self.design.confidence
        if any(rates):
            self.methods["slice_rates"] = _RATE_METHOD
        task, labels = self.dataset.task, [part.label for part in slices]
        ratio, other_ratio = ratios(rated, labels, confidence, task, self.favourable)
        odds = equalized_odds(rated, labels, confidence)
        measures = dict(zip(DISPARITIES, (ratio, odds), strict=True))
        lacking = [name for name, measure in measures.items() if not measure and any(rates)]
        return Slices(
            column=slicing.name,
            intersection=len(slicing.columns) > 1,
            protected=slicing.protected,
            disparities={name: measure for name, measure in measures.items() if measure},
            reasons={name: self._why_no(name, cuts, rated) for name in lacking},
            other_ratio=other_ratio,
            favourable=None if self.favourable is None else task.labels[self.favourable],
            slices=slices,
            overall=self._value(np.arange(len(self.rows)), prediction),
            gaps=list(gaps(rated, confidence)),
            method=self._method([key for _, key in scored if key]),
            rate_method="slice_rates" if any(rates) else None,
        )

    def _why_no(
        self, measure: DisparityName, cuts: Sequence[tuple[str, Array]], rated: Rated
    ) -> str:
        """Why a disparity cannot be measured between these slices."""
        task, large = self.dataset.task, rated["selection_rate"]
        if len(cuts) < 2:
            return "All rows are in one slice."
        if len(large) < 2:
            groups = self._design.truth.take(self.rows).groups
            need = count(FEWEST_GROUPS, self._cluster)
            if groups is not None and (held := len(np.unique(groups))) < FEWEST_GROUPS:
                return f"It takes test rows from at least {need}, and these are from {held}."
            label, positions = max(
                (cut for cut in cuts if cut[0] not in large), key=lambda cut: len(cut[1])
            )
            truth = self._truth(positions)
            if truth.effective_rows < FEWEST_ROWS:
                need = count(FEWEST_ROWS, task.unit)
            lack = self._why_too_few_rows(truth)
            return f"It takes two slices with at least {need}, and {quoted(label)} has {lack}."
        if measure == "selection_rate_ratio":
            return "Every row of the slices that are large enough gets the same prediction."
        positive = task.require_positive()
        scarce = positive if len(rated[ODDS[0]]) < 2 else 1 - positive
        return (
            f"Fewer than two slices that are large enough have {FEWEST_CASES} rows of "
            f"{quoted(task.titles[scarce])}."
        )

    @property
    def _cluster(self) -> str:
        """What the independent sets of rows are called. In time, a whole fold counts as one."""
        if not self.design.periods:
            return "group"
        return "fold" if self.design.splits.folds > 1 else "period"

    def _method(self, keys: Sequence[str]) -> str | None:
        """Registers one interval method to describe a whole slicing, and returns its key."""
        if not keys:
            return None
        # A missing class makes a slice's method approximate, and weights rule out Wilson's.
        key = min(keys, key=lambda key: (self._used[key].approximate, key != WILSON.key))
        info = self._used[key]
        if self.design.splits.folds > 1:
            info = MethodInfo(
                title=f"{info.title}, in slices",
                description="A slice's rows from all folds of the first repeat count as one test "
                "set. Its interval allows for which rows were tested, and not for how another "
                "training set would change the model, so it can be too short.",
                approximate=True,
                phrase=info.phrase,
            )
            key = f"slice_{key}"
        self.methods[key] = info
        return key

    def _value(self, positions: Array, prediction: Prediction | None) -> float | None:
        try:
            metric = self.metric
            return (
                None
                if prediction is None
                else metric.score(self._truth(positions), prediction.take(positions))
            )
        except NotAvailable:
            return None

    def _slice(
        self, label: str, positions: Array, prediction: Prediction, rates: _Rates
    ) -> tuple[Slice, str | None]:
        """One slice's record, and the key of the method behind its interval."""
        if not _is_published(self._truth(positions)):
            fewest = count(disclosure.FEWEST_ROWS, self.dataset.task.unit)
            reason = f"Scores of fewer than {fewest} are not published."
            counted = Slice(
                label=label,
                rows=len(positions),
                small=True,
                small_because=self._why_small(positions),
                value=None,
                reason=reason,
            )
            return counted, None
        scorer = Scorer(replace(self._design, scored=[self.rows[positions]]), self._used)
        score = scorer.score(self.metric, [prediction.take(positions)])
        scored = Slice(
            label=label,
            rows=len(positions),
            small=bool(lack := self._why_small(positions)),
            small_because=lack,
            value=score.value,
            low=score.low,
            high=score.high,
            baseline=self._value(positions, self.baseline),
            reason=score.reason,
            rates={name: self._share(*rate) for name, rate in rates.items()},
            true_rate=self._true_rate(positions) if rates else None,
        )
        return scored, score.method

    def _share(self, share: shares.ShareEstimate | None, hits: int, rows: int) -> Share:
        low, high = share.interval(self.design.confidence) if share else (None, None)
        return Share(value=share.value if share else None, low=low, high=high, rows=rows, hits=hits)

    def _true_rate(self, positions: Array) -> Share:
        truth = self._truth(positions)
        is_positive = truth.values == self.dataset.task.positive
        share = shares.share_of(is_positive, truth.groups, truth.relative_weights)
        return self._share(share, int(is_positive.sum()), len(positions))

    def _rates(self, positions: Array, prediction: Prediction) -> _Rates:
        if not self.dataset.task.is_binary or not prediction.has_values:
            return {}
        positive = self.dataset.task.positive
        is_positive = self._truth(positions).values == positive
        rates: _Rates = {}
        for name, among in zip(
            RATES, (positions, positions[is_positive], positions[~is_positive]), strict=True
        ):
            flagged = np.array([run.values[among] == positive for run in prediction.runs])
            truth = self._truth(among)
            weights = truth.relative_weights
            share = share_over_runs(flagged, truth.groups, weights) if weights.any() else None
            rates[name] = share, int(mean_count(flagged.sum(), len(flagged))), len(among)
        return rates

    def _rated(self, cuts: Sequence[tuple[str, Array]], rates: Sequence[_Rates]) -> Rated:
        """Each rate in the slices that have enough rows for it, or that stand apart with fewer."""
        rated: Rated = {}
        truths = {label: self._truth(positions) for label, positions in cuts}
        for name in RATES:
            known, large = {}, set()
            for (label, truth), of_slice in zip(truths.items(), rates, strict=True):
                share, _, rows = of_slice.get(name, (None, 0, 0))
                if share and _is_published(truth):
                    known[label] = share
                    if rows >= FEWEST_CASES and not self._why_too_few_rows(truth):
                        large.add(label)
            judged = large | set_apart(known, self.design.confidence)
            rated[name] = {label: share for label, share in known.items() if label in judged}
        return rated

    def _why_too_few_rows(self, truth: Truth) -> str | None:
        if truth.effective_rows < FEWEST_ROWS:
            unit = self.dataset.task.unit
            worth = f"weights worth {count(int(truth.effective_rows), unit)}"
            return too_few_text(worth if len(truth) >= FEWEST_ROWS else count(len(truth), unit))
        if truth.groups is not None and (groups := len(np.unique(truth.groups))) < FEWEST_GROUPS:
            return too_few_text(count(groups, self._cluster))
        return None

    def _why_small(self, positions: Array) -> str | None:
        """Why a slice is too small to rank, or None. This depends on the targets, not the model."""
        truth = self._truth(positions)
        if (lack := self._why_too_few_rows(truth)) or not self.metric.requires.two_classes:
            return lack
        sizes = truth.effective_class_rows
        if sizes.sum() - sizes.max() >= FEWEST_CASES:
            return None
        commonest = int(truth.class_weights.argmax())
        others = len(truth) - int(truth.class_rows[commonest])
        few = too_few_text(count(others, "row")) if others else "no row"
        if len(truth.classes) == 2:
            return f"{few} of “{truth.titles[1 - commonest]}”"
        return f"{few} other than “{truth.titles[commonest]}”"


def _is_published(truth: Truth) -> bool:
    return bool(np.count_nonzero(truth.relative_weights) >= disclosure.FEWEST_ROWS)


_slicers: WeakKeyDictionary[TestSet, Slicer] = WeakKeyDictionary()


def slicer_of(test_set: TestSet) -> Slicer:
    """A test set's one slicer, which cuts its rows once for all models."""
    if test_set not in _slicers:
        experiment = test_set.experiment
        _slicers[test_set] = Slicer(
            test_set.dataset,
            test_set.design,
            experiment.metrics[0],
            test_set.baseline,
            experiment.favourable,
            test_set.topic_methods,
        )
    return _slicers[test_set]
