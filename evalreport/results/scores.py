"""Scores, their intervals, and the differences between models."""

import math
from typing import Literal

from pydantic import JsonValue

from evalreport.results.base import Number, Record

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
# From this many, the leader's pairs are adjusted apart from the rest, and pages lead with them.
MANY_MODELS = 7


def alpha_of(confidence: float) -> float:
    """Rounded, so that a p of exactly 0.1 passes at a confidence of 0.9."""
    return round(1 - confidence, 12)


def is_tied(a: float, b: float) -> bool:
    """Whether two scores differ only by the rounding of floating-point sums."""
    return math.isclose(a, b, rel_tol=1e-10)


def reversed_verdict(verdict: Verdict) -> Verdict:
    """The same verdict, about the other model."""
    return "worse" if verdict == "better" else "better" if verdict == "worse" else verdict


class MetricInfo(Record):
    """`perfect` is the score of a model that makes no mistake, where there is one.

    With an `ideal`, models are compared by their distance from it, of which higher is not better.
    """

    title: str
    higher_is_better: bool
    ideal: Number = None
    perfect: Number = None
    builtin: str | None = None
    params: dict[str, JsonValue] = {}
    # What it measures, in words that follow "TITLE is", and its source.
    meaning: str = ""
    citation: str = ""

    def compared(self, score: float) -> float:
        """What a difference is taken of: the score, or its distance from the ideal."""
        return score if self.ideal is None else abs(score - self.ideal)

    def oriented(self, score: float) -> float:
        """The same, turned so that more is better."""
        return self.sign * self.compared(score)

    @property
    def sign(self) -> int:
        """The factor that makes more of a score better."""
        return 1 if self.higher_is_better else -1


class MethodInfo(Record):
    """An interval or a test, in words for the reader."""

    title: str
    description: str
    approximate: bool = False
    # How the methods paragraph names it, with its sources, and any shorter way to name it again.
    phrase: str = ""
    short_phrase: str = ""
    # Whether it reads the scores of splits alone, and so cannot say how pairs' errors go together.
    by_split: bool = False


class Sketch(Record):
    """A score's deviations over folds, after a random projection that two builds share.

    Each part is a vector of 32-bit floats in Base64. `df` is that of its own rows' part, and
    `most_df` that of its units. If it is `floored`, so is a difference, by `size`. The rest is
    the rule for its variance.
    """

    key: str
    method: str
    mean: str
    wobble: str
    strata: str
    repeats: int
    cap: float
    slope: float | None
    df: float
    most_df: float
    size: float
    floored: bool


class Pairing(Record):
    """What it takes to compare a score with one from another build. Their `key`s must be equal.

    Their difference has the variance of the differences of their `replicates`, times `factor`,
    with `df` degrees of freedom. For a metric whose range has a `width`, `size` rows' worth of
    evidence put a floor under that variance. Where both builds have a `sketch`, it is used instead.
    """

    key: str
    method: str
    replicates: list[Number]
    factor: float
    df: float
    size: float
    width: Number
    # What whole runs add to the score's variance, and how many there are.
    run_variance: float = 0
    runs: int = 1
    sketch: Sketch | None = None


