"""The critical-difference diagram: where its parts lie, and its Vega-Lite."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.report.charts.kinds import INK, MUTED, RankChart
from evalreport.report.charts.lettering import widest, wrap_names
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

# Lengths are in pixels, for text of 12. A stem runs `_REACH` past the axis, under its mean rank.
_AXIS, _LEADING, _REACH, _PAD = 46, 14, 46, 6
# The room that a name's side of the diagram needs besides the name.
_MARGIN = _REACH + _PAD + 2
# More models than this crowd the axis, so they get small dots, plain bars and no colours.
_MOST_COLOURED = 15


@dataclass(frozen=True)
class RankLayout:
    """The parts of a diagram, placed in pixels from its top left. All lines are level or upright.

    `names` are by the end at which they are aligned, "left" or "right". Other text is centred.
    """

    height: float
    axis: list[Datum]
    scale: list[Datum]
    stems: list[Datum]
    dots: list[Datum]
    bars: list[Datum]
    knots: list[Datum]
    names: dict[str, list[Datum]]
    ranks: list[Datum]


def _line(left: float, top: float, right: float, bottom: float, ink: str) -> Datum:
    return {"left": left, "top": top, "right": right, "bottom": bottom, "colour": ink}


def _ticks(count: int, length: float) -> list[int]:
    """Round ranks that leave room for their labels, and the first."""
    steps = (1, 2, 5, 10, 20, 50, 100)
    step = next((step for step in steps if step * length / (count - 1) >= 26), count)
    return sorted({1, *range(step if step > 2 else 1, count + 1, step)})


def _levels(bars: Sequence[tuple[float, float]]) -> list[int]:
    """For each bar, from left to right, the first level on which it is clear of the others."""
    ends: dict[int, float] = {}
    levels = []
    for left, right in bars:
        level = next((level for level, end in ends.items() if end + 14 < left), len(ends))
        ends[level] = right
        levels.append(level)
    return levels


def rank_layout(
    chart: RankChart, names: Sequence[Sequence[str]], widths: Sequence[float], width: float
) -> RankLayout:
    """The diagram at a `width`, given the lines of the models' `names` and their `widths`."""
    count, is_crowded = len(chart.rows), len(chart.rows) > _MOST_COLOURED
    on_left = (count + 1) // 2 if chart.wide else count
    start = max(widths[:on_left]) + _MARGIN
    end = width - (max(widths[on_left:]) + _MARGIN if chart.wide else 12)

    def x(rank: float) -> float:
        return start + (end - start) * (rank - 1) / (count - 1)

    levels = _levels([(x(bar[0]), x(bar[-1])) for bar in chart.cliques])
    heights = [_AXIS + 16 + (7 if is_crowded else 10) * level for level in levels]
    first = max(heights, default=_AXIS) + 16
    stems, dots, ranks, height = [], [], [], first
    labels: dict[str, list[Datum]] = {"right": [], "left": []}
    # The outermost stem on each side is the shortest, so no two lines cross.
    sides = [("right", start - _REACH, -1, range(on_left))]
    sides.append(("left", end + _REACH, 1, range(count - 1, on_left - 1, -1)))
    for align, edge, outwards, members in sides:
        bottom = first
        for i in members:
            row, room = chart.rows[i], _LEADING * len(names[i]) + (5 if is_crowded else 10)
            stem, top, ink = x(row.value), bottom + room / 2, MUTED if is_crowded else row.colour
            stems += [_line(stem, _AXIS, stem, top, ink), _line(stem, top, edge, top, ink)]
            dots.append({**vars(row), "left": stem, "top": _AXIS, "colour": ink})
            labels[align] += stacked(names[i], edge + _PAD * outwards, top + 1, _LEADING)
            ranks.append(text(row.text, edge - outwards * (_REACH / 2 - 3), top - 8))
            bottom += room
        height = max(height, bottom)
    ticks, placed = _ticks(count, end - start), [*zip(heights, chart.cliques, strict=True)]
    axis = [_line(x(tick), _AXIS - 7, x(tick), _AXIS, INK) for tick in ticks]
    scale = [text(str(tick), x(tick), _AXIS - 16) for tick in ticks]
    # Knots show a bar's members, since one that overhung them would touch other models' stems.
    knots = [(top, [bar[0], bar[-1]] if is_crowded else bar) for top, bar in placed]
    return RankLayout(
        height + 2,
        [_line(start, _AXIS, end, _AXIS, INK), *axis],
        [*scale, text("Mean rank (1 is best)", (start + end) / 2, 9)],
        stems,
        dots,
        [_line(x(bar[0]), top, x(bar[-1]), top, INK) for top, bar in placed],
        [{"left": x(rank), "top": top} for top, members in knots for rank in members],
        labels,
        ranks,
    )


def _lines(data: list[Datum], width: float) -> Spec:
    rules = mark("rule", strokeWidth=width, strokeCap="round")
    return layer(data, rules, x=LEFT, x2=RIGHT, y=TOP, y2=BOTTOM, color=COLOUR)


def critical_difference(chart: RankChart) -> Spec:
    width, room = (WIDE, 180) if chart.wide else (NARROW, 130)
    wrapped = wrap_names((row.label for row in chart.rows), room)
    names = [wrapped[row.label] or [""] for row in chart.rows]
    # A page's font may be a little wider than the one that is measured.
    parts = rank_layout(chart, names, [1.08 * widest(lines) for lines in names], width)
    is_crowded = len(chart.rows) > _MOST_COLOURED
    knots = mark("circle", size=20 if is_crowded else 45, opacity=1, color=INK)
    dots = mark("circle", size=24 if is_crowded else 70, opacity=1)
    layers = [
        _lines(parts.axis, 1),
        words(parts.scale, align="center"),
        _lines(parts.stems, 0.75 if is_crowded else 1.5),
        _lines(parts.bars, 3 if is_crowded else 4),
        layer(parts.knots, knots, x=LEFT, y=TOP),
        layer(parts.dots, dots, x=LEFT, y=TOP, color=COLOUR, description=TIP),
        *(words(texts, align=align) for align, texts in parts.names.items()),
        words(parts.ranks, align="center", color=MUTED),
    ]
    return framed(layers, width, parts.height)
