"""The critical-difference diagram."""

from evalreport.report.charts.kinds import INK, MUTED, RULE, RankChart
from evalreport.report.charts.lettering import wrap_names
from evalreport.report.charts.vega import (
    BOTTOM,
    COLOUR,
    LEFT,
    NARROW,
    RIGHT,
    TIP,
    TOP,
    WIDE,
    Datum,
    Spec,
    framed,
    layer,
    mark,
    stacked,
    text,
    words,
)

_AXIS = 46


def _lines(data: list[Datum], width: float) -> Spec:
    rules = mark("rule", strokeWidth=width, strokeCap="round")
    return layer(data, rules, x=LEFT, x2=RIGHT, y=TOP, y2=BOTTOM, color=COLOUR)


def _line(left: float, top: float, right: float, bottom: float, ink: str) -> Datum:
    return {"left": left, "top": top, "right": right, "bottom": bottom, "colour": ink}


def critical_difference(chart: RankChart) -> Spec:
    count, wide = len(chart.rows), chart.wide
    width, start, end = (WIDE, 210, WIDE - 210) if wide else (NARROW, 160, NARROW - 12)
    on_left = (count + 1) // 2 if wide else count

    def x(rank: float) -> float:
        return start + (end - start) * (rank - 1) / (count - 1)

    first = _AXIS + 30 + 10 * len(chart.cliques)
    ticks = range(1, count + 1, 1 + count * 22 // (end - start))
    labels = wrap_names((row.label for row in chart.rows), start - 26)
    extra = 14 * (max(1, *map(len, labels.values())) - 1)
    step = 36 + extra
    stems, dots = [], []
    names: dict[str, list[Datum]] = {"right": [], "left": []}
    quiet: dict[str, list[Datum]] = {"right": [], "left": []}
    for i, row in enumerate(chart.rows):
        # The outermost stem on each side is the shortest, so no two lines cross.
        level, align, side = (i, "right", -1) if i < on_left else (count - 1 - i, "left", 1)
        stem, top = x(row.value), first + extra / 2 + step * level
        edge = (start if side < 0 else end) + 14 * side
        stems += [
            _line(stem, _AXIS, stem, top, row.colour),
            _line(stem, top, edge, top, row.colour),
        ]
        dots.append({**vars(row), "left": stem, "top": _AXIS})
        *name, rank = stacked([*labels[row.label], row.text], edge + 8 * side, top + 1.5, 14)
        names[align] += name
        quiet[align].append(rank)
    # Dots show a clique's members, since an overhanging bar would touch other models' lines.
    heights = [(_AXIS + 18 + 10 * i, bar) for i, bar in enumerate(chart.cliques)]
    joins = [_line(x(bar[0]), top, x(bar[-1]), top, INK) for top, bar in heights]
    knots = [{"left": x(rank), "top": top} for top, bar in heights for rank in bar]
    scale = [text(str(tick), x(tick), _AXIS - 16) for tick in ticks]
    scale.append(text("Mean rank; 1 is best", (start + end) / 2, 9))
    circles = mark("circle", size=90, opacity=1)
    layers = [
        _lines([_line(start, _AXIS, end, _AXIS, RULE)], 2),
        _lines([_line(x(tick), _AXIS - 6, x(tick), _AXIS, MUTED) for tick in ticks], 1),
        words(scale, align="center", color=MUTED),
        _lines(stems, 1.5),
        _lines(joins, 4),
        layer(knots, mark("circle", size=50, opacity=1, color=INK), x=LEFT, y=TOP),
        layer(dots, circles, x=LEFT, y=TOP, color=COLOUR, description=TIP),
        *(words(texts, align=align) for align, texts in names.items()),
        *(words(texts, align=align, color=MUTED) for align, texts in quiet.items()),
    ]
    return framed(layers, width, first + step * on_left - 14)
