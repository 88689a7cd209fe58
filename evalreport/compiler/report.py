"""`Report`: an evaluated study as Python sees it, with its tables, charts and models."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, Problem
from evalreport.execution.pool import Pool
from evalreport.report import frames
from evalreport.results import Results, load_results
from evalreport.results.base import BASELINE

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


@dataclass(frozen=True)
class Evaluated:
    """A study's datasets as this process evaluated them, with the `jobs` and `cache` it used."""

    datasets: Sequence[Evaluation]
    jobs: int | None
    cache: Path | None


class Report:
    """An evaluated study. It prints as its decision and leaderboard, and `results` has the rest."""

    def __init__(self, results: Results, evaluated: Evaluated | None = None) -> None:
        self.results, self._evaluated = results, evaluated

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Report":
        """The report in a `results.json`, or in a study's folder of a site. It has no rows."""
        return cls(load_results(path))

    def scores(self) -> "pd.DataFrame":
        """Each score with its interval, unrounded: a row for each model, metric and `part`."""
        return _frame(frames.scores(self.results))

    def comparisons(self) -> "pd.DataFrame":
        """Each difference, `a` minus `b`, with its interval and the verdict on `a`."""
        return _frame(frames.comparisons(self.results))

    def findings(self) -> "pd.DataFrame":
        """Each warning and note."""
        return _frame(frames.findings(self.results))

    def predictions(self) -> "pd.DataFrame":
        """Each model's prediction for each test row of each split, but for the baseline's."""
        from evalreport.compiler.predictions import PredictionTable

        evaluated = self._rows("has no predictions")
        with Pool(evaluated.jobs) as pool:
            cache = Cache(evaluated.cache)
            fits = {
                (dataset.name, model): outer
                for dataset in evaluated.datasets
                for model, outer in dataset.predictions(pool, cache, Progress()).items()
                if model != BASELINE
            }
        return PredictionTable({d.name: d.experiment for d in evaluated.datasets}, fits).frame()

    def charts(self) -> list[str]:
        """The names that `chart` takes."""
        from evalreport.site.gallery import chart_names

        return chart_names(self.results)

    def chart(
        self, name: str, *, dataset: str | None = None, model: str | None = None
    ) -> "alt.TopLevelMixin":
        """A chart of the study's page or, with `model`, of that model's card, in Altair."""
        from evalreport.site.gallery import as_altair

        return as_altair(self.results, name, dataset, model)

    def _rows(self, lack: str) -> Evaluated:
        if self._evaluated is None:
            message = (
                f"A report that was loaded from a file {lack}, since a site holds no rows. Use "
                "evalreport.evaluate on its study."
            )
            raise InputError([Problem("", "", message)])
        return self._evaluated


def _frame(table: frames.Tidy) -> Any:
    import pandas as pd

    kinds = {name: kind for name, kind in table.columns.items() if kind in ("float", "bool")}
    return pd.DataFrame(table.rows, columns=[*table.columns]).astype(kinds)
