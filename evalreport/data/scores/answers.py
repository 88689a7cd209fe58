"""What each model answered to each item, where its records say."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.gradebook import ModelMarks
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.study import MetricSpec

_COLUMN = "answer"


def answers_of(
    models: Mapping[str, ModelMarks], ids: pd.Index, primary: MetricSpec
) -> dict[str, pd.Series]:
    """By model, in the order of `ids`."""
    found = {
        name: _of_worst_samples(model, ids, primary)
        for name, model in models.items()
        if model.records.table.has(_COLUMN)
    }
    # The same answers cannot earn different marks, so such a column holds the expected ones.
    alike = all(answers.equals(next(iter(found.values()))) for answers in found.values())
    marks = {models[name].prediction.values.tobytes() for name in found}
    return {} if alike and len(marks) > 1 else found


def _of_worst_samples(model: ModelMarks, ids: pd.Index, primary: MetricSpec) -> pd.Series:
    """Of an item's samples and runs, the worst shows why it lost marks."""
    records = model.records
    marks = records.values[primary.column or "score"]
    if primary.ideal is not None:
        merits = -np.abs(marks - primary.ideal)
    else:
        merits = marks if primary.higher_is_better else -marks
    item = ids.get_indexer(pd.Index(records.ids, object))
    order = np.argsort(merits, kind="stable")
    order = order[item[order] >= 0]
    table = records.table.take(order[np.unique(item[order], return_index=True)[1]])
    return Cells(table, ReadSpec()).written(table.find(_COLUMN)).reset_index(drop=True)
