"""Reads a Stata file, with its value labels as categories."""

from typing import IO

import pandas as pd

from evalreport.data.io.table import RawTable, from_frame
from evalreport.study.schema.datasets import ReadSpec


def read_stata(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    frame = pd.read_stata(file, order_categoricals=False)
    for name, cells in frame.select_dtypes("category").items():
        # An age whose 99 alone is labelled "refused" is no category.
        if not all(isinstance(label, str) for label in cells.cat.categories):
            frame[name] = cells.astype(object)
    return from_frame(frame)
