"""Charts with one labelled row for each model, pair or class."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat

import altair as alt
from rich.cells import cell_len

from evalreport.report.charts import kinds
from evalreport.report.charts.channels import axis, colour, outlined, pixel_y, tip
from evalreport.report.charts.kinds import GREY, INK, MUTED, PAPER, RULE, Estimate
from evalreport.report.charts.theme import NARROW, WIDE, Datum, framed, marks, ranged, text, words
from evalreport.report.text import shorten, wrapped

# A line of text, and whether it is quiet.
_Line = tuple[str, bool]
_LEADING = 15
# The characters that fit on a line beside a wide plot, and above a narrow one.
_BESIDE, _ABOVE = 40, 60


def _x(field: str, title: str, ticks: int, *, grid: bool = True) -> alt.X:
    scale = alt.Scale(zero=False, nice=False, padding=14)
    return alt.X(f"{field}:Q", scale=scale, axis=axis(title, ticks=ticks, grid=grid))


def _tracks(tops: Sequence[float], width: int) -> alt.Chart:
    chart: alt.Chart = (
        marks([{"top": top} for top in tops])
        .mark_rule(aria=False, color=RULE)
        .encode(x=alt.value(0), x2=alt.value(width), y=pixel_y())
    )
    return chart


def _tick(value: float | None, series: str, top: float, reach: int) -> Datum:
    return {"value": value, "series": series, "top": top - reach, "bottom": top + reach}


def _dot(row: Estimate, top: float) -> Datum:
    return {**vars(row), "top": top, "fill": PAPER if row.hollow else row.colour}


def _name(row: Estimate, cells: int) -> list[_Line]:
    """A name and its detail. They wrap, and are cut only past two lines each."""
    name, detail = (
        wrapped(shorten(part, 2 * cells - 8), cells) for part in (row.label, row.detail)
    )
    return [(line, False) for line in name] + [(line, True) for line in detail]


def _numbers(row: Estimate) -> list[_Line]:
    remark = wrapped(shorten(row.remark, 80), _BESIDE)
    return [*((line, False) for line in remark), (row.text, bool(remark))]


def _above(row: Estimate) -> list[_Line]:
    """Names and numbers over a row's marks, for a narrow screen."""
    numbers = " · ".join(filter(None, [row.remark, row.text]))
    if cell_len(numbers) <= _ABOVE:
        return [*_name(row, _ABOVE), (numbers, True)]
    lines = [*wrapped(shorten(row.remark, 80), _ABOVE), row.text]
    return [*_name(row, _ABOVE), *((line, True) for line in lines)]


def _written(blocks: Iterable[tuple[list[_Line], float, float]], limit: int) -> list[alt.Chart]:
    """Blocks of lines, each given with its left edge and its middle."""
    data: dict[bool, list[Datum]] = {False: [], True: []}
    for lines, left, middle in blocks:
        for i, (line, quiet) in enumerate(lines):
            data[quiet].append(text(line, left, middle + _LEADING * (i - (len(lines) - 1) / 2)))
    return [
        words(data[False], align="left", limit=limit),
        words(data[True], align="left", color=MUTED, limit=limit),
    ]


def _margin(blocks: Iterable[list[_Line]], pixels_a_cell: float) -> int:
    return 24 + round(pixels_a_cell * max(cell_len(line) for each in blocks for line, _ in each))


def intervals(chart: kinds.IntervalChart) -> alt.LayerChart:
    rows, wide = chart.rows, chart.wide
    names = [_name(row, _BESIDE) if wide else _above(row) for row in rows]
    numbers = [*map(_numbers, rows)]
    if wide:
        steps = [
            _LEADING * max(2, *map(len, both)) + 10 for both in zip(names, numbers, strict=True)
        ]
    else:
        steps = [_LEADING * len(lines) + 30 for lines in names]
    ends = zip(accumulate(steps), steps, strict=True)
    tops = [end - (step / 2 if wide else 14) for end, step in ends]
    placed = list(zip(rows, tops, strict=True))
    left, right = min(250, max(130, _margin(names, 6.4))), min(258, _margin(numbers, 6.2))
    plot, height = WIDE - left - right if wide else NARROW - 2, sum(steps)

    def x(field: str) -> alt.X:
        return _x(field, chart.x_title, 6 if wide else 5, grid=wide)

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
    data = [{**_dot(row, top), "series": row.label} for row, top in placed]
    layers += [
        marks(ranged(data))
        .mark_rule(aria=False, strokeWidth=2.5, strokeCap="round")
        .encode(x=x("low"), x2=alt.X2("high"), y=pixel_y(), color=colour()),
        marks(data)
        .mark_point(size=85, opacity=1, strokeWidth=2)
        .encode(x=x("value"), y=pixel_y(), description=tip(), **outlined()),
    ]
    if wide:
        layers += _written(zip(names, repeat(-left), tops), 240)
        layers += _written(zip(numbers, repeat(plot + 18), tops), 240)
        return framed(layers, WIDE, height, left=left, right=right, top=2, bottom=44)
    middles = [top - 11.5 - _LEADING * len(n) / 2 for n, top in zip(names, tops, strict=True)]
    layers += _written(zip(names, repeat(0), middles), NARROW - 4)
    return framed(layers, NARROW, height, left=1, right=1, bottom=44)


