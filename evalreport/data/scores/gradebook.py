"""The Gradebook: every model's grades and answers, lined up item by item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.gold_scale import on_one_scale
from evalreport.data.scores.groups import StatedWeight
from evalreport.data.scores.reading import Chosen
from evalreport.data.scores.records import Records
from evalreport.data.scores.reducers import MEAN, kind_and_k, reduced
from evalreport.data.scores.rules import MetricRule
from evalreport.data.scores.source import ANSWER, TASK
from evalreport.metrics.gold import Labels
from evalreport.metrics.grades import GoldScale, GradeScale
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.wording import count, quoted
from evalreport.study.schema.datasets import ReadSpec


@dataclass(frozen=True, eq=False)
class ModelGrades:
    """One model's grades by item.

    `first` indexes each item's first record. `samples` is the mean number per item and run.
    """

    records: Records
    prediction: Prediction
    first: Array
    samples: float
    runs: int


@dataclass(frozen=True, eq=False)
class Gradebook:
    """Every model's grades on the same items. `left_out` counts the items that some model lacks."""

    models: Mapping[str, ModelGrades]
    left_out: int
    # Each item's answer, for the models whose records have answers.
    answers: Mapping[str, pd.Series]
    # The id of every item that some record names, also of those that were left out.
    named_ids: Array
    # The dataset's share in the score of a harness's group, if it is one task of a group.
    stated_weight: StatedWeight | None = None
    # A hash of each item's question, by which a suite finds it in other datasets.
    questions: Array | None = None


def _in_every_run(ids: Array, runs: Array | None) -> pd.Index:
    """The items that these records have in every one of a model's runs."""
    if runs is None:
        return pd.Index(pd.unique(ids), object)
    cells = pd.DataFrame({"id": ids, "run": runs}).drop_duplicates()
    runs_of = cells["id"].value_counts(sort=False)
    return runs_of.index[runs_of == cells["run"].nunique()].astype(object)


def shared_items(
    models: Sequence[Chosen], records: Mapping[str, Records], listed: pd.Index | None, unit: str
) -> tuple[pd.Index, int, str | None]:
    """The ids of the items that all models have, the number left out, and any mismatch in words.

    The ids keep the order of those `listed` in a table of items. The mismatch is about items of
    which some model has no record: an item whose record the study drops is not one.
    """
    seen = pd.Index(np.concatenate([model.keys.ids for model in models]), object).unique()
    known = _natural_order(seen) if listed is None else listed.append(seen.difference(listed))
    recorded_by_model = {m.model: _in_every_run(m.keys.ids, m.keys.runs) for m in models}
    scored = [
        _in_every_run(model_records.ids, model_records.runs) for model_records in records.values()
    ]
    tables = [] if listed is None else [listed]
    recorded = reduce(pd.Index.intersection, [*recorded_by_model.values(), *tables])
    shared = known[known.isin(reduce(pd.Index.intersection, [recorded, *scored]))]
    mismatch = None
    if len(recorded) < len(known):
        mismatch = _mismatch(recorded_by_model, models, known, listed, len(recorded), unit)
    if mismatch and not len(recorded):
        raise Refused(f"{mismatch} Check that id names the same column in every file.", "items")
    if not len(shared):
        raise Refused(f"no {unit} is left that has a score from every model.", "items")
    return shared, len(known) - len(shared), mismatch


def _natural_order(ids: pd.Index) -> pd.Index:
    """Sorts ids by length and then as text, so that item 2 comes before item 10."""
    return pd.Index(sorted(ids, key=lambda id: (len(id), id)), object)


def _mismatch(
    recorded_by_model: Mapping[str, pd.Index],
    models: Sequence[Chosen],
    known: pd.Index,
    listed: pd.Index | None,
    shared: int,
    unit: str,
) -> str:
    """A sentence on the items that some model, or the table of items, lacks."""
    held = {f"the model {quoted(name)}": ids for name, ids in sorted(recorded_by_model.items())}
    held |= {} if listed is None else {"the table of items": listed}
    fewest = min(held, key=lambda name: len(held[name]))
    lacking = known[~known.isin(held[fewest])]
    short = sum(len(ids) < len(known) for ids in recorded_by_model.values())
    in_runs = " in every run" if any(model.keys.runs is not None for model in models) else ""
    return (
        f"{count(len(known), unit)} are named, and {shared:,} of them have a score from every "
        f"model{in_runs}: {fewest} has {len(held[fewest]):,}, and lacks {quoted(lacking[0])}"
        + (f". {short:,} models lack some" if short > 1 else "")
        + "."
    )


def item_hashes(models: Mapping[str, ModelGrades], ids: pd.Index) -> Array | None:
    """Each item's hash where logs carry one. Models whose items differ are refused."""
    hashed = {
        name: model.records.hashes[model.first]
        for name, model in sorted(models.items())
        if model.records.hashes is not None
    }
    for name, hashes in hashed.items():
        first = next(iter(hashed))
        differs = hashes != hashed[first]
        if differs.any():
            raise Refused(
                f"the models {quoted(first)} and {quoted(name)} were given different items under "
                f"the same ids: the logs' hashes differ for {differs.sum():,} of {len(ids):,}, "
                f"such as {quoted(ids[differs][0])}. Run both on one version of the task."
            )
    return next(iter(hashed.values()), None)


