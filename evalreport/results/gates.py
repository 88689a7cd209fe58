"""A condition that a study sets for a model, and whether it was met."""

from collections.abc import Callable
from typing import Literal, TypeVar, get_args

from evalreport.results.base import Number, Record

Rule = Literal["at_least", "at_most", "beats", "not_worse_than"]
RULES: tuple[Rule, ...] = get_args(Rule)
_VERBS = {
    "at_least": " must have",
    "at_most": " must have",
    "beats": " must beat ",
    "not_worse_than": " must not trail ",
}
_Name = TypeVar("_Name")
DisparityName = Literal["selection_rate_ratio", "equalized_odds_difference"]
DISPARITIES: dict[DisparityName, str] = {
    "selection_rate_ratio": "Selection-rate ratio",
    "equalized_odds_difference": "Equalized-odds difference",
}
# A gate's name for the population stability index of its model's predictions.
PSI = "psi"


class Gate(Record):
    """A gate, and whether it passed."""

    model: str
    dataset: str
    """The dataset's name, or `(suite)`."""
    metric: str
    rule: Rule
    rival: str | None = None
    bound: float
    on: Literal["estimate", "interval"]
    final_test: bool = False
    external: str | None = None
    slice: str | None = None
    observed: Number
    """The value compared with `bound`: the score, or the model's minus its rival's."""
    passed: bool
    message: str

    def worded(self, name: Callable[[str], _Name]) -> list[str | _Name]:
        """The message in pieces, with each model's name passed through `name`."""
        plain = "".join(opening(self.model, self.rule, self.rival, str))
        # A stored gate may have been worded otherwise.
        if not self.message.startswith(plain):
            return [self.message]
        return [*opening(self.model, self.rule, self.rival, name), self.message[len(plain) :]]


def opening(
    model: str, rule: Rule, rival: str | None, name: Callable[[str], _Name]
) -> list[str | _Name]:
    """The start of a gate's message, which is the only part of it that names models."""
    return [name(model), _VERBS[rule], *([name(rival)] if rival else [])]
