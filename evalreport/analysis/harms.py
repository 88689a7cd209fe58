"""What a recommendation must name: a disparity, and harm on a final test or external set."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalreport.analysis.best_set import Contest
from evalreport.results import benefit
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import decimals, number
from evalreport.results.scores import Score, is_tied
from evalreport.results.wording import count, joined


class Harm(NamedTuple):
    """How a model fails on a cohort. The `claim` follows its name, and the `figures` the place."""

    claim: str
    cohort: str
    figures: str = ""
    shortfall: float = 0
    # Whether a test shows it, so that it is no accident of a few rows.
    is_shown: bool = False


def disparities(dataset: DatasetResult, chosen: Sequence[str]) -> Iterator[str]:
    """Sentences on the chosen models' findings of disparity, unless the study mutes them."""
    by_claim: dict[tuple[str, str], list[str]] = {}
    for model in chosen:
        findings = [
            finding
            for finding in dataset.findings
            if (finding.code, finding.model, finding.muted) == ("disparity", model, False)
        ]
        sure = [finding for finding in findings if finding.severity == "warning"]
        if columns := [f"“{name}”" for finding in sure or findings for name in finding.columns]:
            key = "treat" if sure else "may treat", joined(columns, "columns")
            by_claim.setdefault(key, []).append(dataset.spoken(model))
    for (verb, listed), names in by_claim.items():
        said = "treats" if verb == "treat" and len(names) == 1 else verb
        yield f"{joined(names, 'models')} {said} people differently by {listed}."


def harms(dataset: DatasetResult, chosen: Sequence[str]) -> Iterator[str]:
    """A sentence for each way in which chosen models fail on a cohort, naming all that do."""
    by_claim: dict[str, dict[str, list[Harm]]] = {}
    for model in chosen:
        for harm in harms_of(dataset, model):
            by_claim.setdefault(harm.claim, {}).setdefault(model, []).append(harm)
    for claim, by_model in by_claim.items():
        (first, own), *others = by_model.items()
        worst, *milder = sorted(own, key=lambda harm: -harm.shortfall)
        places = [dataset.where(worst.cohort) + worst.figures]
        places += [dataset.where(harm.cohort) for harm in milder]
        text = f"{dataset.spoken(first)} {claim} {joined(places, 'sets')}"
        if others:
            names = joined([dataset.spoken(model) for model, _ in others], "models")
            cohorts = dict.fromkeys(harm.cohort for _, theirs in others for harm in theirs)
            text += f"; the same goes for {names} {joined([*map(dataset.where, cohorts)], 'sets')}"
        yield f"{text}."


def harms_of(dataset: DatasetResult, model: str) -> Iterator[Harm]:
    """Where a model is no better than guessing, or than treating everyone or no one."""
    for cohort in dataset.cohorts:
        yield from _against_guessing(dataset, cohort, model)
        yield from _net_harm(dataset, cohort, model)


def collapse(dataset: DatasetResult, cohort: str, model: str) -> str:
    """How a model is shown to be of no use on a cohort, as words that follow its name, or ""."""
    harms = _against_guessing(dataset, cohort, model)
    return next((harm.claim for harm in harms if harm.is_shown), "")


def _against_guessing(dataset: DatasetResult, cohort: str, model: str) -> Iterator[Harm]:
    if BASELINE not in dataset.models:
        return
    score, guess = dataset.on(cohort, model), dataset.on(cohort, BASELINE).value
    if score.value is None or guess is None:
        return
    info, rival = dataset.metrics[dataset.primary_metric], dataset.naive_baseline or "guessing"
    verdict = Contest([], dataset.cohorts[cohort].comparisons, info.sign).verdict(model, BASELINE)
    # A pair has no test where another model is the baseline. The model's own interval then decides.
    low, high = score.low, score.high
    overlaps = verdict is None and low is not None and high is not None and low <= guess <= high
    if verdict == "worse":
        yield Harm(f"does worse than {rival}", cohort, is_shown=True)
    elif info.oriented(score.value) <= info.oriented(guess):
        yield Harm(f"does no better than {rival}", cohort, is_shown=dataset.falls(cohort, model))
    elif verdict == "inconclusive" or overlaps:
        rows = count(dataset.cohorts[cohort].rows, "row")
        yield Harm(f"is not shown to beat {rival}", cohort, f" ({rows})")


def _net_harm(dataset: DatasetResult, cohort: str, model: str) -> Iterator[Harm]:
    """The threshold, of those that the study names, at which net benefit falls furthest short."""
    evidence, shortfalls = dataset.models[model].validation(cohort), []
    for metric, threshold in benefit.thresholds(dataset).items():
        value = evidence.metrics.get(metric, Score()).value
        share = benefit.positive_share(dataset, evidence)
        if value is None or share is None:
            continue
        default = max(benefit.of_treating_everyone(share, threshold), 0)
        if value < default and not is_tied(value + 1, default + 1):
            shortfalls.append((default - value, threshold, value, default))
    if shortfalls:
        gap, threshold, achieved, default = max(shortfalls)
        places = max(2, decimals(gap) - 2)
        own, other = (number(value, places) for value in (achieved, default))
        yield Harm(
            f"does worse than treating {'everyone' if default else 'no one'}",
            cohort,
            f" (net benefit at {threshold * 100:g}%: {own} against {other})",
            gap,
        )
