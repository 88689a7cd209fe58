"""What could be wrong: the findings' codes, what was found, and what was checked in vain."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from evalreport.results.base import Record

_Subject = TypeVar("_Subject")

# Each code, with what it means that its check passed.
CODES = {
    "duplicate-rows": "No more rows repeat than chance explains.",
    "leaky-feature": "No column, and no linear mix of columns, all but gives the target.",
    "id-like-feature": "No feature looks like an identifier.",
    "constant-feature": "Every feature varies.",
    "rare-class": "Every class has enough rows for the splits.",
    "label-variants": "No two labels differ only in how they are typed.",
    "missing-target": "Every row has a target.",
    "ordered-rows": "The unshuffled folds resemble each other.",
    "shuffled-time": "No split trains on the future.",
    "imbalanced-accuracy": "No class is so common that accuracy misleads.",
    "few-groups": "The test rows hold enough groups.",
    "no-better-than-baseline": "Every model beats the baseline.",
    "overfitting": "No model does far better on training rows than on test rows.",
    "search-at-edge": "No search is best at the edge of its values.",
    "unscaled-features": "Models that need features on one scale have them.",
    "poorly-calibrated": "Predicted probabilities agree with what happened.",
    "weak-slice": "No slice is shown to be weaker than the rest.",
    "fit-warning": "No estimator gave a warning.",
    "unmatched-answers": "Every answer from elsewhere is one of the classes.",
    "unknown-training-rows": "Models from elsewhere were trained on this study's splits.",
    "card-incomplete": "Every card has its authored sections.",
}


Severity = Literal["warning", "note"]


class Finding(Record):
    code: str
    severity: Severity
    model: str | None = None
    message: str
    muted: bool = False


class Check(Record):
    """A check that applied and found nothing: it passed, unless `reason` says why it cannot run."""

    code: str
    reason: str | None = None


class CannotCheck(Exception):
    """The message is a sentence that says why."""


class Remark(NamedTuple):
    severity: Severity
    message: str


# What a check has to say, or None where it does not apply.
Found = Sequence[Remark] | None


def warning(message: str) -> Remark:
    return Remark("warning", message)


def note(message: str) -> Remark:
    return Remark("note", message)


def run_checks(
    checks: Mapping[str, Callable[[_Subject], Found]], subject: _Subject, model: str | None = None
) -> tuple[list[Finding], list[Check]]:
    """No check can stop a report."""
    findings: list[Finding] = []
    quiet: list[Check] = []
    for code, check in checks.items():
        try:
            found = check(subject)
        except CannotCheck as reason:
            quiet.append(Check(code=code, reason=str(reason)))
        except Exception as error:
            quiet.append(Check(code=code, reason=f"It raised {type(error).__name__}: {error}"))
        else:
            findings += [Finding(code=code, model=model, **r._asdict()) for r in found or ()]
            quiet += [Check(code=code)] * (found == [])
    return findings, quiet


def muting(findings: Iterable[Finding], codes: Collection[str]) -> list[Finding]:
    return [each.model_copy(update={"muted": each.code in codes}) for each in findings]
