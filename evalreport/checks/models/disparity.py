"""The check that a model treats protected slices alike."""

from collections.abc import Iterator, Sequence

from evalreport.checks.check import CannotCheck, Found, Remark
from evalreport.checks.models import Evaluated, model_check
from evalreport.results.rounding import with_interval
from evalreport.results.slices import DISPARITIES, RATES, Disparity, Slices
from evalreport.results.wording import joined, percent, quoted
from evalreport.stats.intervals import widening

# The four-fifths rule of thumb, and the gap in a rate that is commonly held to matter.
_LEAST_RATIO, _MOST_GAP = 0.8, 0.1


@model_check("disparity")
def disparity(evaluated: Evaluated) -> Found:
    protected = [(where, each) for where, each in evaluated.slicings if each.protected]
    if not protected:
        return None
    if not evaluated.experiment.dataset.task.has_rates:
        raise CannotCheck("It compares rates of selection and of mistakes, which need two classes.")
    columns = dict.fromkeys(each.column for _, each in protected)
    looks = sum(len(each.disparities) for _, each in protected)
    found = [
        remark
        for column in columns
        for remark in _remarks(
            [(where, each) for where, each in protected if each.column == column],
            looks,
            evaluated.dataset.confidence,
        )
    ]
    for where, each in () if found else protected:
        if len(each.disparities) < len(DISPARITIES):
            raise CannotCheck(
                f"Too few slices of {quoted(each.column)} have enough rows to compare{where}."
            )
    return found


def _remarks(
    slicings: Sequence[tuple[str, Slices]], looks: int, confidence: float
) -> Iterator[Remark]:
    """One for a column, with the figures of one set of rows that shows a disparity.

    It is a warning if some set still shows it after allowing for all the `looks`, and quotes that.
    """
    shown = [(where, each) for where, each in slicings if any(_sentences(each))]
    if not shown:
        return
    wider = widening(confidence, looks)
    sure = [(where, each) for where, each in shown if any(_sentences(each, wider))]
    where, first = (sure or shown)[0]
    others = [other.strip() or "on its own test rows" for other, _ in shown if other != where]
    again = f"It does so {joined(others, 'sets')} too. " if others else ""
    doubt = "" if sure else f"Among {looks} such measures, that could be chance. "
    yield Remark(
        "warning" if sure else "note",
        f"It {'treats' if sure else 'may treat'} slices of {quoted(first.column)} differently"
        f"{where}. {' '.join(_sentences(first))} {again}{doubt}"
        "The slices' true rates may differ too: judge whether that justifies it.",
        [first.column],
    )


def _sentences(found: Slices, wider: float = 1) -> Iterator[str]:
    """One for each measure that matters, and whose interval, so much wider, excludes parity."""
    ratio, odds = (found.disparities.get(name) for name in DISPARITIES)
    if (
        ratio
        and ratio.value < _LEAST_RATIO
        and 1 - ratio.value > wider * (ratio.high - ratio.value)
    ):
        yield f"{_rates(found, ratio)}, a ratio of {_measure(ratio)}."
    if odds and odds.value > max(_MOST_GAP, wider * (odds.value - odds.low)):
        yield f"{_rates(found, odds)}, a gap of {_measure(odds)}."


def _measure(measure: Disparity) -> str:
    return with_interval(measure.value, measure.low, measure.high, places=2)


def _rates(found: Slices, measure: Disparity) -> str:
    rates = {part.label: part.rates[measure.rate].value or 0 for part in found.slices}
    low, high = (f"{percent(rates[x])} for {quoted(x)}" for x in (measure.lowest, measure.highest))
    return f"{RATES[measure.rate]} is {low} and {high}"
