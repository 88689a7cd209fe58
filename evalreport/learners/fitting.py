"""One fit of a pipeline: its encoding, its steps and its estimator, in turn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.learners.adapting import FitContext, adapt
from evalreport.learners.encoding import Encoding, fit_transform
from evalreport.learners.frames import as_array, as_frame
from evalreport.learners.layout import Layout
from evalreport.learners.learner import Learner, Predictor
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows
from evalreport.learners.nesting import nested_in
from evalreport.learners.parts import Part
from evalreport.learners.training import Cost, Features, Training, measured, safe_copy
from evalreport.metrics.prediction import Array
from evalreport.resampling.inner import InnerSplitter
from evalreport.resampling.splits import Split
from evalreport.study.schema.models import StoppingSpec
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import Builder

_OVERSAMPLING_THE_RAREST = ("auto", "minority", "not majority", "all")


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe(Learner):
    """All that a fit of a pipeline depends on. `parts` are its encoders, steps and estimator."""

    parts: tuple[Part, ...]
    encodes: bool = True
    # Whether an unencoded table has the dtypes that pandas.read_csv would give it.
    as_read: bool = False
    # Whether a table that the caller gave in Polars stays one.
    as_polars: bool = False
    # Whether an unencoded table of numbers is given as an array, which is quicker to validate.
    as_array: bool = False
    # Whether it is fitted on the data's own labels, and not on codes.
    as_labels: bool = False
    weighted: bool = True
    stopping: StoppingSpec | None = None
    # Whether a parameter takes class 1 for the positive one.
    positive_last: bool = False
    inner: InnerSplitter | None = None
    # The quantiles for each of which the estimator is fitted again, if it has a quantile loss.
    levels: tuple[float, ...] = ()

    @property
    def encoders(self) -> list[Part]:
        return [part for part in self.parts if part.column is not None]

    @property
    def after_encoding(self) -> list[Part]:
        return [part for part in self.parts if part.column is None]

    @cached_property
    def hashes(self) -> tuple[str, ...]:
        encoders = [part.content for part in self.encoders]
        aside = self.stopping and self.stopping.validation_size
        hashes = [
            digest(
                self.features,
                self.seed,
                self.encodes,
                (self.as_read, self.as_polars, self.as_array, self.as_labels),
                encoders,
                self.positive_last,
                self.inner,
                aside,
            )
        ]
        for part in self.after_encoding:
            hashes.append(digest(hashes[-1], part.content))
        return (*hashes[:-1], digest(hashes[-1], self.weighted, self.stopping, self.levels))

    def set_aside(self, dataset: Dataset, train: Array) -> Split:
        """Splits training rows into a set to fit on and a validation set for early stopping."""
        if self.stopping is None or self.inner is None:
            return Split(train, train[:0])
        size = math.ceil(round(self.stopping.validation_size * len(train), 6))
        return self.inner.validation(dataset, train, size)


@dataclass(frozen=True, eq=False)
class Fitting:
    """One fit of a recipe on one split's training rows."""

    recipe: Recipe
    training: Training

    def predictor(self) -> Predictor:
        *steps, final = self.recipe.after_encoding
        features = self._features(steps)
        predictor = self._fitted(final.build(self._builder), features, features.cost)
        by_level, cost = [], predictor.cost
        for level in self.recipe.levels:
            estimator = final.build(self._builder)
            if not library_of(estimator).aim_at(estimator, level):
                return predictor
            by_level.append(self._fitted(estimator, features, cost))
            cost = by_level[-1].cost
        return replace(predictor, cost=cost, by_level=tuple(by_level))

    def _fitted(self, estimator: Any, features: Features, before: Cost) -> Predictor:
        rounds = None
        features, library = features.dense_if_needed(estimator), library_of(estimator)
        with measured(before) as cost:
            features = _for_boosters(self._adapted(estimator, features), features)
            x, y = safe_copy(features.x, estimator), self._target(features, estimator)
            rows = Rows(x, y, self._weights(self._split.train))
            if stopping := self.recipe.stopping:
                validation = self._validation(features)
                rounds = library.fit_stopping(estimator, rows, validation, stopping.rounds)
            else:
                library.fit(estimator, rows)
        return Predictor(estimator, features, self._coding, cost, rounds=rounds)

    def path_predictors(self, finals: Sequence[Part]) -> list[Predictor | None]:
        """A predictor per final estimator from one shared fit, or None if it needs its own."""
        estimators = [final.build(self._builder) for final in finals]
        first, features = estimators[0], self._features(self.recipe.after_encoding[:-1])
        features, path = features.dense_if_needed(first), library_of(first).path(type(first))
        assert path is not None
        with measured(features.cost) as shared:
            prepared = [
                _for_boosters(self._adapted(built, features), features) for built in estimators
            ]
            x, y = safe_copy(prepared[0].x, first), safe_copy(prepared[0].y, first)
            rows = Rows(x, y, self._weights(self._split.train))
            submodels = path.fit(estimators, rows, safe_copy(prepared[0].test[0], first))
        return [
            submodel
            and Predictor(
                submodel.estimator,
                prepared[0],
                self._coding,
                Cost(features.cost.seconds + submodel.seconds, shared.warnings),
                shared_seconds=submodel.shared_seconds,
            )
            for submodel in submodels
        ]

    @cached_property
    def _split(self) -> Split:
        return self.recipe.set_aside(self.training.dataset, self.training.split.train)

    @cached_property
    def _coding(self) -> Coding:
        dataset, coding = self.training.dataset, self.training.coding
        if self.recipe.as_labels:
            return dataset.task.label_coding(dataset.y[self._split.train])
        if self.recipe.stopping:
            coding = dataset.task.coding(dataset.y[self._split.train])
        return coding.positive_last() if self.recipe.positive_last else coding

    @property
    def _builder(self) -> Builder:
        return Builder(self.recipe.code, self.recipe.seed, self._coding)

    def _features(self, steps: Sequence[Part]) -> Features:
        """The training features after the encoding and `steps`, reusing earlier fits' if cached."""

        def make() -> Features:
            if not steps:
                return self._encode()
            before = self._features(steps[:-1])
            made = self._step(steps[-1], before)
            # Free the large encoded matrix: the automatic encoding is quick to recompute.
            if len(steps) == 1 and not self.recipe.encoders and before.is_large:
                self.training.keep_only(())
                return replace(made, parent=before.without_rows())
            return made

        return self.training.features(self.recipe.hashes[: len(steps) + 1], make)

    def _encode(self) -> Features:
        rows, source = self._split.train, self.training.columns(self.recipe.features)
        y = self._coding.encode(self.training.dataset.y[rows])
        with measured(Cost()) as cost:
            columns = source.take(rows)
            if self.recipe.as_array:
                return Features(as_array(columns), y, cost, as_array, source, rows)
            if not self.recipe.encodes:
                table = partial(
                    as_frame, as_read=self.recipe.as_read, as_polars=self.recipe.as_polars
                )
                return Features(table(columns), y, cost, table, source, rows)
            context = self._context(lambda: Layout.of_table(()), rows)
            encoding = Encoding(
                [(p.column, adapt(p.build(self._builder), context)) for p in self.recipe.encoders]
            )
            x = encoding.fit_transform(columns, y)
        return Features(x, y, cost, encoding.transform, source, rows, "encoding", encoding)

    def _step(self, part: Part, before: Features) -> Features:
        step = part.build(self._builder)
        before = before.dense_if_needed(step)
        x, y = safe_copy(before.x, step), self._target(before, step)
        with measured(before.cost) as cost:
            self._adapted(step, before)
            if not hasattr(step, "fit_resample"):
                return before.then(part.name, step, fit_transform(step, x, y), cost)
            check_neighbours(step, y, self._coding.label)
            x, y = step.fit_resample(x, y)
        # A sampler acts only in training, so its transform is the identity.
        return Features(x, np.asarray(y), cost, lambda rows: rows, before)

    def _target(self, features: Features, step: Any) -> Any:
        """A step's `y`. Beside the caller's own frame it is a series, for code that aligns them."""
        dataset = self.training.dataset
        own = dataset.columns[self.recipe.features[0]].own if self.recipe.features else None
        if own is None or own.polars or self.recipe.is_scikit_learns:
            return safe_copy(features.y, step)
        index = features.x.index if hasattr(features.x, "iloc") else None
        if index is None and features.rows is not None:
            index = own.take(features.rows).series.index
        return pd.Series(features.y, index, name=dataset.target_name, copy=True)

    def _validation(self, features: Features) -> Rows:
        """The rows set aside for early stopping, through the fitted steps."""
        rows = self._split.test
        values = self.training.dataset.y
        if self._coding.classes:
            # A booster cannot be scored on a class that it has not met.
            rows = rows[np.isin(values[rows], values[self._split.train])]
        y = self._coding.encode(values[rows])
        x = features.apply(self.training.columns(self.recipe.features).take(rows))
        return Rows(x, y, self._weights(rows))

    def _weights(self, rows: Array) -> Array | None:
        column = self.training.dataset.weights if self.recipe.weighted else None
        # Some estimators draw other random numbers when given weights, even of 1.
        return None if column is None or (column.values[rows] == 1).all() else column.values[rows]

    def _context(self, layout: Callable[[], Layout], rows: Array | None) -> FitContext:
        recipe, dataset = self.recipe, self.training.dataset
        return FitContext(recipe.seed, self._coding, layout, recipe.inner, dataset, rows)

    def _adapted(self, built: Any, features: Features) -> Any:
        context = self._context(lambda: features.layout, features.rows)
        return adapt(built, replace(context, x=features.x))


