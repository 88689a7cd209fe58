"""A dataset: typed columns, a coded target, and the role of each column."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evalreport.core.hashing import digest
from evalreport.data.backtest import Backtest
from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import Times
from evalreport.data.schema import Schema
from evalreport.data.scores.gradebook import Gradebook
from evalreport.data.slicing import Slicing
from evalreport.metrics.prediction import Array, Truth
from evalreport.results.findings import Reading
from evalreport.tasks.labels import fold
from evalreport.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Metadata:
    """The parts of a dataset that fits and scores do not need, and that no worker is sent."""

    id_name: str | None = None
    weight_name: str | None = None
    rows_without_target: int = 0
    # Whether the target is text in a delimited file, which `pandas.read_csv` reads as booleans.
    target_reads_as_boolean: bool = False
    schema: Schema = field(default_factory=Schema)
    readings: tuple[Reading, ...] = ()
    # Columns that may identify subjects, such as patients. Empty if the study denies groups.
    subjects: Columns = field(default_factory=dict)
    # The columns that are no features because they only name the rows.
    identifiers: tuple[str, ...] = ()
    # The columns that slices are cut by, and the ways to cut them.
    slices: Columns = field(default_factory=dict)
    slicings: tuple[Slicing, ...] = ()
    # The columns that examples show, as text.
    shown: Mapping[str, pd.Series] = field(default_factory=dict)
    # The columns that hold predictions made elsewhere, not yet parsed.
    predictions: Cells | None = None
    # Every model's grades, where the rows are graded items.
    grades: Gradebook | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of a table that have a target. `y` holds class codes or numbers."""

    columns: Columns
    features: tuple[str, ...]
    target_name: str
    task: Task
    y: Array
    ids: Array
    groups: Column | None = None
    # The groups as the study defines them, before any that share duplicate rows are merged.
    group_names: Column | None = None
    timeline: Times | None = None
    # The target as time series, if the task is a forecast.
    history: History | None = None
    split_column: Column | None = None
    # Which rows come from `test_path`.
    held_out: Array | None = None
    weights: Column | None = None
    # The columns that metrics read, by the names that the study gives them.
    metric_columns: Columns = field(default_factory=dict)
    # The features that a model gets only if it names them.
    on_request: tuple[str, ...] = ()
    # The external test sets, each of which has a `title`.
    externals: Mapping[str, "Dataset"] = field(default_factory=dict)
    title: str = ""
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def groups_are_copies(self) -> bool:
        """Whether the groups only keep duplicate rows together, and the study named none."""
        return self.groups is not None and self.group_names is None

    @cached_property
    def truth(self) -> Truth:
        return self.task.truth(
            self.y,
            groups=self.groups and self.groups.values,
            weights=self.weights and self.weights.values,
            columns={name: column.spelt for name, column in self.metric_columns.items()},
        )

    def scaled_truth(self, splits: Iterable[tuple[Array, Array]]) -> Truth:
        """The truth, with each scored row's MASE scale taken from its split's training rows."""
        history = self.history
        if history is None:
            return self.truth
        scales = np.full(len(self.y), np.nan)
        for train, scored in splits:
            scales[scored] = history.scales(train)[history.series[scored]]
        return replace(self.truth, scales=scales)

    def features_for(self, requested: Iterable[str]) -> tuple[str, ...]:
        """The features that a model gets if it asks for the `requested` ones by name."""
        asked = set(map(fold, requested))
        return tuple(n for n in self.features if n not in self.on_request or fold(n) in asked)

    @property
    def times(self) -> Array | None:
        """Each row's rank among the distinct times, by which splits put the rows in order."""
        if self.backtest:
            return self.backtest.times
        return self.timeline.ranks if self.timeline else None

    @property
    def backtest(self) -> Backtest | None:
        return self.history.backtest if self.history else None

    @property
    def distinct_rows(self) -> Array:
        """All rows but a backtest's further forecasts of one value, which a fit must see once."""
        return self.backtest.distinct if self.backtest else np.arange(len(self.y))

    @cached_property
    def strata(self) -> Array:
        return self.task.strata(self.y)

    @property
    def target(self) -> Column:
        return Column(self.y, tuple(self.task.labels) or None)

    def for_fits(self, features: Collection[str]) -> "Dataset":
        """The dataset cut down to what a worker needs to fit on these features."""
        columns = {name: column for name, column in self.columns.items() if name in features}
        externals = {name: external.for_fits(features) for name, external in self.externals.items()}
        return replace(
            self,
            columns=columns,
            ids=self.ids[:0],
            metadata=Metadata(),
            externals=externals,
        )

    @cached_property
    def target_hash(self) -> str:
        """A hash of the target and its weights, whatever the order of the classes."""
        task, weights = self.task.unarranged, [self.weights.hash] if self.weights else []
        return digest(self.task.recoded(self.y, task), task.classes, task.positive, *weights)

    @cached_property
    def hash(self) -> str:
        columns = [(name, self.columns[name].hash) for name in self.features]
        # With no features, only the row ids tell one dataset from another.
        return digest(self.target_hash, columns or self.ids.tolist())
