"""`evaluate`: runs a study, from a file or a dict, and gives its `Report`."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from evalreport.compiler import build
from evalreport.compiler.cache import trim
from evalreport.compiler.displays import for_caller
from evalreport.compiler.load import Folder, load
from evalreport.compiler.report import Evaluated, Report
from evalreport.compiler.undisturbed import undisturbed
from evalreport.core.cache import DEFAULT_FOLDER, DEFAULT_MEGABYTES, Cache
from evalreport.core.errors import InputError, Problem, Refused
from evalreport.execution.pool import Pool
from evalreport.report.summary import failures, voids
from evalreport.usercode.code import Composed
from evalreport.usercode.composing import compose


def evaluate(
    study: Folder | Mapping[str, Any],
    *,
    name: str | None = None,
    jobs: int | None = None,
    cache: Folder | None = DEFAULT_FOLDER,
    quiet: bool = False,
) -> Report:
    """Evaluate a study file, or a dict with the same tables. It writes nothing but the cache.

    In a dict, a dataset's `table` may be a pandas or Polars frame, and an estimator or function may
    be the object itself. `name` is then the study's name in a site. Raises `InputError` before any
    fit if anything is wrong. A model that fails raises nothing, and gives a warning.
    """
    given, progress = _given(study, name), for_caller(quiet=quiet)
    project_cache, pool = Cache(None if cache is None else Path(cache)), Pool(jobs)
    with undisturbed(pool, progress):
        (datasets,) = load(given, project_cache, progress)
        for dataset in datasets:
            dataset.keeps_predictions = True
        results = build.evaluate(datasets, pool, project_cache, progress, Path("site"))
        # Now, since the study's files may have changed by the time that the report is asked.
        for dataset in datasets:
            dataset.predictions(pool, project_cache, progress)
        progress.warnings += [*failures(results), *voids(results), *project_cache.warnings()]
        for line in trim(project_cache, DEFAULT_MEGABYTES):
            progress.remark(line)
    return Report(results, Evaluated(datasets, jobs, project_cache.folder, quiet))


def _given(study: object, name: str | None) -> Path | Composed:
    if isinstance(study, Mapping):
        try:
            return compose(study, name or "study")
        except Refused as refusal:
            raise InputError([refusal.problem("")]) from None
    if not isinstance(study, str | PathLike):
        message = (
            f"evaluate takes a study file or a dict, not a {type(study).__name__}. For estimators "
            'and a frame, call compare({"NAME": estimator}, frame, target="COLUMN").'
        )
        raise InputError([Problem("", "", message)])
    if Path(study).is_dir():
        raise InputError([Problem(str(study), "", "is a folder. Name one study file.")])
    if name is not None:
        raise InputError([Problem("", "name", "is for a dict. A file's stem names its study.")])
    return Path(study)
