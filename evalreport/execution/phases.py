"""Runs an experiment's plan: first the tuning, then the outer fits, then the learning curves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.dataset import Dataset
from evalreport.execution.blending import mean_result
from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.fits import Fit, FitError, FitResult, Outcome
from evalreport.execution.plan import (
    curve_fits,
    needs_whole_fit,
    outer_fits,
    tuning_fits,
    whole_fit,
)
from evalreport.execution.runner import Runner
from evalreport.learners.blend import Blend
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.metrics.thresholds import apply_threshold
from evalreport.results.wording import quoted
from evalreport.tuning.tuner import Proposal, Trial, Tuner

_HELD_NUMBERS = 50_000_000


@dataclass(frozen=True, eq=False)
class Fits:
    """One model's fits on several splits, with their results, or an `error` if any failed."""

    fits: Sequence[Fit] = ()
    results: Sequence[FitResult] = ()
    error: str | None = None

    @property
    def test(self) -> list[Prediction]:
        return [result.test for result in self.results]

    @property
    def train(self) -> list[tuple[Array, Prediction]]:
        """The training rows that were predicted in each split, with their prediction."""
        pairs = zip(self.fits, self.results, strict=True)
        return [(fit.split.scored_train, result.train) for fit, result in pairs if result.train]

    @property
    def mean_times(self) -> tuple[float, float]:
        """Seconds to fit and to predict, for one split."""
        fit, predict = np.mean([(r.fit_time, r.predict_time) for r in self.results], axis=0)
        return float(fit), float(predict)

    def part(self, which: slice) -> "Fits":
        return Fits(self.fits[which], self.results[which], self.error)


@dataclass(eq=False)
class Run:
    """One model's results. `tuners` and `winners` are per outer split; `curve` is per size."""

    tuners: Sequence[Tuner] = ()
    winners: Sequence[Trial] = ()
    outer: Fits = field(default_factory=Fits)
    curve: Sequence[Fits] = ()
    # The one fit whose coefficients the card states, if the model is linear and is explained.
    stated: Fits = field(default_factory=Fits)
    # The outer fits of the learners that replace the model on some metrics.
    by_metric: dict[str, Fits] = field(default_factory=dict)

    @property
    def error(self) -> str | None:
        return self.outer.error

    @property
    def trials(self) -> list[Trial]:
        return [trial for tuner in self.tuners for trial in tuner.trials]

    @property
    def curve_results(self) -> list[FitResult]:
        """The results of the learning curve's fits, less those that are outer fits."""
        outer = {fit.key for fit in self.outer.fits}
        pairs = (
            pair for point in self.curve for pair in zip(point.fits, point.results, strict=True)
        )
        return [result for fit, result in pairs if fit.key not in outer]


def tune(experiment: Experiment, runner: Runner) -> dict[str, Run]:
    """Runs every search. Returns a `Run` per model, with the best trial of each outer split."""
    models = experiment.models
    runs = {
        name: Run(model.tuning.tuners() if model.tuning else ()) for name, model in models.items()
    }
    tuned = [(models[name], run) for name, run in runs.items() if run.tuners]
    for part in _batches(experiment):
        while _ask_and_tell(tuned, part, experiment.dataset, runner):
            pass
    for name, run in runs.items():
        _pick_winners(models[name], run, len(experiment.outer))
    return runs


def run_experiment(experiment: Experiment, runner: Runner) -> dict[str, Run]:
    """Runs all fits of an experiment, and gives each model's run."""
    runs = _run_fits(experiment.unblended, runner)
    return {
        name: _blended(experiment, model, runs) if model.members else runs[name]
        for name, model in experiment.models.items()
    }


