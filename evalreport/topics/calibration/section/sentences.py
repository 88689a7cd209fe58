"""A verdict on probabilities in words: the claim, and the grounds for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from evalreport.report.prose import listed
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.calibration import Calibration
from evalreport.results.rounding import rounded, with_interval
from evalreport.results.wording import count, percent
from evalreport.topics.calibration.verdict import (
    FAULTY,
    IDEALS,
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
    "unknown": "show no clear error",
    "trusted": "can be trusted",
}
_QUALIFIERS = {"unknown": ", on too little data to be sure", "trusted": " on rows like these"}
# A range is left open where an end of its interval is further than this from the diagonal.
_WIDEST_BAND = 0.2


def _is_voided(view: DatasetView, model: str, verdict: Verdict) -> bool:
    """Whether a void score overrules the verdict. A void model may be faulted, but not praised."""
    return bool(view.dataset.models[model].void) and verdict.trust not in FAULTY


def _bare_claim(view: DatasetView, model: str, verdict: Verdict) -> str:
    return "cannot be vouched for" if _is_voided(view, model, verdict) else _CLAIMS[verdict.trust]


def _where(view: DatasetView, test_sets: Sequence[TestSetView]) -> str:
    """The cohorts among these test sets as a phrase after a space, or else ""."""
    places = [view.dataset.where(rows.name) for rows in test_sets if not rows.is_internal]
    return f" {listed(places)}" if places else ""


def claim(view: DatasetView, model: str, verdict: Verdict, test_sets: Sequence[TestSetView]) -> str:
    """The verdict on a model, as the end of a sentence whose subject is the probabilities."""
    qualifier = "" if _is_voided(view, model, verdict) else _QUALIFIERS.get(verdict.trust, "")
    return _bare_claim(view, model, verdict) + (_where(view, test_sets) or qualifier)


def aside(view: DatasetView, model: str, verdict: Verdict, test_set: TestSetView) -> str:
    """A sentence on a test set that does not decide the verdict, and so vouches for nothing."""
    if verdict.trust == "trusted":
        verdict = replace(verdict, trust="unknown")
    where = _where(view, [test_set]) or f" on {test_set.rows}"
    return f"They {_bare_claim(view, model, verdict)}{where}."


def brief(view: DatasetView, model: str, verdict: Verdict, test_set: TestSetView) -> str:
    """The claim with one reason, as the end of a sentence whose subject is the probabilities."""
    said = _bare_claim(view, model, verdict) + _where(view, [test_set])
    if _is_voided(view, model, verdict):
        return f"{said}, since the score is void"
    if verdict.trust == "in doubt":
        return f"{said}: they seem {' and '.join(verdict.suspicions.values())}"
    if verdict.faults:
        return f"{said}: {_example(view, verdict)}"
    if verdict.trust == "trusted":
        return f"{said}, to within {_widest_gap(verdict.calibration)} on average"
    if has_few_cases(verdict.calibration):
        return f"{said}, but {_few_cases(view, verdict.calibration)}"
    return f"{said}, but {_margin(verdict.calibration)}"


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
        few = f", and {_few_cases(view, calibration)}" if has_few_cases(calibration) else ""
        said.append(f"They {_margin(calibration)}{few}.")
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
    return f"could be off by {_widest_gap(calibration)} on average"


def _few_cases(view: DatasetView, calibration: Calibration) -> str:
    """How few rows the rarer outcome has, as a clause."""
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
            is_lowest, is_highest = chances[0] == widths[0][0], chances[-1] == widths[-1][0]
            if is_lowest == is_highest:
                yield _between(chances[0], chances[-1])
            else:
                yield (
                    f"under {_chance(chances[-1])}" if is_lowest else f"above {_chance(chances[0])}"
                )


def _chance(chance: float) -> str:
    return percent(chance) if 0.001 <= chance <= 0.999 else f"{chance:.0%}"


def _between(first: float, last: float) -> str:
    start, end = _chance(first), _chance(last)
    return f"near {start}" if start == end else f"from {start} to {end}"
