"""A starter study for files of scores: the tables of its datasets, metrics and models."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from evalreport.commands.init.graded.folds import FoldRecords, add_fold_keys
from evalreport.commands.init.graded.gold import gold_plan
from evalreport.commands.init.graded.records import ModelRecords
from evalreport.commands.init.graded.survey import survey
from evalreport.commands.init.graded.weights import SuitePlan, suite_plan
from evalreport.commands.init.text import Draft, safe_names
from evalreport.commands.init.writing import (
    Started,
    check_new,
    read_options,
    with_option,
    write_study,
)
from evalreport.core.errors import InputError, Refused
from evalreport.data.io.sources import read_file
from evalreport.data.scores.direction import are_negative, is_negated_loss, loss_in_files
from evalreport.data.scores.grades import GradeColumn
from evalreport.data.scores.names import (
    is_cost,
    is_only_loss,
    is_pass_rate,
    may_be_lower,
    plain_direction,
    says_negated,
)
from evalreport.data.scores.records import is_mostly_ungraded
from evalreport.data.scores.source import FILE, TASK
from evalreport.data.scores.tokens import own_usage
from evalreport.data.scores.values import SCORE, find_score
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, joined, quoted

_MOST_TITLED = 4
_KEYS = ("id", "sample", "run")
_COST_TITLES = {
    "total_cost": "Logged cost",
    "total_tokens": "Tokens",
    "total_time": "Seconds",
    "working_time": "Working seconds",
}
Keys = dict[str, object]


@dataclass
class Plan:
    """The contents of the starter study: the keys and values of each TOML table, by name."""

    datasets: dict[str, Keys] = field(default_factory=dict)
    metrics: dict[str, Keys] = field(default_factory=dict)
    models: dict[str, Keys] = field(default_factory=dict)
    # Each model's `scores` table.
    scores: dict[str, Keys] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    # None unless there are several datasets with one primary metric.
    suite: SuitePlan | None = None
    # Whether every model's records count tokens, which a price would turn into a cost.
    has_tokens: bool = False


def init(
    paths: Sequence[Path],
    scores: Sequence[str],
    item: str | None,
    output: Path | None,
    read: Mapping[str, object],
    test_share: str | None = None,
) -> Started:
    """Writes a study of the `scores` in these files. `item` is the column of ids, if given."""
    study, drafted, remarks = draft(paths, scores, item, output, read, test_share)
    origin = str(paths[0]) if len(paths) == 1 else ""
    return Started(study, write_study(study, drafted, origin), remarks)


def draft(
    paths: Sequence[Path],
    scores: Sequence[str],
    item: str | None,
    output: Path | None,
    read: Mapping[str, object],
    test_share: str | None = None,
) -> tuple[Path, Draft, list[str]]:
    """Returns the study's path, its draft, and remarks on what was guessed. Writes nothing."""
    origin = str(paths[0]) if len(paths) == 1 else ""
    entries, refused, passed_over = survey(paths, scores, item, read_options(read, origin))
    if refused:
        raise InputError(map(with_option, refused))
    titles = list(dict.fromkeys(entry.dataset or "" for entry in entries))
    name = titles[0] if len(titles) == 1 else paths[0].name.partition(".")[0] if origin else ""
    study = output or Path(f"{safe_names([name], 'scores')[name]}.toml")
    check_new(study)
    try:
        plan = _plan(entries, scores, study.parent, read)
        plan.remarks += add_fold_keys(plan.datasets, entries, test_share)
    except Refused as refusal:
        raise InputError([with_option(refusal.problem(origin, ""))]) from None
    plan.remarks += [f"Passed over a log: {problem.message}" for problem in passed_over]
    titles = [plan.suite.group] if plan.suite and plan.suite.group else titles
    title = f"Models on {joined(titles, 'datasets')}"
    if len(titles) > _MOST_TITLED:
        title = f"{count(len(plan.models), 'model')} on {count(len(titles), 'dataset')}"
    values = {"title": title, "plan": plan}
    kind = "folds" if isinstance(entries[0], FoldRecords) else "graded"
    return study, Draft(f"{kind}.toml.jinja", values), plan.remarks


