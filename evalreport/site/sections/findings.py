"""What could be wrong: gates, failed models, findings, and the checks that found nothing."""

import re
from collections.abc import Iterator, Sequence

from evalreport.report.blocks import Blocks, Box, Bullets, Callout, Callouts, Details, Link, Styled
from evalreport.report.view import DatasetView
from evalreport.results.findings import CODES, Check, Finding, Severity, likewise, told_once
from evalreport.results.gates import Gate
from evalreport.results.wording import count, quoted

MOST_PASSED_IN_VIEW = 3
_SEVERITIES: tuple[Severity, ...] = ("warning", "note")
_Pieces = list[str | Styled | Link]


def gates_of(view: DatasetView) -> list[Gate]:
    return [gate for gate in view.study.gates if gate.dataset == view.name]


def bears_on_decision(view: DatasetView, finding: Finding) -> bool:
    """Whether a finding is about the data or a recommended model or, failing one, the leader."""
    return finding.model is None or finding.model in view.chosen


def _where(view: DatasetView, views: Sequence[DatasetView]) -> _Pieces:
    """The link that begins a line about a dataset, if there are several."""
    return [Link(view.title, view.name), ": "] if len(views) > 1 else []


def voiding(views: Sequence[DatasetView]) -> Iterator[tuple[Finding, list[DatasetView]]]:
    """Each finding that voids scores, once, with the datasets that have it."""
    by_name = {view.name: view for view in views}
    for finding, names in told_once({view.name: view.dataset.voiding() for view in views}):
        yield finding, [by_name[name] for name in names]


def _likewise(others: Sequence[DatasetView]) -> str:
    return likewise([view.title for view in others])


def _gate(view: DatasetView, gate: Gate, where: _Pieces) -> Callout:
    text = [*where, *gate.worded(view.link)]
    if gate.passed:
        return Callout("Gate passed", text, "passed")
    return Callout("Gate failed", text, "failure")


def worded(view: DatasetView, finding: Finding) -> _Pieces:
    """A finding's message, with a link for each model that it names."""
    names = {quoted(name): name for name in finding.named}
    parts = re.split(f"({'|'.join(map(re.escape, names))})", finding.message) if names else ()
    return [view.link(names[p]) if p in names else p for p in parts or [finding.message]]


def _finding(
    view: DatasetView,
    finding: Finding,
    card: str = "",
    where: Sequence[str | Styled | Link] = (),
    also: str = "",
) -> Callout:
    """A finding as a callout, which names its model except on that model's `card`."""
    about = (view.link(finding.model), ": ") if finding.model and finding.model != card else ()
    text = (*where, *about, *worded(view, finding), f"{also} ", Styled(finding.code, "code"))
    if finding.voids and finding.muted:
        return Callout("Muted", text, "note")
    return Callout(
        "Void" if finding.voids else finding.severity.capitalize(), text, finding.severity
    )


def alerts(views: Sequence[DatasetView]) -> Blocks:
    """The callouts atop a page: findings that void a score, failed gates, then passed gates."""
    problems, passed = list[Callout](), list[Callout]()
    for finding, (view, *others) in voiding(views):
        problems.append(_finding(view, finding, where=_where(view, views), also=_likewise(others)))
    for view in views:
        for gate in gates_of(view):
            (passed if gate.passed else problems).append(_gate(view, gate, _where(view, views)))
    if len(passed) <= MOST_PASSED_IN_VIEW:
        yield Callouts([*problems, *passed], "gates")
    else:
        total = sum(len(gates_of(view)) for view in views)
        yield Callouts(problems, "gates")
        yield Details(f"{len(passed)} of {total} gates passed", [Callouts(passed, "gates")])


def _findings(view: DatasetView, findings: Sequence[Finding], card: str = "") -> list[Callouts]:
    """The warnings, then the notes."""
    return [
        Callouts(
            [_finding(view, finding, card) for finding in findings if finding.severity == severity]
        )
        for severity in _SEVERITIES
    ]


def _checks(checks: Sequence[Check], outcome: str) -> Details:
    items = [(f"{c.reason or CODES[c.code]} ", Styled(c.code, "code")) for c in checks]
    return Details(f"{count(len(items), 'check')} {outcome}", [Bullets(items, "checks")])


def of_dataset(view: DatasetView) -> Blocks:
    """A dataset's failures, findings and checks, without the `alerts` that open its page."""
    dataset = view.dataset
    failures = [
        (view.link(name), " has no scores. ", Styled(model.error or "", "samp"))
        for name, model in sorted(dataset.models.items())
        if model.status == "failed"
    ]
    yield Callouts([Callout("Failed", text, "failure") for text in failures])
    findings = [finding for finding in dataset.findings if not finding.voids]
    warnings, notes = _findings(view, [finding for finding in findings if not finding.muted])
    yield warnings
    muted = [finding for finding in findings if finding.muted]
    folded = [
        Details(count(len(notes.content), "note"), [notes]),
        Details(f"{len(muted)} muted by the study", _findings(view, muted)),
        _checks([check for check in dataset.checks if check.reason], "could not run"),
        _checks([check for check in dataset.checks if not check.reason], "passed"),
    ]
    yield Box("folded", folded)


def voiding_of_model(view: DatasetView, model: str) -> Blocks:
    yield Callouts([_finding(view, finding, model) for finding in view.dataset.voiding(model)])


def gates_of_model(view: DatasetView, model: str) -> Blocks:
    gates = sorted((g for g in gates_of(view) if g.model == model), key=lambda gate: gate.passed)
    yield Callouts([_gate(view, gate, []) for gate in gates], "gates")


def of_model(view: DatasetView, model: str) -> Blocks:
    # A warning about the data bears on every model's scores.
    findings = [
        finding
        for finding in view.dataset.findings
        if finding.model == model or (finding.model is None and finding.severity == "warning")
        if not (finding.muted or finding.voids)
    ]
    return _findings(view, findings, card=model)
