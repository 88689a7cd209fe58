"""A condition that a study sets for a model, and whether it was met."""

from typing import Literal, get_args

from evalreport.results.base import Number, Record

Rule = Literal["at_least", "at_most", "beats", "not_worse_than"]
RULES: tuple[Rule, ...] = get_args(Rule)


class Gate(Record):
    """`observed` is the number that was held to `bound`; it is null where there was none.

    It is the model's score or, with a `rival`, the model's minus the rival's: either the estimate,
    or the unfavourable end of its interval.
    """

    model: str
    dataset: str
    metric: str
    rule: Rule
    rival: str | None = None
    bound: float
    on: Literal["estimate", "interval"]
    final_test: bool = False
    external: str | None = None
    slice: str | None = None
    observed: Number
    passed: bool
    message: str
