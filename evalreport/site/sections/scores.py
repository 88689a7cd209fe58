"""The tables of scores: every model on every metric, and one model's on its card."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from evalreport.report import against
from evalreport.report.benefit import reference
from evalreport.report.blocks import Blocks, Details
from evalreport.report.figures import (
    Cell,
    Fold,
    Table,
    TableColumn,
    folded,
    for_export,
    headed,
    introduced,
)
from evalreport.report.prose import listed
from evalreport.report.scores import definition, heading, is_trained, score_cell, train_cell
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.rounding import number, places_apart
from evalreport.results.scores import Score, is_tied
from evalreport.results.wording import count

_MODELS_IN_VIEW = 8


def of_dataset(view: DatasetView) -> Blocks:
    table = all_metrics(view, view.internal)
    if table is None or (view.dataset.graded and len(view.dataset.metrics) == 1):
        return
    title = "Every metric" if view.dataset.graded else "Every metric, on test rows"
    table = _with_definitions(view, table, view.dataset.metrics)
    if len(view.dataset.metrics) == 1:
        # The leaderboard has shown these numbers.
        yield Details("The scores as a table", for_export([table], group=title))
    else:
        yield from headed(title, [table], key=title)


def of_model(view: DatasetView, model: str) -> Blocks:
    scores = view.internal.scores(model)
    if not scores:
        return
    lead = f"{'Scores' if view.dataset.graded else 'Test scores'} come from {view.test_rows}."
    table = _with_definitions(view, model_metrics(view, model, view.internal), scores)
    tables = [table, *against.of_model(view, model)]
    yield from introduced(f"{lead} {_training_gap(view, model)}".strip(), tables)


def of_baseline(view: DatasetView, model: str) -> Blocks:
    if view.internal.scores(model):
        yield folded("Its score on every metric", [model_metrics(view, model, view.internal)])


def _with_definitions(view: DatasetView, table: Table, metrics: Iterable[str]) -> Table:
    """The table with a note on what its metrics are. The top of a page has the primary one."""
    others = (metric for metric in metrics if metric != view.dataset.primary_metric)
    note = " ".join(filter(None, (definition(view, metric) for metric in others)))
    return replace(table, notes=[note, *table.notes]) if note else table


def _training_gap(view: DatasetView, model: str) -> str:
    """A sentence on whether a model does better on the rows that it learnt from, or ""."""
    dataset = view.dataset
    score, info = dataset.primary(model), dataset.metrics[dataset.primary_metric]
    if dataset.models[model].void or score.train is None or score.value is None:
        return ""
    # A score that is best at an ideal, such as a slope of 1, is at it on training rows by design.
    if score.low is None or score.high is None or info.ideal is not None:
        return ""
    best = score.high if info.higher_is_better else score.low
    if info.oriented(score.train) <= info.oriented(best) or is_tied(score.train, best):
        return f"Its {info.spoken} on training rows is not clearly better than on test rows."
    places = places_apart(score.train, score.value, view.primary_places(model))
    train, test = number(score.train, places), number(score.value, places)
    return (
        f"It fits its training rows better than new ones: {info.spoken} {train} against {test}. "
        "Expect the test score."
    )


def table_notes(
    view: DatasetView,
    scores: Mapping[str, Sequence[Score | None]],
    test_sets: Iterable[TestSetView],
) -> list[str]:
    """The notes under a table of these scores, which are given by metric."""
    return [*filter(None, [reference(view, test_sets)]), *_on_ranges(view, scores)]


def _on_ranges(view: DatasetView, scores: Mapping[str, Sequence[Score | None]]) -> list[str]:
    """The note on what the ranges under these scores are."""
    ranged = {
        metric: [score.method for score in column if score and score.low is not None]
        for metric, column in scores.items()
    }
    kinds = {metric: view.intervals(*methods) for metric, methods in ranged.items() if methods}
    if len(set(kinds.values())) < 2:
        return [f"Ranges are {kind}." for kind in set(kinds.values())]
    rough = (view.metric_title(m) for m, kind in kinds.items() if kind != view.intervals())
    return [f"Ranges are {view.intervals()}, approximate for {listed(rough)}."]


def all_metrics(view: DatasetView, test_set: TestSetView) -> Table | None:
    """Every model on every metric, in the leaderboard's order."""
    models = [model for model in view.leaderboard if test_set.scores(model)]
    if not models:
        return None
    scores = {m: [test_set.scores(model).get(m) for model in models] for m in view.dataset.metrics}
    columns = [TableColumn("Model", map(view.cell, models))]
    for metric, column in scores.items():
        places = test_set.places(metric)
        style = "strong" if metric == view.dataset.primary_metric else ""
        columns.append(
            TableColumn(heading(view, metric), [score_cell(s, places, style) for s in column])
        )
    later = len(models) - _MODELS_IN_VIEW
    fold = Fold(_MODELS_IN_VIEW, count(later, "more model")) if later > 2 else None
    return Table.of(*columns, notes=table_notes(view, scores, [test_set]), fold=fold)


def model_metrics(view: DatasetView, model: str, test_set: TestSetView) -> Table:
    """One model's test and training scores, beside the baseline's test scores."""
    scores = test_set.scores(model)
    baseline = {} if model == view.baseline else test_set.scores(view.baseline)
    places = {metric: test_set.places(metric) for metric in scores}
    owners = [("This model", scores, "strong")]
    if baseline:
        owners.append((view.baseline_word, baseline, ""))
    side = "final test rows" if test_set.is_final else f"{view.test_row}s"
    columns = [TableColumn("Metric", [heading(view, metric) for metric in scores])]
    for owner, of_owner, style in owners:
        tested = [score_cell(of_owner.get(metric), places[metric], style) for metric in scores]
        columns.append(TableColumn(Cell(owner, side), tested))
    if test_set.is_internal and is_trained(view, model):
        trained = [train_cell(score, places[metric]) for metric, score in scores.items()]
        columns.append(TableColumn(Cell("This model", "training rows"), trained))
    shown = {metric: [score, baseline.get(metric)] for metric, score in scores.items()}
    return Table.of(*columns, notes=table_notes(view, shown, [test_set]))
