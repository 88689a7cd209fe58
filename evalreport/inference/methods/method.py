"""The Method: a way to get a score's interval and a difference's test."""

from dataclasses import dataclass, replace
from typing import Self

from evalreport.inference.estimate import Estimate, Measure, NotEstimable, difference, negligible
from evalreport.inference.intervals import Test, difference_test, floor_of_pair, score_interval
from evalreport.results.scores import MethodInfo
from evalreport.stats.intervals import Interval

ONE_FIT = "It describes this one fitted model, not how another training set would change it."


@dataclass(frozen=True)
class Options:
    """The settings of a `[[comparisons]]` block: equivalence margin, and the overlap rule's n."""

    margin: float | None = None
    n: int | None = None


@dataclass(frozen=True)
class Method:
    """A statistical method, which takes its variance from the influences that `measure` finds.

    Exact methods override `interval` and `test`. Both may raise `NotEstimable`.
    """

    key: str
    wording: MethodInfo
    measure: Measure
    # A last sentence for the description, which says what the method's results apply to.
    scope: str = ""

    @property
    def info(self) -> MethodInfo:
        description = f"{self.wording.description} {self.scope}".strip()
        return self.wording.model_copy(update={"description": description})

    @property
    def pairing_title(self) -> str:
        """What `diff` calls the test that it makes from this method's influences."""
        return self.wording.title

    def interval(self, model: Estimate, confidence: float) -> Interval:
        """A score's interval, which has no width if no rows could change the score."""
        if model.is_exact:
            return model.value, model.value
        return score_interval(model, model.influences(self.measure), confidence)

    def obstacle(self, model: Estimate) -> str:
        """A sentence on why no difference from this score can be tested, or ""."""
        return ""

    def test(self, a: Estimate, b: Estimate, options: Options) -> Test:
        if reason := self.obstacle(a):
            raise NotEstimable(reason)
        gaps = a.influences(self.measure) - b.influences(self.measure)
        floor = floor_of_pair(a, b)
        return difference_test(difference(a, b), gaps, floor, negligible(a, b), options.margin)

    def qualified(self, key: str, title: str, caveat: str) -> Self:
        """An approximate copy, whose key, title and description end in these."""
        changes = {
            "title": f"{self.wording.title}, {title}",
            "description": f"{self.wording.description} {caveat}",
            "approximate": True,
        }
        wording = self.wording.model_copy(update=changes)
        return replace(self, key=f"{self.key}_{key}", wording=wording, scope="")
