"""The section on the threshold: what each catches and costs, with net benefit and gains."""

from evalreport.report import runs
from evalreport.report.benefit import reference
from evalreport.report.blocks import Block, Blocks, Box, Details, Grid, Only, Paragraph
from evalreport.report.figures import Table, for_export, titled
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.topics.operating.section import benefit, costs, gains, points, thresholds

_GAINS = "Gains and lift, by rank"


def of_dataset(view: DatasetView) -> Blocks:
    """The models side by side, if the study scores a cost, a net benefit or a lift."""
    models, sentences = view.leaderboard, []
    costed = [*costs.sweeps_of([*view.chosen, *models], view.internal)]
    if costed:
        sentences.append(costs.advice(view, costed[0], costs.metrics(view)[0]))
    decisions = benefit.figure(view, models, view.internal)
    if decisions:
        sentences += [
            benefit.standing(view),
            reference(view, [view.internal]),
            benefit.meaning(view),
        ]
    yield Paragraph(" ".join(filter(None, sentences)), "support")
    yield from runs.of_page(view, models, "each figure is the mean over the runs.")
    charted = {metric: costs.figure(view, models, metric) for metric in costs.metrics(view)}
    yield Grid([*charted.values(), decisions])
    for metric, figure in charted.items():
        if not figure:
            yield from _titled(costs.table(view, models, view.internal, metric))
    # The gains are in view where the section has nothing else.
    yield Details(_GAINS, [Grid([gains.figure(view)])], open=not sentences)
    for test_set in view.cohorts:
        blocks = [Grid([benefit.figure(view, models, test_set)])]
        tables = [costs.table(view, models, test_set, metric) for metric in costs.metrics(view)]
        yield from _on_cohort(test_set, [*blocks, *_titled(*tables, gains.table(view, test_set))])


def of_model(view: DatasetView, model: str) -> Blocks:
    sweep = view.internal.curves(model).thresholds
    every = points.points_of(view, model, view.internal)
    if not sweep or len(every) < 2:
        return
    if view.dataset.models[model].void:
        sentences = ["Its score is void, and these counts come from the same predictions."]
    else:
        sentences = [thresholds.trade_off(view, model, every)]
    decisions = benefit.figure(view, [model], view.internal)
    if decisions:
        sentences += [benefit.meaning(view)]
    yield Paragraph(" ".join(filter(None, sentences)), "support")
    yield from runs.of_card(view, model, "These are means of its {count} runs, in whole rows.")
    recalls = Box("half", titled(thresholds.by_recall(view, sweep, every)))
    yield Grid([thresholds.figure(view, model, sweep, every), recalls, decisions])
    tables = [costs.table(view, [model], view.internal, metric) for metric in sweep.costs]
    yield Only("markdown", [*_titled(*tables, decisions.table if decisions else None)])
    deciles = gains.deciles_table(view, model, view.internal)
    yield Details(_GAINS, _titled(deciles))
    for test_set in view.cohorts:
        tables = [costs.table(view, [model], test_set, metric) for metric in sweep.costs]
        tables += [
            benefit.table(view, [model], test_set),
            gains.deciles_table(view, model, test_set),
        ]
        yield from _on_cohort(test_set, _titled(*tables))


def _titled(*tables: Table | None) -> list[Block | None]:
    return [block for table in tables if table for block in titled(table)]


def _on_cohort(test_set: TestSetView, blocks: Blocks) -> Blocks:
    summary = f"The same on other rows: {test_set.title}"
    yield Details(summary, for_export(blocks, group=test_set.title, key=summary))


PARTS = [
    DatasetSection(
        "operating",
        "Threshold",
        of_dataset,
        after="external",
        question="Which rows should be flagged?",
    ),
    CardSection(
        "operating",
        "Threshold",
        of_model,
        after="mistakes",
        question="What would catching more cost?",
    ),
]
