"""Gets a table from a function: a study's loader, or one of scikit-learn's."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, blaming, within
from evalreport.data.io.table import RawTable, from_frame
from evalreport.usercode.builder import Builder, check_parameter


def read_builtin(name: str, target: str | None) -> RawTable:
    """One of the datasets that ship with scikit-learn."""
    from sklearn import datasets

    return _table_of(getattr(datasets, f"load_{name}")(), target)


def run_loader(
    name: str, params: Mapping[str, Any], target: str | None, builder: Builder
) -> RawTable:
    """Calls a study's loader function in the study's folder, and gives its table."""
    loader = builder.code.find_function(name)
    for key in params:
        with within(f"params.{key}"):
            check_parameter(loader, key)
    with builder.code.on_path(), contextlib.chdir(builder.code.folder):
        arguments = builder.arguments(loader, params)
        with blaming(f"{name} raised"):
            return _table_of(loader(**arguments), target)


def _table_of(loaded: Any, target: str | None) -> RawTable:
    """The table of a DataFrame, an (X, y) pair or a scikit-learn Bunch."""
    if isinstance(loaded, pd.DataFrame):
        return from_frame(loaded)
    names = None
    if isinstance(loaded, Mapping) and {"data", "target"} <= loaded.keys():
        x, y, names = loaded["data"], loaded["target"], loaded.get("feature_names")
        y = _named_classes(y, loaded.get("target_names"))
    elif isinstance(loaded, tuple | list) and len(loaded) == 2:
        x, y = loaded
    else:
        kind = type(loaded).__name__
        raise Refused(f"the loader returned a {kind}, not a DataFrame, an (X, y) pair or a Bunch.")
    if not isinstance(x, pd.DataFrame):
        x = pd.DataFrame(x.toarray() if hasattr(x, "toarray") else x)
        x.columns = [f"x{index}" for index in range(x.shape[1])] if names is None else names
    values = np.asarray(y)
    if values.shape not in {(len(x),), (len(x), 1)}:
        raise Refused(f"the loader returned {len(x)} rows and a target of shape {values.shape}.")
    series_name = getattr(y, "name", None)
    name = (
        target if target is not None and target not in x.columns else str(series_name or "target")
    )
    if name in x.columns:
        raise Refused(f'the features have a column "{name}" too. Name the target with target.')
    table = from_frame(x.assign(**{name: values.ravel()}))
    return RawTable(table.frame, target=name.strip())


def _named_classes(y: Any, names: Any) -> Any:
    """A Bunch's class codes as class names. A single target name names the column, not a class."""
    codes = np.asarray(y)
    if names is None or len(names) < 2 or codes.ndim != 1 or codes.dtype.kind not in "iu":
        return y
    return np.asarray(names)[codes] if codes.min() >= 0 and codes.max() < len(names) else y
