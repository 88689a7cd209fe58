"""Gets the outcomes of one dataset's fits from the cache, or runs them on the pool."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from evalreport.execution.backlog import Backlog
from evalreport.execution.cores import Core, warm_up_fits
from evalreport.execution.fits import Fit, FitError, FitResult, Outcome
from evalreport.execution.pool import Pool
from evalreport.execution.store import Store


@dataclass
class Runner:
    """Runs fits, and counts those that `ran` and those `reused` from the cache or another model.

    `advance` is called with the number of fits just finished. `repeatable` becomes False after a
    failure that might not recur.
    """

    pool: Pool
    store: Store
    advance: Callable[[int], None] = lambda fits: None
    ran: int = 0
    reused: int = 0
    repeatable: bool = True

    def run(self, groups: Sequence[Sequence[Fit]]) -> dict[str, Outcome]:
        """Returns outcomes by fit key. A crash or timeout skips and fails the rest of its group."""
        planned = [fit for group in groups for fit in group]
        outcomes: dict[str, Outcome] = {
            fit.key: FitResult(given, external=fit.learner.external if fit.external else {})
            for fit in planned
            if (given := fit.learner.given(fit.split))
        }
        planned = [fit for fit in planned if fit.key not in outcomes]
        fits = {fit.key: fit for fit in planned}
        stored = self.store.get(fits.values())
        outcomes |= stored
        reused = len(planned) - len(fits) + len(stored)
        self.reused += reused
        self.advance(reused)
        backlog = Backlog([fit for fit in group if fit.key not in outcomes] for group in groups)
        if not backlog:
            return outcomes
        work = partial(self._work, backlog)
        cores = self.pool.local[:1] if self.store.workload.stays_here else self.pool.for_fits
        for ran, settled in self.pool.drain(cores, backlog.__len__, work, warm_up_fits):
            self.store.put(ran, settled)
            outcomes |= settled
            self.ran += len(ran)
            self.advance(len(settled))
            for fit in ran:
                if isinstance(outcome := settled[fit.key], FitError):
                    self.repeatable &= fit.is_scikit_learns and not outcome.fatal
        return outcomes

    def _work(self, backlog: Backlog, core: Core) -> Iterator[tuple[list[Fit], dict[str, Outcome]]]:
        """Runs batches on a core. Yields (fits that ran, outcomes of those and of skipped fits)."""
        last, share = None, 0.0
        with core.fitting():
            while batch := backlog.take(last, core.batch_seconds(share)):
                last = batch[-1]
                while batch:
                    settled = backlog.ended(batch)
                    fits = [fit for fit in batch if fit.key not in settled]
                    outcomes = core.run(self.store.workload, fits) if fits else []
                    for fit, outcome in zip(fits, outcomes, strict=False):
                        backlog.record(fit, outcome)
                        settled[fit.key] = outcome
                    batch = fits[len(outcomes) :]
                    if outcomes and isinstance(latest := outcomes[-1], FitResult):
                        share = latest.seconds * len(backlog) / len(self.pool.for_fits)
                    yield fits[: len(outcomes)], settled