class Score(Record):
    """One model on one metric.

    `reason` says why `value` is null or, where there is a value, why there is no interval.
    `splits` has a score for each split, or for each repeat where the aggregation is `pooled`.
    `method` is a key of the dataset's `methods`.
    """

    value: Number = None
    low: Number = None
    high: Number = None
    train: Number = None
    train_low: Number = None
    train_high: Number = None
    splits: list[Number] = []
    aggregation: Literal["mean", "pooled"] = "mean"
    method: str | None = None
    reason: str | None = None
    pairing: Pairing | None = None

    def is_below(self, other: "Score", info: MetricInfo) -> bool:
        """Whether it is worse than a score on other rows, by more than both intervals allow.

        The two arms that face each other are added in squares, as in Newcombe's interval.
        """
        if self.value is None or other.value is None:
            return False
        up = self.value < other.value if info.ideal is None else self.value < info.ideal
        other_up = not up if info.ideal is None else other.value >= info.ideal
        ends = self.high if up else self.low, other.high if other_up else other.low
        if ends[0] is None or ends[1] is None:
            return False
        doubt = math.hypot(ends[0] - self.value, ends[1] - other.value)
        return info.oriented(other.value) - info.oriented(self.value) > doubt

    def overfits(self, baseline: float | None, info: MetricInfo) -> bool:
        """Whether the training score is past the interval, and a quarter of its lead is lost."""
        sign = info.sign
        best = None if info.ideal is not None else self.high if sign > 0 else self.low
        if self.train is None or self.value is None or best is None or baseline is None:
            return False
        lost, lead = sign * (self.train - self.value), sign * (self.train - baseline)
        return sign * (self.train - best) > 0 and lost > 0.25 * lead > 0


class Chances(Record):
    """That model `a` is better by more than the margin, within it, or worse. They add up to 1."""

    better: float
    within: float
    worse: float

    def text(self, *, margin: bool) -> str:
        """With no margin, nothing lies within it. No chance is rounded to a certainty."""
        named = {"better": self.better, "within": self.within, "worse": self.worse}
        return ", ".join(
            f"{'<0.1%' if p < 0.001 else '>99.9%' if p > 0.999 else format(p, '.1%')} {name}"
            for name, p in named.items()
            if margin or name != "within"
        )


class NextStep(Record):
    """Estimates for an inconclusive comparison, at 80% power.

    `detectable` is the smallest difference that the design finds, where that is near what the
    interval rules out. `needed` is the size of dataset,
    in `unit`, that would settle the observed one; `reason` says why it is null.
    """

    detectable: Number
    unit: Literal["rows", "groups", "items"]
    available: int
    needed: int | None
    reason: str | None = None
    text: str = ""


class Comparison(Record):
    """Model `a` minus model `b`. The verdict is about `a`.

    `low` and `high` are for this pair alone. The adjusted interval allows for its family, and
    excludes 0 exactly when the adjusted p is significant.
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
    margin: float | None = None
    verdict: Verdict
    method: str
    # Only the overlap rule has these: it compares one interval for each model.
    a_interval: tuple[float, float] | None = None
    b_interval: tuple[float, float] | None = None
    # What the verdict leaves open, in a sentence or two.
    note: str | None = None
    chances: Chances | None = None
    # Whether the two gave the same prediction for every test row.
    identical: bool = False
    next_step: NextStep | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The interval that goes with its verdict: the adjusted one, where there is one."""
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
        """Whether its method could run. If not, its verdict is inconclusive for want of a test."""
        return self.low is not None or self.a_interval is not None or self.identical


class Conclusion(Record):
    """`text` begins with the `decision`. `leader` has the best estimate.

    `best_set` has the models that could be the best, best estimate first; if it has one, that is
    the `winner`. `behind` says at most how far each model trails the best, and `beaten_by` names
    the best model that is shown to beat it. `recommended` has those that the decision says will
    do. `fit_time_hint` names the fastest of them, and is apart because times vary between builds.
    """

    text: str = ""
    leader: str | None = None
    winner: str | None = None
    decision: str = ""
    best_set: list[str] = []
    behind: dict[str, Number] = {}
    beaten_by: dict[str, str] = {}
    recommended: list[str] = []
    # By model, what speaks against it, as words that follow "it".
    caveats: dict[str, str] = {}
    fit_time_hint: str = ""

    @property
    def headline(self) -> str:
        """The decision and its hint, or all of the text where there is no decision."""
        return f"{self.decision} {self.fit_time_hint}".strip() or self.text

    @property
    def support(self) -> str:
        """The rest of the text."""
        return self.text.removeprefix(self.decision).strip() if self.decision else ""
