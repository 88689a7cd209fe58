"""Results -> the text of each page, by its path in the site."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalreport.report import text
from evalreport.report.drawing import Drawer
from evalreport.report.figures.ranking import ranking_view
from evalreport.report.figures.subject import subjects
from evalreport.report.views import charts_in, dataset_view
from evalreport.results import Results, rounding

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


@dataclass(frozen=True)
class Links:
    """Addresses as one page sees them. `folder` leads to the study's; None means one file."""

    folder: str | None

    def study(self, anchor: str = "") -> str:
        if self.folder is None:
            return f"#{anchor or 'top'}"
        return f"{self.folder}index.html" + (f"#{anchor}" if anchor else "")

    def card(self, dataset: str, model: str) -> str:
        if self.folder is None:
            return f"#{dataset}.card.{model}"
        return f"{self.folder}{dataset}/{model}.html"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        markdown=text.markdown,
        counted=text.count,
        duration=text.duration,
        parameter=text.parameter,
        parameters=text.parameters,
        number=rounding.number,
    )
    return environment


def _render(template: str, **context: object) -> str:
    return text.printable(_environment().get_template(template).render(context))


def render_study(results: Results, draw: Drawer) -> dict[str, str]:
    """The study page, a card for each model on each dataset, and all of them as one file."""
    views = [dataset_view(subject) for subject in subjects(results)]
    ranking = ranking_view(results.ranking, [view.subject for view in views])
    drawn = {chart: Markup(svg) for chart, svg in draw(charts_in([ranking, views])).items()}
    shared = {"results": results, "views": views, "ranking": ranking, "drawn": drawn}
    study = results.study
    pages = {f"{study}/index.html": _render("study.html", links=Links(""), **shared)}
    for view in views:
        for card in view.cards:
            page = _render("card.html", links=Links("../"), view=view, card=card, **shared)
            pages[f"{study}/{view.subject.name}/{card.name}.html"] = page
    pages[f"{study}/report.html"] = _render("report.html", links=Links(None), **shared)
    return pages


def render_index(studies: Sequence[Results]) -> dict[str, str]:
    """The list of studies. Every page carries its own stylesheet, so there are no assets."""
    ordered = sorted(studies, key=lambda results: results.study.casefold())
    entries = [(results, subjects(results), Links(f"{results.study}/")) for results in ordered]
    return {"index.html": _render("index.html", entries=entries)}
