"""Finds the column of a table or log that holds each score which the metrics read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalreport.core.errors import Answer, Refused, question, unknown
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ScoreSource
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted
from evalreport.tasks.labels import fold

SCORE = "score"


class ScoreColumn(NamedTuple):
    """A score's `name`, as its tool or its table has it, and the `column` that holds it."""

    name: str
    column: str


def find_scores(
    source: ScoreSource,
    rows: Array,
    asked: Sequence[str],
    instead: str | Mapping[str, str] | None,
    table: str,
) -> dict[str, ScoreColumn]:
    """The score for each column that the metrics ask for. `instead` is the model's `column` key."""
    asked = list(dict.fromkeys(asked))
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
    replaced, scores = dict(instead or {}), {}
    for key in asked:
        alike = scores_like(source, rows, replaced.get(key, key))
        if len(alike) > 1 and source.tool:
            lines = {name: replaced | {key: name} if len(asked) > 1 else name for name in alike}
            raise question(
                f"{source.name} has {count(len(alike), source.tool.score_word)}.",
                *(
                    Answer(f'"{name}" is meant', "column", value, table)
                    for name, value in lines.items()
                ),
            )
        scores[key] = find_score(source, rows, replaced.get(key, key))
    return scores


def scores_like(source: ScoreSource, rows: Array, name: str) -> list[str]:
    """The scores of a tool that a name may mean."""
    scores = source.scores_of(rows)
    alike = [score for score in scores if fold(name) in (fold(score), fold(scores[score]))]
    if not alike and not source.table.has(name):
        # The name may be a multi-valued scorer's, or that of one of its values.
        alike = [score for score in scores if fold(name) in fold(score).split(".")]
        alike = alike or (list(scores) if name == SCORE else [])
    return [name] if name in alike else alike


def find_score(source: ScoreSource, rows: Array, name: str) -> ScoreColumn:
    """The score and column of a name that matches at most one of a tool's scores."""
    scores, tool = source.scores_of(rows), source.tool
    alike = scores_like(source, rows, name)
    if alike:
        (name,) = alike
        for log in source.logs_of(rows).values():
            why = log.no_means.get(name)
            if why:
                raise Refused(f'"{name}" in {source.name} cannot be compared item by item: {why}.')
        return ScoreColumn(name, scores[name])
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
    column = source.table.find(in_full(source, name))
    return ScoreColumn(column, column)


def in_full(source: ScoreSource, name: str) -> str:
    """The path of the one nested field of this name, as "grade.passed", or else the name."""
    fields = [path for path in source.table.names if fold(path).endswith(f".{fold(name)}")]
    return fields[0] if len(fields) == 1 and not source.table.has(name) else name
