"""One fit of a pipeline: its encoding, its steps and its estimator, in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from evalreport.learners.adapting import Setting, adapt
from evalreport.learners.encoding import Encoding, fit_transform
from evalreport.learners.frames import as_frame
from evalreport.learners.layout import Layout
from evalreport.learners.learner import Predictor
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows
from evalreport.learners.nesting import nested_in
from evalreport.learners.parts import Part
from evalreport.learners.samplers import check_neighbours
from evalreport.learners.training import Cost, Features, Training, measured, private
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.tasks.coding import Coding
from evalreport.tasks.labels import UNMATCHED
from evalreport.usercode.builder import Builder

if TYPE_CHECKING:
    from evalreport.learners.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class Fitting:
    pipeline: "Pipeline"
    training: Training

    def predictor(self) -> Predictor:
        *steps, final = self.pipeline.after_encoding
        features = self._features(steps)
        rounds, estimator = None, final.build(self._builder)
        features, library = features.suiting(estimator), library_of(estimator)
        with measured(features.cost) as cost:
            features = _readied(self._adapted(estimator, features), features)
            x, y = private(features.x, estimator), private(features.y, estimator)
            rows = Rows(x, y, self._weights(self._split.train))
            if stopping := self.pipeline.stopping:
                held = self._validation(features)
                rounds = library.fit_stopping(estimator, rows, held, stopping.rounds)
            else:
                library.fit(estimator, rows)
        return Predictor(estimator, features, self._coding, cost, rounds=rounds)

    def along(self, finals: Sequence[Part]) -> list[Predictor | None]:
        """The same for several final estimators, which are on one path."""
        estimators = [final.build(self._builder) for final in finals]
        first, features = estimators[0], self._features(self.pipeline.after_encoding[:-1])
        features, path = features.suiting(first), library_of(first).path(type(first))
        assert path is not None
        with measured(features.cost) as shared:
            readied = [_readied(self._adapted(each, features), features) for each in estimators]
            x, y = private(readied[0].x, first), private(readied[0].y, first)
            rows = Rows(x, y, self._weights(self._split.train))
            submodels = path.fit(estimators, rows, private(readied[0].test[0], first))
        return [
            each
            and Predictor(
                each.estimator,
                readied[0],
                self._coding,
                Cost(features.cost.seconds + each.seconds, shared.warnings),
                shared_seconds=each.shared_seconds,
            )
            for each in submodels
        ]

    @cached_property
    def _split(self) -> Split:
        return self.pipeline.set_aside(self.training.dataset, self.training.split.train)

    @cached_property
    def _coding(self) -> Coding:
        dataset, coding = self.training.dataset, self.training.coding
        if self.pipeline.stopping:
            coding = dataset.task.coding(dataset.y[self._split.train])
        return coding.positive_last() if self.pipeline.positive_last else coding

    @property
    def _builder(self) -> Builder:
        return Builder(self.pipeline.code, self.pipeline.seed, self._coding)

    def _features(self, steps: Sequence[Part]) -> Features:
        def make() -> Features:
            if not steps:
                return self._encode()
            made = self._step(steps[-1], before := self._features(steps[:-1]))
            # The automatic encoding is quick to make again.
            if len(steps) == 1 and not self.pipeline.encoders and before.is_large:
                self.training.keep_only(())
                return replace(made, parent=before.emptied())
            return made

        return self.training.features(self.pipeline.hashes[: len(steps) + 1], make)

    def _encode(self) -> Features:
        rows, source = self._split.train, self.training.columns(self.pipeline.features)
        y = self._coding.encode(self.training.dataset.y[rows])
        with measured(Cost()) as cost:
            columns = source.take(rows)
            if not self.pipeline.encodes:
                table = partial(as_frame, as_read=self.pipeline.as_read)
                return Features(table(columns), y, cost, table, source, rows)
            setting = self._setting(lambda: Layout.of_table(()), rows)
            encoding = Encoding(
                [(p.column, adapt(p.build(self._builder), setting)) for p in self.pipeline.encoders]
            )
            x = encoding.fit_transform(columns, y)
        return Features(x, y, cost, encoding.transform, source, rows, "encoding", encoding)

    def _step(self, part: Part, before: Features) -> Features:
        before = before.suiting(step := part.build(self._builder))
        x, y = private(before.x, step), private(before.y, step)
        with measured(before.cost) as cost:
            self._adapted(step, before)
            if not hasattr(step, "fit_resample"):
                return before.then(part.name, step, fit_transform(step, x, y), cost)
            check_neighbours(step, y, self._coding.label)
            x, y = step.fit_resample(x, y)
        # Rows that are only predicted pass a sampler untouched.
        return Features(x, y, cost, lambda rows: rows, before)

    def _validation(self, features: Features) -> Rows:
        rows = self._split.test
        y = self._coding.encode(self.training.dataset.y[rows])
        if self._coding.classes:
            # A booster cannot be scored on a class that it has not met.
            rows, y = rows[y != UNMATCHED], y[y != UNMATCHED]
        x = features.apply(self.training.columns(self.pipeline.features).take(rows))
        return Rows(x, y, self._weights(rows))

    def _weights(self, rows: Array) -> Array | None:
        column = self.training.dataset.weights if self.pipeline.weighted else None
        # Some estimators draw other random numbers when given weights, even of 1.
        return None if column is None or (column.values[rows] == 1).all() else column.values[rows]

    def _setting(self, layout: Callable[[], Layout], rows: Array | None) -> Setting:
        pipeline, dataset = self.pipeline, self.training.dataset
        return Setting(pipeline.seed, self._coding, layout, pipeline.inner, dataset, rows)

    def _adapted(self, built: Any, features: Features) -> Any:
        return adapt(built, self._setting(lambda: features.layout, features.rows))


def _readied(estimator: Any, features: Features) -> Features:
    """A table, as the boosters in an estimator need it."""
    for inner, same_columns, _ in nested_in(estimator) if hasattr(features.x, "columns") else ():
        for step in library_of(inner).table_steps(inner, features.x) if same_columns else ():
            features = features.then("table", step, step.fit_transform(features.x), features.cost)
    return features
