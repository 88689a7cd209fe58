"""Checks on a model's scores: against the baseline, and on the final and external test sets."""

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, warning
from evalreport.results.places import primary_text
from evalreport.results.rounding import with_interval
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
    is_outside = evaluated.experiment.dataset.task.is_binary and not evaluated.model.learner.trains
    hopeful = pair.difference * evaluated.metric.sign > 0
    if not pair.tested:
        fix = pair.note or ""
    elif hopeful:
        fix = "More test rows could settle it."
    elif pair.verdict == "worse" and evaluated.metric.needs != "values" and is_outside:
        fix = "Check that its numbers are for the positive class, and not the other."
    else:
        fix = "Try other features or another model."
    guess = evaluated.dataset.naive_baseline or "a guess that ignores the features"
    return [warning(f"{claim} {guess}. {evaluated.metric.title}: {gap}. {fix}".strip())]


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
