"""Charts with one labelled row for each model, pair or class."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat
from typing import Any

from evalreport.report.charts import kinds
from evalreport.report.charts.kinds import GREY, MUTED, PAPER, RULE, IntervalRow
from evalreport.report.charts.lettering import widest, width, wrap, wrap_names
from evalreport.report.charts.vega import (
    BOTTOM,
    COLOUR,
    GUIDE,
    LEFT,
    NARROW,
    OUTLINED,
    TIP,
    TOP,
    WIDE,
    Datum,
    Spec,
    around,
    axis,
    framed,
    layer,
    mark,
    nominal,
    quantitative,
    ranged,
    stacked,
    text,
    until,
    words,
)

# A line of text, and whether it is muted (grey).
_Line = tuple[str, bool]
_LEADING = 15
# In pixels: the line of a heading or a repeated axis, and the most between two axes.
_HEADING, _AXIS_EVERY = 30, 420
# Text widths in pixels: beside a wide plot, above a narrow one, and beside a narrow one.
_BESIDE, _ABOVE, _TIGHT = 232, NARROW - 6, 138


def _x(field: str, title: str | None, ticks: int, *, padding: int = 14, **options: Any) -> Spec:
    return quantitative(field, scale=around(padding), axis=axis(title, ticks=ticks, **options))


def _tracks(tops: Sequence[float], length: float) -> Spec:
    data = [{"top": top} for top in tops]
    return layer(data, mark("rule", color=RULE), x={"value": 0}, x2={"value": length}, y=TOP)


def _tick(value: float | None, series: str, top: float, reach: int) -> Datum:
    return {"value": value, "series": series, "top": top - reach, "bottom": top + reach}


def _dot(row: IntervalRow, top: float) -> Datum:
    return {**vars(row), "top": top, "fill": PAPER if row.hollow else row.colour}


def _names(rows: Sequence[IntervalRow], room: float) -> list[list[_Line]]:
    """Each row's name and detail, wrapped."""
    names = wrap_names((row.label for row in rows), room)
    details = wrap_names((row.detail for row in rows), room)
    return [_normal(names[row.label]) + _muted(details[row.detail]) for row in rows]


def _normal(lines: Iterable[str]) -> list[_Line]:
    return [(line, False) for line in lines]


def _muted(lines: Iterable[str]) -> list[_Line]:
    return [(line, True) for line in lines]


def _numbers(row: IntervalRow) -> list[_Line]:
    """A row's remark and numbers, beside a wide plot."""
    numbers = wrap(row.text, _BESIDE)
    return _normal(wrap(row.remark, _BESIDE)) + _muted(numbers) if row.remark else _normal(numbers)


def _numbers_above(row: IntervalRow) -> list[_Line]:
    """A row's remark and numbers, over its marks on a narrow screen."""
    together = " · ".join(filter(None, [row.remark, row.text]))
    if width(together) <= _ABOVE:
        return _muted([together])
    return _muted([*wrap(row.remark, _ABOVE), *wrap(row.text, _ABOVE)])


def _text_layers(
    blocks: Iterable[tuple[list[_Line], float, float]], leading: float = _LEADING, **quiet: float
) -> list[Spec]:
    """The text layers for blocks given as (lines, left edge, vertical centre)."""
    data: dict[bool, list[Datum]] = {False: [], True: []}
    for lines, left, middle in blocks:
        placed = stacked([line for line, _ in lines], left, middle, leading)
        for datum, (_, is_quiet) in zip(placed, lines, strict=True):
            data[is_quiet].append(datum)
    return [words(data[False], align="left"), words(data[True], align="left", color=MUTED, **quiet)]


def _widest(blocks: Iterable[list[_Line]]) -> int:
    return round(widest(line for lines in blocks for line, _ in lines))


def _arrows(data: Sequence[Datum], plot: float) -> Spec:
    """Arrowheads at the plot's edge, for rows that lie beyond it."""
    edges = {"left": 6, "right": plot - 6}
    heads = [d | {"left": edges[d["beyond"]], "shape": f"triangle-{d['beyond']}"} for d in data]
    arrows, shape = mark("point", size=130, opacity=1, strokeWidth=2), nominal("shape", scale=None)
    return layer(heads, arrows, x=LEFT, y=TOP, shape=shape, description=TIP, **OUTLINED)


def _starts(
    rows: Sequence[IntervalRow], steps: Sequence[int], *, axis_beside: bool
) -> tuple[list[int], list[int]]:
    """Where each row starts, and the heights at which a tall chart repeats its axis.

    With `axis_beside`, a heading and an axis share a line.
    """
    starts: list[int] = []
    axes: list[int] = []
    is_tall = sum(steps) > _AXIS_EVERY
    # The first copy has the axis's title above it.
    top = _LEADING if is_tall else 0
    for place, (row, step) in enumerate(zip(rows, steps, strict=True)):
        # The chart's own axis is near enough to the last rows.
        is_due = not axes or (top - axes[-1] > _AXIS_EVERY and sum(steps[place:]) > _AXIS_EVERY / 3)
        if is_tall and (is_due or (row.heading and axis_beside)):
            top += _HEADING
            axes.append(top)
            top += _HEADING * bool(row.heading and not axis_beside)
        elif row.heading:
            top += _HEADING
        starts.append(top)
        top += step
    return starts, axes


