"""Caches the results of fits between builds, as JSON and raw arrays."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from evalreport.core.cache import Cache
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.execution.fits import (
    Equation,
    Fit,
    FitResult,
    Outcome,
    Permutations,
    Responses,
    Uncertainty,
    Workload,
)
from evalreport.inputs.inputs import Inputs
from evalreport.inputs.records import Record, TraceRecords
from evalreport.metrics.prediction import Array, Prediction
from evalreport.usercode.trace import Trace
from evalreport.usercode.versions import FIT_CODE

# The version of the entry format. It is part of each key, so older entries are never read.
_LAYOUT = 3


@dataclass(frozen=True, eq=False)
class Store:
    """The cache of one dataset's fits. `keys` maps each requested fit's key to its cache key.

    What each fit read is added to `inputs.trace`, whether the fit ran or was reused.
    """

    cache: Cache
    workload: Workload
    records: TraceRecords
    inputs: Inputs
    keys: dict[str, str] = field(default_factory=dict)
    _parts: dict[tuple[object, ...], tuple[Inputs, str | None]] = field(default_factory=dict)
    _data: dict[tuple[object, ...], str] = field(default_factory=dict)

    def get(self, fits: Iterable[Fit]) -> dict[str, FitResult]:
        """Returns the cached results that are still valid, by fit key."""
        if not self.cache or not self.workload.is_hashable:
            return {}
        wanted, results = {}, {}
        for fit in fits:
            inputs, code = self._inputs_of(fit)
            if code is not None:
                key = self.keys[fit.key] = digest(_LAYOUT, code, self._data_of(fit), fit.key)
                wanted[key] = fit, inputs
        # Most fits of a model read the same files, so validate each record of reads only once.
        is_valid: dict[tuple[str, Inputs], bool] = {}
        for key, content in self.cache.get_many("fits", wanted):
            (fit, inputs), (result, record) = wanted[key], _unpack(content)
            if (checked := (repr(record), inputs)) not in is_valid:
                if (trace := self.records.check(inputs, record)) is not None:
                    self.inputs.trace.add(trace)
                is_valid[checked] = trace is not None
            limit = self.workload.time_limit(fit)
            if is_valid[checked] and (limit is None or result.seconds <= limit):
                results[fit.key] = result
        return results

    def put(self, fits: Iterable[Fit], outcomes: Mapping[str, Outcome]) -> None:
        """Caches these fits' results, except failures and fits whose inputs are not fully known."""
        contents = {}
        # Candidates that shared one fit also share one trace.
        records: dict[tuple[Trace, Inputs], Record | None] = {}
        for fit in fits:
            outcome = outcomes[fit.key]
            trace = outcome.trace
            if trace.contacts and fit.is_versioned:
                trace = replace(trace, contacts=set())
            self.inputs.trace.add(trace)
            if fit.key in self.keys and isinstance(outcome, FitResult):
                inputs = self._inputs_of(fit)[0]
                if (shared := (outcome.trace, inputs)) not in records:
                    records[shared] = self.records.record(inputs, trace)
                if (record := records[shared]) and not inputs.quotes(_texts(outcome), trace):
                    contents[self.keys[fit.key]] = _pack(outcome, record)
        self.cache.put_many("fits", contents)

    def _inputs_of(self, fit: Fit) -> tuple[Inputs, str | None]:
        """The code and files that a fit depends on, and their hash, or None if uncacheable."""
        arguments = fit.learner.code.arguments.union(*(m.arguments for m in fit.metrics))
        if (kind := (fit.code_names, arguments)) not in self._parts:
            inputs = self.inputs.part(*kind)
            self._parts[kind] = inputs, inputs.key(*FIT_CODE)
        return self._parts[kind]

    def _data_of(self, fit: Fit) -> str:
        if (kind := (fit.learner.hashes[-1], repr(fit.importance), fit.external)) not in self._data:
            self._data[kind] = _hash_data(self.workload.dataset, fit)
        return self._data[kind]


