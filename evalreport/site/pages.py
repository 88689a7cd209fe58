"""Renders results as the text of each page, by its path in the site."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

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
from evalreport.site.sections import method, overview, ranking, suite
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

    @cached_property
    def sections(self) -> list[FilledSection]:
        sections = outline.card_of(self.view, self.model)
        return [section.fill(f"{self.anchor}.", self.view, self.model) for section in sections]

    @property
    def has_charts(self) -> bool:
        return any(charts_in(chain(*(section.html for section in self.sections))))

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


class StudyPages:
    """A study's HTML pages, which can be rendered one at a time or all together."""

    def __init__(self, results: Results, templates: Path | None = None) -> None:
        self._results, self._templates = results, Templates(templates)
        views = self._views = dataset_views(results)
        self._suite = list(visible(suite.of_study(results, views), "html"))
        self._ranks = list(visible(ranking.of_study(results, views), "html"))
        self._overview = overview.sections(results, views)
        self._chapters = [Chapter(view) for view in views]
        self._cards = [card for chapter in self._chapters for card in chapter.cards]
        self._context = {
            "results": results,
            "chapters": self._chapters,
            "gates": list(visible(overview.alerts(views), "html")),
            "suite": self._suite,
            "ranking": self._ranks,
            "overview": self._overview,
        }
        self._pages = {f"{results.study}/{path}": page for path, page in self._plan()}

    def __contains__(self, path: str) -> bool:
        return path in self._pages

    def one(self, path: str, draw: Draw) -> str:
        """The HTML page at this path in the site. Only its own charts are drawn."""
        # The templates decide which charts a page shows, so a trial without any finds them.
        self._pages[path](trial := PageCharts({}))
        return self._pages[path](PageCharts(draw(trial.missing)))

    def whole(self, draw: Draw) -> dict[str, str]:
        """By path in the site: every HTML page, and each card's Markdown."""
        parts: list[Chapter | CardPage] = [*self._chapters, *self._cards]
        filled = chain(self._overview, *(part.sections for part in parts))
        blocks = chain(self._suite, self._ranks, *(section.html for section in filled))
        drawings = draw(charts_in(blocks))
        texts = {path: page(PageCharts(drawings)) for path, page in self._pages.items()}
        for card in self._cards:
            sections = [*card.sections, _PROVENANCE.fill("", self._results, [card.view])]
            path = f"{self._results.study}/{card.view.name}/{card.model}.md"
            texts[path] = render_card(card.view, card.model, sections)
        return texts

    def _plan(self) -> Iterator[tuple[str, Callable[[PageCharts], str]]]:
        """Each page's path in the study's folder, and the function that renders it."""
        yield "index.html", partial(self._render, "study.html", "", self._views)
        yield "report.html", partial(self._render, "report.html", None, self._views)
        if len(self._chapters) > 1:
            for chapter in self._chapters:
                page = partial(self._render, "dataset.html", "../", [chapter.view], chapter=chapter)
                yield f"{chapter.view.name}/index.html", page
        cards = self._cards
        for card, before, after in zip(cards, [None, *cards], [*cards[1:], None], strict=False):
            context: dict[str, Any] = {"card": card, "before": before, "after": after}
            page = partial(self._render, "card.html", "../", [card.view], **context)
            yield f"{card.view.name}/{card.model}.html", page

    def _render(
        self,
        template: str,
        folder: str | None,
        views: Sequence[DatasetView],
        drawn: PageCharts,
        **context: object,
    ) -> str:
        provenance = _PROVENANCE.fill("", self._results, views)
        links = Links(folder, len(self._views) > 1)
        return self._templates.render(
            template, links=links, drawn=drawn, provenance=provenance, **self._context, **context
        )


def render_study(results: Results, draw: Draw, templates: Path | None = None) -> dict[str, str]:
    """By path: a study's HTML pages, its cards' Markdown, and the single-file report."""
    return StudyPages(results, templates).whole(draw)
