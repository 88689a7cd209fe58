"""The check that a model treats protected slices alike."""

from collections.abc import Iterator, Sequence

from evalreport.analysis.checks.check import CannotCheck, Found, Remark
from evalreport.analysis.checks.models import Evaluated, model_check
from evalreport.results.rounding import with_interval
from evalreport.results.slices import DISPARITIES, NO_DISPARITY, RATES, Disparity, Slices
from evalreport.results.wording import joined, percent, quoted
from evalreport.stats.intervals import widening
from evalreport.tasks.task import Task

# The four-fifths rule of thumb, and the gap in a rate that is commonly held to matter.
_LEAST_RATIO, _MOST_GAP = 0.8, 0.1


@model_check("disparity")
def disparity(evaluated: Evaluated) -> Found:
    protected = [(where, each) for where, each in evaluated.slicings if each.protected]
    if not protected:
        return None
    task = evaluated.experiment.dataset.task
    if not task.has_rates:
        raise CannotCheck("It compares rates of selection and of mistakes, which need two classes.")
    columns = dict.fromkeys(each.column for _, each in protected)
    # The two outcomes' ratios are one look: both differ from 1 just where the rates differ.
    looks = sum(len(each.disparities) for _, each in protected)
    found = [
        remark
        for column in columns
        for remark in _remarks(
            [(where, each) for where, each in protected if each.column == column],
            looks,
            evaluated.dataset.confidence,
            task,
        )
    ]
    for where, each in () if found else protected:
        if lacking := [name for name in DISPARITIES if name not in each.disparities]:
            raise CannotCheck(
                f"The slices of {quoted(each.column)} cannot be compared{where}. "
                f"{NO_DISPARITY[lacking[0]]}"
            )
    return found


def _remarks(
    slicings: Sequence[tuple[str, Slices]], looks: int, confidence: float, task: Task
) -> Iterator[Remark]:
    """One for a column, with the figures of one set of rows that shows a disparity.

    It is a warning if some set still shows it after allowing for all the `looks`, and quotes that.
    """
    shown = [(where, each) for where, each in slicings if any(_sentences(each, task))]
    if not shown:
        return
    wider = widening(confidence, looks)
    sure = [(where, each) for where, each in shown if any(_sentences(each, task, wider))]
    where, first = (sure or shown)[0]
    others = [other.strip() or "on its own test rows" for other, _ in shown if other != where]
    again = f"It does so {joined(others, 'sets')} too. " if others else ""
    doubt = "" if sure else f"Among {looks} such measures, that could be chance. "
    yield Remark(
        "warning" if sure else "note",
        f"It {'treats' if sure else 'may treat'} slices of {quoted(first.column)} differently"
        f"{where}. {' '.join(_sentences(first, task))} {again}{doubt}"
        "The slices' true rates may differ too: judge whether that justifies it.",
        [first.column],
    )


def _sentences(slices: Slices, task: Task, wider: float = 1) -> Iterator[str]:
    """One for each measure that matters, and whose interval, so much wider, excludes parity."""
    ratio, odds = (slices.disparities.get(name) for name in DISPARITIES)
    if ratio and ratio.value < _LEAST_RATIO:
        # The gap tests both outcomes alike, and a ratio's interval is too skewed to be widened.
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
