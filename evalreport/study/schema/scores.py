"""The table for a model whose items were graded elsewhere."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evalreport.study.schema.datasets import Crossed, ReadSpec
from evalreport.study.schema.tables import FileKey, TomlTable, Where, dotted

ScoresFormat = Literal["table", "lm-eval", "inspect", "promptfoo", "deepeval", "mlflow"]
Fill = float | Literal["drop"]
DROP: Fill = "drop"
# The column that a model's price adds to its records.
TOKEN_COST = "token_cost"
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


class PriceSpec(TomlTable):
    """What a million tokens cost, in any one currency."""

    input: float = Field(ge=0)
    """The price of input tokens."""
    output: float = Field(ge=0)
    """The price of output tokens, reasoning among them."""
    cached_input: float | None = Field(default=None, ge=0)
    """The price of input tokens read from the provider's cache. Default: `input`."""
    cache_write: float | None = Field(default=None, ge=0)
    """The price of input tokens written to that cache. Default: `input`."""
    usage: str | None = None
    """What the names of the columns of token counts begin with, if there are several sets."""


class ScoresSpec(TomlTable):
    """A model's graded items, in a table or in the logs of the tool that graded them."""

    path: Annotated[str | None, FileKey(placeholders=True)] = None
    """A file, glob or folder of logs. `{dataset}` and `{model}` stand for their names. Default:
    the dataset's table."""
    format: ScoresFormat | None = None
    """`table`, `lm-eval`, `inspect`, `promptfoo`, `deepeval` or `mlflow`. Default: as the content
    shows. A file that is also a plain table is read as one if the study names an `id`."""
    records: str | None = None
    """Where the records lie in a JSON document, as a dotted path such as `results.results`. `*`
    stands for every key, and `""` for the whole document. Default: its only records."""
    where: Where = Field(default={})
    """Read only records with these values."""
    column: _Columns | None = None
    """The score column to read in place of the metric's, or a table of such replacements."""
    gold: _Columns | None = None
    """The column of gold labels to read in place of the metric's, or a table of such
    replacements."""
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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path is None:
            self.none_of("records", reason="needs path, which names the JSON document.")
        if self.format not in (None, "table"):
            self.none_of("records", reason=f'cannot be used with format = "{self.format}".')
        return self

    def path_for(self, dataset: str, model: str) -> str | None:
        return self.path and FileKey.filled(self.path, dataset, model)
