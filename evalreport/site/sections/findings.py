"""What could be wrong: gates, failed models, findings, and the checks that found nothing."""

import re
from collections.abc import Iterator, Sequence

from evalreport.report.blocks import Blocks, Box, Bullets, Callout, Callouts, Details, Link, Styled
from evalreport.report.scores import definition
from evalreport.report.view import DatasetView
from evalreport.results.findings import CODES, Check, Finding
from evalreport.results.gates import Gate
from evalreport.results.wording import count, joined, quoted

# More crashes and failed gates than this would push the leaderboard off the first screen.
MOST_FAILURES_IN_VIEW = 4
_MOST_LINKED = 5
_Pieces = list[str | Styled | Link]


def gates_of(view: DatasetView) -> list[Gate]:
    return [gate for gate in view.study.gates if gate.dataset == view.name]


def bears_on_decision(view: DatasetView, finding: Finding) -> bool:
    """Whether a finding is about the data or a recommended model or, failing one, the leader."""
    return finding.model is None or finding.model in view.chosen


def is_in_decision(view: DatasetView, finding: Finding) -> bool:
    """Whether the decision's reservations state a finding: a disparity, or a fall in score."""
    dataset = view.dataset
    if finding.model is None or finding.model not in dataset.conclusion.recommended:
        return False
    if finding.code == "weak-cohort":
        # That check also reports a set on which the model has no scores.
        validations = map(dataset.models[finding.model].validation, dataset.cohorts)
        return not any(validation.reason for validation in validations)
    return finding.code == "disparity"


def _gate(view: DatasetView, gate: Gate) -> Callout:
    text: _Pieces = [*gate.worded(view.link)]
    if gate.passed:
        return Callout("Gate passed", text, "passed")
    # A failed gate stands above the table that explains the other metrics.
    if gate.metric in view.dataset.metrics.keys() - {view.dataset.primary_metric}:
        text += [" ", Styled(definition(view, gate.metric), "quiet")]
    return Callout("Gate failed", text, "failure")


def worded(view: DatasetView, finding: Finding) -> _Pieces:
    """A finding's message, with a link for each model that it names."""
    names = {quoted(name): name for name in finding.named}
    parts = re.split(f"({'|'.join(map(re.escape, names))})", finding.message) if names else ()
    return [view.link(names[p]) if p in names else p for p in parts or [finding.message]]


def _finding(view: DatasetView, finding: Finding, card: str) -> Callout:
    """A finding as a callout, which names its model except on that model's `card`."""
    about = (view.link(finding.model), ": ") if finding.model and finding.model != card else ()
    voided = [] if card or finding.muted else sorted(map(view.plain_label, finding.voids))
    whose = f" This voids {joined(voided, 'models')}. " if voided else " "
    text = (*about, *worded(view, finding), whose, Styled(finding.code, "code"))
    if finding.voids and finding.muted:
        return Callout("Muted", text, "note")
    return Callout(
        "Void" if finding.voids else finding.severity.capitalize(), text, finding.severity
    )


def _findings(view: DatasetView, findings: Sequence[Finding], card: str = "") -> Callouts:
    ordered = sorted(findings, key=lambda finding: finding.severity != "warning")
    return Callouts([_finding(view, finding, card) for finding in ordered])


def voids(view: DatasetView) -> Blocks:
    """The findings that void a score, which stand before the decision."""
    yield _findings(view, view.dataset.voiding())


def _crashes(view: DatasetView) -> Iterator[Callout]:
    """A line for each error, with all the models that had it."""
    by_error: dict[str, list[str]] = {}
    for name, model in sorted(view.dataset.models.items()):
        if model.status == "failed":
            by_error.setdefault(model.error or "", []).append(name)
    for error, models in by_error.items():
        links = [piece for name in models[:_MOST_LINKED] for piece in (", ", view.link(name))][1:]
        unlinked = len(models) - _MOST_LINKED
        claim = f" and {unlinked:,} more" * (unlinked > 0)
        claim += f" {'has' if len(models) == 1 else 'have'} no scores. "
        yield Callout("Failed", [*links, claim, Styled(error, "samp")], "failure")


