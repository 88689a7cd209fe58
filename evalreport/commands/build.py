"""`evalreport build`: the stages, in order."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from evalreport.analysis.authored import assemble
from evalreport.analysis.datasets import analyse
from evalreport.commands.prepare import Prepared, prepare
from evalreport.commands.progress import Progress
from evalreport.engine.executor import Executor
from evalreport.engine.predictions import predict
from evalreport.engine.runner import Runner
from evalreport.report.drawing import Drawer
from evalreport.report.pages import check_templates, render_study
from evalreport.report.site import check_site, planned_paths, write_site
from evalreport.results import Results
from evalreport.study.study import Study

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def build(
    paths: Paths,
    output: str | PathLike[str] = "site",
    *,
    prune: bool = False,
    templates: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> list[Results]:
    """Evaluate study files or folders, write their site, and return each study's results.

    Raises `InputError` before any fit if anything is wrong. A model that fails raises nothing: its
    status in the results is "failed".
    """
    root, overrides = Path(output), None if templates is None else Path(templates)
    check_templates(overrides)
    prepared = prepare(as_paths(paths))
    check_site(root, [path for each in prepared for path in _paths(each.study)])
    with Executor.local(1) as executor:
        studies = [evaluate(each, executor, progress or Progress()) for each in prepared]
    draw = Drawer()
    built = [(results, render_study(results, draw, overrides)) for results in studies]
    write_site(root, built, overrides, prune=prune)
    return studies


def _paths(study: Study) -> list[str]:
    return planned_paths(study.name, {name: study.models(name) for name in study.spec.datasets})


def evaluate(prepared: Prepared, executor: Executor, progress: Progress) -> Results:
    measured = {}
    for name, ready in prepared.datasets.items():
        progress.start(f"{prepared.study.name}/{name}", ready.fits)
        try:
            predictions = predict(ready.experiment, Runner(executor, progress.advance))
            measured[name] = analyse(ready.experiment, ready.families, predictions)
        finally:
            progress.finish()
    return assemble(prepared.study, measured)
