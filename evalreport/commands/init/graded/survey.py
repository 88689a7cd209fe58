"""Reads files of scores, and gives every model and dataset in them a title."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalreport.commands.init.graded.folds import fold_entries
from evalreport.commands.init.graded.records import ModelRecords, log_entry, table_entries
from evalreport.commands.init.graded.tools import by_shared_items, case_entries, has_cases
from evalreport.core.errors import Problem, Refused
from evalreport.data.io.formats import FORMATS, PARQUET, format_of
from evalreport.data.io.paths import files_at
from evalreport.data.scores import deepeval, mlflow, opening
from evalreport.data.scores.names import FOLD_NAME
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import TASK
from evalreport.data.scores.values import in_full
from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.scores import ScoresFormat

_FEWEST_SUBTASKS = 4
_ENDINGS = "|".join(re.escape(suffix) for form in FORMATS for suffix in form.suffixes)
_SUFFIXES = re.compile(rf"(?i)({_ENDINGS}|\.eval)(\.(gz|bz2|xz|zst|zip))?$")


def survey(
    paths: Sequence[Path], scores: Sequence[str], item: str | None, read: ReadSpec
) -> tuple[list[ModelRecords], list[Problem], list[Problem]]:
    """Returns (records, errors of invalid files, errors of logs that were skipped)."""
    files = _files(paths)
    entries: list[ModelRecords] = []
    refused: list[Problem] = []
    passed_over: list[Problem] = []
    for file in files:
        problems = refused
        try:
            form = opening.format_of_scores(file) if file.is_file() else "table"
            if form in ("lm-eval", "inspect"):
                source = opening.open_source(file, None, "id", read)
                problems = passed_over
                entries.append(log_entry(file, source, scores, item))
            else:
                of_tool = [] if form == "table" else _of_tool(file, form, scores, item, read)
                entries += of_tool or _of_table(file, scores, item, read, alone=len(files) == 1)
        except Refused as refusal:
            problems.append(refusal.problem(file, ""))
    if not entries:
        return [], [*refused, *passed_over], []
    return _as_one_benchmark(_titled(by_shared_items(entries, _stem))), refused, passed_over


def _of_tool(
    file: Path, form: ScoresFormat, scores: Sequence[str], item: str | None, read: ReadSpec
) -> list[ModelRecords]:
    """The records of a tool's test cases, or [] if the options only suit it as a plain table."""
    try:
        entries = case_entries(file, opening.open_source(file, form, "id", read), scores, item)
    except Refused:
        if form != "mlflow" and opening.format_of_scores(file, as_table=True) == "table":
            return []
        raise
    return [replace(e, keys=e.keys | {"format": form}) for e in entries] if item else entries


def _of_table(
    file: Path, scores: Sequence[str], item: str | None, read: ReadSpec, *, alone: bool
) -> list[ModelRecords]:
    """The records of a table, or of each place in a JSON document that has the scores."""

    def entries_at(records: str | None) -> list[ModelRecords]:
        source = opening.open_source(file, None, item or scores[0], read, records)
        named = [in_full(source, score) for score in scores]
        # An id that is named like folds is read as folds, if the table is one of folds.
        may_be_folds = not item or FOLD_NAME.fullmatch(item)
        by_fold = fold_entries(file, source, named, alone=alone) if may_be_folds else []
        return [*(by_fold or table_entries(file, source, named, item, alone=alone))]

    try:
        return entries_at(None)
    except Refused as refusal:
        if refusal.suggestion != "records":
            raise
        paths = [str(answer.value) for answer in refusal.answers]
    places, refusals = {}, []
    for path in paths:
        try:
            places[path] = [replace(e, keys=e.keys | {"records": path}) for e in entries_at(path)]
        except Refused as refusal:
            refusals.append(refusal)
    if not places:
        raise refusals[0]
    if len(places) == 1:
        return places.popitem()[1]
    remark = (
        f"Took the records at each of {listing([*places])} for a model. Remove any that is none."
    )
    return [
        replace(e, model=", ".join(filter(None, [e.model, path])), remarks=(*e.remarks, remark))
        for path, entries in places.items()
        for e in entries
    ]


