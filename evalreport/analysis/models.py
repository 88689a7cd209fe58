"""Turns one model's fits into its record: scores, threshold, times and notes."""

from collections.abc import Iterator, Sequence
from typing import Literal

from evalreport.analysis.tally import tally
from evalreport.analysis.testset import TestSet
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.phases import Fits, Run
from evalreport.resampling.splits import TRAIN_ROWS_SCORED
from evalreport.results.models import ModelResult, Threshold, Timing
from evalreport.results.rounding import number
from evalreport.results.wording import count, joined


def model_result(name: str, test_set: TestSet) -> ModelResult:
    """A model's pipeline, scores, times and notes, on the test set that ranks it."""
    experiment, run = test_set.experiment, test_set.runs[name]
    model = experiment.models[name]
    learner, searched = model.learner, {key for candidate in model.candidates for key in candidate}
    features, pipeline = list(learner.features), learner.steps(experiment.dataset, searched)
    if run.error is not None:
        return ModelResult(
            status="failed",
            error=run.error,
            features=features,
            pipeline=pipeline,
            blend=learner.shares,
        )
    fits, threshold = test_set.fits(name), _threshold(name, test_set)
    is_weighted = learner.trains and not model.members and experiment.dataset.weights is not None
    rounds = [result.rounds for result in fits.results if result.rounds is not None]
    refit_rounds = run.outer.results[-1].rounds if experiment.refit else None
    return ModelResult(
        status="ok",
        features=features,
        pipeline=pipeline,
        blend=learner.shares,
        metrics=test_set.scores(name, paired=True),
        tally=tally(test_set, name),
        threshold=threshold,
        fitted_with_weights=learner.fits_with_weights if is_weighted else None,
        rounds=rounds,
        refit_rounds=refit_rounds,
        timing=_timing(model, fits, run) if learner.trains else None,
        notes=list(_notes(name, test_set, threshold, rounds, refit_rounds)),
    )


def _threshold(name: str, test_set: TestSet) -> Threshold | None:
    if (value := test_set.threshold(name)) is None:
        return None
    experiment, run = test_set.experiment, test_set.runs[name]
    tuning, has_probabilities = (
        experiment.models[name].tuning,
        run.outer.test[0].probabilities is not None,
    )
    scale: Literal["probability", "score"] = "probability" if has_probabilities else "score"
    if test_set.flags_low_scores(name):
        return Threshold(scale=scale, value=0 - value, at_most=True)
    if not (tuning and tuning.threshold_metric):
        return Threshold(scale=scale, value=value)
    chosen = [winner.threshold or 0.0 for winner in run.winners]
    final = chosen.pop() if experiment.refit else None
    return Threshold(
        scale=scale,
        value=value,
        metric=tuning.threshold_metric.name,
        chosen=chosen,
        final_test=final,
    )


def _timing(model: Model, fits: Fits, run: Run) -> Timing:
    fit, predict = fits.mean_times
    if model.members:
        return Timing(fit=fit, predict=predict, total=0, fits=0)
    seconds = [r.fit_time + r.predict_time for r in (*run.outer.results, *run.curve_results)]
    for trial in run.trials:
        seconds += map(sum, zip(trial.fit_times, trial.predict_times, strict=True))
    return Timing(fit=fit, predict=predict, total=sum(sorted(seconds)), fits=len(seconds))


def _notes(
    name: str,
    test_set: TestSet,
    threshold: Threshold | None,
    rounds: Sequence[int],
    refit_rounds: int | None,
) -> Iterator[str]:
    experiment, fits = test_set.experiment, test_set.fits(name)
    model = experiment.models[name]
    yield from model.learner.notes(experiment.splitter, fits.test)
    for metric in experiment.named_metrics:
        if metric.name not in model.by_metric:
            continue
        tests = test_set.fits(name, metric.name).test
        does = experiment.dataset.task.constants.describe(tests, metric)
        yield f"In comparisons on {metric.info.spoken}, it {does}."
    if rounds:
        yield _rounds_note(experiment, rounds, refit_rounds)
    ignored = [f"“{m}”" for m in model.learner.shares if model.members[m].has_threshold]
    if ignored:
        whose = joined(ignored, "members")
        yield f"It averages probabilities, so it ignores the threshold of {whose}."
    if threshold:
        yield _threshold_note(experiment, model, threshold)
    if fits.train and any(len(fit.split.train) > TRAIN_ROWS_SCORED for fit in fits.fits):
        yield f"Training scores use a sample of {TRAIN_ROWS_SCORED:,} training rows."


def _rounds_note(experiment: Experiment, rounds: Sequence[int], refit: int | None) -> str:
    def kept(value: int) -> str:
        return count(value, "round")

    least, most = min(rounds), max(rounds)
    spread = kept(most) if least == most else f"{least:,} to {kept(most)}"
    fits = _by_fit(experiment, spread, None if refit is None else kept(refit))
    return f"Early stopping kept {fits} It is judged on rows set aside from the training rows."


def _threshold_note(experiment: Experiment, model: Model, threshold: Threshold) -> str:
    scale = "probability" if threshold.scale == "probability" else "decision score"
    text = f"It predicts “{experiment.dataset.task.positive_title}” "
    if threshold.at_most:
        return f"{text}at a score of {threshold.value:g} or less, which the study sets."
    if not (model.tuning and model.tuning.threshold_metric):
        return f"{text}from a {scale} of {threshold.value:g}, which the study sets."
    least, most = number(min(threshold.chosen)), number(max(threshold.chosen))
    spread = most if least == most else f"{least} to {most}"
    refit = None if threshold.final_test is None else number(threshold.final_test)
    return (
        f"Tuned for {model.tuning.threshold_metric.info.spoken} on "
        f"{experiment.splitter.describe_inner(model.tuning.folds)}, it predicts "
        f"“{experiment.dataset.task.positive_title}” from a {scale} of "
        f"{_by_fit(experiment, spread, refit)}"
    )


def _by_fit(experiment: Experiment, in_splits: str, in_refit: str | None) -> str:
    """The end of a sentence on a tuned value, which says whose each value is, the refit's first."""
    splits = len(experiment.splits.splits)
    where = f"the {splits:,} splits" if splits > 1 else "its one split"
    if in_refit is None:
        return f"{in_splits} in {where}; “evalreport fit” chooses afresh."
    return f"{in_refit} in the final fit, and {in_splits} in {where}."
