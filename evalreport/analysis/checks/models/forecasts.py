"""The check of a regression in time against the naive forecast."""

from evalreport.analysis.checks.check import CannotCheck, Found, note, warning
from evalreport.analysis.checks.models import Evaluated, model_check
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count


@model_check("no-better-than-naive")
def no_better_than_naive(evaluated: Evaluated) -> Found:
    forecast = evaluated.dataset.forecast
    if forecast is None or (own := forecast.models.get(evaluated.name)) is None:
        return None
    # The check against the baseline has then said it.
    if evaluated.experiment.evaluation.baseline.strategy == "naive" and own.lead is None:
        return None
    pair, score = own.comparison, evaluated.dataset.primary(evaluated.name)
    if pair.difference is None:
        raise CannotCheck(pair.note or "There is no score to compare.")
    if pair.verdict == "better":
        return []
    hopeful = pair.difference * evaluated.metric.sign > 0
    claim = "It is not shown to beat" if hopeful else "It does no better than"
    claim = "It does worse than" if pair.verdict == "worse" else claim
    value = "the last value in training"
    if own.lead:
        value = f"the value {count(own.lead, 'step')} before"
    places = decimals(score.value, score.low, score.high)
    gap = with_interval(pair.difference, *pair.interval or (None, None), signed=True)
    fix = "More test rows could settle it." if hopeful else "Try other features, or use that."
    text = (
        f"{claim} the naive forecast, which repeats {value}. {evaluated.metric.title}: "
        f"{number(score.value, places)} against {number(own.naive.value, places)}, a difference "
        f"of {gap}. {fix}"
    )
    return [(note if hopeful else warning)(text)]