def _run_fits(experiment: Experiment, runner: Runner) -> dict[str, Run]:
    models, truth, runs = experiment.models, experiment.dataset.truth, tune(experiment, runner)
    outer = {
        n: outer_fits(experiment, models[n], r.winners) for n, r in runs.items() if not r.error
    }
    outcomes = runner.run(list(outer.values()))
    for name, fits in outer.items():
        run = runs[name]
        run.outer = _gather(fits, outcomes, run.winners, truth)
        for metric, learner in models[name].by_metric.items():
            others = outer_fits(experiment, Model(learner), run.winners)
            run.by_metric[metric] = _gather(others, runner.run([others]), run.winners, truth)
        run.stated = _stated(experiment, name, run, runner)

    curves = {
        n: curve_fits(experiment, models[n], outer[n]) for n, r in runs.items() if not r.error
    }
    points = (point for curve in curves.values() for point in curve)
    outcomes |= runner.run([[fit for fit in point if fit.key not in outcomes] for point in points])
    for name, curve in curves.items():
        runs[name].curve = [_gather(fits, outcomes, runs[name].winners, truth) for fits in curve]
    return runs


def _blended(experiment: Experiment, model: Model, runs: Mapping[str, Run]) -> Run:
    """A blend's run, made from those of its members. It fails if one of them did."""
    blend, dataset = model.learner, experiment.dataset
    assert isinstance(blend, Blend)
    winners = [Trial({}, threshold=model.threshold)] * len(experiment.outer)
    for name in blend.members:
        if error := runs[name].error:
            return Run((), winners, Fits(error=f"Its member {quoted(name)} failed. {error}"))
    fits, outcomes = [Fit(blend, split) for split in experiment.outer], {}
    for index, fit in enumerate(fits):
        results = {name: runs[name].outer.results[index] for name in blend.members}
        outcomes[fit.key] = mean_result(blend, results, dataset.task)
    return Run((), winners, _gather(fits, outcomes, winners, dataset.truth))


def _stated(experiment: Experiment, name: str, run: Run, runner: Runner) -> Fits:
    """A linear model's last outer fit or, after cross-validation alone, a fit on all rows."""
    model, equations = experiment.models[name], [result.equation for result in run.outer.results]
    if not equations or any(equation is None or equation.reason for equation in equations):
        return Fits()
    if not needs_whole_fit(experiment, model):
        return run.outer.part(slice(-1, None))
    learner = model.learner
    if model.tuning and model.tuning.search:
        try:
            searched = tune(experiment.tuning_on(name, experiment.development_rows), runner)[name]
        except Refused as refusal:
            return Fits(error=str(refusal))
        if searched.error:
            return searched.outer
        learner = learner.tuned(searched.winners[0].candidate)
    fits = [whole_fit(experiment, learner)]
    return _gather(fits, runner.run([fits]), [Trial({})], experiment.dataset.truth)


def _ask_and_tell(
    tuned: Sequence[tuple[Model, Run]], part: slice, dataset: Dataset, runner: Runner
) -> bool:
    """One round of ask, fit and tell for these outer splits. False if no tuner had a proposal."""
    asked = [
        (model, run, tuner, {proposal: tuning_fits(model, proposal) for proposal in proposals})
        for model, run in tuned
        for tuner in run.tuners[part]
        if not run.error and (proposals := tuner.ask())
    ]
    by_model = defaultdict[Run, list[Fit]](list)
    for _, run, _, planned in asked:
        by_model[run] += chain(*planned.values())
    outcomes = runner.run(list(by_model.values()))
    for run, fits in by_model.items():
        # Dropping just that candidate would let the machine's speed or memory pick the winner.
        if fatal := _fatal(outcomes[fit.key] for fit in fits):
            run.outer = Fits(error=f"{fatal} It was a fit of the search.")
    for model, _, tuner, planned in asked:
        done = {proposal: [outcomes[f.key] for f in fits] for proposal, fits in planned.items()}
        tuner.tell([_trial(tuner, *pair, dataset, model.threshold) for pair in done.items()])
    return bool(asked)


