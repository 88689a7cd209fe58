"""A test set: some test rows, with every model's predictions for them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.execution.fits import FitResult
from evalreport.execution.phases import Fits, Run
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design, Estimate
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, Resample, resample_here
from evalreport.resampling.splits import Splits
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.scores import Comparison, MethodInfo, Score
from evalreport.stats.disclosure import FEWEST_ROWS

_TOO_FEW = f"A set of fewer than {FEWEST_ROWS} rows is not scored, since that would describe them."


@dataclass(frozen=True, eq=False)
class TestSet:
    """The rows of the splits that rank the models, the final test set, or an external set.

    `part` picks this set's share of a model's outer fits. `is_cohort` is true of the final and the
    external sets, which score one model that was refitted for them.
    """

    # Keeps pytest from collecting the class.
    __test__ = False

    experiment: Experiment
    dataset: Dataset
    design: Design
    runs: Mapping[str, Run]
    part: Callable[[Fits], Fits]
    is_cohort: bool = True
    # The statistical methods that topics have used here, beside those of the `scorer`.
    topic_methods: dict[str, MethodInfo] = field(default_factory=dict)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.design)

    @property
    def methods(self) -> dict[str, MethodInfo]:
        """Every statistical method that has been used on these rows, by its key."""
        return self.scorer.methods | self.topic_methods

    @cached_property
    def truth(self) -> Truth:
        """The true targets of the first repeat's test rows, in the same order as `once`."""
        return self.design.truth.take(self.design.splits.tested)

    @cached_property
    def baseline(self) -> Prediction | None:
        """The baseline's predictions for `truth`, cut down to what the primary metric needs."""
        prediction = self.once(self.experiment.baseline)
        return prediction and self.experiment.metrics[0].needed(prediction)

    def fits(self, model: str, metric: str = "") -> Fits:
        """A model's fits on this test set. The baseline may have separate fits for a `metric`."""
        run = self.runs[model]
        return run.outer if run.error else self.part(run.by_metric.get(metric, run.outer))

    def predictions(self, metric: Metric) -> dict[str, list[Prediction]]:
        """The predictions for each split, of every model that has them."""
        fits = {name: self.fits(name, metric.name) for name in self.runs}
        return {name: of_model.test for name, of_model in fits.items() if not of_model.error}

    def estimates(self, metric: Metric) -> dict[str, Estimate]:
        """The estimate of every model that has a score. Too few gold labels give none."""
        estimates = {}
        for name, predictions in self.predictions(metric).items():
            with suppress(NotAvailable):
                estimates[name] = self.scorer.estimate(metric, predictions)
        return estimates

    def once(self, model: str | None) -> Prediction | None:
        """A model's predictions for the first repeat's test rows, or None if it has none."""
        if model is None:
            return None
        fits = self.fits(model)
        return None if fits.error else Prediction.join(fits.test[: self.design.splits.folds])

    def predicted(self, model: str) -> Prediction:
        """As `once`, for a model that is known to have predictions here."""
        prediction = self.once(model)
        assert prediction is not None
        return prediction

    def scores(self, model: str, *, paired: bool = False) -> dict[str, Score]:
        scores = {}
        for metric in self.experiment.named_metrics:
            fits = self.fits(model, metric.name)
            scores[metric.name] = self.scorer.score(metric, fits.test, fits.train, paired=paired)
        return scores

    def threshold(self, model: str) -> float | None:
        """The threshold at which a model predicts here. Over several splits, it is their median."""
        winners = self.runs[model].winners
        if self.is_cohort:
            return winners[-1].threshold
        if not self.experiment.models[model].has_threshold:
            return None
        ranked = winners[: len(self.design.splits.splits)]
        return float(np.median([winner.threshold or 0.0 for winner in ranked]))

    def flags_low_scores(self, model: str) -> bool:
        """Whether a model's thresholds are on a score that is held negated, as points may be."""
        return self.experiment.models[model].learner.flags_low_scores

    def all_pairs(self, name: str, *, with_baseline: bool = True) -> list[Comparison]:
        """On the primary metric: every pair of models, and then each against the baseline."""
        predictions = self.predictions(metric := self.experiment.metrics[0])
        baseline = self.experiment.baseline
        rivals = [model for model in predictions if model not in (baseline, BASELINE)]
        families = [Family(name, tuple(combinations(rivals, 2)), metric)]
        if with_baseline and baseline is not None and baseline in predictions:
            families.append(Family(BASELINE, tuple((model, baseline) for model in rivals), metric))
        return [pair for family in families for pair in compare(self.scorer, family, predictions)]


class TestSets(NamedTuple):
    """A dataset's test sets: the one that ranks the models, and its cohorts by name."""

    ranking: TestSet
    cohorts: dict[str, TestSet]

    def named(self, cohort: str | None) -> TestSet:
        """The cohort of that name, or for None the test set that ranks the models."""
        return self.cohorts[cohort] if cohort else self.ranking


def make_test_sets(
    experiment: Experiment, runs: Mapping[str, Run], resample: Resample = resample_here
) -> TestSets:
    """Divides each model's outer fits among the dataset's test sets."""

    def test_set(dataset: Dataset, design: Design, part: Callable[[Fits], Fits]) -> TestSet:
        return TestSet(experiment, dataset, replace(design, resample=resample), runs, part)

    dataset, count, cohorts = experiment.dataset, len(experiment.splits.splits), {}
    if experiment.final:
        design = experiment.design(Splits("holdout", (experiment.final,)))
        cohorts[FINAL] = test_set(dataset, design, lambda fits: fits.part(slice(count, None)))
    for name, external in dataset.externals.items():
        design = experiment.external_design(name)
        cohorts[name] = test_set(external, design, partial(_on_external, name))
    for name, cohort in cohorts.items():
        if len(cohort.design.splits.tested) < FEWEST_ROWS:
            cohorts[name] = replace(cohort, part=lambda _: Fits(error=_TOO_FEW))
    design = experiment.design(experiment.splits)
    ranking = test_set(dataset, design, lambda fits: fits.part(slice(count)))
    return TestSets(replace(ranking, is_cohort=False), cohorts)


def _on_external(name: str, outer: Fits) -> Fits:
    prediction = outer.results[-1].external[name]
    if isinstance(prediction, str):
        return Fits(error=prediction)
    return Fits(outer.fits[-1:], [FitResult(prediction)])
