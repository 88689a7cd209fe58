"""The table for a model whose items were graded elsewhere."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.tables import Scalar, Table

ScoresFormat = Literal["table", "lm-eval", "inspect"]
Fill = float | Literal["drop"]


def _dotted(given: Any) -> Any:
    """TOML reads the key doc.level as a table in a table. Here it is one column's name."""
    if not isinstance(given, dict):
        return given
    flat: dict[str, Any] = {}
    for key, value in given.items():
        inner = _dotted(value) if isinstance(value, dict) and value else None
        flat |= {f"{key}.{k}": v for k, v in inner.items()} if inner else {key: value}
    return flat


def _columns(given: Any) -> Any:
    names = list(_dotted(given).values()) if isinstance(given, dict) else [given]
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError('must name a column, or be a table such as { passed = "small_passed" }.')
    return _dotted(given)


def _fills(given: Any) -> Any:
    for fill in _dotted(given).values() if isinstance(given, dict) else [given]:
        if fill != "drop" and not (type(fill) in (int, float) and math.isfinite(fill)):
            raise ValueError('must be a number, "drop", or a table of these by column.')
    return _dotted(given)


_Columns = Annotated[
    str | dict[str, str], PlainValidator(_columns, json_schema_input_type=str | dict[str, str])
]
_Fills = Annotated[
    Fill | dict[str, Fill], PlainValidator(_fills, json_schema_input_type=Fill | dict[str, Fill])
]


class ScoresSpec(Table):
    """A score for each item, in a table or in the log of the tool that graded it."""

    path: str
    """A file, a glob or a folder of logs. {dataset} and {model} stand for the names."""
    format: ScoresFormat | None = None
    """Default: the one that the file's content shows."""
    where: Annotated[dict[str, Scalar], BeforeValidator(_dotted)] = Field(default={})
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
    """What a record without a score counts as: a number, or "drop". Default: it is refused."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """What the file does not say about itself."""

    def path_for(self, dataset: str, model: str) -> str:
        names = {"{dataset}": dataset, "{model}": model}
        return re.sub(r"\{(dataset|model)\}", lambda found: names[found[0]], self.path)
