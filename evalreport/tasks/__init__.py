"""What differs between kinds of target. No other package asks which kind it has."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from evalreport.core.errors import Refused
from evalreport.results.base import TaskName

if TYPE_CHECKING:
    from evalreport.tasks.task import Task

# The task of each kind of estimator, in scikit-learn's words.
ESTIMATOR_TYPES: dict[object, TaskName] = {
    "classifier": "classification",
    "regressor": "regression",
}


def task_named(name: TaskName) -> "type[Task]":
    """The Task class of that name, whose module is imported only now."""
    task: type[Task] = import_module(f"{__name__}.{name}").TASK
    return task


def settle_task(
    stated: TaskName | None, of_models: Mapping[str, TaskName | None], has_classes: bool
) -> TaskName | None:
    """The task on which a dataset and its models agree, or None if none of them says."""
    sources = {task: f'the model "{name}"' for name, task in of_models.items() if task}
    if stated is not None:
        sources[stated] = "this dataset"
    if len(sources) > 1:
        first, second, *_ = sorted(sources)
        raise Refused(
            f"{sources[first]} is for {first}, and {sources[second]} for {second}. Change one, or "
            "give each model its own datasets = [...].",
            "task",
        )
    return next(iter(sources), "classification" if has_classes else None)
