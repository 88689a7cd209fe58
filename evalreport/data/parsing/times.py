"""Puts rows in time order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import YEAR_LAST, DateFormat, by_format, parsed
from evalreport.errors import Refused
from evalreport.metrics.prediction import Array
from evalreport.results.readings import Reading
from evalreport.study.schema.datasets import TimeSpec
from evalreport.tasks.labels import as_text


@dataclass(frozen=True, eq=False)
class Times:
    """Each row's rank among the distinct times, and for each of those, its columns' `values`."""

    ranks: Array
    values: Sequence[Array]
    # How the table spells them, if they are the dates of one column.
    format: DateFormat | None = None
    readings: tuple[Reading, ...] = ()

    def label(self, rank: int) -> str:
        parts = (each[rank] for each in self.values)
        return " ".join(
            as_text(pd.Timestamp(x) if x.dtype.kind == "M" else x.item()) for x in parts
        )


def read_times(cells: Cells, names: Sequence[str], spec: TimeSpec) -> Times:
    """With no format, columns order like digits."""
    form = spec.format
    for name in names:
        cells.require(name)
    if form is not None:
        joined = reduce(lambda a, b: a + " " + b, map(cells.text, names))
        keys = [_in_format(cells, joined, form)]
    else:
        keys = [_key(cells, name) for name in names]
    ranks = [np.unique(key, return_inverse=True)[1] for key in keys]
    _, first, rank = np.unique(
        np.column_stack(ranks), axis=0, return_index=True, return_inverse=True
    )
    return Times(rank.ravel(), [key[first] for key in keys])


def _in_format(cells: Cells, text: pd.Series, form: str) -> Array:
    try:
        moments = parsed(text, form)
    except ValueError as error:
        raise Refused(f"is no date format: {error}.", "format") from None
    if not np.isnat(moments).any():
        return moments
    # A workbook or a Parquet file holds real dates, which have no spelling of their own.
    if text.str.match(r"\d{4}-\d\d-\d\d").all() and not form.startswith("%Y"):
        moments = parsed(text, "ISO8601")
        if not np.isnat(moments).any():
            return moments
    first = int(np.isnat(moments).argmax())
    raise Refused(f'"{text.iloc[first]}" in {cells.table.place(first)} is not "{form}".', "format")


def _key(cells: Cells, name: str) -> Array:
    text = cells.text(name)
    if text.str.fullmatch(YEAR_LAST).all():
        # A spreadsheet drops the zero of 01022024.
        text = text.str.zfill(8) if text.str.isdigit().all() else text
    elif (numbers := cells.if_numbers(name)) is not None:
        return numbers
    moments, options = parsed(text, "ISO8601"), by_format(text)
    whole = {form: each for form, each in options.items() if not np.isnat(each).any()}
    fix = f'time = {{ column = "{name}", format = "{next(iter(whole), "%d/%m/%Y")}" }}'
    if not whole:
        best = min([moments, *options.values()], key=lambda each: np.isnat(each).sum())
        first = int(np.isnat(best).argmax())
        raise Refused(
            f'"{text.iloc[first]}" in {cells.table.place(first)} of column "{name}" is no time, or '
            f"is not spelt like the rest. Mend it, or give the format, as in {fix}."
        )
    moments, *others = whole.values()
    if differs := [other != moments for other in others if (other != moments).any()]:
        first = int(differs[0].argmax())
        raise Refused(
            f'"{text.iloc[first]}" in {cells.table.place(first)} of column "{name}" could be day '
            f"first or month first. Give the format, as in {fix}.",
            code="ambiguous",
        )
    return moments
