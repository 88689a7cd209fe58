"""The `calendar` encoder: dates to a trend, and to a month, weekday and hour where they vary."""

from typing import Any

import pandas as pd

ISO = "ISO8601"


class Calendar:
    """It reads ISO dates, and those in the format `form`. `pipeline` is all that a fit leaves."""

    def __init__(self, form: str) -> None:
        self.form = form

    def fit(self, x: pd.Series, y: object = None) -> "Calendar":
        from evalreport.learners.calendar_steps import fitted_calendar

        self.pipeline = fitted_calendar(x, self.form)
        return self

    def transform(self, x: pd.Series) -> Any:
        codes, distinct = pd.factorize(x)
        return self.pipeline.transform(pd.Series(distinct))[codes]
