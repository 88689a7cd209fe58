"""The tuner that tries every candidate on all of the inner splits."""

from evalreport.tuning.tuner import Proposal, Tuner


class Exhaustive(Tuner):
    def ask(self) -> list[Proposal]:
        return [] if self.rungs else self._propose(self.tuning.candidates)

    def count_fits(self) -> int:
        return len(self.tuning.candidates) * len(self.inner)


TUNER = Exhaustive
