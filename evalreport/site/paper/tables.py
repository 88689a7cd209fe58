"""A table as Markdown, or as the rows of a CSV file."""

import re
from collections.abc import Iterator, Sequence

from evalreport.report import gfm
from evalreport.report.figures import Cell
from evalreport.report.markdown import render_table
from evalreport.results.rounding import MINUS
from evalreport.site.paper.exhibits import Exhibit

_NUMBER = re.compile(rf"[{MINUS}+]?\d{{1,3}}(,\d{{3}})*(\.\d+)?")


def markdown_table(exhibit: Exhibit) -> str:
    return gfm.document([f"**{gfm.escape(exhibit.heading)}**", render_table(exhibit.table)])


def csv_rows(exhibit: Exhibit) -> Iterator[list[str]]:
    """Second lines, such as intervals, get a column of their own, so numbers stay numbers."""
    table = exhibit.table
    heads, *rows = ([_cell(each) for each in row] for row in (table.columns, *table.rows))
    detailed = {at for row in rows for at, cell in enumerate(row) if cell.detail}

    def spread(cells: Sequence[tuple[str, str]]) -> list[str]:
        texts = (text for at, pair in enumerate(cells) for text in pair[: 1 + (at in detailed)])
        return [gfm.one_line(text).strip() for text in texts]

    names = [f"{head.text} ({head.detail})" if head.detail else head.text for head in heads]
    yield spread([(name, f"{name}: detail") for name in names])
    for row in rows:
        yield spread(
            [
                (_number(cell.text) if at and at not in table.prose else cell.text, cell.detail)
                for at, cell in enumerate(row)
            ]
        )


def notes(exhibits: Sequence[Exhibit]) -> str:
    """Each table's title and notes as Markdown, since CSV has no place for them."""
    return gfm.document(
        f"{gfm.code(each.name)}: {gfm.escape(' '.join([f'{each.heading}.', *each.table.notes]))}"
        for each in exhibits
    )


def _cell(cell: Cell | str) -> Cell:
    return Cell(cell) if isinstance(cell, str) else cell


def _number(text: str) -> str:
    return text.replace(MINUS, "-").replace(",", "") if _NUMBER.fullmatch(text) else text