def _plan(
    entries: Sequence[ModelRecords], asked: Sequence[str], folder: Path, read: Mapping[str, object]
) -> Plan:
    """Builds the study's tables from these records, with paths relative to `folder`."""
    plan = Plan(remarks=list(dict.fromkeys(remark for e in entries for remark in e.remarks)))
    entries, shared_title = _with_one_primary(entries, plan.remarks)
    golds: dict[str, dict[str, str]] = {}
    datasets = safe_names((entry.dataset or "" for entry in entries), "data")
    models = safe_names((entry.model or "" for entry in entries), "model")
    by_dataset = {
        title: [entry for entry in entries if entry.dataset == title] for title in datasets
    }
    columns = {
        title: _shared_columns(of_dataset, asked) for title, of_dataset in by_dataset.items()
    }
    order = {name.partition(",")[0].casefold(): rank for rank, name in enumerate(asked)}
    read_columns = [column for shared in columns.values() for column in shared]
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
        elif not is_cost(column) and not isinstance(having[0], FoldRecords):
            gold = gold_plan(column, having)
            plan.metrics[name] |= gold.keys
            # First, since they may change the answer most.
            plan.remarks[:0] = gold.remarks
            for model, own in gold.by_model.items():
                golds.setdefault(model, {})[str(gold.keys["gold"])] = own
        is_logged = all(entry.source.tool for entry in having)
        title = _COST_TITLES.get(column, column) if is_logged else column
        plan.metrics[name] |= _title(name, (column == SCORE and shared_title) or title)
    common = {key: _common_value([entry.keys.get(key) for entry in entries]) for key in _KEYS}
    primary = {shared[0] for shared in columns.values()}
    if len(datasets) > 1 and len(primary) == 1:
        plan.suite = suite_plan(by_dataset, datasets, primary.pop())
        plan.remarks += plan.suite.remarks
    elif len(datasets) > 1:
        named = joined(sorted(map(quoted, primary)), "metrics")
        plan.remarks.append(f"The datasets' metrics differ ({named}), so there is no suite score.")
    plan.has_tokens = all(own_usage(e.source, e.rows, models[e.model or ""]) for e in entries)
    # A dataset needs a `where` filter if one file, or one model's glob, covers several datasets.
    paths = {
        title: _path([entry for entry in entries if entry.model == title], datasets, folder)
        for title in models
    }
    globbed = any(several for _, several in paths.values())
    # A glob might match other files too, so where it can, each dataset names its own table.
    has_tables = globbed and all(_is_one_table(part, read) for part in by_dataset.values())
    globbed = globbed and not has_tables
    for title, name in datasets.items():
        of_dataset = by_dataset[title]
        plan.datasets[name] = _title(name, title) | {"task": "scores"}
        keys = plan.datasets[name]
        if has_tables:
            keys["path"] = _path(of_dataset[:1], datasets, folder)[0]
            keys |= {"read": dict(read)} if read else {}
        keys |= {key: column for key, column in common.items() if column}
        pooled = globbed and len(by_dataset) > 1
        where = _where_filter([(entry, entry.of_dataset) for entry in of_dataset], always=pooled)
        if where:
            keys["where"] = where
        elif pooled:
            keys["where"] = {FILE: of_dataset[0].file.name}
        own_columns = of_dataset[0].dataset_columns
        if own_columns:
            keys["column"] = (
                own_columns[columns[title][0]] if len(columns[title]) == 1 else own_columns
            )
        if _has_parts(of_dataset):
            keys["slices"] = [TASK]
        if len(columns[title]) < len(metrics):
            keys["evaluation"] = {"metrics": [metrics[column] for column in columns[title]]}
        if _ran_other_items(of_dataset):
            keys["items"] = "common"
    partial = [quoted(t) for t, name in datasets.items() if "items" in plan.datasets[name]]
    if partial:
        plan.remarks.append(
            f"Not all models were run on the same items of {joined(partial, 'datasets')}. "
            'items = "common" leaves out those that some lack.'
        )
    for title, name in models.items():
        of_model = [entry for entry in entries if entry.model == title]
        path, several = paths[title]
        scores: Keys = {} if has_tables else {"path": path}
        where = _where_filter([(entry, entry.of_model) for entry in of_model], always=several)
        if where:
            scores["where"] = where
        used = {c: e.columns[c] for e in of_model for c in columns[e.dataset or ""]}
        renamed = {metric: column for metric, column in used.items() if metric != column}
        renamed = {} if of_model[0].dataset_columns else renamed
        if renamed:
            scores["column"] = next(iter(renamed.values())) if len(used) == 1 else renamed
        if title in golds:
            is_only = sum("gold" in keys for keys in plan.metrics.values()) == 1
            scores["gold"] = next(iter(golds[title].values())) if is_only else golds[title]
        scores |= {key: column for key, column in of_model[0].keys.items() if not common.get(key)}
        scores |= {"read": dict(read)} if read and not has_tables else {}
        plan.models[name], plan.scores[name] = _title(name, title), scores
        present = {entry.dataset for entry in of_model}
        if len(present) < len(datasets):
            plan.models[name]["datasets"] = [n for t, n in datasets.items() if t in present]
    return plan


