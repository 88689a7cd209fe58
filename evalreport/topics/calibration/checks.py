"""The check that predicted probabilities agree with what happened."""

from scipy import special

from evalreport.analysis.checks.check import (
    Evaluated,
    Remarks,
    model_check,
    note,
)
from evalreport.results.calibration import CalibrationBin
from evalreport.results.wording import count, percent

_FAR = 3


@model_check("poorly-calibrated")
def poorly_calibrated(evaluated: Evaluated) -> Remarks:
    calibration = evaluated.result.curves.calibration if evaluated.result.curves else None
    if calibration is None:
        return None
    bins = calibration.bins
    # How far each bin's mean prediction lies outside the observed rate's interval, times its rows.
    beyond = [
        b.rows * max((b.low or 0) - b.predicted, b.predicted - (b.high or 1), 0) for b in bins
    ]
    if calibration.error >= 0.05 and sum(beyond) >= 0.03 * sum(part.rows for part in bins):
        worst, fault = bins[beyond.index(max(beyond))], f"off by {calibration.error:.2f} on average"
    elif far := [
        b for b, gap in zip(bins, beyond, strict=True) if gap and _is_far_off(b, len(bins))
    ]:
        worst, fault = max(far, key=lambda part: part.rows), "far off near 0 or 1"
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
    predicted, observed = part.predicted, part.observed
    if predicted > 0.5:
        predicted, observed = 1 - predicted, 1 - observed
    # Floored, so that a single event does not refute a probability of 0.
    predicted, events = max(predicted, 0.001), round(observed * part.rows)
    chance = (
        special.bdtrc(events - 1, part.rows, predicted)
        if observed > predicted
        else special.bdtr(events, part.rows, predicted)
    )
    return bool(
        max(observed, predicted) >= _FAR * min(observed, predicted) and chance < 0.01 / bins
    )
