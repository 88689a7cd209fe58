"""Scores, their intervals, and the differences between models."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import JsonValue, model_validator

from evalreport.results.base import Number, Record
from evalreport.results.pairing import Pairing, from_version_1

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
# From this many models, pages show the leader's comparisons first.
MANY_MODELS = 7
_EPONYMS = ("Brier", "Cohen", "Gini", "Jaccard", "Poisson")


def alpha_of(confidence: float) -> float:
    """The significance level, rounded so that a p of exactly 0.1 passes at a confidence of 0.9."""
    return round(1 - confidence, 12)


def is_tied(a: float, b: float) -> bool:
    """Whether two scores differ only by the rounding of floating-point sums."""
    return math.isclose(a, b, rel_tol=1e-10)


def reversed_verdict(verdict: Verdict) -> Verdict:
    """A verdict about one model of a pair, as the verdict about the other."""
    return "worse" if verdict == "better" else "better" if verdict == "worse" else verdict


class MetricInfo(Record):
    """A metric's title, direction and meaning."""

    title: str
    higher_is_better: bool
    ideal: Number = None
    """If set, models are compared by their distance from it."""
    perfect: Number = None
    """The score of a model that makes no mistake."""
    worst: Number = None
    """The other end of its range, if it has one."""
    builtin: str | None = None
    params: dict[str, JsonValue] = {}
    meaning: str = ""
    """What it measures, as the end of a sentence that begins with its title."""
    citation: str = ""
    """Its source, as author and year, if it has one."""
    keeps_case: bool = False
    """Whether its title is the study's own, and so is never put in lower case."""

    @property
    def spoken(self) -> str:
        """The title as it reads inside a sentence."""
        if self.keeps_case or not self.title[1:2].islower() or self.title.startswith(_EPONYMS):
            return self.title
        return self.title[0].lower() + self.title[1:]

    @property
    def worsens(self) -> str:
        """The verb for a score that gets worse."""
        return "falls" if self.higher_is_better and self.ideal is None else "worsens"

    def compared(self, score: float) -> float:
        """The quantity on which models are compared: the score, or its distance from the ideal."""
        return score if self.ideal is None else abs(score - self.ideal)

    def oriented(self, score: float) -> float:
        """A score, converted so that higher is always better."""
        return self.sign * self.compared(score)

    @property
    def sign(self) -> int:
        """1 if higher is better, else -1."""
        return 1 if self.higher_is_better else -1


class MethodInfo(Record):
    """An interval or a test, in words for the reader."""

    title: str
    description: str
    approximate: bool = False
    phrase: str = ""
    """Its name and citations, as the methods paragraph first gives them."""
    short_phrase: str = ""
    """Its name on later mentions in the methods paragraph."""
    own: bool = False
    """Whether the rule is evalreport's own, so that its title means nothing outside Method."""
    by_split: bool = False
    """Whether it uses only the splits' scores, and not single rows."""


class Score(Record):
    """One model's score on one metric, on test rows and on training rows.

    An exact score has `low` and `high` equal to its `value`. Outside models have no `train`.
    """

    value: Number = None
    low: Number = None
    high: Number = None
    train: Number = None
    train_low: Number = None
    train_high: Number = None
    splits: list[Number] = []
    """A score for each split or, if pooled, each repeat."""
    aggregation: Literal["mean", "pooled"] = "mean"
    method: str | None = None
    """A key of the dataset's `methods`."""
    reason: str | None = None
    pairing: Pairing | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_current_pairing(cls, stored: Any) -> Any:
        pairing = stored.get("pairing") if isinstance(stored, dict) else None
        if not isinstance(pairing, dict) or not {"key", "replicates", "factor"} <= pairing.keys():
            return stored
        pooled = stored.get("aggregation") == "pooled"
        return stored | {"pairing": from_version_1(pairing, pooled=pooled)}

    def is_below(self, other: "Score", info: MetricInfo) -> bool:
        """Whether this score is significantly worse than one on independent rows.

        The intervals' facing half-widths are added in quadrature, as in Newcombe's interval.
        """
        if self.value is None or other.value is None:
            return False
        up = self.value < other.value if info.ideal is None else self.value < info.ideal
        other_up = not up if info.ideal is None else other.value >= info.ideal
        ends = self.high if up else self.low, other.high if other_up else other.low
        if ends[0] is None or ends[1] is None:
            return False
        margin = math.hypot(ends[0] - self.value, ends[1] - other.value)
        return info.oriented(other.value) - info.oriented(self.value) > margin

    def overfits(self, baseline: float | None, info: MetricInfo) -> bool:
        """Whether the training score is better than the test interval, and by a wide margin.

        The train–test gap must exceed a quarter of the training score's lead over `baseline`.
        """
        sign = info.sign
        best = None if info.ideal is not None else self.high if sign > 0 else self.low
        if self.train is None or self.value is None or best is None or baseline is None:
            return False
        lost, lead = sign * (self.train - self.value), sign * (self.train - baseline)
        return sign * (self.train - best) > 0 and lost > 0.25 * lead > 0


