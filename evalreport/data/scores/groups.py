"""How a harness weighs the tasks of a group.

Its logs state each group's score but not its weights. So each way to weigh is tried, and the one
that gives the stated score from the tasks' own is taken.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from evalreport.data.scores.lm_eval import tasks_in_group
from evalreport.data.scores.reading import Chosen
from evalreport.data.scores.source import FILTER, TASK, ScoreSource, Totals
from evalreport.metrics.prediction import Array

# A tool may round its figures to four decimals.
_TOLERANCE = 1e-4
Way = Literal["rows", "equal", "nested"]
Shares = dict[str, float]


class StatedWeight(NamedTuple):
    """A task's share in the score of the outermost group that has one."""

    group: str
    weight: float


class TaskRecords(NamedTuple):
    """The `rows` of one model on one task, and the name of the `score` that is read."""

    source: ScoreSource
    rows: Array
    score: str


class GroupWeights(NamedTuple):
    """Each task's share in a group's score. `way` is None if no weights give that score."""

    group: str
    way: Way | None
    shares: Shares


def stated_weight(chosen: Sequence[Chosen]) -> StatedWeight | None:
    """For a dataset that is one task of a group, its share in that group's primary score."""
    models = [TaskRecords(m.source, m.rows, next(iter(m.scores.values())).name) for m in chosen]
    tasks = {task for m in chosen if m.source.tool for task in m.source.distinct(TASK, m.rows)}
    weights = group_weights(models) if len(tasks) == 1 else None
    if weights is None or weights.way is None:
        return None
    return StatedWeight(weights.group, weights.shares[tasks.pop()])


def group_weights(
    models: Sequence[TaskRecords], sizes: Mapping[str, int] | None = None
) -> GroupWeights | None:
    """The weights that give a task's group its score in all of these models' logs.

    Returns None if the logs state no such score, or differ in the group. `sizes` are the tasks'
    numbers of items, for logs that do not state them.
    """
    runs = [run for model in models for run in _runs(model, sizes or {})]
    if len({(run.group, run.tasks(run.group)) for run in runs}) != 1:
        return None
    group = runs[0].group
    by_way = [dict(run.ways(group)) for run in runs]
    errors = {
        way: max(run.error(group, ways[way]) for run, ways in zip(runs, by_way, strict=True))
        for way in by_way[0]
        if all(way in ways for ways in by_way)
    }
    way = min(errors, key=lambda way: round(errors[way], 10))
    if errors[way] > _TOLERANCE:
        return GroupWeights(group, None, by_way[0]["equal"])
    return GroupWeights(group, way, by_way[0][way])


class _Run(NamedTuple):
    """One run's `figures` for one metric and filter, by task and by group."""

    group: str
    figures: Mapping[str, float]
    totals: Totals

    def tasks(self, name: str) -> tuple[str, ...]:
        """The tasks of a group that have the metric. The harness passes over the others."""
        return tuple(sorted(tasks_in_group(name, self.totals.children) & self.figures.keys()))

    def error(self, group: str, shares: Shares) -> float:
        """How far the weighted mean of the tasks is from the group's figure, if it has one."""
        mean = sum(share * self.figures[task] for task, share in shares.items())
        return abs(mean - self.figures.get(group, mean)) / max(abs(mean), 1)

    def ways(self, group: str, above: tuple[str, ...] = ()) -> Iterator[tuple[Way, Shares]]:
        """Each way to weigh a group's tasks, with the harness's default first."""
        tasks, sizes = self.tasks(group), self.totals.sizes
        if sizes.keys() >= set(tasks):
            yield "rows", _shares({task: sizes[task] for task in tasks})
        yield "equal", _shares(dict.fromkeys(tasks, 1))
        members = [m for m in self.totals.children.get(group, ()) if self.tasks(m)]
        if group not in above and any(member in self.totals.children for member in members):
            # Each member counts the same, and weighs its own tasks in its own way.
            nested: Shares = {}
            for member in members:
                options = [shares for _, shares in self.ways(member, (*above, group))]
                errors = [round(self.error(member, shares), 10) for shares in options]
                for task, share in options[int(np.argmin(errors))].items():
                    nested[task] = nested.get(task, 0) + share
            yield "nested", _shares(nested)


def _shares(weights: Mapping[str, float]) -> Shares:
    total = sum(weights.values())
    return {task: weight / total for task, weight in weights.items()}


def _runs(model: TaskRecords, sizes: Mapping[str, int]) -> Iterator[_Run]:
    """The runs behind a model's records in which its task is part of a group with a score."""
    source, rows = model.source, model.rows
    for log in source.logs_of(rows).values():
        if log.totals is None:
            continue
        subtask = source.distinct(TASK, rows)[0]
        key = f"{model.score},{next(iter(source.distinct(FILTER, rows)), 'none')}"
        stated = {name: figures.get(key) for name, figures in log.totals.figures.items()}
        figures = {name: value for name, value in stated.items() if isinstance(value, int | float)}
        run = _Run("", figures, log.totals._replace(sizes={**sizes, **log.totals.sizes}))
        groups = [
            name for name in log.totals.children if name in figures and subtask in run.tasks(name)
        ]
        inner = {member for name in groups for member in log.totals.children[name]}
        if groups:
            outermost = max(groups, key=lambda name: (len(run.tasks(name)), name not in inner))
            yield run._replace(group=outermost)
