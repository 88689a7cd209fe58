"""One model's graded records, after those without a score are dropped or filled in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.io.table import RawTable
from evalreport.data.scores.grading import GradeReader, RecordGrades
from evalreport.data.scores.names import may_be_lower
from evalreport.data.scores.reading import Chosen, Inquiry, table_of
from evalreport.data.scores.source import ERROR, FILE, FILTER, TASK, ScoreSource
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.study.schema.scores import Fill


@dataclass(frozen=True, eq=False)
class Records:
    """One model's graded answers, as parallel arrays. No two have the same id, sample and run."""

    # Text, in object arrays. 1, 1.0 and "1" are all "1".
    ids: Array
    samples: Array | None
    runs: Array | None
    # Finite numbers, by the column that was asked for.
    values: dict[str, Array]
    # By column: each record's number of parts (0 if its score is no list), and the score's name.
    parts: dict[str, Array]
    names: dict[str, str]
    # Hashes of the items, which show whether two models' records with one id are about one item.
    hashes: Array | None
    # A code for each record's log file. A table counts as one log.
    logs: Array
    file: str
    # Notes for the model card.
    notes: list[str]
    # The same records with all their columns.
    table: RawTable
    # How many records had no score, and were dropped or given one.
    unscored: int
    # Each record's row in the model's source.
    rows: Array = field(default_factory=lambda: np.zeros(0, int))
    # By the name of a metric that has `gold`: each record's label, or NaN.
    gold: Mapping[str, Array] = field(default_factory=dict)


def records_of(model: Chosen, grades: Mapping[str, RecordGrades], inquiry: Inquiry) -> Records:
    """A model's records with its `missing` rule applied. `grades` are by column."""
    source, rows, keys = model.source, model.rows, model.keys
    values, notes, undecided = {}, [*_log_notes(model)], {}
    unscored = np.zeros(len(rows), bool)
    for column, column_grades in grades.items():
        name, fill, values[column] = (
            model.scores[column].name,
            _fill(model, column),
            column_grades.values,
        )
        if column_grades.lacking.all():
            raise Refused(f'no record that is read from {source.name} has a "{name}".')
        unscored |= np.isnan(column_grades.values) | (
            column_grades.stated & np.isnan(model.grades(column).values)
        )
        if column_grades.stated.any():
            notes.append(_stated_note(column_grades, name))
        if not column_grades.lacking.any():
            continue
        fact, is_one = _describe_lacking(column_grades, name), column_grades.lacking.sum() == 1
        if fill is None:
            undecided[column] = f"{fact}.{_first_error(source, rows[column_grades.lacking])}"
        elif fill == "drop":
            notes.append(f"{fact}, and {'is' if is_one else 'are'} left out.")
        else:
            values[column] = np.where(column_grades.lacking, fill, column_grades.values)
            notes.append(f"{fact}, and {'counts' if is_one else 'count'} as {fill:g}.")
    if undecided:
        _ask_what_is_lacking(model, undecided, grades, inquiry)
    kept = ~np.isnan([*values.values()]).any(axis=0)
    if not kept.any():
        raise Refused(f"no record of {source.name} has all the scores that the metrics read.")
    return Records(
        ids=keys.ids[kept],
        samples=None if keys.samples is None else keys.samples[kept],
        runs=None if keys.runs is None else keys.runs[kept],
        values={column: numbers[kept] for column, numbers in values.items()},
        parts={column: model.grades(column).parts[kept] for column in values},
        names={column: score.name for column, score in model.scores.items()},
        hashes=None if model.hashes is None else model.hashes[kept],
        logs=source.coded(FILE)[0][rows[kept]] if source.tool else np.zeros(kept.sum(), int),
        file=source.name,
        notes=notes,
        table=source.table.take(rows[kept]),
        unscored=int(unscored.sum()),
        rows=rows[kept],
    )


def is_mostly_ungraded(source: ScoreSource, rows: Array, lacking: Array) -> bool:
    """Whether most of these records lack a score and show no error, as if few were labelled."""
    if ERROR in source.table.names:
        lacking = lacking & (source.text(ERROR, rows) == "")
    return bool(lacking.mean() > 0.5)


