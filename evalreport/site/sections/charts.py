"""The section of a study's own charts, each with the numbers that it draws."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Callout, Callouts
from evalreport.report.charts.own import SpecChart, themed
from evalreport.report.charts.vega import Spec
from evalreport.report.figures import Figure
from evalreport.report.view import PALETTE_SIZE, DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.charts import views_of
from evalreport.results.wording import joined
from evalreport.site.chart_table import table_of
from evalreport.site.palette import with_variables

KEY, TITLE = "charts", "Charts"
QUESTION = "What else does the study's author show?"


def of_dataset(view: DatasetView) -> Blocks:
    """The charts, unless the study has several datasets and so shows them on its own page."""
    return of_study(view.study, [view]) if len(view.study.datasets) == 1 else []


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    for name, chart in study.charts.items():
        if chart.spec is None:
            text = f"“{chart.title}” is missing, since {chart.error}"
            yield Callouts([Callout("Chart failed", text, "failure")])
        else:
            caption = f"{chart.caption} {_void_note(chart.spec, views)}".strip()
            picture = _in_theme(chart.spec, views)
            yield Figure(chart.title, caption, picture, table_of(chart.spec), key=name)


def _void_note(spec: Spec, views: Sequence[DatasetView]) -> str:
    """A sentence on the void models that a chart names, or "" if it names none."""
    cells = (cell for _, rows, _ in views_of(spec) for row in rows for cell in row.values())
    named = {cell for cell in cells if isinstance(cell, str)}
    void = [
        view.plain_label(name) + (f" on {view.title}" if len(views) > 1 else "")
        for view in views
        for name, model in view.dataset.models.items()
        if model.void and named & {name, view.plain_label(name)}
    ]
    return f"The scores of {joined(void, 'models')} are void." if void else ""


def _in_theme(spec: Spec, views: Sequence[DatasetView]) -> SpecChart:
    """A chart in the pages' theme. Categories that are not models take the colours left over."""
    taken = len(views[0].colours.keys() - {BASELINE})
    others = [f"var(--m{(taken + i) % PALETTE_SIZE})" for i in range(PALETTE_SIZE)]
    return themed(with_variables(spec), model_colours(views), others)


def model_colours(views: Sequence[DatasetView]) -> dict[str, str]:
    """Each model's colour, by its name and by its title, in the leaderboard's order."""
    models = [(view, model) for view in views for model in view.leaderboard]
    by_title = {
        label: view.colours[model]
        for view, model in models
        for label in (view.plain_label(model), view.label(model))
    }
    return by_title | {model: view.colours[model] for view, model in models}