def _with_one_primary(
    entries: Sequence[ModelRecords], remarks: list[str]
) -> tuple[Sequence[ModelRecords], str | None]:
    """The records with one first metric, and its title, if theirs are pass rates by several names.

    Without one primary metric the datasets would have no suite score.
    """
    firsts = {entry: next(iter(entry.columns)) for entry in entries}
    names = [*dict.fromkeys(firsts.values())]
    datasets = {entry.dataset for entry in entries}
    columns = {(entry.dataset, entry.columns[first]) for entry, first in firsts.items()}
    if len(names) < 2 or len(columns) > len(datasets) or not all(map(is_pass_rate, names)):
        return entries, None
    values = np.concatenate([_grades(entry, first).values for entry, first in firsts.items()])
    if (values < 0).any() or (values > 1).any():
        return entries, None

    def renamed(entry: ModelRecords) -> ModelRecords:
        (_, column), *others = entry.columns.items()
        own = {SCORE: column}
        return replace(entry, columns=own | dict(others), dataset_columns=own)

    remarks.append(
        f"{joined([*map(quoted, names)], 'scores')} are shares from 0 to 1. Took them for one "
        "metric, to give a suite score. Each dataset's column says which it reads."
    )
    return [*map(renamed, entries)], joined(names, "scores", "or")


def _title(name: str, title: str) -> Keys:
    return {} if name == title else {"title": title}


def _common_value(values: Iterable[str | None]) -> str | None:
    """The common value if all values are equal, and otherwise None."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _is_one_table(entries: Sequence[ModelRecords], read: Mapping[str, object]) -> bool:
    """Whether all of a dataset's records are in one file, which reads the same as its own table."""
    file, source = entries[0].file, entries[0].source
    if source.tool or any(entry.file != file or "records" in entry.keys for entry in entries):
        return False
    with suppress(Refused):
        return read_file(file, "", read_options(read, "")).names == source.table.names
    return False


def _has_parts(entries: Sequence[ModelRecords]) -> bool:
    """Whether a dataset is made of several tasks, each in a log of its own."""
    return len(entries) > len({entry.model for entry in entries})


def _ran_other_items(entries: Sequence[ModelRecords]) -> bool:
    """Whether the models' logs overlap in some items but not all. Logs list failed items too."""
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
    """Returns {"higher_is_better": ...} for a metric, or {} if its direction is unclear."""
    names = [find_score(e.source, e.rows, e.columns[column]).name for e in entries]
    stated = {
        log.directions.get(name)
        for entry, name in zip(entries, names, strict=True)
        for log in entry.source.logs_of(entry.rows).values()
    } - {None}
    if stated:
        return {"higher_is_better": stated.pop()} if len(stated) == 1 else {}
    values = np.concatenate([_grades(entry, column).values for entry in entries])
    in_files = loss_in_files(column, [entry.file.name for entry in entries])
    names = [in_files] if in_files else names if column == SCORE else [column]
    if all(is_negated_loss(name, values) for name in names):
        remarks.append(f'"{names[0]}" is a loss with its sign changed, so higher is better.')
        return {"higher_is_better": True}
    plain = {*map(plain_direction, names)}
    if all(map(says_negated, names)) or (in_files and not is_only_loss(in_files)):
        return {}
    if not all(map(may_be_lower, names)):
        if plain != {True}:
            remarks.append(f'Took a higher "{column}" to be better. See its higher_is_better.')
        return {"higher_is_better": True}
    # A pass/fail score is not a cost or loss, whatever its name suggests.
    are_passes = (asked or in_files) and np.isin(np.nan_to_num(values), (0, 1)).all()
    if plain != {False} or are_passes or are_negative(values):
        return {}
    if not is_cost(column):
        why = f', since the file is named "{in_files}"' if in_files else ""
        remarks.append(f'Took a lower "{column}" to be better{why}. See its higher_is_better.')
    return {"higher_is_better": False}


def _grades(entry: ModelRecords, metric: str) -> GradeColumn:
    column = find_score(entry.source, entry.rows, entry.columns[metric]).column
    return entry.source.grades(column).take(entry.rows)


def _empty(entry: ModelRecords, metric: str) -> Array:
    """Which of the records have an empty cell for the metric."""
    grades = _grades(entry, metric)
    return np.asarray(np.isnan(grades.values) & ~grades.odd)


def _shared_columns(entries: Sequence[ModelRecords], asked: Sequence[str]) -> list[str]:
    """The metrics to keep: the first, and any that all models have, if requested or complete."""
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


def _where_filter(
    conditions: Sequence[tuple[ModelRecords, dict[str, str]]], *, always: bool
) -> dict[str, str]:
    """The `where` filter for these records. Unless `always`, it omits constant columns."""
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
    # Split on whole words, so that the glob reads as a person would write it.
    words = [re.split(r"(_|\.(?=[a-zA-Z]))", file) for file in files]
    start = _shared_start(words)
    end = _shared_start([of_file[len(start) :][::-1] for of_file in words])[::-1]
    name = "*".join(glob.escape("".join(part)) for part in (start, end))
    deep = [] if len(set(places)) == 1 else ["**"]
    return Path(os.path.commonpath(places), *deep, name).as_posix(), True


def _shared_start(lists: Sequence[list[str]]) -> list[str]:
    places = zip(*lists, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, places)]
