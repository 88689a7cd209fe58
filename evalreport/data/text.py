"""Columns of text: their dtype on any version of pandas, and regular expressions over them.

The expressions go straight to Arrow (RE2). pandas' `.str` parses each pattern anew in Python first,
which is most of the cost on a short column. In RE2, the classes for digits, letters and white space
are ASCII only, so a pattern that needs Unicode's is left to pandas.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.metrics.prediction import Array

# Arrow's strings with NaN for missing, so that comparisons give plain booleans. pandas 3 calls
# this "str", but to pandas 2 that means Python's objects, with "nan" for missing.
try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
except TypeError:
    TEXT = pd.StringDtype("pyarrow_numpy")  # Its name in pandas 2.2.

_EMPTY = pa.scalar("", pa.large_string())


def as_arrow(text: pd.Series) -> pa.Array:
    """A column's cells as Arrow strings, with "" for missing."""
    cells = text.array if text.dtype == TEXT else text.astype(TEXT).array
    return pa.array(cells, pa.large_string()).fill_null(_EMPTY)


def as_series(cells: pa.Array, index: pd.Index | None = None) -> pd.Series:
    return pd.Series(pd.array(cells, TEXT), index, copy=False)


def contains(cells: pa.Array, pattern: str) -> Array:
    """Which cells have a match of the pattern somewhere."""
    return np.array(pc.match_substring_regex(cells, pattern), bool)


def matches(cells: pa.Array, pattern: str) -> Array:
    """Which cells match the pattern as a whole."""
    return contains(cells, f"^(?:{pattern})$")


def rewritten(cells: pa.Array, rewrites: Iterable[tuple[str, str]]) -> pa.Array:
    """The cells after each pattern in turn is replaced."""
    for pattern, replacement in rewrites:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def blanked(cells: pa.Array, mask: Array) -> pa.Array:
    """The cells, with "" where the mask is true."""
    return pc.if_else(mask, _EMPTY, cells) if mask.any() else cells
