"""Loads and validates studies and their data before any fit, collecting every problem."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evalreport.compiler.authored import image_files, with_images
from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.compiler.suite import check_suite
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, Problem, unknown
from evalreport.inputs.inputs import Inputs
from evalreport.results.base import BASELINE
from evalreport.study.document import find_studies
from evalreport.study.includes import without_shared
from evalreport.study.problems import Problems
from evalreport.study.study import Study, check_names, read_study
from evalreport.usercode.code import Composed

if TYPE_CHECKING:
    from evalreport.usercode.objects import InMemory

Folder = str | PathLike[str]
Paths = Folder | Iterable[Folder]


def load(
    paths: Paths | Composed,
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
    studies = []
    for file, text, objects, problems in _sources(paths, reported):
        progress.inputs.append(inputs := Inputs.of_study(file, text, objects))
        if (study := read_study(file, problems, text)) is None:
            continue
        study = _with_objects(study, inputs.code.objects, problems)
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
        if not reported:
            check_suite(studies[-1], problems)
    if reported:
        raise InputError(reported)
    return studies


class _Source(NamedTuple):
    """A study's file or, if Python made it, its `text` and `objects` under a file's name."""

    file: Path
    text: str | None
    objects: Mapping[str, "InMemory"]
    problems: Problems


def _sources(paths: Any, reported: list[Problem]) -> list[_Source]:
    if isinstance(paths, Composed):
        check_names("study", [(paths.name, Problems("", reported, "name"))])
        file = Path("study.toml" if reported else f"{paths.name}.toml")
        return [_Source(file, paths.text, paths.objects, Problems("", reported))]
    is_many = isinstance(paths, Iterable) and not isinstance(paths, str | Mapping)
    given = [*paths] if is_many and not hasattr(paths, "columns") else [paths]
    for path in (path for path in given if not isinstance(path, str | PathLike)):
        message = (
            f"a {type(path).__name__} is no path of a study file. For what is in memory, call "
            'evalreport.compare({"NAME": estimator}, frame, target="COLUMN"), or '
            "evalreport.evaluate with a dict, and then save() or fit() on the report."
        )
        raise InputError([Problem("", "", message)])
    files = without_shared(find_studies(map(Path, given), reported))
    sources = [_Source(file, None, {}, Problems(str(file), reported)) for file in files]
    check_names("study", ((s.file.stem, s.problems) for s in sources if s.file.exists()))
    return sources


def _with_objects(study: Study, objects: Mapping[str, "InMemory"], problems: Problems) -> Study:
    """The study with the libraries of its objects in memory. Reports a timeout that cannot hold."""
    for held in (held for held in objects.values() if held.obstacle):
        for name in (name for name in study.spec.datasets if study.evaluation(name).timeout):
            problems.at(study.evaluation_key(name, "timeout")).add(
                f"needs another process, which {held.label} cannot be sent to: {held.obstacle}."
            )
    return replace(study, libraries=frozenset().union(*(h.libraries for h in objects.values())))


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
    if isinstance(path, str | PathLike) and Path(path).is_dir():
        raise InputError([Problem(str(path), "", "is a folder. Name one study file.")])
    # Keep what the user's code prints out of the command's stdout.
    with contextlib.redirect_stdout(sys.stderr):
        return load(path, cache, progress, files=files, images=False)[0]


def choose(
    evaluations: Sequence[Evaluation],
    path: Folder,
    dataset: str | None,
    model: str | None,
    flag: str = "--",
) -> list[Evaluation]:
    """Selects the named dataset, or all. Raises `InputError` for an unknown dataset or model."""
    chosen = [evaluation for evaluation in evaluations if dataset in (None, evaluation.name)]
    models = [*(name for e in chosen for name in e.study.models(e.name)), BASELINE]
    for kind, name, known in (
        ("dataset", dataset, [e.name for e in evaluations]),
        ("model", model, models),
    ):
        if name is not None and name not in known:
            refusal = unknown(f'there is no {kind} "{name}".', name, known, f"{flag}{kind}")
            raise InputError([refusal.problem(path)])
    return chosen
