"""The leaderboard: every model's primary score, best first, and which could be the best."""

from dataclasses import replace

from evalreport.report import standing
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.figures import Cell, Figure, Table, TableColumn, wide_figure
from evalreport.report.scores import is_trained, on_test_rows, score_cell, score_dot, train_cell
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE

# How far outside the axis a score may lie and still be drawn, in axis lengths.
_BASELINE_REACH, _MODEL_REACH = 1.5, 5


def figure(view: DatasetView) -> Figure | None:
    if not view.ranked:
        return None
    dots = _in_scale({model: _dot(view, model) for model in view.ranked}, view.baseline)
    baseline = dots.get(view.baseline)
    reference = None if baseline is None or baseline.beyond else baseline.value
    is_grouped = view.crowded and not view.dataset.untestable
    rows = _grouped(view, dots) if is_grouped else [*dots.values()]

    scores = [*map(view.dataset.primary, view.ranked)]
    pooled = any(score.aggregation == "pooled" for score in scores)
    caption = f"{'Pooled scores' if pooled else 'Scores'} on {view.test_rows}"
    methods = [score.method for score in scores if score.low is not None]
    caption += f", with {view.intervals(*methods)}." if methods else "."
    if view.crowded and (contenders := could_be_best(view)):
        caption = f"{contenders}. {caption}"
    beaten_by = view.dataset.conclusion.beaten_by
    if any(_overlap(dots[beaten], dots[better]) for beaten, better in beaten_by.items()):
        caption += f" Pairs are compared {view.row} by {view.row}, so a beaten bar can overlap."
    if any(row.beyond for row in rows):
        caption += " An arrow points to a score that is off this scale."
    detail = [
        "The dashed line is the baseline." * (reference is not None),
        "A hollow dot is beaten, or void." * any(row.hollow for row in rows),
        "A void score does not measure what it claims, so it comes last."
        * (len(view.ranks) < len(rows)),
    ]
    title = view.metric + on_test_rows(view)
    chart = IntervalChart(rows, view.metric_axis, reference)
    return wide_figure(
        title, caption, chart, _table(view), key=title, detail=" ".join(filter(None, detail))
    )


def could_be_best(view: DatasetView) -> str:
    """How many of the ranked models no other is shown to beat, or "" if there is none."""
    rivals = set(view.ranks) - {BASELINE}
    unbeaten = len(rivals.intersection(view.dataset.conclusion.best_set))
    return (
        f"{unbeaten:,} of {len(rivals):,} could be the best"
        if unbeaten and not view.dataset.untestable
        else ""
    )


def _dot(view: DatasetView, model: str) -> IntervalRow:
    score = view.dataset.primary(model)
    assert score.value is not None
    dot = score_dot(view, model, score.value, score.low, score.high, view.internal.places())
    hollow = model in view.dataset.conclusion.beaten_by or model not in view.ranks
    return replace(dot, remark=standing.remark(view, model), hollow=hollow)


def _overlap(a: IntervalRow, b: IntervalRow) -> bool:
    ends = [[end for end in (row.low, row.value, row.high) if end is not None] for row in (a, b)]
    return max(map(min, ends)) <= min(map(max, ends))


def _grouped(view: DatasetView, dots: dict[str, IntervalRow]) -> list[IntervalRow]:
    """The rows under headings that say what each row's remark would."""
    conclusion = view.dataset.conclusion
    beaten = [model for model in view.ranks if model in conclusion.beaten_by]
    groups = {
        could_be_best(view) or "Not beaten": [m for m in view.ranks if m not in beaten],
        "Beaten by a model above": beaten,
        "Void, and not ranked": [model for model in dots if model not in view.ranks],
    }
    return [
        replace(
            dots[model],
            remark="Recommended" * (model in conclusion.recommended),
            heading=heading * (model == models[0]),
        )
        for heading, models in groups.items()
        for model in models
    ]


def _in_scale(dots: dict[str, IntervalRow], baseline: str) -> dict[str, IntervalRow]:
    """The dots, with `beyond` set on those so far from the leaders that they become arrows."""
    ends: list[float] = []
    for i, (model, dot) in enumerate(dots.items()):
        spread = max(ends) - min(ends) if i >= 2 else 0
        if spread:
            reach = spread * (_BASELINE_REACH if model == baseline else _MODEL_REACH)
            if not min(ends) - reach <= dot.value <= max(ends) + reach:
                continue
        ends += [end for end in (dot.low, dot.value, dot.high) if end is not None]
    low, high = min(ends), max(ends)
    return {
        model: replace(
            dot, beyond="left" if dot.value < low else "right" if dot.value > high else ""
        )
        for model, dot in dots.items()
    }


def _table(view: DatasetView) -> Table:
    dataset, models, places = view.dataset, view.ranked, view.internal.places()
    scores = [*map(dataset.primary, models)]
    behind = [standing.behind(view, model) or "n/a" for model in models]
    trained = any(is_trained(view, model) for model in dataset.models)
    is_bounded = dataset.conclusion.behind and not dataset.untestable
    return Table.of(
        TableColumn("Model", [view.cell(model, standing.remark(view, model)) for model in models]),
        TableColumn("Rank", [Cell(str(view.ranks.get(model, ""))) for model in models]),
        TableColumn(
            view.metric if dataset.graded else "Test rows", [score_cell(s, places) for s in scores]
        ),
        TableColumn("At most behind", behind) if is_bounded else None,
        TableColumn("Training rows", [train_cell(s, places) for s in scores]) if trained else None,
    )
