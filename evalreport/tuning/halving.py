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
    """A planned rung: how many candidates, the fraction of training rows, and the folds to score.

    `scored` may be fractional: 1.5 scores three quarters of the test rows of two folds.
    """

    candidates: int
    share: float
    scored: float

    @property
    def folds(self) -> int:
        return math.ceil(self.scored)


class Halving(Tuner):
    """Tries all candidates on few rows, then repeatedly keeps the best and gives them more rows."""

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
        """The rungs, each with 1/`factor` of the last one's candidates, as `min_rows` allows."""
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
        """A rung's splits: subsets of the last inner splits, which in time order train longest."""
        if planned.share == 1:
            return self.inner
        splitter, tested = self.tuning.splitter, planned.scored / planned.folds
        return tuple(
            Split(
                splitter.subset(split.train, planned.share),
                # Keep all test rows: a subset in time would change the forecast horizon.
                split.test if splitter.in_time else splitter.subset(split.test, tested),
            )
            for split in self.inner[-planned.folds :]
        )

    def _promoted(self, count: int) -> list[Candidate]:
        """The last rung's best `count` candidates, plus those that tied with them or failed.

        Both may be due to few rows: k-NN with a large k fails, and two depth limits give one tree.
        """
        rung, metric = self.rungs[-1], self.tuning.metric
        best = rung.best_first(metric)[:count]
        least = metric.oriented(best[-1].mean or 0.0) if best else 0.0
        return [
            t.candidate for t in rung.trials if t.mean is None or metric.oriented(t.mean) >= least
        ]

    def _dropped(self) -> Sequence[Candidate]:
        """The candidates eliminated before the last rung, to be tried if every finalist fails."""
        finalists = {id(trial.candidate) for trial in self.rungs[-1].trials}
        return [candidate for candidate in self.tuning.candidates if id(candidate) not in finalists]


TUNER = Halving
