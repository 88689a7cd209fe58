"""A regression in time as a forecast: against the naive one, over time, by lead and by series."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Comparison, MetricInfo, Score
from evalreport.results.wording import count

# By step and season: the value that a seasonal forecast repeats, within one season of training.
_SAME_TIME = {
    ("hour", "day"): "the same hour yesterday",
    ("hour", "week"): "the same hour last week",
    ("day", "week"): "the same day last week",
    ("month", "year"): "the same month last year",
    ("quarter", "year"): "the same quarter last year",
}


class ForecastPoint(Record):
    """The mean target and each model's mean prediction, over a period."""

    start: str
    end: str
    rows: int
    actual: Number
    predicted: dict[str, Number]
    bands: dict[str, tuple[Number, Number]] = {}
    """By model: the means of its lowest and its highest quantile."""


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


class Growth(Record):
    """Mean errors at the near and the far end of the horizon."""

    near: StepErrors
    far: StepErrors
    splits: int
    """How many splits test both ends."""
    rises: dict[str, int]
    """By model: in how many of those splits its error is larger at the far end."""


class ModelForecast(Record):
    """A model compared with the naive forecast."""

    lead: int | None = None
    """The lag of the target that the model reads, which the naive forecast then uses too."""
    naive: Score
    comparison: Comparison | None = None
    """Missing for a backtest with no history."""
    lags: list[int] = []
    fell_back: int = 0
    """The test rows in which the naive forecast stood in for it."""
    series_won: int | None = None
    """How many series it beats the baseline in."""


class AcrossSeries(Record):
    """The models compared with series as the units, for the tested times and not for later ones."""

    units: int
    column: str | None = None
    """The one of several series columns whose values are the units. Otherwise the series are."""
    comparisons: list[Comparison]


class Forecast(Record):
    """Errors over time, by steps ahead and by series."""

    series_columns: list[str]
    series: int
    scored_series: int
    """How many tested series have a computable error."""
    new_series: int
    """How many series have no training row in at least one split."""
    step: str | None
    step_unit: str | None = None
    """The calendar's unit, such as `day`, if every step lasts exactly one."""
    period: int
    season: str | None = None
    """How long a `period` lasts, such as `week` or `52 weeks`, if that never varies."""
    reach: int
    """The horizon: the most steps by which a test row follows its training rows."""
    baseline: str | None
    """The baseline's name, if it is a naive forecast."""
    error: Literal["MASE", "MAE"]
    over_time: list[ForecastPoint]
    by_step: list[StepErrors]
    growth: Growth | None = None
    by_series: list[SeriesErrors]
    """Each model's worst series."""
    models: dict[str, ModelForecast]
    cutoffs: int | None = None
    """In a backtest: how many cutoffs are scored."""
    across_series: AcrossSeries | None = None

    @property
    def has_naive(self) -> bool:
        """Whether the models could be compared with a naive forecast, which needs a history."""
        return any(model.comparison for model in self.models.values())

    def lead_of(self, model: str) -> int | None:
        """The lag of the target that a model reads, if it reads one."""
        return self.models[model].lead if model in self.models else None

    def steps(self, steps: int) -> str:
        """A number of steps in words: "28 days", or "28 steps" if they are no calendar's unit."""
        return count(steps, self.step_unit or "step")

    def last_value(self, lead: int | None = None) -> str:
        """The value that the naive forecast repeats, or that it repeats at a model's `lead`."""
        return f"the value {self.steps(lead)} before" if lead else "the last known value"

    def last_season(self) -> str:
        """The values that the seasonal naive forecast repeats.

        Further than a season ahead, "last week" is not yet known, so an earlier one is repeated.
        """
        same_time = _SAME_TIME.get((self.step_unit or "", self.season or ""))
        if same_time and self.reach <= self.period:
            return same_time
        return f"the last known {self.season or self.steps(self.period)}"


def is_ahead_unproven(pair: Comparison, metric: MetricInfo) -> bool:
    """Whether a model has the better score, by a gap that its test cannot tell from chance."""
    is_open = pair.verdict == "inconclusive" and pair.tested
    return is_open and (pair.difference or 0) * metric.sign > 0


def why_unproven(own: Score, theirs: Score, metric: MetricInfo) -> str:
    """What follows "scores better than a naive forecast" where that is not proven.

    Such a forecast repeats one value for a whole split, so its score swings with that value's luck,
    and a model can lead by far in every split and still fail the test.
    """
    leads = [
        a is not None and b is not None and metric.oriented(a) > metric.oriented(b)
        for a, b in zip(own.splits, theirs.splits, strict=False)
    ]
    where = " in every split" if len(leads) > 1 and all(leads) else " on average"
    return f"{where}, but the gap varies too much to rule out chance"


def steps_ahead(lead: int, unit: str | None = None) -> str:
    """How far ahead a model forecasts if it is told the target of `lead` steps before."""
    unit = unit or "step"
    return f"one {unit} ahead" if lead == 1 else f"at most {count(lead, unit)} ahead"
