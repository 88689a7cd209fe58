"""Makes a dataset's splits, and inner splits and subsets of the same kind."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sklearn import model_selection

from evalreport.data.dataset import Dataset
from evalreport.data.splits import Split, Splits
from evalreport.metrics.predicted import Array
from evalreport.study import limits
from evalreport.study.problems import Refused
from evalreport.study.schema.evaluation import SPLIT_KEYS, SplitMethod, SplitSpec


@dataclass(frozen=True, eq=False)
class Splitter:
    dataset: Dataset
    spec: SplitSpec
    seed: int

    @property
    def method(self) -> SplitMethod:
        return self.spec.method or "kfold"

    @property
    def stratified(self) -> bool:
        classes = self.dataset.target.task == "classification"
        return classes if self.spec.stratify is None else self.spec.stratify

    def outer(self) -> tuple[Splits, Split | None]:
        """The splits that models are ranked on, and the final test where there is one."""
        self._check_keys()
        rows = np.arange(len(self.dataset.y))
        final = None
        if self.method == "holdout":
            split = self._hold_out(rows, self.spec.test_size or 0.25)
            splits = Splits("holdout", (split,), 1, self._describe_hold_out(split))
        else:
            if self.spec.test_size is not None:
                final = self._hold_out(rows, self.spec.test_size)
                rows = final.train
            splits = self._cross_validation(rows)
        for split in splits.splits:
            self._check_trainable(split)
        return splits, final

    def inner(self, train: Array, folds: int, shuffle: bool | None) -> tuple[Split, ...]:
        """Splits of an outer split's training rows, to tune on."""
        if self.spec.validation_size is not None:
            size = math.ceil(round(self.spec.validation_size * len(self.dataset.y), 6))
            return (self._hold_out(train, size),)
        return self._folds(train, folds, 1, self.spec.shuffle if shuffle is None else shuffle)

    def describe_inner(self, folds: int) -> str:
        if self.spec.validation_size is not None:
            return f"a validation set of {self.spec.validation_size:.0%} of all rows"
        return f"{folds} {'stratified ' if self.stratified else ''}inner folds"

    def subset(self, train: Array, share: float) -> Array:
        """A seeded share of training rows, in their order. A smaller one lies inside a larger."""
        order = np.random.default_rng(self.seed).permutation(len(train))
        least = 1
        if self.dataset.target.task == "classification":
            # Taking each class at its own pace keeps the class shares, and puts one of each first.
            labels = self.dataset.y[train[order]]
            pace = np.empty(len(order))
            for label in (present := np.unique(labels)):
                members = labels == label
                pace[members] = np.arange(members.sum()) / members.sum()
            order, least = order[np.argsort(pace, kind="stable")], len(present)
        subset: Array = train[np.sort(order[: max(least, int(share * len(train) + 1e-9))])]
        return subset

    def _check_keys(self) -> None:
        allowed = SPLIT_KEYS[self.method]
        if extra := sorted(self.spec.model_fields_set - {"method", *allowed}):
            takes = ", ".join(allowed) or "no other key"
            raise Refused(f'is no key of method = "{self.method}", which takes {takes}.', extra[0])
        if self.stratified and self.dataset.target.task == "regression":
            raise Refused("needs classes, and the task is regression.", "stratify")

    def _cross_validation(self, rows: Array) -> Splits:
        folds, shuffle = self.spec.folds, self.spec.shuffle
        repeats = self.spec.repeats or (3 if shuffle else 1)
        if folds * repeats > limits.SPLITS:
            raise Refused(f"has {folds * repeats:,} splits, past the limit of {limits.SPLITS:,}.")
        text = f"{'Stratified ' if self.stratified else ''}{folds}-fold cross-validation"
        if repeats > 1:
            text += f", repeated {repeats} times"
        elif not shuffle:
            text += ", in file order"
        return Splits("kfold", self._folds(rows, folds, repeats, shuffle), repeats, text)

    def _describe_hold_out(self, split: Split) -> str:
        kind = "stratified hold-out" if self.stratified else "hold-out"
        return f"One {kind} of {len(split.test):,} test rows, with {len(split.train):,} to train on"

    def _folds(self, rows: Array, folds: int, repeats: int, shuffle: bool) -> tuple[Split, ...]:
        name = "StratifiedKFold" if self.stratified else "KFold"
        if shuffle:
            kind = getattr(model_selection, f"Repeated{name}")
            splitter = kind(n_splits=folds, n_repeats=repeats, random_state=self.seed)
        else:
            splitter = getattr(model_selection, name)(folds)
        with self._explaining(rows, f"{folds} folds"):
            pairs = splitter.split(rows, self.dataset.y[rows])
            return tuple(Split(rows[train], rows[test]) for train, test in pairs)

    def _hold_out(self, rows: Array, size: float) -> Split:
        classes = self.dataset.y[rows] if self.stratified else None
        with self._explaining(rows, "training and test rows"):
            train, test = model_selection.train_test_split(
                rows, test_size=size, random_state=self.seed, stratify=classes
            )
        return Split(train, test)

    @contextmanager
    def _explaining(self, rows: Array, parts: str) -> Iterator[None]:
        with warnings.catch_warnings():
            # The warning about small classes is ours to give, with their names.
            warnings.simplefilter("ignore")
            try:
                yield
            except ValueError as error:
                cause = str(error)
                if self.stratified and "class" in cause:
                    cause = f"{self._rarest(rows)} Use fewer folds, or stratify = false."
                raise Refused(f"{len(rows):,} rows cannot be split into {parts}. {cause}") from None

    def _rarest(self, rows: Array) -> str:
        present, counts = np.unique(self.dataset.y[rows], return_counts=True)
        label = self.dataset.target.labels[present[counts.argmin()]]
        return f'The rarest class, "{label}", has {counts.min()} of them.'

    def _check_trainable(self, split: Split) -> None:
        y = self.dataset.y
        if self.dataset.target.task == "classification" and np.ptp(y[split.train]) == 0:
            raise Refused(
                f"a split would train on one class alone. The data has {len(y):,} rows. "
                f"{self._rarest(np.arange(len(y)))}"
            )
