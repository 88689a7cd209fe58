"""A suite's scores on one metric, their intervals, and the tests of their differences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from evalreport.analysis.suite.evidence import ScoreSpread
from evalreport.analysis.suite.sharing import Sharing
from evalreport.inference.estimate import NotEstimable
from evalreport.inference.intervals import Test, t_test
from evalreport.metrics.prediction import Array
from evalreport.results.scores import MetricInfo, is_tied
from evalreport.results.suite import Average
from evalreport.results.wording import joined
from evalreport.stats import intervals
from evalreport.stats.combination import Runs, Summand, between_runs, of_sum
from evalreport.stats.intervals import Floor, Interval, Variance

# How far each model's score on a dataset moves a quantity, by dataset and model.
_Slopes = Mapping[str, Mapping[str, float]]
# A standard error this small beside the scores is their rounding.
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class SuiteScorer:
    """Averages one metric over the datasets that have `weights`.

    `scores` are by model and dataset, and `uncertainties` by dataset and model.
    """

    scores: Mapping[str, Mapping[str, float]]
    uncertainties: Mapping[str, Mapping[str, ScoreSpread]]
    sharing: Sharing
    weights: Mapping[str, float]
    titles: Mapping[str, str]
    average: Average
    info: MetricInfo
    confidence: float
    baseline: str | None = None

    @cached_property
    def values(self) -> dict[str, float]:
        """The suite score of each model that has a usable score on every dataset."""
        whole = [
            model
            for model, scores in self.scores.items()
            if len(scores) == len(self.weights)
            and (self.average == "mean" or min(scores.values()) > 0)
        ]
        if self.average == "mean":
            return {model: self._mean(self.scores[model]) for model in whole}
        return {model: self._of_log(self._log(model)) for model in whole}

    def interval(self, model: str) -> Interval:
        """The interval of a model's suite score. Raises `NotEstimable` if it has none."""
        value = self.values[model]
        parts = self._uncertainties(model).values()
        if all(part.is_exact for part in parts) or self._is_yardstick(model):
            return value, value
        if not (variance := self._own_variance(model)).value:
            raise NotEstimable("The scores do not vary, so no interval can be estimated.")
        if self.average != "mean":
            ends = intervals.student(self._log(model), variance, self.confidence)
            low, high = sorted(map(self._of_log, ends))
            return low, high
        least, most = self._range
        if not math.isfinite(width := most - least):
            return intervals.clip(intervals.student(value, variance, self.confidence), self._range)
        scaled, share = replace(variance, value=variance.value / width**2), (value - least) / width
        size = math.inf if 0 < round(share, 12) < 1 else self._units(model)
        low, high = intervals.effective_wilson(min(max(share, 0), 1), scaled, size, self.confidence)
        return min(least + width * low, value), max(least + width * high, value)

    def difference(self, a: str, b: str) -> float:
        first, second = self.values[a], self.values[b]
        return 0.0 if is_tied(first, second) else first - second

    def test(self, a: str, b: str) -> Test:
        """The paired test of `a` minus `b`. Raises `NotEstimable` if there can be none."""
        if reason := next(filter(None, (p.untested for p in self._uncertainties(a).values())), ""):
            raise NotEstimable(reason)
        for model, side in ((a, 1), (b, -1)):
            # The difference from the baseline is the skill itself, and must have its interval.
            if self._is_yardstick(b if side > 0 else a):
                test = t_test(self._log(model), self._own_variance(model), Floor())
                return _rescaled(test, self._log(model), side)
        low, high = self._range
        variance = self._variance(self._slopes({a: 1, b: -1}), pair=(a, b))
        return t_test(self.difference(a, b), variance, Floor(high - low))

    def variance(self, model: str) -> float:
        """The variance of a model's suite score."""
        if self.average == "mean":
            return self._own_variance(model).value
        return self._variance(self._slopes({model: 1})).value

    def are_identical(self, a: str, b: str) -> bool:
        """Whether two models gave the same predictions or grades on every dataset."""
        try:
            pairs = zip(*(self._uncertainties(model).values() for model in (a, b)), strict=True)
            return all(first.predictions == second.predictions for first, second in pairs)
        except NotEstimable:
            return False

    @cached_property
    def by_split(self) -> bool:
        """Whether some variance comes from a few splits' scores alone."""
        return any(p.by_split for parts in self.uncertainties.values() for p in parts.values())

    def _mean(self, by_dataset: Mapping[str, float]) -> float:
        return math.fsum(self.weights[name] * value for name, value in by_dataset.items())

    def _is_yardstick(self, model: str) -> bool:
        return self.average == "skill" and model == self.baseline

    def _log(self, model: str) -> float:
        """The log of the geometric mean of a model's scores or, for the skill, of their ratios."""
        unit = self.scores[self.baseline or ""] if self.average == "skill" else {}
        scores = self.scores[model]
        return self._mean({name: math.log(scores[name] / unit.get(name, 1)) for name in scores})

    def _of_log(self, log: float) -> float:
        ratio = math.exp(min(log, 700))
        return 1 - ratio if self.average == "skill" else ratio

    @property
    def _range(self) -> Interval:
        ends = self.info.worst, self.info.perfect
        least, most = ends if self.info.higher_is_better else ends[::-1]
        return -math.inf if least is None else least, math.inf if most is None else most

    def _units(self, model: str) -> float:
        """How many independent units a score of all or nothing rests on."""
        errors: dict[str, float] = {}
        for name, part in self._uncertainties(model).items():
            group = next((group[0] for group in self.sharing.shared if name in group), name)
            size = min(part.floor.size or math.inf, part.alone.df + 1)
            errors[group] = errors.get(group, 0) + self.weights[name] / math.sqrt(size)
        return 1 / (sum(error**2 for error in errors.values()) or 1)

    def _uncertainties(self, model: str) -> dict[str, ScoreSpread]:
        known = {name: self.uncertainties[name].get(model) for name in self.weights}
        if lacking := [self.titles[name] for name, part in known.items() if part is None]:
            where = "any dataset" if len(lacking) == len(known) else joined(lacking, "datasets")
            raise NotEstimable(f"No interval can be estimated on {where}.")
        return {name: part for name, part in known.items() if part}

    def _slopes(self, signs: Mapping[str, float], *, of_log: bool = False) -> _Slopes:
        """The slopes of a signed sum of suite scores or, with `of_log`, of their `_log`."""
        if self.average == "mean":
            return {n: {m: w * sign for m, sign in signs.items()} for n, w in self.weights.items()}
        is_skill = self.average == "skill"
        by_log = {
            model: sign * (1 if of_log else self.values[model] - is_skill)
            for model, sign in signs.items()
        }
        if is_skill and self.baseline:
            by_log[self.baseline] = by_log.get(self.baseline, 0) - sum(by_log.values())
        return {
            name: {model: weight * k / self.scores[model][name] for model, k in by_log.items()}
            for name, weight in self.weights.items()
        }

    def _own_variance(self, model: str) -> Variance:
        """The variance of a mean, or of the log of any other average."""
        if self.average != "mean":
            return self._variance(self._slopes({model: 1}, of_log=True))
        terms = [
            self._term(name, part.alone.scaled(self.weights[name]), part.by_row)
            for name, part in self._uncertainties(model).items()
        ]
        return intervals.total([of_sum(terms), self._runs(model, self.weights)])

    def _variance(self, slopes: _Slopes, pair: tuple[str, str] | None = None) -> Variance:
        """The variance of a linear quantity. A `pair` of means has each dataset's floor."""
        parts = {model: self._uncertainties(model) for model in next(iter(slopes.values()))}
        terms = []
        for name, by_model in slopes.items():
            here = [(parts[model][name], slope) for model, slope in by_model.items()]
            summed = reduce(
                lambda total, more: total - more.scaled(-1),
                (part.influences.scaled(slope) for part, slope in here),
            )
            variance = summed.without_runs.variance
            size = sum(abs(slope * self.scores[model][name]) for model, slope in by_model.items())
            if math.sqrt(variance.value) <= _ROUNDING * size:
                variance = Variance(0, variance.df)
            if pair and self.average == "mean":
                gap = self.scores[pair[0]][name] - self.scores[pair[1]][name]
                floor, weight = here[0][0].floor | here[1][0].floor, self.weights[name]
                variance = floor.under(gap, variance.scaled(1 / weight)).scaled(weight)
            rows = [slope * part.by_row for part, slope in here if part.by_row is not None]
            by_row = np.sum(rows, axis=0) if len(rows) == len(here) else None
            terms.append(self._term(name, variance, by_row))
        runs = [self._runs(m, {name: slopes[name][m] for name in slopes}) for m in parts]
        return intervals.total([of_sum(terms), *runs])

    def _term(self, name: str, variance: Variance, by_row: Array | None) -> Summand:
        cluster = self.sharing.clusters[name]
        if self._is_alone[name] or name not in self.sharing.places:
            return Summand(variance, cluster)
        if by_row is None or not by_row.any():
            own = -1 - [*self.weights].index(name)
            return Summand(variance, cluster if self.sharing.is_shared(name) else own)
        units, codes = self._units_of[name]
        return Summand(variance, cluster, units, np.bincount(codes, by_row))

    @cached_property
    def _is_alone(self) -> dict[str, bool]:
        clusters = [self.sharing.clusters[name] for name in self.weights]
        return {name: clusters.count(self.sharing.clusters[name]) == 1 for name in self.weights}

    @cached_property
    def _units_of(self) -> dict[str, tuple[Array, Array]]:
        return {
            n: np.unique(places, return_inverse=True) for n, places in self.sharing.places.items()
        }

    def _runs(self, model: str, slopes: Mapping[str, float]) -> Variance:
        runs = [
            Runs(slopes[name] * part.run_scores, slopes[name] ** 2 * part.runs[0].luck)
            for name, uncertainty in self._uncertainties(model).items()
            if len((part := uncertainty.influences).run_scores) > 1
        ]
        return between_runs(runs)


def _rescaled(test: Test, log: float, side: int) -> Test:
    """A test of a log ratio to the baseline, as that of the skill times `side`."""

    def interval_at(confidence: float) -> Interval:
        ends = test.interval(confidence) or (log, log)
        low, high = sorted(side * (1 - math.exp(min(end, 700))) for end in ends)
        return low, high

    assert test.variance is not None
    return replace(test, interval_at=interval_at, variance=test.variance.scaled(math.exp(log)))
