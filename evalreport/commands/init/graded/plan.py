"""Turns what was found in files of scores into the tables of a study."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from evalreport.commands.init.graded.entry import ModelRecords
from evalreport.commands.init.names import safe_names
from evalreport.data.scores.grades import GradeColumn
from evalreport.data.scores.names import is_cost, may_be_lower, plain_direction
from evalreport.data.scores.records import is_mostly_ungraded
from evalreport.data.scores.source import FILE, TASK
from evalreport.data.scores.values import SCORE, find_score
from evalreport.metrics.prediction import Array

_KEYS = ("id", "sample", "run")
Keys = dict[str, object]


@dataclass
class Plan:
    """The keys of each table of the study, by the table's name."""

    datasets: dict[str, Keys] = field(default_factory=dict)
    metrics: dict[str, Keys] = field(default_factory=dict)
    models: dict[str, Keys] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def plan_of(
    entries: Sequence[ModelRecords], asked: Sequence[str], folder: Path, read: Mapping[str, object]
) -> Plan:
    """`folder` is the study's, from which its paths start."""
    plan = Plan(remarks=list(dict.fromkeys(remark for e in entries for remark in e.remarks)))
    datasets = safe_names((entry.dataset or "" for entry in entries), "data")
    models = safe_names((entry.model or "" for entry in entries), "model")
    on = {title: [entry for entry in entries if entry.dataset == title] for title in datasets}
    columns = {title: _shared_columns(found, asked) for title, found in on.items()}
    order = {name.partition(",")[0].casefold(): at for at, name in enumerate(asked)}
    read_columns = [column for own in columns.values() for column in own]
    read_columns.sort(key=lambda column: order.get(column.casefold(), len(order) * is_cost(column)))
    metrics = safe_names(read_columns, "score")
    for column, name in metrics.items():
        having = [entry for entry in entries if column in entry.columns]
        plan.metrics[name] = {"column": column}
        plan.metrics[name] |= _direction(column, having, column.casefold() in order, plan.remarks)
        if all(is_mostly_ungraded(e.source, e.rows, _empty(e, column)) for e in having):
            plan.metrics[name]["marks"] = {"": "drop"}
            plan.remarks.append(
                f'Most records have no "{column}". They are taken to be ungraded, and left out. '
                'If each is a failure, write 0 in place of "drop".'
            )
        plan.metrics[name] |= _title(name, column)
    common = {key: _agreed([entry.keys.get(key) for entry in entries]) for key in _KEYS}
    # The dataset's conditions are needed if any file, or any model's files, hold more than one.
    paths = {
        title: _path([entry for entry in entries if entry.model == title], datasets, folder)
        for title in models
    }
    globbed = any(several for _, several in paths.values())
    for title, name in datasets.items():
        found = on[title]
        plan.datasets[name] = _title(name, title) | {"task": "scores"}
        keys = plan.datasets[name]
        keys |= {key: column for key, column in common.items() if column}
        pooled = globbed and len(on) > 1
        if where := _needed([(entry, entry.of_dataset) for entry in found], always=pooled):
            keys["where"] = where
        elif pooled:
            keys["where"] = {FILE: found[0].file.name}
        if _has_parts(found):
            keys["slices"] = [TASK]
        if len(columns[title]) < len(metrics):
            keys["evaluation"] = {"metrics": [metrics[column] for column in columns[title]]}
        if _ran_other_items(found):
            keys["items"] = "common"
            plan.remarks.append(
                f'Not all models were run on the same items of "{title}". items = "common" leaves '
                "out those that some lack."
            )
    for title, name in models.items():
        own = [entry for entry in entries if entry.model == title]
        path, several = paths[title]
        scores: Keys = {"path": path}
        if where := _needed([(entry, entry.of_model) for entry in own], always=several):
            scores["where"] = where
        used = {c: e.columns[c] for e in own for c in columns[e.dataset or ""]}
        if renamed := {metric: column for metric, column in used.items() if metric != column}:
            scores["column"] = next(iter(renamed.values())) if len(used) == 1 else renamed
        scores |= {key: column for key, column in own[0].keys.items() if not common[key]}
        scores |= {"read": dict(read)} if read else {}
        plan.models[name] = _title(name, title) | {"scores": scores}
        if len(present := {entry.dataset for entry in own}) < len(datasets):
            plan.models[name]["datasets"] = [n for t, n in datasets.items() if t in present]
    return plan


def _title(name: str, title: str) -> Keys:
    return {} if name == title else {"title": title}


def _agreed(values: Iterable[str | None]) -> str | None:
    return distinct.pop() if len(distinct := set(values)) == 1 else None


