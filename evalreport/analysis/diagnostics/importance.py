"""Gathers each split's permutation importance."""

from collections.abc import Sequence

import numpy as np

from evalreport.execution.permutation import SHUFFLES
from evalreport.execution.phases import Fits
from evalreport.inference.estimate import Design
from evalreport.inference.importance import importance_interval
from evalreport.metrics.metric import Metric
from evalreport.results.models import ColumnImportance, Importance


def importance(
    design: Design, metric: Metric, features: Sequence[str], scored: Fits
) -> Importance | None:
    splits = [result.permutations for result in scored.results if result.permutations]
    if not splits:
        return None
    reason = next((split.reason for split in splits if split.reason), None)
    columns = []
    if reason is None:
        losses = np.array([split.losses for split in splits]).swapaxes(0, 1)
        moments = [split.moments for split in splits if split.moments is not None]
        for at in np.argsort(-losses.mean(axis=(1, 2)), kind="stable"):
            own = np.array([each[at] for each in moments]) if moments else None
            low, high = importance_interval(design, losses[at].mean(axis=1), own) or (None, None)
            columns.append(
                ColumnImportance(
                    column=features[at],
                    loss=losses[at].mean(),
                    spread=losses[at].std(ddof=1),
                    least=losses[at].min(),
                    most=losses[at].max(),
                    low=low,
                    high=high,
                )
            )
    rows = sum(split.rows for split in splits)
    return Importance(
        metric=metric.name, columns=columns, shuffles=SHUFFLES, rows=rows, reason=reason
    )
