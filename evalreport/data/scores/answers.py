"""What each model answered to each item, where its records say."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.gradebook import ModelMarks
from evalreport.data.scores.rules import MetricRule
from evalreport.data.scores.source import ANSWER
from evalreport.study.schema.datasets import ReadSpec


def answers_of(
    models: Mapping[str, ModelMarks], ids: pd.Index, primary: MetricRule
) -> dict[str, pd.Series]:
    """By model, in the order of `ids`."""
    found = {
        name: _of_worst_samples(model, ids, primary)
        for name, model in models.items()
        if model.records.table.has(ANSWER)
    }
    # The same answers cannot earn different marks, so such a column holds the expected ones.
    alike = all(answers.equals(next(iter(found.values()))) for answers in found.values())
    marks = {models[name].prediction.values.tobytes() for name in found}
    return {} if alike and len(marks) > 1 else found


def _of_worst_samples(model: ModelMarks, ids: pd.Index, primary: MetricRule) -> pd.Series:
    """Of an item's samples and runs, the worst shows why it lost marks."""
    records = model.records
    merits = records.values[primary.column] * (1 if primary.higher_is_better else -1)
    item = ids.get_indexer(pd.Index(records.ids, object))
    order = np.argsort(merits, kind="stable")
    order = order[item[order] >= 0]
    table = records.table.take(order[np.unique(item[order], return_index=True)[1]])
    cells = Cells(table, ReadSpec())
    answers = cells.written(table.find(ANSWER)).reset_index(drop=True)
    # A metric such as acc_norm chooses an option by a rule of its own.
    if (column := f"{ANSWER}.{records.names[primary.column]}") in table.names:
        own = cells.written(column).reset_index(drop=True)
        return own.where(own != "", answers)
    return answers
