"""What is wrong in a study, a line each, for the list of studies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport.report.blocks import Blocks, Callout, Callouts, Details, Link
from evalreport.report.view import DatasetView
from evalreport.results.findings import Finding
from evalreport.results.wording import joined, shorten
from evalreport.site.sections.findings import gates_of, voiding, worded

MOST_IN_BRIEF = 6


def in_brief(views: Sequence[DatasetView]) -> Blocks:
    """A linked line for each thing that is wrong, gravest first, for the list of studies."""

    def placed(line: Callout, views_of_line: Sequence[DatasetView]) -> Callout:
        titles = joined([view.title for view in views_of_line], "datasets")
        return replace(line, content=[*([f"{titles}: "] if len(views) > 1 else []), *line.content])

    lines = [
        placed(_finding_line(affected[0], finding), affected)
        for finding, affected in voiding(views)
    ]
    for part in (_gate_lines, _failure_lines, _warning_lines):
        lines += [placed(line, [view]) for view in views for line in part(view)]
    yield Callouts(lines[:MOST_IN_BRIEF], "brief")
    more = lines[MOST_IN_BRIEF:]
    yield Details(f"{len(more):,} more", [Callouts(more, "brief")])


def _opening(text: str) -> str:
    return shorten(re.split(r"(?<=[^\d]\.) (?=[A-Z\"“])|\n", text.strip())[0], 200)


def _finding_line(view: DatasetView, finding: Finding) -> Callout:
    words = "".join(p if isinstance(p, str) else p.text for p in worded(view, finding))
    about = f"{view.label(finding.model)}: " if finding.model else ""
    link = Link(about + _opening(words), view.name, anchor="gates" if finding.voids else "")
    if finding.muted:
        return Callout("Muted", [link], "note")
    return Callout("Void" if finding.voids else "Warning", [link], "warning")


def _warning_lines(view: DatasetView) -> Iterator[Callout]:
    return (
        _finding_line(view, finding) for finding in view.dataset.warnings() if not finding.voids
    )


def _gate_lines(view: DatasetView) -> Iterator[Callout]:
    for gate in (gate for gate in gates_of(view) if not gate.passed):
        link = Link(shorten(view.study.gate_text(gate), 200), view.name, anchor="gates")
        yield Callout("Gate failed", [link], "failure")


def _failure_lines(view: DatasetView) -> Iterator[Callout]:
    for name, model in sorted(view.dataset.models.items()):
        if model.status == "failed":
            link = Link(f"{view.label(name)}: {_opening(model.error or '')}", view.name, name)
            yield Callout("Failed", [link], "failure")
