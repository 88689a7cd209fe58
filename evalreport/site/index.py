"""The site's first page: the list of studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.report.blocks import Link, visible
from evalreport.report.formats import level
from evalreport.report.view import DatasetView, dataset_views, suite_view
from evalreport.results import Results
from evalreport.results.wording import count
from evalreport.site import podium
from evalreport.site.links import Links
from evalreport.site.sections import brief
from evalreport.site.templating import Templates

MOST_DATASETS_IN_VIEW = 3


@dataclass(frozen=True)
class ListedDecision:
    """The decision on a dataset or over them all, with its chart and a line of facts.

    It has a `title` if it is on one of several datasets.
    """

    text: str
    chart: podium.Podium | None = None
    facts: str = ""
    title: Link | None = None


class ListedStudy:
    """A study in the list. Its `failures` stand directly under its first decision."""

    def __init__(self, results: Results) -> None:
        views = dataset_views(results)
        self.results, self.links = results, Links(f"{results.study}/", len(views) > 1)
        self.voids = list(visible(brief.voids(views), "html"))
        self.decisions, self.folded = _decisions(results, views)
        self.failures = list(visible(brief.failures(views), "html"))
        self.warnings = list(visible(brief.warnings(views), "html"))
        passed, gates = len(results.gates) - len(results.failed_gates()), len(results.gates)
        self.gates_passed = f"{passed} of {count(gates, 'gate')} passed" if passed else ""


def _decisions(
    results: Results, views: Sequence[DatasetView]
) -> tuple[list[ListedDecision], list[ListedDecision]]:
    """The decisions in view, and the folded ones. A suite or a ranking may speak for them all."""
    by_dataset, ranking = [*map(_of_dataset, views)], results.ranking
    if (suite := suite_view(results)) and suite.suite.method:
        facts = f"{count(len(views), 'dataset')} · {count(suite.dataset.rows, suite.row)}"
        headline = suite.dataset.conclusion.headline
        return [ListedDecision(headline, podium.of_dataset(suite), facts)], by_dataset
    if ranking and ranking.has_enough_datasets:
        return [
            ListedDecision(ranking.conclusion.text, podium.of_ranking(ranking, views[0]))
        ], by_dataset
    opening = [ListedDecision(ranking.conclusion.text)] if ranking else []
    return [*opening, *by_dataset[:MOST_DATASETS_IN_VIEW]], by_dataset[MOST_DATASETS_IN_VIEW:]


def _of_dataset(view: DatasetView) -> ListedDecision:
    dataset = view.dataset
    facts = count(dataset.rows, view.row)
    if not dataset.graded:
        facts = f"{dataset.task.capitalize()} · {facts}"
    title = Link(view.title, view.name) if len(view.study.datasets) > 1 else None
    return ListedDecision(dataset.conclusion.headline, podium.of_dataset(view), facts, title)


def render_index(studies: Sequence[Results], templates: Path | None = None) -> dict[str, str]:
    """The list of studies."""
    ordered = sorted(studies, key=lambda results: results.study.casefold())
    levels = {level(d.confidence) for results in studies for d in results.datasets.values()}
    page = Templates(templates).render(
        "index.html",
        entries=[*map(ListedStudy, ordered)],
        confidence=levels.pop() if len(levels) == 1 else "",
    )
    return {"index.html": page}


def check_templates(templates: Path | None) -> list[str]:
    """Warnings about the user's templates, or `InputError` if they cannot render a page."""
    if templates is None:
        return []
    warnings = Templates(templates).review()
    render_index([], templates)
    return warnings
