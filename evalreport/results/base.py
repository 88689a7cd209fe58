"""What every part of results.json shares."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue

# Each names a module of evalreport.tasks.
TaskName = Literal["classification", "regression", "scores"]
HAS_TARGET: dict[TaskName, bool] = {"classification": True, "regression": True, "scores": False}
# Each names a module of evalreport.tuning.
TunerName = Literal["exhaustive", "halving", "tpe"]
# The model that ignores the features, and the family of comparisons with the model to beat.
BASELINE = "baseline"
# The family of comparisons with the feature-free model, if the study names another baseline.
GUESSING = "guessing"
# What stands for a dataset's name where a gate or a score is of the suite. No dataset can have it.
SUITE = "(suite)"
Params = dict[str, JsonValue]
# The scale of a linear model's prediction. A "score" is a decision function that is not log odds.
CoefficientScale = Literal["target", "log_target", "log_odds", "score"]
# What a coefficient's interval takes to be independent, and why a term may have none.
Unit = Literal["row", "group", "copies", "time"]
NoInterval = Literal["collinear", "separated", "few", "fixed"]
# A "share" is the share of rows predicted as a class, for a model without probabilities.
DependenceScale = Literal["target", "probability", "share"]


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


# Strict JSON has no NaN or infinity, so they become null on the way in.
Number = Annotated[float | None, AfterValidator(_finite)]


class Record(BaseModel):
    """A frozen part of results.json. The manual is generated from records' docstrings.

    Schemas are built on first use, which keeps start-up short.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    def with_fields(self, fields: Mapping[str, Any]) -> Self:
        """A copy with these fields set. `model_copy` alone would take a misspelt name silently."""
        if unknown := sorted(fields.keys() - type(self).model_fields.keys()):
            raise ValueError(f'{type(self).__name__} has no field "{unknown[0]}".')
        return self.model_copy(update=fields)
