"""Renders results as the text of each page, by its path in the site."""

from collections.abc import Callable, Iterable, Mapping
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
from evalreport.site.interactive import PageCharts
from evalreport.site.links import Links
from evalreport.site.markdown_card import render_card
from evalreport.site.sections import method, overview, ranking
from evalreport.site.templating import Templates

Draw = Callable[[Iterable[Chart]], Mapping[Chart, Drawing]]
# Every page ends with this, once, however many cards it holds.
_PROVENANCE = Section("provenance", "Provenance", method.provenance)
# In the single-file report, a dataset with more than MOST_WHOLE_CARDS cards has charts only on its
# best CHARTED_CARDS and its recommended models.
MOST_WHOLE_CARDS, CHARTED_CARDS = 16, 5


class CardPage:
    """A model's card on one dataset."""

    def __init__(self, view: DatasetView, model: str) -> None:
        self.view, self.model, self.anchor = view, model, f"{view.name}.card.{model}"
        sections = outline.card_of(view, model)
        self.sections = [section.fill(f"{self.anchor}.", view, model) for section in sections]
        self.has_charts = any(charts_in(chain(*(section.html for section in self.sections))))

    def without_charts(self) -> list[FilledSection]:
        return [section.without_charts() for section in self.sections]


class Chapter:
    """A dataset's results, and its models' cards."""

    def __init__(self, view: DatasetView) -> None:
        self.view = view
        self.sections = [section.fill(f"{view.name}.", view) for section in outline.DATASET]
        self.cards = [CardPage(view, model) for model in view.leaderboard]
        later = self.cards[CHARTED_CARDS:] if len(self.cards) > MOST_WHOLE_CARDS else []
        recommended = view.dataset.conclusion.recommended[:CHARTED_CARDS]
        self.brief = [card for card in later if card.model not in recommended]


def render_study(results: Results, draw: Draw, templates: Path | None = None) -> dict[str, str]:
    """By path: a study's HTML pages, its cards' Markdown, and the single-file report."""
    render, views = Templates(templates).render, dataset_views(results)
    gates = list(visible(overview.alerts(views), "html"))
    ranks = list(visible(ranking.of_study(results, views), "html"))
    over_datasets = overview.sections(results, views)
    chapters = [Chapter(view) for view in views]
    cards = [card for chapter in chapters for card in chapter.cards]
    filled = chain(*(c.sections for c in chapters), *(card.sections for card in cards))
    drawings = draw(charts_in(chain(ranks, *(section.html for section in filled))))

    def page(template: str, folder: str | None, **context: object) -> str:
        context |= {"results": results, "chapters": chapters, "gates": gates, "ranking": ranks}
        context |= {"overview": over_datasets}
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