def failures(view: DatasetView) -> Blocks:
    """Crashes with their causes, then failed gates."""
    crashes, gates = [*_crashes(view)], [_gate(view, g) for g in gates_of(view) if not g.passed]
    if len(crashes) + len(gates) <= MOST_FAILURES_IN_VIEW:
        yield Callouts([*crashes, *gates])
        return
    # Neither kind may hide the other.
    room = MOST_FAILURES_IN_VIEW - 1
    shown = min(len(crashes), room - bool(gates))
    yield Callouts([*crashes[:shown], *gates[: room - shown]])
    yield Box(
        "folded",
        [
            Details(count(len(more), *nouns), [Callouts(more)])
            for more, nouns in (
                (crashes[shown:], ("more error",)),
                (gates[room - shown :], ("more gate failed", "more gates failed")),
            )
        ],
    )


def gates_passed(gates: Sequence[Gate]) -> str:
    """How many of these gates passed, as in "2 of 3 gates passed"."""
    return f"{sum(gate.passed for gate in gates):,} of {count(len(gates), 'gate')} passed"


def _passed(view: DatasetView, gates: Sequence[Gate]) -> Details:
    return Details(gates_passed(gates), [Callouts([_gate(view, g) for g in gates if g.passed])])


def _checks(checks: Sequence[Check], outcome: str) -> Details:
    items = [(f"{c.reason or CODES[c.code]} ", Styled(c.code, "code")) for c in checks]
    return Details(f"{count(len(items), 'check')} {outcome}", [Bullets(items, "checks")])


def warnings_of_dataset(view: DatasetView) -> Blocks:
    """The warnings that bear on the decision, but for those that stand above or in it."""
    warnings = [f for f in view.dataset.warnings() if not (f.voids or is_in_decision(view, f))]
    yield _findings(view, [finding for finding in warnings if bears_on_decision(view, finding)])


def folded_of_dataset(view: DatasetView) -> Blocks:
    """Passed gates, the other findings, and the checks that found nothing."""
    dataset = view.dataset
    findings = [finding for finding in dataset.findings if not finding.voids]
    aside = [f for f in dataset.warnings() if not (f.voids or bears_on_decision(view, f))]
    notes = [f for f in findings if f.severity == "note" and not f.muted]
    muted = [finding for finding in findings if finding.muted]
    folded = [
        _passed(view, gates_of(view)),
        Details(f"{count(len(aside), 'warning')} on other models", [_findings(view, aside)]),
        Details(count(len(notes), "note"), [_findings(view, notes)]),
        Details(f"{len(muted)} muted by the study", [_findings(view, muted)]),
        _checks([check for check in dataset.checks if check.reason], "could not run"),
        _checks([check for check in dataset.checks if not check.reason], "passed"),
    ]
    yield Box("folded", folded)


def voiding_of_model(view: DatasetView, model: str) -> Blocks:
    yield _findings(view, view.dataset.voiding(model), model)


def failed_gates_of_model(view: DatasetView, model: str) -> Blocks:
    yield Callouts([_gate(view, g) for g in gates_of(view) if g.model == model and not g.passed])


def of_model(view: DatasetView, model: str) -> Blocks:
    """A model's warnings and, folded, its notes and the gates that it passed."""
    findings = [f for f in view.dataset.findings if not (f.muted or f.voids)]
    # A warning about the data bears on every model's scores.
    warnings = [f for f in findings if f.severity == "warning" and f.model in (model, None)]
    warnings = [finding for finding in warnings if not is_in_decision(view, finding)]
    notes = [f for f in findings if f.severity == "note" and f.model == model]
    passed = _passed(view, [gate for gate in gates_of(view) if gate.model == model])
    yield _findings(view, warnings, model)
    yield Box(
        "folded", [passed, Details(count(len(notes), "note"), [_findings(view, notes, model)])]
    )
