"""Flips: the rows on which two models, or two builds of one model, have different marks."""

from collections.abc import Iterator

import numpy as np

from evalreport.metrics.prediction import Array
from evalreport.results.changes import FlippedRow, RowChanges
from evalreport.results.datasets import DatasetResult
from evalreport.results.examples import Examples

# Marks are stored to seven figures, so two that differ by less than this share may be one.
_ROUNDING = 2e-6
# Two machines can differ this much in a prediction, as a share of the usual mark.
_NOISE = 1e-9
_MOST_IN_DIFF = 20


def stored(marks: Array) -> list[float]:
    return [float(f"{mark:.7g}") for mark in marks.tolist()]


def flipped(a: Array, b: Array, sign: int) -> tuple[Array, Array]:
    """The rows where `a` has the better mark, and the worse, each with the widest gap first."""
    gaps, sizes = sign * (a - b), np.maximum(np.abs(a), np.abs(b))
    rows = np.flatnonzero(np.abs(gaps) > _ROUNDING * sizes + _NOISE * np.median(sizes))
    rows = rows[np.argsort(-np.abs(gaps[rows]), kind="stable")]
    return rows[gaps[rows] > 0], rows[gaps[rows] < 0]


def shared_out(first: Array, second: Array, most: int) -> tuple[Array, Array]:
    """The start of each list, `most` in all. Each gets half, and what the other leaves."""
    first = first[: max((most + 1) // 2, most - len(second))]
    return first, second[: most - len(first)]


def between_builds(old: DatasetResult, new: DatasetResult) -> Iterator[RowChanges]:
    """For each model with a row that flipped. The builds must share their data and splits."""
    was, now = old.examples, new.examples
    if was and now and was.tracked and [*was.tracked] == [*now.tracked]:
        for model in new.leaderboard():
            if model in was.models and model in now.models and (found := _of(model, was, now)):
                yield found


def _of(model: str, old: Examples, new: Examples) -> RowChanges | None:
    was, now, rows = old.models[model], new.models[model], list(new.tracked)
    if not (was.grading.is_like(now.grading) and len(was.marks) == len(now.marks) == len(rows)):
        return None
    better, worse = flipped(np.array(now.marks), np.array(was.marks), now.grading.sign)
    if not len(better) + len(worse):
        return None
    answers = old.answers(model), new.answers(model)

    def readable_first(places: Array) -> Array:
        unseen = [rows[at] not in old.rows and rows[at] not in new.rows for at in places]
        # Where gaps have sizes, the widest matter most.
        return places[np.argsort(unseen, kind="stable")] if now.grading.words else places

    def described(at: int) -> FlippedRow:
        row, cells, truth = rows[at], dict[str, str](), None
        for build in (old, new):
            if shown := build.rows.get(row):
                cells |= dict(zip(build.columns, shown.cells, strict=False))
                truth = shown.truth
        marks = was.marks[at], now.marks[at]
        return FlippedRow(
            new.tracked[row], cells, truth, marks, (answers[0].get(row), answers[1].get(row))
        )

    most = min(new.limit, _MOST_IN_DIFF)
    chosen = np.concatenate(shared_out(readable_first(worse), readable_first(better), most))
    return RowChanges(
        model,
        # Marks are put in words only if those of both builds are passes and failures.
        now.grading if was.grading.words else was.grading,
        new.unit,
        new.tested,
        len(rows),
        len(better),
        len(worse),
        [*map(described, chosen)],
    )
