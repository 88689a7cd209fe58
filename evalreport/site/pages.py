"""Renders results as the text of each page, by its path in the site."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from evalreport.report.blocks import visible
from evalreport.report.charts.drawing import Drawing
from evalreport.report.charts.kinds import Chart
from evalreport.report.figures import charts_in
from evalreport.report.section import FilledSection, Section
from evalreport.report.view import DatasetView, dataset_views
from evalreport.results import Results
from evalreport.site import outline
from evalreport.site.interactive import BUNDLE, PageCharts
from evalreport.site.markdown_card import render_card
from evalreport.site.sections import findings, method, ranking
from evalreport.site.templating import Templates

Draw = Callable[[Iterable[Chart]], Mapping[Chart, Drawing]]
# Every page ends with this, once, however many cards it holds.
_PROVENANCE = Section("provenance", "Provenance", method.provenance)
# In the single-file report, a dataset with more than MOST_WHOLE_CARDS cards has charts only on its
# best CHARTED_CARDS and its recommended models.
MOST_WHOLE_CARDS, CHARTED_CARDS = 16, 5


@dataclass(frozen=True)
class Links:
    """Builds one page's relative URLs.

    `folder` is the path from the page to the study's folder, or None in the single-file report.
    """

    folder: str | None
    # Whether each dataset has a page of its own.
    apart: bool = False

    @property
    def root(self) -> str | None:
        return None if self.folder is None else f"{self.folder}../"

    @property
    def bundle(self) -> str:
        return f"{self.root}{BUNDLE}"

    def study(self, anchor: str = "") -> str:
        if not self.folder:
            return f"#{anchor or 'top'}"
        return f"{self.folder}index.html" + (f"#{anchor}" if anchor else "")

    def dataset(self, name: str) -> str:
        if self.apart and self.folder is not None:
            return f"{self.folder}{name}/index.html"
        return self.study(f"{name}.conclusion")

    def card(self, dataset: str, model: str) -> str:
        if self.folder is None:
            return f"#{dataset}.card.{model}"
        return f"{self.folder}{dataset}/{model}.html"


class CardPage:
    """A model's card on one dataset."""

    def __init__(self, view: DatasetView, model: str) -> None:
        self.view, self.model, self.anchor = view, model, f"{view.name}.card.{model}"
        self.sections = [section.fill(f"{self.anchor}.", view, model) for section in outline.CARD]
        self.has_charts = any(charts_in(chain(*(section.html for section in self.sections))))

    def without_charts(self) -> list[FilledSection]:
        return [section.without_charts() for section in self.sections]


class Chapter:
    """A dataset's results, and its models' cards."""

    def __init__(self, view: DatasetView) -> None:
        self.view, self.alerts = view, list(visible(findings.alerts([view]), "html"))
        self.sections = [section.fill(f"{view.name}.", view) for section in outline.DATASET]
        self.cards = [CardPage(view, model) for model in view.leaderboard]
        later = self.cards[CHARTED_CARDS:] if len(self.cards) > MOST_WHOLE_CARDS else []
        recommended = view.dataset.conclusion.recommended[:CHARTED_CARDS]
        self.brief = [card for card in later if card.model not in recommended]


def render_study(results: Results, draw: Draw, templates: Path | None = None) -> dict[str, str]:
    """By path: a study's HTML pages, its cards' Markdown, and the single-file report."""
    render, views = Templates(templates).render, dataset_views(results)
    gates = list(visible(findings.alerts(views), "html"))
    ranks = list(visible(ranking.of_study(results, views), "html"))
    chapters = [Chapter(view) for view in views]
    cards = [card for chapter in chapters for card in chapter.cards]
    filled = chain(*(c.sections for c in chapters), *(card.sections for card in cards))
    drawings = draw(charts_in(chain(ranks, *(section.html for section in filled))))

    def page(template: str, folder: str | None, **context: object) -> str:
        context |= {"results": results, "chapters": chapters, "gates": gates, "ranking": ranks}
        context |= {
            "columns": ranking.views_by_model(results, views),
            "score_parts": ranking.score_parts,
        }
        links = Links(folder, len(views) > 1)
        return render(template, links=links, drawn=PageCharts(drawings), **context)

    provenance = _PROVENANCE.fill("", results, views)
    pages = {"index.html": page("study.html", "", provenance=provenance)}
    pages["report.html"] = page("report.html", None, provenance=provenance)
    if len(chapters) > 1:
        for chapter in chapters:
            provenance = _PROVENANCE.fill("", results, [chapter.view])
            path = f"{chapter.view.name}/index.html"
            pages[path] = page("dataset.html", "../", chapter=chapter, provenance=provenance)
    for card, before, after in zip(cards, [None, *cards], [*cards[1:], None], strict=False):
        path = f"{card.view.name}/{card.model}"
        provenance = _PROVENANCE.fill("", results, [card.view])
        context = {"card": card, "before": before, "after": after, "provenance": provenance}
        pages[f"{path}.html"] = page("card.html", "../", **context)
        pages[f"{path}.md"] = render_card(card.view, card.model, [*card.sections, provenance])
    return {f"{results.study}/{path}": text for path, text in pages.items()}


def render_index(studies: Sequence[Results], templates: Path | None = None) -> dict[str, str]:
    """The list of studies."""
    ordered = sorted(studies, key=lambda results: results.study.casefold())
    entries = []
    for results in ordered:
        views = dataset_views(results)
        problems = list(visible(findings.in_brief(views), "html"))
        entries.append((results, views, Links(f"{results.study}/", len(views) > 1), problems))
    return {"index.html": Templates(templates).render("index.html", entries=entries)}


def check_templates(templates: Path | None) -> list[str]:
    """Warnings about the user's templates, or `InputError` if they cannot render a page."""
    if templates is None:
        return []
    warnings = Templates(templates).review()
    render_index([], templates)
    return warnings
