"""What `init` finds in files of scores: one model's records on one dataset."""

from dataclasses import dataclass, field
from pathlib import Path

from evalreport.data.scores.source import ScoreSource
from evalreport.metrics.prediction import Array


@dataclass(frozen=True)
class ModelRecords:
    """`model` and `dataset` are titles, and None where only the file's name could tell."""

    file: Path
    source: ScoreSource
    rows: Array
    model: str | None
    dataset: str | None
    # The column that holds each metric's, in this file.
    columns: dict[str, str]
    # What picks out the model in the file, and what picks out the dataset.
    of_model: dict[str, str] = field(default_factory=dict)
    of_dataset: dict[str, str] = field(default_factory=dict)
    # The columns for the keys id, sample and run.
    keys: dict[str, str] = field(default_factory=dict)
    # What tells it from another run of the same model.
    date: str | None = None
    remarks: tuple[str, ...] = ()
