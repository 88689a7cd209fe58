"""Reads a table from a spreadsheet workbook, with python-calamine."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from string import ascii_uppercase
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineWorkbook

from evalreport.core.errors import Refused, unknown
from evalreport.data.io.table import HEAD_ROWS, NoRows, RawTable, names_target, tidy, widest
from evalreport.data.io.unpacking import member_sizes
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import as_text

Rows = list[tuple[int, list[Any]]]
# Gaps are removed only from sheets of more than _FEW_CELLS, and never from the first columns.
_FEW_CELLS, _FEW_COLUMNS = 1_000_000, 100
_ALL_ROWS = range(1, 2**20 + 1)
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELL = re.compile(rb'(<(?:\w+:)?c\s[^>]*?\br=")([A-Z]+)(\d+)(?=")')
# A cell with a format and no value.
_BLANK = re.compile(rb"<(?:\w+:)?c\s[^>]*/>")


def read_workbook(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    """The table on the sheet that `read` names, or else on the one that names the target."""
    file, row_numbers = without_gaps(file)
    with CalamineWorkbook.from_filelike(file) as book:
        if read.sheet is not None and read.sheet not in book.sheet_names:
            raise unknown(
                f'the workbook has no sheet "{read.sheet}".', read.sheet, book.sheet_names
            )
        sheets = {
            name: _nonempty_rows(_sheet_cells(book, name), row_numbers, read)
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
    """The sizes of the pieces that a workbook unpacks to. An old .xls is not compressed."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            yield from member_sizes(book, book.infolist())


def _sheet_cells(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """A sheet's cells. Of merged cells, the first holds the value and the others are empty."""
    with warnings.catch_warnings():
        # load_merged_cells only fills merged_cell_ranges, which is not read here, so its default
        # may change. It cannot be passed, since python-calamine 0.5 lacks it.
        warnings.filterwarnings("ignore", "(?s).*load_merged_cells", DeprecationWarning)
        return book.get_sheet_by_name(name).to_python(skip_empty_area=False)


def _nonempty_rows(cells: list[list[Any]], row_numbers: Sequence[int], read: ReadSpec) -> Rows:
    """The rows that are neither empty nor skipped, trimmed, each with its row number."""
    trimmed = (
        (number, [cell.strip() if isinstance(cell, str) else cell for cell in row])
        for number, row in zip(row_numbers, cells, strict=False)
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


def without_gaps(file: IO[bytes]) -> tuple[IO[bytes], Sequence[int]]:
    """The workbook without the vast gaps that a stray cell leaves, and the original row numbers.

    calamine allocates every cell up to the last, which in an xlsx may be a million rows down.
    """
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            sheets = [name for name in book.namelist() if _SHEET.fullmatch(name)]
            if any(_is_sparse(book, name) for name in sheets):
                return _closed_up(book, sheets)
    file.seek(0)
    return file, _ALL_ROWS


def _is_sparse(book: zipfile.ZipFile, name: str) -> bool:
    """Whether a sheet's extent has far more cells than its XML is large enough to hold."""
    with book.open(name) as sheet:
        start = sheet.read(4096)
        places = _EXTENT.findall(start) or [
            cell.groups()[1:] for cell in _CELL.finditer(start + sheet.read())
        ]
    width = max((_column_number(letters) for letters, _ in places), default=0)
    height = max((int(row) for _, row in places), default=0)
    return width * height > max(_FEW_CELLS, book.getinfo(name).file_size // 10)


def _closed_up(book: zipfile.ZipFile, names: list[str]) -> tuple[IO[bytes], Sequence[int]]:
    """A copy of an xlsx with its gaps closed, and the original numbers of the rows kept.

    Rows and columns that are empty on every sheet are removed, except the first `_FEW_COLUMNS`
    columns.
    """
    sheets = {name: _BLANK.sub(b"", book.read(name)) for name in names}
    rows, columns = set(), set(range(1, _FEW_COLUMNS + 1))
    for cell in (cell for text in sheets.values() for cell in _CELL.finditer(text)):
        columns.add(_column_number(cell[2]))
        rows.add(int(cell[3]))
    new_row = {row: b"%d" % number for number, row in enumerate(sorted(rows), 1)}
    new_column = {
        column: _column_letters(number) for number, column in enumerate(sorted(columns), 1)
    }

    def moved(cell: re.Match[bytes]) -> bytes:
        return cell[1] + new_column[_column_number(cell[2])] + new_row[int(cell[3])]

    closed = io.BytesIO()
    with zipfile.ZipFile(closed, "w") as copy:
        for name in book.namelist():
            copy.writestr(
                name, _CELL.sub(moved, sheets[name]) if name in sheets else book.read(name)
            )
    closed.seek(0)
    return closed, sorted(rows)


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _column_letters(number: int) -> bytes:
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else b"") + ascii_uppercase[last].encode()
