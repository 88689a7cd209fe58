"""The `[suite]` table."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from evalreport.results.suite import Average
from evalreport.study.schema.tables import TomlTable


def _weights(given: Any) -> Any:
    if given in ("equal", "rows"):
        return given
    shares = list(given.values()) if isinstance(given, dict) else []
    are_numbers = all(type(share) in (int, float) and 0 <= share < math.inf for share in shares)
    if not (are_numbers and any(shares)):
        raise ValueError(
            'must be "equal", "rows", or give each dataset a number from 0 up, not all of them 0, '
            "as in { mbpp = 2, humaneval = 1 }."
        )
    return given


_Weights = Annotated[Literal["equal", "rows"] | dict[str, float], BeforeValidator(_weights)]


class SuiteSpec(TomlTable):
    """One score over the study's datasets, if they have the same primary metric."""

    weights: _Weights | None = None
    """How much each dataset counts: `equal`, by its `rows`, or a table of numbers by dataset, where
    0 leaves one out. Default: as a harness's logs weigh their group, or else `equal`."""
    shared: list[list[str]] | None = None
    """The groups of datasets that hold the same rows or items, or `[]` if none do. Default: those
    that read one table, or whose scores go together on equal ids."""
    average: Average | None = None
    """`mean`, `skill` or `geometric_mean`. Default: the mean or, for a loss with units, the skill
    against the baseline. Without a baseline, such a loss gets its geometric mean."""

    @property
    def is_asked_for(self) -> bool:
        """Whether the study says how to make a suite score, and so must get one."""
        return bool(self.given("weights", "average"))
