"""Matrices of shaded cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil
from operator import itemgetter

from evalreport.report.charts import lettering
from evalreport.report.charts.kinds import MUTED, HeatmapChart
from evalreport.report.charts.lettering import widest, widest_word, wrap, wrap_names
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
    quantitative,
    stacked,
    text,
    words,
)

_TEXT = "var(--cell)"
# The pixel widths to try for a row label, and for a rotated column label.
_BESIDE, _UPRIGHT = (96, 140), (70, 100, 135, 170)
_LEAST_BESIDE = 60
_MOST_LEVEL_LINES = 5


@dataclass(frozen=True)
class _Heads:
    """The column labels: their positioned lines of text, total height and text style."""

    lines: list[Datum]
    height: float
    style: Datum


@dataclass(frozen=True)
class MatrixLayout:
    """A matrix's measures in pixels, and its wrapped labels. `left` and `top` are its margins."""

    rows: list[list[str]]
    heads: _Heads
    size: int
    whole_width: int
    left: int
    top: float
    # The part of the left margin that the rows' title takes.
    title_width: int
    cell_width: float
    cell_height: int


def _wrapped(
    names: Sequence[str], rooms: Sequence[float], size: float, lines: int, most_lines: int
) -> list[list[str]]:
    """Wraps names at the narrowest of `rooms` that needs at most `lines`, or else the widest."""
    word = widest_word(names, size)
    fitting = (
        room
        for room in rooms
        if word <= room and all(len(wrap(name, room, size)) <= lines for name in names)
    )
    wrapped = wrap_names(names, next(fitting, rooms[-1]), size, max(lines, most_lines))
    return [wrapped[name] for name in names]


def _heads(names: Sequence[str], width: float, size: float) -> _Heads:
    """Lays out the column labels: horizontal if they fit, in a smaller font, or else rotated."""
    for small in (size, min(size, 10.5)):
        if widest_word(names, small) > width - 2:
            continue
        level = [wrap(name, width - 2, small) for name in names]
        depth = max(1, *map(len, level))
        if depth <= _MOST_LEVEL_LINES:
            lines = [
                text(line, (i + 0.5) * width - 0.5, -small - (small + 2) * above)
                for i, name in enumerate(level)
                for above, line in enumerate(reversed(name))
            ]
            return _Heads(lines, (small + 2) * depth - 2, {"fontSize": small, "align": "center"})
    abreast = max(1, int((width - 3) / (size + 1)))
    upright = _wrapped(names, _UPRIGHT, size, abreast, abreast)
    lines = [
        text(line, (i + 0.5) * width + (size + 1) * (j - (len(name) - 1) / 2), -4)
        for i, name in enumerate(upright)
        for j, line in enumerate(name)
    ]
    style = {"fontSize": size, "align": "left", "angle": 270}
    return _Heads(lines, widest(chain(*upright), size), style)


def layout(chart: HeatmapChart) -> MatrixLayout:
    columns = len(chart.columns)
    size, whole_width, most_lines = (11, WIDE, 3) if chart.dense else (12, NARROW, 6)
    tallest = 56 if chart.row_title and not chart.dense else 24
    title_width = size + 6 if chart.row_title else 0
    margin = 10 + title_width
    # Limit the row labels' width, so that each column has room for one rotated line of text.
    spare = max(whole_width - 1 - margin - (size + 1) * columns, _LEAST_BESIDE)
    rooms = [min(room, spare) for room in _BESIDE]
    rows = _wrapped(chart.rows, rooms, size, tallest // (size + 2), most_lines)
    left = int(widest(chain(*rows), size) + margin)
    width = min((whole_width - left - 1) / columns, 200 if columns == 1 else 110)
    # Whole pixels keep a large matrix's SVG small. Narrow columns are not rounded down.
    width = int(width) if width >= 8 else width
    depth = max(1, *map(len, rows))
    height = ceil(max(min(width, tallest), (size + 1) * depth + (4 if depth > 1 else 0)))
    heads = _heads(chart.columns, width, size)
    top = ceil(heads.height) + 8 + (size + 8 if chart.column_title else 0)
    return MatrixLayout(rows, heads, size, whole_width, left, top, title_width, width, height)


def heatmap(chart: HeatmapChart) -> Spec:
    laid, columns = layout(chart), chart.columns
    rows, heads, size, left, top = laid.rows, laid.heads, laid.size, laid.left, laid.top
    width, height, gap = laid.cell_width, laid.cell_height, min(1, laid.cell_width / 8)
    right, bottom = width * len(columns), height * len(rows)

    def box(row: float, column: float, across: float = 1) -> Datum:
        return {
            "left": column * width,
            "right": (column + across) * width - gap,
            "top": row * height,
            "bottom": (row + 1) * height - 1,
        }

    def middle(content: str, row: float, column: float) -> Datum:
        return text(content, (column + 0.5) * width - gap / 2, (row + 0.5) * height - 0.5)

    place = {"x": LEFT, "x2": RIGHT, "y": TOP, "y2": BOTTOM}
    shading = {**place, "color": COLOUR, "opacity": quantitative("shade", scale=None)}
    ems = max([0.5, *(lettering.width(tile.text, 1) for tile in chart.tiles)])
    shaded = [
        {**vars(tile), **box(tile.row, tile.column), "shade": 0.1 + 0.9 * tile.strength}
        for tile in chart.tiles
    ]
    # Sorted so that tiles of one shade are adjacent, and merge into one SVG path.
    untipped = sorted((t for t in shaded if not t["tip"]), key=itemgetter("colour", "shade"))
    sides = [stacked(name, -6, (i + 0.5) * height - 0.5, size + 1) for i, name in enumerate(rows)]
    across = {"text": chart.column_title, "left": right / 2, "top": size / 2 + 1 - top}
    down = {"text": chart.row_title, "left": size / 2 + 1 - left, "top": bottom / 2}
    # A second line needs a tall cell; without one, the tooltip and the table give it.
    details = [tile for tile in chart.tiles if tile.detail] if height >= 27 and width >= 27 else []
    lift = min(7, height / 5) / height if details else 0
    values = [middle(tile.text, tile.row - lift, tile.column) for tile in chart.tiles]
    under = [middle(tile.detail, tile.row + lift * 1.15, tile.column) for tile in details]
    stripes = [box(i, 0, len(columns)) for i in range(len(rows))]
    layers = [
        layer(stripes, mark("rect", color="var(--wash)"), **place),
        layer(untipped, mark("rect"), **shading),
        layer([tile for tile in shaded if tile["tip"]], mark("rect"), **shading, description=TIP),
        words(values, color=_TEXT, fontSize=round(min(size, (width - 1) / ems), 1)),
        words(under, color=_TEXT, fontSize=round(min(11, width / 3.3), 1)),
        words([*chain(*sides)], align="right", fontSize=size),
        words(heads.lines, **heads.style),
        words([across], color=MUTED, fontSize=size),
        words([down], color=MUTED, fontSize=size, angle=270),
    ]
    return framed(layers, laid.whole_width, bottom, left=left, top=top, bottom=2)