def _for_boosters(estimator: Any, features: Features) -> Features:
    """Applies the conversions that any boosting library in `estimator` needs for a DataFrame."""
    if not hasattr(features.x, "iloc"):
        return features
    for inner, same_columns, *_ in nested_in(estimator):
        if not same_columns:
            continue
        for step in library_of(inner).table_steps(inner, features.x):
            features = features.then("table", step, step.fit_transform(features.x), features.cost)
    return features


def check_neighbours(sampler: Any, y: Array, label: Callable[[int], str]) -> None:
    """Raises `Refused` if the rarest class has too few rows for SMOTE's or ADASYN's neighbours."""
    key = "n_neighbors" if type(sampler).__name__ == "ADASYN" else "k_neighbors"
    if not isinstance(neighbours := getattr(sampler, key, None), int):
        return
    codes, rows = np.unique(y, return_counts=True)
    strategy = getattr(sampler, "sampling_strategy", None)
    if isinstance(strategy, dict):
        grows = strategy.get(codes[rows.argmin()], 0) > rows.min()
    else:
        grows = np.ptp(rows) and (
            isinstance(strategy, float) or strategy in _OVERSAMPLING_THE_RAREST
        )
    if grows and rows.min() <= neighbours:
        raise Refused(
            f'{type(sampler).__name__} needs more rows of class "{label(codes[rows.argmin()])}" '
            f"than {key} = {neighbours}, and a split has only {rows.min()} to train on. Lower "
            f"{key}, or use RandomOverSampler."
        )
