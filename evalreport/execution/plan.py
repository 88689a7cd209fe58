"""The plan: which fits a model needs, first to tune and then to be scored."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.execution.experiment import Experiment, Model
from evalreport.execution.fits import Fit
from evalreport.learners.learner import Learner
from evalreport.resampling.splits import Split
from evalreport.tuning.tuner import Proposal, Trial


def tuning_fits(model: Model, proposal: Proposal) -> list[Fit]:
    """A fit of a candidate for each of its inner splits."""
    assert model.tuning is not None
    needs = None if model.has_threshold else model.tuning.metric.needs
    learner = model.learner.tuned(proposal.candidate).giving(needs)
    return [Fit(learner, split, needs, on_train=False, tunes=True) for split in proposal.splits]


def outer_fits(experiment: Experiment, model: Model, winners: Sequence[Trial]) -> list[Fit]:
    """One fit per outer split, with the parameters that tuning chose there."""
    fits = []
    for index, (split, winner) in enumerate(zip(experiment.outer, winners, strict=True)):
        learner = model.learner.tuned(winner.candidate)
        fit = Fit(learner, split, on_train=learner.learns_rows)
        if learner.trains and not len(split.train):
            # With no training rows (method = "all"), the baseline is fitted on the test rows.
            fit = Fit(learner, Split(split.test, split.test), on_train=False)
        if split is experiment.refit and experiment.dataset.externals:
            fit = replace(fit, external=True)
        has_inputs = bool(learner.features) and learner.predicts_rows
        explain = experiment.evaluation.explain and has_inputs
        fit = replace(fit, explain=explain)
        if explain and split is experiment.outer[-1] and not needs_whole_fit(experiment, model):
            fit = replace(fit, references=_references(experiment, learner))
        permutes = explain or experiment.evaluation.importance
        if permutes and has_inputs and index < experiment.splits.folds:
            fit = replace(fit, importance=experiment.primary, threshold=winner.threshold)
        fits.append(fit)
    return fits


def needs_whole_fit(experiment: Experiment, model: Model) -> bool:
    """Whether coefficients need a fit of their own, since no outer fit stands for the model."""
    return model.learner.trains and experiment.refit is None and len(experiment.outer) > 1


def whole_fit(experiment: Experiment, learner: Learner) -> Fit:
    """The fit on all development rows that gives a linear model's coefficients."""
    rows, references = experiment.development_rows, _references(experiment, learner)
    learner = learner.giving("values")
    return Fit(learner, Split(rows, rows[:0]), on_train=False, explain=True, references=references)


def _references(experiment: Experiment, learner: Learner) -> dict[str, int]:
    references = experiment.references
    return {name: references[name] for name in learner.features if name in references}


def curve_fits(experiment: Experiment, model: Model, outer: Sequence[Fit]) -> list[list[Fit]]:
    """The first repeat's fits at each size of the learning curve. The full size reuses `outer`."""
    if not model.learner.learns_rows:
        return []
    needs = None if model.has_threshold else experiment.metrics[0].needs
    return [
        [
            whole
            if split.hash == whole.split.hash
            else Fit(whole.learner.giving(needs), split, needs)
            for split, whole in zip(point, outer, strict=False)
        ]
        for point in experiment.curve
    ]


def count_fits(experiment: Experiment) -> int:
    """How many fits the plan has, if no model fails. Only a fit shows who needs a `whole_fit`."""
    smaller = sum(
        len(split.train) < len(whole.train)
        for point in experiment.curve
        for split, whole in zip(point, experiment.outer, strict=False)
    )
    total = 0
    for model in experiment.unblended.models.values():
        total += sum(model.learner.given(split) is None for split in experiment.outer)
        total += len(model.by_metric) * len(experiment.outer)
        total += smaller if model.learner.learns_rows else 0
        total += model.tuning.count_fits() if model.tuning else 0
    return total
