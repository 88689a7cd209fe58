"""A table as its source gives it, before any column has a type."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from evalreport.errors import suggest
from evalreport.study.problems import Refused


@dataclass(frozen=True, eq=False)
class RawTable:
    """The frame's index holds each row's number in the source, counted in `unit`."""

    frame: pd.DataFrame
    unit: str = "row"
    # The target's name, where the source brings one.
    target: str | None = None

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, name: str) -> str:
        return find_column(name, self.names)

    def place(self, position: int) -> str:
        return f"{self.unit} {self.frame.index[position]}"

    def take(self, rows: object) -> "RawTable":
        return replace(self, frame=self.frame.iloc[rows])


def fold(name: str) -> str:
    """A column name, without what people type differently."""
    return " ".join(name.split()).casefold()


def find_column(name: str, names: Iterable[str]) -> str:
    """The column that a study means, whatever its letter case."""
    names = list(names)
    if name in names:
        return name
    alike = [other for other in names if fold(other) == fold(name)]
    if len(alike) == 1:
        return alike[0]
    raise Refused(f'there is no column "{name}".{suggest(name, names, listed=30)}')


def tidy(frame: pd.DataFrame, unit: str = "row") -> RawTable:
    """Trim names, drop unnamed empty columns, and refuse names that cannot be told apart."""
    names = [str(name).strip() for name in frame.columns]
    kept: dict[str, int] = {}
    for position, name in enumerate(names):
        if not name:
            cells = frame.iloc[:, position]
            if (cells.isna() | (cells == "")).all():
                continue
            name = f"column {position + 1}"
        if name in kept:
            raise Refused(
                f'columns {kept[name] + 1} and {position + 1} are both named "{name}". Rename one, '
                "or name them all with read.columns and pass over the header with read.skip_rows."
            )
        kept[name] = position
    frame = frame.iloc[:, list(kept.values())].set_axis(list(kept), axis=1)
    if frame.empty:
        raise Refused("the table has no rows of data.")
    return RawTable(frame, unit)
