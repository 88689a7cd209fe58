"""The rows that flipped between two builds: finds them, and writes them as Markdown."""

import html
from collections.abc import Iterator, Sequence

import numpy as np

from evalreport.metrics.prediction import Array
from evalreport.report import gfm, hooks
from evalreport.report.formats import and_more
from evalreport.results.changes import FlippedRow, RowChanges, StudyChanges
from evalreport.results.datasets import DatasetResult
from evalreport.results.examples import Examples
from evalreport.results.wording import count, shorten
from evalreport.topics.examples.answers import Speller, has_answer
from evalreport.topics.examples.flips import flipped, shared_out

_MOST_IN_DIFF = 20
_MOST_MODELS = 20
# A pull-request comment is limited in length, so only the first models and columns are shown.
_MOST_TABLES = 5
_MOST_COLUMNS = 3
_LONGEST_CELL = 80


def between_builds(old: DatasetResult, new: DatasetResult) -> Iterator[RowChanges]:
    """The flips of each model that has any. The builds must share their data and splits."""
    was, now = old.examples, new.examples
    if was and now and was.tracked and [*was.tracked] == [*now.tracked]:
        for model in new.leaderboard():
            in_both = model in was.models and model in now.models
            changes = _changes_of(model, was, now) if in_both else None
            if changes:
                yield changes


def _changes_of(model: str, old: Examples, new: Examples) -> RowChanges | None:
    was, now, rows = old.models[model], new.models[model], list(new.tracked)
    if not (was.grading.is_like(now.grading) and len(was.marks) == len(now.marks) == len(rows)):
        return None
    better, worse = flipped(np.array(now.marks), np.array(was.marks), now.grading.sign)
    if not len(better) + len(worse):
        return None
    answers = old.answers(model), new.answers(model)

    def readable_first(places: Array) -> Array:
        unseen = [rows[index] not in old.rows and rows[index] not in new.rows for index in places]
        # Pass/fail flips with published cells come first. Numeric ones stay in order of size.
        return places[np.argsort(unseen, kind="stable")] if now.grading.words else places

    def described(index: int) -> FlippedRow:
        row, cells, truth = rows[index], dict[str, str](), None
        for build in (old, new):
            shown = build.rows.get(row)
            if shown:
                cells |= dict(zip(build.columns, shown.cells, strict=False))
                truth = shown.truth
        grades = was.marks[index], now.marks[index]
        return FlippedRow(
            new.tracked[row], cells, truth, grades, (answers[0].get(row), answers[1].get(row))
        )

    most = min(new.limit, _MOST_IN_DIFF)
    chosen = np.concatenate(shared_out(readable_first(worse), readable_first(better), most))
    return RowChanges(
        model,
        # Grades are put in words only if those of both builds are passes and failures.
        now.grading if was.grading.words else was.grading,
        new.unit,
        new.tested,
        len(rows),
        len(better),
        len(worse),
        [*map(described, chosen)],
    )


def _worst_first(changes: Sequence[RowChanges]) -> list[RowChanges]:
    return sorted(changes, key=lambda change: change.better - change.worse)


def flip_counts(changes: Sequence[RowChanges]) -> str:
    lines = [gfm.escape(_counts(change)) for change in _worst_first(changes)[:_MOST_MODELS]]
    return gfm.bullets([*lines, *and_more(len(changes) - _MOST_MODELS)])


def flip_tables(studies: Sequence[StudyChanges]) -> Iterator[str]:
    """Some of the rows of each dataset's most harmed models, folded."""
    tables = [
        _folded(f"{study.name}/{dataset.name}/{change.model}", change)
        for study in studies
        for dataset in study.datasets
        for change in _worst_first(dataset.flips)[:_MOST_TABLES]
    ]
    if tables:
        yield "### Examples that flipped"
        yield (
            "This publishes rows of the data. A flip's id and outcome are always known. Its cells "
            "and answers are known only where a build's own examples show them."
        )
        yield from tables


def _counts(change: RowChanges) -> str:
    scope = count(change.tested, change.unit)
    if change.compared < change.tested:
        scope = f"a sample of {change.compared:,} of the {scope}"
    scope += ", by the judge" if change.grading.by_judge else ""
    good, bad = change.grading.words or ("better", "worse")
    return (
        f"{change.model}: of {scope}, {change.worse:,} now {bad} and {change.better:,} now {good}."
    )


def _folded(name: str, change: RowChanges) -> str:
    rows = change.rows
    speller = Speller.of(change.grading, (grade for row in rows for grade in row.marks))
    names = list(dict.fromkeys(name for row in rows for name in row.cells))[:_MOST_COLUMNS]
    columns = [("Id", [row.id for row in rows])]
    columns += [(name, [row.cells.get(name, "") for row in rows]) for name in names]
    if any(row.truth is not None for row in rows):
        columns.append(("Actual", [speller.value(row.truth) for row in rows]))
    for index, build in enumerate(("Old", "New")):
        head = build if change.grading.words else f"{build}: {change.grading.title}"
        columns.append((head, [_outcome(row, index, speller) for row in rows]))
    table = gfm.table(
        [shorten(head, _LONGEST_CELL) for head, _ in columns],
        zip(*([shorten(c, _LONGEST_CELL) for c in cells] for _, cells in columns), strict=True),
    )
    flips = count(change.better + change.worse, f"flipped {change.unit}")
    summary = f"{html.escape(gfm.one_line(name))}: {len(rows):,} of {flips}"
    return f"<details><summary>{summary}</summary>\n\n{table}\n\n</details>"


def _outcome(row: FlippedRow, build: int, speller: Speller) -> str:
    answer, grade = row.answers[build], speller.grade(row.marks[build])
    if answer is None or not has_answer(answer):
        return grade
    return f"{grade} (answer: {speller.answer(answer).text})"


PARTS = [
    hooks.DIFF_FIELDS.answered_by(lambda old, new: {"flips": list(between_builds(old, new))}),
    hooks.DIFF_SUMMARY.answered_by(lambda changes: flip_counts(changes.flips)),
    hooks.DIFF_APPENDIX.answered_by(flip_tables),
]
