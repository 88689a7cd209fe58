"""The files that come with a paper's tables: its methods, its claim and its diagram."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.report import gfm, tex
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.site.methods.paragraph import methods
from evalreport.site.paper.claim import claim, diagram_caption
from evalreport.site.paper.tex_diagram import tex_diagram
from evalreport.site.sections.ranking import rank_chart
from evalreport.site.sections.score_table import score_table

_CLAIM, _DIAGRAM = "study_claim", "study_diagram"


def texts(study: Results, views: Sequence[DatasetView], *, in_tex: bool) -> dict[str, str]:
    """The files by name, in TeX or else in Markdown. Only a whole study of datasets has a claim."""
    described = methods(study, views)
    files = {"methods.tex": described.tex()} if in_tex else {"methods.md": described.markdown()}
    if not len(views) == len(study.datasets) > 1:
        return files
    paragraphs = claim(score_table(study, views))
    if not in_tex:
        return files | {f"{_CLAIM}.md": gfm.document(["# Results", *map(gfm.escape, paragraphs)])}
    files[f"{_CLAIM}.tex"] = tex.paragraphs(paragraphs)
    if study.ranking and study.ranking.models:
        chart, title = rank_chart(study.ranking, views[0]), "Critical-difference diagram"
        caption = f"{title}. {diagram_caption(study.ranking)}"
        files[f"{_DIAGRAM}.tex"] = tex_diagram(replace(chart, wide=True), _DIAGRAM, title, caption)
    return files
