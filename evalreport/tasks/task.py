"""The Task base class: the metrics, label coding and baselines that suit a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np

from evalreport.core.errors import Refused, unknown
from evalreport.metrics.arguments import MAKERS, Maker, made
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import TABLES, Array, Label, Needs, Truth
from evalreport.metrics.table import ALIASES, canonical, known_names
from evalreport.results.base import HAS_TARGET, TaskName
from evalreport.tasks.coding import Coding
from evalreport.tasks.constants import Constants


@dataclass(frozen=True)
class Task(ABC):
    """One dataset's kind of target. A class is coded as its index in `classes`."""

    name: ClassVar[TaskName]
    # How the target column and columns of precomputed predictions are parsed.
    cells: ClassVar[Literal["labels", "numbers"]]
    metrics: ClassVar[Mapping[str, Metric]]
    # The built-in metrics that take arguments.
    makers: ClassVar[Mapping[str, Maker]] = {}
    default_metrics: ClassVar[tuple[str, ...]]
    predictions: ClassVar[tuple[Needs, ...]] = ("values",)
    # Whether the target has exactly two classes, one of which is the positive one.
    is_binary: ClassVar[bool] = False
    # What messages and pages call a row.
    unit: ClassVar[str] = "row"
    # Whether a row is a case that another dataset could hold too, and not the score of a fold.
    has_items: ClassVar[bool] = True
    # Whether a dataset of this task that has a time column is treated as a forecast.
    forecasts: ClassVar[bool] = False
    # Whether scores are free of the target's units, and so comparable between datasets.
    unitless: ClassVar[bool] = False

    classes: tuple[Label, ...] = ()
    positive: int | None = None
    # Display names by label, for the classes that have one.
    titled: Mapping[str, str] = field(default_factory=dict)
    # Whether the study or the file gave the classes an order.
    ordered: bool = False
    # Whether `positive` was guessed, because neither the study nor the labels identify it.
    positive_is_a_guess: bool = False
    # The levels of the quantiles that models predict, in rising order.
    levels: tuple[float, ...] = ()

    @classmethod
    @abstractmethod
    def of(cls, values: Array, categories: Sequence[Label] | None) -> tuple["Task", Array]:
        """The task and its coded target, from numbers or from indices into `categories`."""

    def with_classes(self, known: Sequence[object], values: Array) -> tuple["Task", Array]:
        """The task and its coded target, with the `known` classes added that no row has.

        Nothing is added unless `known` includes every class of the target.
        """
        return self, values

    def with_positive(self, given: Label | None, values: Array, coded_one: str | None) -> "Task":
        """The task with its positive class: the `given` one, or one that the labels suggest.

        `coded_one` is the label that the data file stores as 1, if it stores labels as codes.
        """
        if given is not None:
            raise Refused(f"is for classification, and the task is {self.name}.", "positive")
        return self

    def with_levels(self, levels: Sequence[float]) -> "Task":
        """The task in which models predict these quantiles too."""
        raise Refused(f"are for regression, and the task is {self.name}.")

    @property
    def usual_metrics(self) -> tuple[str, ...]:
        """The metrics of a study that names none."""
        return self.default_metrics

    def headers(self, kind: Needs) -> list[str]:
        """What a file calls each column of one of a prediction's tables."""
        return [TABLES[kind] + label for label in self.labels]

    def check_learnable(self, values: Array) -> None:  # noqa: B027
        """Refuses a target that can be scored, but that no model should be trained on."""

    def arranged(self, order: Sequence[object], titles: Sequence[str]) -> "Task":
        """The task with its classes in that `order`. Any `titles` are in the same order."""
        raise Refused(f"is for classification, and the task is {self.name}.")

    @property
    def has_target(self) -> bool:
        """Whether rows have a true value to predict, which graded items lack."""
        return HAS_TARGET[self.name]

    @property
    def has_order(self) -> bool:
        """Whether the target's values are ordered, as numbers and ordinal classes are."""
        return True

    @property
    def titles(self) -> list[str]:
        """What pages call each class."""
        return [self.titled.get(label, label) for label in self.labels]

    @property
    def positive_title(self) -> str | None:
        return None if self.positive is None else self.titles[self.positive]

    def recoded(self, values: Array, other: "Task") -> Array:
        """Target values as the codes of `other`, which has the same classes in another order."""
        return values

    @property
    def unarranged(self) -> "Task":
        """The task with its classes sorted, as splits, hashes and users' metrics see them."""
        return self

    @property
    def labels(self) -> list[str]:
        """Each class as text."""
        return [str(label) for label in self.classes]

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.labels[self.positive]

    def require_positive(self, key: str = "") -> int:
        """The positive class's code. Refuses the study's `key` if the task has none."""
        if self.positive is None:
            raise Refused("is for a task with two classes.", key)
        return self.positive

    @property
    def judged(self) -> list[int]:
        """The codes of the classes that are each scored against the rest."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    def truth(self, values: Array, **more: Any) -> Truth:
        """These target values as a `Truth`, whose other fields are in `more`."""
        return Truth(
            values,
            self.classes,
            self.positive,
            titles=tuple(self.titles),
            levels=self.levels,
            **more,
        )

    @abstractmethod
    def spelt(self, values: Array) -> Array:
        """Decodes target values or predictions to the dataset's original labels or numbers."""

    def coded(self, spelt: Array) -> Array:
        """Encodes original labels or numbers as target values: the inverse of `spelt`."""
        return spelt

    def metric(self, name: str, params: Mapping[str, Any] | None = None) -> Metric:
        """The built-in metric of that name."""
        if (spelling := canonical(name)) in self.makers:
            return self._named(
                made(spelling, self.makers[spelling], params or {}), spelling, spelling
            )
        if (key := ALIASES.get(spelling, spelling)) in self.metrics:
            if self.metrics[key].requires.order and not self.has_order:
                raise Refused(
                    f'The metric "{name}" needs to know the order of the classes. List them in '
                    "the dataset's classes = [...].",
                    suggestion="classes",
                )
            return self._named(self.metrics[key], spelling, key)
        usual = f"The usual choices are {', '.join(self.default_metrics)}."
        if spelling in (*known_names(), *MAKERS):
            raise Refused(f'The metric "{name}" {self.misfit(key)}. {usual}')
        fitting = [known for known in known_names() if ALIASES.get(known, known) in self.metrics]
        raise unknown(f'There is no metric "{name}".', spelling, fitting, advice=usual)

    def _named(self, metric: Metric, name: str, builtin: str) -> Metric:
        """A copy of a built-in metric with its names set, and "{rows}" replaced in `meaning`."""
        rows = f"“{self.positive_title}” rows" if self.positive_title else "a class's rows"
        return replace(metric, name=name, builtin=builtin, meaning=metric.meaning.format(rows=rows))

    def mean_of(self, name: str, truth: Truth) -> Metric:
        """The metric that averages the named column of grades. Only graded items have one."""
        raise Refused(f'The metric "{name}" reads a column of scores, and the task is {self.name}.')

    def misfit(self, metric: str) -> str:
        """Why a metric does not suit this task, as words that complete 'The metric "NAME" ...'."""
        return f"does not suit {self.name}"

    def strata(self, values: Array) -> Array:
        """Each row's stratum, for stratified splits: its class, or 0 where there are none."""
        return np.zeros(len(values), int)

    def stratifies(self, asked: bool | None) -> bool:
        """Whether splits are stratified, given what the study `asked` for."""
        if asked:
            raise Refused(f"needs classes, and the task is {self.name}.", "stratify")
        return False

    def scarcity(self, values: Array) -> str:
        """A sentence for error messages that names the rarest class and its count, or ""."""
        return ""

    def obstacle_to_training(self, values: Array) -> str | None:
        """Why no model can train on these targets, as a phrase for an error message, or None."""
        return None

    def coding(self, training: Array) -> Coding:
        """The target coding for an estimator that will be fitted on these training targets."""
        return Coding()

    def label_coding(self, training: Array) -> Coding:
        """The like for an estimator that is to see the data's own labels."""
        return self.coding(training)

    def outside_coding(
        self, learnt: Sequence[object] | None, stated: Sequence[Label] | None
    ) -> Coding:
        """The target coding for an estimator that was fitted elsewhere.

        `learnt` is its `classes_`, and `stated` has the label that the study gives for each.
        """
        return Coding()

    @property
    def constants(self) -> Constants:
        """The constant baselines for this kind of target."""
        return Constants()
