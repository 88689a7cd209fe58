"""One model's predictions to the numbers on its card."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.analysis.binning import residuals
from evalreport.analysis.classes import class_report
from evalreport.analysis.curves import curves
from evalreport.analysis.importance import importance
from evalreport.analysis.learning import learning_curve, mean_times
from evalreport.analysis.pipelines import describe_pipeline
from evalreport.analysis.readings import read_curve
from evalreport.analysis.scores import Scorer
from evalreport.analysis.searches import summarise_search
from evalreport.analysis.slices import Slicer
from evalreport.data.splits import Splits
from evalreport.engine.baseline import BEST_CONSTANT
from evalreport.engine.experiment import Experiment, Model
from evalreport.engine.fits import TRAIN_ROWS_SCORED
from evalreport.engine.predictions import Predictions, Scored
from evalreport.metrics.predicted import Array, Predicted
from evalreport.metrics.table import Metric
from evalreport.results.curves import Curves
from evalreport.results.models import LearningCurve, ModelResult, Search, Timing
from evalreport.results.rounding import number
from evalreport.results.scores import MethodInfo, Score


@dataclass(frozen=True, eq=False)
class ModelAnalysis:
    """`metrics` are the evaluation's, then any other that a search or a comparison names."""

    experiment: Experiment
    metrics: Sequence[Metric]
    baseline: Predictions

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.of(self.experiment, self.experiment.splits)

    @cached_property
    def first_repeat(self) -> Scorer:
        splits = self.experiment.splits
        return Scorer.of(self.experiment, replace(splits, splits=splits.first_repeat, repeats=1))

    @cached_property
    def final(self) -> Scorer | None:
        final = self.experiment.final
        return None if final is None else Scorer.of(self.experiment, Splits("holdout", (final,)))

    @property
    def methods(self) -> dict[str, MethodInfo]:
        final = self.final.methods if self.final else {}
        return self.scorer.methods | final | self.slicer.methods

    @cached_property
    def rows(self) -> Array:
        """The first repeat's test rows, in which each row counts once."""
        return np.concatenate([split.test for split in self.experiment.splits.first_repeat])

    @cached_property
    def slicer(self) -> Slicer:
        return Slicer(self.experiment, self.rows, self._baseline_once)

    def once(self, predictions: Predictions) -> Predicted:
        """A model's predictions for `rows`."""
        first = predictions.outer.fitted[: self.experiment.splits.folds]
        return Predicted.join([each.test for each in first])

    @cached_property
    def _baseline_once(self) -> Predicted | None:
        return None if self.baseline.outer.error else self.once(self.baseline)

    def ranking_splits(self, predictions: Predictions) -> Scored:
        """Every outer split but the final test."""
        return predictions.outer.part(slice(len(self.experiment.splits.splits)))

    def result(self, model: Model, predictions: Predictions) -> ModelResult:
        experiment, dataset = self.experiment, self.experiment.dataset
        features, pipeline = list(model.recipe.features), describe_pipeline(model, dataset)
        if (error := predictions.outer.error) is not None:
            return ModelResult(status="failed", error=error, features=features, pipeline=pipeline)
        scored = self.ranking_splits(predictions)
        metrics = self._scores(self.scorer, scored)
        truth, predicted = dataset.y[self.rows], self.once(predictions)
        classes = dataset.target.task == "classification"
        final = predictions.outer.part(slice(-1, None))
        return ModelResult(
            status="ok",
            features=features,
            pipeline=pipeline,
            metrics=metrics,
            final_test=self._scores(self.final, final) if self.final else None,
            class_report=class_report(dataset.target, truth, predicted) if classes else None,
            residuals=None if classes else residuals(truth, predicted, self._baseline_once),
            curves=self._curves(truth, predicted) if classes else None,
            slices=self.slicer(predicted),
            importance=importance(experiment.metrics[0], model.recipe.features, scored),
            search=self._search(model, predictions, metrics),
            learning_curve=self._learning_curve(predictions),
            timing=_timing(scored, predictions),
            notes=self._notes(model, scored),
        )

    def _scores(self, scorer: Scorer, scored: Scored) -> dict[str, Score]:
        test, train = scored.test, scored.train
        return {metric.name: scorer.score(metric, test, train) for metric in self.metrics}

    def _curves(self, truth: Array, predicted: Predicted) -> Curves | None:
        design = self.scorer.design
        groups = None if design.groups is None else design.groups[self.rows]
        return curves(self.scorer.target, truth, predicted, design.confidence, groups)

    def _learning_curve(self, predictions: Predictions) -> LearningCurve | None:
        if not predictions.curve:
            return None
        curve = learning_curve(self.experiment, predictions.curve, self.first_repeat)
        if predictions is self.baseline:
            return curve
        metric, scorer = self.experiment.metrics[0], self.first_repeat
        reading = read_curve(curve, predictions.curve, self.baseline.curve, metric, scorer)
        return curve.model_copy(update={"reading": reading})

    def _search(
        self, model: Model, predictions: Predictions, metrics: dict[str, Score]
    ) -> Search | None:
        if (tuning := model.tuning) is None:
            return None
        count = len(self.experiment.splits.splits)
        return summarise_search(
            tuning,
            predictions.trials[:count],
            predictions.winners[:count],
            self.experiment.splitter.describe_inner(tuning.spec.folds),
            metrics[tuning.metric.name].value,
        )

    def _notes(self, model: Model, scored: Scored) -> list[str]:
        notes = []
        if not model.recipe.features:
            notes.append(self._baseline_note(model, scored))
        if scored.train and any(len(fit.split.train) > TRAIN_ROWS_SCORED for fit in scored.fits):
            notes.append(f"Training scores use a sample of {TRAIN_ROWS_SCORED:,} training rows.")
        return notes

    def _baseline_note(self, model: Model, scored: Scored) -> str:
        target, part = self.experiment.dataset.target, model.recipe.parts[-1]
        if any(np.ptp(each.test.values) for each in scored.fitted):
            return "It guesses at random."
        constants = [each.test.values[0] for each in scored.fitted]
        if target.task == "regression":
            answer = f"about {number(float(np.mean(constants)))}"
        else:
            answer = " or ".join(f"“{target.labels[code]}”" for code in np.unique(constants))
        if part.estimator == BEST_CONSTANT:
            answer += ": the constant that does best on the primary metric on the training rows"
        return f"It always predicts {answer}."


def _timing(scored: Scored, predictions: Predictions) -> Timing:
    fitted = {each for part in (predictions.outer, *predictions.curve) for each in part.fitted}
    trials = [trial for outer in predictions.trials for trial in outer]
    seconds = [each.fit_time + each.predict_time for each in fitted] + [
        fit + predict
        for trial in trials
        for fit, predict in zip(trial.fit_times, trial.predict_times, strict=True)
    ]
    fit, predict = mean_times(scored)
    return Timing(fit=fit, predict=predict, total=sum(sorted(seconds)), fits=len(seconds))
