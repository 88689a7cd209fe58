"""Closes the vast gaps that a stray cell leaves in an xlsx workbook.

calamine sets memory aside for every cell up to the last, which may be a million rows down.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import cache, reduce
from string import ascii_uppercase
from typing import IO

# Up to this many cells, gaps cost too little to matter. Nor do those in so few columns.
_FEW_CELLS, _FEW_COLUMNS = 1_000_000, 100
_ALL_ROWS = range(1, 2**20 + 1)
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELL = re.compile(rb'(<(?:\w+:)?c\s[^>]*?\br=")([A-Z]+)(\d+)(?=")')
# These have a format and no value.
_BLANK = re.compile(rb"<(?:\w+:)?c\s[^>]*/>")


def without_gaps(file: IO[bytes]) -> tuple[IO[bytes], Sequence[int]]:
    """The workbook, with its cells moved together if need be, and each row's own number."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            sheets = [name for name in book.namelist() if _SHEET.fullmatch(name)]
            if any(_is_hollow(book, name) for name in sheets):
                return _closed_up(book, sheets)
    file.seek(0)
    return file, _ALL_ROWS


def _is_hollow(book: zipfile.ZipFile, name: str) -> bool:
    """Whether a sheet reaches much further than its text could fill, at 20 bytes for a cell."""
    with book.open(name) as sheet:
        start = sheet.read(4096)
        if stated := _EXTENT.findall(start):
            places = stated
        else:
            places = [cell.groups()[1:] for cell in _CELL.finditer(start + sheet.read())]
    width = max((_column_number(letters) for letters, _ in places), default=0)
    height = max((int(row) for _, row in places), default=0)
    return width * height > max(_FEW_CELLS, book.getinfo(name).file_size // 10)


def _closed_up(book: zipfile.ZipFile, names: list[str]) -> tuple[IO[bytes], Sequence[int]]:
    sheets = {name: _BLANK.sub(b"", book.read(name)) for name in names}
    rows, columns = set(), set(range(1, _FEW_COLUMNS + 1))
    for cell in (cell for text in sheets.values() for cell in _CELL.finditer(text)):
        columns.add(_column_number(cell[2]))
        rows.add(int(cell[3]))
    new_row = {row: b"%d" % at for at, row in enumerate(sorted(rows), 1)}
    new_column = {column: _column_letters(at) for at, column in enumerate(sorted(columns), 1)}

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
