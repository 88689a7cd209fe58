"""Scores with their intervals: the leaderboard and the tables of metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import against, hooks, standing
from evalreport.report.blocks import Blocks, Grid
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import (
    Cell,
    Figure,
    Table,
    TableColumn,
    headed,
    introduced,
    wide_figure,
)
from evalreport.report.formats import score_span
from evalreport.report.scores import heading, score_cell, score_dot
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number, own_places
from evalreport.results.scores import Score
from evalreport.site.sections import variation

# How far outside the leaderboard's axis a score may lie and still be drawn, in axis lengths.
_BASELINE_REACH, _MODEL_REACH = 1.5, 5


def of_dataset(view: DatasetView) -> Blocks:
    table = all_metrics(view, view.internal)
    if table is None:
        return
    yield _leaderboard(view)
    if not view.dataset.graded:
        yield from headed("Every metric, on test rows", [table], key="every-metric-on-test-rows")
    elif len(view.dataset.metrics) > 1:
        yield from headed("Every metric", [table], key="every-metric")


def of_model(view: DatasetView, model: str) -> Blocks:
    if not view.internal.scores(model):
        return
    lead = f"{'Scores' if view.dataset.graded else 'Test scores'} come from {view.test_rows}."
    if is_trained(view, model) and not view.dataset.models[model].void:
        lead += f" {_overfitting(view, model)}"
    tables = [model_metrics(view, model, view.internal), *against.of_model(view, model)]
    yield from introduced(f"{lead} {interval_scope(view)}", tables)
    yield Grid([variation.model_folds(view, model)])


def is_trained(view: DatasetView, model: str) -> bool:
    """Whether a model has scores on training rows, which one from elsewhere lacks."""
    return any(score.train is not None for score in view.internal.scores(model).values())


def on_test_rows(view: DatasetView) -> str:
    """The suffix " on test rows", or "" for graded items, which have no training rows."""
    return "" if view.dataset.graded else " on test rows"


def _overfitting(view: DatasetView, model: str) -> str:
    dataset = view.dataset
    score, guess = dataset.primary(model), dataset.primary(BASELINE).value
    known = model != BASELINE and None not in (score.train, score.low, guess)
    info = dataset.metrics[dataset.primary_metric]
    if not known or info.ideal is not None or score.overfits(guess, info):
        return "Training scores far better than these are a sign of overfitting."
    places = view.internal.places()
    train, test = number(score.train, places), number(score.value, places)
    return (
        f"It shows no sign of overfitting: {view.metric} is {train} on training rows and {test} on "
        "test rows."
    )


def _train_cell(score: Score | None, places: int) -> Cell:
    if score is None or score.train is None:
        return Cell("not available", style="quiet")
    places = own_places(score.value, score.low, score.high, places)
    return Cell(number(score.train, places), score_span(score.train_low, score.train_high, places))


def _methods(view: DatasetView, scores: Sequence[Score | None]) -> str:
    keys = dict.fromkeys(s.method for s in scores if s and s.method and s.low is not None)
    return "; ".join(map(view.method_title, keys))


def method_notes(view: DatasetView, scores: Mapping[str, Sequence[Score | None]]) -> list[str]:
    """The note that names the methods of these scores' intervals, given by metric."""
    metrics_of: dict[str, list[str]] = {}
    for metric, column in scores.items():
        method = _methods(view, column)
        if method:
            metrics_of.setdefault(method, []).append(view.metric_title(metric))
    if len(metrics_of) == 1:
        return [f"{view.level} intervals: {next(iter(metrics_of))}."]
    parts = [f"{', '.join(titles)}: {method}." for method, titles in metrics_of.items()]
    return [" ".join([f"{view.level} intervals.", *parts])] if parts else []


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
    return Table.of(*columns, notes=method_notes(view, scores))


def model_metrics(view: DatasetView, model: str, test_set: TestSetView) -> Table:
    """One model's test and train scores, beside the baseline's."""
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
        for owner, of_owner, _ in owners:
            trained = [_train_cell(of_owner.get(metric), places[metric]) for metric in scores]
            columns.append(TableColumn(Cell(owner, "training rows"), trained))
    notes = method_notes(view, {m: [score, baseline.get(m)] for m, score in scores.items()})
    return Table.of(*columns, notes=notes)


