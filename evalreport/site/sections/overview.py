"""The sections of the page of a study of several datasets, but for its ranking."""

from collections import Counter
from collections.abc import Sequence

from evalreport.report.blocks import Authored, Blocks, Details, Fact, Facts, Link, Paragraph
from evalreport.report.section import FilledSection, Section
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import SUITE
from evalreport.results.wording import joined
from evalreport.site.sections import brief, charts, ranking, summary
from evalreport.site.sections.findings import gates_passed

MOST_DECISIONS_IN_VIEW = 3


def sections(study: Results, views: Sequence[DatasetView]) -> list[FilledSection]:
    """The filled sections, or none for a study of one dataset."""
    if len(views) == 1:
        return []
    # The lines to sign and the description follow the first decision. A suite has its own.
    order = [_DECISIONS, _SIGNATURE, _DESCRIPTION, _SCORES]
    if study.suite:
        order = [_SCORES, _DECISIONS]
    elif study.ranking and study.ranking.models:
        order = [_SIGNATURE, _DESCRIPTION, _DECISIONS, _SCORES]
    return [section.fill("", study, views) for section in (*order, *FURTHER)]


def alerts(views: Sequence[DatasetView]) -> Blocks:
    """What stands above the ranking. A lone dataset's page has these in full."""
    if len(views) > 1:
        yield from (*brief.voids(views), *brief.failures(views))


def _decisions(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """Each decision once, with its datasets. Many are folded if one answer speaks for them."""
    by_decision: dict[str, list[str | Link]] = {}
    for view in views:
        links = by_decision.setdefault(view.dataset.conclusion.headline, [])
        links += [", "] if links else []
        links.append(Link(view.title, view.name))
    decisions = Facts([Fact(links, decision) for decision, links in by_decision.items()])
    can_decide = study.suite or (study.ranking and study.ranking.has_enough_datasets)
    if can_decide and len(by_decision) > MOST_DECISIONS_IN_VIEW:
        yield Paragraph(_tally(views))
        yield Details("Each dataset's decision", [decisions])
    else:
        yield decisions
    yield from brief.warnings(views)
    gates = [gate for gate in study.gates if gate.dataset != SUITE]
    if any(gate.passed for gate in gates):
        yield Paragraph(f"{gates_passed(gates)}. Each dataset's page has its gates.", "small")


def _tally(views: Sequence[DatasetView]) -> str:
    """A sentence on how many datasets recommend each model, or "" if none recommends any."""
    chosen = [(view, model) for view in views for model in view.dataset.conclusion.recommended]
    if not chosen:
        return ""
    titles = {model: view.plain_label(model) for view, model in chosen}
    counts = Counter(model for _, model in chosen)
    first, *others = sorted(counts, key=lambda model: (-counts[model], model))
    clauses = [
        f"{titles[first]} is recommended on {counts[first]} of {len(views)} datasets",
        *(f"{titles[model]} on {counts[model]}" for model in others),
    ]
    return f"{joined(clauses, 'models on some')}."


def _description(study: Results, views: Sequence[DatasetView]) -> Blocks:
    yield Authored(study.description, "about")


def _scores(study: Results, views: Sequence[DatasetView]) -> Blocks:
    yield ranking.models_by_datasets(study, views)


_SIGNATURE = Section("", "", summary.of_study)
_DESCRIPTION = Section("", "", _description)
_DECISIONS = Section("datasets", "Dataset by dataset", _decisions, question="Which model, on each?")
_SCORES = Section("scores", "Models by datasets", _scores, question="What did each model score?")
# The sections after the scores. A paper's files have their tables and figures too.
FURTHER = [Section(charts.KEY, charts.TITLE, charts.of_study, question=charts.QUESTION)]
