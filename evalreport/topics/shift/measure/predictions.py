"""Measures how far a model's predictions move, and judges the gates on that."""

from evalreport.analysis.testset import TestSets
from evalreport.data.columns import Column
from evalreport.inference.gates import Condition
from evalreport.learners.learner import Learner
from evalreport.metrics.prediction import Prediction
from evalreport.results.gates import Gate
from evalreport.results.shift import LARGE_PSI, Stability
from evalreport.tasks.task import Task
from evalreport.topics.shift.measure.stability import (
    RISK,
    Sample,
    measured_shifts,
    stability_of,
)


def moved_in_split(model: str, split: int, test_sets: TestSets) -> Stability | None:
    """The shift in a model's predictions, from a split's training rows to its test rows."""
    fits, dataset = test_sets.ranking.fits(model), test_sets.ranking.dataset
    if not fits.train:
        return None
    (rows, before), after = fits.train[split], fits.test[split]
    train, test = Sample(dataset, rows), Sample(dataset, fits.fits[split].split.test)
    return _moved(model, test_sets, before, after, train, test)


def moved_in_cohort(model: str, cohort: str, test_sets: TestSets) -> Stability | None:
    """The shift in a model's predictions on a cohort: the lesser of its moves from two references.

    The splits' test rows were predicted by other fits, so refitting moves the predictions from
    those. Overfitting moves them from the refit's own training rows. A real shift does both.
    """
    ranking, later = test_sets.ranking, test_sets.cohorts[cohort]
    before, after = ranking.once(model), later.once(model)
    if before is None or after is None:
        return None
    references = [(ranking.design.splits.tested, before)]
    if ranking.experiment.models[model].learner.follows_splits:
        references += ranking.runs[model].outer.part(slice(-1, None)).train
    test = Sample(later.dataset, later.design.splits.tested)
    moves = (
        _moved(model, test_sets, reference, after, Sample(ranking.dataset, rows), test)
        for rows, reference in references
    )
    return min(moves, key=lambda moved: moved.psi)


def judge_stability(condition: Condition, test_sets: TestSets) -> Gate | None:
    """The outcome of a gate on PSI, or None for any other gate."""
    if not condition.is_psi or condition.cohort is None:
        return None
    moved = moved_in_cohort(condition.spec.model, condition.cohort, test_sets)
    if moved is None:
        return condition.outcome(None, "The model failed.")
    observed, text = condition.observe(moved.psi, None, test_sets.ranking.design.confidence)
    return condition.outcome(observed, f"Against the development rows, it has {text}")


def _moved(
    model: str,
    test_sets: TestSets,
    before: Prediction,
    after: Prediction,
    train: Sample,
    test: Sample,
) -> Stability:
    if before.other_runs:
        runs = zip(before.runs, after.runs, strict=True)
        moves = (_moved(model, test_sets, *of_run, train, test) for of_run in runs)
        return max(moves, key=lambda moved: moved.psi)
    task, learner = train.dataset.task, test_sets.ranking.experiment.models[model].learner
    first, second = (_in_one_column(task, learner, prediction) for prediction in (before, after))
    moved, p = stability_of(model, first, second, train, test, task.positive)
    # Each model is tested alone, so that no result depends on which other models there are.
    risk = RISK / max(len(measured_shifts(test_sets.ranking.experiment)), 1)
    return moved.model_copy(
        update={"p_adjusted": p, "shifted": moved.psi >= LARGE_PSI and p <= risk}
    )


def _in_one_column(task: Task, learner: Learner, prediction: Prediction) -> Column:
    """One value for each row: a score as it was written, a probability, or else the answer."""
    if prediction.scores is not None and (learner.score_sign or not prediction.has_values):
        return Column(prediction.scores[:, task.positive] * (learner.score_sign or 1), None)
    if task.is_binary and prediction.probabilities is not None:
        return Column(prediction.probabilities[:, task.positive].copy(), None)
    return Column(prediction.values.copy(), tuple(task.labels) or None)
