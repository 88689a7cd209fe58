"""A column as the caller's own frame holds it, which is what the caller's pipelines are given."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype

from evalreport.core.hashing import hash_cells
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import as_text


@dataclass(frozen=True, eq=False)
class OwnCells:
    """Some `rows` of a frame's column, by position, or all. `whole` has its label and index.

    `polars` is the column's dtype in a Polars frame, with whether it holds NaN and not null.
    """

    whole: pd.Series
    polars: tuple[Any, bool] | None = None
    rows: Array | None = None

    @cached_property
    def hash(self) -> str:
        return hash_cells(self.series, repr(self.polars))

    @property
    def series(self) -> pd.Series:
        return self.whole if self.rows is None else self.whole.take(self.rows)

    @property
    def unindexed(self) -> Any:
        """A copy of the cells, in a form from which pandas infers no other dtype."""
        cells = (
            self.whole.array if isinstance(self.whole.dtype, ExtensionDtype) else self.whole.values
        )
        taken = cells.copy() if self.rows is None else cells.take(self.rows)
        return pd.Series(taken, dtype=object, copy=False) if taken.dtype == object else taken

    @property
    def holds_text(self) -> bool:
        return all(isinstance(cell, str) for cell in self.whole.dropna().unique())

    def take(self, rows: Array | slice) -> "OwnCells":
        positions = np.arange(len(self.whole)) if self.rows is None else self.rows
        return replace(self, rows=positions[rows])

    def holding(self, cells: pd.Series, index: pd.Index | None = None) -> "OwnCells":
        """A column of this label and kind, with other cells."""
        named = cells.rename(self.whole.name)
        return OwnCells(named if index is None else named.set_axis(index), self.polars)

    def as_categories(self, cells: pd.Series) -> "OwnCells":
        """A categorical column of this label. Polars has categories only of text."""
        if self.polars is None:
            return OwnCells(cells.astype("category"))
        import polars

        texts = cells.map(as_text).astype(object).mask(cells.isna())
        return OwnCells(texts.astype("category"), (polars.Categorical(), False))

    def like(
        self, spelt: Array, known: Mapping[str, object], written: pd.Series | None = None
    ) -> "OwnCells":
        """Numbers or labels from elsewhere, in this column's dtype where that loses nothing.

        `known` has the cell for each label. Other text is taken as a file has it `written`.
        """
        cells, dtype = pd.Series(spelt), self.whole.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            known = {as_text(level): level for level in dtype.categories} | dict(known)
            cells = _replaced(cells, known)
            levels = pd.unique(pd.Series([*dtype.categories, *cells.dropna()], dtype=object))
            dtype = pd.CategoricalDtype(levels.tolist(), dtype.ordered)
        elif known:
            cells = _replaced(cells, known)
        elif dtype.kind == "M":
            zone = getattr(dtype, "tz", None)
            cells = pd.to_datetime(cells, format="ISO8601", utc=zone is not None)
        elif dtype.kind in "OU":
            texts = cells.map(as_text) if written is None else written.reset_index(drop=True)
            cells = texts.astype(object).mask(cells.isna())
        with suppress(TypeError, ValueError):
            cast = cells.astype(dtype)
            if dtype.kind not in "iub" or (cast == cells)[cells.notna() | cast.notna()].all():
                cells = cast
        return self.holding(cells)


def _replaced(labels: pd.Series, known: Mapping[str, object]) -> pd.Series:
    cells = [known.get(as_text(label), np.nan if label is None else label) for label in labels]
    return pd.Series(cells, dtype=object)


def own_cells(frame: Any) -> list[OwnCells]:
    """Each column of a pandas or Polars frame."""
    if hasattr(frame, "iloc"):
        return [OwnCells(cells) for _, cells in frame.items()]
    return [
        OwnCells(cells.to_pandas(), (cells.dtype, cells.dtype.is_float() and cells.is_nan().any()))
        for cells in frame
    ]


def own_frame(columns: list[OwnCells], *, as_polars: bool) -> Any:
    """These columns as a pandas frame or, if they come from one and `as_polars`, a Polars frame."""
    if not (as_polars and columns[0].polars):
        frame = pd.DataFrame(dict(enumerate(column.unindexed for column in columns)), copy=False)
        frame.index, frame.columns = columns[0].series.index, [c.whole.name for c in columns]
        return frame
    import polars

    series = [column.series for column in columns]
    made = []
    for cells, (dtype, has_nan) in zip(
        series, filter(None, (c.polars for c in columns)), strict=True
    ):
        column = polars.from_pandas(cells, nan_to_null=not has_nan)
        # A point of partial dependence may lie between two integers.
        is_lossy = dtype.is_integer() and cells.dtype.kind == "f" and (cells % 1).any()
        made.append(column if is_lossy else column.cast(dtype))
    return polars.DataFrame(made)
