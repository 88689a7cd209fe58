"""Gets the outcomes of fits, by handing them to the executor's places."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from evalreport.engine.backlog import Backlog
from evalreport.engine.executor import Executor
from evalreport.engine.fits import Fit, Outcome, Workload
from evalreport.engine.places import Place


@dataclass
class Runner:
    """`advance` is told how many rows of the plan have just been settled."""

    executor: Executor
    advance: Callable[[int], None] = lambda fits: None

    def run(self, workload: Workload, groups: Sequence[Sequence[Fit]]) -> dict[str, Outcome]:
        """Outcomes by the fits' keys. A crash or a timeout fails the rest of its group unrun."""
        backlog = Backlog(groups)

        def work(place: Place) -> Iterator[dict[str, Outcome]]:
            last = None
            while batch := backlog.take(last, place.batch_seconds):
                last = batch[-1]
                while batch:
                    settled = backlog.ended(batch)
                    if fits := [fit for fit in batch if fit.key not in settled]:
                        for fit, outcome in zip(fits, place.run(workload, fits), strict=False):
                            backlog.record(fit, outcome)
                            settled[fit.key] = outcome
                    batch = [fit for fit in batch if fit.key not in settled]
                    yield settled

        outcomes: dict[str, Outcome] = {}
        for settled in self.executor.drain(backlog.__bool__, work) if backlog else ():
            outcomes |= settled
            self.advance(len(settled))
        self.advance(sum(map(len, groups)) - len(outcomes))
        return outcomes