def _hash_data(dataset: Dataset, fit: Fit) -> str:
    """A hash of the data that a fit can read. `fit.key` covers its pipeline and its rows."""

    def features(owner: Dataset) -> list[tuple[object, ...]]:
        columns = [owner.columns[name] for name in fit.learner.features]
        return [(column.hash, column.unseen, column.own and column.own.hash) for column in columns]

    reads_history = fit.metrics or not fit.learner.features
    externals = dataset.externals.items() if fit.external else ()
    return digest(
        dataset.target_hash,
        (dataset.task.name, dataset.task.classes, dataset.task.ordered, dataset.task.levels),
        (dataset.groups and dataset.groups.hash, dataset.groups_are_copies),
        dataset.times,
        dataset.history.hash if dataset.history and reads_history else None,
        features(dataset),
        [dataset.metric_columns[name].hash for metric in fit.metrics for name in metric.columns],
        [(name, len(external.y), features(external)) for name, external in externals],
    )


def _texts(result: FitResult) -> list[str]:
    """A result's warnings and reasons, which may quote the user's code."""
    explanations = result.permutations, result.equation, result.uncertainty, result.responses
    reasons = [*result.external.values(), *(part.reason for part in explanations if part)]
    return [*result.warnings, *(reason for reason in reasons if isinstance(reason, str))]


def _pack(result: FitResult, record: Record) -> bytes:
    """Encodes a cache entry: a line of JSON, and then the bytes of each array that it lists."""
    sides: dict[str, object] = {"test": result.test, "train": result.train}
    sides |= {f"external {name}": external for name, external in result.external.items()}
    arrays = {
        f"{side}.{name}": array
        for side, prediction in sides.items()
        for name, array in (prediction.arrays if isinstance(prediction, Prediction) else {}).items()
    }
    permutations = result.permutations
    for name in ("losses", "moments"):
        if (array := getattr(permutations, name, None)) is not None:
            arrays[f"permutations.{name}"] = array
    header = {
        "arrays": {name: [array.shape, array.dtype.str] for name, array in arrays.items()},
        "times": {name: getattr(result, name) for name in ("fit_time", "predict_time", "seconds")},
        "external": {n: e if isinstance(e, str) else None for n, e in result.external.items()},
        "rounds": result.rounds,
        "shared": result.shared,
        "record": record,
        "warnings": result.warnings,
        "permutations": permutations and [permutations.rows, permutations.reason],
        "equation": result.equation and vars(result.equation),
        "uncertainty": result.uncertainty and vars(result.uncertainty),
        "responses": result.responses and vars(result.responses),
    }
    packed = (array.tobytes() for array in arrays.values())
    return b"".join([json.dumps(header).encode(), b"\n", *packed])


def _unpack(content: bytes) -> tuple[FitResult, Record]:
    start = content.index(b"\n") + 1
    header, arrays = json.loads(content[:start]), defaultdict[str, dict[str, Array]](dict)
    for name, (shape, dtype) in header["arrays"].items():
        owner, _, kind = name.rpartition(".")
        arrays[owner][kind] = np.ndarray(shape, dtype, content, start).copy()
        start += arrays[owner][kind].nbytes
    permuted, (losses, moments) = (
        header["permutations"],
        map(arrays["permutations"].get, ("losses", "moments")),
    )
    result = FitResult(
        test=Prediction.of(arrays["test"]),
        train=Prediction.of(arrays["train"]) if arrays["train"] else None,
        warnings=tuple(header["warnings"]),
        permutations=permuted and Permutations(losses, permuted[0], permuted[1], moments),
        external={
            name: error or Prediction.of(arrays[f"external {name}"])
            for name, error in header["external"].items()
        },
        rounds=header["rounds"],
        shared=header["shared"],
        equation=header["equation"] and Equation(**header["equation"]),
        uncertainty=header["uncertainty"] and Uncertainty(**header["uncertainty"]),
        responses=header["responses"] and Responses(**header["responses"]),
        **header["times"],
    )
    return result, header["record"]