def intervals(chart: kinds.IntervalChart) -> Spec:
    rows, wide = chart.rows, chart.wide
    names = _names(rows, _BESIDE if wide else _ABOVE)
    numbers = [*map(_numbers, rows)]
    if wide:
        steps = [_LEADING * max(map(len, both)) + 8 for both in zip(names, numbers, strict=True)]
    else:
        names = [name + _numbers_above(row) for name, row in zip(names, rows, strict=True)]
        steps = [_LEADING * len(lines) + 30 for lines in names]
    starts, axes = _starts(rows, steps, axis_beside=wide)
    tops = [at + (step / 2 if wide else step - 14) for at, step in zip(starts, steps, strict=True)]
    placed = list(zip(rows, tops, strict=True))
    headed = [_normal([row.heading]) for row in rows]
    left, right = max(130, _widest([*names, *headed]) + 18), _widest(numbers) + 24
    plot, height = WIDE - left - right if wide else NARROW - 2, starts[-1] + steps[-1]

    data = [{**_dot(row, top), "series": row.label} for row, top in placed if not row.beyond]
    far = [{**_dot(row, top), "series": row.label} for row, top in placed if row.beyond]

    def x_axis(field: str, title: str | None, **options: Any) -> Spec:
        ticks, padding, options = 6 if wide else 5, 34 if far else 14, {"grid": False, **options}
        # A narrow plot has no margin for a tick's label to overhang.
        return _x(field, title, ticks, padding=padding, labelBound=not wide, **options)

    def x(field: str) -> Spec:
        # Where the axis is repeated, each copy has a layer of its own.
        return x_axis(field, chart.x_title, grid=wide) | ({"axis": None} if axes else {})

    def upright(values: Datum, marks: Spec, **across: Spec) -> Spec:
        # On a narrow screen a full-height guide would run through the names.
        spans = [(starts[0], height)] if wide else [(top - 8, top + 8) for top in tops]
        pieces = [{**values, "top": top, "bottom": bottom} for top, bottom in spans]
        return layer(pieces, marks, **across, y=TOP, y2=BOTTOM)

    layers = [] if wide else [_tracks(tops, plot)]
    if chart.margin:
        band = mark("rect", color=MUTED, opacity=0.14)
        limits = {"low": -chart.margin, "high": chart.margin}
        layers.append(upright(limits, band, x=x("low"), x2=until("high")))
    if chart.reference is not None:
        layers.append(upright({"value": chart.reference}, mark("rule", **GUIDE), x=x("value")))
    ranges = mark("rule", strokeWidth=2.5, strokeCap="round")
    points = mark("point", size=85, opacity=1, strokeWidth=2)
    layers += [
        layer(ranged(data), ranges, x=x("low"), x2=until("high"), y=TOP, color=COLOUR),
        layer(data, points, x=x("value"), y=TOP, description=TIP, **OUTLINED),
    ]
    if far:
        layers.append(_arrows(far, plot))
    if axes:
        values = [d[end] for d in data for end in ("low", "value", "high") if d[end] is not None]
        values += [] if chart.reference is None else [chart.reference]
        extent = [{"value": min(values)}, {"value": max(values)}]
        copies = [
            x_axis("value", None if at > axes[0] else chart.x_title, orient="top", offset=-at)
            for at in axes
        ]
        for copy in [x_axis("value", chart.x_title, grid=wide), *copies]:
            layers.append(layer(extent, mark("rule", opacity=0), x=copy))
    headings = [
        text(row.heading, -left if wide else 0, at - 11)
        for row, at in zip(rows, starts, strict=True)
    ]
    layers.append(words(headings, align="left", fontWeight="bold"))
    apart = {"resolve": {"axis": {"x": "independent"}}} if axes else {}
    if wide:
        layers += _text_layers(zip(names, repeat(-left), tops))
        layers += _text_layers(zip(numbers, repeat(plot + 18), tops))
        return framed(layers, WIDE, height, left=left, right=right, top=2, bottom=44) | apart
    middles = [top - 11.5 - _LEADING * len(n) / 2 for n, top in zip(names, tops, strict=True)]
    layers += _text_layers(zip(names, repeat(0), middles))
    return framed(layers, NARROW, height, left=1, right=1, bottom=44) | apart


def dots(chart: kinds.DotChart) -> Spec:
    rows = chart.rows
    names = _names(rows, _TIGHT)
    least = 34 if any(row.detail for row in rows) else 22
    steps = [max(least, 14 * len(lines) + 6) for lines in names]
    tops = [end - step / 2 for end, step in zip(accumulate(steps), steps, strict=True)]
    placed = list(zip(rows, tops, strict=True))
    left, right = 12 + _widest(names), 14 + round(widest(row.text for row in rows))
    plot, height = NARROW - left - right, sum(steps)

    def x(field: str) -> Spec:
        return _x(field, chart.x_title, 4, grid=False)

    layers = [_tracks(tops, plot)]
    if chart.reference is not None:
        layers.append(layer([{"value": chart.reference}], mark("rule", **GUIDE), x=x("value")))
    ticks = [_tick(r.baseline, "Baseline", top, 7) for r, top in placed if r.baseline is not None]
    data = [_dot(row, top) for row, top in placed]
    ranges = mark("rule", strokeWidth=2, strokeCap="round")
    points = mark("point", size=56, opacity=1, strokeWidth=1.6)
    layers += [
        layer(ticks, mark("rule", color=GREY, strokeWidth=2.5), x=x("value"), y=TOP, y2=BOTTOM),
        layer(ranged(data), ranges, x=x("low"), x2=until("high"), y=TOP, color=COLOUR),
        layer(data, points, x=x("value"), y=TOP, description=TIP, **OUTLINED),
        *_text_layers(zip(names, repeat(-left), tops), 14, fontSize=11),
        words([text(row.text, plot + right, top) for row, top in placed], align="right"),
    ]
    return framed(layers, NARROW, height, left=left, right=right, top=2, bottom=44)
