"""Finds the models and datasets in files of promptfoo, DeepEval and MLflow, which name no task."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from evalreport.commands.init.graded.records import ModelRecords, log_entry
from evalreport.data.scores.cases import ITEM
from evalreport.data.scores.source import MODEL, ScoreSource


def case_entries(
    file: Path, source: ScoreSource, scores: Sequence[str], item: str | None
) -> list[ModelRecords]:
    """The records of each model in one such file."""
    whole = log_entry(file, source, scores, item and source.table.find(item))
    notes = tuple(note for log in source.logs.values() for note in log.notes)
    whole = replace(whole, dataset=None, of_dataset={}, remarks=notes)
    names = source.text(MODEL, whole.rows)
    return [
        replace(whole, rows=whole.rows[names == model], model=model, of_model={MODEL: model})
        for model in source.distinct(MODEL, whole.rows)
    ] or [replace(whole, model=_run_name(file))]


def _run_name(file: Path) -> str | None:
    """The name of the MLflow run that holds a file, or its id if the folder has no name."""
    folder = file.absolute().parent
    if folder.name != "artifacts":
        return None
    tag = folder.parent / "tags" / "mlflow.runName"
    name = tag.read_text("utf-8", "replace").strip() if tag.is_file() else ""
    return name or folder.parent.name


def has_cases(entry: ModelRecords) -> bool:
    return entry.source.tool is not None and not entry.source.tool.has_tasks


def by_shared_items(entries: list[ModelRecords], stem: Callable[[Path], str]) -> list[ModelRecords]:
    """Gives files of different tests different datasets, each named for its first file."""
    items: dict[str, set[str]] = {}
    titles: dict[Path, str] = {}
    for entry in filter(has_cases, entries):
        if entry.file not in titles:
            source = entry.source
            own = set(source.coded(source.table.find(entry.keys.get("id") or ITEM))[1])
            alike = (t for t, ids in items.items() if 2 * len(own & ids) >= min(len(own), len(ids)))
            new = stem(entry.file) + (f" {len(items) + 1}" if stem(entry.file) in items else "")
            titles[entry.file] = next(alike, new)
            items.setdefault(titles[entry.file], own)
    if len(items) < 2:
        return entries
    # A model has one path, so it can span datasets only if each has a file name of its own.
    spans = len({(file.name, title) for file, title in titles.items()}) == len(items)

    def titled(entry: ModelRecords) -> ModelRecords:
        model = entry.model if spans or not entry.model else f"{entry.model} ({stem(entry.file)})"
        return replace(entry, model=model, dataset=titles[entry.file])

    return [titled(entry) if has_cases(entry) else entry for entry in entries]