def _files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        matches = files_at(path)
        if path.is_dir():
            # MLflow keeps many other files beside its tables of results.
            tables = [file for file in matches if file.name.endswith(mlflow.TABLE_NAME)]
            matches = tables or [
                file
                for file in matches
                if _SUFFIXES.search(file.name) or deepeval.DATED.match(file.name)
            ]
            matches = [] if all(format_of(file.name) is PARQUET for file in matches) else matches
        files += matches or [path]
    files = list({file.resolve(): file for file in files}.values())
    others = [file for file in files if not opening.is_companion(file)]
    return others or files


def _stem(file: Path) -> str:
    return _SUFFIXES.sub("", file.name) or file.name


def _first_item(entry: ModelRecords) -> str | None:
    """The hash of a log's first item, or None if the log has a date or has no item hashes."""
    tool = entry.source.tool
    if entry.date or not tool or not tool.hash or not entry.source.table.has(tool.hash):
        return None
    return next(iter(entry.source.distinct(tool.hash, entry.rows)), None)


def _of_any_task(entry: ModelRecords) -> ModelRecords:
    return replace(entry, of_dataset={k: v for k, v in entry.of_dataset.items() if k != TASK})


def _titled(entries: list[ModelRecords]) -> list[ModelRecords]:
    """Gives all records a model and a dataset, from the names of folders or files if need be."""
    files = list(dict.fromkeys(entry.file for entry in entries))
    folders = {file: file.absolute().parent for file in files}
    top = Path(os.path.commonpath([*folders.values()]))
    by_folder = len(set(folders.values())) > 1 and len({*map(_stem, files)}) < len(files)
    several = by_folder and len(set(folders.values())) < len(files)
    # A renamed log has lost its task's name, so logs with the same first item are taken as one
    # task.
    renamed: dict[str | None, set[str | None]] = {}
    for entry in entries:
        item = _first_item(entry)
        if item:
            renamed.setdefault(item, set()).add(entry.dataset)

    def titled(entry: ModelRecords) -> ModelRecords:
        folder = folders[entry.file]
        place = folder.relative_to(top).as_posix() if folder != top else folder.name
        if len(renamed.get(_first_item(entry), ())) > 1:
            name = top.name or "scores"
            name += f" {[*renamed].index(_first_item(entry)) + 1}" if len(renamed) > 1 else ""
            return replace(_of_any_task(entry), model=_stem(entry.file), dataset=name)
        if entry.source.tool and not has_cases(entry):
            # lm-evaluation-harness names the folder for the model, with __ for a slash.
            return replace(entry, model=entry.model or place.replace("__", "/") or "model")
        dataset_title = _stem(entry.file) if several or len(files) == 1 else top.name or "scores"
        model_title = place if by_folder else _stem(entry.file)
        return replace(
            entry, model=entry.model or model_title, dataset=entry.dataset or dataset_title
        )

    entries = [titled(entry) for entry in entries]
    counts = Counter((entry.model, entry.dataset) for entry in entries)
    repeated = {model for (model, _), count in counts.items() if count > 1}

    def told_apart(entry: ModelRecords) -> ModelRecords:
        relative = entry.file.absolute().relative_to(top)
        dates = Counter(
            e.date for e in entries if (e.model, e.dataset) == (entry.model, entry.dataset)
        )
        label = entry.date if entry.date and dates[entry.date] == 1 else None
        label = label or relative.with_name(_stem(entry.file)).as_posix()
        return replace(entry, model=f"{entry.model} ({label})")

    return [told_apart(entry) if entry.model in repeated else entry for entry in entries]


def _as_one_benchmark(entries: list[ModelRecords]) -> list[ModelRecords]:
    """Merges many tasks that share a prefix, such as mmlu_anatomy and mmlu_virology.

    Tasks of a group whose score the logs state stay apart, to make a suite with its weights.
    """
    tasks = {entry.dataset or "" for entry in entries}
    if len(tasks) < 2 or not all(e.source.tool and not has_cases(e) for e in entries):
        return entries
    logs = (log for entry in entries for log in entry.source.logs.values())
    has_groups = any(figure.group for log in logs for figure in log.stated)
    families = {task.partition("_")[0] for task in tasks}
    if has_groups or len(tasks) < _FEWEST_SUBTASKS or len(families) > 1:
        return entries
    name = families.pop()
    remark = f'Took {len(tasks):,} tasks for parts of one dataset, "{name}".'
    return [replace(_of_any_task(e), dataset=name, remarks=(*e.remarks, remark)) for e in entries]
