"""A dataset of graded items, from its models' scores and any table of the items themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.reading import make_dataset, read_ids
from evalreport.data.roles import find_roles
from evalreport.data.scores import folds, wide
from evalreport.data.scores.gold import check_enough, with_gold
from evalreport.data.scores.gradebook import (
    Gradebook,
    answers_of,
    describe,
    grade,
    item_hashes,
    shared_items,
)
from evalreport.data.scores.grading import GradeReader, RecordGrades
from evalreport.data.scores.groups import stated_weight
from evalreport.data.scores.item_text import question_hashes
from evalreport.data.scores.opening import open_scores
from evalreport.data.scores.prices import priced, unpriced
from evalreport.data.scores.reading import Chosen, Inquiry, choose, table_of
from evalreport.data.scores.records import Records, check_sparse, records_of
from evalreport.data.scores.repeats import check_repeats, numbering_of
from evalreport.data.scores.rules import RuleBuilder
from evalreport.data.scores.selection import near_misses
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.values import SCORE
from evalreport.metrics.prediction import Array
from evalreport.study.problems import Problems
from evalreport.study.schema.scores import Fill
from evalreport.study.schema.study import MetricSpec
from evalreport.study.study import Study
from evalreport.tasks.scores import Scores

# The leading space avoids a clash with real column names, which are trimmed.
_PLACEHOLDER_TARGET = " item"


def read_items(
    study: Study, name: str, table: RawTable | None, problems: Problems
) -> Dataset | None:
    """Reads a dataset of graded items. Returns None if a problem was reported.

    Item columns, such as the group, come from the dataset's own `table`, or else from the first
    model, by name, that has them.
    """
    spec, before, metrics = study.spec.datasets[name], len(problems), _metrics(study, name)
    inquiry, place = Inquiry(problems), ("datasets", name)
    chosen = _choose(study, name, table, metrics, inquiry)
    if len(problems) > before:
        return None
    has_items = not folds.are_folds(study, name, chosen)
    if not has_items:
        folds.check_folds(study, name, chosen, metrics, inquiry)
        if len(problems) > before:
            return None
    records = _records(chosen, metrics, inquiry)
    if len(records) < len(chosen):
        return None
    weighted = spec.weight is not None
    rules = {
        key: RuleBuilder(key, metric, chosen, weighted, inquiry).rule()
        for key, metric in metrics.items()
    }
    # If the dataset's table holds the scores, it may have several rows for each item.
    item_table = None if any(model.spec.path is None for model in chosen) else table
    listed = None if item_table is None else _listed_ids(item_table, study, name)
    records = with_gold(name, chosen, records, metrics, (item_table, listed, spec), inquiry)
    unit = "item" if has_items else "fold"
    ids, left_out, mismatch = shared_items(chosen, records, listed, unit)
    if mismatch and spec.items != "common":
        when = f"only the {unit}s that all have are to count"
        inquiry.ask(place, mismatch, (when, "items", "common"))
    models, has_problems = {}, len(problems) > before
    for model in chosen:
        # After an ambiguity was reported, a guess is in use, so discard the errors that follow.
        with (Problems("") if has_problems else problems.at(*model.place)).catching():
            models[model.model] = grade(records[model.model], ids, rules)
    if len(models) < len(chosen):
        return None
    order = sorted(chosen, key=lambda model: (model.spec.path is not None, model.model))
    tables = [records[m.model].table.take(models[m.model].first) for m in order]
    if item_table is not None and listed is not None:
        tables.insert(0, item_table.take(listed.get_indexer(ids)))
    items = _with_all_columns(tables)
    if has_items and not spec.settles_groups:
        folds.ask_about_folds(name, chosen, inquiry)
        sliced = (column for _, columns in study.slicings(name) for column in columns)
        exempt = {m.item for m in chosen} | {items.find(c) for c in sliced if items.has(c)}
        grades = [model.prediction.values for model in models.values()]
        numbering = numbering_of(chosen) if item_table is None else None
        check_repeats(name, Cells(items, spec.read), grades, numbering, exempt, inquiry)
    dataset = _dataset(study, name, items, ids, item_hashes(models, ids), problems)
    if dataset is not None and len(problems) == before:
        check_enough(name, dataset.truth, models, rules, inquiry)
    if dataset is None or len(problems) > before:
        return None
    answers = answers_of(models, ids, next(iter(rules.values())))
    named = np.concatenate([model.keys.ids for model in chosen])
    questions = question_hashes(Cells(items, spec.read)) if has_items else None
    weight = stated_weight(chosen)
    gradebook = Gradebook(models, left_out, answers, pd.unique(named), weight, questions)
    readings = (*dataset.metadata.readings, *inquiry.readings)
    graded = [*models.values()]
    scales = describe(graded, rules)
    return replace(
        dataset,
        target_name="",
        task=Scores(scales=scales)
        if has_items
        else folds.task_of(scales, graded, rules, spec.test_share),
        ids=ids.to_numpy(),
        metadata=replace(dataset.metadata, grades=gradebook, readings=readings),
    )


def _dataset(
    study: Study,
    name: str,
    table: RawTable,
    ids: pd.Index,
    hashes: Array | None,
    problems: Problems,
) -> Dataset | None:
    """Makes a Dataset of the items' columns, with a hash of each item as a placeholder target."""
    keys = ids if hashes is None else zip(ids, hashes, strict=True)
    # Two benchmarks often number their items alike, so the dataset's name counts too.
    # Under another test share, folds' stored influences could not be paired with these.
    share = study.spec.datasets[name].test_share
    title = (name, share) if share else name
    placeholders = np.array([int(digest(title, key)[:12], 16) for key in keys], float)
    table = replace(
        table,
        frame=table.frame.assign(**{_PLACEHOLDER_TARGET: placeholders}),
        target=_PLACEHOLDER_TARGET,
    )
    # Skip the check of unique ids: `ids` is known, and a log's ids may repeat across tasks.
    spec = study.spec.datasets[name].model_copy(update={"id": None})
    datasets = {**study.spec.datasets, name: spec}
    study = replace(study, spec=study.spec.model_copy(update={"datasets": datasets}))
    roles = find_roles(table, study, name, problems)
    if not roles.complete:
        return None
    return make_dataset(table, roles, spec, Scores, problems.at("datasets", name), trains=False)


