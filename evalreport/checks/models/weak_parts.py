"""Checks for parts of the data on which a model does worse than its score says."""

from dataclasses import replace
from typing import NamedTuple

from evalreport.checks.check import Found, note, warning
from evalreport.checks.models import Evaluated, model_check
from evalreport.results.cohorts import FINAL
from evalreport.results.rounding import decimals, number, score_text, with_interval
from evalreport.results.slices import Slice, Slices
from evalreport.results.wording import count, joined, quoted
from evalreport.stats.intervals import widening

# Of the model's lead on the baseline. A smaller loss is not worth a warning.
_MATTERS = 0.1


class _Part(NamedTuple):
    where: str
    column: Slices
    part: Slice
    # The baseline's score on all of these test rows.
    baseline: float | None


@model_check("weak-slice")
def weak_slice(evaluated: Evaluated) -> Found:
    metric, name = evaluated.metric, evaluated.dataset.baseline
    baseline = replace(evaluated, name=name).slicings if name and name != evaluated.name else []
    guesses = {(where, each.column): each.overall for where, each in baseline}
    parts = [
        _Part(where, column, part, guesses.get((where, column.column)))
        for where, column in evaluated.slicings
        for part in column.slices
        if len(column.slices) > 1 and not part.small and None not in (column.overall, part.low)
    ]
    if not parts or metric.ideal is not None:
        return None
    wider = widening(evaluated.dataset.confidence, len(parts))
    weak, severe, unit = [], False, evaluated.experiment.dataset.task.unit
    for where, column, part, guess in parts:
        overall, value = column.overall or 0, part.value or 0
        edge, gap = part.high if metric.sign > 0 else part.low, metric.sign * (overall - value)
        if gap > max(wider * abs((edge or 0) - value), _MATTERS * abs(overall - (guess or 0))):
            whole = number(overall, decimals(value, part.low, part.high))
            text = (
                f"{with_interval(value, part.low, part.high)} where {quoted(column.column)} is "
                f"{quoted(part.label)}{where} ({count(part.rows, unit)}; {whole} on all)"
            )
            weak.append((gap, text))
            # Some slices are harder for any model, which the baseline shows.
            excused = 0 if guess is None or part.baseline is None else guess - part.baseline
            severe |= metric.sign * excused < gap / 2
    if not weak:
        return []
    listed = joined([text for _, text in sorted(weak, reverse=True)], "slices")
    text = (
        f"{metric.title} is {listed}. That allows for {count(len(parts), 'slice')} being looked "
        "at. "
    )
    if severe:
        return [warning(f"{text}Gather more such {unit}s, or state the limit on the card.")]
    return [note(f"{text}The baseline does worse there too, so these {unit}s may just be harder.")]


@model_check("weak-cohort")
def weak_cohort(evaluated: Evaluated) -> Found:
    dataset, name = evaluated.dataset, evaluated.name
    if not dataset.cohorts:
        return None
    found, weak, inner = [], [], dataset.primary(name)
    for key, cohort in dataset.cohorts.items():
        where = "on the final test set" if key == FINAL else f"in {cohort.title}"
        if reason := evaluated.result.validation(key).reason:
            found.append(warning(f"It has no predictions {where}. {reason}"))
        elif dataset.falls(key, name):
            weak.append(f"{score_text(dataset.on(key, name))} {where}")
    if weak:
        found.append(
            warning(
                f"{evaluated.metric.title} falls from {score_text(inner)} to "
                f"{joined(weak, 'sets')}. Expect no better on rows like those."
            )
        )
    return found
