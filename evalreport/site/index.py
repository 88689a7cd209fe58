"""The site's first page: the list of studies."""

from collections.abc import Sequence
from pathlib import Path

from evalreport.report.blocks import visible
from evalreport.report.view import dataset_views
from evalreport.results import Results
from evalreport.site.links import Links
from evalreport.site.sections import brief
from evalreport.site.templating import Templates


def render_index(studies: Sequence[Results], templates: Path | None = None) -> dict[str, str]:
    """The list of studies."""
    ordered = sorted(studies, key=lambda results: results.study.casefold())
    entries = []
    for results in ordered:
        views = dataset_views(results)
        problems = list(visible(brief.in_brief(views), "html"))
        entries.append((results, views, Links(f"{results.study}/", len(views) > 1), problems))
    return {"index.html": Templates(templates).render("index.html", entries=entries)}


def check_templates(templates: Path | None) -> list[str]:
    """Warnings about the user's templates, or `InputError` if they cannot render a page."""
    if templates is None:
        return []
    warnings = Templates(templates).review()
    render_index([], templates)
    return warnings
