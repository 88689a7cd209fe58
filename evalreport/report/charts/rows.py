"""Charts with one labelled row for each model, pair or class."""

import textwrap

import altair as alt

from evalreport.report.charts.theme import (
    MUTED,
    NARROW,
    PAPER,
    WIDE,
    Row,
    axis,
    colour,
    framed,
    marks,
    pixel_y,
    words,
)
from evalreport.report.text import shorten


def _x(field: str, title: str, ticks: int, *, grid: bool = True) -> alt.X:
    scale = alt.Scale(zero=False, nice=False, padding=14)
    return alt.X(f"{field}:Q", scale=scale, axis=axis(title, ticks=ticks, grid=grid))


def _tracks(rows: list[Row], width: int) -> alt.Chart:
    chart: alt.Chart = (
        marks([{"top": row["top"]} for row in rows])
        .mark_rule(aria=False, color="var(--rule)")
        .encode(x=alt.value(0), x2=alt.value(width), y=pixel_y())
    )
    return chart


def _tick(row: Row, value: float, series: str, reach: int) -> Row:
    top = row["top"]
    return {"value": value, "series": series, "top": top - reach, "bottom": top + reach}


def _beside(rows: list[Row], left: int, right: int) -> list[alt.Chart]:
    """Names left of the plot and numbers right of it, each on one or two lines."""
    names, quiet, numbers = [], [], []
    for row in rows:
        top, versus, remark = row["top"], row["versus"], row["remark"]
        lines = [shorten(row["label"], 40)]
        if not versus and len(row["label"]) > 38:
            first, *rest = textwrap.wrap(row["label"], 36)
            lines = [first, shorten(" ".join(rest), 38)]
        start = top - 7.5 if versus or len(lines) > 1 else top
        names += [{"text": t, "left": left, "top": start + 15 * i} for i, t in enumerate(lines)]
        numbers.append(
            {"text": remark or row["text"], "left": right, "top": top - 7.5 if remark else top}
        )
        quiet.append({"text": shorten(versus, 40), "left": left, "top": top + 7.5})
        quiet.append({"text": row["text"] if remark else "", "left": right, "top": top + 7.5})
    return [words(names + numbers, align="left", limit=240), _quiet(quiet, 240)]


def _quiet(rows: list[Row], limit: int) -> alt.Chart:
    return words(rows, align="left", color=MUTED, limit=limit)


def _above(rows: list[Row], lines: int) -> list[alt.Chart]:
    """Names and numbers over each row's marks, for a narrow screen."""
    names, quiet = [], []
    for row in rows:
        top = row["top"] - 15 * lines - 4
        names.append({"text": shorten(row["label"], 60), "left": 0, "top": top})
        numbers = " · ".join(filter(None, [row["remark"], row["text"]]))
        for i, text in enumerate(filter(None, [shorten(row["versus"], 60), numbers]), 1):
            quiet.append({"text": text, "left": 0, "top": top + 15 * i})
    return [words(names, align="left", limit=NARROW - 4), _quiet(quiet, NARROW - 4)]


def intervals(
    rows: list[Row], title: str, reference: float | None, margin: float | None, wide: bool
) -> alt.LayerChart:
    """A dot and its interval for each row, with a dashed line at `reference`."""
    lines = 3 if any(row["versus"] for row in rows) else 2
    step = 40 if wide else 15 * lines + 30
    offset = step / 2 if wide else step - 14
    rows = [{**row, "series": row["label"], "top": i * step + offset} for i, row in enumerate(rows)]
    longest = max(len(row[key]) for row in rows for key in ("label", "versus"))
    left = min(250, max(130, 24 + round(6.4 * longest)))
    right = min(240, 24 + round(6.2 * max(len(row[k]) for row in rows for k in ("text", "remark"))))
    plot = WIDE - left - right if wide else NARROW - 2

    def x(field: str) -> alt.X:
        return _x(field, title, 6 if wide else 5, grid=wide)

    def across(values: Row) -> tuple[alt.Chart, dict[str, object]]:
        # On a narrow screen a full-height guide would run through the names.
        spans = [(0, step * len(rows))] if wide else [(r["top"] - 8, r["top"] + 8) for r in rows]
        data = [{**values, "top": top, "bottom": bottom} for top, bottom in spans]
        return marks(data), {"y": pixel_y(), "y2": alt.Y2("bottom")}

    layers = [] if wide else [_tracks(rows, plot)]
    if margin:
        band, span = across({"low": -margin, "high": margin})
        band = band.mark_rect(aria=False, color=MUTED, opacity=0.14)
        layers.append(band.encode(x=x("low"), x2=alt.X2("high"), **span))
    if reference is not None:
        line, span = across({"value": reference})
        line = line.mark_rule(aria=False, color=MUTED, strokeDash=[3, 3])
        layers.append(line.encode(x=x("value"), **span))
    layers += [
        marks([row for row in rows if None not in (row["low"], row["high"])])
        .mark_rule(aria=False, strokeWidth=2.5, strokeCap="round")
        .encode(x=x("low"), x2=alt.X2("high"), y=pixel_y(), color=colour()),
        marks([{**row, "fill": PAPER if row["hollow"] else row["colour"]} for row in rows])
        .mark_point(size=85, opacity=1, strokeWidth=2)
        .encode(
            x=x("value"),
            y=pixel_y(),
            fill=alt.Fill("fill:N", scale=None),
            stroke=alt.Stroke("colour:N", scale=None),
            description=alt.Description("tip:N"),
        ),
    ]
    height = step * len(rows)
    if wide:
        layers += _beside(rows, -left, plot + 18)
        return framed(layers, WIDE, height, left=left, right=right, top=2, bottom=44)
    return framed(layers + _above(rows, lines), NARROW, height, left=1, right=1, bottom=44)