def _in_scale(dots: Sequence[IntervalRow], baseline: int | None) -> list[IntervalRow]:
    """The dots, with `beyond` set on those so far from the leaders that they become arrows."""
    ends: list[float] = []
    for i, dot in enumerate(dots):
        spread = max(ends) - min(ends) if i >= 2 else 0
        if spread:
            reach = spread * (_BASELINE_REACH if i == baseline else _MODEL_REACH)
            if not min(ends) - reach <= dot.value <= max(ends) + reach:
                continue
        ends += [end for end in (dot.low, dot.value, dot.high) if end is not None]
    low, high = min(ends), max(ends)
    return [
        replace(dot, beyond="left" if dot.value < low else "right" if dot.value > high else "")
        for dot in dots
    ]


def _leaderboard(view: DatasetView) -> Figure | None:
    dataset, places = view.dataset, view.internal.places()
    ranks = {model: view.ranks.get(model) for model in view.ranked}
    if not ranks:
        return None
    scores, conclusion, dots = [*map(dataset.primary, ranks)], dataset.conclusion, []
    for model, score in zip(ranks, scores, strict=True):
        assert score.value is not None
        dot = score_dot(view, model, score.value, score.low, score.high, places)
        remark = standing.remark(view, model)
        dots.append(
            replace(dot, remark=remark, hollow=model in conclusion.beaten_by or not ranks[model])
        )
    baseline = list(ranks).index(view.baseline) if view.baseline in ranks else None
    dots = _in_scale(dots, baseline)
    reference = None if baseline is None or dots[baseline].beyond else dots[baseline].value
    behind = [standing.behind(view, model) or "n/a" for model in ranks]
    trained = any(is_trained(view, model) for model in dataset.models)
    table = Table.of(
        TableColumn("Model", [view.cell(model, standing.remark(view, model)) for model in ranks]),
        TableColumn("Rank", [Cell(str(rank or "")) for rank in ranks.values()]),
        TableColumn(
            view.metric if dataset.graded else "Test rows", [score_cell(s, places) for s in scores]
        ),
        TableColumn("At most behind", behind) if conclusion.behind else None,
        TableColumn("Training rows", [_train_cell(s, places) for s in scores]) if trained else None,
    )
    pooled = any(score.aggregation == "pooled" for score in scores)
    caption = f"Best first. Dots are {'pooled ' if pooled else ''}scores on {view.test_rows}"
    methods = _methods(view, scores)
    if methods:
        caption += f", and bars their {view.level} intervals ({methods})"
    caption += "." if reference is None else ". The dashed line is the baseline."
    if any(dot.beyond for dot in dots):
        caption += " An arrow points to a score that is off this scale."
    if conclusion.beaten_by:
        caption += " A hollow dot is beaten: the comparisons decide that, even where bars overlap."
    if None in ranks.values():
        caption += " A void score does not measure what it claims, so it comes last."
    chart = IntervalChart(dots, view.metric_axis, reference)
    title = view.metric + on_test_rows(view)
    return wide_figure(title, f"{caption} {interval_scope(view)}", chart, table, key=title)


def interval_scope(view: DatasetView) -> str:
    """Sentences on what the intervals describe, and what they leave out."""
    sentences = topics.gather(hooks.INTERVAL_SCOPE, view)
    if sentences:
        return " ".join(sentences)
    if view.one_split:
        return (
            "Intervals describe one fitted model on new rows like these. "
            "They leave out how much it would change if trained again."
        )
    scores = [s for model in view.dataset.models.values() for s in model.metrics.values()]
    text = (
        "Intervals describe the training procedure, not one fitted model: "
        "how well models trained this way do on new rows like these."
    )
    if any(score.aggregation == "pooled" for score in scores):
        text += " Those of pooled scores allow for the variation between fits only roughly."
    return text
