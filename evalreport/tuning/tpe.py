"""Bayesian search with Optuna's tree-structured Parzen estimator (Bergstra et al., 2011)."""

import importlib.util
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evalreport.core.errors import Refused
from evalreport.learners.learner import Candidate
from evalreport.study.problems import Problems
from evalreport.study.schema.models import SearchSpec
from evalreport.study.sizes import count_candidates
from evalreport.tuning.candidates import candidates_of, is_whole
from evalreport.tuning.tuner import Proposal, Trial, Tuner

_STARTUP = 10
# Fixed, since a batch size that followed the core count would make the winner vary by machine.
_BATCH = 4
# After this many duplicate suggestions in a row, a random candidate is used instead.
_MOST_DUPLICATES = 10


@dataclass(eq=False)
class Tpe(Tuner):
    """Draws the first candidates at random, and then asks Optuna for batches of them."""

    startup = _STARTUP

    # Optuna's trials that await their scores, and the repr of every candidate proposed so far.
    _pending: list[Any] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)
    _finished: bool = False

    @staticmethod
    def candidates(search: SearchSpec, seed: int, problems: Problems) -> list[Candidate]:
        """A random search's candidates, plus one for each listed value that was never drawn."""
        if importlib.util.find_spec("optuna") is None:
            raise Refused('"tpe" needs evalreport\'s extra "optuna". Install it.', "method")
        drawn = candidates_of(search, seed, problems)
        if not drawn:
            return []
        for key, values in (search.random or {}).items():
            if isinstance(values, list):
                present = {repr(candidate[key]) for candidate in drawn}
                drawn += [{**drawn[0], key: v} for v in values if repr(v) not in present]
        return drawn

    def ask(self) -> list[Proposal]:
        if self._finished:
            return []
        tried = len(self._seen)
        size = min(_BATCH if tried else _STARTUP, count_candidates(self._search) - tried)
        with _quietly():
            batch = [(tried and self._suggested()) or self._drawn() for _ in range(size)]
        # `ask` is called until every split's tuner is done. Those calls must not add more tries.
        self._finished = not any(batch)
        return self._propose([candidate for candidate in batch if candidate])

    def tell(self, trials: Sequence[Trial]) -> None:
        super().tell(trials)
        oriented = self.tuning.metric.oriented
        with _quietly():
            for asked, trial in zip(self._pending, trials, strict=True):
                # A failure is reported as the worst score, to steer the search away from it.
                self._study.tell(asked, -math.inf if trial.mean is None else oriented(trial.mean))
        self._pending.clear()

    def count_fits(self) -> int:
        return count_candidates(self._search) * len(self.inner)

    def _suggested(self) -> Candidate | None:
        from optuna.trial import TrialState

        for _ in range(_MOST_DUPLICATES):
            asked = self._study.ask(self._distributions)
            candidate = {key: asked.params[key] for key in self._distributions}
            candidate |= {key: values[candidate[key]] for key, values in self._lists.items()}
            if repr(candidate) not in self._seen:
                return self._begin(asked, candidate)
            self._study.tell(asked, state=TrialState.FAIL)
        return None

    def _drawn(self) -> Candidate | None:
        """The next candidate of the random search that is still untried, if there is one."""
        for candidate in self.tuning.candidates:
            if repr(candidate) not in self._seen:
                places = {
                    key: [*map(repr, values)].index(repr(candidate[key]))
                    for key, values in self._lists.items()
                }
                self._study.enqueue_trial({**candidate, **places})
                return self._begin(self._study.ask(self._distributions), candidate)
        return None

    def _begin(self, asked: Any, candidate: Candidate) -> Candidate:
        self._pending.append(asked)
        self._seen.add(repr(candidate))
        return candidate

    @property
    def _search(self) -> SearchSpec:
        assert self.tuning.search is not None
        return self.tuning.search

    @cached_property
    def _lists(self) -> dict[str, list[Any]]:
        """Each parameter's listed values. Optuna sees only positions, so numbers are sorted."""
        return {
            key: sorted(values) if _are_numbers(values) else values
            for key, values in (self._search.random or {}).items()
            if isinstance(values, list)
        }

    @cached_property
    def _distributions(self) -> dict[str, Any]:
        from optuna import distributions

        def distribution(space: Any) -> Any:
            if isinstance(space, dict):
                kind = (
                    distributions.IntDistribution
                    if is_whole(space)
                    else distributions.FloatDistribution
                )
                return kind(space["low"], space["high"], log=space.get("log", False))
            if _are_numbers(space):
                return distributions.IntDistribution(0, len(space) - 1)
            return distributions.CategoricalDistribution(range(len(space)))

        # Keys are in a drawn candidate's order, so that equal candidates have the same repr.
        spaces = self._search.random or {}
        return {key: distribution(spaces[key]) for key in self.tuning.candidates[0]}

    @cached_property
    def _study(self) -> Any:
        import optuna

        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_STARTUP,
            seed=self.tuning.splitter.seed,
            # With few trials, multivariate TPE more often gets stuck near its first good one.
            multivariate=False,
            # Keeps the candidates of one batch from clustering.
            constant_liar=True,
        )
        return optuna.create_study(sampler=sampler, direction="maximize")


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


@contextmanager
def _quietly() -> Iterator[None]:
    """Silences Optuna, which logs each trial and warns that some of its options are new."""
    from optuna import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)


TUNER = Tpe