def dots(rows: list[Row], title: str, ink: str, reference: float | None) -> alt.LayerChart:
    """A dot and its range beside each short label, compact enough to serve every screen."""
    step = 34 if any(row["detail"] for row in rows) else 22
    rows = [{**row, "top": (i + 0.5) * step} for i, row in enumerate(rows)]
    longest = max(len(row[key]) for row in rows for key in ("label", "detail"))
    left = min(150, 12 + round(6.2 * longest))
    right = 14 + round(6.7 * max(len(row["text"]) for row in rows))
    plot, height = NARROW - left - right, step * len(rows)

    def x(field: str) -> alt.X:
        return _x(field, title, 4, grid=False)

    layers = [_tracks(rows, plot)]
    if reference is not None:
        line = marks([{"value": reference}]).mark_rule(aria=False, color=MUTED, strokeDash=[3, 3])
        layers.append(line.encode(x=x("value")))
    if ticks := [_tick(r, r["baseline"], "Baseline", 7) for r in rows if r["baseline"] is not None]:
        rule = marks(ticks).mark_rule(aria=False, color="var(--baseline)", strokeWidth=2.5)
        layers.append(rule.encode(x=x("value"), y=pixel_y(), y2=alt.Y2("bottom")))
    names = [
        {"text": r["label"], "left": -left, "top": r["top"] - 7 * bool(r["detail"])} for r in rows
    ]
    details = [{"text": r["detail"], "left": -left, "top": r["top"] + 7} for r in rows]
    values = [{"text": r["text"], "left": plot + right, "top": r["top"]} for r in rows]
    layers += [
        marks([row for row in rows if None not in (row["low"], row["high"])])
        .mark_rule(aria=False, color=ink, strokeWidth=2, strokeCap="round")
        .encode(x=x("low"), x2=alt.X2("high"), y=pixel_y()),
        marks([{**row, "fill": PAPER if row["hollow"] else ink} for row in rows])
        .mark_point(size=56, opacity=1, stroke=ink, strokeWidth=1.6)
        .encode(
            x=x("value"),
            y=pixel_y(),
            fill=alt.Fill("fill:N", scale=None),
            description=alt.Description("tip:N"),
        ),
        words(names, align="left", limit=left - 4),
        words(details, align="left", color=MUTED, fontSize=11),
        words(values, align="right"),
    ]
    return framed(layers, NARROW, height, left=left, right=right, top=2, bottom=44)


def strips(rows: list[Row], title: str) -> alt.LayerChart:
    """Each row's `dots`, staggered so that ties stay visible, and a tick at its `value`."""
    step, stagger = (66, 5) if len(rows) <= 4 else (46, 2.5)
    rows = [{**row, "top": i * step + 22 + 3 * stagger} for i, row in enumerate(rows)]
    dots = [
        {**dot, "colour": row["colour"], "series": row["label"]}
        | {"top": row["top"] + (i * 2 % 5 - 2) * stagger}
        for row in rows
        for i, dot in enumerate(row["dots"])
    ]
    names = [
        {"text": shorten(r["label"], 60), "left": 0, "top": r["top"] - 14 - 2.5 * stagger}
        for r in rows
    ]
    x = _x("value", title, 5, grid=False)
    layers = [
        _tracks(rows, NARROW - 2),
        marks(dots)
        .mark_circle(size=42, opacity=0.65)
        .encode(x=x, y=pixel_y(), color=colour(), description=alt.Description("tip:N")),
        marks(
            [_tick(row, row["value"], row["label"], 9) | {"colour": row["colour"]} for row in rows]
        )
        .mark_rule(aria=False, color="var(--ink)", strokeWidth=1.5)
        .encode(x=x, y=pixel_y(), y2=alt.Y2("bottom")),
        words(names, align="left", limit=NARROW - 4),
    ]
    return framed(layers, NARROW, step * len(rows), left=1, right=1, bottom=44)


def bars(rows: list[Row]) -> alt.LayerChart:
    """A bar from zero for each count, under its name and number."""
    step = 36 if len(rows) <= 12 else 27
    largest = max(row["value"] for row in rows) or 1
    rows = [
        {**row, "top": i * step + 17, "bottom": (i + 1) * step - (10 if step > 30 else 4)}
        | {"right": max(NARROW * row["value"] / largest, 1 if row["value"] else 0)}
        for i, row in enumerate(rows)
    ]
    names = [{"text": row["label"], "left": 0, "top": row["top"] - 8} for row in rows]
    counts = [{"text": row["text"], "left": NARROW, "top": row["top"] - 8} for row in rows]
    layers = [
        marks(rows)
        .mark_rect(color="var(--data)")
        .encode(
            x=alt.X("right:Q", scale=None, axis=None),
            x2=alt.value(0),
            y=pixel_y(),
            y2=alt.Y2("bottom"),
            description=alt.Description("tip:N"),
        ),
        words(names, align="left", limit=NARROW - 100),
        words(counts, align="right", color=MUTED),
    ]
    return framed(layers, NARROW, step * len(rows))
