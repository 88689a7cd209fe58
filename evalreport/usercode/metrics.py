"""Finds a metric by name: one of the study's own, or a built-in one."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from evalreport.core.errors import Answer, Refused, question, unknown, within
from evalreport.metrics.arguments import MAKERS, made
from evalreport.metrics.custom import CustomFormula
from evalreport.metrics.metric import SMALL_FOLD, Metric, Requirements
from evalreport.metrics.prediction import Truth
from evalreport.metrics.table import canonical, known_names
from evalreport.results.gates import DISPARITIES, PSI
from evalreport.study.problems import Problems
from evalreport.study.schema.study import MetricSpec
from evalreport.study.study import Study
from evalreport.tasks.custom_metrics import metric_arguments, with_positive_class
from evalreport.tasks.task import Task
from evalreport.usercode.builder import Builder, check_parameter, parameters
from evalreport.usercode.code import Code, argument_strings, code_names, is_scikit_learns

_OF_SCORES = ("y_score", "y_scores", "y_prob", "y_proba", "y_pred_proba", "probas_pred")


@dataclass(frozen=True)
class NamedMetric:
    """A metric as plain values, which can be hashed and sent to a worker."""

    name: str
    custom: MetricSpec | None = None

    @property
    def code_names(self) -> tuple[str, ...]:
        return tuple(code_names(self.custom.model_dump())) if self.custom else ()

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(argument_strings(self.custom.model_dump())) if self.custom else ()

    @property
    def columns(self) -> Sequence[str]:
        return self.custom.read_columns if self.custom else ()

    def find(self, task: Task, truth: Truth, code: Code) -> Metric:
        """The metric for this task and truth. Refuses one that does not suit them."""
        if (spec := self.custom) is None:
            return task.metric(self.name)
        if spec.column is not None:
            metric = task.mean_of(self.name, truth)
            return replace(metric, title=spec.title or self.name, keeps_case=True)
        if lacking := [name for name in spec.read_columns if name not in truth.columns]:
            raise Refused(f'The metric "{self.name}" needs the column "{lacking[0]}".')
        if spec.function is None:
            metric = task.metric(spec.builtin or "", spec.params)
            for name in metric.columns:
                if (column := truth.columns[name]).dtype.kind != "f" or np.isnan(column).any():
                    raise Refused(
                        f'The metric "{self.name}" needs a number in every row of "{name}".'
                    )
            title = spec.title or metric.title
            return replace(metric, name=self.name, title=title, keeps_case=bool(spec.title))
        if "probabilities" in task.predictions and not spec.given("needs"):
            _ask_about_needs(self.name, code.find_function(spec.function))
        if spec.needs not in task.predictions:
            message = f'The metric "{self.name}" needs {spec.needs}, but this task is {task.name}.'
            raise Refused(message)
        if (
            truth.weights is not None
            and not {"sample_weight", "**"} & parameters(code.find_function(spec.function)).keys()
        ):
            raise Refused(
                f'The dataset has weights, and the metric "{self.name}" cannot take them. Give '
                f"{spec.function} a parameter sample_weight."
            )
        # Keep the study's folder on sys.path, since the function may import lazily.
        function = code.on_path()(_function(spec, code))
        if is_scikit_learns(spec.function):
            unset = parameters(code.find_function(spec.function)).keys() - spec.params.keys()
            function = with_positive_class(task, function, spec.needs, spec.params, unset)
            if task.ordered and weighs_by_order(spec):
                function = partial(function, labels=list(task.classes))
        return Metric(
            name=self.name,
            title=spec.title or self.name,
            keeps_case=True,
            formula=CustomFormula(
                spec.function,
                function,
                partial(metric_arguments, task, spec.needs),
                spec.columns,
                spec.needs,
                partial(self.find, task, code=code),
                code.on_path,
            ),
            higher_is_better=bool(spec.higher_is_better),
            ideal=spec.ideal,
            needs=spec.needs,
            # Assume that it needs both classes or enough rows. At worst, folds are pooled.
            requires=Requirements(two_classes=True)
            if task.classes
            else Requirements(rows=SMALL_FOLD),
            custom=True,
        )


def named_metric(name: str, custom: Mapping[str, MetricSpec]) -> NamedMetric:
    """The metric of that name, among the study's `custom` ones and the built-in ones."""
    if name not in custom and name in DISPARITIES:
        raise Refused(f'The metric "{name}" compares slices, so it is for a gate with a slice.')
    if name not in custom and name == PSI:
        raise Refused(
            f'The metric "{name}" compares two sets of rows, so it is for a gate with final_test '
            "or external."
        )
    if name not in custom and canonical(name) in MAKERS:
        made(canonical(name), MAKERS[canonical(name)], {})
    if name not in custom and canonical(name) not in known_names():
        advice = "Define it in a [metrics.NAME] table."
        known = [*custom, *known_names(), *MAKERS]
        raise unknown(f'There is no metric "{name}".', name, known, advice=advice)
    return NamedMetric(name, custom.get(name))


