"""The baselines: learners that ignore the features."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.learners.learner import Learner, Predictor
from evalreport.learners.naive import Naive, require_history
from evalreport.learners.parts import Part
from evalreport.learners.pipeline import Pipeline
from evalreport.learners.training import Cost, Features, Training, measured
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import Params
from evalreport.results.models import Step
from evalreport.study.schema.evaluation import BaselineSpec
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import Builder
from evalreport.usercode.metrics import NamedMetric


def baseline_of(
    spec: BaselineSpec, splitter: Splitter, primary: NamedMetric, builder: Builder
) -> Learner:
    """The learner for a study's baseline strategy."""
    task = splitter.dataset.task
    if spec.strategy == "best":
        return BestConstant(code=builder.code, metric=primary)
    if spec.strategy not in task.constants.strategies:
        choices = ", ".join(("best", *task.constants.strategies))
        raise Refused(f'"{spec.strategy}" is no strategy for {task.name}. Choose from: {choices}.')
    if spec.strategy in ("naive", "seasonal_naive"):
        history = require_history(splitter, f'"{spec.strategy}"')
        period = 1 if spec.strategy == "naive" else history.period
        if period > (known := np.ptp(history.steps[splitter.outer[0].splits[0].train]) + 1):
            raise Refused(
                f"is longer than the {known:,} steps of the first training rows.", "period"
            )
        return Naive(code=builder.code, period=period, structure=history.hash)
    if spec.constant is not None:
        task.constants.check(spec.constant)
    params = spec.model_dump(exclude_none=True, exclude={"period"})
    part = Part("constant", task.constants.dummy, params)
    return Dummy(code=builder.code, seed=builder.seed, parts=(part,), levels=task.levels)


class Dummy(Pipeline):
    """A baseline by one of the strategies of scikit-learn's dummy estimators."""

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        if any(np.ptp(test.values) for test in tests):
            return ["It guesses at random."]
        answers = f"It {splitter.dataset.task.constants.describe(tests)}"
        if self.parts[-1].params.get("strategy") == "prior":
            return [f"{answers}, with the classes' shares as its probabilities."]
        return [f"{answers}."]


@dataclass(frozen=True, eq=False, kw_only=True)
class BestConstant(Learner):
    """The constant that does best on a metric on the training rows."""

    metric: NamedMetric

    @property
    def hashes(self) -> tuple[str, ...]:
        return (digest("best constant", self.metric),)

    @property
    def metrics(self) -> tuple[NamedMetric, ...]:
        return (self.metric,)

    def for_metric(self, metric: NamedMetric) -> Learner | None:
        return None if metric == self.metric else replace(self, metric=metric)

    def fit(self, training: Training) -> Predictor:
        task, train = training.dataset.task, training.split.train
        truth = training.dataset.scaled_truth([(train, train)]).take(train)
        with measured(Cost()) as cost:
            constant = task.constants.best(truth, self.metric.find(task, truth, self.code))
        rows = Features(None, truth.values, Cost(), lambda c: c[""].values, training.columns(()))
        return _Constant(constant, rows, Coding(), cost, partial(task.constants.prediction, truth))

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        params: Params = {"metric": self.metric.name}
        return [Step(name="constant", estimator="Best constant", role="estimator", params=params)]

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        task, rows = splitter.dataset.task, "test" if splitter.method == "all" else "training"
        metric = self.metric.find(task, splitter.dataset.truth, self.code)
        scored = f"It {task.constants.describe(tests, metric)}."
        if metric.needs == "values":
            return [scored, f"That constant does best on the primary metric on the {rows} rows."]
        what = "a class" if task.classes else "one number"
        return [scored, f"Where a metric needs {what}, it {task.constants.describe(tests)}."]


@dataclass(frozen=True, eq=False)
class _Constant(Predictor):
    """A predictor of one constant, which is already in the dataset's class codes."""

    completed: Callable[[Array], Prediction]

    def values(self, x: Any) -> Array:
        return np.full(len(x), self.estimator)

    def complete(self, x: Any, values: Array, needs: Needs | None) -> Prediction:
        return self.completed(values)
