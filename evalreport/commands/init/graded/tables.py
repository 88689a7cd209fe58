"""Finds the models in a table of scores: in a column of their names, or in a column for each."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from evalreport.commands.init.graded.entry import ModelRecords
from evalreport.commands.init.graded.layout import layout_of, model_column
from evalreport.core.errors import Refused
from evalreport.data.parsing.identifiers import ID_NAME
from evalreport.data.scores.names import RUN_NAME, SAMPLE_NAME, is_cost
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.values import SCORE

# By model, the column of each metric.
Wide = dict[str, dict[str, str]]


def table_entries(
    file: Path, source: ScoreSource, scores: Sequence[str], item: str | None, *, alone: bool
) -> Iterator[ModelRecords]:
    """Only a table that is `alone` can have a column for each model."""
    wide = _wide(source, scores, item) if alone and not model_column(source) else {}
    if wide:
        held = [column for columns in wide.values() for column in columns.values()]
        layout = layout_of(source, held, item, wide=True)
        layout.remarks.append(
            f"Took each of {listing([*wide])} for a model. If they are scores of one model, keep "
            "one [models] table, without column, and give each a metric."
        )
    else:
        held = [source.table.find(score) for score in scores]
        costs = [n for n in source.table.names if is_cost(n) and _is_score(source, n)]
        layout = layout_of(source, [*held, *costs], item, wide=False)
        held += costs
    roles = [*layout.model, *layout.dataset]
    codes = pd.DataFrame({name: source.coded(name)[0] for name in roles}, source.table.frame.index)
    groups = codes.groupby(roles).indices.values() if roles else [np.arange(len(codes))]
    for rows in sorted(map(np.asarray, groups), key=lambda rows: rows[0]):
        cell = {name: source.text(name, rows[:1])[0] for name in roles}
        variant = [cell[n] if at == 0 else f"{n} {cell[n]}" for at, n in enumerate(layout.model)]
        for model, columns in (wide or {"": {name: name for name in held}}).items():
            yield ModelRecords(
                file,
                source,
                rows,
                model=", ".join(filter(None, [model, *variant])) or None,
                dataset=next((cell[name] for name in layout.dataset), None),
                columns=columns,
                of_model={name: cell[name] for name in layout.model},
                of_dataset={name: cell[name] for name in layout.dataset},
                keys=layout.keys,
                remarks=tuple(layout.remarks),
            )


def _is_score(source: ScoreSource, name: str) -> bool:
    grades = source.grades(name)
    return not grades.odd.any() and not np.isnan(grades.values).all()


def _wide(source: ScoreSource, scores: Sequence[str], item: str | None) -> Wide:
    table, first = source.table, scores[0]
    if all(map(table.has, scores)):
        named = [table.find(score) for score in scores]
        # A pass and a cost are two metrics of one model.
        if len(named) < 2 or any(map(is_cost, named)):
            return {}
        return {name: {SCORE: name} for name in named}
    if table.has(first):
        return {}
    numbering = (ID_NAME.search, SAMPLE_NAME.fullmatch, RUN_NAME.fullmatch)
    names = [n for n in table.names if n != item and not any(test(n) for test in numbering)]
    if wide := _by_affix(names, first):
        return _with_others(source, wide, names, scores[1:])
    names = [name for name in names if not is_cost(name) and _is_score(source, name)]
    # Whole numbers that never repeat number the rows.
    names = [name for name in names if not _counts_rows(source, name)]
    if "*" in first:
        names = [name for name in names if fnmatch.fnmatchcase(name.lower(), first.lower())]
    elif first.lower() not in (SCORE, "scores"):
        passes = (np.isin(np.nan_to_num(source.grades(n).values), (0, 1)).all() for n in names)
        names = names if all(passes) and not get_close_matches(first, table.names) else []
    if len(names) < 2:
        try:
            table.find(first)
        except Refused as refusal:
            refusal.message += (
                ' If each model has a column, give --scores for each, or "*" for all.'
            )
            raise
    return {name: {SCORE if "*" in first else first: name} for name in names}


def _counts_rows(source: ScoreSource, name: str) -> bool:
    values = np.sort(source.grades(name).values)
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def _by_affix(names: Sequence[str], score: str) -> Wide:
    """Columns such as small_passed, or passed.small."""
    word = re.escape(score.strip("*_.- "))
    pattern = re.compile(rf"(?i)(.+?)[\W_]+{word}\)?|{word}[\W_]+(.+?)\)?")
    found = {name: parts for name in names if word and (parts := pattern.fullmatch(name))}
    return {parts[1] or parts[2]: {score.strip("*_.- "): name} for name, parts in found.items()}


def _with_others(
    source: ScoreSource, wide: Wide, names: Sequence[str], asked: Sequence[str]
) -> Wide:
    """Adds the metrics that were asked for, and any cost, if every model has a column for it."""
    model = next(iter(wide))
    rests = [name.replace(model, "", 1).strip("_.- ()") for name in names if model in name]
    for metric in [*asked, *filter(is_cost, rests)]:
        found = _by_affix(names, metric)
        if lacking := [model for model in wide if model not in found]:
            if metric in asked:
                raise Refused(f'"{lacking[0]}" has no column for "{metric}".')
        elif metric in asked or all(_is_score(source, *found[m].values()) for m in wide):
            wide = {model: columns | found[model] for model, columns in wide.items()}
    return wide
