"""A verdict on probabilities in words: the claim, and the grounds for it."""

from collections.abc import Iterator
from itertools import groupby

from evalreport.report.prose import listed
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.calibration import Calibration
from evalreport.results.rounding import rounded, with_interval
from evalreport.results.wording import count, percent
from evalreport.topics.calibration.verdict import (
    IDEALS,
    WIDEST_MARGIN,
    Trust,
    Verdict,
    example,
    has_few_cases,
)

# Each follows "Its probabilities".
_CLAIMS: dict[Trust, str] = {
    "far off": "cannot be taken at face value",
    "in doubt": "are in doubt",
    "slightly off": "are slightly off",
    "unknown": "cannot be vouched for",
    "trusted": "can be trusted",
}
_QUALIFIERS = {"unknown": " on so little data", "trusted": " on rows like these"}
# A range is left open where an end of its interval is further than this from the diagonal.
_WIDEST_BAND = 2 * WIDEST_MARGIN


def _is_voided(view: DatasetView, model: str, verdict: Verdict) -> bool:
    """Whether a void score overrules the verdict. A void model may be faulted, but not praised."""
    return bool(view.dataset.models[model].void) and verdict.trust not in ("far off", "in doubt")


def _bare_claim(view: DatasetView, model: str, verdict: Verdict, test_set: TestSetView) -> str:
    said = _CLAIMS["unknown" if _is_voided(view, model, verdict) else verdict.trust]
    return said if test_set.is_internal else f"{said} {view.dataset.where(test_set.name)}"


def claim(view: DatasetView, model: str, verdict: Verdict, test_set: TestSetView) -> str:
    """The verdict as the end of a sentence whose subject is the probabilities."""
    said = _bare_claim(view, model, verdict, test_set)
    if not test_set.is_internal or _is_voided(view, model, verdict):
        return said
    return said + _QUALIFIERS.get(verdict.trust, "")


def brief(view: DatasetView, model: str, verdict: Verdict, test_set: TestSetView) -> str:
    """The claim with one reason, as the end of a sentence whose subject is the probabilities."""
    said = _bare_claim(view, model, verdict, test_set)
    if _is_voided(view, model, verdict):
        return f"{said}, since the score is void"
    if verdict.trust == "in doubt":
        return f"{said}: they seem {' and '.join(verdict.suspicions.values())}"
    if verdict.faults:
        return f"{said}: {_example(view, verdict)}"
    if verdict.trust == "unknown":
        return f"{said}: {_lack(view, verdict.calibration)}"
    return f"{said}, to within {_widest_gap(verdict.calibration)} on average"


def grounds(view: DatasetView, model: str, verdict: Verdict) -> str:
    """The evidence for the claim, in sentences."""
    if _is_voided(view, model, verdict):
        return "Its score is void, and they come from the same predictions."
    calibration, said = verdict.calibration, []
    if verdict.trust == "in doubt":
        for name, suspicion in verdict.suspicions.items():
            fitted = verdict.coefficients[name]
            said.append(
                f"They seem {suspicion}: the calibration {name} is "
                f"{with_interval(fitted.value, fitted.low, fitted.high)}, where {IDEALS[name]} is "
                "ideal."
            )
    if verdict.faults:
        said.append(f"They are {_ranges(verdict)}: {_example(view, verdict)}.")
    elif verdict.trust != "in doubt":
        reason = _lack(view, calibration) if has_few_cases(calibration) else ""
        but = ", and ".join(filter(None, [_margin(calibration), reason]))
        said.append(f"No range is clearly off, but {but}.")
    if verdict.trust == "trusted" and (stretches := [*_thin_stretches(calibration)]):
        said.append(f"There is too little data to judge them {listed(stretches)}.")
    if calibration.event == "likeliest":
        said.append("This judges only the probability of the likeliest class.")
    return " ".join(said)


def points(share: float) -> str:
    """A gap between probabilities in percentage points, never rounded to zero."""
    return rounded(f"{100 * (max(share, 0.001) if share else 0):.1f} points", share)


def _example(view: DatasetView, verdict: Verdict) -> str:
    return example(view.dataset, verdict, "“{}”".format)


def _widest_gap(calibration: Calibration) -> str:
    return points(calibration.margin or 0).replace("points", "percentage points")


def _margin(calibration: Calibration) -> str:
    return f"they could be off by {_widest_gap(calibration)} on average"


def _lack(view: DatasetView, calibration: Calibration) -> str:
    """Why there is too little data for trust."""
    if not has_few_cases(calibration):
        return _margin(calibration)
    cases = round(calibration.cases or 0)
    if view.dataset.weights:
        return f"the rarer outcome has only {count(cases, 'effective row')}"
    if calibration.event == "positive":
        return f"the rarer class has only {count(cases, 'row')}"
    outcome = "wrong" if calibration.share > 0.5 else "right"
    if not cases:
        return f"the likeliest class is never {outcome} here"
    return f"the likeliest class is {outcome} in only {count(cases, 'row')}"


def _ranges(verdict: Verdict) -> str:
    """Where the probabilities are too high, and where too low. The worst fault's side is last."""
    sides: dict[str, list[tuple[float, float]]] = {}
    for fault in verdict.faults:
        side = "high" if fault.predicted > fault.observed else "low"
        sides.setdefault(side, []).append((fault.start, fault.end))
    return ", and ".join(
        f"too {side} {listed(_between(*ends) for ends in sorted(ranges))}"
        for side, ranges in reversed(sides.items())
    )


def _thin_stretches(calibration: Calibration) -> Iterator[str]:
    """Each unbroken range where the interval is wide, which the mean error hides."""
    band = calibration.band
    if band:
        intervals = [*zip(band.x, band.low, band.high, strict=True)]
    else:
        intervals = [(b.predicted, b.low or 0, b.high or 1) for b in calibration.bins]
    widths = [(x, max(high - x, x - low) > _WIDEST_BAND) for x, low, high in intervals]
    for is_wide, run in groupby(widths, lambda point: point[1]):
        if is_wide:
            chances = [x for x, _ in run]
            yield _between(chances[0], chances[-1])


def _between(first: float, last: float) -> str:
    start, end = (
        percent(chance) if 0.001 <= chance <= 0.999 else f"{chance:.0%}" for chance in (first, last)
    )
    return f"near {start}" if start == end else f"from {start} to {end}"
