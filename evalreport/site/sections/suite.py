"""The answer over all of a study's datasets, which opens its page."""

from collections.abc import Sequence

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import (
    Authored,
    Blocks,
    Box,
    Bullets,
    Callout,
    Callouts,
    Details,
    Paragraph,
)
from evalreport.report.figures import Cell, Table, TableColumn
from evalreport.report.scores import definition
from evalreport.report.view import DatasetView, SuiteView, suite_view
from evalreport.results import Results
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined, percent
from evalreport.site.sections import comparisons, conclusion, findings, leaderboard, summary

_MOST_ROWS_ABOVE = 16


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """The suite's decision and leaderboard, and then what is seldom needed, folded."""
    view = suite_view(study)
    if view is None:
        return
    yield from conclusion.decision(view)
    words = [Paragraph(view.dataset.conclusion.support, "support"), Paragraph(_key(view), "key")]
    chart = leaderboard.figure(view)
    yield from [*words, chart] if len(view.ranked) > _MOST_ROWS_ABOVE else [chart, *words]
    yield from topics.gather(hooks.UNDER_SUITE, view)
    passed = (gate for gate in findings.gates_of(view) if gate.passed)
    yield Callouts([Callout("Gate passed", study.gate_text(g), "passed") for g in passed])
    yield from summary.of_study(study, views)
    tested = [*comparisons.of_dataset(view)] if view.suite.method else []
    folds = [
        Details("Is the gap real? Every pair on the suite", tested),
        _costs(view),
        _left_out(view),
        Details("How the suite is scored", [*_method(view)]),
    ]
    yield from (Box("folded", folds), Authored(study.description, "about"))


def _key(view: SuiteView) -> str:
    """What the score is, what its intervals are for, and which datasets count together."""
    suite = view.suite
    sentences = [
        definition(view, suite.name, with_direction=True),
        f"The datasets count {suite.weighting}.",
    ]
    for group in suite.shared[:2] if suite.method else ():
        titles = joined([view.study.datasets[name].title for name in group], "datasets")
        sentences.append(f"{titles} hold the same {view.row}s, which the intervals allow for.")
    if len(suite.shared) > 2 and suite.method:
        sentences.append(f"So do {count(len(suite.shared) - 2, 'more group')} of datasets.")
    if suite.method:
        sentences.append(f"Brackets hold a {view.level} interval, for these datasets alone.")
    return " ".join(sentences)


def _costs(view: SuiteView) -> Details | None:
    metric, models = view.suite.cost_metric, view.suite.models
    costs = {name: cost for name in view.ranked if (cost := models[name].cost) is not None}
    if metric is None or not costs:
        return None
    places = decimals(min(filter(None, map(abs, costs.values())), default=1))
    table = Table.of(
        TableColumn("Model", map(view.cell, costs)),
        TableColumn(view.metric, [Cell(view.primary_text(name)) for name in costs]),
        TableColumn(view.metric_title(metric), [number(cost, places) for cost in costs.values()]),
        notes=["Costs are means over the datasets, with the weights of the scores."],
        key="costs",
        title="Quality and cost",
    )
    return Details("Quality and cost", [table])


def _left_out(view: SuiteView) -> Details:
    """Every model with no suite score, unless the decision has said all that there is to say."""
    absent = [model for model in view.suite.models.values() if model.value is None]
    if len(absent) == 1 and absent[0].lacks:
        absent = []
    lines = [f"{model.title}: {model.reason}" for model in absent]
    return Details(f"{count(len(lines), 'model')} with no suite score", [Bullets(lines)])


def _method(view: SuiteView) -> Blocks:
    suite, datasets = view.suite, view.study.datasets
    if suite.method:
        yield Paragraph(suite.method.description)
    if omitted := [
        dataset.title for name, dataset in datasets.items() if name not in suite.weights
    ]:
        yield Paragraph(f"The study gives no weight to {joined(omitted, 'datasets', 'or')}.")
    if len(set(suite.weights.values())) > 1:
        yield Table.of(
            TableColumn("Dataset", [datasets[name].title for name in suite.weights]),
            TableColumn("Weight", map(percent, suite.weights.values())),
            key="weights",
            title="Weights",
        )
