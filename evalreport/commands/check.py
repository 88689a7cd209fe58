"""`evalreport check`: all of a build that comes before the first fit."""

from dataclasses import dataclass

from evalreport.commands.build import Paths, as_paths
from evalreport.commands.prepare import prepare


@dataclass(frozen=True)
class Checked:
    """One dataset of a study."""

    label: str
    task: str
    rows: int
    features: int
    positive: str | None
    split: str
    models: int
    fits: int


def check(paths: Paths) -> list[Checked]:
    checked = []
    for prepared in prepare(as_paths(paths)):
        for name, ready in prepared.datasets.items():
            dataset, target = ready.experiment.dataset, ready.experiment.dataset.target
            checked.append(
                Checked(
                    label=f"{prepared.study.name}/{name}",
                    task=target.task,
                    rows=len(dataset.y),
                    features=len(dataset.features),
                    positive=None if target.positive is None else target.labels[target.positive],
                    split=ready.experiment.splits.description,
                    models=len(ready.experiment.models),
                    fits=ready.fits,
                )
            )
    return checked
