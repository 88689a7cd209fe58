"""A regression in time as a forecast: against the naive one, over time, by lead and by series."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Comparison, Score
from evalreport.results.wording import count


class ForecastPoint(Record):
    """The test rows from `start` to `end`: their mean target, and each model's mean prediction."""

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
    """On the rows that lie from `first` to `last` steps after their training rows."""

    first: int
    last: int


class SeriesErrors(ForecastErrors):
    name: str


class ModelForecast(Record):
    """A model against the naive forecast, whose primary score is `naive`.

    If it reads the target of `lead` steps before, so does that forecast. `series_won` counts the
    series in which its error is less than the baseline's.
    """

    lead: int | None = None
    naive: Score
    comparison: Comparison
    series_won: int | None = None


class Forecast(Record):
    """`reach` is the most steps by which a test row follows its training rows.

    `by_step` and `by_series` give the `error`. The second has each model's worst series.
    """

    series_columns: list[str]
    series: int
    # The tested series that have an `error`: some may have no scale, or no weight.
    scored_series: int
    # The tested series that have no training row in some split.
    new_series: int
    step: str | None
    period: int
    reach: int
    # What the baseline is called, if it is a naive forecast.
    baseline: str | None
    error: Literal["MASE", "MAE"]
    over_time: list[ForecastPoint]
    by_step: list[StepErrors]
    by_series: list[SeriesErrors]
    models: dict[str, ModelForecast]

    def lead_of(self, model: str) -> int | None:
        return self.models[model].lead if model in self.models else None


def steps_ahead(lead: int) -> str:
    return "one step ahead" if lead == 1 else f"at most {count(lead, 'step')} ahead"
