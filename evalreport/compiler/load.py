"""Everything before the first fit: reads studies and data, and gathers all that is wrong."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from evalreport.cache import Cache
from evalreport.compiler.authored import with_images
from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.errors import InputError, Problem, unknown
from evalreport.results.base import BASELINE
from evalreport.study.document import find_studies
from evalreport.study.includes import without_shared
from evalreport.study.problems import Problems
from evalreport.study.study import check_names, read_study
from evalreport.usercode.code import Code
from evalreport.usercode.trace import Trace

Folder = str | PathLike[str]
Paths = Folder | Iterable[Folder]


def load(
    paths: Paths,
    cache: Cache | None = None,
    progress: Progress | None = None,
    before_slow_work: Callable[[], object] = lambda: None,
    *,
    files: bool = True,
    images: bool = True,
) -> list[list[Evaluation]]:
    """Each study's datasets. Raises `InputError` with every problem. `files` is for `Setup`."""
    found: list[Problem] = []
    progress = progress or Progress()
    given = [Path(paths)] if isinstance(paths, str | PathLike) else [*map(Path, paths)]
    named = [
        (file, Problems(str(file), found)) for file in without_shared(find_studies(given, found))
    ]
    check_names("study", ((file.stem, problems) for file, problems in named if file.exists()))
    studies = []
    for file, problems in named:
        if (study := read_study(file, problems)) is None:
            continue
        if images:
            progress.traces.append(shown := Trace())
            study = with_images(study, problems, shown)
        code = Code(study.folder)
        studies.append([Evaluation(study, name, code) for name in study.spec.datasets])
        progress.traces.append(code.trace)
        progress.traces.extend(trace for e in studies[-1] for trace in (e.trace, e.loading))
        if cache and not found:
            progress.reused += sum(evaluation.recall(cache) for evaluation in studies[-1])
        to_run = [evaluation for evaluation in studies[-1] if evaluation.result is None]
        if to_run and not found:
            before_slow_work()
        if to_run or found:
            from evalreport.compiler.setup import Setup

            setup = Setup(study, code, problems, files=files)
            for evaluation in to_run:
                if experiment := setup.experiment(evaluation.name, evaluation.take_table):
                    evaluation.experiment = experiment
    if found:
        raise InputError(found)
    return studies


def load_one(
    path: Folder, dataset: str | None, model: str | None = None, *, files: bool = True
) -> list[Evaluation]:
    """One study's datasets, or only the one that is named. `model` must be on one of them."""
    return choose(load_study(path, files=files), path, dataset, model)


def load_study(
    path: Folder,
    cache: Cache | None = None,
    progress: Progress | None = None,
    *,
    files: bool = True,
) -> list[Evaluation]:
    if Path(path).is_dir():
        raise InputError([Problem(str(path), "", "is a folder. Name one study file.")])
    # What a study's own code prints is no part of a command's output.
    with contextlib.redirect_stdout(sys.stderr):
        return load(path, cache, progress, files=files, images=False)[0]


def choose(
    evaluations: list[Evaluation], path: Folder, dataset: str | None, model: str | None
) -> list[Evaluation]:
    chosen = [evaluation for evaluation in evaluations if dataset in (None, evaluation.name)]
    models = [*(name for e in chosen for name in e.study.models(e.name)), BASELINE]
    for kind, name, known in (
        ("dataset", dataset, [e.name for e in evaluations]),
        ("model", model, models),
    ):
        if name is not None and name not in known:
            refusal = unknown(f'there is no {kind} "{name}".', name, known, f"--{kind}")
            raise InputError([refusal.problem(path)])
    return chosen
