"""How scores vary from split to split, and what they cost in time."""

from collections.abc import Iterable, Sequence
from itertools import cycle, groupby
from string import ascii_lowercase

from evalreport.report.blocks import Blocks, Grid
from evalreport.report.charts.kinds import MUTED, Strip, StripChart
from evalreport.report.charts.layouts import FIT_TIME, scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import duration
from evalreport.report.scores import baseline_aside
from evalreport.report.text import isolated
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.wording import count


def of_dataset(view: DatasetView) -> Blocks:
    yield Grid([_all_folds(view), _fit_times(view)])


def _scored(view: DatasetView, model: str) -> list[tuple[int, float, str]]:
    """Each split that has a score: its position, the score, and both in words."""
    score = view.dataset.primary(model)
    places, pooled = view.primary_places(model), _is_pooled(view, model)
    return [
        (i, value, f"{_split_name(view, i, pooled=pooled)}: {number(value, places)}")
        for i, value in enumerate(score.splits)
        if value is not None
    ]


def _varying(view: DatasetView, models: Iterable[str]) -> list[str]:
    return [model for model in models if model in view.ranked and len(_scored(view, model)) > 1]


def _is_pooled(view: DatasetView, model: str) -> bool:
    """Whether a model has a score for each repeat, and not for each fold."""
    return view.dataset.primary(model).aggregation == "pooled"


def _unit(view: DatasetView, model: str) -> str:
    return "repeat" if _is_pooled(view, model) else "fold"


def _split_name(view: DatasetView, index: int, *, pooled: bool) -> str:
    if pooled:
        return f"Repeat {index + 1}"
    split = view.dataset.split
    repeat, fold = divmod(index, split.folds)
    return f"Repeat {repeat + 1}, fold {fold + 1}" if split.repeats > 1 else f"Fold {index + 1}"


def _table(view: DatasetView, models: Sequence[str]) -> Table:
    pooled, splits = _is_pooled(view, models[0]), len(view.dataset.primary(models[0]).splits)
    columns = [TableColumn("Split", [_split_name(view, i, pooled=pooled) for i in range(splits)])]
    for model in models:
        places, values = view.primary_places(model), view.dataset.primary(model).splits
        columns.append(TableColumn(view.label(model), [number(value, places) for value in values]))
    return Table.of(*columns)


def _all_folds(view: DatasetView) -> Figure | None:
    models = _varying(view, view.ranked)
    if not models:
        return None
    aside = baseline_aside(
        view,
        [value for model in models if model != BASELINE for _, value, _ in _scored(view, model)],
    )
    rows = []
    for model in models:
        if not (aside and model == BASELINE):
            dots = [(value, tip) for _, value, tip in _scored(view, model)]
            mean = view.dataset.primary(model).value
            rows.append(Strip(view.label(model), view.colours[model], mean, dots))
    unit = _unit(view, models[0])
    caption = (
        f"Each dot is the score on one {unit}'s test rows, and the tick is their mean. "
        f"A wide scatter means that the score depends on which rows were drawn.{aside}"
    )
    return Figure(
        f"Scores by {unit}",
        caption,
        StripChart(rows, view.metric),
        _table(view, models),
        key=f"scores-by-{unit}",
    )


def model_folds(view: DatasetView, model: str) -> Figure | None:
    models = _varying(view, dict.fromkeys([model, BASELINE]))
    if model not in models:
        return None
    aside = baseline_aside(view, [value for _, value, _ in _scored(view, model)])
    drawn = [model] if aside else models
    points = [
        Point(i + 1, value, view.colours[m], tip, hollow=m != model, series=view.label(m))
        for m in drawn
        for i, value, tip in _scored(view, m)
    ]
    unit, mean = _unit(view, model), view.dataset.primary(model).value
    legend = [Key(view.label(m), view.colours[m], "dot" if m == model else "ring") for m in drawn]
    return Figure(
        f"Scores by {unit}",
        f"The score on each {unit}'s test rows. The closer the dots lie to their mean, "
        f"the less the score depends on which rows were drawn.{aside}",
        scatter_chart(
            points, "Repeat" if _is_pooled(view, model) else "Split", view.metric, reference=mean
        ),
        _table(view, models),
        legend=[*legend, Key("Mean", MUTED, "dash")],
        key=f"scores-by-{unit}",
    )


def _rank_labels(view: DatasetView) -> dict[str, str]:
    """Each model's rank, with a letter where several share it."""
    labels = dict.fromkeys(view.ranked, "void")
    for rank, sharing in groupby(view.ranks, view.ranks.get):
        models = list(sharing)
        letters = cycle(ascii_lowercase if len(models) > 1 else [""])
        labels |= {model: f"{rank}{next(letters)}" for model in models}
    return labels


def _fit_times(view: DatasetView) -> Figure | None:
    points, legend, timings = [], [], {}
    scores = [view.dataset.primary(model) for model in view.dataset.models if model != BASELINE]
    aside = baseline_aside(view, [x for s in scores for x in (s.low, s.value, s.high)])
    for model, rank in _rank_labels(view).items():
        timing, score = view.dataset.models[model].timing, view.dataset.primary(model)
        if timing is None or score.value is None:
            continue
        label, colour, text = view.label(model), view.colours[model], view.primary_text(model)
        tip = f"{label}: {text}, fitted in {duration(timing.fit)}"
        if not (aside and model == BASELINE):
            name, ends = f"{rank}. {isolated(label)}", (score.low, score.high)
            dot = Point(timing.fit, score.value, colour, tip, *ends, rank, series=name)
            points.append(dot)
            legend.append(Key(name, colour))
        timings[model] = timing
    timed = {name for name, model in view.dataset.models.items() if model.timing}
    if not points or timed == {BASELINE}:
        return None
    info = view.dataset.metrics[view.dataset.primary_metric]
    corner = f"towards the {'top' if info.higher_is_better else 'bottom'} left"
    if info.ideal is not None:
        corner = f"on the left and nearest {info.ideal:g}"
    return Figure(
        "Score against fit time",
        f"Models {corner} score better on test rows and "
        f"fit faster. Bars are {view.level} intervals. Times are the mean for one split, "
        f"without tuning, and depend on the machine.{aside}",
        scatter_chart(points, FIT_TIME, view.metric),
        Table.of(
            TableColumn("Model", map(view.cell, timings)),
            TableColumn(view.metric, map(view.primary_text, timings)),
            TableColumn("Fit", [duration(timing.fit) for timing in timings.values()]),
            TableColumn("Predict", [duration(timing.predict) for timing in timings.values()]),
            TableColumn(
                "In all", [Cell(duration(t.total), count(t.fits, "fit")) for t in timings.values()]
            ),
        ),
        legend=legend,
        key="score-against-fit-time",
    )
