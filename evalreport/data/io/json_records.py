"""Reads tables from JSON and JSON Lines, with an object for each row."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TextIO

import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.io.json_documents import (
    found_records,
    records_at,
    split_rows,
    with_named_scores,
)
from evalreport.data.io.table import OtherFormat, RawTable, flattened, tidy
from evalreport.study.schema.datasets import ReadSpec

_RENAME_TO_JSON = " If the file is one JSON document, end its name in .json."


class ScoresRead(ReadSpec):
    """How to read a file of scores, whose records may lie anywhere in a JSON document."""

    records: str | None = None


def read_json_lines(lines: Iterable[str], target: str, read: ReadSpec) -> RawTable:
    records = parsed_lines(lines)
    if isinstance(read, ScoresRead) and read.records:
        return _of_document([*records.values()], target, read)
    return _table(records, "line", read)


def parsed_lines(lines: Iterable[str]) -> dict[int, Any]:
    """The value on each line that is not empty, by the line's number."""
    records = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                records[number] = json.loads(line)
            except json.JSONDecodeError as error:
                raise _invalid(error, number, "" if records else _RENAME_TO_JSON) from None
    return records


def read_json(file: TextIO, target: str, read: ReadSpec) -> RawTable:
    lines = file.readlines()
    try:
        document = json.loads("".join(lines))
    except json.JSONDecodeError as error:
        # Spark and BigQuery write JSON Lines with the suffix .json.
        if error.msg == "Extra data" and lines[error.lineno - 1].lstrip().startswith("{"):
            return read_json_lines(lines, target, read)
        raise _invalid(error, error.lineno) from None
    return _of_document(document, target, read)


def _of_document(document: Any, target: str, read: ReadSpec) -> RawTable:
    if not isinstance(read, ScoresRead):
        records = _usual_rows(document, target)
    elif read.records is None:
        records = found_records(document, target, _usual_rows(document, target))
    else:
        records = records_at(document, read.records, target)
    if records is None:
        raise OtherFormat(
            "the file is no array of objects, and no object with one such array or with a column "
            f'"{target}". Save its rows as one array of objects, or as CSV.',
            code="unreadable",
        )
    return _table(dict(enumerate(records, 1)), "record", read)


def _usual_rows(document: Any, target: str) -> list[Any] | None:
    """The rows of an array, of a table as pandas writes it, or of an object's only array."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        # pandas writes an object of columns unless it is told otherwise.
        if target in document and {*map(type, document.values())} in ({dict}, {list}):
            return list(pd.DataFrame(document, dtype=object).to_dict("records"))
        arrays = [v for v in document.values() if isinstance(v, list) and dict in map(type, v)]
        return arrays[0] if len(arrays) == 1 else split_rows(document)
    return None


def _table(records: Mapping[int, Any], unit: str, read: ReadSpec) -> RawTable:
    for number, record in records.items():
        if not isinstance(record, dict):
            hint = _RENAME_TO_JSON if unit == "line" and len(records) == 1 else ""
            raise Refused(f"{unit} {number} is not a JSON object.{hint}")
    rows = records.values()
    frame = pd.DataFrame(
        [*(map(with_named_scores, rows) if isinstance(read, ScoresRead) else rows)],
        index=list(records),
        dtype=object,
    )
    return replace(tidy(flattened(frame).dropna(how="all"), unit), optional_columns=True)


def _invalid(error: json.JSONDecodeError, line: int, hint: str = "") -> Refused:
    return Refused(f"line {line} is not valid JSON: {error.msg} at column {error.colno}.{hint}")
