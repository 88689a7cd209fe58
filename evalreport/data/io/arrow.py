"""Reads Arrow's files: Feather, and Parquet, alone or in a folder as Spark and Dask write it."""

from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow.parquet as pq

from evalreport.core.errors import Refused
from evalreport.data.io.nested import flattened
from evalreport.data.io.table import RawTable, from_frame
from evalreport.study.schema.datasets import ReadSpec


def read_parquet(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    return from_frame(flattened(pd.read_parquet(file)))


def read_parquet_folder(folder: Path) -> RawTable:
    # Arrow takes its columns from the first part, and would drop any others without a word.
    first, *others = pq.ParquetDataset(folder).fragments
    for part in others:
        odd = set(first.physical_schema.names) ^ set(part.physical_schema.names)
        if odd := {name for name in odd if not name.startswith("__index_level_")}:
            names = " and ".join(str(Path(p.path).relative_to(folder)) for p in (first, part))
            raise Refused(f'only one of {names} has the column "{min(odd)}".')
    return from_frame(flattened(pd.read_parquet(folder)))


def read_feather(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    return from_frame(flattened(pd.read_feather(file)))
