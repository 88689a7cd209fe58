"""Checks on a model's scores: against the baseline, and on the final and external test sets."""

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, warning
from evalreport.results.meaning import threshold_may_help
from evalreport.results.places import primary_text
from evalreport.results.rounding import with_interval
from evalreport.results.scores import Comparison
from evalreport.results.wording import joined


@model_check("no-better-than-baseline")
def no_better_than_baseline(evaluated: Evaluated) -> Remarks:
    pair = evaluated.dataset.against_guessing(evaluated.name)
    if pair is None or pair.difference is None:
        return None
    if pair.verdict == "better":
        return []
    gap = with_interval(pair.difference, *pair.interval or (None, None), signed=True)
    claim = "It does worse than" if pair.verdict == "worse" else "It is not shown to beat"
    fix = _advice(evaluated, pair) if pair.tested else pair.note or ""
    guess = evaluated.dataset.naive_baseline or "a guess that ignores the features"
    return [warning(f"{claim} {guess}. {evaluated.metric.title}: {gap}. {fix}".strip())]


def _advice(evaluated: Evaluated, pair: Comparison) -> str:
    """What to try for a model that was tested against guessing, and is not shown to beat it."""
    of_answers, advice = evaluated.metric.needs == "values", []
    is_outside = evaluated.experiment.dataset.task.is_binary and not evaluated.model.learner.trains
    if pair.verdict == "worse" and is_outside and not of_answers:
        return "Check that its numbers are for the positive class, and not the other."
    is_ahead = (pair.difference or 0) * evaluated.metric.sign > 0
    if is_ahead and evaluated.dataset.primary(evaluated.name).low is not None:
        # The next step knows whether the rows or the spread between runs leave the doubt.
        reason = pair.next_step.reason if pair.next_step and evaluated.result.runs else None
        forecast = evaluated.dataset.forecast
        more = "cutoffs" if forecast and forecast.cutoffs else "test rows"
        advice.append(reason or f"More {more} could settle it.")
    if of_answers and threshold_may_help(evaluated.result):
        advice.append("It ranks rows better than chance, so try another threshold.")
    return " ".join(advice) or ("" if is_ahead else "Try other features or another model.")


@model_check("weak-cohort")
def weak_cohort(evaluated: Evaluated) -> Remarks:
    dataset, name = evaluated.dataset, evaluated.name
    if not dataset.cohorts:
        return None
    remarks, weak = [], []
    for key in dataset.cohorts:
        where = dataset.where(key)
        if reason := evaluated.result.validation(key).reason:
            remarks.append(warning(f"It has no scores {where}. {reason}"))
        elif dataset.falls(key, name):
            weak.append(f"{primary_text(dataset, name, key)} {where}")
    if weak:
        info = evaluated.metric.info
        remarks.append(
            warning(
                f"{info.title} {info.worsens} from {primary_text(dataset, name)} to "
                f"{joined(weak, 'sets')}. Expect no better on rows like those."
            )
        )
    return remarks