def _trial(
    tuner: Tuner,
    proposal: Proposal,
    outcomes: Sequence[Outcome],
    dataset: Dataset,
    threshold: float | None,
) -> Trial:
    """A candidate's `Trial`: its score on the inner splits, or its first error."""
    results = []
    for outcome in outcomes:
        if isinstance(outcome, FitError):
            return Trial(proposal.candidate, error=outcome.message)
        results.append(outcome)
    truth = dataset.truth
    if tuner.tuning.metric.requires.scales:
        # Scale MASE on the full inner splits: a subsample may hold too little of a series.
        truth = dataset.scaled_truth((split.train, split.test) for split in tuner.inner)
    return replace(
        tuner.tuning.trial(proposal, truth, [result.test for result in results], threshold),
        fit_times=tuple(result.fit_time for result in results),
        predict_times=tuple(result.predict_time for result in results),
        shared=any(result.shared for result in results),
        warnings=tuple(warning for result in results for warning in result.warnings),
    )


def _pick_winners(model: Model, run: Run, splits: int) -> None:
    untuned = [Trial({}, threshold=model.threshold)] * splits
    run.winners = [winner for tuner in run.tuners if (winner := tuner.winner)] or untuned
    lost = next((tuner for tuner in run.tuners if tuner.winner is None), None)
    if lost and not run.error:
        what = "candidate" if lost.tuning.search else "threshold"
        run.outer = Fits(error=f"No {what} could be scored. {lost.rungs[-1].trials[0].error}")


def _batches(experiment: Experiment) -> list[slice]:
    """The outer splits in batches, so that a batch's candidates' predictions fit in memory.

    No tuner asks at once for more than every candidate on every row.
    """
    dataset = experiment.dataset
    ranked = 2 * len(dataset.task.classes)
    width = sum(
        len(tuning.candidates)
        * (1 + ranked * (tuning.metric.needs != "values" or model.has_threshold))
        for model in experiment.models.values()
        if (tuning := model.tuning)
    )
    step = max(_HELD_NUMBERS // max(width * len(dataset.y), 1), 1)
    return [slice(start, start + step) for start in range(0, len(experiment.outer), step)]


def _gather(
    fits: Sequence[Fit], outcomes: Mapping[str, Outcome], winners: Sequence[Trial], truth: Truth
) -> Fits:
    """Collects results at the tuned thresholds, or else a fatal or the commonest error."""
    pairs = zip(fits, winners, strict=False)
    settled = [_with_threshold(outcomes[fit.key], winner.threshold, truth) for fit, winner in pairs]
    if fatal := _fatal(settled):
        return Fits(error=fatal)
    errors = Counter(outcome.message for outcome in settled if isinstance(outcome, FitError))
    if not errors:
        return Fits(fits, [outcome for outcome in settled if isinstance(outcome, FitResult)])
    error, count = errors.most_common(1)[0]
    return Fits(error=error if len(fits) == 1 else f"{error} (in {count} of {len(fits)} fits)")


def _with_threshold(outcome: Outcome, threshold: float | None, truth: Truth) -> Outcome:
    """Applies a decision threshold to an outcome's predictions, without refitting."""
    if threshold is None or isinstance(outcome, FitError):
        return outcome
    try:
        train = outcome.train and apply_threshold(outcome.train, threshold, truth)
        test = (
            apply_threshold(outcome.test, threshold, truth)
            if len(outcome.test.values)
            else outcome.test
        )
        external = {
            name: prediction
            if isinstance(prediction, str)
            else apply_threshold(prediction, threshold, truth)
            for name, prediction in outcome.external.items()
        }
        return replace(outcome, test=test, train=train, external=external)
    except NotAvailable as reason:
        return FitError(str(reason))


def _fatal(outcomes: Iterable[Outcome]) -> str | None:
    """The message of the first fatal error, if any."""
    return next(
        (
            outcome.message
            for outcome in outcomes
            if isinstance(outcome, FitError) and outcome.fatal
        ),
        None,
    )
