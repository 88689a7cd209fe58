"""A table or a tool's logs, read once and shared by every model that has records in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalreport.data.io.table import RawTable, flattened
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.grades import GradeColumn, read_grades
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import ReadSpec

# Columns that the readers of logs give their records.
FILE, TASK, MODEL, FILTER, ERROR = "file", "task", "model", "filter", "error"
STATUS, DATE, ANSWER, INVALID = "status", "date", "answer", "invalidated"
# Whether the tool took the answer from its own cache, and so did not count its tokens.
REPLAYED = "replayed"


class Stated(NamedTuple):
    """A summary score that the tool itself reports, over one log's records of one filter.

    With a `group`, it is over the logs of all the group's `tasks`.
    """

    score: str
    name: str
    value: float
    filter: str = ""
    reducer: str = "mean"
    group: str = ""
    tasks: frozenset[str] = frozenset()


class Totals(NamedTuple):
    """What a harness states of a whole run, by the names of its tasks and groups."""

    # Each has its summary scores by "METRIC,FILTER".
    figures: Mapping[str, Mapping[str, Any]]
    sizes: Mapping[str, int]
    children: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Log:
    """One log file of an evaluation tool. If it has a `fault`, its records cannot be chosen."""

    records: Mapping[int, dict[str, Any]]
    # Each score's column, by the name that the tool gives it.
    scores: Mapping[str, str]
    stated: Sequence[Stated] = ()
    notes: Sequence[str] = ()
    fault: str | None = None
    # The scores that cannot be averaged over items, each with the reason.
    no_means: Mapping[str, str] = field(default_factory=dict)
    # Whether higher is better, for the scores of which the log says so.
    directions: Mapping[str, bool] = field(default_factory=dict)
    # The reducers with which the tool combined an item's epochs.
    reducers: Sequence[str] = ("mean",)
    totals: Totals | None = None


@dataclass(frozen=True)
class Tool:
    """An evaluation tool: its words for a record and a score, and the key columns of its logs."""

    title: str
    unit: str
    score_word: str
    id: str
    sample: str | None = None
    hash: str | None = None
    # Whether evalreport computes the hash, to verify ids that may be mere row numbers.
    hash_is_ours: bool = False
    # Whether a log is of one named task and model. If not, it may hold several models.
    has_tasks: bool = True


@dataclass(frozen=True, eq=False)
class ScoreSource:
    """Graded records, whose columns are each parsed once. A plain table has no `tool`."""

    cells: Cells
    name: str
    tool: Tool | None = None
    logs: Mapping[str, Log] = field(default_factory=dict)
    _coded: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    _grades: dict[str, GradeColumn] = field(default_factory=dict)

    @staticmethod
    def of_logs(logs: Mapping[str, Log], name: str, tool: Tool, read: ReadSpec) -> "ScoreSource":
        records = [
            {**record, FILE: file} for file, log in logs.items() for record in log.records.values()
        ]
        numbers = [number for log in logs.values() for number in log.records]
        frame = flattened(pd.DataFrame(records, index=numbers, dtype=object))
        table = RawTable(frame, tool.unit, optional_columns=True)
        if len(logs) > 1:
            table = replace(table, files=frame[FILE].to_numpy())
        return ScoreSource(Cells(table, read), name, tool, logs)

    @property
    def table(self) -> RawTable:
        return self.cells.table

    def coded(self, column: str) -> tuple[Array, Array]:
        """Factorizes a column as (codes, distinct texts), with "1.0" normalised to "1"."""
        if column not in self._coded:
            text = self.cells.text(column).str.replace(r"^(-?[0-9]+)[.,]00?$", r"\1", regex=True)
            codes, texts = pd.factorize(text)
            self._coded[column] = codes, np.array(texts.tolist(), object)
        return self._coded[column]

    def text(self, column: str, rows: Array) -> Array:
        codes, texts = self.coded(column)
        return np.asarray(texts[codes[rows]])

    def distinct(self, column: str, rows: Array) -> list[str]:
        """The values that these records have, in the file's order."""
        codes, texts = self.coded(column)
        return [text for text in texts[pd.unique(codes[rows])] if text]

    def grades(self, column: str) -> GradeColumn:
        if column not in self._grades:
            self._grades[column] = read_grades(self.cells, column)
        return self._grades[column]

    def with_numbers(self, column: str, values: Array) -> "ScoreSource":
        """A copy with one more column. It keeps what has been parsed."""
        frame = self.table.frame.copy(deep=False)
        frame[column] = values
        blank = (np.broadcast_to(np.array(cell), len(values)) for cell in (False, "", 0))
        return replace(
            self,
            cells=Cells(replace(self.table, frame=frame), self.cells.read),
            _coded={name: coded for name, coded in self._coded.items() if name != column},
            _grades=self._grades | {column: GradeColumn(values, *blank)},
        )

    def logs_of(self, rows: Array) -> dict[str, Log]:
        """The logs that these records come from."""
        return {file: self.logs[file] for file in self.distinct(FILE, rows)} if self.logs else {}

    def scores_of(self, rows: Array) -> dict[str, str]:
        """The columns of the scores that the tool gave in these records' logs, by name."""
        logs = self.logs_of(rows).values()
        return {name: column for log in logs for name, column in log.scores.items()}
