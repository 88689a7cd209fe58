"""Adjusts a family's p-values and significance levels for multiple comparisons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from evalreport.inference.intervals import Test
from evalreport.stats.multiplicity import Errors, effective_counts

Pair = tuple[str, str]


class Adjusted(NamedTuple):
    """A pair's adjusted p-value, and the level `alpha` that its raw p-value is compared with."""

    p: float
    alpha: float


@dataclass(frozen=True, eq=False)
class StepDown:
    """Holm's method, with correlated tests counted as fewer where their `errors` are known."""

    tests: Mapping[Pair, Test]
    alpha: float
    errors: Errors | None = None

    def all_pairs(self) -> dict[Pair, Adjusted]:
        order = self._by_p(list(self.tests))
        return self._adjusted(order, [[pair] for pair in order])

    def against(self, leader: str) -> dict[Pair, Adjusted]:
        """Adjusts the leader's pairs, as in the model confidence set (Hansen et al., 2011).

        The data picked the leader, so each step corrects for all pairs of the remaining models.
        """
        order = self._by_p([pair for pair in self.tests if leader in pair])
        if not order:
            return {}
        place = {a if b == leader else b: step for step, (a, b) in enumerate(order)}
        leaving: list[list[Pair]] = [[] for _ in order]
        for pair in self.tests:
            leaving[min(place.get(name, len(order) - 1) for name in pair)].append(pair)
        return self._adjusted(order, leaving)

    def _p(self, pair: Pair) -> float:
        return self.tests[pair].p or 0.0

    def _by_p(self, pairs: Sequence[Pair]) -> list[Pair]:
        return sorted(pairs, key=lambda pair: (self._p(pair), sorted(pair)))

    def _counts(self, leaving: Sequence[Sequence[Pair]]) -> Iterator[float]:
        """The effective number of tests that are left at each step, from the last step back."""
        if (errors := self.errors) is None:
            return accumulate(map(len, reversed(leaving)))
        draws = (
            (errors.of_pair(*pair, self.tests[pair].explained) for pair in pairs)
            for pairs in reversed(leaving)
        )
        # The last digits of a matrix product depend on the number of threads.
        return (round(count, 6) for count in effective_counts(draws, self.alpha))

    def _adjusted(
        self, order: Sequence[Pair], leaving: Sequence[Sequence[Pair]]
    ) -> dict[Pair, Adjusted]:
        """Steps down through `order`. `leaving` has the tests that drop out after each step."""
        adjusted, highest, level, last = {}, 0.0, self.alpha, None
        for pair, count in zip(order, [*self._counts(leaving)][::-1], strict=True):
            # The level stays fixed after the first non-significant pair, and between tied pairs.
            if highest <= self.alpha and self._p(pair) != last:
                level = self.alpha / count
            last = self._p(pair)
            highest = max(highest, min(1.0, count * last))
            adjusted[pair] = Adjusted(highest, level)
        return adjusted
