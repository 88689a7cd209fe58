"""Turns what was found in files of scores into the tables of a study."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from evalreport.compiler.starter.graded.entry import COST_NAME, Entry
from evalreport.compiler.starter.names import safe_names
from evalreport.data.scores.source import TASK
from evalreport.data.scores.values import find_score
from evalreport.metrics.prediction import Array
from evalreport.metrics.table import known_names
from evalreport.results.wording import count, joined, quoted

_KEYS = ("id", "sample", "run")
_LOWER_NAME = re.compile(r"(?i)(^|[\W_])(loss|errors?|wer|cer|mae|mse|toxicity)($|[\W_])")
Keys = dict[str, object]


@dataclass
class Plan:
    """The keys of each table of the study, by the table's name."""

    datasets: dict[str, Keys] = field(default_factory=dict)
    metrics: dict[str, Keys] = field(default_factory=dict)
    models: dict[str, Keys] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def plan_of(
    entries: Sequence[Entry], asked: Sequence[str], folder: Path, read: Mapping[str, object]
) -> Plan:
    """`folder` is the study's, from which its paths start."""
    plan = Plan(remarks=list(dict.fromkeys(remark for e in entries for remark in e.remarks)))
    datasets = safe_names((entry.dataset or "" for entry in entries), "data")
    models = safe_names((entry.model or "" for entry in entries), "model")
    on = {title: [entry for entry in entries if entry.dataset == title] for title in datasets}
    columns = {title: _shared_columns(found, asked) for title, found in on.items()}
    metrics = safe_names((c for own in columns.values() for c in own), "score", known_names())
    for column, name in metrics.items():
        lower = COST_NAME.search(column) or _LOWER_NAME.search(column)
        plan.metrics[name] = {"column": column, "higher_is_better": not lower}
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
        if where := _needed([(e, e.of_dataset) for e in found], always=globbed and len(on) > 1):
            keys["where"] = where
        if len({_task(entry) for entry in found}) > 1:
            keys["slices"] = [TASK]
        if len(columns[title]) < len(metrics):
            keys["evaluation"] = {"metrics": [metrics[column] for column in columns[title]]}
        if remark := _uneven(title, found, columns[title]):
            keys["items"] = "common"
            plan.remarks.append(remark)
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
        if missing := _missing(title, own, used, plan.remarks):
            scores["missing"] = next(iter(missing.values())) if len(used) == 1 else missing
        scores |= {"read": dict(read)} if read else {}
        plan.models[name] = _title(name, title) | {"scores": scores}
        if len(present := {entry.dataset for entry in own}) < len(datasets):
            plan.models[name]["datasets"] = [n for t, n in datasets.items() if t in present]
    return plan


def _title(name: str, title: str) -> Keys:
    return {} if name == title else {"title": title}


def _agreed(values: Iterable[str | None]) -> str | None:
    return distinct.pop() if len(distinct := set(values)) == 1 else None


def _task(entry: Entry) -> str:
    return entry.source.distinct(TASK, entry.rows)[0] if entry.source.tool else ""


def _values(entry: Entry, metric: str) -> Array:
    column = find_score(entry.source, entry.rows, entry.columns[metric]).column
    return np.asarray(entry.source.grades(column).values[entry.rows])


def _shared_columns(entries: Sequence[Entry], asked: Sequence[str]) -> list[str]:
    """The first score, the others that all models have, and the costs that have no gaps."""
    first, *others = entries[0].columns
    wanted = {name.casefold() for name in asked}
    return [first] + [
        column
        for column in others
        if all(column in entry.columns for entry in entries)
        and (
            column.casefold() in wanted
            or not any(np.isnan(_values(entry, column)).any() for entry in entries)
        )
    ]


def _needed(conditions: Sequence[tuple[Entry, dict[str, str]]], *, always: bool) -> dict[str, str]:
    """Without the conditions that every record of the file meets anyway."""
    return {
        column: value
        for entry, where in conditions
        for column, value in where.items()
        if always or len(entry.source.coded(column)[1]) > 1
    }


def _path(entries: Sequence[Entry], names: Mapping[str, str], folder: Path) -> tuple[str, bool]:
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


def _are_passes(values: Array) -> bool:
    return bool(np.isin(values[~np.isnan(values)], (0, 0.5, 1)).all())


def _fill(entry: Entry, metric: str) -> int | str:
    """Only among passes is 0 sure to be the worst."""
    lower = COST_NAME.search(metric) or _LOWER_NAME.search(metric)
    return 0 if _are_passes(_values(entry, metric)) and not lower else "drop"


def _missing(
    title: str, entries: Sequence[Entry], metrics: Iterable[str], remarks: list[str]
) -> dict[str, int | str]:
    fills = {}
    for metric in metrics:
        having = [entry for entry in entries if metric in entry.columns]
        if lacking := sum(int(np.isnan(_values(entry, metric)).sum()) for entry in having):
            fills[metric] = 0 if all(_fill(entry, metric) == 0 for entry in having) else "drop"
            fate = (
                'They count as failures. If they were never run, write missing = "drop".'
                if fills[metric] == 0
                else "They are left out. If they failed, give missing the score of a failure."
            )
            remarks.append(f'"{title}" has no "{metric}" in {count(lacking, "record")}. {fate}')
    return fills


def _uneven(title: str, entries: Sequence[Entry], metrics: Sequence[str]) -> str | None:
    """A remark, if the models do not all have the same items."""
    items: dict[str, set[tuple[str, str]]] = {}
    for entry in entries:
        source, rows = entry.source, entry.rows
        for metric in (m for m in metrics if m in entry.columns and _fill(entry, m) == "drop"):
            rows = np.intersect1d(rows, entry.rows[~np.isnan(_values(entry, metric))])
        column = entry.keys.get("id") or (source.tool.id if source.tool else "")
        task = _task(entry) if len(entries) > len({e.model for e in entries}) else ""
        ids = source.distinct(source.table.find(column), rows)
        items.setdefault(entry.model or "", set()).update((task, each) for each in ids)
    every, common = set.union(*items.values()), set.intersection(*items.values())
    if not common or every == common:
        return None
    short = joined([quoted(model) for model, own in items.items() if own != every], "models")
    return (
        f'Only {len(common):,} of the {len(every):,} items of "{title}" have a score from every '
        f'model: some are lacking for {short}. items = "common" leaves the others out.'
    )
