"""A regression in time as a forecast: against the naive one, over time, by lead and by series."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Comparison, Score
from evalreport.results.wording import count


class ForecastPoint(Record):
    """The mean target and each model's mean prediction, over a period."""

    start: str
    end: str
    rows: int
    actual: Number
    predicted: dict[str, Number]


class ForecastErrors(Record):
    """Each model's mean error on some test rows, and that of the naive forecast."""

    rows: int
    errors: dict[str, Number]
    naive: Number


class StepErrors(ForecastErrors):
    """Mean errors on the rows from `first` to `last` steps ahead."""

    first: int
    last: int


class SeriesErrors(ForecastErrors):
    """Mean errors on one series."""

    name: str


class ModelForecast(Record):
    """A model compared with the naive forecast."""

    lead: int | None = None
    """The lag of the target that the model reads, which the naive forecast then uses too."""
    naive: Score
    comparison: Comparison
    series_won: int | None = None
    """How many series it beats the baseline in."""


class Forecast(Record):
    """Errors over time, by steps ahead and by series."""

    series_columns: list[str]
    series: int
    scored_series: int
    """How many tested series have a computable error."""
    new_series: int
    """How many series have no training row in at least one split."""
    step: str | None
    period: int
    reach: int
    """The horizon: the most steps by which a test row follows its training rows."""
    baseline: str | None
    """The baseline's name, if it is a naive forecast."""
    error: Literal["MASE", "MAE"]
    over_time: list[ForecastPoint]
    by_step: list[StepErrors]
    by_series: list[SeriesErrors]
    """Each model's worst series."""
    models: dict[str, ModelForecast]

    def lead_of(self, model: str) -> int | None:
        """The lag of the target that a model reads, if it reads one."""
        return self.models[model].lead if model in self.models else None


def naive_value(lead: int | None) -> str:
    """The value that the naive forecast repeats, in words."""
    return f"the value {count(lead, 'step')} before" if lead else "the last value in training"


def steps_ahead(lead: int) -> str:
    return "one step ahead" if lead == 1 else f"at most {count(lead, 'step')} ahead"