def grade(records: Records, ids: pd.Index, rules: Mapping[str, MetricRule]) -> ModelGrades:
    """A model's grade for each item, metric and run, by reducing the item's samples."""
    item = ids.get_indexer(pd.Index(records.ids, object))
    kept = np.flatnonzero(item >= 0)
    run = np.zeros(len(kept), int)
    if records.runs is not None:
        run = np.unique(records.runs[kept], return_inverse=True)[1]
    shape = len(ids), int(run.max()) + 1
    cell = item[kept] * shape[1] + run
    samples, grades, noise, weights = np.bincount(cell), [], [], []
    gold = np.zeros((len(ids), len(rules), shape[1], len(Labels._fields))) if records.gold else None
    first = kept[np.unique(item[kept], return_index=True)[1]]
    for index, (name, rule) in enumerate(rules.items()):
        values, spread = records.values[rule.column][kept], np.full(len(samples), np.nan)
        batch, weight = cell, np.ones(len(ids))
        if rule.of_logs:
            # The tool reduced each log's epochs alone, and repeated logs are then averaged.
            batch = pd.factorize(cell * (records.logs.max() + 1) + records.logs[kept])[0]
        _check_passes(name, rule, values, np.bincount(batch)[batch], records.ids[kept])
        if _is_mean(rule):
            means = reduced(MEAN, cell, values)
            with np.errstate(invalid="ignore"):
                spread = np.bincount(cell, (values - means[cell]) ** 2) / (samples - 1) / samples
        else:
            means = _by_cell(rule.reducer, cell, batch, values)
        if gold is not None and rule.gold:
            given = records.gold[name][kept]
            labels = _labels(name, rule, cell, batch, values, given, records.ids[kept])
            gold[:, index] = np.stack(labels, axis=-1).reshape(*shape, -1)
        if rule.average == "tasks":
            weight = _task_weights(name, records.table.take(first))
        elif rule.average == "parts":
            parts = _lengths(name, records.parts[rule.column][kept])
            weight = reduced(MEAN, item[kept], parts)
            if rule.reducer == MEAN:
                means = np.bincount(cell, values * parts) / np.bincount(cell, parts)
        grades.append(means.reshape(shape))
        noise.append(spread.reshape(shape).mean(axis=1) / shape[1])
        weights.append(weight)
    is_plain = all(rule.average == "items" for rule in rules.values())
    prediction = Prediction(
        grades[0].mean(axis=1),
        grades=np.stack(grades, axis=1),
        grade_noise=np.stack(noise, axis=1),
        grade_weights=None if is_plain else np.stack(weights, axis=1),
        gold=gold,
    )
    return ModelGrades(records, prediction, first, float(samples.mean()), shape[1])


def _is_mean(rule: MetricRule) -> bool:
    return rule.reducer == MEAN or (rule.reducer == "pass_at_1" and not rule.of_logs)


def _by_cell(reducer: str, cell: Array, batch: Array, values: Array) -> Array:
    """One grade for each item and run: the mean over its batches, each reduced alone."""
    cell_of_batch = cell[np.unique(batch, return_index=True)[1]]
    return reduced(MEAN, cell_of_batch, reduced(reducer, batch, values))


def _labels(
    name: str, rule: MetricRule, cell: Array, batch: Array, values: Array, gold: Array, ids: Array
) -> Labels:
    """The `gold` labels of the records, reduced as their grades are, for each item and run."""
    known, gold = ~np.isnan(gold), np.nan_to_num(gold)
    answers, labelled = np.bincount(cell), np.bincount(cell, known)
    _check_passes(name, rule, gold, np.bincount(batch)[batch], ids)
    if _is_mean(rule):
        sums = (np.bincount(cell, known * part) for part in (gold, values, gold == values))
        gold, judged, agreed = (total / np.maximum(labelled, 1) for total in sums)
        return Labels(gold, judged, agreed, labelled, answers)
    if (partly := ((labelled > 0) & (labelled < answers))[cell]).any():
        raise Refused(
            f'the metric "{name}" reduces all of an item\'s samples by "{rule.reducer}", and only '
            f'some of those of {quoted(ids[partly][0])} have a "{rule.gold}". Label all of an '
            "item's samples or none, or take gold from this metric."
        )
    gold, judged = (_by_cell(rule.reducer, cell, batch, part) for part in (gold, values))
    has_label = (labelled > 0) * 1.0
    agreed = has_label * np.isclose(gold, judged)
    return Labels(has_label * gold, has_label * judged, agreed, labelled, answers)


