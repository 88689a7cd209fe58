"""Reads the file that `predict` is given, as the saved model's study read its own."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from evalreport.core.errors import Refused
from evalreport.data.columns import Column, Columns
from evalreport.data.fields import DateField, Field, NumberField, TextField
from evalreport.data.io.sources import read_file
from evalreport.data.io.table import find_column
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import date_formats
from evalreport.data.schema import Schema
from evalreport.learners.frames import in_own_form
from evalreport.results.wording import count, joined, quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import fold


def read_cells(data: Path, facts: Mapping[str, Any], encoding: str | None, known: str) -> Cells:
    """Reads the data file, whose header has the column that is `known`."""
    try:
        read = ReadSpec.model_validate(facts["read"] | ({"encoding": encoding} if encoding else {}))
    except ValidationError:
        raise Refused(f"--encoding {encoding} names no text encoding.") from None
    try:
        table = read_file(data, known, read)
    except Refused:
        if not read.columns:
            raise
        # The file has no header, and may lack the target's column.
        names = [name for name in read.columns if fold(name) != fold(facts["target"])]
        table = read_file(data, "", read.model_copy(update={"columns": names}))
    cells = Cells(table, read)
    if read.encoding and not encoding:
        used = {*map(fold, facts["features"]), fold(facts["id"] or "")}
        values = (cells.text(name).unique() for name in table.names if fold(name) in used)
        _refuse_garbled([*chain(table.names, *values)], read.encoding)
    return cells


def read_features(
    cells: Cells, facts: Mapping[str, Any], names: Sequence[str], problems: Problems
) -> Columns:
    """These of the model's features. What is wrong with any is added to `problems`."""
    columns: dict[str, Column] = {}
    fields = Schema.from_plain(facts.get("schema", {}), facts["read"]).fields
    for index, name in enumerate(names):
        with problems.catching():
            in_file = find_column(name, cells.table.names, "the model needs a column")
            field = fields.get(name) or _field_of_type(
                facts["types"][index], facts, cells.text(in_file)
            )
            columns[name] = _read_column(field, cells, in_file)
            if form := facts.get("own", {}).get(name):
                columns[name] = in_own_form(columns[name], form, cells.written(in_file))
    return columns


def _read_column(field: Field, cells: Cells, name: str) -> Column:
    try:
        return field.read(cells, name)
    except Refused as refusal:
        if (refusal.suggestion or "").startswith("read."):
            refusal.message += " That goes in the study, before fit. Or mend the cell."
        raise


def _refuse_garbled(texts: Sequence[str], encoding: str) -> None:
    """Raises if the texts' bytes are all valid UTF-8, and say something else in it."""
    try:
        meant = {t: t.encode(encoding).decode("utf-8-sig") for t in texts if not t.isascii()}
    except UnicodeError:
        return
    for text, utf_8 in meant.items():
        if text != utf_8 and not text.encode(encoding).isascii():
            raise Refused(
                f"is read as {encoding}, as the study's file was, so {quoted(utf_8)} becomes "
                f"{quoted(text)}. Add --encoding utf-8, or --encoding {encoding} if that is right."
            )


def _field_of_type(kind: str, facts: Mapping[str, Any], text: pd.Series) -> Field:
    """A column's field, for an older model file that has only each column's type, and no schema."""
    if kind != "text":
        return NumberField(facts["decimal"], sizes=(1, 1) if kind == "truth" else None)
    # Those versions converted dates to ISO text, unless the order of day and month was ambiguous.
    formats = date_formats(text[text != ""].drop_duplicates())
    dated = len(formats) == 1 and "%d" in formats[0].strptime and not text.str.isdigit().any()
    return DateField(formats[0]) if dated else TextField()


def unseen_values(features: Columns, facts: Mapping[str, Any]) -> list[str]:
    """A warning for each column of categories with values that the model never saw."""
    fields = facts.get("schema", {})
    listed = (name for name in features if fields.get(name, {}).get("values"))
    return [*filter(None, (_unseen(name, features[name]) for name in listed))]


def _unseen(name: str, column: Column) -> str | None:
    """A warning of the column's values that the model never saw, if it has any."""
    categories = column.categories or ()
    unseen = column.values[column.values >= len(categories) - column.unseen]
    if not len(unseen):
        return None
    values = [quoted(categories[code]) for code in pd.Series(unseen).value_counts().index]
    return (
        f"{len(unseen):,} of {count(len(column.values), 'row')} "
        f"{'has' if len(unseen) == 1 else 'have'} a value of {quoted(name)} that the model has "
        f"never seen: {joined(values, 'values')}."
    )
