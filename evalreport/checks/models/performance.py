"""Checks on a model's scores."""

from scipy import special

from evalreport.checks.check import CannotCheck, Found, note, warning
from evalreport.checks.data.unseen import unseen_rows
from evalreport.checks.models import Evaluated, model_check
from evalreport.results.base import BASELINE
from evalreport.results.curves import CalibrationBin
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count, joined, percent, quoted
from evalreport.stats.intervals import quantile

_FAR = 3


@model_check("no-better-than-baseline")
def no_better_than_baseline(evaluated: Evaluated) -> Found:
    pairs = evaluated.dataset.comparisons
    pair = next((p for p in pairs if (p.family, p.a) == (BASELINE, evaluated.name)), None)
    if pair is None or pair.difference is None:
        return None
    if pair.verdict == "better":
        return []
    gap = with_interval(pair.difference, *pair.interval or (None, None), signed=True)
    claim = "It does worse than" if pair.verdict == "worse" else "It is not shown to beat"
    hopeful = pair.difference * evaluated.metric.sign > 0
    fix = "More test rows could settle it." if hopeful else "Try other features or another model."
    return [
        warning(
            f"{claim} a guess that ignores the features. {evaluated.metric.title}: {gap}. {fix}"
        )
    ]


@model_check("overfitting")
def overfitting(evaluated: Evaluated) -> Found:
    score, baseline = (
        evaluated.dataset.primary(evaluated.name),
        evaluated.dataset.primary(BASELINE).value,
    )
    if score.train is None or score.value is None or baseline is None:
        return None
    if not score.overfits(baseline, evaluated.metric.sign):
        return []
    experiment = evaluated.experiment
    # Classes that training lacks are no fault of the model's, and have a finding of their own.
    if len(unseen_rows(experiment.dataset.target, experiment.splits.first_repeat)) > 0.05 * len(
        experiment.splits.tested
    ):
        raise CannotCheck("Many test rows are of a class that no training row has.")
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


@model_check("weak-slice")
def weak_slice(evaluated: Evaluated) -> Found:
    baselines = {each.column: each.overall for each in evaluated.dataset.models[BASELINE].slices}
    tested = [
        (column, part, column.overall, part.value, edge)
        for column in evaluated.result.slices
        for part in column.slices
        for edge in [part.high if evaluated.metric.sign > 0 else part.low]
        if not part.small and column.overall is not None and len(column.slices) > 1
        if part.value is not None and edge is not None
    ]
    if not tested:
        return None
    confidence = evaluated.dataset.confidence
    widening = quantile(1 - (1 - confidence) / len(tested)) / quantile(confidence)
    weak, severe = [], False
    for column, part, overall, value, edge in tested:
        gap, baseline = evaluated.metric.sign * (overall - value), baselines.get(column.column)
        lead = abs(overall - (baseline or 0))
        if gap > max(widening * abs(edge - value), 0.1 * lead):
            shown = with_interval(value, part.low, part.high)
            places = decimals(value, part.low, part.high)
            where = f"{quoted(column.column)} is {quoted(part.label)}, {count(part.rows, 'row')}"
            weak.append((gap, f"{shown} where {where}", number(overall, places)))
            # Some slices are harder for any model, which the baseline shows.
            known = baseline is not None and part.baseline is not None
            excused = evaluated.metric.sign * ((baseline or 0) - (part.baseline or 0)) * known
            severe |= excused < gap / 2
    if not weak and evaluated.experiment.final:
        raise CannotCheck(
            "It found no weak slice among the folds, and does not see the final test set."
        )
    if not weak:
        return []
    weak.sort(reverse=True)
    listed = joined([where for _, where, _ in weak], "slices")
    text = (
        f"{evaluated.metric.title} is {weak[0][2]} overall, but {listed}. That "
        f"allows for {count(len(tested), 'slice')} being looked at. "
    )
    if severe:
        return [warning(f"{text}Gather more such rows, or state the limit on the card.")]
    return [note(f"{text}The baseline does worse there too, so these rows may just be harder.")]
