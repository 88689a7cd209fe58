"""The runs of a model that was trained several times."""

from evalreport.results.base import Record


class TrainingRuns(Record):
    """Each run's scores on one test set. The model's own are their means."""

    names: list[str]
    scores: dict[str, list[float]]
    """By metric, in the order of `names`."""
