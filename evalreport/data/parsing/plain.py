"""A fast path that parses, in batches, all the columns that hold only plain numbers.

Per-column calls are slow on a wide table. Other columns are left for `Cells` to parse.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.data.parsing.missing import MISSING_NUMBERS
from evalreport.data.parsing.numbers import GROUPED
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import PLAIN

_BATCH_CELLS = 500_000


class PlainColumn(NamedTuple):
    """A column's numbers, and whether its points are decimal. The point of 1.234 is ambiguous."""

    values: Array
    points: Literal["none", "decimal", "ambiguous"] = "none"


def plain_columns(frame: pd.DataFrame, missing: Sequence[str]) -> dict[str, PlainColumn]:
    """The columns that hold only plain numbers and `missing` cells, by name."""
    texts, columns = {}, {}
    for name, cells in frame.items():
        if isinstance(cells.dtype, pd.StringDtype):
            texts[name] = pa.chunked_array(pa.array(cells.array, pa.large_string()))
        elif cells.dtype == object and (values := _real_numbers(cells.tolist())) is not None:
            columns[name] = PlainColumn(values)
    names, step = list(texts), max(_BATCH_CELLS // max(len(frame), 1), 1)
    for batch in (names[start : start + step] for start in range(0, len(names), step)):
        chunks = [chunk for name in batch for chunk in texts[name].chunks]
        columns |= _from_text(batch, pa.concat_arrays(chunks).fill_null(""), missing)
    return columns


def _real_numbers(cells: list[object]) -> Array | None:
    """The cells as floats, if all are empty or stored as numbers, as in JSON or a workbook."""
    if not {*map(type, cells)} <= {int, float, type(None), str}:
        return None
    if any(type(cell) is str and cell for cell in cells):
        return None
    with suppress(OverflowError):
        # Adding zero takes the sign from -0.
        values: Array = np.array([None if cell == "" else cell for cell in cells], float) + 0.0
        if not np.isinf(values).any():
            return values
    return None


def _from_text(
    names: list[str], text: pa.Array, missing: Sequence[str]
) -> Iterator[tuple[str, PlainColumn]]:
    """The plain columns among `names`, whose cells lie end to end in `text`."""

    def by_column(cells: pa.Array) -> Array:
        return np.asarray(cells.to_numpy(zero_copy_only=False)).reshape(len(names), -1)

    def among(chosen: Array, pattern: str) -> Array:
        """Which of a few chosen cells fit a pattern."""
        fits = np.zeros_like(chosen)
        fits[chosen] = pc.match_substring_regex(text.filter(chosen.ravel()), f"^(?:{pattern})$")
        return fits

    is_marker = by_column(pc.is_in(text, pa.array(missing, pa.large_string())))
    numbers = by_column(pc.match_substring_regex(text, f"^(?:{PLAIN})$")) & ~is_marker
    is_other = ~numbers & ~is_marker
    others = pc.ascii_lower(text.filter(is_other.ravel()))
    is_other[is_other] = pc.invert(pc.is_in(others, pa.array(MISSING_NUMBERS, pa.large_string())))
    point, length = by_column(pc.find_substring(text, ".")), by_column(pc.binary_length(text))
    padded = by_column(pc.starts_with(text, "0")) & by_column(pc.ascii_is_decimal(text))
    is_other |= numbers & padded & (length > 1)
    pointed = numbers & (point >= 0)
    grouped = among(pointed & (point == length - 4), GROUPED)
    values = by_column(pc.if_else(numbers.ravel(), text, None).cast(pa.float64()))
    is_plain = numbers.any(axis=1) & ~(is_other | np.isinf(values)).any(axis=1)
    decimal, ambiguous = (np.asarray(c.any(axis=1)) for c in (pointed & ~grouped, grouped))
    for index in np.flatnonzero(is_plain):
        yield (
            names[index],
            PlainColumn(
                values[index],
                "decimal" if decimal[index] else "ambiguous" if ambiguous[index] else "none",
            ),
        )
