"""Charts with one labelled row for each model, pair or class."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat
from typing import Any

import altair as alt

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import axis, colour, outlined, pixel_x, pixel_y, tip
from evalreport.report.charts.kinds import GREY, INK, MUTED, PAPER, RULE, Estimate
from evalreport.report.charts.lettering import widest, width, wrap, wrap_names
from evalreport.report.charts.theme import (
    NARROW,
    WIDE,
    Datum,
    framed,
    marks,
    ranged,
    stacked,
    text,
    words,
)

# A line of text, and whether it is quiet.
_Line = tuple[str, bool]
_LEADING = 15
# The pixels for a line beside a wide plot, above a narrow one, and beside a narrow one.
_BESIDE, _ABOVE, _TIGHT = 232, NARROW - 6, 138


def _x(field: str, title: str, ticks: int, *, padding: int = 14, **options: Any) -> alt.X:
    scale = alt.Scale(zero=False, nice=False, padding=padding)
    return alt.X(f"{field}:Q", scale=scale, axis=axis(title, ticks=ticks, **options))


def _tracks(tops: Sequence[float], length: float) -> alt.Chart:
    chart: alt.Chart = (
        marks([{"top": top} for top in tops])
        .mark_rule(aria=False, color=RULE)
        .encode(x=alt.value(0), x2=alt.value(length), y=pixel_y())
    )
    return chart


def _tick(value: float | None, series: str, top: float, reach: int) -> Datum:
    return {"value": value, "series": series, "top": top - reach, "bottom": top + reach}


def _dot(row: Estimate, top: float) -> Datum:
    return {**vars(row), "top": top, "fill": PAPER if row.hollow else row.colour}


def _names(rows: Sequence[Estimate], room: float) -> list[list[_Line]]:
    """Each row's name and detail, wrapped."""
    names = wrap_names((row.label for row in rows), room)
    details = wrap_names((row.detail for row in rows), room)
    return [_loud(names[row.label]) + _quiet(details[row.detail]) for row in rows]


def _loud(lines: Iterable[str]) -> list[_Line]:
    return [(line, False) for line in lines]


def _quiet(lines: Iterable[str]) -> list[_Line]:
    return [(line, True) for line in lines]


def _numbers(row: Estimate) -> list[_Line]:
    """A row's remark and numbers, beside a wide plot."""
    numbers = wrap(row.text, _BESIDE)
    return _loud(wrap(row.remark, _BESIDE)) + _quiet(numbers) if row.remark else _loud(numbers)


def _numbers_above(row: Estimate) -> list[_Line]:
    """A row's remark and numbers, over its marks on a narrow screen."""
    together = " · ".join(filter(None, [row.remark, row.text]))
    if width(together) <= _ABOVE:
        return _quiet([together])
    return _quiet([*wrap(row.remark, _ABOVE), *wrap(row.text, _ABOVE)])


def _written(
    blocks: Iterable[tuple[list[_Line], float, float]], leading: float = _LEADING, **quiet: float
) -> list[alt.Chart]:
    """Blocks of lines, each given with its left edge and its middle."""
    data: dict[bool, list[Datum]] = {False: [], True: []}
    for lines, left, middle in blocks:
        placed = stacked([line for line, _ in lines], left, middle, leading)
        for datum, (_, is_quiet) in zip(placed, lines, strict=True):
            data[is_quiet].append(datum)
    return [words(data[False], align="left"), words(data[True], align="left", color=MUTED, **quiet)]


def _widest(blocks: Iterable[list[_Line]]) -> int:
    return round(widest(line for lines in blocks for line, _ in lines))


def _arrows(data: Sequence[Datum], plot: float) -> alt.Chart:
    """Arrowheads at the plot's edge, for rows that lie beyond it."""
    edges = {"left": 6, "right": plot - 6}
    heads = [d | {"left": edges[d["beyond"]], "shape": f"triangle-{d['beyond']}"} for d in data]
    shape = alt.Shape("shape:N", scale=None)
    chart: alt.Chart = (
        marks(heads)
        .mark_point(size=130, opacity=1, strokeWidth=2)
        .encode(x=pixel_x(), y=pixel_y(), shape=shape, description=tip(), **outlined())
    )
    return chart


