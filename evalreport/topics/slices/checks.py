"""Checks for parts of the data on which a model does worse than its score says."""

from dataclasses import replace
from typing import NamedTuple

from evalreport.analysis.checks.check import Found, note, warning
from evalreport.analysis.checks.models import Evaluated, model_check
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.rounding import decimals, number, score_text, with_interval
from evalreport.results.slices import Slice, Slices
from evalreport.results.wording import count, joined, quoted
from evalreport.stats.intervals import widening

# Of the model's lead on guessing. A smaller loss is not worth a warning.
_MATTERS = 0.1


class _Weakness(NamedTuple):
    """A slice on which a model does worse than on all rows, by `gap`."""

    # The words for its set of test rows, its column and its label.
    place: tuple[str, str, str]
    gap: float
    value: float
    text: str
    # Whether guessing loses half as much there, so that the rows may be harder for any model.
    excused: bool


@model_check("weak-slice")
def weak_slice(evaluated: Evaluated) -> Found:
    metric, parts = evaluated.metric, _ranked_slices(evaluated)
    if not parts or metric.ideal is not None:
        return None
    if not (weak := _weaknesses(evaluated)):
        return []
    listed = joined([each.text for each in sorted(weak, key=lambda w: -w.gap)], "slices")
    text = (
        f"{metric.title} is {listed}. That allows for {count(len(parts), 'slice')} being looked "
        "at. "
    )
    unit = evaluated.experiment.dataset.task.unit
    if not all(each.excused for each in weak) or _better_model_is_warned(evaluated, weak):
        return [warning(f"{text}Gather more such {unit}s, or state the limit on the card.")]
    guess = "The baseline" if evaluated.dataset.baseline == BASELINE else "A constant guess"
    return [note(f"{text}{guess} does worse there too, so these {unit}s may just be harder.")]


def _ranked_slices(evaluated: Evaluated) -> dict[tuple[str, str, str], tuple[Slices, Slice]]:
    """The slices that are large enough to judge, by their place."""
    return {
        (where, column.column, part.label): (column, part)
        for where, column in evaluated.slicings
        for part in column.slices
        if len(column.slices) > 1 and not part.small and None not in (column.overall, part.low)
    }


def _weaknesses(evaluated: Evaluated) -> list[_Weakness]:
    parts, sign = _ranked_slices(evaluated), evaluated.metric.sign
    # Only guessing shows that rows are hard. A study's own baseline may have the same weakness.
    guessed = BASELINE in evaluated.dataset.models
    guessing = replace(evaluated, name=BASELINE).slicings if guessed else []
    guesses = {
        (where, column.column, part.label): (column.overall, part.value)
        for where, column in guessing
        for part in column.slices
    }
    weak, unit = [], evaluated.experiment.dataset.task.unit
    for place, (column, part) in parts.items():
        overall, value = column.overall or 0, part.value or 0
        edge, gap = part.high if sign > 0 else part.low, sign * (overall - value)
        guess, guess_there = guesses.get(place, (None, None))
        wider = widening(evaluated.dataset.confidence, len(parts))
        if gap > max(wider * abs((edge or 0) - value), _MATTERS * abs(overall - (guess or 0))):
            whole = number(overall, decimals(value, part.low, part.high))
            text = (
                f"{with_interval(value, part.low, part.high)} where {quoted(column.column)} is "
                f"{quoted(part.label)}{place[0]} ({count(part.rows, unit)}; {whole} on all)"
            )
            lost = 0 if guess is None or guess_there is None else sign * (guess - guess_there)
            weak.append(_Weakness(place, gap, value, text, excused=lost >= gap / 2))
    return weak


def _better_model_is_warned(evaluated: Evaluated, weak: list[_Weakness]) -> bool:
    """Whether a model that does at least as well on one of these slices has no excuse there.

    A poor model has less to lose, which must not earn it the milder finding.
    """
    values, sign = {each.place: each.value for each in weak}, evaluated.metric.sign
    return any(
        not other.excused
        and other.place in values
        and sign * (other.value - values[other.place]) >= 0
        for name in evaluated.dataset.models
        for other in _weaknesses(replace(evaluated, name=name))
    )


@model_check("weak-cohort")
def weak_cohort(evaluated: Evaluated) -> Found:
    dataset, name = evaluated.dataset, evaluated.name
    if not dataset.cohorts:
        return None
    found, weak, inner = [], [], dataset.primary(name)
    for key, cohort in dataset.cohorts.items():
        where = "on the final test set" if key == FINAL else f"in {cohort.title}"
        if reason := evaluated.result.validation(key).reason:
            found.append(warning(f"It has no scores {where}. {reason}"))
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
