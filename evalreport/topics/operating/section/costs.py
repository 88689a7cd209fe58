"""What mistakes cost: the prices, and the mean cost of a row against the threshold."""

from collections.abc import Mapping, Sequence

from evalreport.report.charts.kinds import GREY, STROKES
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line
from evalreport.report.figures import Cell, Figure, Table, TableColumn, line_keys
from evalreport.report.prose import STRETCHED
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.geometry import Curve
from evalreport.results.operating import Costs, Thresholds
from evalreport.results.rounding import decimals, number
from evalreport.topics.operating.section import points
from evalreport.topics.operating.section.lines import below, dot, line
from evalreport.topics.operating.section.points import OperatingPoint


def metrics(view: DatasetView) -> list[str]:
    """The study's metrics that are costs, in its order."""
    return [metric for metric, info in view.dataset.metrics.items() if info.builtin == "cost"]


def places(costs: Costs) -> int:
    return decimals(min(costs.all, costs.none))


def sweeps_of(models: Sequence[str], test_set: TestSetView) -> Mapping[str, Thresholds]:
    """The thresholds of the models that have costs on these rows."""
    sweeps = {model: test_set.curves(model).thresholds for model in models}
    return {model: sweep for model, sweep in sweeps.items() if sweep and sweep.costs}


def advice(view: DatasetView, model: str, metric: str) -> str:
    """A sentence on where a model's cost is lowest, beside the threshold that it uses."""
    every = points.points_of(view, model, view.internal)
    best, used = points.cheapest(every, metric), points.in_use(every)
    start = (
        f"On these rows, {view.label(model)} has its lowest {view.dataset.metrics[metric].spoken}"
    )
    costs = sweeps_of([model], view.internal)[model].costs[metric]
    if min(costs.all, costs.none) <= (best.costs[metric] or 0) * (1 + 1e-9):
        text = f"{start} when it flags {'every' if costs.all < costs.none else 'no'} row"
    elif best.in_use:
        return f"{start} at the threshold that it uses, {best.label}."
    else:
        text = f"{start} near a threshold of {best.label.removeprefix('above ')}"
    if used is None:
        return f"{text}."
    own = points.threshold_text(used.threshold).removeprefix("above ")
    return f"{text}; it uses {'about ' if used.by_split else ''}{own}."


def table(
    view: DatasetView, models: Sequence[str], test_set: TestSetView, metric: str
) -> Table | None:
    """Each model's cost as it is used, and at the cheapest threshold."""
    sweeps = sweeps_of(models, test_set)
    if not sweeps:
        return None
    costs = next(iter(sweeps.values())).costs[metric]
    every = [points.points_of(view, model, test_set) for model in sweeps]

    def cell(point: OperatingPoint | None) -> Cell:
        if point is None:
            return Cell(number(None))
        where = point.label if point.by_split else f"threshold {point.label}"
        return Cell(number(point.costs[metric], places(costs)), where)

    title = view.metric_title(metric)
    return Table.of(
        TableColumn("Model", map(view.cell, sweeps)),
        TableColumn("As it is used", [cell(points.in_use(of_model)) for of_model in every]),
        TableColumn("Lowest", [cell(points.cheapest(of_model, metric)) for of_model in every]),
        notes=[
            f"{_extremes(costs)} The lowest costs are picked in hindsight, and tend to flatter."
        ],
        key=test_set.titled(f"{title}-against-threshold"),
        title=test_set.titled(title),
    )


def _extremes(costs: Costs) -> str:
    everything, nothing = (number(cost, places(costs)) for cost in (costs.all, costs.none))
    return f"Flagging all rows costs {everything} a row, and flagging none {nothing}."


def figure(view: DatasetView, models: Sequence[str], metric: str) -> Figure | None:
    """The cost against the threshold, on the internal test set."""
    sweeps, numbers = sweeps_of(models, view.internal), table(view, models, view.internal, metric)
    # Decision scores have a scale each, so they cannot share an axis.
    drawn = {m: s for m, s in sweeps.items() if s.scale == "probability" or len(sweeps) == 1}
    if not drawn or not numbers:
        return None
    first, title = next(iter(drawn.values())), view.metric_title(metric)
    costs, dots = first.costs[metric], []
    for model in drawn:
        used = points.in_use(points.points_of(view, model, view.internal))
        cost = used.costs[metric] if used else None
        if used and cost is not None:
            tip = f"{number(cost, places(costs))} as it is used"
            dots.append(dot(view, model, used.threshold, cost, tip))
    plain = {"Flag all": costs.all, "Flag none": costs.none}
    # Scale to the cheaper of flagging all and flagging none. The other would flatten the curves.
    top = max([1.5 * min(plain.values()), *(d.y for d in dots)]) or max(plain.values()) or 1
    lines = [
        line(view, model, piece)
        for model, sweep in drawn.items()
        for piece in below(Curve(x=sweep.thresholds, y=sweep.costs[metric].values), top)
    ]
    for (name, level), stroke in zip(plain.items(), STROKES[1:], strict=True):
        if level <= top:
            lines.append(Line(Curve(x=[*first.ends], y=[level, level]), GREY, name, name, stroke))
    stretched = any(map(points.is_stretched, drawn.values()))
    detail = f"The mean cost of a row. {_extremes(costs)}{STRETCHED if stretched else ''}"
    if dots and any(points.is_tuned_by_split(view, model) for model in drawn):
        detail += " Where each split tuned its own threshold, the dot may lie off the line."
    if not view.one_split:
        detail += " The rows are pooled, so costs can differ a little from a mean of splits."
    if len(drawn) < len(sweeps):
        detail += " Models without probabilities are drawn on their cards."
    return Figure(
        f"{title} against threshold",
        f"{'A dot marks the threshold in use. ' if dots else ''}From {view.internal.rows}.",
        curve_chart(
            lines,
            f"Threshold on the {first.scale}",
            title,
            points=dots,
            x_range=first.ends,
            y_range=(0, top),
            stretched="x" if stretched else "",
        ),
        numbers,
        legend=line_keys(lines),
        key=f"{title}-against-threshold",
        detail=detail,
    )
