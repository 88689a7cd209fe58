"""Tasks (classification, regression, graded scores): the behaviour that depends on the target."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from evalreport.core.errors import Refused
from evalreport.results.base import TaskName

if TYPE_CHECKING:
    from evalreport.tasks.task import Task

# The task for each of scikit-learn's estimator types.
ESTIMATOR_TYPES: dict[object, TaskName] = {
    "classifier": "classification",
    "regressor": "regression",
}


def task_named(name: TaskName) -> "type[Task]":
    """The Task class with this name. Its module is imported on first use."""
    task: type[Task] = import_module(f"{__name__}.{name}").TASK
    return task


def settle_task(
    stated: TaskName | None, of_models: Mapping[str, TaskName | None], has_classes: bool
) -> TaskName | None:
    """The task that the dataset states or its models imply. Refuses them if they disagree.

    If none gives a task: classification if `has_classes`, and otherwise None.
    """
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
