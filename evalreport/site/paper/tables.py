"""A table as Markdown, or as the rows of a CSV file."""

import re
from collections.abc import Iterator, Sequence

from evalreport.report import gfm
from evalreport.report.figures import Cell
from evalreport.report.markdown import render_table
from evalreport.results.rounding import MINUS
from evalreport.site.paper.exhibits import Exhibit
from evalreport.site.paper.score_caption import VOID, Marks, caption, flagged_rows
from evalreport.site.sections.score_table import DASH, ScoreCell, ScoreTable

_BEST = "best"
_NUMBER = re.compile(rf"[{MINUS}+]?\d{{1,3}}(,\d{{3}})*(\.\d+)?")


def markdown_table(exhibit: Exhibit) -> str:
    table = _in_bold(exhibit.scores) if exhibit.scores else render_table(exhibit.table)
    return gfm.document([f"**{gfm.escape(exhibit.heading)}**", table])


def _in_bold(scores: ScoreTable) -> str:
    """The table of datasets by models, with its best scores in bold, and its caption."""

    def written(score: ScoreCell) -> Cell:
        text = (score.text or DASH) + VOID * score.is_void
        return Cell(text, score.interval, _BEST * score.is_best)

    def markdown(cell: Cell) -> str:
        if cell.style != _BEST:
            return gfm.escape(cell.plain)
        return Cell(f"**{cell.text}**", cell.detail).plain

    table = scores.table(written, flagged_rows(scores))
    head, *rows = ([markdown(Cell.of(c)) for c in row] for row in (table.columns, *table.rows))
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---", *["--:"] * len(head[1:])], *rows))
    return "\n".join([*lines, "", gfm.escape(caption(scores, Marks()))])


def csv_rows(exhibit: Exhibit) -> Iterator[list[str]]:
    """A table's rows for CSV. Second lines, such as intervals, get columns of their own."""
    table = exhibit.table
    heads, *rows = ([Cell.of(cell) for cell in row] for row in (table.columns, *table.rows))
    detailed = {i for row in rows for i, cell in enumerate(row) if cell.detail}

    def spread(cells: Sequence[tuple[str, str]]) -> list[str]:
        texts = (text for i, pair in enumerate(cells) for text in pair[: 1 + (i in detailed)])
        return [gfm.one_line(text).strip() for text in texts]

    yield spread([(head.plain, f"{head.plain}: detail") for head in heads])
    for row in rows:
        yield spread(
            [
                (_number(cell.text) if i and i not in table.prose else cell.text, cell.detail)
                for i, cell in enumerate(row)
            ]
        )


def notes(exhibits: Sequence[Exhibit]) -> str:
    """Each table's title and notes as Markdown, since CSV has no place for them."""
    lines = []
    for exhibit in exhibits:
        text = " ".join([f"{exhibit.heading}.", *exhibit.table.notes])
        lines.append(f"{gfm.code(exhibit.name)}: {gfm.escape(text)}")
    return gfm.document(lines)


def _number(text: str) -> str:
    return text.replace(MINUS, "-").replace(",", "") if _NUMBER.fullmatch(text) else text
