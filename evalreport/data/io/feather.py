"""Reads a Feather file, which is Arrow's own format."""

from typing import IO

import pandas as pd

from evalreport.data.io.nested import flattened
from evalreport.data.io.table import RawTable, from_frame
from evalreport.study.schema.datasets import ReadSpec


def read_feather(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    return from_frame(flattened(pd.read_feather(file)))
