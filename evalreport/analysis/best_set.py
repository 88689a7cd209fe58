"""Which models could be the best, and how far each may trail it.

Both are read from the verdicts and their adjusted intervals, so neither can contradict one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.scores import Comparison, Verdict


@dataclass(frozen=True, eq=False)
class Contest:
    """Models, best first, and their comparisons on one metric. `sign` is 1 if higher is better."""

    models: Sequence[str]
    comparisons: Sequence[Comparison]
    sign: int

    @cached_property
    def _by_pair(self) -> dict[frozenset[str], list[Comparison]]:
        by_pair = defaultdict(list)
        for pair in self.comparisons:
            if pair.tested:
                by_pair[frozenset((pair.a, pair.b))].append(pair)
        return by_pair

    def deciding(self, a: str, b: str) -> list[Comparison]:
        """The comparisons that decide a pair, with `a` first.

        Interval overlap is the last resort.
        """
        pairs = [pair.seen_from(a) for pair in self._by_pair.get(frozenset((a, b)), ())]
        # A pair can be in several families, of which only some have a margin.
        return (
            [pair for pair in pairs if pair.verdict == "equivalent"]
            or [pair for pair in pairs if pair.family == BASELINE]
            or [pair for pair in pairs if pair.method != "overlap"]
            or pairs
        )

    def verdict(self, a: str, b: str) -> Verdict | None:
        """The verdict on `a` against `b`, or None if untested.

        Any conclusive comparison decides.
        """
        verdicts = {pair.verdict for pair in self.deciding(a, b)}
        return next(iter(verdicts - {"inconclusive"} or verdicts), None)

    def untested(self, model: str, rivals: Sequence[str]) -> list[str]:
        """Those of the `rivals` against which a model could not be tested."""
        return [rival for rival in rivals if self.verdict(model, rival) is None]

    def obstacle(self, model: str, rivals: Sequence[str]) -> str:
        """Why a model was not tested against one of these rivals, and the remedy, or else ""."""
        notes = (
            pair.note
            for rival in rivals
            for pair in self.comparisons
            if {pair.a, pair.b} == {model, rival} and pair.interval is None
        )
        return next(filter(None, notes), "")

    @cached_property
    def beaten_by(self) -> dict[str, str]:
        """For each model that is significantly worse than another, the best model that beats it."""
        beaten = {}
        for rank, model in enumerate(self.models):
            for rival in self.models[:rank]:
                if self.verdict(rival, model) == "better":
                    beaten[model] = rival
                    break
        return beaten

    @property
    def best_set(self) -> list[str]:
        """The models that are not shown to be worse than any other."""
        return [model for model in self.models if model not in self.beaten_by]

    @cached_property
    def behind(self) -> dict[str, float | None]:
        """For each model, an upper confidence bound on its gap to the best, or None if unknown."""
        bounds = {
            model: [self._most_behind(model, best) for best in self.best_set if best != model]
            for model in self.models
        }
        return {
            model: None if None in gaps else max([0.0, *filter(None, gaps)])
            for model, gaps in bounds.items()
        }

    def _most_behind(self, model: str, rival: str) -> float | None:
        pairs = self.deciding(rival, model)
        ends = [max(self.sign * end for end in pair.interval) for pair in pairs if pair.interval]
        if ends:
            return max(ends)
        # Agreement on every row bounds the gap only if there are enough rows to test some pair.
        alike = any(pair.identical for pair in pairs)
        return 0.0 if alike and any(pair.interval for pair in self.comparisons) else None


def contest_of(dataset: DatasetResult) -> Contest:
    """The contest on the primary metric among all the models that have a score, even a void one."""
    metric = dataset.primary_metric
    pairs = [pair for pair in (*dataset.comparisons, *dataset.undeclared) if pair.metric == metric]
    return Contest(list(dataset.by_score(dataset.models)), pairs, dataset.metrics[metric].sign)
