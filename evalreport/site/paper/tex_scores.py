"""The table of datasets by models in LaTeX, in the first of several shapes that fits a page.

A shape may drop the datasets' intervals, swap rows and columns, or stand the headings on end. One
that is longer than a page is a longtable, and one that is still too wide is continued in panels.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from evalreport.report import tex
from evalreport.report.formats import level
from evalreport.report.view import DatasetView
from evalreport.site.paper.score_caption import VOID, Marks, caption, flagged_rows
from evalreport.site.paper.tex_width import ems, widest_word, wrap
from evalreport.site.sections.score_table import DASH, ScoreCell, ScoreRow, ScoreTable

# Widths in ems of 8-point type: the article class's text (narrower than most), one column of two,
# the gap between columns, and a line of text stood on end.
_PAGE, _COLUMN, _GAP, _LEADING = 40.0, 26.0, 0.9, 1.12
# The widths that a row's name may take, widest first, and that of a heading on end.
_NAMES, _ON_END = (28.0, 22.0, 18.0, 16.0, 14.0, 12.0, 10.0), 10.0
# A page's height in lines, and the ems of a caption that take the height of one.
_LINES_ON_PAGE, _CAPTION_PER_LINE = 48, 26
_MOST_HEAD_LINES = 4
_DECIMALS = re.compile(r"\.\d+$|$")
_SETUP = (
    # A fixed size, since the shape was chosen for it, whatever the size of the paper's text.
    r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{0.45em}",
    # The usual bold is wider than plain type, which would put its digits out of line.
    r"\def\best#1{{\fontseries{b}\selectfont#1}}",
    r"\def\ends#1{{\fontsize{7}{8}\selectfont#1}}",
)


@dataclass(frozen=True)
class _Series:
    """A named row or column of scores. A rule stands before the row that `opens_foot`."""

    name: str
    cells: Sequence[ScoreCell]
    opens_foot: bool = False


@dataclass(frozen=True)
class _Shape:
    """One way to set the table. `name_room` is the width at which the rows' names wrap."""

    corner: str
    heads: Sequence[str]
    rows: Sequence[_Series]
    caption: str
    intervals: bool
    on_end: bool
    name_room: float

    @cached_property
    def names(self) -> list[list[str]]:
        return [wrap(row.name, self.name_room) for row in self.rows]

    @cached_property
    def columns(self) -> list[tuple[ScoreCell, ...]]:
        return [*zip(*(row.cells for row in self.rows), strict=True)]

    @cached_property
    def _decimals(self) -> list[str]:
        """Each column's longest run of decimals, with the point."""
        return [max((_decimals(cell.text) for cell in cells), key=len) for cells in self.columns]

    def padding(self, cell: ScoreCell, column: int) -> str:
        """What a score lacks on its right for the points of its column to line up."""
        lacking = self._decimals[column][len(_decimals(cell.text)) :]
        return re.sub(r"\d", "0", lacking) if cell.text else ""

    def interval(self, cell: ScoreCell) -> str:
        return f"[{cell.low}, {cell.high}]" if self.intervals and cell.low else ""

    @cached_property
    def _number_widths(self) -> list[float]:
        return [
            max(max(ems(c.text + self.padding(c, i)), ems(self.interval(c))) for c in cells)
            for i, cells in enumerate(self.columns)
        ]

    @cached_property
    def head_lines(self) -> list[list[str]]:
        """Each heading, on as few lines as its column allows with no word split."""
        if self.on_end:
            return [wrap(head, max(_ON_END, min(widest_word(head), 14))) for head in self.heads]
        lines = []
        for head, numbers in zip(self.heads, self._number_widths, strict=True):
            room = max(numbers, min(widest_word(head), _ON_END), self._even_share)
            while len(wrap(head, room)) > _MOST_HEAD_LINES and room < _ON_END:
                room += 1
            lines.append(wrap(head, room))
        return lines

    @cached_property
    def _name_width(self) -> float:
        return max(ems(line) for lines in ([self.corner], *self.names) for line in lines)

    @cached_property
    def _even_share(self) -> float:
        """The width that every heading may have, if the page holds them all at their narrowest."""
        needs = [
            max(numbers, min(widest_word(head), _ON_END))
            for head, numbers in zip(self.heads, self._number_widths, strict=True)
        ]
        room = _PAGE - self._name_width - _GAP * len(needs)
        shares = (half / 2 for half in range(2 * int(_ON_END), 0, -1))
        return next((s for s in shares if sum(max(s, need) for need in needs) <= room), 0)

    def width(self, panel: range) -> float:
        def of_head(lines: Sequence[str]) -> float:
            return _LEADING * len(lines) if self.on_end else max(map(ems, lines))

        columns = (max(self._number_widths[i], of_head(self.head_lines[i])) + _GAP for i in panel)
        return self._name_width + sum(columns)

    @cached_property
    def panels(self) -> list[range]:
        """The columns, in the fewest runs of about equal length that each fit the page."""
        total = len(self.heads)
        for parts in range(1, total + 1):
            panels = [range(total * i // parts, total * (i + 1) // parts) for i in range(parts)]
            if all(self.width(panel) <= _PAGE for panel in panels):
                break
        return panels

    @cached_property
    def pages(self) -> int:
        """About how many pages a panel takes, erring towards more."""
        heads = (max(map(ems, h)) / _LEADING if self.on_end else len(h) for h in self.head_lines)
        rows = (
            max(len(name), 2 if any(map(self.interval, row.cells)) else 1) + 0.3 * self.intervals
            for name, row in zip(self.names, self.rows, strict=True)
        )
        height = ems(self.caption) / _CAPTION_PER_LINE + max(heads) + sum(rows)
        return math.ceil(height / _LINES_ON_PAGE)

    @property
    def is_long(self) -> bool:
        return len(self.panels) > 1 or self.pages > 1

    @property
    def split_words(self) -> int:
        """How many of the rows' names are broken inside a word."""
        return sum(widest_word(row.name) > self.name_room for row in self.rows)


def tex_scores(scores: ScoreTable, name: str, heading: str) -> str:
    """The table, labelled `tab:name`. The list of tables shows its `heading`."""
    shape = _best_shape(scores)
    text = tex.caption(heading, shape.caption, f"tab:{name}")
    packages = ["booktabs", *["graphicx"] * shape.on_end, *["longtable"] * shape.is_long]
    lines = _long(shape, text) if shape.is_long else _float(shape, text)
    return "\n".join([rf"% Needs \usepackage{{{','.join(packages)}}}.", *lines]) + "\n"


def _best_shape(scores: ScoreTable) -> _Shape:
    """The first shape of those with the fewest panels, then split words, and then pages."""
    turns = (False, True) if len(scores.models) > len(scores.body) else (False,)
    grids = {
        (turned, intervals): _grid(scores, turned=turned, intervals=intervals)
        for turned, intervals in product(turns, (True, False))
    }
    shapes = (
        _Shape(*grid, intervals, on_end, room)
        for on_end, ((_, intervals), grid), room in product((False, True), grids.items(), _NAMES)
    )
    # Intervals double a table's length, so they are given only if it still fits a page.
    fitting = (shape for shape in shapes if not (shape.intervals and shape.is_long))
    return min(fitting, key=lambda shape: (len(shape.panels), shape.split_words, shape.pages))


def _grid(
    scores: ScoreTable, *, turned: bool, intervals: bool
) -> tuple[str, list[str], list[_Series], str]:
    """A shape's corner, headings, rows and caption."""
    series = [
        _Series(
            _name(scores, row), [c if intervals else replace(c, text=c.short) for c in row.cells]
        )
        for row in flagged_rows(scores)
        if row.view
    ]
    for row in scores.foot:
        series.append(_Series(row.title, row.cells, opens_foot=row is scores.foot[0]))
        if scores.study.suite and not intervals and any(cell.low for cell in row.cells):
            # Each end has a line of its own, which takes no more width than the score.
            limit = f"{level(scores.study.suite.confidence)} limit"
            series.append(_Series(f"Lower {limit}", [ScoreCell(c.low) for c in row.cells]))
            series.append(_Series(f"Upper {limit}", [ScoreCell(c.high) for c in row.cells]))
    text = caption(scores, Marks(intervals=intervals))
    if not scores.has_one_metric:
        text += " Higher is better for a metric with ↑, and lower for one with ↓."
    models = [*scores.models.values()]
    if not turned:
        return "Dataset", models, series, text
    by_model = zip(*(row.cells for row in series), strict=True)
    return "Model", [row.name for row in series], [*map(_Series, models, by_model)], text


def _name(scores: ScoreTable, row: ScoreRow) -> str:
    metric = f" ({_metric(row.view)})" if row.view and not scores.has_one_metric else ""
    return f"{row.title}{metric}"


def _metric(view: DatasetView) -> str:
    info = view.dataset.metrics[view.dataset.primary_metric]
    if info.ideal is not None:
        return f"{view.metric}, best at {info.ideal:g}"
    return f"{view.metric}\u00a0{'↑' if info.higher_is_better else '↓'}"


def _decimals(text: str) -> str:
    match = _DECIMALS.search(text)
    return match[0] if match else ""


def _float(shape: _Shape, title: str) -> list[str]:
    (panel,) = shape.panels
    kind = "table*" if shape.width(panel) > _COLUMN else "table"
    return [
        rf"\begin{{{kind}}}[htbp]",
        title,
        r"\medskip\centering",
        *_SETUP,
        rf"\begin{{tabular}}{_columns(panel)}",
        *_head(shape, panel),
        *_rows(shape, panel),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\end{{{kind}}}",
    ]


def _long(shape: _Shape, title: str) -> list[str]:
    lines = [
        r"\begingroup",
        "% A longtable cannot stand in one column of two.",
        r"\csname if@twocolumn\endcsname\onecolumn\aftergroup\twocolumn\fi",
        *_SETUP,
        r"\setlength{\LTcapwidth}{\linewidth}",
    ]
    continued = r"\caption[]{(continued)}\\"
    for i, panel in enumerate(shape.panels):
        lines += [r"\addtocounter{table}{-1}"] if i else []
        lines += [
            rf"\begin{{longtable}}{_columns(panel)}",
            *(continued if i else rf"{title}\\", *_head(shape, panel), r"\endfirsthead"),
            *(continued, *_head(shape, panel), r"\endhead"),
            *(r"\bottomrule", r"\endfoot"),
            *_rows(shape, panel),
            r"\end{longtable}",
        ]
    return [*lines, r"\endgroup"]


def _columns(panel: range) -> str:
    return f"{{@{{}}l{'r' * len(panel)}@{{}}}}"


def _stacked(lines: Sequence[str], baseline: str, side: str) -> str:
    """Lines of TeX one above another, with the top (t) or bottom (b) one on the row's baseline."""
    if len(lines) == 1:
        return lines[0]
    text = r"\\".join(lines)
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _head(shape: _Shape, panel: range) -> list[str]:
    def head(lines: Sequence[str]) -> str:
        text = _stacked([*map(tex.escape, lines)], "b", "l" if shape.on_end else "r")
        return rf"\hfill\rotatebox{{90}}{{{text}}}\hfill\null" if shape.on_end else text

    heads = [shape.corner, *(head(shape.head_lines[i]) for i in panel)]
    return [r"\toprule", " & ".join(heads) + r" \\", r"\midrule"]


def _rows(shape: _Shape, panel: range) -> Iterator[str]:
    foot = next((i for i, row in enumerate(shape.rows) if row.opens_foot), len(shape.rows))
    is_tall = any(shape.interval(cell) for row in shape.rows for cell in row.cells)
    for i, (row, name) in enumerate(zip(shape.rows, shape.names, strict=True)):
        if i == foot:
            yield r"\midrule"
        elif i and is_tall:
            # Without a gap, an interval would seem to belong to the next row as much.
            yield r"\addlinespace[2pt]"
        cells = [_stacked([*map(tex.escape, name)], "t", "l")]
        cells += [_cell(shape, row.cells[column], column) for column in panel]
        # No page ends inside the foot, or just before it.
        is_held = shape.is_long and foot - 1 <= i < len(shape.rows) - 1
        yield " & ".join(cells) + r" \\" + "*" * is_held


def _cell(shape: _Shape, cell: ScoreCell, column: int) -> str:
    text = tex.escape(cell.text or DASH)
    if cell.is_best:
        text = rf"\best{{{text}}}"
    if cell.is_void:
        text += rf"\rlap{{\textsuperscript{{{tex.escape(VOID)}}}}}"
    padding = shape.padding(cell, column)
    if padding:
        text += rf"\phantom{{{padding}}}"
    interval = tex.escape(shape.interval(cell))
    return _stacked([text, rf"\ends{{{interval}}}"], "t", "r") if interval else text
