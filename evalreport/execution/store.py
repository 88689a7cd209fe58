"""Keeps fits' predictions between builds, as JSON and arrays."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from evalreport.cache import Cache
from evalreport.execution.dependencies import Dependencies, Record
from evalreport.execution.fits import (
    Equation,
    Fit,
    FitResult,
    Outcome,
    Permutations,
    Responses,
    Workload,
)
from evalreport.execution.packing import pack_array, unpack_array
from evalreport.hashing import digest
from evalreport.metrics.prediction import Array, Prediction
from evalreport.usercode.imports import Imports, follow_imports
from evalreport.usercode.trace import Trace
from evalreport.usercode.versions import FIT_CODE, code_key


@dataclass(frozen=True, eq=False)
class Store:
    """One dataset's part of the cache. `keys` has the entry of each fit that has been asked for.

    `trace` gains what each fit read, whether it ran or was reused.
    """

    cache: Cache
    workload: Workload
    dependencies: Dependencies
    trace: Trace
    keys: dict[str, str] = field(default_factory=dict)
    _contexts: dict[str, tuple[str | None, Imports]] = field(default_factory=dict)

    def get(self, fits: Iterable[Fit]) -> dict[str, FitResult]:
        """The results that are kept and still hold, by their fits' keys."""
        wanted, results = {}, {}
        for fit in fits if self.cache else ():
            context, imports = self._context(fit)
            if context is not None:
                key = self.keys[fit.key] = digest(context, fit.key)
                wanted[key] = fit, imports
        # Most fits of a model have the same record.
        holds: dict[tuple[str, Imports], bool] = {}
        for key, content in self.cache.get_many("fits", wanted):
            (fit, imports), (result, record) = wanted[key], _unpack(content)
            if (checked := (repr(record), imports)) not in holds:
                if (trace := self.dependencies.check(record, imports)) is not None:
                    self.trace.add(trace)
                holds[checked] = trace is not None
            limit = self.workload.time_limit(fit)
            if holds[checked] and (limit is None or result.seconds <= limit):
                results[fit.key] = result
        return results

    def put(self, fits: Iterable[Fit], outcomes: Mapping[str, Outcome]) -> None:
        """Keeps these fits, but no failure and none whose files changed as it ran."""
        contents = {}
        # The fits of a path share one trace.
        records: dict[int, Record | None] = {}
        for fit in fits:
            self.trace.add(trace := (outcome := outcomes[fit.key]).trace)
            if fit.key in self.keys and isinstance(outcome, FitResult):
                if id(trace) not in records:
                    records[id(trace)] = self.dependencies.record(trace, self._context(fit)[1])
                if (record := records[id(trace)]) is not None:
                    contents[self.keys[fit.key]] = _pack(outcome, record)
        self.cache.put_many("fits", contents)

    def _context(self, fit: Fit) -> tuple[str | None, Imports]:
        """A hash of the data and code behind a fit. Its own key has the pipeline, seed and rows."""
        kind = f"{fit.learner.hashes[-1]} {fit.importance} {fit.external}"
        if kind not in self._contexts:
            dataset = self.workload.dataset
            imports = follow_imports(self.workload.code, fit.code_names)
            columns = [dataset.columns[name].hash for name in fit.learner.features]
            columns += [dataset.metric_columns[c].hash for m in fit.metrics for c in m.columns]
            if dataset.history and fit.metrics:
                columns.append(dataset.history.hash)
            for name, external in dataset.externals.items() if fit.external else ():
                own = [external.columns[column].hash for column in fit.learner.features]
                columns.append(digest(name, len(external.y), own))
            code = code_key(self.workload.code, imports, *FIT_CODE)
            self._contexts[kind] = (
                code and digest(code, dataset.target_hash, dataset.task.classes, columns),
                imports,
            )
        return self._contexts[kind]


def _pack(result: FitResult, record: Record) -> bytes:
    sides: dict[str, object] = {"test": result.test, "train": result.train}
    sides |= {f"external {name}": each for name, each in result.external.items()}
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
        "responses": result.responses and vars(result.responses),
    }
    packed = (pack_array(name.rpartition(".")[2], array) for name, array in arrays.items())
    return b"".join([json.dumps(header).encode(), b"\n", *packed])


def _unpack(content: bytes) -> tuple[FitResult, Record]:
    start = content.index(b"\n") + 1
    header, arrays = json.loads(content[:start]), defaultdict[str, dict[str, Array]](dict)
    for name, (shape, dtype) in header["arrays"].items():
        owner, _, kind = name.rpartition(".")
        arrays[owner][kind] = unpack_array(kind, memoryview(content)[start:], shape, dtype)
        start += arrays[owner][kind].nbytes
    permuted, (losses, moments) = (
        header["permutations"],
        map(arrays["permutations"].get, ("losses", "moments")),
    )
    result = FitResult(
        test=Prediction(**arrays["test"]),
        train=Prediction(**arrays["train"]) if arrays["train"] else None,
        warnings=tuple(header["warnings"]),
        permutations=permuted and Permutations(losses, permuted[0], permuted[1], moments),
        external={
            name: error or Prediction(**arrays[f"external {name}"])
            for name, error in header["external"].items()
        },
        rounds=header["rounds"],
        shared=header["shared"],
        equation=header["equation"] and Equation(**header["equation"]),
        responses=header["responses"] and Responses(**header["responses"]),
        **header["times"],
    )
    return result, header["record"]
