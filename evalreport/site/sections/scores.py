"""Scores with their intervals: the leaderboard and the tables of metrics."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import against, hooks, standing
from evalreport.report.blocks import Blocks, Grid, Paragraph, Subheading
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import Cell, Figure, Footnotes, Table, wide_figure
from evalreport.report.score_tables import heading, score_cell
from evalreport.report.view import DatasetView, score_span
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number, own_places
from evalreport.results.scores import Score
from evalreport.site.sections import variation

# How far the leaderboard's axis stretches for one more score, in lengths of the axis so far.
_BASELINE_REACH, _MODEL_REACH = 1.5, 5


def of_dataset(view: DatasetView) -> Blocks:
    if table := all_metrics(view):
        yield _leaderboard(view)
        if len(view.dataset.metrics) > 1 or not view.dataset.graded:
            yield Subheading("Every metric" + (view.on_test_rows and f",{view.on_test_rows}"))
            yield table


def of_model(view: DatasetView, model: str) -> Blocks:
    if not view.scores(model):
        return
    lead = f"{'Scores' if view.dataset.graded else 'Test scores'} come from {view.test_rows}."
    if view.trained(model) and not view.dataset.models[model].void:
        lead += f" {_overfitting(view, model)}"
    yield Paragraph(f"{lead} {interval_scope(view)}", "lead")
    yield model_metrics(view, model)
    yield from against.of_model(view, model)
    yield Grid([variation.model_folds(view, model)])


def _overfitting(view: DatasetView, model: str) -> str:
    dataset = view.dataset
    score, guess = dataset.primary(model), dataset.primary(BASELINE).value
    known = model != BASELINE and None not in (score.train, score.low, guess)
    info = dataset.metrics[dataset.primary_metric]
    if not known or info.ideal is not None or score.overfits(guess, info):
        return "Training scores far better than these are a sign of overfitting."
    train, test = (
        number(each, view.places(dataset.primary_metric)) for each in (score.train, score.value)
    )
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


def method_notes(view: DatasetView, scores: dict[str, list[Score | None]]) -> list[str]:
    metrics_of: dict[str, list[str]] = {}
    for metric, column in scores.items():
        if method := _methods(view, column):
            metrics_of.setdefault(method, []).append(view.metric_title(metric))
    if len(metrics_of) == 1:
        return [f"{view.level} intervals: {next(iter(metrics_of))}."]
    parts = [f"{', '.join(titles)}: {method}." for method, titles in metrics_of.items()]
    return [" ".join([f"{view.level} intervals.", *parts])] if parts else []


def all_metrics(view: DatasetView, cohort: str = "") -> Table | None:
    """Every model on every metric, in the leaderboard's order."""
    dataset, notes = view.dataset, Footnotes()
    models = [model for model in dataset.leaderboard() if view.scores(model, cohort)]
    if not models:
        return None
    columns = {
        metric: [view.scores(model, cohort).get(metric) for model in models]
        for metric in dataset.metrics
    }
    places = {metric: view.places(metric, cohort) for metric in columns}
    styles = {dataset.primary_metric: "strong"}
    rows = [
        [view.cell(model)]
        + [score_cell(columns[m][i], places[m], notes, styles.get(m, "")) for m in columns]
        for i, model in enumerate(models)
    ]
    heads = [Cell("Model"), *(heading(view, metric) for metric in columns)]
    return Table(heads, rows, notes=notes.lines() + method_notes(view, columns))


