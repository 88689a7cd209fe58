"""Builds a saved pipeline's first step, which parses a DataFrame as the study parsed its files.

The step outputs numbers as floats, and other cells as text, with "" for missing.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import Pipeline

from evalreport.data.fields import MIDNIGHT, MOMENT, CategoryField, DateField, NumberField
from evalreport.data.parsing.dates import ISO, DateFormat
from evalreport.data.parsing.missing import MISSING_NUMBERS
from evalreport.data.parsing.numbers import GAPS, UNIT
from evalreport.data.schema import Schema
from evalreport.learners.plain_steps import (
    applying,
    by_column,
    calling,
    chained,
    getting,
    on_table,
    substituting,
)
from evalreport.tasks.labels import PADDING, TYPING, YES_AND_NO, unpadded


def reading_step(schema: Schema) -> Pipeline:
    """The step that finds a schema's columns in a DataFrame, and reads each by its type."""

    def notation(name: str) -> tuple[object, ...] | None:
        field = schema.fields[name]
        if isinstance(field, NumberField):
            return field.decimal == ",", field.is_flag, schema.read.missing_in(name)
        return None

    parts: list[tuple[Any, list[str]]] = []
    for numbers, run in groupby(schema.fields, notation):
        if numbers:
            parts.append((_numbers(*numbers), list(run)))
        else:
            parts += [(by_column(*_text_steps(schema, name)), [name]) for name in run]
    table = make_column_transformer(*parts, verbose_feature_names_out=False)
    return chained(
        calling("reset_index", drop=True),
        *_naming(list(schema.fields), schema.header),
        table.set_output(transform="pandas"),
    )


def _naming(names: Sequence[str], columns: Sequence[str]) -> list[Any]:
    """Steps that strip column names and fix their case, unless two differ only by case."""
    if len({name.casefold() for name in columns}) < len(columns):
        return []
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return [
        calling("rename", columns=str),
        calling("rename", columns=methodcaller("strip")),
        calling("rename", columns={case(name): name for name in names for case in cases}),
    ]


def _numbers(decimal_comma: Any, is_flag: Any, missing_markers: Any) -> Any:
    """The step that reads numbers, also from text in the table's notation. Other text raises."""
    missing = "|".join(map(re.escape, (*MISSING_NUMBERS, *missing_markers)))
    thousands = r"\." if decimal_comma else ","
    substitutions = [
        (rf"(?i)^\s*({missing})\s*$", "nan"),
        (rf"^\s*(?:{UNIT}\s*)?\((.*)\)\s*$|^\s*[−–](.*)$", r"-\1\2"),
        (r"\s*%\s*$", "e-2"),
        (f"{UNIT}|[{GAPS}]", ""),
        (
            rf"(?<=[0-9])(?<![0-9]{{4}})(?<!^0)(?<!^-0){thousands}(?=([0-9]{{2,3}}{thousands})*[0-9]{{3}}(?![0-9]))",
            "",
        ),
    ]
    if decimal_comma:
        substitutions.append((",", "."))
    if is_flag:
        yes, no = ("|".join(words) for words in zip(*YES_AND_NO.items(), strict=True))
        substitutions += [(f"(?i)^(true|{yes})$", "1"), (f"(?i)^(false|{no})$", "0")]
    steps = [
        calling("replace", to_replace=old, value=new, regex=True) for old, new in substitutions
    ]
    steps.append(calling("astype", "float64"))
    if len(
        codes := pd.to_numeric(pd.Series(missing_markers, dtype=object), errors="coerce").dropna()
    ):
        steps.append(calling("replace", codes.astype(float).tolist(), np.nan))
    return on_table(*steps)


def _text_steps(schema: Schema, name: str) -> list[Any]:
    """The steps that read a column of categories, dates or text."""
    field, missing_markers = schema.fields[name], schema.read.missing_in(name)
    steps = [
        calling("astype", "string"),
        calling("fillna", ""),
        calling("astype", "object"),
        getting("str"),
        calling("strip"),
    ]
    if isinstance(field, CategoryField):
        missing = dict.fromkeys(map(unpadded, missing_markers), field.blank)
        steps.append(_respelling(field.values, field.aliases | missing))
    elif isinstance(field, DateField):
        steps += [
            _blanking([*MISSING_NUMBERS, *map(str.casefold, missing_markers)]),
            *_dates(field.format),
        ]
        if missing_dates := field.dates_among(missing_markers):
            steps.append(_blanking(missing_dates))
    elif missing_markers:
        steps.append(calling("mask", calling("isin", missing_markers).transform, ""))
    return steps


def _blanking(words: list[str]) -> Any:
    """The step that empties each cell that is one of these words, in any case."""
    is_missing = chained(getting("str"), calling("casefold"), calling("isin", words))
    return calling("mask", is_missing.transform, "")


def _respelling(values: Sequence[str], aliases: dict[str, str]) -> Any:
    """The step that maps a cell that is not in `values` to its canonical spelling, if any."""
    is_other = chained(calling("isin", list(values)), calling("__invert__"))
    meant = chained(
        calling("__getitem__", is_other.transform),
        calling("str.normalize", form="NFC"),
        getting("str"),
        calling("casefold"),
        *substituting([*TYPING, *PADDING]),
        calling("map", aliases),
        calling("astype", "object"),
    )
    has_meaning = chained(
        calling("to_frame", "cell"),
        calling("assign", meant=chained(getting("cell"), meant).transform),
        getting("meant"),
        calling("notna"),
    )
    return calling("mask", has_meaning.transform, meant.transform)


def _dates(form: DateFormat) -> list[Any]:
    """Steps that turn dates in ISO or the table's format into ISO text. Empty cells stay empty.

    A cell in neither format raises.
    """
    as_text = [getting("dt"), calling("strftime", MOMENT), calling("astype", "object")]
    # pandas takes "now" and a bare year for dates. With "?" after them, it raises.
    no_digit, bare_year = (r"^(\D+)$", r"\1?"), (r"^(\d{4})$", r"\1?")
    steps = substituting([no_digit])
    if form != DateFormat():
        parsed = chained(
            *substituting(form.substitutions),
            applying(pd.to_datetime, format=form.local_strptime, errors="coerce"),
        )
        fits = chained(parsed, calling("notna"))
        steps.append(calling("mask", fits.transform, chained(parsed, *as_text).transform))
    return [
        *steps,
        *substituting([*DateFormat().substitutions, bare_year]),
        applying(pd.to_datetime, format=ISO),
        *as_text,
        calling("fillna", ""),
        calling("str.removesuffix", suffix=MIDNIGHT),
    ]
