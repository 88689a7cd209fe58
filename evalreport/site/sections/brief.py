"""What is wrong in a study, a line each. What holds on several datasets is one line too."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.report.blocks import Blocks, Callout, Callouts, Details, Link
from evalreport.report.view import DatasetView
from evalreport.results.base import SUITE
from evalreport.results.findings import Finding
from evalreport.results.wording import count, joined, shorten
from evalreport.site.sections.findings import bears_on_decision, gates_of, is_in_decision, worded

# Of each kind of line. The rest are folded.
MOST_IN_VIEW = 4
_LONGEST_ERROR = 400


class _Fault(NamedTuple):
    """One thing that is wrong on one dataset. Faults with the same `cause` share a line."""

    view: DatasetView
    cause: Hashable
    # The models that the message is about, unless it names them.
    subject: str
    message: str
    link: Link
    # Whether it bears on a dataset's decision, or on the answer over all of them.
    is_pressing: bool = True


def voids(views: Sequence[DatasetView]) -> Blocks:
    """The findings that void a score, which stand ahead of the decision."""
    faults = [_finding(v, f) for v in views for f in v.dataset.voiding() if not f.muted]
    lines = [Callout("Void", [_line(same, views)], "warning") for same in _by_cause(faults)]
    return _capped(lines, "finding that voids scores", "findings that void scores")


def failures(views: Sequence[DatasetView]) -> Blocks:
    """The muted findings that would void a score, the failed gates, and the models that crashed."""
    muted = [_finding(v, f) for v in views for f in v.dataset.voiding() if f.muted]
    lines = [Callout("Muted", [_line(same, views)], "note") for same in _by_cause(muted)]
    yield from _capped(lines, "muted finding")
    failed = [
        view.study.gate_text(gate)
        for view in views[:1]
        for gate in view.study.failed_gates()
        if gate.dataset == SUITE
    ]
    lines = [Callout("Gate failed", f"On the suite: {text}", "failure") for text in failed]
    yield from _capped(lines, "failed gate")
    for label, noun, faults in [
        ("Gate failed", "failed gate", _failed_gates(views)),
        ("Failed", "failed model", _crashes(views)),
    ]:
        lines = [Callout(label, [_line(same, views)], "failure") for same in _by_cause(faults)]
        yield from _capped(lines, noun)


def warnings(views: Sequence[DatasetView]) -> Blocks:
    """The warnings about the data or a chosen model. Those about other models are folded."""
    # With several datasets, their decisions may be folded.
    faults = [
        _finding(view, finding)
        for view in views
        for finding in view.dataset.warnings()
        if not finding.voids and not (len(views) == 1 and is_in_decision(view, finding))
    ]
    in_view, folded = list[Callout](), list[Callout]()
    for same in _by_cause(faults):
        # A line quotes its first dataset, which should be one where it bears on the decision.
        same.sort(key=lambda fault: not fault.is_pressing)
        line = Callout("Warning", [_line(same, views)], "warning")
        (in_view if same[0].is_pressing else folded).append(line)
    yield from _capped(in_view, "warning")
    about = "another model" if len(folded) == 1 else "other models"
    yield Details(f"{count(len(folded), 'warning')} about {about}", [Callouts(folded, "brief")])


def _capped(lines: Sequence[Callout], noun: str, plural: str = "") -> Blocks:
    more = lines[MOST_IN_VIEW:]
    yield Callouts(lines[:MOST_IN_VIEW], "brief")
    summary = count(len(more), f"more {noun}", plural and f"more {plural}")
    yield Details(summary, [Callouts(more, "brief")])


def _finding(view: DatasetView, finding: Finding) -> _Fault:
    message = "".join(p if isinstance(p, str) else p.text for p in worded(view, finding))
    cause = finding.code, finding.model, tuple(finding.columns), frozenset(finding.voids)
    link = Link("", view.name)
    overall = (part.conclusion for part in (view.study.suite, view.study.ranking) if part)
    leads = any(finding.model in (answer.leader, *answer.recommended) for answer in overall)
    is_pressing = leads or bears_on_decision(view, finding)
    subject = view.label(finding.model) if finding.model else ""
    if finding.voids and not finding.muted:
        subject = joined(sorted(map(view.plain_label, finding.voids)), "models")
    return _Fault(view, cause, subject, message, link, is_pressing)


def _failed_gates(views: Sequence[DatasetView]) -> Iterator[_Fault]:
    for view in views:
        for gate in gates_of(view):
            if not gate.passed:
                terms = gate.model_dump(exclude={"dataset", "observed", "message"})
                link = Link("", view.name)
                yield _Fault(view, tuple(terms.values()), "", view.study.gate_text(gate), link)


def _crashes(views: Sequence[DatasetView]) -> Iterator[_Fault]:
    for view in views:
        for name, model in sorted(view.dataset.models.items()):
            if model.status == "failed":
                error = shorten(model.error or "", _LONGEST_ERROR)
                yield _Fault(view, name, view.label(name), error, Link("", view.name, name))


def _by_cause(faults: Iterable[_Fault]) -> list[list[_Fault]]:
    """The faults in groups of one cause. Two on the same dataset are never in one group."""
    groups: dict[Hashable, list[_Fault]] = {}
    seen = Counter[Hashable]()
    for fault in faults:
        seen[fault.view.name, fault.cause] += 1
        groups.setdefault((fault.cause, seen[fault.view.name, fault.cause]), []).append(fault)
    return list(groups.values())


def _line(same: Sequence[_Fault], views: Sequence[DatasetView]) -> Link:
    """The first fault's message, after its model and datasets. It leads to the whole story."""
    first = same[0]
    where = _where(same, len(views))
    if first.subject:
        opening = ", on ".join(filter(None, [first.subject, where]))
    else:
        opening = where and f"On {where}"
    return replace(first.link, text=": ".join(filter(None, [opening, first.message])))


def _where(same: Sequence[_Fault], datasets: int) -> str:
    """The datasets of a line. If their messages differ, it names the one that is quoted."""
    if datasets == 1:
        return ""
    titles = [fault.view.title for fault in same]
    share = f"{len(same)} of {datasets} datasets"
    if len(same) == datasets:
        share = "both datasets" if datasets == 2 else f"all {datasets} datasets"
    if len({fault.message for fault in same}) > 1:
        return f"{share}. On {titles[0]}"
    return share if len(same) == datasets else joined(titles, "datasets")
