"""`Report`: an evaluated study as Python sees it, with its tables, charts and models."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalreport.analysis.authored import locate
from evalreport.compiler.displays import for_caller
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.load import choose
from evalreport.compiler.progress import Progress
from evalreport.compiler.undisturbed import undisturbed
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, Problem
from evalreport.execution.pool import Pool
from evalreport.report import frames
from evalreport.results import Results, load_results
from evalreport.results.base import BASELINE
from evalreport.usercode.code import code_names

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd


@dataclass(frozen=True)
class Evaluations:
    """A study's datasets as this process evaluated them, with the options that it was given."""

    datasets: Sequence[Evaluation]
    jobs: int | None
    cache: Path | None
    quiet: bool = True


class Report:
    """An evaluated study. It prints as its decision and leaderboard, and `results` has the rest."""

    def __init__(self, results: Results, evaluated: Evaluations | None = None) -> None:
        self.results, self._evaluated = results, evaluated

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Report":
        """The report in a `results.json`, or in a study's folder of a site. It has no rows."""
        return cls(load_results(path))

    def __repr__(self) -> str:
        from evalreport.report.short_view import as_text

        return as_text(self.results)

    def _repr_html_(self) -> str:
        from evalreport.report.short_view import as_html

        return as_html(self.results)

    def __reduce__(self) -> tuple[type["Report"], tuple[Results]]:
        """A pickled or copied report has the results alone, as a loaded one has."""
        return Report, (self.results,)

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

    def fit(
        self,
        model: str,
        *,
        dataset: str | None = None,
        all_rows: bool = False,
        output: str | PathLike[str] | None = None,
    ) -> Any:
        """A model's pipeline, tuned and fitted on all rows but a final test set.

        `all_rows` adds those too. It is also saved to any `output`, as by `evalreport fit`.
        """
        from evalreport.compiler.shipping import choose_trained, fit_for_use

        evaluated = self._rows("cannot fit")
        titled = {
            m.title: name for d in self.results.datasets.values() for name, m in d.models.items()
        }
        model = model if model in titled.values() else titled.get(model, model)
        chosen = choose(evaluated.datasets, "", dataset, model, flag="")
        evaluation, progress = choose_trained(chosen, model, ""), for_caller(quiet=evaluated.quiet)
        with undisturbed(pool := Pool(evaluated.jobs), progress):
            code, cache = evaluation.prepared().code, Cache(evaluated.cache)
            _refuse_changed(evaluation, model)
            pipeline = fit_for_use(
                evaluation, model, pool, cache, progress, all_rows=all_rows, output=output
            )
            code.stay_imported()
        return pipeline

    def save(self, path: str | PathLike[str] = "site") -> Path:
        """Writes the site or, for a path that ends in `.html`, the one file. Returns the page."""
        from evalreport.compiler.saving import save

        evaluated, results = self._evaluated or Evaluations((), None, None), self.results
        if evaluated.datasets and evaluated.datasets[0].study.has_file:
            location = locate(evaluated.datasets[0].study.path, Path(path)).fingerprint
            made = results.provenance.model_copy(update={"location": location})
            results = results.model_copy(update={"provenance": made})
        pool, progress = Pool(evaluated.jobs), Progress()
        with undisturbed(pool, progress):
            reads = files_read(evaluated.datasets)
            return save(results, Path(path), reads, pool, Cache(evaluated.cache), progress)

    def _rows(self, lack: str) -> Evaluations:
        if self._evaluated is None:
            message = (
                f"A report that was loaded from a file {lack}, since a site holds no rows. Use "
                "evalreport.evaluate on its study."
            )
            raise InputError([Problem("", "", message)])
        return self._evaluated


def _refuse_changed(evaluation: Evaluation, name: str) -> None:
    """Raises `InputError` if the caller's code would now fit another model than it did."""
    experiment, changed = evaluation.experiment, evaluation.changed()
    for model in experiment.only([name]).unblended.models.values():
        objects = experiment.code.objects_of(
            [*model.learner.code_names, *code_names(model.candidates)]
        )
        changed += [
            f"a variable or function that {o.label} uses" for o in objects if o.has_changed()
        ]
    if changed:
        message = (
            f"{changed[0]} has changed since it was evaluated, so its scores may not be this "
            "fit's. Evaluate it again."
        )
        raise InputError([Problem("", f"models.{name}", message)])


def _frame(table: frames.Tidy) -> Any:
    import pandas as pd

    kinds = {name: kind for name, kind in table.columns.items() if kind in ("float", "bool")}
    return pd.DataFrame(table.rows, columns=[*table.columns]).astype(kinds)
