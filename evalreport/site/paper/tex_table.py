"""A table in LaTeX, needing only booktabs. One too wide or long for a page is split."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport.report import tex
from evalreport.report.charts import lettering
from evalreport.report.figures import Cell, Table
from evalreport.site.paper.exhibits import Exhibit

# Widths in ems: the article class's text (narrower than most), the gap between columns, and the
# caps on a numeric column and on a text column.
_PAGE, _GAP, _NUMBERS, _WORDS = 40.0, 1.0, 7.0, 12.0
_LINES_ON_PAGE = 40
_LONG_WORD = re.compile(r"\S{19,}")
# LaTeX stops with an error once about fifty floats are waiting for a page.
_MAKE_ROOM = (
    r"\maxdeadcycles=1000 "
    r"\expandafter\ifx\csname @freelist\endcsname\empty\clearpage\fi"
)
# The lines of each cell of a row.
_Row = Sequence[Sequence[str]]


def tex_table(exhibit: Exhibit) -> str:
    table = _remarks_beneath(exhibit.table)
    head, *rows = ([_lines(cell) for cell in row] for row in (table.columns, *table.rows))
    rows = [row + [[""]] * (len(head) - len(row)) for row in rows]
    prose = {0, *table.prose}
    widths = [
        _width(head[i], [line for row in rows for line in row[i]], i in prose)
        for i in range(len(head))
    ]
    parts = [
        _tabular(head, page, panel, prose)
        for panel in _panels(widths, prose)
        for page in _pages(rows, panel)
    ]
    lines = [r"% Needs \usepackage{booktabs}."]
    for i, part in enumerate(parts):
        caption = rf"\caption{{{tex.escape(exhibit.heading)}{' (continued)' if i else ''}}}"
        notes = table.notes if i == len(parts) - 1 else ()
        lines += [
            _MAKE_ROOM,
            r"\begin{table}[htbp]",
            rf"\addtocounter{{table}}{{-1}}{caption}"
            if i
            else rf"{caption}\label{{tab:{exhibit.name}}}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{0.5em}",
            *part,
            *(rf"\par\smallskip{{\raggedright {tex.escape(note)}\par}}" for note in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _remarks_beneath(table: Table) -> Table:
    """The table with a last column of remarks as footnotes, which spares it a second float."""
    if not table.rows or any(Cell.of(row[-1]).style != "note" for row in table.rows):
        return table
    rows, marks = [], dict[str, str]()
    for first, *middle, last in table.rows:
        head, remark = Cell.of(first), Cell.of(last).text
        # Not in brackets, which the table's own footnotes have.
        mark = remark and marks.setdefault(remark, f"({len(marks) + 1})")
        rows.append([replace(head, text=f"{head.text} {mark}".strip()), *middle])
    notes = [*(f"{mark} {remark}" for remark, mark in marks.items()), *table.notes]
    return replace(table, columns=table.columns[:-1], rows=rows, notes=notes)


def _lines(cell: Cell | str) -> list[str]:
    lines = [cell] if isinstance(cell, str) else [cell.text, cell.detail][: 1 + bool(cell.detail)]
    return [
        _LONG_WORD.sub(lambda word: "\u200b".join(re.findall(".{1,6}", word[0])), line)
        for line in lines
    ]


def _ems(text: str) -> float:
    """A little more than a text's width. TeX's fonts are a little wider than the charts'."""
    return 1.1 * lettering.width(text, 1)


def _width(head: Sequence[str], lines: Sequence[str], prose: bool) -> float:
    """A column's width in ems: its longest line, capped, but at least its longest word."""
    words = [word for line in (*head, *lines) for word in re.split("[ \u200b]", line)]
    longest = max(map(_ems, lines), default=0)
    return max(min(longest, _WORDS if prose else _NUMBERS), *map(_ems, words), 4)


def _panels(widths: Sequence[float], prose: set[int]) -> Iterator[dict[int, float]]:
    """Splits columns into groups that fit a page, as {index: width}. Each repeats column 0."""
    panels = [{0: widths[0]}]
    for i, width in list(enumerate(widths))[1:]:
        if len(panels[-1]) > 1 and _spare(panels[-1]) < width + _GAP:
            panels.append({0: widths[0]})
        panels[-1][i] = width
    for panel in panels:
        cramped = [i for i in panel if i in prose and panel[i] >= _WORDS]
        share = max(_spare(panel), 0) / max(len(cramped), 1)
        yield panel | {i: panel[i] + min(share, _WORDS) for i in cramped}


def _spare(panel: dict[int, float]) -> float:
    return _PAGE - sum(panel.values()) - _GAP * (len(panel) - 1)


def _pages(rows: Sequence[_Row], panel: dict[int, float]) -> list[list[_Row]]:
    pages: list[list[_Row]] = [[]]
    used = 0
    for row in rows:
        height = max(
            sum(math.ceil(_ems(line) / width) or 1 for line in row[i]) for i, width in panel.items()
        )
        if pages[-1] and used + height > _LINES_ON_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _tabular(
    head: _Row, rows: Sequence[_Row], panel: dict[int, float], prose: set[int]
) -> list[str]:
    def line(row: _Row) -> str:
        cells = (
            (r"\raggedright " if i in prose else r"\raggedleft ")
            + r"\par ".join(map(tex.escape, row[i]))
            for i in panel
        )
        return " & ".join(cells) + r" \tabularnewline"

    columns = "".join(f"p{{{width:.1f}em}}" for width in panel.values())
    # Without a gap, an interval under its score would seem to belong to the next row as much.
    gap = "\n\\addlinespace[2pt]\n" if any(len(cell) > 1 for row in rows for cell in row) else "\n"
    return [
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        *(r"\toprule", line(head), r"\midrule", gap.join(map(line, rows)), r"\bottomrule"),
        r"\end{tabular}",
    ]
