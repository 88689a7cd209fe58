"""`evalreport fit`: loads a study, fits one of its models for use, and saves it."""

from pathlib import Path
from typing import Any

from evalreport.compiler.load import Folder, load_one
from evalreport.compiler.progress import Progress, PythonWarnings
from evalreport.compiler.shipping import choose_trained, fit_for_use
from evalreport.core.cache import DEFAULT_FOLDER, Cache
from evalreport.execution.pool import Pool


def fit(
    study: Folder,
    model: str,
    *,
    dataset: str | None = None,
    all_rows: bool = False,
    output: Folder | None = None,
    jobs: int | None = None,
    cache: Folder | None = DEFAULT_FOLDER,
    progress: Progress | None = None,
) -> Any:
    """Tune and fit a model on all rows but the final test set, which `all_rows` adds.

    Returns a scikit-learn pipeline that takes a DataFrame, and also writes it to any `output`.
    Raises `InputError` before any fit if anything is wrong, and `FitFailed` if a fit fails.
    """
    evaluations = load_one(study, dataset, model, files=False)
    evaluation = choose_trained(evaluations, model, str(study), "--")
    progress = progress or PythonWarnings()
    fit_cache = Cache(None if cache is None else Path(cache))
    pipeline = fit_for_use(
        evaluation, model, Pool(jobs), fit_cache, progress, all_rows=all_rows, output=output
    )
    if output is None:
        evaluation.experiment.code.stay_imported()
    return pipeline