def model_metrics(view: DatasetView, model: str, cohort: str = "") -> Table:
    """One model's test and train scores, beside the baseline's."""
    scores, notes = view.scores(model, cohort), Footnotes()
    baseline = {} if model == view.baseline else view.scores(view.baseline, cohort)
    trained = not cohort and view.trained(model)
    rows = []
    for metric, score in scores.items():
        places = view.places(metric, cohort)
        row = [heading(view, metric), score_cell(score, places, notes, "strong")]
        row += [score_cell(baseline.get(metric), places, notes)] if baseline else []
        if trained:
            row.append(_train_cell(score, places))
            row += [_train_cell(baseline.get(metric), places)] if baseline else []
        rows.append(row)
    owners = ["This model", view.baseline_word] if baseline else ["This model"]
    sides = ["final test rows" if cohort else f"{view.test_row}s"]
    if trained:
        sides.append("training rows")
    heads = [Cell("Metric"), *(Cell(owner, side) for side in sides for owner in owners)]
    methods = method_notes(view, {m: [score, baseline.get(m)] for m, score in scores.items()})
    return Table(heads, rows, notes=notes.lines() + methods)


def _in_scale(dots: Sequence[IntervalRow], baseline: int | None) -> list[IntervalRow]:
    """The ranked dots, with those marked that would squash the leaders if the axis reached them."""
    ends: list[float] = []
    for at, dot in enumerate(dots):
        if at >= 2 and (spread := max(ends) - min(ends)):
            reach = spread * (_BASELINE_REACH if at == baseline else _MODEL_REACH)
            if not min(ends) - reach <= dot.value <= max(ends) + reach:
                continue
        ends += [end for end in (dot.low, dot.value, dot.high) if end is not None]
    low, high = min(ends), max(ends)
    return [
        replace(dot, beyond="left" if dot.value < low else "right" if dot.value > high else "")
        for dot in dots
    ]


def _leaderboard(view: DatasetView) -> Figure | None:
    dataset, notes = view.dataset, Footnotes()
    places = view.places(dataset.primary_metric)
    if not (ranks := {model: view.ranks.get(model) for model in view.ranked}):
        return None
    scores, conclusion, dots = [*map(dataset.primary, ranks)], dataset.conclusion, []
    for model, score in zip(ranks, scores, strict=True):
        assert score.value is not None
        dot = view.estimate(model, score.value, score.low, score.high, places)
        remark = standing.remark(view, model)
        dots.append(
            replace(dot, remark=remark, hollow=model in conclusion.beaten_by or not ranks[model])
        )
    baseline = list(ranks).index(view.baseline) if view.baseline in ranks else None
    dots = _in_scale(dots, baseline)
    reference = None if baseline is None or dots[baseline].beyond else view.baseline_score
    columns = {
        "Model": [view.cell(model, standing.remark(view, model)) for model in ranks],
        "Rank": [Cell(str(rank or "")) for rank in ranks.values()],
        (view.metric if dataset.graded else "Test rows"): [
            score_cell(score, places, notes) for score in scores
        ],
    }
    if conclusion.behind:
        columns["At most behind"] = [Cell(standing.behind(view, m) or "n/a") for m in ranks]
    if any(map(view.trained, dataset.models)):
        columns["Training rows"] = [_train_cell(score, places) for score in scores]
    pooled = any(score.aggregation == "pooled" for score in scores)
    caption = f"Best first. Dots are {'pooled ' if pooled else ''}scores on {view.test_rows}"
    if methods := _methods(view, scores):
        caption += f", and bars their {view.level} intervals ({methods})"
    caption += "." if reference is None else ". The dashed line is the baseline."
    if any(dot.beyond for dot in dots):
        caption += " An arrow points to a score that is off this scale."
    if conclusion.beaten_by:
        caption += " A hollow dot is beaten: the comparisons decide that, even where bars overlap."
    if None in ranks.values():
        caption += " A void score does not measure what it claims, so it comes last."
    chart = IntervalChart(dots, view.metric_axis, reference)
    table = Table(list(columns), list(zip(*columns.values(), strict=True)), notes=notes.lines())
    return wide_figure(
        f"{view.metric}{view.on_test_rows}", f"{caption} {interval_scope(view)}", chart, table
    )


def interval_scope(view: DatasetView) -> str:
    """What an interval is about."""
    if sentences := topics.gather(hooks.INTERVAL_SCOPE, view):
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
