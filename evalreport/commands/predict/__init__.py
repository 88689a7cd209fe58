"""Predicts a file's rows with a model that `fit` wrote."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from evalreport.commands.export import Export, check_table
from evalreport.commands.predict.future import Future
from evalreport.commands.predict.reading import read_cells, read_features, unseen_values
from evalreport.commands.predict.submission import ID, PREDICTION, ROW, Choices
from evalreport.core.errors import FitFailed, InputError, Problem, Refused, blaming
from evalreport.core.files import read_bytes
from evalreport.data.io.paths import files_at
from evalreport.data.outside.columns import PROBABILITY
from evalreport.data.parsing.cells import Cells
from evalreport.learners.frames import as_given
from evalreport.learners.model_files import load_model, saved_quantiles
from evalreport.metrics.prediction import quantile_header
from evalreport.results.findings import Void, void_text
from evalreport.study.problems import Problems
from evalreport.tasks.labels import fold, guarded, match
from evalreport.usercode.code import Code
from evalreport.usercode.versions import version


def predict(
    file: Path,
    data: Path,
    trusted: Sequence[str],
    warn: Callable[[str], None],
    output: Path | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    steps: int | None = None,
) -> Export:
    """Predicts the rows of `data`. Raises before predicting if `output` may not be written.

    `encoding` is that of `data`, where it differs from the study's. `columns` is the header to
    write, as `--columns` takes it. `steps` is how far to forecast past the last known values.
    """
    code, problems = Code(file.absolute().parent), Problems(str(file))
    with problems.catching(), warnings.catch_warnings(action="ignore"):
        with blaming("inspecting the model raised"):
            model = _load(file, trusted, code)
        facts: dict[str, Any] = model.evalreport_
        changed = _other_versions(facts["versions"])
        if changed:
            warn(f"{file} was fitted with other versions, and may predict otherwise: {changed}.")
    if problems:
        raise InputError(problems.found)
    void = [*map(Void.model_validate, facts.get("void", ()))]
    if void:
        warn(f"{file} comes from a model whose scores were void, since it {void_text(void)}.")
    problems, saved = Problems(str(data)), facts.get("forecast")
    if steps is not None and not saved:
        message = (
            "is for a model with lags or a forecaster. This one predicts the rows it is given."
        )
        raise InputError([Problem("", "--steps", message)])
    with problems.catching():
        try:
            known = saved["time"]["column"][0] if saved else facts["features"][0]
            cells = read_cells(data, facts, encoding, known)
        except Refused as refusal:
            if refusal.suggestion == "read.encoding":
                refusal.message += " With predict, give it as --encoding."
            raise
        if saved:
            future = Future.of(cells, facts, steps, problems)
            cells, features = future.cells, future.features
        else:
            features = read_features(cells, facts, facts["features"], problems)
    if problems:
        raise InputError(problems.found)
    chosen, levels = None, facts.get("quantiles", ())
    if columns is not None:
        try:
            chosen = Choices(facts, hasattr(model, "predict_proba"), cells.table.names).chosen(
                columns
            )
        except Refused as refusal:
            raise InputError([refusal.problem("", "--columns")]) from None
    reads = [file, *files_at(data)]
    if output is not None:
        check_table(output, "predict", reads)
    for text in unseen_values(features, facts):
        warn(f"{data}: {text}")
    made: dict[str, Sequence[object]] = {ID: _ids(cells, facts)}
    try:
        with code.on_path(), warnings.catch_warnings(action="ignore"), blaming("Predicting raised"):
            if saved:
                prediction = future.forecast(model, lambda text: warn(f"{data}: {text}"))
                made = {ID: made[ID] if _id_column(cells, facts) else future.positions}
                made |= {guarded(name): _copy(cells, name) for name in future.keys}
                made[PREDICTION], quantiles = prediction.values.tolist(), prediction.quantiles
            else:
                frame = as_given(features)
                made |= _answers(model, frame, facts)
                quantiles = saved_quantiles(model, frame)
    except Refused as refusal:
        raise FitFailed(f"{file}, on {data}: {refusal}") from None
    for index, level in enumerate(levels):
        made[quantile_header(level)] = (
            [None] * len(made[ID]) if quantiles is None else quantiles[:, index].tolist()
        )
    header, written = list(made), list(made.values())
    if chosen is not None:
        made[ROW] = range(1, len(made[ID]) + 1)
        header = [*map(guarded, chosen)]
        written = [_copy(cells, name) if copied else made[name] for name, copied in chosen.values()]
    return Export(chain([header], zip(*written, strict=True)), {}, "predict", reads)


def _answers(model: Any, frame: Any, facts: Mapping[str, Any]) -> dict[str, Sequence[object]]:
    """A pipeline's predictions, and any probabilities, by their headers."""
    answers, labels = np.ravel(model.predict(frame)).tolist(), [*map(str, facts["labels"])]
    if answers and isinstance(answers[0], bool):
        # As the study's file spells them, such as TRUE.
        answers = [facts["labels"][code] for code in match(answers, labels)]
    made: dict[str, Sequence[object]] = {
        PREDICTION: [guarded(a) if isinstance(a, str) else a for a in answers]
    }
    if hasattr(model, "predict_proba"):
        # A class that no training row had has a probability of 0.
        table = np.zeros((len(frame), len(labels)))
        table[:, match(model.classes_.tolist(), labels)] = model.predict_proba(frame)
        made |= {PROBABILITY + label: table[:, i].tolist() for i, label in enumerate(labels)}
    return made


def _id_column(cells: Cells, facts: Mapping[str, Any]) -> str | None:
    return next((name for name in cells.table.names if fold(name) == fold(facts["id"] or "")), None)


def _ids(cells: Cells, facts: Mapping[str, Any]) -> Sequence[object]:
    """The study's column of ids if the data have it, and else each row's position."""
    named = _id_column(cells, facts)
    return _copy(cells, named) if named else range(len(cells.table.frame))


def _copy(cells: Cells, name: str) -> list[str]:
    return [*map(guarded, cells.text(name))]


def _load(file: Path, trusted: Sequence[str], code: Code) -> Any:
    try:
        model = load_model(file.name, read_bytes(file), trusted, code)
    except Refused as refusal:
        if refusal.suggestion == "fitted.trusted":
            refusal.message += " With predict, give each as --trust TYPE."
        raise
    if not hasattr(model, "evalreport_"):
        raise Refused(
            "was not written by evalreport fit. To score it, name it in a study as fitted."
        )
    return model


def _other_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(
        f"{name} {was} there and {version(name)} here"
        for name, was in versions.items()
        if name != "evalreport" and version(name) not in (was, None)
    )
