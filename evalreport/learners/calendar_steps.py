"""The `calendar` encoder, put together from scikit-learn's and pandas' own parts.

A fitted model that holds it therefore loads where evalreport is not installed.
"""

from operator import attrgetter

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

from evalreport.errors import Refused
from evalreport.learners.calendar import ISO
from evalreport.learners.frames import calling
from evalreport.metrics.prediction import Array

# The hour that matters is the one on the local clock, so an offset is dropped.
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d:?\d\d)$"
# A column of floats spells 20240131 with a point.
_POINT = r"^(\d+)\.0$"
# What a missing date is as a number.
_NO_DATE = float(np.iinfo(np.int64).min)


def fitted_calendar(x: pd.Series, form: str) -> Pipeline:
    reader = _reader(form)
    moments = reader.fit_transform(pd.Series(x.unique()))
    if not len(known := moments.dropna()):
        raise Refused(f'no training row has a date in "{x.name}".')
    fields = ["month", "day_of_week", "hour"]
    # The first of each month falls on any weekday, which then means nothing.
    if not known.dt.to_period("M").duplicated().any():
        fields.remove("day_of_week")
    seen = {field: np.unique(getattr(known.dt, field)) for field in fields}
    cycles = (_one_hot(field, values) for field, values in seen.items() if len(values) > 1)
    return make_pipeline(reader, make_union(_trend(), *cycles).fit(moments))


def _parser(form: str, errors: str) -> FunctionTransformer:
    return FunctionTransformer(pd.to_datetime, kw_args={"format": form, "errors": errors})


def _get(attribute: str) -> FunctionTransformer:
    return FunctionTransformer(attrgetter(attribute))


def _reader(form: str) -> Pipeline:
    """Cells to moments. One that is neither empty nor a date raises."""
    steps = [calling("astype", "object")]
    for pattern in (_OFFSET, _POINT):
        # skops loses a call's keywords, so n, case, flags and regex go by position.
        steps += [_get("str"), calling("replace", pattern, r"\1", -1, None, 0, True)]
    if form != ISO:
        own = _parser(form.removesuffix("%z").rstrip(), "coerce")
        fits = make_pipeline(own, calling("notna"))
        respelt = make_pipeline(own, _get("dt"), calling("strftime", "%Y-%m-%d %H:%M:%S"))
        steps.append(calling("mask", fits.transform, respelt.transform))
    return make_pipeline(*steps, _parser(ISO, "raise"))


def _trend() -> Pipeline:
    """From 0 at the first training date to 1 at the last, and on from there."""
    return make_pipeline(
        calling("to_numpy", "datetime64[s]"),
        calling("astype", "float64"),
        calling("reshape", -1, 1),
        SimpleImputer(missing_values=_NO_DATE, strategy="median"),
        MinMaxScaler(),
    )


def _one_hot(field: str, values: Array) -> Pipeline:
    encoder = OneHotEncoder(
        categories=[values.astype(float).tolist()], handle_unknown="ignore", sparse_output=False
    )
    return make_pipeline(
        _get(f"dt.{field}"),
        calling("fillna", -1),
        calling("to_numpy", "float64"),
        calling("reshape", -1, 1),
        encoder,
    )
