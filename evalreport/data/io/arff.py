"""Reads Weka's and OpenML's ARFF files. SciPy's reader takes no text columns or sparse rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable, fitted_to, tidy
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import PLAIN

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)(\s*(?:{_QUOTED})\s*(?=,|$)|[^,]*)")
# To Weka, any run of commas and white space is one separator.
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
# A comment runs from a % to the end of its line, unless that is in quotes or ends a cell like 12%.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[0-9]%(?=\s*(?:[,}}]|$))|[^%])*")
_WEIGHTED = re.compile(rf"(.*[^\s,])[\s,]*\{{\s*(?P<weight>{PLAIN})\s*\}}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER = re.compile(PLAIN)

# The column that holds the weights which rows may end in, as in {2.5}.
WEIGHT_COLUMN = "arff_weight"

Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    """An ARFF column. `omitted` is the value of a cell that a sparse row leaves out."""

    name: str
    kind: str
    omitted: str

    def column(self, cells: Iterable[str]) -> pd.Series:
        texts = [_unquoted(cell) for cell in cells]
        if self.kind == "nominal":
            return pd.Series(texts, dtype="category")
        return pd.Series([*map(_number, texts)] if self.kind == "number" else texts, dtype=object)


def read_arff(file: Iterable[str], target: str, read: ReadSpec) -> RawTable:
    """The table in an ARFF file, with a column of weights if any row's weight is not 1."""
    lines = ((number, line) for number, line in enumerate(map(_uncommented, file), 1) if line)
    attributes = list(_attributes(lines))
    data = list(lines)
    limits.check(len(data) * len(attributes), limits.ENCODED_CELLS, "has {} cells")
    rows = [_weighted_row(number, line, attributes) for number, line in data]
    if any(float(row[-1]) != 1 for row in rows):
        attributes.append(_Attribute(WEIGHT_COLUMN, "number", "1"))
    columns = [
        attribute.column(row[index] for row in rows) for index, attribute in enumerate(attributes)
    ]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis([number for number, _ in data])
    return tidy(frame.set_axis([attribute.name for attribute in attributes], axis=1), "line")


def _uncommented(line: str) -> str:
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (before[0] if before else line).strip()


def _attributes(lines: Iterator[Line]) -> Iterator[_Attribute]:
    """The attributes that the header declares. It consumes the lines up to @data."""
    for number, line in lines:
        if line.lower().startswith("@data"):
            return
        if line.lower().startswith("@relation"):
            continue
        declared = _ATTRIBUTE.fullmatch(line)
        name, kind = (_unquoted(declared[1]) or "", declared[2]) if declared else ("", "")
        if kind.startswith("{"):
            values = kind[1:].rpartition("}")[0]
            first = _cells(values) if "," in values else _WORD.findall(values) or ["?"]
            yield _Attribute(name, "nominal", first[0])
        elif kind.lower().startswith(("numeric", "real", "integer")):
            yield _Attribute(name, "number", "0")
        elif kind.lower().startswith(("string", "date")):
            yield _Attribute(name, "text", "?")
        else:
            raise Refused(f"line {number} is no numeric, nominal, string or date @attribute.")
    raise Refused("the file has no line @data, so it is not ARFF.")


def _weighted_row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """A line's cells, and then its weight."""
    weighted = _WEIGHTED.fullmatch(line) if line.endswith("}") else None
    if weighted:
        return [*_row(number, weighted[1], attributes), weighted["weight"]]
    return [*_row(number, line, attributes), "1"]


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """The cells of a dense or a sparse line."""
    width = len(attributes)
    if not line.startswith("{"):
        # Commas come first, since other tools write empty cells, and spaces without quotes.
        cells = _cells(line)
        if len(cells) != width:
            words = _WORD.findall(line)
            if len(words) == width or len(cells) == 1:
                cells = words
        return fitted_to(number, cells, width, width, "Mend that line.")
    cells = [attribute.omitted for attribute in attributes]
    words = _WORD.findall(line[1:].removesuffix("}"))
    for column, value in zip_longest(words[::2], words[1::2], fillvalue=""):
        if not (value and column.isdecimal() and int(column) < width):
            pair = f"{column} {value}".strip()[:80]
            raise Refused(f'line {number} has "{pair}" for a column and its value.')
        cells[int(column)] = value
    return cells


def _cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _unquoted(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell in ("?", "") else cell


def _number(text: str | None) -> object:
    """Parses a numeric cell. Invalid text is kept, and reported only if the column is used."""
    if text is None or not _NUMBER.fullmatch(text):
        return text
    return int(text) if text.isdigit() else float(text)
