"""Finds the column of each score, and settles what becomes of records that have none."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ERROR, Source
from evalreport.errors import Refused, unknown
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.study.schema.scores import ScoresSpec
from evalreport.tasks.labels import fold

SCORE = "score"


class Score(NamedTuple):
    """A score's `name`, as its tool or its table has it, and the `column` that holds it."""

    name: str
    column: str


def find_scores(
    source: Source, rows: Array, asked: Sequence[str], instead: str | Mapping[str, str] | None
) -> dict[str, Score]:
    """Where each column that the metrics ask for is found, given the model's own `column`."""
    asked = list(dict.fromkeys(asked)) or [SCORE]
    if isinstance(instead, str):
        if len(asked) > 1:
            raise Refused(
                f"names one column, but the metrics read {joined([*map(quoted, asked)], 'columns')}"
                f'. Say which it replaces: column = {{ "{asked[0]}" = "{instead}" }}.',
                "column",
                "ambiguous",
            )
        instead = {asked[0]: instead}
    if instead and not instead.keys() & set(asked):
        stray = next(iter(instead))
        raise unknown(f'no metric reads the column "{stray}".', stray, asked, "column")
    return {key: find_score(source, rows, (instead or {}).get(key, key)) for key in asked}


def find_score(source: Source, rows: Array, name: str) -> Score:
    scores, tool = source.scores_of(rows), source.tool
    alike = [each for each in scores if fold(name) in (fold(each), fold(scores[each]))]
    if not alike and not source.table.has(name):
        # One value of a scorer that has several, or that scorer as a whole.
        alike = [each for each in scores if fold(name) in fold(each).split(".")]
        alike = alike or (list(scores) if name == SCORE else [])
    if len(alike) > 1 and name not in alike and tool:
        raise Refused(
            f"{source.name} has {count(len(alike), tool.score_word)}: {listing(alike)}. Choose "
            f'one, as in column = "{alike[0]}".',
            code="ambiguous",
            suggestion="column",
        )
    if alike:
        name = name if name in alike else alike[0]
        for log in source.logs_of(rows).values():
            if why := log.no_means.get(name):
                raise Refused(f'"{name}" in {source.name} cannot be compared item by item: {why}.')
        return Score(name, scores[name])
    if tool and not source.table.has(name):
        if not scores:
            raise Refused(f"{source.name} holds no scores. Have {tool.title} score it first.")
        lack = f'{source.name} has no {tool.score_word} or column "{name}".'
        refusal = unknown(lack, name, [*scores, *source.table.names], listed=0)
        refusal.message += f" Its {tool.score_word}s: {listing([*scores])}."
        raise refusal
    if name == SCORE and not source.table.has(name):
        raise Refused(
            f'{source.name} has no column "{SCORE}". Name the one that holds the scores with '
            f'column = "NAME". It has {listing(source.table.names)}.',
            code="unknown-name",
            suggestion="column",
        )
    column = source.table.find(name)
    return Score(column, column)


def values_of(source: Source, rows: Array, score: Score) -> Array:
    """The records' numbers, with NaN where there is none."""
    values, odd = source.grades(score.column)
    if (wrong := rows[odd[rows]]).size:
        cell = quoted(source.text(score.column, wrong[:1])[0])
        others = f", like {len(wrong) - 1:,} more," if len(wrong) > 1 else ""
        raise Refused(
            f'{cell} in {source.table.place(int(wrong[0]))} of "{score.name}"{others} is no '
            "score: write a number, true or false, yes or no, or pass or fail. If it means that "
            f"there is none, set read = {{ missing = [{cell}] }}.",
            suggestion="read.missing",
        )
    return np.asarray(values[rows])


class Settled(NamedTuple):
    """The values of all records, which of them are `kept`, and what the card must say of it."""

    values: dict[str, Array]
    kept: Array
    notes: list[str]
    unscored: int


def settle(
    spec: ScoresSpec, source: Source, rows: Array, ids: Array, scores: Mapping[str, Score]
) -> Settled:
    values = {key: values_of(source, rows, score) for key, score in scores.items()}
    kept, notes = np.ones(len(rows), bool), []
    unscored = int(np.isnan([*values.values()]).any(axis=0).sum())
    for key, score in scores.items():
        if not (lacking := np.isnan(values[key])).any():
            continue
        fill = spec.missing
        fill = fill.get(key, fill.get(score.name)) if isinstance(fill, dict) else fill
        if lacking.all():
            raise Refused(f'no record that is read from {source.name} has a "{score.name}".')
        named = joined([*map(quoted, dict.fromkeys(ids[lacking]))], "ids")
        one = lacking.sum() == 1
        fact = (
            f"{lacking.sum():,} of {count(len(rows), 'record')} {'has' if one else 'have'} no "
            f'"{score.name}" ({named})'
        )
        if fill is None:
            errors = _errors(source, rows[lacking])
            raise Refused(
                f"in {source.name}, {fact}.{errors} Set missing = 0 to score each as 0, or "
                'missing = "drop" to leave them out, which flatters a model that fails on the '
                "hard items.",
                suggestion="missing",
            )
        if fill == "drop":
            kept &= ~lacking
            notes.append(f"{fact}, and {'is' if one else 'are'} left out.")
        else:
            values[key] = np.where(lacking, fill, values[key])
            notes.append(f"{fact}, and {'counts' if one else 'count'} as {fill:g}.")
    if not kept.any():
        raise Refused(f"no record of {source.name} has all the scores that the metrics read.")
    return Settled(values, kept, notes, unscored)


def _errors(source: Source, rows: Array) -> str:
    if ERROR not in source.table.names or not (errors := source.distinct(ERROR, rows)):
        return ""
    return f" The first error is {quoted(' '.join(errors[0].split()))}."
