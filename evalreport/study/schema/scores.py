"""The table for a model whose items were graded elsewhere."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from evalreport.study.schema.datasets import ReadSpec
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
    """A score for each item, in a table or in the log of the tool that graded it."""

    path: Annotated[str | None, FileKey(placeholders=True)] = None
    """A file, glob or folder of logs, with any {dataset} and {model}. Default: the dataset's."""
    format: ScoresFormat | None = None
    """Default: the one that the file's content shows."""
    where: Where = Field(default={})
    """Read only the records that have these values. A dotted path reaches into JSON."""
    column: _Columns | None = None
    """This model's column in place of the metric's, or a table of them by the metric's column."""
    id: str | None = None
    """The column that names each item, in place of the dataset's id."""
    sample: str | None = None
    """The column that tells several samples of one item apart, in place of the dataset's."""
    run: str | None = None
    """The column that names independent training runs, in place of the dataset's."""
    missing: _Fills | None = None
    """What a record without a score counts as: a number, or "drop". Default: it is asked."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """What the file does not say about itself."""

    def path_for(self, dataset: str, model: str) -> str | None:
        return self.path and FileKey.filled(self.path, dataset, model)
