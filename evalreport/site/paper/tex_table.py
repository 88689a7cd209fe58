"""A table in LaTeX, needing only booktabs. One too wide or long for a page is split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from evalreport.report import tex
from evalreport.report.charts import lettering
from evalreport.report.figures import Cell, Table
from evalreport.site.paper.exhibits import Exhibit
from evalreport.site.paper.tex_scores import tex_scores

# Widths in ems: the article class's text (narrower than most), the gap between columns, and the
# cap on a numeric column.
_PAGE, _GAP, _NUMBERS = 40.0, 1.0, 7.0
# The caps on a text column. A narrower one is taken only if the table is then split less.
_WORDS = (12.0, 9.0, 7.0)
# Heights in lines: a page less a long caption, and the space that parts two rows or notes.
_LINES_ON_PAGE, _SKIP = 48, 0.3
_LONG_WORD, _UNBROKEN = re.compile(r"\S{13,}"), re.compile(r"[^\s\u200b]{19,}")
# LaTeX stops with an error once about fifty floats are waiting for a page.
_MAKE_ROOM = (
    r"\maxdeadcycles=1000 "
    r"\expandafter\ifx\csname @freelist\endcsname\empty\clearpage\fi"
)
# The lines of each cell of a row.
_Row = Sequence[Sequence[str]]
# Columns that are set side by side: the width of each, by its index.
_Panel = dict[int, float]


def tex_table(exhibit: Exhibit) -> str:
    if exhibit.scores:
        return tex_scores(exhibit.scores, exhibit.name, exhibit.heading)
    table = _remarks_beneath(exhibit.table)
    head, *rows = ([_lines(cell) for cell in row] for row in (table.columns, *table.rows))
    rows = [row + [[""]] * (len(head) - len(row)) for row in rows]
    prose = {0, *table.prose}
    # A second column of words, such as a pair's rival, helps to say which row is which.
    naming = [0, 1] if 1 in prose else [0]
    columns = [(head[i], [line for row in rows for line in row[i]]) for i in range(len(head))]
    needs = [max(map(_ems, lines), default=0) for _, lines in columns]
    layouts = (
        _panels(
            [_width(*c, cap if i in prose else _NUMBERS) for i, c in enumerate(columns)], naming
        )
        for cap in _WORDS
    )
    panels = [_widened(panel, needs) for panel in min(layouts, key=len)]
    parts: list[list[str]] = []
    for panel in panels:
        own = [i for i in panel if i not in naming]
        # A later part leaves out the rows of which it has nothing to say.
        shown = [row for row in rows if not parts or any(any(row[i]) for i in own)]
        notes = table.notes if panel is panels[-1] else ()
        parts += _pages(head, shown, notes, panel, prose)
    lines = [r"% Needs \usepackage{booktabs}."]
    for i, part in enumerate(parts):
        caption = rf"\caption{{{tex.escape(exhibit.heading)}{' (continued)' if i else ''}}}"
        lines += [
            _MAKE_ROOM,
            r"\begin{table}[htbp]",
            rf"\addtocounter{{table}}{{-1}}{caption}"
            if i
            else rf"{caption}\label{{tab:{exhibit.name}}}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{0.5em}",
            *part,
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
    return [*map(_breakable, lines)]


def _breakable(text: str) -> str:
    """The text with places to break its long words: at their joints, or else anywhere."""
    jointed = _LONG_WORD.sub(lambda word: re.sub(r"(?<=\S[-_/])(?=\w)", "\u200b", word[0]), text)
    return _UNBROKEN.sub(lambda word: "\u200b".join(re.findall(".{1,6}", word[0])), jointed)


def _ems(text: str) -> float:
    """A little more than a text's width. TeX's fonts are a little wider than the charts'."""
    return 1.1 * lettering.width(text, 1)


def _width(head: Sequence[str], lines: Sequence[str], cap: float) -> float:
    """A column's width in ems: its longest line, capped, but at least its longest word."""
    words = [word for line in (*head, *lines) for word in re.split("[ \u200b]", line)]
    return max(min(max(map(_ems, lines), default=0), cap), *map(_ems, words), 4)


def _panels(widths: Sequence[float], naming: Sequence[int]) -> list[_Panel]:
    """Splits columns into groups that fit a page. Each repeats the columns `naming` the rows."""
    repeated = {i: widths[i] for i in naming}
    panels = [dict(repeated)]
    for i, width in list(enumerate(widths))[len(naming) :]:
        if len(panels[-1]) > len(naming) and _spare(panels[-1]) < width + _GAP:
            panels.append(dict(repeated))
        panels[-1][i] = width
    return panels


def _widened(panel: _Panel, needs: Sequence[float]) -> _Panel:
    """The panel, with the page's spare width shared among the columns that would wrap."""
    cramped = [i for i in panel if needs[i] > panel[i]]
    share = max(_spare(panel), 0) / max(len(cramped), 1)
    return panel | {i: min(panel[i] + share, needs[i]) for i in cramped}


def _spare(panel: _Panel) -> float:
    return _PAGE - sum(panel.values()) - _GAP * (len(panel) - 1)


def _wrapped(text: str, width: float) -> int:
    """The number of lines that a text takes at a width, erring towards more."""
    # For a character that it lacks, pdfLaTeX prints the much wider code point.
    text = "".join(c if c.isascii() or tex.escape(c).isascii() else "[U+0000]\u200b" for c in text)
    if _ems(text) <= width:
        return 1
    lines, line = 1, ""
    for word in re.split("(?<= )|\u200b", text):
        if line and _ems((line + word).rstrip()) > 0.9 * width:
            lines, line = lines + 1, ""
        line += word
    return lines


def _pages(
    head: _Row, rows: Sequence[_Row], notes: Sequence[str], panel: _Panel, prose: set[int]
) -> Iterator[list[str]]:
    """A panel's rows and then the notes, in TeX, as many to a page as it holds."""

    def height(row: _Row) -> int:
        return max(sum(_wrapped(line, width) for line in row[i]) for i, width in panel.items())

    heights = [*map(height, rows), *(_wrapped(note, _PAGE) for note in notes)]
    starts, used = [0], 0.0
    for i, lines in enumerate(heights):
        # The last row stays with the notes.
        needed = sum(h + _SKIP for h in heights[i:]) if i == len(rows) - 1 else lines
        if used and height(head) + used + needed > _LINES_ON_PAGE:
            starts.append(i)
            used = 0
        used += lines + _SKIP
    for start, stop in pairwise([*starts, len(heights)]):
        has_rows = start < len(rows) or not start
        under = notes[max(start - len(rows), 0) : max(stop - len(rows), 0)]
        yield [
            *(_tabular(head, rows[start:stop], panel, prose) if has_rows else ()),
            *(rf"\par\smallskip{{\raggedright {tex.escape(note)}\par}}" for note in under),
        ]


def _tabular(head: _Row, rows: Sequence[_Row], panel: _Panel, prose: set[int]) -> list[str]:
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
