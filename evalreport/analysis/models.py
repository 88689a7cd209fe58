"""One model's predictions to the numbers on its card."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalreport.analysis.diagnostics import DIAGNOSTICS
from evalreport.analysis.diagnostics.importance import importance
from evalreport.analysis.diagnostics.learning_curve import learning_curve
from evalreport.analysis.diagnostics.search import summarise_search
from evalreport.analysis.diagnostics.slices import Slicer
from evalreport.analysis.diagnostics.threshold import summarise_threshold, threshold_note
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.phases import Fits, Run
from evalreport.inference.scores import Scorer
from evalreport.learners.baseline import constants_of
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import TRAIN_ROWS_SCORED, Splits
from evalreport.results.models import ModelResult, Search, Timing
from evalreport.results.scores import MethodInfo, Score
from evalreport.results.wording import count


class ModelAnalysis:
    """Analyses an experiment's models, on every metric that its study names."""

    def __init__(self, experiment: Experiment, baseline: Run) -> None:
        self._experiment, self._baseline = experiment, baseline
        self.scorer = Scorer(experiment.design(experiment.splits))
        self.final = experiment.final and Scorer(
            experiment.design(Splits("holdout", (experiment.final,)))
        )
        self._baseline_once = None if baseline.error else self._once(baseline)
        self._slicer = Slicer(experiment, experiment.splits.tested, self._baseline_once)

    @property
    def methods(self) -> dict[str, MethodInfo]:
        return (
            self.scorer.methods | (self.final.methods if self.final else {}) | self._slicer.methods
        )

    def fits(self, run: Run, metric: str = "", *, final: bool = False) -> Fits:
        """A model's fits on the splits that rank it, or else on the final test."""
        count = len(self._experiment.splits.splits)
        return run.by_metric.get(metric, run.outer).part(
            slice(count, None) if final else slice(count)
        )

    def result(self, model: Model, run: Run) -> ModelResult:
        experiment, learner = self._experiment, model.learner
        features = list(learner.features)
        pipeline = learner.steps(experiment.dataset, {key for c in model.candidates for key in c})
        if run.error is not None:
            return ModelResult(
                status="failed", error=run.error, features=features, pipeline=pipeline
            )
        fits, prediction = self.fits(run), self._once(run)
        metrics = self._scores(self.scorer, run)
        threshold = summarise_threshold(experiment, model, run)
        notes = learner.notes(experiment.splitter, fits.test)
        notes += [
            f"For {metric.title} it predicts {constants_of(experiment.dataset.task, own.test)}, "
            "which does best on that."
            for metric in experiment.named_metrics
            if (own := run.by_metric.get(metric.name))
        ]
        if rounds := [result.rounds for result in fits.results if result.rounds is not None]:
            notes.append(_rounds_note(rounds))
        if threshold:
            notes.append(threshold_note(experiment, model, threshold))
        if fits.train and any(len(fit.split.train) > TRAIN_ROWS_SCORED for fit in fits.fits):
            notes.append(f"Training scores use a sample of {TRAIN_ROWS_SCORED:,} training rows.")
        return ModelResult(
            status="ok",
            features=features,
            pipeline=pipeline,
            metrics=metrics,
            final_test=self.final and self._scores(self.final, run, final=True),
            slices=self._slicer(prediction),
            importance=importance(
                self.scorer.design, experiment.metrics[0], learner.features, fits
            ),
            search=self._search(model, run, metrics),
            threshold=threshold,
            rounds=rounds,
            learning_curve=learning_curve(experiment, run.curve, self._baseline.curve)
            if run.curve
            else None,
            timing=_timing(fits, run) if learner.trains else None,
            notes=notes,
            **self._diagnostics(prediction),
        )

    def _once(self, run: Run) -> Prediction:
        """A model's prediction for the first repeat's test rows, in which each row counts once."""
        return Prediction.join(run.outer.test[: self._experiment.splits.folds])

    def _scores(self, scorer: Scorer, run: Run, *, final: bool = False) -> dict[str, Score]:
        scores = {}
        for metric in self._experiment.named_metrics:
            fits = self.fits(run, metric.name, final=final)
            scores[metric.name] = scorer.score(metric, fits.test, fits.train, paired=not final)
        return scores

    def _diagnostics(self, prediction: Prediction) -> dict[str, Any]:
        design = self.scorer.design
        truth = design.truth.take(design.splits.tested)
        named = (DIAGNOSTICS[name] for name in self._experiment.dataset.task.diagnostics)
        return {
            key: make(truth, prediction, self._baseline_once, design.confidence)
            for key, make in named
        }

    def _search(self, model: Model, run: Run, metrics: dict[str, Score]) -> Search | None:
        if (tuning := model.tuning) is None or tuning.search is None:
            return None
        inner = self._experiment.splitter.describe_inner(tuning.folds)
        tuners = run.tuners[: len(self._experiment.splits.splits)]
        return summarise_search(tuners, inner, metrics[tuning.metric.name].value)


def _rounds_note(rounds: Sequence[int]) -> str:
    kept = count(int(np.median(rounds)), "round")
    if len(set(rounds)) > 1:
        kept = f"a median of {kept} ({min(rounds):,} to {max(rounds):,} over the splits)"
    return f"Early stopping kept {kept}, judged on rows set aside from the training rows."


def _timing(fits: Fits, run: Run) -> Timing:
    seconds = [r.fit_time + r.predict_time for r in (*run.outer.results, *run.curve_results)]
    for trial in run.trials:
        seconds += map(sum, zip(trial.fit_times, trial.predict_times, strict=True))
    fit, predict = fits.mean_times
    return Timing(fit=fit, predict=predict, total=sum(sorted(seconds)), fits=len(seconds))
