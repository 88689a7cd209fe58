"""Lines up the models' records item by item, and averages each item's samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy import special

from evalreport.data.scores.records import Records
from evalreport.errors import Refused
from evalreport.metrics.marks import Mark
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.wording import count, quoted
from evalreport.study.schema.study import MetricSpec

_COMMON = 'To compare them on the items that all have, set the dataset\'s items = "common".'


@dataclass(frozen=True, eq=False)
class ModelMarks:
    """One model's marks. `first` has each item's first record, and `samples` is a mean count."""

    records: Records
    prediction: Prediction
    first: Array
    samples: float
    runs: int


@dataclass(frozen=True, eq=False)
class Gradebook:
    """Every model's marks on the same items. Those that some model lacks are `left_out`."""

    models: Mapping[str, ModelMarks]
    left_out: int


def covered(records: Records) -> pd.Index:
    """The items that every run of a model has."""
    runs = 0 if records.runs is None else records.runs
    cells = pd.DataFrame({"id": records.ids, "run": runs}).drop_duplicates()
    runs_of = cells["id"].value_counts(sort=False)
    return runs_of.index[runs_of == cells["run"].nunique()].astype(object)


def shared_items(
    models: Mapping[str, Records], listed: pd.Index | None, *, common: bool
) -> tuple[pd.Index, int]:
    """The items to score, in the order of any that are `listed`, and how many are left out."""
    whole = {name: covered(records) for name, records in models.items()}
    seen = pd.Index(np.concatenate([each.ids for each in models.values()]), object).unique()
    known = _in_order(seen) if listed is None else listed.append(seen.difference(listed))
    held = [*whole.values(), *([] if listed is None else [listed])]
    shared = known[known.isin(reduce(pd.Index.intersection, held))]
    if len(shared) < len(known) and not (common and len(shared)):
        raise Refused(_mismatch(whole, models, known, listed, len(shared)), "items")
    return shared, len(known) - len(shared)


def _in_order(ids: pd.Index) -> pd.Index:
    """The order that they would have in any file: item 2 comes before item 10."""
    return pd.Index(sorted(ids, key=lambda id: (len(id), id)), object)


def _mismatch(
    whole: Mapping[str, pd.Index],
    models: Mapping[str, Records],
    known: pd.Index,
    listed: pd.Index | None,
    shared: int,
) -> str:
    held = {f"the model {quoted(name)}": ids for name, ids in sorted(whole.items())}
    held |= {} if listed is None else {"the table of items": listed}
    fewest = min(held, key=lambda name: len(held[name]))
    lacking = known[~known.isin(held[fewest])]
    short = sum(len(ids) < len(known) for ids in whole.values())
    in_runs = " in every run" if any(each.runs is not None for each in models.values()) else ""
    return (
        f"{count(len(known), 'item')} are named, and {shared:,} of them have a score from every "
        f"model{in_runs}: {fewest} has {len(held[fewest]):,}, and lacks {quoted(lacking[0])}"
        + (f". {short:,} models lack some" if short > 1 else "")
        + (f". {_COMMON}" if shared else ". Check that id names the same column in every file.")
    )


def item_hashes(models: Mapping[str, ModelMarks], ids: pd.Index) -> Array | None:
    """Each item's hash where logs carry one. Models whose items differ are refused."""
    hashed = {
        name: model.records.hashes[model.first]
        for name, model in sorted(models.items())
        if model.records.hashes is not None
    }
    for name, hashes in hashed.items():
        first = next(iter(hashed))
        if (odd := hashes != hashed[first]).any():
            raise Refused(
                f"the models {quoted(first)} and {quoted(name)} were given different items under "
                f"the same ids: the logs' hashes differ for {odd.sum():,} of {len(ids):,}, such as "
                f"{quoted(ids[odd][0])}. Run both on one version of the task."
            )
    return next(iter(hashed.values()), None)


def grade(records: Records, ids: pd.Index, metrics: Mapping[str, MetricSpec]) -> ModelMarks:
    """A model's marks for these items, each of which it has in every run."""
    item = ids.get_indexer(pd.Index(records.ids, object))
    kept = np.flatnonzero(item >= 0)
    run = np.zeros(len(kept), int)
    if records.runs is not None:
        run = np.unique(records.runs[kept], return_inverse=True)[1]
    shape = len(ids), int(run.max()) + 1
    cell = item[kept] * shape[1] + run
    samples, marks, noise = np.bincount(cell), [], []
    for name, spec in metrics.items():
        values = _values(records, spec)[kept]
        sums = np.bincount(cell, values)
        if spec.pass_at is not None:
            _check_pass_at(name, spec.pass_at, values, samples, ids.repeat(shape[1]))
        means = sums / samples
        with np.errstate(invalid="ignore"):
            spread = np.bincount(cell, (values - means[cell]) ** 2) / (samples - 1) / samples
        if (spec.pass_at or 1) > 1:
            means, spread = pass_at(spec.pass_at or 1, samples, sums), np.full(len(sums), np.nan)
        marks.append(means.reshape(shape))
        noise.append(spread.reshape(shape).mean(axis=1) / shape[1])
    prediction = Prediction(
        marks[0].mean(axis=1), marks=np.stack(marks, axis=1), mark_noise=np.stack(noise, axis=1)
    )
    first = kept[np.unique(item[kept], return_index=True)[1]]
    return ModelMarks(records, prediction, first, float(samples.mean()), shape[1])


def pass_at(k: int, samples: Array, passes: Array) -> Array:
    """The chance that k of the samples hold a pass, as in Chen and others (2021)."""
    fails = samples - passes
    none = special.gammaln(fails + 1) - special.gammaln(np.maximum(fails - k, 0) + 1)
    any_k = special.gammaln(samples + 1) - special.gammaln(samples - k + 1)
    return np.where(fails < k, 1.0, -np.expm1(none - any_k) + 0.0)


def _values(records: Records, spec: MetricSpec) -> Array:
    return records.values[spec.column or "score"]


def _check_pass_at(name: str, k: int, values: Array, samples: Array, ids: pd.Index) -> None:
    if (odd := ~np.isin(values, (0, 1))).any():
        raise Refused(f'the metric "{name}" counts passes, and one score is {values[odd][0]:g}.')
    if (few := samples < k).any():
        raise Refused(
            f'the metric "{name}" needs {k:,} samples of each item, and '
            f"{quoted(ids[few][0])} has {samples[few][0]:,}."
        )


def describe(models: Sequence[ModelMarks], metrics: Mapping[str, MetricSpec]) -> tuple[Mark, ...]:
    """What each metric's marks are like, over all models."""
    found = []
    for at, (name, spec) in enumerate(metrics.items()):
        values = np.concatenate([_values(model.records, spec) for model in models])
        marks = [m.prediction.marks[:, at] for m in models if m.prediction.marks is not None]
        shares = bool(np.isin(values, (0, 1)).all())
        whole = shares and all(np.isin(each.mean(axis=1), (0, 1)).all() for each in marks)
        has_runs = any(model.runs > 1 for model in models)
        found.append(Mark(name, shares, whole, bool(values.min() < 0), has_runs))
    return tuple(found)
