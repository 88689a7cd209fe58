"""Splits of a fit's training rows that respect the study's strata, groups and time order."""

from dataclasses import dataclass

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.dataset import Dataset
from evalreport.metrics.prediction import Array
from evalreport.resampling.cutter import Cutter, before_gap, latest_rows
from evalreport.resampling.splits import Split


@dataclass(frozen=True)
class InnerSplitter:
    """Splits a fit's training rows in the way that the study splits all rows. Sent to workers.

    `structure` is a hash of the groups and times that splits respect, or None if there are none.
    """

    seed: int
    stratified: bool
    in_time: bool
    gap: int
    structure: str | None
    horizon: int | None = None

    @property
    def has_structure(self) -> bool:
        return self.structure is not None

    def cutter(self, dataset: Dataset) -> Cutter:
        return Cutter(dataset, self.seed, self.stratified, dataset.truth.groups)

    def validation(self, dataset: Dataset, train: Array, size: int) -> Split:
        """Holds out about `size` rows for validation: the latest, whole groups, or random rows.

        In time, the `gap` before them is left out, as it is before test rows.
        """
        if size >= len(train):
            raise Refused(f"validation_size takes all {len(train):,} training rows.")
        if self.in_time:
            assert dataset.times is not None
            test = latest_rows(train, dataset.times, size / len(train))
            earlier = before_gap(train[~np.isin(train, test)], dataset.times, self.gap)
            if not len(earlier):
                gap = f" and a gap of {self.gap}. Make one smaller" if self.gap else ""
                raise Refused(
                    f"the training rows have too few distinct times for validation_size{gap}."
                )
            return Split(earlier, test)
        grouped = dataset.groups is not None
        return self.cutter(dataset).hold_out(train, size / len(train) if grouped else size)

    def positions(self, dataset: Dataset, train: Array, folds: int) -> list[tuple[Array, Array]]:
        """Folds as scikit-learn's `cv` takes them: by their positions among the training rows."""
        cutter, place = self.cutter(dataset), np.zeros(len(dataset.y), np.intp)
        place[train] = np.arange(len(train))
        splits = (
            cutter.forward(train, folds, self.gap, self.horizon)
            if self.in_time
            else cutter.folds(train, folds, 1, shuffle=True)
        )
        return [(place[split.train], place[split.test]) for split in splits]
