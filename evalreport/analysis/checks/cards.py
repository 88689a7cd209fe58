"""Checks on what the study's authors wrote. They need no data and no fit."""

from evalreport.analysis.checks.check import Checks, Found, note
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import SECTIONS
from evalreport.results.wording import joined, quoted

card_check = Checks[DatasetResult]()


@card_check("card-incomplete")
def card_incomplete(dataset: DatasetResult) -> Found:
    by_lack: dict[str, list[str]] = {}
    for name, model in sorted(dataset.models.items()):
        lacking = [key for key in SECTIONS if not getattr(model.card, key)]
        if lacking and name != BASELINE:
            by_lack.setdefault(", ".join(lacking), []).append(name)
    return [
        note(
            f"Not written for {joined([*map(quoted, names)], 'models')}: {lacking}. Add them to "
            "[card], or to a model's own.",
            names,
        )
        for lacking, names in by_lack.items()
    ]
