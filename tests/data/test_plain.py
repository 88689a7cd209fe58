"""Columns that are read in bulk come out as they do one by one."""

from unittest import mock

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable
from evalreport.data.parsing import plain
from evalreport.data.parsing.cells import Cells
from evalreport.data.text import TEXT
from evalreport.study.schema.datasets import ReadSpec

NUMBERS = ["0", "-0", "12", "+5", "-9", "-9.0", ".5", "5.", "0.123", "1e5", "1.234e-5", "9" * 20]
GROUPED = ["1.234", "-12.345", "7", ""]
MISSING = ["", "NA", "NaN", "?", "-", ".", "–", None]
ODD = ["007", "1,5", "1,234", "1e999", "inf", " 1", "5%", "cat", "1_0", "٣"]
REAL = [1, -9, 1.234, -0.0, 2**70, 10**400, float("inf"), float("nan"), None, "", True, "1,5"]


def column_of(cells, dtype):
    lists = st.lists(st.sampled_from(cells), min_size=4, max_size=4)
    return lists.map(lambda chosen: pd.Series(chosen, dtype=dtype))


COLUMNS = st.one_of(
    *(column_of(c, TEXT) for c in (NUMBERS, GROUPED, NUMBERS + MISSING, NUMBERS + GROUPED + ODD)),
    column_of(["1,5", "2"], TEXT),
    column_of(REAL, object),
)
READS = [{}, {"decimal": ","}, {"thousands": ","}, {"missing": [-9, "1.234", "007", "cat"]}]


def typed(table, read):
    cells, columns = Cells(table, ReadSpec(**read)), []
    for name in table.names:
        try:
            columns.append(cells.column(name).hash)
        except Refused as refusal:
            columns.append(str(refusal))
    return columns, cells.decimals


@settings(max_examples=100)
@given(st.lists(COLUMNS, min_size=1, max_size=3), st.sampled_from(",;"), st.sampled_from(READS))
def test_the_bulk_route_changes_no_value_refusal_or_decimal_mark(columns, separator, read):
    table = RawTable(pd.concat(columns, axis=1).add_prefix("c"), separator=separator)
    with mock.patch.object(Cells, "_plain", {}):
        expected = typed(table, read)
    with mock.patch.object(plain, "_BATCH_CELLS", 8):
        assert typed(table, read) == expected


def test_a_wide_table_of_numbers_is_read_exactly_and_never_column_by_column(project):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 200))).add_prefix("x")
    frame = frame.mask(frame > 2).assign(thousandths=np.arange(1001, 1061, 2) / 1000)
    project.write("d.csv", frame.assign(y=["a", "b"] * 15).to_csv(index=False, na_rep="NA"))
    study = 'datasets.d = { path = "d.csv", target = "y" }\nmodels.m.estimator = "GaussianNB"'
    with mock.patch.object(Cells, "_parse", side_effect=AssertionError):
        columns = project.experiment(study).dataset.columns
    np.testing.assert_array_equal(np.column_stack([c.values for c in columns.values()]), frame)
