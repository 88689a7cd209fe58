"""Says what was read from a tool's logs, and whether its mean is the one that the tool reports."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalreport.data.scores.source import FILE, FILTER, TASK, Source, Stated, Tool
from evalreport.data.scores.values import Score
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted


def log_notes(source: Source, tool: Tool, rows: Array, scores: Sequence[Score]) -> Iterator[str]:
    own = source.scores_of(rows)
    graded = [score for score in dict.fromkeys(scores) if score.name in own]
    tasks = source.distinct(TASK, rows)
    read = [_named("task", tasks)]
    read += [_named(tool.score_word, [score.name for score in graded])] if graded else []
    if filters := [each for each in _filters(source, rows) if each != "none"]:
        read.append(_named("filter", filters))
    yield f"Read from {tool.title}: {'; '.join(read)}."
    if len(tasks) > 1:
        yield "Every item counts the same, so a task with more items weighs more."
    logs = source.logs_of(rows)
    for file, log in logs.items():
        yield from (f"{file}: {note}" if len(logs) > 1 else note for note in log.notes)
    for score in graded:
        if differing := list(_disagreements(source, tool, rows, score)):
            file, stated, mean = differing[0]
            others = len(differing) - 1
            yield (
                f'For "{score.name}", {file} states {stated.name} of {stated.value:.4g}. That is '
                f"not the mean over its items, {mean:.4g}, on which this report rests."
                + (f" The same goes for {count(others, 'other log')}." if others else "")
            )


def _named(noun: str, names: list[str]) -> str:
    return f"the {noun}{'s' * (len(names) > 1)} {joined([*map(quoted, names)], f'{noun}s')}"


def _filters(source: Source, rows: Array) -> list[str]:
    return source.distinct(FILTER, rows) if FILTER in source.table.names else []


def _disagreements(
    source: Source, tool: Tool, rows: Array, score: Score
) -> Iterator[tuple[str, Stated, float]]:
    """Each log is taken whole, without its unscored records, as its tool takes it."""
    codes, files = source.coded(FILE)
    for code in pd.unique(codes[rows]):
        whole = np.flatnonzero(codes == code)
        filters = _filters(source, rows[codes[rows] == code])
        if filters:
            whole = whole[source.text(FILTER, whole) == filters[0]]
        stated = [
            each
            for each in source.logs[files[code]].stated
            if each.score == score.name and (not filters or each.filter == filters[0])
        ]
        values = pd.Series(source.grades(score.column).values[whole])
        mean = float(values.groupby(source.coded(tool.id)[0][whole]).mean().mean())
        if stated and not any(math.isclose(each.value, mean, rel_tol=1e-6) for each in stated):
            yield files[code], stated[0], mean
