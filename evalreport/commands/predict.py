"""Predicts a file's rows with a model that `fit` wrote."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from evalreport.commands.export import Export, check_table
from evalreport.commands.submission import ID, PREDICTION, ROW, Choices
from evalreport.core.errors import FitFailed, InputError, Refused, blaming
from evalreport.core.files import read_bytes
from evalreport.data.columns import Column, Columns
from evalreport.data.fields import DateField, Field, NumberField, TextField
from evalreport.data.io.paths import files_at
from evalreport.data.io.sources import read_file
from evalreport.data.io.table import find_column
from evalreport.data.outside.columns import PROBABILITY
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import date_formats
from evalreport.data.schema import Schema
from evalreport.learners.frames import as_given, in_own_form
from evalreport.learners.model_files import load_model
from evalreport.results.findings import Void, void_text
from evalreport.results.wording import count, joined, quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import ReadSpec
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
) -> Export:
    """Predicts the rows of `data`. Raises before predicting if `output` may not be written.

    `encoding` is that of `data`, where it differs from the study's. `columns` is the header to
    write, as `--columns` takes it.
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
    problems = Problems(str(data))
    with problems.catching():
        try:
            cells, features = _read(data, facts, encoding, problems)
        except Refused as refusal:
            if refusal.suggestion == "read.encoding":
                refusal.message += " With predict, give it as --encoding."
            raise
    if problems:
        raise InputError(problems.found)
    chosen, has_probabilities = None, hasattr(model, "predict_proba")
    if columns is not None:
        try:
            chosen = Choices(facts, has_probabilities, cells.table.names).chosen(columns)
        except Refused as refusal:
            raise InputError([refusal.problem("", "--columns")]) from None
    reads = [file, *files_at(data)]
    if output is not None:
        check_table(output, "predict", reads)
    for name, field in facts.get("schema", {}).items():
        text = _unseen(name, features[name]) if field.get("values") else None
        if text:
            warn(f"{data}: {text}")
    frame = as_given(features)
    try:
        with code.on_path(), warnings.catch_warnings(action="ignore"), blaming("Predicting raised"):
            answers = np.ravel(model.predict(frame)).tolist()
            probabilities = model.predict_proba(frame) if has_probabilities else None
    except Refused as refusal:
        raise FitFailed(f"{file}, on {data}: {refusal}") from None
    if answers and isinstance(answers[0], bool):
        # As the study's file spells them, such as TRUE.
        answers = [facts["labels"][code] for code in match(answers, [*map(str, facts["labels"])])]
    made: dict[str, Sequence[object]] = {
        ID: _ids(cells, facts),
        PREDICTION: [guarded(a) if isinstance(a, str) else a for a in answers],
    }
    if probabilities is not None:
        labels = [*map(str, facts["labels"])]
        # A class that no training row had has a probability of 0.
        table = np.zeros((len(frame), len(labels)))
        table[:, match(model.classes_.tolist(), labels)] = probabilities
        made |= {
            PROBABILITY + label: table[:, index].tolist() for index, label in enumerate(labels)
        }
    header, written = list(made), list(made.values())
    if chosen is not None:
        made[ROW] = range(1, len(frame) + 1)
        header = [*map(guarded, chosen)]
        written = [_copy(cells, name) if copied else made[name] for name, copied in chosen.values()]
    return Export(chain([header], zip(*written, strict=True)), {}, "predict", reads)


def _ids(cells: Cells, facts: Mapping[str, Any]) -> Sequence[object]:
    """The study's column of ids if the data have it, and else each row's position."""
    named = [name for name in cells.table.names if fold(name) == fold(facts["id"] or "")]
    return _copy(cells, named[0]) if named else range(len(cells.table.frame))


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


def _read(
    data: Path, facts: Mapping[str, Any], encoding: str | None, problems: Problems
) -> tuple[Cells, Columns]:
    """Reads the data file. Returns its cells, and the model's feature columns."""
    try:
        read = ReadSpec.model_validate(facts["read"] | ({"encoding": encoding} if encoding else {}))
    except ValidationError:
        raise Refused(f"--encoding {encoding} names no text encoding.") from None
    try:
        table = read_file(data, facts["features"][0], read)
    except Refused:
        if not read.columns:
            raise
        # The file has no header, and may lack the target's column.
        names = [name for name in read.columns if fold(name) != fold(facts["target"])]
        table = read_file(data, "", read.model_copy(update={"columns": names}))
    cells, columns = Cells(table, read), {}
    if read.encoding and not encoding:
        used = {*map(fold, facts["features"]), fold(facts["id"] or "")}
        values = (cells.text(name).unique() for name in table.names if fold(name) in used)
        _refuse_garbled([*chain(table.names, *values)], read.encoding)
    fields = Schema.from_plain(facts.get("schema", {}), facts["read"]).fields
    for index, name in enumerate(facts["features"]):
        with problems.catching():
            in_file = find_column(name, table.names, "the model needs a column")
            field = fields.get(name) or _field_of_type(
                facts["types"][index], facts, cells.text(in_file)
            )
            columns[name] = _read_column(field, cells, in_file)
            if form := facts.get("own", {}).get(name):
                columns[name] = in_own_form(columns[name], form, cells.written(in_file))
    return cells, columns


def _read_column(field: Field, cells: Cells, name: str) -> Column:
    try:
        return field.read(cells, name)
    except Refused as refusal:
        if (refusal.suggestion or "").startswith("read."):
            refusal.message += " That goes in the study, before fit. Or mend the cell."
        raise


def _refuse_garbled(texts: Sequence[str], encoding: str) -> None:
    """Raises if the texts' bytes are all valid UTF-8, and say something else in it."""
    try:
        meant = {t: t.encode(encoding).decode("utf-8-sig") for t in texts if not t.isascii()}
    except UnicodeError:
        return
    for text, utf_8 in meant.items():
        if text != utf_8 and not text.encode(encoding).isascii():
            raise Refused(
                f"is read as {encoding}, as the study's file was, so {quoted(utf_8)} becomes "
                f"{quoted(text)}. Add --encoding utf-8, or --encoding {encoding} if that is right."
            )


def _field_of_type(kind: str, facts: Mapping[str, Any], text: pd.Series) -> Field:
    """A column's field, for an older model file that has only each column's type, and no schema."""
    if kind != "text":
        return NumberField(facts["decimal"], sizes=(1, 1) if kind == "truth" else None)
    # Those versions converted dates to ISO text, unless the order of day and month was ambiguous.
    formats = date_formats(text[text != ""].drop_duplicates())
    dated = len(formats) == 1 and "%d" in formats[0].strptime and not text.str.isdigit().any()
    return DateField(formats[0]) if dated else TextField()


def _unseen(name: str, column: Column) -> str | None:
    """A warning of the column's values that the model never saw, if it has any."""
    categories = column.categories or ()
    unseen = column.values[column.values >= len(categories) - column.unseen]
    if not len(unseen):
        return None
    values = [quoted(categories[code]) for code in pd.Series(unseen).value_counts().index]
    return (
        f"{len(unseen):,} of {count(len(column.values), 'row')} "
        f"{'has' if len(unseen) == 1 else 'have'} a value of {quoted(name)} that the model has "
        f"never seen: {joined(values, 'values')}."
    )
