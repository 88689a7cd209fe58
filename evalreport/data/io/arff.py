"""Reads Weka's and OpenML's ARFF files. SciPy's reader takes no text columns or sparse rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from evalreport import limits
from evalreport.data.io.table import RawTable, fitted_to, tidy
from evalreport.errors import Refused
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import PLAIN

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# A cell of a sparse row begins with its column's number.
_CELL = re.compile(rf"(?:^|,)(\s*(?:[0-9]+\s+)?(?:{_QUOTED})\s*(?=,|$)|[^,]*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER = re.compile(PLAIN)

Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    """A column. `omitted` is the cell that a sparse row means by leaving it out."""

    name: str
    kind: str
    omitted: str

    def column(self, cells: Iterable[str]) -> pd.Series:
        texts = [_unquoted(cell) for cell in cells]
        if self.kind == "nominal":
            return pd.Series(texts, dtype="category")
        return pd.Series([*map(_number, texts)] if self.kind == "number" else texts, dtype=object)


def read_arff(file: Iterable[str], target: str, read: ReadSpec) -> RawTable:
    numbered = enumerate(map(str.strip, file), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = list(_attributes(lines))
    data = list(lines)
    limits.check(len(data) * len(attributes), limits.ENCODED_CELLS, "has {} cells")
    rows = [_row(number, line, attributes) for number, line in data]
    columns = [each.column(row[at] for row in rows) for at, each in enumerate(attributes)]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis([number for number, _ in data])
    return tidy(frame.set_axis([each.name for each in attributes], axis=1), "line")


def _attributes(lines: Iterator[Line]) -> Iterator[_Attribute]:
    for number, line in lines:
        if line.lower().startswith("@data"):
            return
        if line.lower().startswith("@relation"):
            continue
        declared = _ATTRIBUTE.fullmatch(line)
        name, kind = (_unquoted(declared[1]) or "", declared[2]) if declared else ("", "")
        if kind.startswith("{"):
            yield _Attribute(name, "nominal", _cells(kind[1:].rpartition("}")[0])[0])
        elif kind.lower().startswith(("numeric", "real", "integer")):
            yield _Attribute(name, "number", "0")
        elif kind.lower().startswith(("string", "date")):
            yield _Attribute(name, "text", "?")
        else:
            raise Refused(f"line {number} is no numeric, nominal, string or date @attribute.")
    raise Refused("the file has no line @data, so it is not ARFF.")


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    width = len(attributes)
    if not line.startswith("{"):
        cells = _cells(line) if "," in line else re.findall(rf"{_QUOTED}|\S+", line)
        return fitted_to(number, cells, width, width, "Mend that line.")
    cells = [each.omitted for each in attributes]
    for pair in filter(str.strip, _cells(line[1:].removesuffix("}"))):
        given = re.fullmatch(r"\s*([0-9]+)\s+(.+)", pair)
        if not given or int(given[1]) >= width:
            raise Refused(f'line {number} has "{pair.strip()[:80]}" for a column and its value.')
        cells[int(given[1])] = given[2]
    return cells


def _cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _unquoted(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell in ("?", "") else cell


def _number(text: str | None) -> object:
    """Anything else stays text, and is refused with its line if the column is used."""
    if text is None or not _NUMBER.fullmatch(text):
        return text
    return int(text) if text.isdigit() else float(text)
