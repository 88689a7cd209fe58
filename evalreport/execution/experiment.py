"""One dataset with its splits, metrics, models, comparisons and gates, ready to run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.explaining.terms import reference_categories
from evalreport.execution.fits import Workload
from evalreport.inference.comparisons import Family
from evalreport.inference.estimate import Design
from evalreport.inference.gates import Condition
from evalreport.learners.learner import Candidate, Learner
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split, Splits, split_names
from evalreport.resampling.splitter import PERIODS, Splitter
from evalreport.results.base import BASELINE
from evalreport.results.findings import Reading
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.study import MetricSpec
from evalreport.tuning.tuner import Tuning
from evalreport.usercode.code import Code, code_names
from evalreport.usercode.metrics import NamedMetric, named_metric


@dataclass(frozen=True, eq=False)
class Model:
    """A learner, with its tuning settings and any fixed decision `threshold`.

    `by_metric` maps a metric to the learner that is used for it instead: the baseline's best
    constant. `members` are the models that a blend is made of, at any depth.
    """

    learner: Learner
    tuning: Tuning | None = None
    threshold: float | None = None
    by_metric: Mapping[str, Learner] = field(default_factory=dict)
    members: "Mapping[str, Model]" = field(default_factory=dict)

    @property
    def has_threshold(self) -> bool:
        return self.threshold is not None or bool(self.tuning and self.tuning.threshold_metric)

    @property
    def candidates(self) -> Sequence[Candidate]:
        return self.tuning.candidates if self.tuning else ()


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that is run on one dataset. The first metric is primary, and the baseline is last."""

    name: str
    splitter: Splitter
    evaluation: EvaluationSpec
    code: Code
    custom_metrics: Mapping[str, MetricSpec]
    metrics: tuple[Metric, ...]
    models: Mapping[str, Model] = field(default_factory=dict)
    families: Sequence[Family] = ()
    conditions: Sequence[Condition] = ()
    # The model that the others must beat.
    baseline: str | None = BASELINE
    # The code of the favourable outcome for fairness metrics, if the study names one.
    favourable: int | None = None
    # The metric that breaks ties in the decision.
    cost: Metric | None = None
    # The metrics that the gates on a suite name, as they spell them.
    suite_metrics: Mapping[str, Metric] = field(default_factory=dict)

    @property
    def dataset(self) -> Dataset:
        return self.splitter.dataset

    @property
    def splits(self) -> Splits:
        """The splits that rank the models."""
        return self.splitter.outer[0]

    @property
    def final(self) -> Split | None:
        """The split of the final test, if there is one."""
        return self.splitter.outer[1]

    def metric(self, name: str | None) -> Metric:
        """The metric of that name; by default, the primary one."""
        if name is None:
            return self.metrics[0]
        return named_metric(name, self.custom_metrics).find(
            self.dataset.task, self.dataset.truth, self.code
        )

    @property
    def readings(self) -> list[Reading]:
        """The parsing choices that were made automatically in reading the data and the models."""
        of_models = (
            reading for model in self.models.values() for reading in model.learner.readings
        )
        return [*self.dataset.metadata.readings, *of_models]

    @property
    def primary(self) -> NamedMetric:
        return named_metric(self.metrics[0].name, self.custom_metrics)

    def only(self, models: Iterable[str]) -> "Experiment":
        """This experiment with these models alone, and no learning curve."""
        evaluation = self.evaluation.model_copy(update={"learning_curve": None})
        return replace(self, models={n: self.models[n] for n in models}, evaluation=evaluation)

    @property
    def unblended(self) -> "Experiment":
        """This experiment with each blend's members in its place, even those that `only` cut."""
        members = {n: m for model in self.models.values() for n, m in model.members.items()}
        models = {n: m for n, m in {**self.models, **members}.items() if not m.members}
        return replace(self, models=models) if members else self

    def tuning_on(self, name: str, rows: Array) -> "Experiment":
        """This experiment with one model, whose tuning is done once, on inner splits of `rows`."""
        model = self.models[name]
        assert model.tuning is not None
        inner = self.splitter.inner(rows, model.tuning.folds, model.tuning.shuffle)
        tuning = replace(model.tuning, inner=[inner])
        return replace(self, models={name: replace(model, tuning=tuning)})

    def external_design(self, name: str) -> Design:
        """What intervals and tests need to know of an external set's rows."""
        external = self.dataset.externals[name]
        rows, truth = np.arange(len(external.y)), external.truth
        periods = external.groups is None and external.times is not None
        if periods and external.times is not None:
            truth = replace(truth, groups=external.times * PERIODS // (external.times.max() + 1))
        splits = Splits("holdout", (Split(rows[:0], rows),))
        return Design(
            truth, splits, self.evaluation.confidence, self.splitter.seed, periods=periods
        )

    def design(self, splits: Splits) -> Design:
        """What intervals and tests need to know of these splits' rows."""
        truth, history = self.dataset.truth, self.splitter.history
        if history:
            truth = self.dataset.scaled_truth((split.train, split.test) for split in splits.splits)
        truth = replace(truth, groups=self.splitter.clusters)
        periods = truth.groups is not None and self.dataset.groups is None
        return Design(
            truth,
            splits,
            self.evaluation.confidence,
            self.splitter.seed,
            periods=periods,
            times=self.dataset.times,
            history=history,
            ids=None if self.dataset.task.has_target else self.dataset.ids,
        )

    @property
    def outer(self) -> tuple[Split, ...]:
        """Every split that a model is fitted for, with any `refit` last."""
        return (*self.splits.splits, *filter(None, [self.refit]))

    @property
    def development_rows(self) -> Array:
        """The positions of all rows but the final test set's."""
        return self.final.train if self.final else self.dataset.distinct_rows

    @cached_property
    def refit(self) -> Split | None:
        """The split of the single fit that predicts the final test and external sets, if any."""
        rows = self.development_rows
        return self.final or (Split(rows, rows[:0]) if self.dataset.externals else None)

    @cached_property
    def named_splits(self) -> dict[str, Split]:
        return split_names(self.splits, self.final)

    @cached_property
    def curve(self) -> tuple[tuple[Split, ...], ...]:
        """For each size of the learning curve, the first repeat with that many training rows."""
        spec = self.evaluation.learning_curve
        learners = (model.learner for name, model in self.models.items() if name != BASELINE)
        if not (spec and any(learner.learns_rows for learner in learners)):
            return ()
        points = {}
        for share in sorted(spec.sizes):
            splits = tuple(
                Split(self.splitter.subset(split.train, share), split.test)
                for split in self.splits.first_repeat
            )
            points[sum(len(split.train) for split in splits) // len(splits)] = splits
        return tuple(points.values())

    @cached_property
    def features(self) -> dict[str, Column]:
        """The columns that some model uses."""
        used = {name for model in self.models.values() for name in model.learner.features}
        return {name: column for name, column in self.dataset.columns.items() if name in used}

    @cached_property
    def references(self) -> dict[str, int]:
        """The code of each feature's reference category, against which coefficients are given."""
        return reference_categories(self.features, [split.train for split in self.outer])

    def readers(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """Maps each model that uses any of `columns` to the ones that it uses."""
        read = {name: set(model.learner.read_features) for name, model in self.models.items()}
        used = {name: [column for column in columns if column in read[name]] for name in read}
        return {name: names for name, names in used.items() if names}

    @cached_property
    def learning(self) -> list[str]:
        """The models, except the baseline, that are trained on each split, here or elsewhere."""
        learners = {name: model.learner for name, model in self.models.items() if name != BASELINE}
        return [name for name, learner in learners.items() if learner.follows_splits]

    @cached_property
    def encoded(self) -> set[str]:
        """The features that some model leaves to the automatic encoding."""
        return {name for model in self.models.values() for name in model.learner.encoded}

    @cached_property
    def as_categories(self) -> set[str]:
        """The features that reach some model without a custom encoder."""
        return {name for model in self.models.values() for name in model.learner.plain_features}

    @cached_property
    def named_metrics(self) -> list[Metric]:
        """The evaluation's metrics, and then any other that the study names."""
        tunings = [model.tuning for model in self.models.values() if model.tuning]
        named = [
            *self.metrics,
            *filter(None, [self.cost]),
            *(metric for t in tunings for metric in (t.metric, t.threshold_metric) if metric),
            *(family.metric for family in self.families),
            *(condition.metric for condition in self.conditions if condition.is_on_metric),
            *self.suite_metrics.values(),
        ]
        return list({metric.name: metric for metric in named}.values())

    @cached_property
    def workload(self) -> Workload:
        """What a worker needs for this experiment's fits."""
        names = set(code_names([spec.model_dump() for spec in self.custom_metrics.values()]))
        for model in self.unblended.models.values():
            names.update(model.learner.code_names, code_names(model.candidates))
        dataset = self.dataset.for_fits(self.features)
        return Workload(dataset, self.code, tuple(names), self.evaluation.timeout)
