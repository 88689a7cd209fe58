"""Reads a table from a spreadsheet."""

import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineWorkbook

from evalreport.core.errors import Refused, unknown
from evalreport.data.io.header import HEAD_ROWS, names_target, widest
from evalreport.data.io.table import NoRows, RawTable, tidy
from evalreport.data.io.unpacking import member_sizes
from evalreport.data.io.workbook_gaps import without_gaps
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import as_text

Rows = list[tuple[int, list[Any]]]


def read_workbook(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    file, numbers = without_gaps(file)
    with CalamineWorkbook.from_filelike(file) as book:
        if read.sheet is not None and read.sheet not in book.sheet_names:
            raise unknown(
                f'the workbook has no sheet "{read.sheet}".', read.sheet, book.sheet_names
            )
        sheets = {
            name: _filled(
                book.get_sheet_by_name(name).to_python(skip_empty_area=False), numbers, read
            )
            for name in ([read.sheet] if read.sheet else book.sheet_names)
        }
    sheet, start = _layout({name: rows for name, rows in sheets.items() if rows}, target, read)
    rows = sheets[sheet][start:]
    names = read.columns or [as_text(cell) for cell in rows.pop(0)[1]]
    frame = pd.DataFrame([cells for _, cells in rows], index=[n for n, _ in rows], dtype=object)
    if read.columns:
        frame = frame.loc[:, (frame != "").any()]
    if not frame.empty and len(names) != frame.shape[1]:
        raise Refused(f"read.columns has {len(names)} names for {frame.shape[1]} columns.")
    return tidy(frame if frame.empty else frame.set_axis(names, axis=1))


def workbook_sizes(file: IO[bytes]) -> Iterator[int]:
    """What a workbook unpacks to. An old .xls is no archive, and is not compressed."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            yield from member_sizes(book, book.infolist())


def _filled(cells: list[list[Any]], numbers: Sequence[int], read: ReadSpec) -> Rows:
    trimmed = (
        (number, [cell.strip() if isinstance(cell, str) else cell for cell in row])
        for number, row in zip(numbers, cells, strict=False)
        if number > (read.skip_rows or 0) and row.count("") < len(row)
    )
    return [(number, row) for number, row in trimmed if row.count("") < len(row)]


def _layout(sheets: dict[str, Rows], target: str, read: ReadSpec) -> tuple[str, int]:
    """The sheet, and the index of the first of its rows to read."""
    if not sheets:
        raise NoRows("the workbook is empty.")
    head = 1 if read.columns or read.skip_rows is not None else HEAD_ROWS
    options = [
        ((sheet, index), [as_text(cell) for cell in cells])
        for sheet, rows in sheets.items()
        for index, (_, cells) in enumerate(rows[:head])
    ]
    headers: dict[str, int] = {}
    for (sheet, index), cells in options:
        if read.columns or names_target(cells, target):
            headers.setdefault(sheet, index)
    if len(headers) > 1:
        listed = ", ".join(f'"{sheet}"' for sheet in headers)
        message = f"the sheets {listed} could each be the table. Choose with read.sheet."
        raise Refused(message, code="ambiguous", suggestion="read.sheet")
    return next(iter(headers.items())) if headers else widest(options)
