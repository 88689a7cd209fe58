"""Successive halving (Jamieson and Talwalkar, 2016): only the best go on to more rows."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalreport.learners.learner import Candidate
from evalreport.resampling.splits import Split
from evalreport.tuning.tuner import Proposal, Rung, Tuner

# Scoring on fewer rows than this would drop candidates by luck.
_VALIDATION_ROWS = 2_000


class _Planned(NamedTuple):
    """A rung's candidates, its share of the training rows, and the folds' worth that it scores."""

    candidates: int
    share: float
    scored: float

    @property
    def folds(self) -> int:
        return math.ceil(self.scored)


class Halving(Tuner):
    """Tries all candidates on few rows, and then ever fewer of them on ever more."""

    def ask(self) -> list[Proposal]:
        if len(self.rungs) == len(self._plan):
            return self._propose([] if self.winner else self._dropped())
        planned = self._plan[len(self.rungs)]
        left = self._promoted(planned.candidates) if self.rungs else self.tuning.candidates
        return self._propose(left, Rung(planned.share, self._splits(planned)))

    def count_fits(self) -> int:
        return sum(planned.candidates * planned.folds for planned in self._plan)

    @cached_property
    def _plan(self) -> list[_Planned]:
        """The rungs: enough to leave a few candidates for all rows, if the rows allow so many."""
        search, worth = self.tuning.search, self.tuning.splitter.worth
        assert search is not None
        counts = [len(self.tuning.candidates)]
        while counts[-1] > search.factor:
            counts.append(max(counts[-1] // search.factor, 2))
        folds = len(self.inner)
        validation = worth(np.concatenate([split.test for split in self.inner]))
        training = [worth(split.train) for split in self.inner]
        sizes = [(1.0, float(folds))]
        for step in range(1, len(counts)):
            share = 1 / search.factor**step
            needed = _VALIDATION_ROWS / max(validation, _VALIDATION_ROWS)
            scored = round(folds * max(share, needed), 12)
            if share * min(training[-math.ceil(scored) :]) < search.min_rows:
                break
            sizes.insert(0, (share, scored))
        return [_Planned(count, *size) for count, size in zip(counts, sizes, strict=False)]

    def _splits(self, planned: _Planned) -> tuple[Split, ...]:
        """Parts of the last inner splits, which in time are the latest and the longest."""
        if planned.share == 1:
            return self.inner
        splitter, tested = self.tuning.splitter, planned.scored / planned.folds
        return tuple(
            Split(
                splitter.subset(split.train, planned.share),
                # The latest test rows alone would be a different forecast.
                split.test if splitter.in_time else splitter.subset(split.test, tested),
            )
            for split in self.inner[-planned.folds :]
        )

    def _promoted(self, count: int) -> list[Candidate]:
        """The last rung's best candidates, and those it could not judge: ties and failures.

        A large k cannot be fitted on few rows, and two deep trees are the same tree there.
        """
        rung, metric = self.rungs[-1], self.tuning.metric
        best = rung.best_first(metric)[:count]
        least = metric.oriented(best[-1].mean or 0.0) if best else 0.0
        return [
            t.candidate for t in rung.trials if t.mean is None or metric.oriented(t.mean) >= least
        ]

    def _dropped(self) -> Sequence[Candidate]:
        """The candidates that missed the last rung. They get another chance if all in it fail."""
        finalists = {id(trial.candidate) for trial in self.rungs[-1].trials}
        return [candidate for candidate in self.tuning.candidates if id(candidate) not in finalists]


TUNER = Halving
