"""Checks on a model's scores."""

from scipy import special

from evalreport.analysis.checks.check import CannotCheck, Found, note, warning
from evalreport.analysis.checks.data.unseen import unseen_rows
from evalreport.analysis.checks.models import Evaluated, model_check
from evalreport.results.base import BASELINE
from evalreport.results.curves import CalibrationBin
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count, percent
from evalreport.topics.shift.measure.stability import is_shifted

_FAR = 3


@model_check("no-better-than-baseline")
def no_better_than_baseline(evaluated: Evaluated) -> Found:
    pair = evaluated.dataset.against_guessing(evaluated.name)
    if pair is None or pair.difference is None:
        return None
    if pair.verdict == "better":
        return []
    gap = with_interval(pair.difference, *pair.interval or (None, None), signed=True)
    claim = "It does worse than" if pair.verdict == "worse" else "It is not shown to beat"
    hopeful = pair.difference * evaluated.metric.sign > 0
    fix = "More test rows could settle it." if hopeful else "Try other features or another model."
    guess = evaluated.dataset.naive_baseline or "a guess that ignores the features"
    return [warning(f"{claim} {guess}. {evaluated.metric.title}: {gap}. {fix}")]


@model_check("overfitting")
def overfitting(evaluated: Evaluated) -> Found:
    score, baseline = (
        evaluated.dataset.primary(evaluated.name),
        evaluated.dataset.primary(BASELINE).value,
    )
    if score.train is None or score.value is None or baseline is None:
        return None
    if not score.overfits(baseline, evaluated.metric.info):
        return []
    experiment = evaluated.experiment
    # Classes that training lacks are no fault of the model's, and have a finding of their own.
    if len(unseen_rows(experiment.dataset.target, experiment.splits.first_repeat)) > 0.05 * len(
        experiment.splits.tested
    ):
        raise CannotCheck("Many test rows are of a class that no training row has.")
    # A shift explains the gap to the training score, and has a finding of its own.
    if is_shifted(experiment):
        return None
    places = decimals(score.value, score.low, score.high)
    train, test, guess = (number(each, places) for each in (score.train, score.value, baseline))
    text = (
        f"{evaluated.metric.title} is {train} on training rows and {test} on test rows; the "
        f"baseline has {guess}. A simpler model or more rows may do better."
    )
    # Forests recite their training rows and are often still the best.
    severe = (score.train - score.value) / (score.train - baseline) > 0.75
    return [(warning if severe else note)(text)]


@model_check("poorly-calibrated")
def poorly_calibrated(evaluated: Evaluated) -> Found:
    calibration = evaluated.result.curves.calibration if evaluated.result.curves else None
    if calibration is None:
        return None
    bins = calibration.bins
    # How far each bin's claim lies outside its interval, so that noise alone is not blamed.
    beyond = [
        b.rows * max((b.low or 0) - b.predicted, b.predicted - (b.high or 1), 0) for b in bins
    ]
    if calibration.error >= 0.05 and sum(beyond) >= 0.03 * sum(each.rows for each in bins):
        worst, fault = bins[beyond.index(max(beyond))], f"off by {calibration.error:.2f} on average"
    elif far := [
        b for b, gap in zip(bins, beyond, strict=True) if gap and _is_far_off(b, len(bins))
    ]:
        worst, fault = max(far, key=lambda each: each.rows), "far off near 0 or 1"
    else:
        return []
    text = (
        f"Its probabilities are {fault}: where it says {percent(worst.predicted)}, "
        f"{percent(worst.observed)} of {count(worst.rows, 'row')} turn out so. If anyone reads "
        "them as chances, wrap the model in CalibratedClassifierCV."
    )
    return [note(text)]


def _is_far_off(part: CalibrationBin, bins: int) -> bool:
    """Whether the rarer outcome is several times as common, or as rare, as was predicted."""
    said, seen = part.predicted, part.observed
    if said > 0.5:
        said, seen = 1 - said, 1 - seen
    # One surprise does not refute a probability of 0.
    said, events = max(said, 0.001), round(seen * part.rows)
    chance = (
        special.bdtrc(events - 1, part.rows, said)
        if seen > said
        else special.bdtr(events, part.rows, said)
    )
    return bool(max(seen, said) >= _FAR * min(seen, said) and chance < 0.01 / bins)
