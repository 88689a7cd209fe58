"""The weights of a starter study's suite, where its datasets are tasks of a harness's groups."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalreport.commands.init.graded.records import ModelRecords
from evalreport.data.scores.groups import GroupWeights, TaskRecords, group_weights
from evalreport.data.scores.values import find_score
from evalreport.results.wording import joined, quoted


class SuitePlan(NamedTuple):
    """A suite's `weights` if the logs show them, and its `group` if it is exactly one."""

    weights: str | dict[str, float] | None = None
    remarks: Sequence[str] = ()
    group: str | None = None


def suite_plan(
    by_dataset: Mapping[str, Sequence[ModelRecords]], names: Mapping[str, str], metric: str
) -> SuitePlan:
    """The suite of these datasets on a metric. `names` has each one's key, by its title."""
    sizes = {title: len(entries[0].rows) for title, entries in by_dataset.items()}
    found = {
        title: group_weights([_task_records(entry, metric) for entry in entries], sizes)
        for title, entries in by_dataset.items()
    }
    grouped = {title: w for title, w in found.items() if w and title in w.shares}
    groups: dict[str, GroupWeights] = {weights.group: weights for weights in grouped.values()}
    if not groups:
        return SuitePlan()
    unexplained = [quoted(name) for name, weights in groups.items() if weights.way is None]
    if unexplained:
        remark = (
            "No weighting of the tasks gives the score that the logs state for "
            f"{joined(unexplained, 'groups')}, so the suite's score will differ from it."
        )
        return SuitePlan(remarks=[remark])
    partial = [
        f"Some tasks of \"{name}\" are not here, so the suite's score will differ from the group's."
        for name, weights in groups.items()
        if weights.shares.keys() - found
    ]
    shares = {
        names[title]: float(f"{grouped[title].shares[title]:.10g}") if title in grouped else 1
        for title in found
    }
    if len(groups) > 1 or len(grouped) < len(found):
        remark = (
            f"In the suite, each group ({joined([*map(quoted, groups)], 'groups')}) counts as much "
            "as one task outside it, and weighs its own tasks as the logs do."
        )
        return SuitePlan(shares, [*partial, remark])
    ((name, weights),) = groups.items()
    value = shares if weights.way == "nested" else weights.way
    if partial:
        return SuitePlan(value, partial)
    return SuitePlan(value, [f'The suite weighs its tasks as the logs do for "{name}".'], name)


def _task_records(entry: ModelRecords, metric: str) -> TaskRecords:
    score = find_score(entry.source, entry.rows, entry.columns[metric]).name
    return TaskRecords(entry.source, entry.rows, score)