def intervals(chart: kinds.IntervalChart) -> alt.LayerChart:
    rows, wide = chart.rows, chart.wide
    names = _names(rows, _BESIDE if wide else _ABOVE)
    numbers = [*map(_numbers, rows)]
    if wide:
        steps = [
            _LEADING * max(2, *map(len, both)) + 10 for both in zip(names, numbers, strict=True)
        ]
    else:
        names = [name + _numbers_above(row) for name, row in zip(names, rows, strict=True)]
        steps = [_LEADING * len(lines) + 30 for lines in names]
    ends = zip(accumulate(steps), steps, strict=True)
    tops = [end - (step / 2 if wide else 14) for end, step in ends]
    placed = list(zip(rows, tops, strict=True))
    left, right = max(130, _widest(names) + 18), _widest(numbers) + 24
    plot, height = WIDE - left - right if wide else NARROW - 2, sum(steps)

    data = [{**_dot(row, top), "series": row.label} for row, top in placed if not row.beyond]
    far = [{**_dot(row, top), "series": row.label} for row, top in placed if row.beyond]

    def x(field: str) -> alt.X:
        ticks, padding = 6 if wide else 5, 34 if far else 14
        # A narrow plot has no margin for a tick's label to overhang.
        return _x(field, chart.x_title, ticks, padding=padding, grid=wide, labelBound=not wide)

    def upright(values: Datum) -> alt.Chart:
        # On a narrow screen a full-height guide would run through the names.
        spans = [(0, height)] if wide else [(top - 8, top + 8) for top in tops]
        return marks([{**values, "top": top, "bottom": bottom} for top, bottom in spans])

    layers = [] if wide else [_tracks(tops, plot)]
    if chart.margin:
        band = upright({"low": -chart.margin, "high": chart.margin})
        band = band.mark_rect(aria=False, color=MUTED, opacity=0.14)
        layers.append(band.encode(x=x("low"), x2=alt.X2("high"), y=pixel_y(), y2=alt.Y2("bottom")))
    if chart.reference is not None:
        line = upright({"value": chart.reference})
        line = line.mark_rule(aria=False, color=MUTED, strokeDash=[3, 3])
        layers.append(line.encode(x=x("value"), y=pixel_y(), y2=alt.Y2("bottom")))
    layers += [
        marks(ranged(data))
        .mark_rule(aria=False, strokeWidth=2.5, strokeCap="round")
        .encode(x=x("low"), x2=alt.X2("high"), y=pixel_y(), color=colour()),
        marks(data)
        .mark_point(size=85, opacity=1, strokeWidth=2)
        .encode(x=x("value"), y=pixel_y(), description=tip(), **outlined()),
    ]
    if far:
        layers.append(_arrows(far, plot))
    if wide:
        layers += _written(zip(names, repeat(-left), tops))
        layers += _written(zip(numbers, repeat(plot + 18), tops))
        return framed(layers, WIDE, height, left=left, right=right, top=2, bottom=44)
    middles = [top - 11.5 - _LEADING * len(n) / 2 for n, top in zip(names, tops, strict=True)]
    layers += _written(zip(names, repeat(0), middles))
    return framed(layers, NARROW, height, left=1, right=1, bottom=44)


