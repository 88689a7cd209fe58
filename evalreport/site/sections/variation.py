"""How scores vary from split to split, and what they cost in time."""

from collections.abc import Iterable, Sequence
from itertools import cycle, groupby
from string import ascii_lowercase

from evalreport.report.blocks import Blocks, Grid
from evalreport.report.charts.kinds import MUTED, Strip, StripChart
from evalreport.report.charts.layouts import FIT_TIME, scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Cell, Figure, Key, Table
from evalreport.report.text import duration, isolated
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.wording import count


def of_dataset(view: DatasetView) -> Blocks:
    yield Grid([_all_folds(view), _fit_times(view)])


def _scored(view: DatasetView, model: str) -> list[tuple[int, float, str]]:
    """Each split that has a score: its position, the score, and both in words."""
    score = view.dataset.primary(model)
    places, pooled = view.primary_places(model), score.aggregation == "pooled"
    return [
        (i, value, f"{view.split_name(i, pooled=pooled)}: {number(value, places)}")
        for i, value in enumerate(score.splits)
        if value is not None
    ]


def _varying(view: DatasetView, models: Iterable[str]) -> list[str]:
    return [model for model in models if model in view.ranked and len(_scored(view, model)) > 1]


def _unit(view: DatasetView, model: str) -> str:
    return "repeat" if view.dataset.primary(model).aggregation == "pooled" else "fold"


def _table(view: DatasetView, models: Sequence[str]) -> Table:
    places = [*map(view.primary_places, models)]
    pooled = _unit(view, models[0]) == "repeat"
    columns = [view.dataset.primary(model).splits for model in models]
    rows = [
        [view.split_name(i, pooled=pooled), *map(number, values, places)]
        for i, values in enumerate(zip(*columns, strict=True))
    ]
    return Table(["Split", *map(view.label, models)], rows)


def _all_folds(view: DatasetView) -> Figure | None:
    models = _varying(view, view.ranked)
    if not models:
        return None
    aside = view.baseline_aside(
        value for model in models if model != BASELINE for _, value, _ in _scored(view, model)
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
    return Figure(f"Scores by {unit}", caption, StripChart(rows, view.metric), _table(view, models))


def model_folds(view: DatasetView, model: str) -> Figure | None:
    models = _varying(view, dict.fromkeys([model, BASELINE]))
    if model not in models:
        return None
    aside = view.baseline_aside(value for _, value, _ in _scored(view, model))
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
        scatter_chart(points, "Split" if unit == "fold" else "Repeat", view.metric, reference=mean),
        _table(view, models),
        legend=[*legend, Key("Mean", MUTED, "dash")],
    )


def _marks(view: DatasetView) -> dict[str, str]:
    """Each model's rank, with a letter where several share it."""
    marks = dict.fromkeys(view.ranked, "void")
    for rank, sharing in groupby(ranks := view.ranks, ranks.get):
        models = list(sharing)
        letters = cycle(ascii_lowercase if len(models) > 1 else [""])
        marks |= {model: f"{rank}{next(letters)}" for model in models}
    return marks


def _fit_times(view: DatasetView) -> Figure | None:
    points, legend, rows = [], [], []
    scores = [view.dataset.primary(model) for model in view.dataset.models if model != BASELINE]
    aside = view.baseline_aside(x for s in scores for x in (s.low, s.value, s.high))
    for model, rank in _marks(view).items():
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
        total = Cell(duration(timing.total), count(timing.fits, "fit"))
        times = [Cell(duration(timing.fit)), Cell(duration(timing.predict)), total]
        rows.append([view.cell(model), Cell(text), *times])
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
        Table(["Model", view.metric, "Fit", "Predict", "In all"], rows),
        legend=legend,
    )
