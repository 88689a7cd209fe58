"""What could be wrong: gates, failed models, findings, and the checks that found nothing."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Box, Bullets, Callout, Callouts, Details, Link, Styled
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.findings import CODES, Check, Finding, Severity
from evalreport.results.gates import Gate
from evalreport.results.wording import count

MOST_PASSED_IN_VIEW = 3
_SEVERITIES: tuple[Severity, ...] = ("warning", "note")


def _gates(gates: Sequence[Gate], links: dict[str, Link]) -> Callouts:
    """Gates, the failed ones first. Each begins with its dataset's link, if there is one."""
    callouts = []
    for gate in sorted(gates, key=lambda gate: gate.passed):
        text = (links[gate.dataset], ": ", gate.message) if links else gate.message
        if gate.passed:
            callouts.append(Callout("Gate passed", text, "passed"))
        else:
            callouts.append(Callout("Gate failed", text, "failure"))
    return Callouts(callouts, "gates")


def gates_of_study(study: Results) -> Blocks:
    links = {name: Link(dataset.title, name) for name, dataset in study.datasets.items()}
    links = links if len(links) > 1 else {}
    passed = [gate for gate in study.gates if gate.passed]
    if len(passed) <= MOST_PASSED_IN_VIEW:
        yield _gates(study.gates, links)
    else:
        yield _gates(study.failed_gates(), links)
        yield Details(f"{len(passed)} of {len(study.gates)} gates passed", [_gates(passed, links)])


def gates_of_model(view: DatasetView, model: str) -> Blocks:
    yield _gates([g for g in view.study.gates if (g.dataset, g.model) == (view.name, model)], {})


def _findings(view: DatasetView, findings: Sequence[Finding], card: str = "") -> list[Callouts]:
    """The warnings, then the notes. Each names its model, except on that model's `card`."""

    def callout(finding: Finding) -> Callout:
        about = (view.link(finding.model), ": ") if finding.model and finding.model != card else ()
        text = (*about, f"{finding.message} ", Styled(finding.code, "code"))
        return Callout(finding.severity.capitalize(), text, finding.severity)

    return [Callouts([callout(f) for f in findings if f.severity == s]) for s in _SEVERITIES]


def _checks(checks: Sequence[Check], outcome: str) -> Details:
    items = [(f"{c.reason or CODES.get(c.code, '')} ", Styled(c.code, "code")) for c in checks]
    return Details(f"{count(len(items), 'check')} {outcome}", [Bullets(items, "checks")])


def of_dataset(view: DatasetView) -> Blocks:
    dataset = view.dataset
    failures = [
        (view.link(name), " has no scores. ", Styled(model.error or "", "samp"))
        for name, model in sorted(dataset.models.items())
        if model.status == "failed"
    ]
    yield Callouts([Callout("Failed", text, "failure") for text in failures])
    warnings, notes = _findings(view, [f for f in dataset.findings if not f.muted])
    yield warnings
    muted = [finding for finding in dataset.findings if finding.muted]
    folded = [
        Details(count(len(notes.content), "note"), [notes]),
        Details(f"{len(muted)} muted by the study", _findings(view, muted)),
        _checks([check for check in dataset.checks if check.reason], "could not run"),
        _checks([check for check in dataset.checks if not check.reason], "passed"),
    ]
    yield Box("folded", folded)


def of_model(view: DatasetView, model: str) -> Blocks:
    # A warning about the data bears on every model's scores.
    findings = [
        finding
        for finding in view.dataset.findings
        if finding.model == model or (finding.model is None and finding.severity == "warning")
        if not finding.muted
    ]
    return _findings(view, findings, card=model)
