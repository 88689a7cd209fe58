"""The check that a model does not do far better on its training rows than on test rows."""

from evalreport import topics
from evalreport.analysis import hooks
from evalreport.analysis.checks.check import (
    CannotCheck,
    Evaluated,
    Remarks,
    model_check,
    note,
    warning,
)
from evalreport.analysis.checks.unseen import unseen_rows
from evalreport.results.base import BASELINE
from evalreport.results.rounding import MOST_PLACES, decimals, number


@model_check("overfitting")
def overfitting(evaluated: Evaluated) -> Remarks:
    score, baseline = (
        evaluated.dataset.primary(evaluated.name),
        evaluated.dataset.primary(BASELINE).value,
    )
    if score.train is None or score.value is None or baseline is None:
        return None
    # With no interval, or a metric that is best at some level, no gap can be judged.
    if score.low is None or score.high is None or evaluated.metric.ideal is not None:
        return None
    experiment = evaluated.experiment
    # A shift would explain any gap to the training score, and has a finding of its own.
    if any(topics.ask(hooks.IS_SHIFTED, experiment)):
        return None
    if not score.overfits(baseline, evaluated.metric.info):
        return []
    # Classes that training lacks are no fault of the model's, and have a finding of their own.
    if len(unseen_rows(experiment.dataset.target, experiment.splits.first_repeat)) > 0.05 * len(
        experiment.splits.tested
    ):
        raise CannotCheck("Many test rows are of a class that no training row has.")
    places = decimals(score.value, score.low, score.high)
    while number(score.train, places) == number(score.value, places) and places < MOST_PLACES:
        places += 1
    train, test, guess = (number(value, places) for value in (score.train, score.value, baseline))
    text = (
        f"{evaluated.metric.title} is {train} on training rows and {test} on test rows; "
        f"{evaluated.dataset.spoken(BASELINE)} has {guess}. A simpler model may do better."
    )
    # Usually only a note: forests fit their training rows perfectly, and are often still the best.
    severe = (score.train - score.value) / (score.train - baseline) > 0.75
    return [(warning if severe else note)(text)]
