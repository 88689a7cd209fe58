"""The trade-off in choosing one model's threshold: a sentence, a chart, a slider and tables."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.report.charts.kinds import MUTED, STROKES
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line
from evalreport.report.figures import Cell, Figure, Key, Slider, Table, TableColumn, line_keys
from evalreport.report.prose import STRETCHED
from evalreport.report.view import DatasetView
from evalreport.results.geometry import Curve
from evalreport.results.operating import RECALL_SLACK, ROUND_RECALLS, Thresholds
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, percent
from evalreport.topics.operating.section import costs, points
from evalreport.topics.operating.section.points import OperatingPoint

Points = Sequence[OperatingPoint]

# The recalls of the short table, and those of which the opening sentence picks one.
_TABULATED = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_SPOKEN = (0.8, 0.9, 0.95, 0.99, 1.0)
# The sentence's recall is at least this far above the one in use, where there is such a one.
_STEP_UP = 0.04
_WEIGHTED = "Shares are by weight."


def _whole_percent(share: float) -> str:
    return f"{share:.0%}"


def trade_off(view: DatasetView, model: str, every: Points) -> str:
    """A sentence on the false alarms that it would take to catch a round share of the positives."""
    used, wanted = points.in_use(every), f"“{view.positive}” rows"
    # The top of the card counts over all repeats.
    which = " in the first repeat" * (view.dataset.split.repeats > 1)
    opening = f"As it is used{which}, it catches{', by weight,' * bool(view.dataset.weights)}"
    if used and not used.missed:
        return f"{opening} all {wanted} here, with {_alarms(view, used)}."
    least = used.recall + _STEP_UP if used else 0
    recall = next((recall for recall in _SPOKEN if recall >= least - RECALL_SLACK), 1)
    best = points.reaching(every, recall)
    share = "all of" if not best.missed else f"{_whole_percent(recall)} of"
    if best.missed and _whole_percent(best.recall) != _whole_percent(recall):
        share = f"at least {share}"
    if used is None:
        return f"Catching {share} the {wanted} here would take {_alarms(view, best)}."
    caught = f"{used.caught:,} of {used.caught + used.missed:,}"
    if view.dataset.weights:
        caught = f"{percent(used.recall)} of"
    return (
        f"{opening} {caught} {wanted}, with {_alarms(view, used)}. "
        f"Catching {share} them would take {_alarms(view, best)}."
    )


def _alarms(view: DatasetView, point: OperatingPoint) -> str:
    """The false alarms at a point. With weights, a count of rows would belie the rates."""
    if not view.dataset.weights or not point.false_alarms or point.precision is None:
        return count(point.false_alarms, "false alarm")
    if not point.precision:
        return "only false alarms"
    ratio = 1 / point.precision - 1
    return f"{number(ratio, decimals(None, 0, ratio))} false alarms for each one caught"


def _columns(view: DatasetView, sweep: Thresholds, shown: Points) -> list[tuple[str, list[str]]]:
    """The name and texts of each count, rate and cost at these points."""
    counts = [
        ("Caught", [count(point.caught) for point in shown]),
        ("Missed", [count(point.missed) for point in shown]),
        ("False alarms", [count(point.false_alarms) for point in shown]),
    ]
    columns = [
        *([] if view.dataset.weights else counts),
        ("Recall", [number(point.recall, 3) for point in shown]),
        ("Precision", [number(point.precision, 3) for point in shown]),
    ]
    for metric, of_metric in sweep.costs.items():
        texts = [number(point.costs[metric], costs.places(of_metric)) for point in shown]
        columns.append((view.metric_title(metric), texts))
    return columns


def _slider(view: DatasetView, sweep: Thresholds, every: Points) -> Slider:
    # The slider runs the way that the chart's axis does.
    ordered = every[::-1] if sweep.at_most else every
    names, texts = zip(*_columns(view, sweep, ordered), strict=True)
    labels = [point.label + (" (in use)" if point.in_use else "") for point in ordered]
    start = next((i for i, point in enumerate(ordered) if point.in_use), len(ordered) // 2)
    return Slider(["Threshold", *names], [*zip(labels, *texts, strict=True)], start)


def _rule(sweep: Thresholds) -> str:
    side = "at most" if sweep.at_most else "at least"
    return f"A row is flagged if its {sweep.scale} is {side} the threshold."


def by_recall(view: DatasetView, sweep: Thresholds, every: Points) -> Table:
    """The best threshold for each of a few round recalls."""
    # Where one threshold is the best for several recalls, the highest names it.
    best = {points.reaching(every, recall).threshold: recall for recall in _TABULATED}
    shown = [points.reaching(every, recall) for recall in best.values()]
    notes = [f"{_rule(sweep)} New rows may do worse."]
    columns = dict(_columns(view, sweep, shown))
    names = ("Recall", "Precision") if view.dataset.weights else ("Caught", "False alarms")
    return Table.of(
        TableColumn("To catch", map(_whole_percent, best.values())),
        TableColumn("Threshold", points.aligned(shown)),
        *(TableColumn(name, columns[name]) for name in names),
        notes=[*notes, _WEIGHTED] if view.dataset.weights else notes,
        key="thresholds-by-recall",
        title="Thresholds for round recalls",
    )


def _numbers(view: DatasetView, sweep: Thresholds, every: Points) -> Table:
    """All the numbers at every round recall, the point in use, the cheapest and both ends."""
    remarks = {points.cheapest(every, metric).threshold: "cheapest" for metric in sweep.costs}
    remarks |= {point.threshold: "in use" for point in every if point.in_use}
    listed = {points.reaching(every, recall).threshold for recall in ROUND_RECALLS}
    listed |= {*remarks, every[0].threshold, every[-1].threshold}
    shown = [point for point in every if point.threshold in listed]
    heads = [Cell(p.label, remarks.get(p.threshold, ""), "strong" * p.in_use) for p in shown]
    notes = ["With nothing flagged, there is no precision."]
    if any(point.by_split for point in shown):
        notes.append("“As tuned” has each split's own threshold, so no one threshold gives it.")
    return Table.of(
        TableColumn("Threshold", heads),
        *(TableColumn(name, texts) for name, texts in _columns(view, sweep, shown)),
        TableColumn("F1", [number(point.f1, 3) for point in shown]),
        notes=[*notes, _WEIGHTED] if view.dataset.weights else notes,
    )


def figure(view: DatasetView, model: str, sweep: Thresholds, every: Points) -> Figure:
    """The chart of the first cost or, without one, of the rates. Its slider gives them all."""
    numbers, slider = _numbers(view, sweep, every), _slider(view, sweep, every)
    of_cost = costs.figure(view, [model], next(iter(sweep.costs))) if sweep.costs else None
    if of_cost:
        return replace(of_cost, table=numbers, slider=slider)
    rates = {"F1": sweep.f1, "Precision": sweep.precision, "Recall": sweep.recall}
    lines = []
    for (name, values), stroke in zip(rates.items(), STROKES, strict=True):
        known = [(x, y) for x, y in zip(sweep.thresholds, values, strict=True) if y is not None]
        curve = Curve(x=[x for x, _ in known], y=[round(y, 4) for _, y in known])
        lines.append(Line(curve, view.colours[model], name, name, stroke))
    used, stretched = points.in_use(every), points.is_stretched(sweep)
    guide, legend = [], line_keys(lines)
    if used and sweep.ends[0] <= used.threshold <= sweep.ends[1]:
        guide = [(used.threshold, 0.0), (used.threshold, 1.0)]
        legend.append(Key(f"Its {'median ' * used.by_split}threshold", MUTED, "dash"))
    return Figure(
        "Choosing a threshold",
        f"Recall is the share of “{view.positive}” rows caught; precision, the share of flags that "
        f"are right. From {view.internal.rows}.",
        curve_chart(
            lines,
            f"Threshold on the {sweep.scale}",
            "Score",
            guide,
            x_range=sweep.ends,
            stretched="x" if stretched else "",
        ),
        numbers,
        legend=legend,
        slider=slider,
        key="choosing-a-threshold",
        detail=f"F1 is the harmonic mean of the two.{STRETCHED if stretched else ''}",
    )
