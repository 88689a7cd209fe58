"""One model's graded records, as they reach the rest of the engine."""

from dataclasses import dataclass

from evalreport.data.io.table import RawTable
from evalreport.metrics.prediction import Array


@dataclass(frozen=True, eq=False)
class Records:
    """One entry for each graded answer. No two have the same id, sample and run."""

    # Text, in object arrays. 1, 1.0 and "1" are all "1".
    ids: Array
    samples: Array | None
    runs: Array | None
    # Finite numbers, by the column that was asked for.
    values: dict[str, Array]
    # What tells whether two models' records with one id are about the same item.
    hashes: Array | None
    file: str
    # Sentences for the card.
    notes: list[str]
    # The same records with all their columns.
    table: RawTable
    # How many had no score, and were dropped or given one.
    unscored: int = 0
