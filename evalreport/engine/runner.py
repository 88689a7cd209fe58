"""Gets the outcomes of fits: batches them, and hands the batches to the worker."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from evalreport.engine.fits import Fit, Outcome, Workload
from evalreport.engine.worker import run_batch


@dataclass
class Runner:
    """`advance` is told how many rows of the plan have just been settled."""

    advance: Callable[[int], None] = lambda fits: None

    def run(self, workload: Workload, fits: Iterable[Fit]) -> dict[str, Outcome]:
        """Outcomes by the fits' keys."""
        wanted = list(fits)
        distinct = {fit.key: fit for fit in wanted}
        self.advance(len(wanted) - len(distinct))
        ordered = sorted(distinct.values(), key=lambda fit: (fit.split.hash, fit.recipe.prefixes))
        outcomes: dict[str, Outcome] = {}
        for _, group in groupby(ordered, key=lambda fit: fit.split.hash):
            batch = list(group)
            outcomes.update(
                zip((fit.key for fit in batch), run_batch(workload, batch), strict=True)
            )
            self.advance(len(batch))
        return outcomes
