"""The target and the scores of data in time, period by period."""

from contextlib import suppress

import numpy as np

from evalreport.analysis.test_set import Bench
from evalreport.data.slicing import bins_of
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.cohorts import Period
from evalreport.stats.disclosure import FEWEST_ROWS

_PERIODS = 18
_ROWS_IN_PERIOD = 40


def periods(bench: Bench) -> list[Period]:
    """Of about equally many rows. None holds both rows that are tested and rows that are not."""
    dataset, tested = bench.dataset, bench.design.splits.tested
    if (timeline := dataset.timeline) is None:
        return []
    size = max(len(dataset.y) / _PERIODS, _ROWS_IN_PERIOD)
    first = timeline.ranks[tested].min()
    earlier = np.flatnonzero(timeline.ranks < first)
    predictions = {name: own for name in bench.runs if (own := bench.once(name))}
    found = []
    for rows in (earlier, tested):
        if len(rows) < FEWEST_ROWS:
            continue
        ranks = timeline.ranks[rows]
        for at in bins_of(ranks, max(round(len(rows) / size), 1)):
            truth, scores = bench.design.truth.take(rows[at]), dict[str, float | None]()
            for name, prediction in predictions.items() if rows is tested else ():
                scores[name] = None
                with suppress(NotAvailable):
                    scores[name] = bench.experiment.metrics[0].score(truth, prediction.take(at))
            with np.errstate(invalid="ignore"):
                level = dataset.task.level(truth)
            start, end = map(timeline.rounded.label, (ranks[at].min(), ranks[at].max()))
            found.append(Period(start=start, end=end, rows=len(at), target=level, scores=scores))
    return found if len(found) > 2 else []
