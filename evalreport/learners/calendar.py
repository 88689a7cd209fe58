"""The `calendar` encoder: dates to a trend, and to a month, weekday and hour where they vary."""

from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.parsing.dates import ISO
from evalreport.learners.plain_steps import applying, calling, chained, getting, one_hot

# NaT, cast to a float.
_NO_DATE = float(np.iinfo(np.int64).min)


class Calendar:
    """An encoder of dates in ISO text. Its fitted `pipeline` works without evalreport."""

    def fit(self, x: pd.Series, y: object = None) -> "Calendar":
        from sklearn.pipeline import make_union

        reader = applying(pd.to_datetime, format=ISO)
        moments = reader.fit_transform(pd.Series(x.unique()))
        if not len(known := moments.dropna()):
            raise Refused(f'no training row has a date in "{x.name}".')
        units = ["month", "day_of_week", "hour"]
        # The first of each month falls on any weekday, which then means nothing.
        if not known.dt.to_period("M").duplicated().any():
            units.remove("day_of_week")
        seen = {unit: np.unique(getattr(known.dt, unit)).tolist() for unit in units}
        cycles = (
            chained(getting(f"dt.{unit}"), *one_hot(values))
            for unit, values in seen.items()
            if len(values) > 1
        )
        self.pipeline = chained(reader, make_union(_trend(), *cycles).fit(moments))
        return self

    def transform(self, x: pd.Series) -> Any:
        codes, distinct = pd.factorize(x)
        return self.pipeline.transform(pd.Series(distinct))[codes]


def _trend() -> Any:
    """The steps for a trend that is 0 at the first training date and 1 at the last."""
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import MinMaxScaler

    return chained(
        calling("to_numpy", "datetime64[s]"),
        calling("astype", "float64"),
        calling("reshape", -1, 1),
        SimpleImputer(missing_values=_NO_DATE, strategy="median"),
        MinMaxScaler(),
    )