def _ask_about_needs(name: str, function: Callable[..., Any]) -> None:
    """Asks if a function would get classes where its signature speaks of scores."""
    second = [*parameters(function), "", ""][1]
    if second in _OF_SCORES or getattr(function, "__name__", "") == "log_loss":
        raise question(
            f'The function of the metric "{name}" looks like one of probabilities.',
            Answer("it takes probabilities", "needs", "probabilities", f"metrics.{name}"),
            Answer("it takes predicted classes", "needs", "values", f"metrics.{name}"),
        )


def _function(spec: MetricSpec, code: Code) -> Callable[..., Any]:
    """A user's function, with the study's arguments checked and bound."""
    function = code.find_function(spec.function or "")
    for key in (*spec.params, *spec.columns):
        check_parameter(function, key)
    arguments = Builder(code, 0).arguments(function, spec.params)
    try:
        weights = ["sample_weight"] if "sample_weight" in parameters(function) else []
        inspect.signature(function).bind(
            None, None, **arguments | dict.fromkeys([*spec.columns, *weights])
        )
    except TypeError as error:
        raise Refused(
            f"{spec.function} must take y_true, y_pred, columns and params: {error}."
        ) from None
    except ValueError:
        pass  # Some compiled functions have no signature to check.
    return partial(function, **arguments)


def weighs_by_order(spec: MetricSpec) -> bool:
    """Whether the metric is scikit-learn's weighted kappa, with no order of labels given."""
    function = spec.function or ""
    kappa = is_scikit_learns(function) and function.endswith("cohen_kappa_score")
    return kappa and spec.params.get("weights", "None") != "None" and "labels" not in spec.params


def _check_builtin(name: str, params: Mapping[str, Any]) -> None:
    if name in MAKERS:
        with within("params"):
            made(name, MAKERS[name], params)
    elif name not in known_names():
        raise unknown(
            f'there is no built-in metric "{name}".', name, [*MAKERS, *known_names()], "builtin"
        )
    elif params:
        raise Refused(f"{name} takes no arguments.", "params")


def check_metrics(study: Study, code: Code, problems: Problems) -> set[str]:
    """Reports the metrics' problems that need no data, and returns the custom ones at fault."""
    spec = study.spec
    faulty = set(spec.metrics)
    for name, custom in spec.metrics.items():
        with problems.at("metrics", name).catching():
            if custom.function is not None:
                _function(custom, code)
            elif custom.builtin is not None:
                _check_builtin(canonical(custom.builtin), custom.params)
            faulty.remove(name)
    named = [("evaluation.metrics", name) for name in spec.evaluation.metrics or ()]
    named += [
        (f"comparisons[{number}].metric", c.metric)
        for number, c in enumerate(spec.comparisons, 1)
        if c.metric
    ]
    for key, name in chain(named, *map(study.named_metrics, spec.datasets)):
        with problems.at(key).catching():
            named_metric(name, spec.metrics)
    return faulty
