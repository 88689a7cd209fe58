"""The fits that are still to run, handed out in batches that share their early steps."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from evalreport.execution.fits import Fit, FitError, Outcome

_LARGEST_BATCH = 250


def _order(fit: Fit) -> tuple[object, ...]:
    """Sorts the largest training sets first, to balance the cores, and then by shared steps."""
    *steps, last = fit.learner.hashes
    path = fit.learner.path if fit.tunes else None
    return -len(fit.split.train), [*steps, path or last], last


class Backlog:
    """A thread-safe queue of groups of fits. A fatal failure ends its whole group."""

    def __init__(self, groups: Iterable[Iterable[Fit]]) -> None:
        self._groups: dict[str, set[int]] = defaultdict(set)
        fits = {}
        for number, group in enumerate(groups):
            for fit in group:
                fits[fit.key] = fit
                self._groups[fit.key].add(number)
        self._splits: dict[str, deque[Fit]] = defaultdict(deque)
        for fit in sorted(fits.values(), key=_order):
            self._splits[fit.split.hash].append(fit)
        self._untouched = deque(self._splits)
        # Fits that run the same code are taken to cost about the same.
        self._seconds: dict[tuple[str, ...], float] = {}
        self._ended: dict[int, FitError] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        with self._lock:
            return sum(map(len, self._splits.values()))

    def take(self, after: Fit | None, seconds: float) -> list[Fit]:
        """Removes and returns about `seconds` of fits on one split, preferably that of `after`."""
        with self._lock:
            if not self._splits:
                return []
            split = self._next_split(after)
            fits, batch = self._splits[split], list[Fit]()
            while fits:
                cost = (
                    0.0
                    if self._failure_of(fits[0])
                    else self._seconds.get(fits[0].learner.code_names, seconds)
                )
                full = cost > seconds or seconds <= 0 or len(batch) >= _LARGEST_BATCH
                # Keep candidates that share one fit (a path) in one batch, or that fit would run
                # twice.
                if batch and full and fits[0].path != batch[-1].path:
                    break
                batch.append(fits.popleft())
                seconds -= cost
            if not fits:
                del self._splits[split]
            return batch

    def ended(self, batch: Sequence[Fit]) -> dict[str, Outcome]:
        """The errors, by fit key, of the fits to skip because all their groups failed fatally."""
        with self._lock:
            return {fit.key: end for fit in batch if (end := self._failure_of(fit))}

    def record(self, fit: Fit, outcome: Outcome) -> None:
        """Notes how long a fit took, or ends its groups if it failed fatally."""
        with self._lock:
            if not isinstance(outcome, FitError):
                self._seconds[fit.learner.code_names] = outcome.seconds
            elif outcome.fatal:
                self._ended.update(dict.fromkeys(self._groups[fit.key], outcome))

    def _failure_of(self, fit: Fit) -> FitError | None:
        """The fatal error to give a fit if every group that needs it has failed; else None."""
        groups = self._groups[fit.key]
        return self._ended[min(groups)] if self._ended and groups <= self._ended.keys() else None

    def _next_split(self, after: Fit | None) -> str:
        if after is not None and after.split.hash in self._splits:
            return after.split.hash
        if self._untouched:
            return self._untouched.popleft()
        return max(self._splits, key=lambda split: len(self._splits[split]))