def _has_parts(entries: Sequence[ModelRecords]) -> bool:
    """Whether a dataset is made of several tasks, each in a log of its own."""
    return len(entries) > len({entry.model for entry in entries})


def _ran_other_items(entries: Sequence[ModelRecords]) -> bool:
    """A log has a record even of an item that failed, so one that it lacks was never run."""
    items: dict[str | None, set[tuple[str, str]]] = {}
    for entry in entries:
        source, rows = entry.source, entry.rows
        if source.tool is None:
            return False
        task = source.distinct(TASK, rows)[0] if _has_parts(entries) else ""
        ids = source.distinct(source.table.find(entry.keys.get("id") or source.tool.id), rows)
        items.setdefault(entry.model, set()).update((task, item) for item in ids)
    return 0 < len(set.intersection(*items.values())) < len(set.union(*items.values()))


def _direction(
    column: str, entries: Sequence[ModelRecords], asked: bool, remarks: list[str]
) -> Keys:
    """The key that says which way is better, or none if the build is to follow logs or to ask."""
    names = [find_score(e.source, e.rows, e.columns[column]).name for e in entries]
    said = {
        log.directions.get(name)
        for entry, name in zip(entries, names, strict=True)
        for log in entry.source.logs_of(entry.rows).values()
    } - {None}
    if said:
        return {"higher_is_better": said.pop()} if len(said) == 1 else {}
    names = names if column == SCORE else [column]
    plain = {*map(plain_direction, names)}
    if not all(map(may_be_lower, names)):
        if plain != {True}:
            remarks.append(f'Took a higher "{column}" to be better. See its higher_is_better.')
        return {"higher_is_better": True}
    # Passes are no cost or loss, whatever their benchmark is called.
    values = np.concatenate([_grades(entry, column).values for entry in entries])
    if plain != {False} or (asked and np.isin(np.nan_to_num(values), (0, 1)).all()):
        return {}
    if not is_cost(column):
        remarks.append(f'Took a lower "{column}" to be better. See its higher_is_better.')
    return {"higher_is_better": False}


def _grades(entry: ModelRecords, metric: str) -> GradeColumn:
    column = find_score(entry.source, entry.rows, entry.columns[metric]).column
    return entry.source.grades(column).take(entry.rows)


def _empty(entry: ModelRecords, metric: str) -> Array:
    grades = _grades(entry, metric)
    return np.asarray(np.isnan(grades.values) & ~grades.odd)


def _shared_columns(entries: Sequence[ModelRecords], asked: Sequence[str]) -> list[str]:
    """The first score, the others that all models have, and the costs that have no gaps."""
    first, *others = entries[0].columns
    wanted = {name.casefold() for name in asked}
    return [first] + [
        column
        for column in others
        if all(column in entry.columns for entry in entries)
        and (
            column.casefold() in wanted
            or not any(np.isnan(_grades(entry, column).values).any() for entry in entries)
        )
    ]


def _needed(
    conditions: Sequence[tuple[ModelRecords, dict[str, str]]], *, always: bool
) -> dict[str, str]:
    """Without the conditions that every record of the file meets anyway."""
    return {
        column: value
        for entry, where in conditions
        for column, value in where.items()
        if always or len(entry.source.coded(column)[1]) > 1
    }


def _path(
    entries: Sequence[ModelRecords], names: Mapping[str, str], folder: Path
) -> tuple[str, bool]:
    """One path for all of a model's files, and whether it is a glob."""
    paths = [
        Path(os.path.relpath(e.file.parent.resolve() / e.file.name, folder.resolve())).as_posix()
        for e in entries
    ]
    if len(set(paths)) == 1:
        return paths[0], False
    named = zip(paths, (names[entry.dataset or ""] for entry in entries), strict=True)
    patterns = {"{dataset}".join(path.rsplit(name, 1)) for path, name in named}
    if len(patterns) == 1:
        return patterns.pop(), False
    places, files = zip(*(os.path.split(path) for path in paths), strict=True)
    # By whole words, so that the glob reads as a person would write it.
    words = [re.split(r"(_|\.(?=[a-zA-Z]))", file) for file in files]
    start = _shared_start(words)
    end = _shared_start([each[len(start) :][::-1] for each in words])[::-1]
    name = "*".join(glob.escape("".join(part)) for part in (start, end))
    deep = [] if len(set(places)) == 1 else ["**"]
    return Path(os.path.commonpath(places), *deep, name).as_posix(), True


def _shared_start(lists: Sequence[list[str]]) -> list[str]:
    places = zip(*lists, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, places)]