def check_sparse(reader: GradeReader, grades: Sequence[RecordGrades]) -> None:
    """Reports a problem if a numeric `missing` would fill in most of every model's grades."""
    if not all(
        is_mostly_ungraded(model_grades.model.source, model_grades.model.rows, model_grades.lacking)
        for model_grades in grades
    ):
        return
    for model_grades in grades:
        model, column = model_grades.model, reader.column
        fill = _fill(model, column)
        if fill is None or fill == "drop" or model_grades.lacking.all():
            continue
        cause = (
            f"{_describe_lacking(model_grades, model.scores[column].name)}, and no error says "
            f"why. Counted as {fill:g}, they would make most of the score."
        )
        drop = _missing_line(model, {column: "drop"})
        keep = {**reader.overrides, "": int(fill) if float(fill).is_integer() else fill}
        answers = (
            Answer("they were never graded", "missing", drop, table_of(*model.place)),
            Answer("each has earned that", "marks", keep, table_of("metrics", reader.metric)),
        )
        reader.inquiry.refuse(model.place, question(cause, *answers))


def _fill(model: Chosen, column: str) -> Fill | None:
    """The model's `missing` setting for this column: a number, "drop" or None."""
    fill = model.spec.missing
    return fill.get(column, fill.get(model.scores[column].name)) if isinstance(fill, dict) else fill


def _missing_line(model: Chosen, fills: Mapping[str, Fill]) -> object:
    """The value for the model's `missing` that adds these `fills`, by column."""
    if len(model.scores) == 1:
        return next(iter(fills.values()))
    stated = {column: _fill(model, column) for column in model.scores}
    return {column: fill for column, fill in stated.items() if fill is not None} | dict(fills)


def _ask_what_is_lacking(
    model: Chosen, facts: Mapping[str, str], grades: Mapping[str, RecordGrades], inquiry: Inquiry
) -> None:
    """Reports records with no score, and suggests dropping them or counting them as 0."""

    def line(fills: Mapping[str, Fill]) -> tuple[str, object]:
        return "missing", _missing_line(model, fills)

    drop: dict[str, Fill] = dict.fromkeys(facts, "drop")
    # A cost of 0 would reward the failure.
    zero = drop | {column: 0 for column in facts if not may_be_lower(model.scores[column].name)}
    flatters = "which flatters a model that fails on the hard items"
    answers = [(f"they are to be left out, {flatters}", *line(drop))]
    if zero != drop:
        sparse = any(is_mostly_ungraded(model.source, model.rows, grades[c].lacking) for c in facts)
        answers.insert(int(sparse), ("each is a failure that scores 0", *line(zero)))
    inquiry.ask(model.place, f"in {model.source.name}, {' '.join(facts.values())}", *answers)


def _describe_lacking(grades: RecordGrades, name: str) -> str:
    """A clause that counts and names the records with no score."""
    lacking, ids = grades.lacking, grades.model.keys.ids
    named = joined([*map(quoted, dict.fromkeys(ids[lacking]))], "ids")
    verb = "has" if lacking.sum() == 1 else "have"
    return f'{lacking.sum():,} of {count(len(ids), "record")} {verb} no "{name}" ({named})'


def _stated_note(grades: RecordGrades, name: str) -> str:
    """A sentence on the records whose grade the metric's `marks` key decides."""
    stated, dropped = int(grades.stated.sum()), int(grades.dropped.sum())
    records = count(len(grades.stated), "record")
    end = f", and leave out {dropped:,}." if dropped else "."
    return f'The metric\'s marks settle "{name}" in {stated:,} of {records}{end}'


def _first_error(source: ScoreSource, rows: Array) -> str:
    errors = source.distinct(ERROR, rows) if ERROR in source.table.names else []
    if not errors:
        return ""
    return f" The first error is {quoted(' '.join(errors[0].split()))}."


def _log_notes(model: Chosen) -> Iterator[str]:
    """Sentences on what was read from a tool's logs, and on what they say of their records."""
    source, rows = model.source, model.rows
    tool = source.tool
    if tool is None:
        return
    scores = [score.name for column, score in model.scores.items() if model.logs(column)]
    filters = source.distinct(FILTER, rows) if FILTER in source.table.names else []
    read = {
        "task": source.distinct(TASK, rows),
        tool.score_word: list(dict.fromkeys(scores)),
        "filter": [name for name in filters if name != "none"],
    }
    named = (
        f"the {noun}{'s' * (len(names) > 1)} {joined([*map(quoted, names)], f'{noun}s')}"
        for noun, names in read.items()
        if names
    )
    yield f"Read from {tool.title}: {'; '.join(named)}."
    logs = source.logs_of(rows)
    for file, log in logs.items():
        yield from (f"{file}: {note}" if len(logs) > 1 else note for note in log.notes)