def dots(chart: kinds.DotChart) -> alt.LayerChart:
    rows = chart.rows
    names = _names(rows, _TIGHT)
    least = 34 if any(row.detail for row in rows) else 22
    steps = [max(least, 14 * len(lines) + 6) for lines in names]
    tops = [end - step / 2 for end, step in zip(accumulate(steps), steps, strict=True)]
    placed = list(zip(rows, tops, strict=True))
    left, right = 12 + _widest(names), 14 + round(widest(row.text for row in rows))
    plot, height = NARROW - left - right, sum(steps)

    def x(field: str) -> alt.X:
        return _x(field, chart.x_title, 4, grid=False)

    layers = [_tracks(tops, plot)]
    if chart.reference is not None:
        line = marks([{"value": chart.reference}]).encode(x=x("value"))
        layers.append(line.mark_rule(aria=False, color=MUTED, strokeDash=[3, 3]))
    ticks = [_tick(r.baseline, "Baseline", top, 7) for r, top in placed if r.baseline is not None]
    data = [_dot(row, top) for row, top in placed]
    layers += [
        marks(ticks)
        .mark_rule(aria=False, color=GREY, strokeWidth=2.5)
        .encode(x=x("value"), y=pixel_y(), y2=alt.Y2("bottom")),
        marks(ranged(data))
        .mark_rule(aria=False, strokeWidth=2, strokeCap="round")
        .encode(x=x("low"), x2=alt.X2("high"), y=pixel_y(), color=colour()),
        marks(data)
        .mark_point(size=56, opacity=1, strokeWidth=1.6)
        .encode(x=x("value"), y=pixel_y(), description=tip(), **outlined()),
        *_written(zip(names, repeat(-left), tops), 14, fontSize=11),
        words([text(row.text, plot + right, top) for row, top in placed], align="right"),
    ]
    return framed(layers, NARROW, height, left=left, right=right, top=2, bottom=44)


def _headed(
    labels: Sequence[str], room: float, step: float
) -> tuple[list[Datum], list[float], float]:
    """The names, the top of each one's last line, and the height. A row grows if its name wraps."""
    lines = wrap_names(labels, room)
    names, tops, top = [], [], 0.0
    for label in labels:
        names += [text(line, 0, top + 9 + 14 * i) for i, line in enumerate(lines[label])]
        tops.append(top + 14 * max(len(lines[label]) - 1, 0))
        top = tops[-1] + step
    return names, tops, top


def strips(chart: kinds.StripChart) -> alt.LayerChart:
    step, stagger = (66, 5) if len(chart.rows) <= 4 else (46, 2.5)
    names, tops, height = _headed([row.label for row in chart.rows], _ABOVE, step)
    placed = [(row, top + 22 + 3 * stagger) for row, top in zip(chart.rows, tops, strict=True)]
    # Staggered, so that ties stay visible.
    dots = [
        {"value": value, "tip": tooltip, "colour": row.colour, "series": row.label}
        | {"top": top + (i * 2 % 5 - 2) * stagger}
        for row, top in placed
        for i, (value, tooltip) in enumerate(row.dots)
    ]
    x = _x("value", chart.x_title, 5, grid=False, labelBound=True)
    layers = [
        _tracks([top for _, top in placed], NARROW - 2),
        marks(dots)
        .mark_circle(size=42, opacity=0.65)
        .encode(x=x, y=pixel_y(), color=colour(), description=tip()),
        marks([_tick(row.mean, row.label, top, 9) | {"colour": row.colour} for row, top in placed])
        .mark_rule(aria=False, color=INK, strokeWidth=1.5)
        .encode(x=x, y=pixel_y(), y2=alt.Y2("bottom")),
        words(names, align="left"),
    ]
    return framed(layers, NARROW, height, left=1, right=1, bottom=44)


def bars(chart: kinds.BarChart) -> alt.LayerChart:
    step, thickness = (36, 9) if len(chart.rows) <= 12 else (27, 6)
    room = _ABOVE - 8 - widest(row.text for row in chart.rows)
    names, tops, height = _headed([row.label for row in chart.rows], room, step)
    placed = [(row, top + 17) for row, top in zip(chart.rows, tops, strict=True)]
    largest = max(row.value for row in chart.rows) or 1
    data = [
        {**vars(row), "top": top, "bottom": top + thickness}
        | {"right": max(NARROW * row.value / largest, 1 if row.value else 0)}
        for row, top in placed
    ]
    x, y2 = alt.X("right:Q", scale=None, axis=None), alt.Y2("bottom")
    layers = [
        marks(data)
        .mark_rect()
        .encode(x=x, x2=alt.value(0), y=pixel_y(), y2=y2, color=colour(), description=tip()),
        words(names, align="left"),
        words([text(row.text, NARROW, top - 8) for row, top in placed], align="right", color=MUTED),
    ]
    return framed(layers, NARROW, height)
