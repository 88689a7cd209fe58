"""What a reader is told of the data and the models: readings, findings and passed checks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from evalreport.results.base import Record
from evalreport.results.wording import joined

# Each check's code, in display order, with the sentence that is shown when it passes.
CODES = {
    "duplicate-rows": "No more rows repeat than chance explains.",
    "synthetic-rows": "Test rows do not lie in line between training rows, as those of SMOTE do.",
    "leaky-feature": "No column, and no linear mix of columns, all but gives the target.",
    "training-rows": "No model is scored on rows that it is known to have been trained on.",
    "prefitted-model": "No model holds an estimator that was fitted before the splits.",
    "reversed-score": "No score runs against its stated direction.",
    "shared-groups": "No subject is seen to be on both sides of a split, despite the groups.",
    "ignored-columns": "No selector of columns by dtype comes up empty and loses features.",
    "id-like-feature": "No feature looks like an identifier.",
    "constant-feature": "Every feature varies.",
    "nearly-empty-feature": "No feature is missing in nearly all rows.",
    "quantity-as-category": "No quantity with a unit, or duration, is read as categories.",
    "rare-class": "Every class has enough rows for the splits.",
    "label-variants": "No two labels differ only in how they are typed.",
    "unordered-classes": "Metrics that weigh mistakes by distance know the classes' order.",
    "unseen-values": "Training rows hold every class and category that test rows do.",
    "shift": "No large shift was found between training and test rows.",
    "missing-target": "Every row has a target.",
    "missing-items": "Every model has a score for every item.",
    "missing-folds": "Every model has a score for every fold.",
    "single-run": "Every model has several runs.",
    "few-labels": "Every model has enough gold labels.",
    "unrandom-labels": "The answers with gold labels are not shown to differ from the rest.",
    "ordered-rows": "The unshuffled folds are not shown to differ.",
    "shuffled-time": "No split trains on the future.",
    "lagged-target": "No feature is a value of the target that the forecast would not yet know.",
    "unnamed-series": "The naive forecast follows each series, and is no mean of several.",
    "short-series": "Every tested series has a history in its training rows.",
    "naive-fallback": "Every series is long enough for the models that read its past.",
    "imbalanced-accuracy": "No class is so common that accuracy misleads.",
    "few-groups": "The test rows hold enough groups.",
    "no-better-than-baseline": "Every model that could be compared with guessing beats it.",
    "no-better-than-naive": "Every model that could be tested beats repeating the last value.",
    "concentrated-loss": "No model's loss comes mostly from a few rows.",
    "overfitting": "No model is shown to lose a quarter of its training lead over guessing.",
    "search-at-edge": "No search gains clearly at an edge that could be widened.",
    "untuned-rival": "Each untuned model beats the tuned models of other kinds.",
    "unscaled-features": "Models that need features on one scale have them.",
    "poorly-calibrated": "No model's probabilities are shown to be far off.",
    "narrow-intervals": "No model's intervals are shown to miss far more often than they claim.",
    "crossed-quantiles": "No model's quantiles cross.",
    "weak-slice": "No slice is shown to be weaker than the rest.",
    "weak-cohort": "No model is shown to do worse on a final test or external set.",
    "disparity": "No protected slices are shown to be treated very differently.",
    "fit-warning": "No estimator gave a warning.",
    "unmatched-answers": "Every answer from elsewhere is one of the classes.",
    "loose-join": "Files of predictions spell ids as the dataset does.",
    "unknown-training-rows": "Models from elsewhere were trained on this study's splits.",
    "card-incomplete": "Every card has its authored sections.",
}
# No check has these any more, and a stored study may still mute them.
RETIRED_CODES = ("missing-as-class",)
Severity = Literal["warning", "note"]


class Finding(Record):
    """A warning or note from a check."""

    code: str
    severity: Severity
    model: str | None = None
    message: str
    muted: bool = False
    columns: list[str] = []
    """The columns concerned, if they decide which models are affected."""
    named: list[str] = []
    """The models that its message names."""
    voids: dict[str, str] = {}
    """By model: why this finding invalidates its scores, unless muted."""


class Void(Record):
    """Why a score does not measure what it claims."""

    code: str
    reason: str
    """A clause that follows the model's name."""


class Check(Record):
    """A check that found nothing: it passed, or has a reason why it could not run."""

    code: str
    reason: str | None = None


def muting(findings: Iterable[Finding], codes: Collection[str]) -> list[Finding]:
    """The findings, with those that have one of these codes muted."""
    return [f.model_copy(update={"muted": f.code in codes}) for f in findings]


def voids_of(model: str, findings: Iterable[Finding]) -> list[Void]:
    """The reasons why a model's scores are void. Muted findings do not count."""
    voiding = (finding for finding in findings if model in finding.voids and not finding.muted)
    return [Void(code=finding.code, reason=finding.voids[model]) for finding in voiding]


def void_text(voids: Iterable[Void]) -> str:
    """The reasons as one clause that follows "it"."""
    return ", and ".join(dict.fromkeys(void.reason for void in voids))


def told_once(by_dataset: Mapping[str, Iterable[Finding]]) -> list[tuple[Finding, list[str]]]:
    """Each finding with its datasets. A cause that voids scores on several is listed once."""
    by_cause: dict[object, tuple[Finding, list[str]]] = {}
    for name, findings in by_dataset.items():
        for index, finding in enumerate(findings):
            cause = (
                (finding.code, *finding.columns, *finding.voids) if finding.voids else (name, index)
            )
            by_cause.setdefault(cause, (finding, []))[1].append(name)
    return list(by_cause.values())


def likewise(datasets: Sequence[str]) -> str:
    """The sentence that names the other datasets with the same finding, if there are any."""
    return f" The same holds on {joined(datasets, 'datasets')}." if datasets else ""


class Reading(Record):
    """A choice that was made in reading the data, and any column or model that it is about."""

    text: str
    column: str | None = None
    model: str | None = None
