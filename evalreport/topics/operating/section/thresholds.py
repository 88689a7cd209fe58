"""The trade-off in choosing a threshold: a chart, a table of counts, and a slider."""

import math
from bisect import bisect_left

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.charts.kinds import MUTED, STROKES
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line
from evalreport.report.figures import Cell, Figure, Key, Slider, Table, TableColumn, line_keys
from evalreport.report.prose import STRETCHED
from evalreport.report.view import DatasetView
from evalreport.results.curves import Curves
from evalreport.results.geometry import Curve
from evalreport.results.operating import Thresholds
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count

MOST_LISTED = 20


def threshold_text(threshold: float) -> str:
    """A threshold in its fewest digits. The float just above 0 or 0.5 reads "above 0.5"."""
    below = math.nextafter(threshold, -math.inf)
    if below in (0, 0.5):
        return f"above {below:g}"
    places = next((n for n in range(11) if round(threshold, n) == threshold), None)
    return number(threshold, places)


def listed(sweep: Thresholds) -> list[int]:
    """The indices of the thresholds to tabulate: evenly spaced in rates, plus the one in use."""
    assert sweep.counts
    alarms = (alarms / sweep.counts.negatives for alarms in sweep.counts.false_alarms)
    # Recall counts for more, since few thresholds that flag most rows are of use.
    spared = [1 - (3 * (a or 0) + b) / 4 for a, b in zip(sweep.recall, alarms, strict=True)]
    steps = (bisect_left(spared, step / MOST_LISTED - 1e-9) for step in range(MOST_LISTED + 1))
    used = [] if sweep.used is None else [sweep.thresholds.index(sweep.used)]
    return sorted({*(min(index, len(spared) - 1) for index in steps), *used})


def heading(sweep: Thresholds, index: int) -> Cell:
    text = threshold_text(sweep.thresholds[index])
    return Cell(text, "in use", "strong") if sweep.thresholds[index] == sweep.used else Cell(text)


def _columns(sweep: Thresholds) -> dict[str, list[str]]:
    counts = sweep.counts
    assert counts
    missed = [counts.positives - caught for caught in counts.caught]
    counted = {"Caught": counts.caught, "Missed": missed, "False alarms": counts.false_alarms}
    rates = {"Recall": sweep.recall, "Precision": sweep.precision, "F1": sweep.f1}
    columns = {name: [*map(count, values)] for name, values in counted.items()}
    return columns | {name: [number(v, 3) for v in values] for name, values in rates.items()}


def _slider(view: DatasetView, sweep: Thresholds) -> Slider:
    columns = _columns(sweep)
    shown = [(name, columns[name]) for name in columns if name != "F1"]
    for metric, costs in sweep.costs.items():
        places = decimals(min(costs.all, costs.none))
        shown.append((view.metric_title(metric), [number(v, places) for v in costs.values]))
    cuts = [threshold_text(t) + (" (in use)" if t == sweep.used else "") for t in sweep.thresholds]
    start = len(cuts) // 2 if sweep.used is None else sweep.thresholds.index(sweep.used)
    stops = list(zip(cuts, *(values for _, values in shown), strict=True))
    if sweep.at_most:
        # The slider runs the way that the chart's axis does.
        stops, start = stops[::-1], len(stops) - 1 - start
    return Slider(["Threshold", *(name for name, _ in shown)], stops, start)


def _notes(view: DatasetView, model: str) -> list[str]:
    notes = [
        "Thresholds follow the scores' quantiles. With nothing flagged, there is no precision."
    ]
    if view.dataset.weights:
        notes.append("Counts are of rows; the rates are weighted.")
    threshold = view.dataset.models[model].threshold
    if threshold and len(set(threshold.chosen)) > 1:
        notes.append("Each split used its own threshold. The one marked is their median.")
    return notes


def figure(view: DatasetView, model: str) -> Figure | None:
    curves = view.internal.curves(model)
    sweep = curves.thresholds
    if not sweep or len(set(sweep.thresholds)) < 2:
        return None
    rates = {"F1": sweep.f1, "Precision": sweep.precision, "Recall": sweep.recall}
    lines = []
    for (name, values), stroke in zip(rates.items(), STROKES, strict=True):
        known = [(x, y) for x, y in zip(sweep.thresholds, values, strict=True) if y is not None]
        curve = Curve(x=[x for x, _ in known], y=[round(y, 4) for _, y in known])
        lines.append(Line(curve, view.colours[model], name, name, stroke))
    ends, used, side = sweep.ends, sweep.used, "at most" if sweep.at_most else "at least"
    guide, legend = [], line_keys(lines)
    if used is not None and ends[0] <= used <= ends[1]:
        guide = [(used, 0.0), (used, 1.0)]
        legend.append(Key("Its threshold", MUTED, "dash"))
    columns, stretched = _columns(sweep), is_stretched(curves)
    shown = listed(sweep)
    table = Table.of(
        TableColumn("Threshold", [heading(sweep, i) for i in shown]),
        *(TableColumn(name, [cells[i] for i in shown]) for name, cells in columns.items()),
        notes=_notes(view, model),
    )
    return Figure(
        "Choosing a threshold",
        f"A row counts as “{view.positive}” if its {sweep.scale} is {side} the "
        f"threshold.{STRETCHED if stretched else ''} From {view.internal.rows}: a threshold picked "
        "from this chart will look better here than on new rows.",
        curve_chart(
            lines,
            f"Threshold on the {sweep.scale}",
            "Score",
            guide,
            x_range=ends,
            stretched="x" if stretched else "",
        ),
        table,
        legend=legend,
        slider=_slider(view, sweep),
        key="choosing-a-threshold",
    )


def is_stretched(curves: Curves) -> bool:
    """Whether the axis of thresholds is stretched near 0 and 1."""
    return any(topics.ask(hooks.CROWDED_AT_ENDS, curves))
