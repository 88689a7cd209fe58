"""The section on operating points. Each figure needs a lift, net-benefit or cost metric."""

from collections.abc import Sequence

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Box, Grid
from evalreport.report.figures import folded, titled
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.topics.operating.section import curves, thresholds


def of_dataset(view: DatasetView) -> Blocks:
    return _section(view, view.leaderboard)


def of_model(view: DatasetView, model: str) -> Blocks:
    return _section(view, [model])


def _section(view: DatasetView, models: Sequence[str]) -> Blocks:
    yield from _on_test_set(view, models, view.internal)
    for test_set in view.cohorts:
        summary = f"The same on other rows: {test_set.title}"
        key = f"the-same-on-other-rows-{test_set.title}"
        yield folded(summary, _on_test_set(view, models, test_set), key=key)


def _on_test_set(view: DatasetView, names: Sequence[str], test_set: TestSetView) -> Blocks:
    models = {model: test_set.curves(model) for model in names}
    figures = [*curves.gains_figures(view, models, test_set)]
    figures += curves.decision_figure(view, models, test_set)
    for metric, info in view.dataset.metrics.items():
        if info.builtin == "cost":
            figures += curves.cost_figure(view, models, test_set, metric)
    yield Grid(figures)
    first, *others = models.values()
    if first.gains and not others:
        yield Box("full", titled(curves.deciles_table(view, first, first.gains)))


def beside_curves(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    """The threshold chart, only on the internal test set: cohorts must not be used for tuning."""
    if test_set.is_internal:
        yield thresholds.figure(view, model)


PARTS = [
    DatasetSection("operating", "Where to operate", of_dataset, after="curves"),
    CardSection("operating", "Where to operate", of_model, after="curves"),
    hooks.CURVES_OF_MODEL.answered_by(beside_curves),
]