def _metrics(study: Study, name: str) -> dict[str, MetricSpec]:
    """The dataset's metrics that read a column, the primary one first."""
    named = ((key, study.spec.metrics.get(key)) for _, key in study.named_metrics(name))
    metrics = {key: spec for key, spec in named if spec and spec.column is not None}
    if not metrics:
        Scores().metric((study.evaluation(name).metrics or ["score"])[0])
    if not study.spec.datasets[name].gold:
        return {key: spec.model_copy(update={"gold": None}) for key, spec in metrics.items()}
    return metrics


def _choose(
    study: Study,
    name: str,
    table: RawTable | None,
    metrics: Mapping[str, MetricSpec],
    inquiry: Inquiry,
) -> list[Chosen]:
    """Selects each model's records. A model's `id`, `sample` and `run` override the dataset's."""
    dataset, chosen = study.spec.datasets[name], []
    models = study.models(name)
    columns = unpriced([spec.column or SCORE for spec in metrics.values()], models)
    own_table = table and ScoreSource(Cells(table, dataset.read), dataset.origin)
    for key, model in models.items():
        spec = model.scores
        if spec is None:
            inquiry.problems.at("models", key).add(
                f'needs scores = "FILE" for "{name}", whose items were graded elsewhere. Or give '
                "it other datasets."
            )
            continue
        with inquiry.problems.at("models", key, "scores").catching():
            named = spec.id or dataset.fold or dataset.id
            item = named[0] if named else None
            path = spec.path_for(name, key)
            if path:
                where = table_of("models", key, "scores")
                source = open_scores(study.folder / path, spec, item, where)
            elif not own_table:
                raise Refused(f'is required, since "{name}" has no table of its own.', "path")
            elif unused := spec.given("format", "read"):
                raise Refused("needs path. The dataset says how to read its own table.", unused[0])
            else:
                source = own_table
            # Ignore the dataset's `sample` column for a log that lacks it: logs have their own.
            lacks_sample = source.tool and not source.table.has(dataset.sample or "")
            keys = {
                "where": dataset.where | spec.where,
                "id": named,
                "column": spec.column or dataset.column,
                "sample": spec.sample or (None if lacks_sample else dataset.sample),
                "run": spec.run or dataset.run,
            }
            spec = spec.model_copy(update=keys)
            source, item = folds.keyed(
                source, spec, columns, name, inquiry, folds=bool(dataset.fold)
            )
            selected = choose(key, spec.model_copy(update={"id": item and [item]}), source, columns)
            chosen.append(priced(selected, models, inquiry))
            if not source.tool:
                for text in near_misses(source, selected.spec.where, selected.rows):
                    inquiry.state(text, model=key)
            if item and source.table.has(item) and selected.item != source.table.find(item):
                inquiry.state(
                    f'"{item}" numbers the samples, so "{selected.item}" names the items.'
                )
    return chosen


def _records(
    models: Sequence[Chosen], metrics: Mapping[str, MetricSpec], inquiry: Inquiry
) -> dict[str, Records]:
    """Each model's records, by its name. Metrics that read one column share their grades."""
    grades: dict[str, dict[str, RecordGrades]] = {}
    for column in models[0].scores:
        of_column = {name: m for name, m in metrics.items() if (m.column or SCORE) == column}
        overrides: dict[str, Fill] = {}
        for name, metric in of_column.items():
            for cell, fill in metric.marks.items():
                if overrides.setdefault(cell, fill) != fill:
                    message = f'gives "{cell}" another mark than a metric of the same column does.'
                    inquiry.refuse(("metrics", name, "marks"), Refused(message))
        reader = GradeReader(column, next(iter(of_column)), overrides, inquiry)
        grades[column] = reader(models)
        check_sparse(reader, [*grades[column].values()])
    records = {}
    for model in models:
        with inquiry.problems.at(*model.place).catching():
            by_column = {column: of_models[model.model] for column, of_models in grades.items()}
            records[model.model] = records_of(model, by_column, inquiry)
    return records


def _listed_ids(table: RawTable, study: Study, name: str) -> pd.Index:
    """The ids in the dataset's table of items."""
    spec = study.spec.datasets[name]
    if spec.id is None and not table.has("id"):
        raise Refused('is needed to match the table of items with the scores: id = "NAME".', "id")
    source = ScoreSource(Cells(table, spec.read), spec.origin)
    source, column = wide.with_key(source, tuple(spec.id or ["id"]))
    table, column = source.table, source.table.find(column)
    # Normalise the ids as those of the scores are, so that 1.0 matches 1.
    id_text = source.text(column, np.arange(len(table.frame)))
    ids = replace(table, frame=table.frame.assign(**{column: id_text}))
    return pd.Index(read_ids(Cells(ids, spec.read), column), object)


def _with_all_columns(tables: list[RawTable]) -> RawTable:
    """The first table, with the columns that only the others have."""
    first = tables[0]
    for other in tables[1:]:
        new = (name for name in other.names if name not in first.frame)
        extra = [name for name in new if not first.has(name)]
        if extra:
            added = other.frame[extra].set_axis(first.frame.index)
            first = replace(first, frame=first.frame.assign(**dict(added.items())))
    return first
