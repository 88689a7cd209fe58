"""Checks for slices on which a model is weak, and protected slices that it treats differently."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.analysis.checks.check import (
    CannotCheck,
    Evaluated,
    Remark,
    Remarks,
    model_check,
    note,
    warning,
)
from evalreport.metrics.statistic import NO_CLASSES
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.gates import DISPARITIES
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.slices import NO_DISPARITY, RATES, Disparity, Slice, Slices
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.stats.intervals import widening
from evalreport.tasks.task import Task

# A slice's shortfall is reported only above this share of the model's lead over the baseline.
_MATTERS = 0.1
# The four-fifths rule of thumb, and the gap in a rate that is commonly held to matter.
_LEAST_RATIO, _MOST_GAP = 0.8, 0.1


class _Weakness(NamedTuple):
    """A slice on which a model does worse than on all rows, by `gap`."""

    # The slice's key: (phrase for the test set, column, label).
    place: tuple[str, str, str]
    gap: float
    value: float
    text: str
    # Whether the baseline drops at least half as much there, so the rows may be hard for any model.
    excused: bool


@model_check("weak-slice")
def weak_slice(evaluated: Evaluated) -> Remarks:
    metric, parts = evaluated.metric, _ranked_slices(evaluated)
    if not parts or metric.ideal is not None:
        return None
    if not (weak := _weaknesses(evaluated)):
        return []
    listed = joined([weakness.text for weakness in sorted(weak, key=lambda w: -w.gap)], "slices")
    text = (
        f"{metric.title} is {listed}. That allows for {count(len(parts), 'slice')} being looked "
        "at. "
    )
    unit = evaluated.experiment.dataset.task.unit
    if not all(weakness.excused for weakness in weak) or _better_model_is_warned(evaluated, weak):
        return [warning(f"{text}Gather more such {unit}s, or state the limit on the card.")]
    guess = "The baseline" if evaluated.dataset.baseline == BASELINE else "A constant guess"
    return [note(f"{text}{guess} does worse there too, so these {unit}s may just be harder.")]


def _ranked_slices(evaluated: Evaluated) -> dict[tuple[str, str, str], tuple[Slices, Slice]]:
    """The slices that are large enough to judge, keyed by (test set phrase, column, label)."""
    return {
        (where, column.column, part.label): (column, part)
        for where, column in _slicings(evaluated)
        for part in column.slices
        if len(column.slices) > 1 and not part.small and None not in (column.overall, part.low)
    }


def _weaknesses(evaluated: Evaluated) -> list[_Weakness]:
    """The slices on which a model does clearly worse than on all rows."""
    parts, sign = _ranked_slices(evaluated), evaluated.metric.sign
    # Only the constant baseline shows that rows are hard. A user's model may share the weakness.
    guessed = BASELINE in evaluated.dataset.models
    guessing = _slicings(replace(evaluated, name=BASELINE)) if guessed else []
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
    """Whether a model that scores at least as well on one of the `weak` slices gets a warning.

    If so, this model gets one too, so that the worse model never has the milder finding.
    """
    values, sign = {weakness.place: weakness.value for weakness in weak}, evaluated.metric.sign
    return any(
        not other.excused
        and other.place in values
        and sign * (other.value - values[other.place]) >= 0
        for name in evaluated.dataset.models
        for other in _weaknesses(replace(evaluated, name=name))
    )


@model_check("disparity")
def disparity(evaluated: Evaluated) -> Remarks:
    protected = [(where, slices) for where, slices in _slicings(evaluated) if slices.protected]
    if not protected:
        return None
    task = evaluated.experiment.dataset.task
    if not task.is_binary:
        raise CannotCheck("It compares rates of selection and of mistakes, which need two classes.")
    columns = dict.fromkeys(slices.column for _, slices in protected)
    # The number of tests to correct for. The two classes' ratios count as one: they test the same
    # gap.
    looks = sum(len(slices.disparities) for _, slices in protected)
    remarks = [
        remark
        for column in columns
        for remark in _remarks(
            [(where, slices) for where, slices in protected if slices.column == column],
            looks,
            evaluated.dataset.confidence,
            task,
        )
    ]
    if remarks:
        return remarks
    for where, slices in protected:
        if lacking := [name for name in DISPARITIES if name not in slices.disparities]:
            reason = NO_DISPARITY[lacking[0]] if evaluated.result.class_report else NO_CLASSES
            raise CannotCheck(
                f"The slices of {quoted(slices.column)} cannot be compared{where}. {reason}"
            )
    return []


def _remarks(
    slicings: Sequence[tuple[str, Slices]], looks: int, confidence: float, task: Task
) -> Iterator[Remark]:
    """At most one remark on a protected column, quoting a test set that shows a disparity.

    It is a warning if the disparity survives correction for `looks` tests, and otherwise a note.
    """
    shown = [(where, slices) for where, slices in slicings if any(_sentences(slices, task))]
    if not shown:
        return
    wider = widening(confidence, looks)
    sure = [(where, slices) for where, slices in shown if any(_sentences(slices, task, wider))]
    where, first = (sure or shown)[0]
    others = [other.strip() or "on its own test rows" for other, _ in shown if other != where]
    again = f"It does so {joined(others, 'sets')} too. " if others else ""
    caveat = "" if sure else f"Among {looks} such measures, that could be chance. "
    yield Remark(
        "warning" if sure else "note",
        f"It {'treats' if sure else 'may treat'} slices of {quoted(first.column)} differently"
        f"{where}. {' '.join(_sentences(first, task))} {again}{caveat}"
        "The slices' true rates may differ too: judge whether that justifies it.",
        [first.column],
    )


def _sentences(slices: Slices, task: Task, wider: float = 1) -> Iterator[str]:
    """A sentence for each large disparity whose interval, scaled by `wider`, excludes parity."""
    ratio, odds = (slices.disparities.get(name) for name in DISPARITIES)
    if ratio and ratio.value < _LEAST_RATIO:
        # Test the difference in rates: it is the same for both classes, and less skewed than the
        # ratio.
        gap = next(gap for gap in slices.gaps if gap.rate == "selection_rate")
        if gap.difference > wider * (gap.difference - (gap.low or 0)):
            outcome = task.labels.index(ratio.outcome or "")
            rates = _rates(slices, ratio, complement=outcome != task.positive)
            yield (
                f"The share predicted {quoted(task.titles[outcome])} is {rates}, a ratio of "
                f"{_measure(ratio)}."
            )
    if odds and odds.value > max(_MOST_GAP, wider * (odds.value - odds.low)):
        yield f"{RATES[odds.rate]} is {_rates(slices, odds)}, a gap of {_measure(odds)}."


def _measure(measure: Disparity) -> str:
    return with_interval(measure.value, measure.low, measure.high, places=2)


def _rates(slices: Slices, measure: Disparity, *, complement: bool = False) -> str:
    rates = {
        part.label: part.rates[measure.rate].value or 0 for part in slices.slices if part.rates
    }
    return " and ".join(
        f"{percent(1 - rates[label] if complement else rates[label])} for {quoted(label)}"
        for label in (measure.lowest, measure.highest)
    )


def _slicings(evaluated: Evaluated) -> list[tuple[str, Slices]]:
    """A model's slices on every test set, as (phrase for the test set, slices)."""
    slicings = [("", slices) for slices in evaluated.result.slices]
    for name, cohort in evaluated.dataset.cohorts.items():
        where = " on the final test set" if name == FINAL else f" in {cohort.title}"
        slicings += [(where, slices) for slices in evaluated.result.validation(name).slices]
    return slicings
