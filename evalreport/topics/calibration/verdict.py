"""The one verdict on a model's probabilities, which the check and the pages both report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from evalreport.results.calibration import Calibration, Coefficient, Miscalibration
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult, Validation
from evalreport.results.wording import percent

# From the worst to the best.
Trust = Literal["far off", "in doubt", "slightly off", "unknown", "trusted"]
FAULTY = ("far off", "in doubt")

# Probabilities are trusted only with this many rows of each outcome (Van Calster and others,
# 2016), and if on average they could be off by at most _WIDEST_MARGIN, and by at most
# _WIDEST_PART of the rarer outcome's share.
FEWEST_CASES = 100
_WIDEST_MARGIN, _WIDEST_PART = 0.05, 0.5
IDEALS = {"slope": 1, "intercept": 0}
# With many rows even a harmless slope or intercept is significant, so this much is ignored.
_HARMLESS = 0.1
# A fault is slight if it lies this near to 0 or 1, unless a class is rarer than _RARE.
_NEAR_CERTAIN, _RARE = 0.01, 0.1
# Bins are off as a whole from this mean gap, and this mean distance beyond their intervals.
_MEAN_GAP, _MEAN_EXCESS = 0.05, 0.03
# The built-in metrics that measure the coefficients.
_METRICS = {"calibration_slope": "slope", "calibration_intercept": "intercept"}


@dataclass(frozen=True)
class Verdict:
    """How far probabilities can be trusted. `faults` are the ranges that are off, worst first."""

    trust: Trust
    calibration: Calibration
    coefficients: Mapping[str, Coefficient]
    faults: Sequence[Miscalibration]
    # By coefficient: what it suggests, such as "too extreme".
    suspicions: Mapping[str, str]


def judge(dataset: DatasetResult, evidence: ModelResult | Validation) -> Verdict | None:
    """The verdict on one model on one test set, or None if it gave no probabilities there."""
    calibration = evidence.curves.calibration if evidence.curves else None
    if not calibration or not calibration.bins:
        return None
    coefficients = _coefficients(dataset, evidence, calibration)
    suspicions = dict(_suspicions(coefficients))
    faults = [fault for fault in calibration.faults if not _is_slight(fault, calibration)]
    faults = faults or _off_as_a_whole(calibration)
    trust: Trust
    if faults:
        trust = "far off"
    elif suspicions:
        trust = "in doubt"
    elif calibration.faults:
        trust = "slightly off"
    elif has_few_cases(calibration) or not _is_narrow(calibration):
        trust = "unknown"
    else:
        trust = "trusted"
    by_gap = sorted(faults or calibration.faults, key=lambda f: -abs(f.predicted - f.observed))
    return Verdict(trust, calibration, coefficients, by_gap, suspicions)


def has_few_cases(calibration: Calibration) -> bool:
    return round(calibration.cases or 0) < FEWEST_CASES


def _is_narrow(calibration: Calibration) -> bool:
    rarer = min(calibration.share, 1 - calibration.share)
    return (calibration.margin or 0) <= min(_WIDEST_MARGIN, _WIDEST_PART * rarer)


def _is_slight(fault: Miscalibration, calibration: Calibration) -> bool:
    """Whether a fault is as small as 100% against 99.6%. For a rare class, that is not small."""
    chances = fault.start, fault.end, fault.observed
    if min(chances) >= 1 - _NEAR_CERTAIN:
        return calibration.event == "likeliest" or calibration.share <= 1 - _RARE
    return max(chances) <= _NEAR_CERTAIN and calibration.share >= _RARE


def _off_as_a_whole(calibration: Calibration) -> list[Miscalibration]:
    """The worst bin, if the bins together are far off though no one range is."""
    bins = calibration.bins
    # How far each bin's mean prediction lies outside the observed rate's interval, times its rows.
    excess = [
        b.rows * max((b.low or 0) - b.predicted, b.predicted - (b.high or 1), 0) for b in bins
    ]
    if calibration.error < _MEAN_GAP or sum(excess) < _MEAN_EXCESS * sum(b.rows for b in bins):
        return []
    worst = bins[excess.index(max(excess))]
    chance = worst.predicted
    return [Miscalibration(start=chance, end=chance, predicted=chance, observed=worst.observed)]


def _coefficients(
    dataset: DatasetResult, evidence: ModelResult | Validation, calibration: Calibration
) -> dict[str, Coefficient]:
    """The calibration slope and intercept, from the study's metrics if it has them, to agree."""
    fitted = {"slope": calibration.slope, "intercept": calibration.intercept}
    for metric, score in evidence.metrics.items():
        name = _METRICS.get(dataset.metrics[metric].builtin or "")
        if name:
            known = None not in (score.value, score.low, score.high)
            fitted[name] = Coefficient.model_validate(score.model_dump()) if known else None
    return {name: coefficient for name, coefficient in fitted.items() if coefficient}


def _suspicions(coefficients: Mapping[str, Coefficient]) -> Iterator[tuple[str, str]]:
    for name, fitted in coefficients.items():
        ideal = IDEALS[name]
        if abs(fitted.value - ideal) <= _HARMLESS or fitted.low <= ideal <= fitted.high:
            continue
        if name == "slope":
            yield name, "too extreme" if fitted.value < ideal else "too timid"
        else:
            yield name, f"too {'high' if fitted.value < ideal else 'low'} on the whole"


def example(dataset: DatasetResult, verdict: Verdict, quote: Callable[[str], str]) -> str:
    """The worst fault in words, as in `where it says 80.0%, about 60.0% are right`."""
    fault = verdict.faults[0]
    predicted, observed = percent(fault.predicted), percent(fault.observed)
    if predicted == observed:
        predicted, observed = f"{fault.predicted:.2%}", f"{fault.observed:.2%}"
    outcome = "right"
    if verdict.calibration.event == "positive":
        outcome = quote(dataset.class_title(dataset.positive or ""))
    about = "about " if observed[0].isdigit() else ""
    return f"where it says {predicted}, {about}{observed} are {outcome}"
