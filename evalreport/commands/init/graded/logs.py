"""Finds the model, the task and the scores in one log of an evaluation tool."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evalreport.commands.init.graded.entry import ModelRecords
from evalreport.core.errors import Refused, unknown
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import DATE, FILTER, MODEL, STATUS, TASK, ScoreSource
from evalreport.data.scores.values import SCORE, find_score, scores_like

# For each kind of cost, the columns that hold it, the best first.
_COSTS = (("total_cost", "total_tokens"), ("working_time", "total_time"))


def log_entry(
    file: Path, source: ScoreSource, scores: Sequence[str], item: str | None
) -> ModelRecords:
    """A score may name its filter as lm-evaluation-harness does: exact_match,strict-match."""
    rows = np.arange(len(source.table.frame))
    if fault := source.logs[file.name].fault:
        raise Refused(f"{file.name} {fault}")
    (task,) = source.distinct(TASK, rows) or [file.stem]
    where, remarks = {TASK: task}, []
    filters = source.distinct(FILTER, rows) if FILTER in source.table.names else []
    asked = [score.partition(",")[2] for score in scores if "," in score]
    if len(filters) > 1:
        if asked and not set(asked) & set(filters):
            raise unknown(f'{file.name} has no filter "{asked[0]}".', asked[0], filters)
        where[FILTER] = next((name for name in asked if name in filters), filters[0])
        rows = rows[source.text(FILTER, rows) == where[FILTER]]
        if not asked:
            remarks.append(
                f'"{task}" has the filters {listing(filters)}. Took the first: '
                f"--scores METRIC,FILTER names another."
            )
    columns, refusals = {}, []
    for name in (score.partition(",")[0] if filters else score for score in scores):
        try:
            if len(alike := scores_like(source, rows, name)) > 1:
                raise Refused(
                    f"{file.name} has several scores: {listing(alike)}. Choose one, as in "
                    f'--scores "{alike[0]}".'
                )
            found = find_score(source, rows, name).name
            columns[SCORE if name == SCORE else found] = SCORE if name == SCORE else found
        except Refused as refusal:
            refusals.append(refusal)
    if not columns:
        raise refusals[0]
    for kind in _COSTS:
        held = [n for n in kind if n in source.table.names and source.distinct(n, rows)]
        columns |= {name: name for name in held[:1]}
    model = next(iter(source.distinct(MODEL, rows)), None)
    return ModelRecords(
        file,
        source,
        rows,
        model=model,
        dataset=task,
        columns=columns,
        of_model={MODEL: model, STATUS: "success"} if source.table.has(STATUS) and model else {},
        of_dataset=where,
        keys={"id": item} if item else {},
        date=next(iter(source.distinct(DATE, rows)), None),
        remarks=tuple(remarks),
    )