def _check_passes(name: str, rule: MetricRule, values: Array, samples: Array, ids: Array) -> None:
    """Raises `Refused` if a reducer such as pass@k has under k samples, or non-binary scores.

    Partial scores are allowed where a log's own reducer is used: Inspect counts them as fails.
    """
    _, k = kind_and_k(rule.reducer)
    if k and not rule.of_logs and (partial := ~np.isin(values, (0, 1))).any():
        raise Refused(
            f'the metric "{name}" counts passes, and one score is {values[partial][0]:g}.'
        )
    few = samples < k
    if few.any():
        raise Refused(
            f'the metric "{name}" needs {k:,} samples of each item, and '
            f"{quoted(ids[few][0])} has {samples[few][0]:,}."
        )


def _task_weights(name: str, items: RawTable) -> Array:
    """Item weights under which every task counts the same."""
    if not items.has(TASK):
        raise Refused(f'the metric "{name}" averages tasks, and there is no column "{TASK}".')
    tasks = pd.factorize(Cells(items, ReadSpec()).require(items.find(TASK)))[0]
    return np.asarray(1 / np.bincount(tasks)[tasks])


def _lengths(name: str, parts: Array) -> Array:
    """The length of each record's list of passes. A record with no list gets the mean length."""
    if not parts.any():
        raise Refused(f'the metric "{name}" averages parts, and no score is a list of passes.')
    return np.where(parts > 0, parts, parts[parts > 0].mean())


def describe(
    models: Sequence[ModelGrades], rules: Mapping[str, MetricRule]
) -> tuple[GradeScale, ...]:
    """The scale of each metric's grades, over all models."""
    described, has_runs = [], any(model.runs > 1 for model in models)
    for index, (name, rule) in enumerate(rules.items()):
        values = np.concatenate([model.records.values[rule.column] for model in models])
        parts = np.concatenate([model.records.parts[rule.column] for model in models])
        grades = [m.prediction.grades[:, index] for m in models if m.prediction.grades is not None]
        kind, k = kind_and_k(rule.reducer)
        shares = bool(k or (np.isin(values, (0, 1)) | (parts > 0)).all())
        params: dict[str, object] = {} if rule.average == "items" else {"average": rule.average}
        if kind != MEAN:
            params |= {"pass_at": k} if kind == "pass_at" else {"reducer": rule.reducer}
        described.append(
            GradeScale(
                name,
                shares=shares,
                whole=shares
                and all(
                    np.isin(model_grades.mean(axis=1), (0, 1)).all() for model_grades in grades
                ),
                negative=bool(values.min() < 0),
                has_runs=has_runs,
                higher_is_better=rule.higher_is_better,
                params=params,
                counts_items=rule.average == "items" and not parts.any(),
                gold=_gold_scale(models, name, rules),
            )
        )
    return tuple(described)


def _gold_scale(
    models: Sequence[ModelGrades], name: str, rules: Mapping[str, MetricRule]
) -> GoldScale | None:
    rule = rules[name]
    if rule.gold is None:
        return None
    labels = np.concatenate([model.records.gold[name] for model in models])
    labels = labels[~np.isnan(labels)]
    shares = bool(kind_and_k(rule.reducer)[1] or np.isin(labels, (0, 1)).all())
    plain = (key for key, other in rules.items() if other.column == rule.column and not other.gold)
    is_negative = bool((labels < 0).any())
    grades = np.concatenate([model.records.values[rule.column] for model in models])
    is_alike = on_one_scale(grades, labels, rule.gold_range)
    return GoldScale(
        rule.gold, rule.column, shares, is_negative, rule.shared_gold, tuple(plain), is_alike
    )


def answers_of(
    models: Mapping[str, ModelGrades], ids: pd.Index, primary: MetricRule
) -> dict[str, pd.Series]:
    """Each model's answer to each item, in the order of `ids`, where its records have answers."""
    by_model = {
        name: _worst_answers(model, ids, primary)
        for name, model in models.items()
        if model.records.table.has(ANSWER)
    }
    # If all models have the same answers but different grades, the column holds expected answers.
    alike = all(answers.equals(next(iter(by_model.values()))) for answers in by_model.values())
    grades = {models[name].prediction.values.tobytes() for name in by_model}
    return {} if alike and len(grades) > 1 else by_model


def _worst_answers(model: ModelGrades, ids: pd.Index, primary: MetricRule) -> pd.Series:
    """Each item's answer from its worst sample or run, which shows why it lost points."""
    records = model.records
    signed_grades = records.values[primary.column] * (1 if primary.higher_is_better else -1)
    item = ids.get_indexer(pd.Index(records.ids, object))
    order = np.argsort(signed_grades, kind="stable")
    order = order[item[order] >= 0]
    table = records.table.take(order[np.unique(item[order], return_index=True)[1]])
    cells = Cells(table, ReadSpec())
    answers = cells.written(table.find(ANSWER)).reset_index(drop=True)
    # A metric such as acc_norm chooses an option by a rule of its own.
    column = f"{ANSWER}.{records.names[primary.column]}"
    if column in table.names:
        metric_answers = cells.written(column).reset_index(drop=True)
        return metric_answers.where(metric_answers != "", answers)
    return answers
