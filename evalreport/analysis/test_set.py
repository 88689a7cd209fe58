"""The Bench: a set of test rows, with every model's predictions for it.

A dataset has one for the splits that rank its models, and one for each of its cohorts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from evalreport.analysis.diagnostics import DIAGNOSTICS
from evalreport.analysis.diagnostics.tested import Tested
from evalreport.analysis.mistakes import tally
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.execution.fits import FitResult
from evalreport.execution.phases import Fits, Run
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Splits
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.models import Tally
from evalreport.results.scores import Comparison, MethodInfo, Score
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.topics.slices.measure.slicer import Slicer

_TOO_FEW = f"A set of fewer than {FEWEST_ROWS} rows is not scored, since that would describe them."


@dataclass(frozen=True, eq=False)
class Bench:
    """`part` takes its own share of a model's outer fits. That has an error if it has none."""

    experiment: Experiment
    dataset: Dataset
    design: Design
    runs: Mapping[str, Run]
    part: Callable[[Fits], Fits]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.design)

    @cached_property
    def slicer(self) -> Slicer:
        metric, baseline = self.experiment.metrics[0], self.once(self.experiment.baseline)
        baseline = baseline and metric.needed(baseline)
        return Slicer(self.dataset, self.design, metric, baseline, self.experiment.favourable)

    @property
    def methods(self) -> dict[str, MethodInfo]:
        return self.scorer.methods | self.slicer.methods

    def fits(self, model: str, metric: str = "") -> Fits:
        run = self.runs[model]
        return run.outer if run.error else self.part(run.by_metric.get(metric, run.outer))

    def predictions(self, metric: Metric) -> dict[str, list[Prediction]]:
        """Each model's for each split, but for the models that have none."""
        fits = {name: self.fits(name, metric.name) for name in self.runs}
        return {name: each.test for name, each in fits.items() if not each.error}

    def once(self, model: str | None) -> Prediction | None:
        """For the first repeat's test rows, in which each row counts once."""
        if model is None:
            return None
        fits = self.fits(model)
        return None if fits.error else Prediction.join(fits.test[: self.design.splits.folds])

    def scores(self, model: str, *, paired: bool = False) -> dict[str, Score]:
        scores = {}
        for metric in self.experiment.named_metrics:
            fits = self.fits(model, metric.name)
            scores[metric.name] = self.scorer.score(metric, fits.test, fits.train, paired=paired)
        return scores

    def diagnostics(self, model: str, threshold: float | None) -> dict[str, Any]:
        """The fields of a model's results that go beyond its scores."""
        design, slicer, prediction = self.design, self.slicer, self.once(model)
        assert prediction is not None
        tested = Tested(
            design.truth.take(design.splits.tested),
            prediction,
            slicer.baseline,
            design.confidence,
            self.experiment.named_metrics,
            threshold,
        )
        named = (DIAGNOSTICS[name] for name in self.dataset.task.diagnostics)
        return {key: make(tested) for key, make in named} | {"slices": slicer(prediction)}

    def tally(self, model: str) -> Tally | None:
        if "class_report" not in self.dataset.task.diagnostics:
            return None
        answers = np.concatenate([prediction.values for prediction in self.fits(model).test])
        return tally(self.design.truth.take(np.concatenate(self.design.rows)), Prediction(answers))

    def all_pairs(self, name: str, *, with_baseline: bool = True) -> list[Comparison]:
        """On the primary metric: every pair of models, and then each against the baseline."""
        predictions = self.predictions(metric := self.experiment.metrics[0])
        baseline = self.experiment.baseline
        rivals = [model for model in predictions if model not in (baseline, BASELINE)]
        families = [Family(name, tuple(combinations(rivals, 2)), metric, is_contest=True)]
        if with_baseline and baseline is not None and baseline in predictions:
            families.append(Family(BASELINE, tuple((model, baseline) for model in rivals), metric))
        return [pair for family in families for pair in compare(self.scorer, family, predictions)]


def benches(experiment: Experiment, runs: Mapping[str, Run]) -> tuple[Bench, dict[str, Bench]]:
    """The one that ranks the models, and those of the cohorts by name."""
    dataset, count, cohorts = experiment.dataset, len(experiment.splits.splits), {}
    if experiment.final:
        design = experiment.design(Splits("holdout", (experiment.final,)))
        cohorts[FINAL] = Bench(
            experiment, dataset, design, runs, lambda f: f.part(slice(count, None))
        )
    for name, external in dataset.externals.items():
        design = experiment.external_design(name)
        cohorts[name] = Bench(experiment, external, design, runs, partial(_on_external, name))
    for name, cohort in cohorts.items():
        if len(cohort.design.splits.tested) < FEWEST_ROWS:
            cohorts[name] = replace(cohort, part=lambda _: Fits(error=_TOO_FEW))
    design = experiment.design(experiment.splits)
    return Bench(experiment, dataset, design, runs, lambda f: f.part(slice(count))), cohorts


def _on_external(name: str, outer: Fits) -> Fits:
    prediction = outer.results[-1].external[name]
    if isinstance(prediction, str):
        return Fits(error=prediction)
    return Fits(outer.fits[-1:], [FitResult(prediction)])
