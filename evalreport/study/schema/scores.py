"""The table for a model whose items were graded elsewhere."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from evalreport.study.schema.datasets import Crossed, ReadSpec
from evalreport.study.schema.tables import FileKey, TomlTable, Where, dotted

ScoresFormat = Literal["table", "lm-eval", "inspect"]
Fill = float | Literal["drop"]
DROP: Fill = "drop"
Average = Literal["items", "tasks", "parts"]
REDUCER = r"mean|median|mode|max|(at_least|pass_at|pass_k)_[1-9][0-9]{0,8}"


def _columns(given: Any) -> Any:
    names = list(dotted(given).values()) if isinstance(given, dict) else [given]
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError('must name a column, or be a table such as { passed = "small_passed" }.')
    return dotted(given)


def _fills(given: Any) -> Any:
    for fill in dotted(given).values() if isinstance(given, dict) else [given]:
        if fill != "drop" and not (type(fill) in (int, float) and math.isfinite(fill)):
            raise ValueError('must be a number, "drop", or a table of these by column.')
    return dotted(given)


def _marks(given: Any) -> Any:
    try:
        return _fills(given if isinstance(given, dict) else None)
    except ValueError:
        raise ValueError(
            'must give each cell a number or "drop", as in { A = 4, "-1" = "drop" }.'
        ) from None


def _reducer(given: str) -> str:
    if not re.fullmatch(REDUCER, given):
        raise ValueError(
            "must be mean, median, mode, max, or one that counts passes: at_least_K, pass_at_K or "
            "pass_k_K, with a number for K."
        )
    return given


CellMarks = Annotated[dict[str, int | Fill], BeforeValidator(_marks)]
Reducer = Annotated[str, AfterValidator(_reducer)]
_Columns = Annotated[str | dict[str, str], BeforeValidator(_columns)]
_Fills = Annotated[Fill | dict[str, Fill], BeforeValidator(_fills)]


class ScoresSpec(TomlTable):
    """A model's graded items, in a table or in the logs of the tool that graded them."""

    path: Annotated[str | None, FileKey(placeholders=True)] = None
    """A file, glob or folder of logs. `{dataset}` and `{model}` stand for their names. Default:
    the dataset's table."""
    format: ScoresFormat | None = None
    """`table`, `lm-eval` or `inspect`. Default: as the content shows."""
    where: Where = Field(default={})
    """Read only records with these values."""
    column: _Columns | None = None
    """The score column to read in place of the metric's, or a table of such replacements."""
    id: Crossed | None = None
    """Replaces the dataset's `id` or `fold` for this file."""
    sample: str | None = None
    """Replaces the dataset's `sample`."""
    run: str | None = None
    """Replaces the dataset's `run`."""
    missing: _Fills | None = None
    """What a record with no grade counts as: a number, `"drop"`, or a table of these by column.
    Default: an error."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """How to read the file."""

    def path_for(self, dataset: str, model: str) -> str | None:
        return self.path and FileKey.filled(self.path, dataset, model)