class Chances(Record):
    """The posterior probabilities that `a` is better, within the margin, or worse."""

    better: float
    within: float
    worse: float

    def text(self, *, margin: bool) -> str:
        """The chances as percentages, never rounded to 0% or 100%."""
        named = {"better": self.better, "within": self.within, "worse": self.worse}
        return ", ".join(
            f"{'<0.1%' if p < 0.001 else '>99.9%' if p > 0.999 else format(p, '.1%')} {name}"
            for name, p in named.items()
            if margin or name != "within"
        )


class NextStep(Record):
    """Estimates for an inconclusive comparison, at 80% power."""

    detectable: Number
    """The minimum detectable difference."""
    unit: Literal["rows", "groups", "items", "folds", "labels", "cutoffs"]
    available: int
    needed: int | None
    """The size of dataset that would settle the observed difference."""
    reason: str | None = None
    text: str = ""


class Comparison(Record):
    """Model `a` minus model `b`. The verdict is about `a`.

    `low`, `high` and `p` are for this pair alone, and the adjusted ones allow for its family.
    """

    a: str
    b: str
    metric: str
    difference: Number
    low: Number = None
    high: Number = None
    low_adjusted: Number = None
    high_adjusted: Number = None
    p: Number = None
    p_adjusted: Number = None
    family: str
    """The group of comparisons that are adjusted together for multiplicity."""
    margin: float | None = None
    verdict: Verdict
    method: str
    a_interval: tuple[float, float] | None = None
    """For the `overlap` method: the interval of `a`'s own score."""
    b_interval: tuple[float, float] | None = None
    note: str | None = None
    """A caveat on the verdict, or why there was no test."""
    chances: Chances | None = None
    identical: bool = False
    """Whether both gave the same predictions."""
    next_step: NextStep | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The interval that goes with the verdict: the adjusted one, where there is one."""
        low = self.low if self.low_adjusted is None else self.low_adjusted
        high = self.high if self.high_adjusted is None else self.high_adjusted
        return None if low is None or high is None else (low, high)

    def seen_from(self, model: str) -> "Comparison":
        """The same comparison with `model` as `a`."""
        if self.a == model:
            return self

        def negated(value: float | None) -> float | None:
            return value and -value

        odds = self.chances
        turned = {
            "a": self.b,
            "b": self.a,
            "difference": negated(self.difference),
            "low": negated(self.high),
            "high": negated(self.low),
            "low_adjusted": negated(self.high_adjusted),
            "high_adjusted": negated(self.low_adjusted),
            "a_interval": self.b_interval,
            "b_interval": self.a_interval,
            "verdict": reversed_verdict(self.verdict),
            "chances": odds and Chances(better=odds.worse, within=odds.within, worse=odds.better),
        }
        return self.model_copy(update=turned)

    @property
    def tested(self) -> bool:
        """Whether the test could run. If not, the verdict is inconclusive for that reason."""
        return self.low is not None or self.a_interval is not None or self.identical


def strictest_margins(comparisons: Iterable[Comparison]) -> dict[frozenset[str], float]:
    """The smallest margin of each pair of models that has one."""
    margins = ((pair.margin, frozenset((pair.a, pair.b))) for pair in comparisons if pair.margin)
    return {pair: margin for margin, pair in sorted(margins, key=lambda entry: -entry[0])}


class Selected(Record):
    """The primary score to expect of the leader, allowing for its having been picked."""

    value: float
    low: float
    high: float


class Conclusion(Record):
    """Which model to choose, and what was shown of it. Void models are left out."""

    text: str = ""
    """The `decision`, and the sentences that support it."""
    leader: str | None = None
    """The model with the best estimate."""
    selected: Selected | None = None
    """The leader's own score if it beats all the others. Null if it has no interval."""
    winner: str | None = None
    """The only model of the best set, if it has just one."""
    decision: str = ""
    """The `choice`, then the `reservations`."""
    choice: str = ""
    reservations: list[str] = []
    """Sentences on what speaks against the recommended models."""
    best_set: list[str] = []
    """The models that could be the best."""
    behind: dict[str, Number] = {}
    """By model: an upper confidence bound on its gap to the best."""
    beaten_by: dict[str, str] = {}
    """By model: the best model that significantly beats it."""
    recommended: list[str] = []
    """The winner, the models within the margin, or else the safest or cheaper choice."""
    caveats: dict[str, str] = {}
    """By model, a clause on why it is void or fails a gate."""
    fit_time_hint: str = ""
    """A sentence on the fastest recommended model, which can vary between builds."""

    @property
    def headline(self) -> str:
        """The decision and its hint, or all of the text where there is no decision."""
        return f"{self.decision} {self.fit_time_hint}".strip() or self.text

    @property
    def support(self) -> str:
        """The text after the decision."""
        return self.text.removeprefix(self.decision).strip() if self.decision else ""


def nominal(levels: Sequence[float]) -> float:
    """The share of true values that should lie between the lowest and the highest quantile."""
    return round(levels[-1] - levels[0], 9)
