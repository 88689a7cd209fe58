"""One model's predictions to the numbers on its card."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evalreport.analysis.diagnostics.importance import importance
from evalreport.analysis.diagnostics.threshold import summarise_threshold, threshold_note
from evalreport.analysis.test_set import Bench
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.phases import Fits, Run
from evalreport.resampling.splits import TRAIN_ROWS_SCORED
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.models import ModelResult, Search, Threshold, Timing, Validation
from evalreport.results.scores import Score
from evalreport.results.wording import count
from evalreport.topics.explain.measure import coefficients, dependence
from evalreport.topics.learning.measure import learning_curve
from evalreport.topics.search.measure import summarise_search


def model_result(name: str, bench: Bench, cohorts: Mapping[str, Bench]) -> ModelResult:
    experiment, run = bench.experiment, bench.runs[name]
    model = experiment.models[name]
    learner, searched = model.learner, {key for each in model.candidates for key in each}
    features, pipeline = list(learner.features), learner.steps(experiment.dataset, searched)
    if run.error is not None:
        return ModelResult(status="failed", error=run.error, features=features, pipeline=pipeline)
    fits, metrics = bench.fits(name), bench.scores(name, paired=True)
    threshold = summarise_threshold(experiment, model, run)
    rounds = [result.rounds for result in fits.results if result.rounds is not None]
    validations = {key: _validation(name, cohort) for key, cohort in cohorts.items()}
    final = validations.pop(FINAL, None)
    curve = bench.runs[BASELINE].curve if BASELINE in bench.runs else ()
    ranked = importance(bench.design, experiment.metrics[0], learner.features, fits)
    return ModelResult(
        status="ok",
        features=features,
        pipeline=pipeline,
        metrics=metrics,
        final_test=final and final.metrics,
        final=final,
        external=validations,
        tally=bench.tally(name),
        importance=ranked,
        coefficients=coefficients(experiment, run.outer),
        dependence=dependence(experiment.dataset, fits, ranked),
        search=_search(experiment, model, run, metrics),
        threshold=threshold,
        rounds=rounds,
        learning_curve=learning_curve(experiment, run.curve, curve) if run.curve else None,
        timing=_timing(fits, run) if learner.trains else None,
        notes=list(_notes(name, bench, threshold, rounds)),
        **bench.diagnostics(name, threshold.value if threshold else None),
    )


def _validation(name: str, cohort: Bench) -> Validation:
    if error := cohort.fits(name).error:
        return Validation(reason=error)
    threshold = cohort.runs[name].winners[-1].threshold
    return Validation(metrics=cohort.scores(name), **cohort.diagnostics(name, threshold))


def _notes(
    name: str, bench: Bench, threshold: Threshold | None, rounds: Sequence[int]
) -> Iterator[str]:
    experiment, fits = bench.experiment, bench.fits(name)
    model = experiment.models[name]
    yield from model.learner.notes(experiment.splitter, fits.test)
    for metric in (each for each in experiment.named_metrics if each.name in model.by_metric):
        tests = bench.fits(name, metric.name).test
        constants = experiment.dataset.task.describe_constants(
            np.array([t.values[0] for t in tests])
        )
        yield f"For {metric.title} it predicts {constants}, which does best on that."
    if rounds:
        yield _rounds_note(rounds)
    if threshold:
        yield threshold_note(experiment, model, threshold)
    if fits.train and any(len(fit.split.train) > TRAIN_ROWS_SCORED for fit in fits.fits):
        yield f"Training scores use a sample of {TRAIN_ROWS_SCORED:,} training rows."


def _search(
    experiment: Experiment, model: Model, run: Run, metrics: Mapping[str, Score]
) -> Search | None:
    if (tuning := model.tuning) is None or tuning.search is None:
        return None
    inner = experiment.splitter.describe_inner(tuning.folds)
    tuners = run.tuners[: len(experiment.splits.splits)]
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