def dots(chart: kinds.DotChart) -> alt.LayerChart:
    rows = chart.rows
    step = 34 if any(row.detail for row in rows) else 22
    placed = [(row, (i + 0.5) * step) for i, row in enumerate(rows)]
    longest = max(len(name) for row in rows for name in (row.label, row.detail))
    left = min(150, 12 + round(6.2 * longest))
    right = 14 + round(6.7 * max(len(row.text) for row in rows))
    plot, height = NARROW - left - right, step * len(rows)

    def x(field: str) -> alt.X:
        return _x(field, chart.x_title, 4, grid=False)

    layers = [_tracks([top for _, top in placed], plot)]
    if chart.reference is not None:
        line = marks([{"value": chart.reference}]).encode(x=x("value"))
        layers.append(line.mark_rule(aria=False, color=MUTED, strokeDash=[3, 3]))
    ticks = [_tick(r.baseline, "Baseline", top, 7) for r, top in placed if r.baseline is not None]
    data = [_dot(row, top) for row, top in placed]
    names = [text(row.label, -left, top - 7 if row.detail else top) for row, top in placed]
    details = [text(row.detail, -left, top + 7) for row, top in placed]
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
        words(names, align="left", limit=left - 4),
        words(details, align="left", color=MUTED, fontSize=11),
        words([text(row.text, plot + right, top) for row, top in placed], align="right"),
    ]
    return framed(layers, NARROW, height, left=left, right=right, top=2, bottom=44)


def strips(chart: kinds.StripChart) -> alt.LayerChart:
    step, stagger = (66, 5) if len(chart.rows) <= 4 else (46, 2.5)
    placed = [(row, i * step + 22 + 3 * stagger) for i, row in enumerate(chart.rows)]
    # Staggered, so that ties stay visible.
    dots = [
        {"value": value, "tip": tooltip, "colour": row.colour, "series": row.label}
        | {"top": top + (i * 2 % 5 - 2) * stagger}
        for row, top in placed
        for i, (value, tooltip) in enumerate(row.dots)
    ]
    names = [text(shorten(row.label, 60), 0, top - 14 - 2.5 * stagger) for row, top in placed]
    x = _x("value", chart.x_title, 5, grid=False)
    layers = [
        _tracks([top for _, top in placed], NARROW - 2),
        marks(dots)
        .mark_circle(size=42, opacity=0.65)
        .encode(x=x, y=pixel_y(), color=colour(), description=tip()),
        marks([_tick(row.mean, row.label, top, 9) | {"colour": row.colour} for row, top in placed])
        .mark_rule(aria=False, color=INK, strokeWidth=1.5)
        .encode(x=x, y=pixel_y(), y2=alt.Y2("bottom")),
        words(names, align="left", limit=NARROW - 4),
    ]
    return framed(layers, NARROW, step * len(placed), left=1, right=1, bottom=44)


def bars(chart: kinds.BarChart) -> alt.LayerChart:
    step, thickness = (36, 9) if len(chart.rows) <= 12 else (27, 6)
    placed = [(row, i * step + 17) for i, row in enumerate(chart.rows)]
    largest = max(row.value for row in chart.rows) or 1
    data = [
        {**vars(row), "top": top, "bottom": top + thickness}
        | {"right": max(NARROW * row.value / largest, 1 if row.value else 0)}
        for row, top in placed
    ]
    names = [text(row.label, 0, top - 8) for row, top in placed]
    x, y2 = alt.X("right:Q", scale=None, axis=None), alt.Y2("bottom")
    layers = [
        marks(data)
        .mark_rect()
        .encode(x=x, x2=alt.value(0), y=pixel_y(), y2=y2, color=colour(), description=tip()),
        words(names, align="left", limit=NARROW - 100),
        words([text(row.text, NARROW, top - 8) for row, top in placed], align="right", color=MUTED),
    ]
    return framed(layers, NARROW, step * len(placed))
