"""What coefficients and partial dependence both need in summing up a model's fits."""

from collections.abc import Sequence

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.fits import Equation, Responses

_UNLIKE = "The splits chose models of different kinds, whose numbers are on different scales."


def why_none(fits: Sequence[Equation] | Sequence[Responses]) -> str | None:
    """Why nothing can be shown, or None. One failed fit is enough, to avoid a biased subset."""
    if reasons := [fit.reason for fit in fits if fit.reason]:
        some = f" That holds for {len(reasons)} of its {len(fits)} fits."
        return reasons[0] + (some if len(reasons) < len(fits) else "")
    return _UNLIKE if len({fit.scale for fit in fits}) > 1 else None


def outputs(dataset: Dataset) -> list[tuple[int, str | None]]:
    """The position and the label of each class to explain, or of a numeric target."""
    task = dataset.task
    return [(code, task.labels[code]) for code in task.judged] if task.classes else [(0, None)]


def count_levels(column: Column) -> int:
    return 0 if column.categories is None else len(np.unique(column.values))
