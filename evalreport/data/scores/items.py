"""A dataset of graded items, from its models' scores and any table of the items themselves."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalreport.data.dataset import Dataset
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.reading import make_dataset, read_ids
from evalreport.data.roles import find_roles
from evalreport.data.scores.answers import answers_of
from evalreport.data.scores.gradebook import Gradebook, describe, grade, item_hashes, shared_items
from evalreport.data.scores.reading import read_records
from evalreport.data.scores.records import Records
from evalreport.errors import Refused
from evalreport.hashing import digest
from evalreport.study.problems import Problems
from evalreport.study.schema.study import MetricSpec
from evalreport.study.study import Study
from evalreport.tasks.scores import Scores

# No table's column has this name, since names are trimmed.
_STAND_IN = " item"


def read_items(
    study: Study, name: str, table: RawTable | None, problems: Problems
) -> Dataset | None:
    """The dataset, or None where a problem was reported.

    With no `table`, columns such as a group's come from the first model, by name, that has them.
    """
    spec, before, metrics = study.spec.datasets[name], len(problems), _metrics(study, name)
    records = _read_models(study, name, metrics, problems)
    if len(problems) > before:
        return None
    listed = None if table is None else _listed(table, study, name)
    ids, left_out = shared_items(records, listed, common=spec.items == "common")
    models = {}
    for key, own in records.items():
        with problems.at("models", key, "scores").catching():
            models[key] = grade(own, ids, metrics)
    if len(problems) > before:
        return None
    hashes = item_hashes(models, ids)
    if table is None or listed is None:
        tables = [models[key].records.table.take(models[key].first) for key in sorted(models)]
        table = _widest(tables)
    else:
        table = table.take(listed.get_indexer(ids))
    keys = ids if hashes is None else zip(ids, hashes, strict=True)
    # Two benchmarks often number their items alike, so the dataset's name counts too.
    stand_ins = np.array([int(digest(name, key)[:12], 16) for key in keys], float)
    table = replace(table, frame=table.frame.assign(**{_STAND_IN: stand_ins}), target=_STAND_IN)
    # The ids are known, and a log's own column may repeat from one of its tasks to the next.
    spec = spec.model_copy(update={"id": None})
    datasets = {**study.spec.datasets, name: spec}
    study = replace(study, spec=study.spec.model_copy(update={"datasets": datasets}))
    roles = find_roles(table, study, name, problems)
    here = problems.at("datasets", name)
    dataset = roles.complete and make_dataset(table, roles, spec, Scores, here, trains=False)
    if not dataset:
        return None
    return replace(
        dataset,
        target_name="",
        task=Scores(marks=describe([*models.values()], metrics)),
        ids=ids.to_numpy(),
        grades=Gradebook(models, left_out, answers_of(models, ids, next(iter(metrics.values())))),
    )


def _metrics(study: Study, name: str) -> dict[str, MetricSpec]:
    """Those that read a column, the primary one first."""
    named = ((key, study.spec.metrics.get(key)) for _, key in study.named_metrics(name))
    metrics = {key: spec for key, spec in named if spec and spec.column is not None}
    if not metrics:
        Scores().metric((study.evaluation(name).metrics or ["score"])[0])
    return metrics


def _read_models(
    study: Study, name: str, metrics: dict[str, MetricSpec], problems: Problems
) -> dict[str, Records]:
    dataset, records = study.spec.datasets[name], {}
    columns = list(dict.fromkeys(spec.column for spec in metrics.values() if spec.column))
    for key, model in study.models(name).items():
        if model.scores is None:
            problems.at("models", key).add(
                f'needs scores = "FILE" for "{name}", whose items were graded elsewhere. Or give '
                "it other datasets."
            )
            continue
        with problems.at("models", key, "scores").catching():
            records[key] = read_records(
                model.scores.model_copy(update={"where": dataset.where | model.scores.where}),
                study.folder / model.scores.path_for(name, key),
                id=dataset.id,
                columns=columns,
                sample=dataset.sample,
                run=dataset.run,
            )
    return records


def _listed(table: RawTable, study: Study, name: str) -> pd.Index:
    spec = study.spec.datasets[name]
    if spec.id is None and not table.has("id"):
        raise Refused('is needed to match the table of items with the scores: id = "NAME".', "id")
    return pd.Index(read_ids(Cells(table, spec.read), table.find(spec.id or "id")), object)


def _widest(tables: list[RawTable]) -> RawTable:
    """The first table, with the columns that only the others have."""
    first = tables[0]
    for other in tables[1:]:
        if extra := [name for name in other.names if name not in first.frame]:
            added = other.frame[extra].set_axis(first.frame.index)
            first = replace(first, frame=first.frame.assign(**dict(added.items())))
    return first
