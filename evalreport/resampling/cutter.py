"""Cuts rows into training and test rows with scikit-learn's splitters, and takes subsets."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.dataset import Dataset
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split


@dataclass(frozen=True, eq=False)
class Cutter:
    """A seeded splitter of a dataset's rows. Rows with the same code in `groups` stay together."""

    dataset: Dataset
    seed: int
    stratified: bool
    groups: Array | None

    def folds(self, rows: Array, folds: int, repeats: int, shuffle: bool) -> tuple[Split, ...]:
        from sklearn import model_selection

        if self.dataset.groups_are_copies and self.groups is not None:
            return self._split_distinct_rows(
                rows, lambda c, firsts: c.folds(firsts, folds, repeats, shuffle)
            )
        y, kind = self.dataset.strata[rows], "Stratified" if self.stratified else ""
        with self._explaining(rows, f"{folds} folds"):
            if self.groups is None:
                if not shuffle:
                    return _splits_of(
                        rows, getattr(model_selection, f"{kind}KFold")(folds).split(rows, y)
                    )
                repeated = getattr(model_selection, f"Repeated{kind}KFold")
                splitter = repeated(n_splits=folds, n_repeats=repeats, random_state=self.seed)
                return _splits_of(rows, splitter.split(rows, y))
            groups, grouped = self.groups[rows], getattr(model_selection, f"{kind}GroupKFold")
            if (count := len(np.unique(groups))) < folds:
                raise ValueError(f"They form only {count} groups. Use fewer folds.")
            splits: tuple[Split, ...] = ()
            for repeat in range(repeats):
                seed = self.seed + repeat if shuffle else None
                splitter = grouped(folds, shuffle=shuffle, random_state=seed)
                splits += _splits_of(rows, splitter.split(rows, y, groups))
            if not all(len(split.test) for split in splits):
                raise ValueError("A fold would get no group. Use fewer folds, or stratify = false.")
            return splits

    def hold_out(self, rows: Array, size: float) -> Split:
        """One split. `size` is a share or a count: of groups where there are any, else of rows."""
        from sklearn import model_selection

        if self.dataset.groups_are_copies and self.groups is not None:
            return self._split_distinct_rows(rows, lambda c, firsts: [c.hold_out(firsts, size)])[0]
        with self._explaining(rows, "training and test rows"):
            if self.groups is not None:
                splitter = model_selection.GroupShuffleSplit(
                    1, test_size=size, random_state=self.seed
                )
                return _splits_of(rows, splitter.split(rows, groups=self.groups[rows]))[0]
            classes = self.dataset.strata[rows] if self.stratified else None
            train, test = model_selection.train_test_split(
                rows, test_size=size, random_state=self.seed, stratify=classes
            )
        return Split(train, test)

    def forward(
        self, rows: Array, folds: int, gap: int, horizon: int | None = None
    ) -> tuple[Split, ...]:
        """Expanding-window folds. `gap` and `horizon` count distinct times; no time is divided."""
        from sklearn import model_selection

        assert self.dataset.times is not None
        rows = rows[np.argsort(self.dataset.times[rows], kind="stable")]
        distinct, starts = np.unique(self.dataset.times[rows], return_index=True)
        starts = np.append(starts, len(rows))
        try:
            splitter = model_selection.TimeSeriesSplit(folds, gap=gap, test_size=horizon)
            return tuple(
                Split(rows[: starts[past[-1] + 1]], rows[starts[now[0]] : starts[now[-1] + 1]])
                for past, now in splitter.split(distinct)
            )
        except ValueError:
            length, shorter = (f" of {horizon:,}", ", a shorter horizon") if horizon else ("", "")
            raise Refused(
                f"{len(distinct):,} distinct times are too few for {folds} folds{length} with a "
                f"gap of {gap}. Use fewer folds{shorter} or a smaller gap."
            ) from None

    def _split_distinct_rows(
        self, rows: Array, cut: Callable[["Cutter", Array], Iterable[Split]]
    ) -> tuple[Split, ...]:
        """Splits one copy of each row, then adds the duplicates. A group splitter is far slower."""
        assert self.groups is not None
        groups = self.groups
        firsts = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
        splits = cut(replace(self, groups=None), firsts)
        tested = (np.isin(groups[rows], groups[split.test]) for split in splits)
        return tuple(Split(rows[~test], rows[test]) for test in tested)

    @contextmanager
    def _explaining(self, rows: Array, parts: str) -> Iterator[None]:
        """Turns a splitter's error into a refusal that says what to change."""
        # Silences scikit-learn's warning on small classes: evalreport gives its own, naming them.
        with warnings.catch_warnings(action="ignore"):
            try:
                yield
            except ValueError as error:
                cause = str(error)
                if self.stratified and "class" in cause:
                    scarcity = self.dataset.task.scarcity(self.dataset.y[rows])
                    cause = f"{scarcity} Use fewer folds, or stratify = false."
                raise Refused(f"{len(rows):,} rows cannot be split into {parts}. {cause}") from None


def _splits_of(rows: Array, pairs: Iterable[tuple[Array, Array]]) -> tuple[Split, ...]:
    """Splits of these rows, from a splitter's pairs of positions among them."""
    return tuple(Split(rows[train], rows[test]) for train, test in pairs)


def latest_rows(train: Array, times: Array, share: float) -> Array:
    """The most recent `share` of the rows, including every row that ties at the cutoff time."""
    of_rows = times[train]
    return np.asarray(train[of_rows >= np.sort(of_rows)[-_size(train, share)]])


def before_gap(rows: Array, times: Array, gap: int) -> Array:
    """The rows without those of their last `gap` distinct times."""
    distinct, ranks = np.unique(times[rows], return_inverse=True)
    return np.asarray(rows[ranks < len(distinct) - gap])


def seeded_rows(train: Array, units: Array, strata: Array, share: float, seed: int) -> Array:
    """A random stratified sample of a `share` of the rows, in whole `units` (rows or groups).

    For one seed, smaller samples nest in larger ones. `units` and `strata` align with `train`.
    """
    _, unit = np.unique(units, return_inverse=True)
    sizes = np.bincount(unit)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # Each unit is assigned to its rarest stratum. Sorting by relative position within the stratum
    # keeps the strata's proportions, and puts one unit of each first.
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    kinds = np.full(len(sizes), len(rarity))
    np.minimum.at(kinds, unit, rarity[strata])
    position = np.empty(len(order))
    for kind in (present := np.unique(kinds)):
        members = kinds[order] == kind
        position[members] = np.arange(members.sum()) / members.sum()
    order, least = order[np.argsort(position, kind="stable")], len(present)
    count = np.searchsorted(np.cumsum(sizes[order]), _size(train, share)) + 1
    return np.asarray(train[np.isin(unit, order[: max(least, count)])])


def _size(train: Array, share: float) -> int:
    return max(1, int(share * len(train) + 1e-9))
