"""Reads a Stata file, with its value labels as categories."""

from dataclasses import replace
from typing import IO

import pandas as pd

from evalreport.data.io.table import RawTable, from_frame
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import fold


def read_stata(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    frame = pd.read_stata(file, order_categoricals=False)
    labels_of_one = _label_of_one(file, frame, target)
    for name, cells in frame.select_dtypes("category").items():
        # An age whose 99 alone is labelled "refused" is no category.
        if not all(isinstance(label, str) for label in cells.cat.categories):
            frame[name] = cells.astype(object)
    return replace(from_frame(frame), labels_of_one=labels_of_one)


def _label_of_one(file: IO[bytes], labelled: pd.DataFrame, target: str) -> dict[str, str]:
    names = [name for name in labelled.select_dtypes("category") if fold(name) == fold(target)]
    if not names:
        return {}
    file.seek(0)
    codes = pd.read_stata(file, columns=names, convert_categoricals=False)
    return {n: str(label) for n in names for label in labelled[n][codes[n] == 1].head(1)}
