"""Loads and validates studies and their data before any fit, collecting every problem."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from evalreport.compiler.authored import image_files, with_images
from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, Problem, unknown
from evalreport.inputs.inputs import Inputs
from evalreport.results.base import BASELINE
from evalreport.study.document import find_studies
from evalreport.study.includes import without_shared
from evalreport.study.problems import Problems
from evalreport.study.study import check_names, read_study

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
    """Returns each study's evaluations, one per dataset. Raises `InputError` with all problems.

    With `files=False`, models that are read from a file are left out.
    """
    reported: list[Problem] = []
    progress = progress or Progress()
    given = [Path(paths)] if isinstance(paths, str | PathLike) else [*map(Path, paths)]
    named = [
        (file, Problems(str(file), reported))
        for file in without_shared(find_studies(given, reported))
    ]
    check_names("study", ((file.stem, problems) for file, problems in named if file.exists()))
    studies = []
    for file, problems in named:
        progress.inputs.append(inputs := Inputs.of_study(file))
        if (study := read_study(file, problems)) is None:
            continue
        for image in image_files(study, problems):
            inputs.add_file(image)
        if images:
            study = with_images(study, problems)
        studies.append([Evaluation(study, name, inputs) for name in study.spec.datasets])
        if cache and not reported:
            progress.reused += sum(evaluation.recall(cache) for evaluation in studies[-1])
        to_run = [evaluation for evaluation in studies[-1] if evaluation.result is None]
        if to_run and not reported:
            before_slow_work()
        if to_run or reported:
            from evalreport.compiler.setup import Setup

            setup = Setup(study, inputs.code, problems, files=files)
            for evaluation in to_run:
                if experiment := setup.experiment(evaluation.name, evaluation.take_table):
                    evaluation.experiment = experiment
    if reported:
        raise InputError(reported)
    return studies


def load_one(
    path: Folder, dataset: str | None, model: str | None = None, *, files: bool = True
) -> list[Evaluation]:
    """Loads one study's evaluations, or only that of `dataset`. Raises if `model` is on none."""
    return choose(load_study(path, files=files), path, dataset, model)


def load_study(
    path: Folder,
    cache: Cache | None = None,
    progress: Progress | None = None,
    *,
    files: bool = True,
) -> list[Evaluation]:
    """Loads one study file, and returns an evaluation for each of its datasets."""
    if Path(path).is_dir():
        raise InputError([Problem(str(path), "", "is a folder. Name one study file.")])
    # Keep what the user's code prints out of the command's stdout.
    with contextlib.redirect_stdout(sys.stderr):
        return load(path, cache, progress, files=files, images=False)[0]


def choose(
    evaluations: list[Evaluation], path: Folder, dataset: str | None, model: str | None
) -> list[Evaluation]:
    """Selects the named dataset, or all. Raises `InputError` for an unknown dataset or model."""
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
