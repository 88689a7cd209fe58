"""Keeps fits' predictions between builds, as JSON and raw arrays."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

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

    def get(self, fit: Fit) -> FitResult | None:
        context, imports = self._context(fit) if self.cache else (None, Imports())
        if context is None:
            return None
        key = self.keys[fit.key] = digest(context, fit.key)
        if (content := self.cache.get("fits", key)) is None:
            return None
        (result, record), limit = _unpack(content), self.workload.time_limit(fit)
        trace = self.dependencies.check(record, imports)
        if trace is None or (limit is not None and result.seconds > limit):
            return None
        self.trace.add(trace)
        return result

    def put(self, fits: Iterable[Fit], outcomes: Mapping[str, Outcome]) -> None:
        """Keeps these fits, but no failure and none whose files changed as it ran."""
        for fit in fits:
            self.trace.add((outcome := outcomes[fit.key]).trace)
            if fit.key in self.keys and isinstance(outcome, FitResult):
                record = self.dependencies.record(outcome.trace, self._context(fit)[1])
                if record is not None:
                    self.cache.put("fits", self.keys[fit.key], _pack(outcome, record))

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
    return b"".join([json.dumps(header).encode(), b"\n", *(a.tobytes() for a in arrays.values())])


def _unpack(content: bytes) -> tuple[FitResult, Record]:
    start = content.index(b"\n") + 1
    header, arrays = json.loads(content[:start]), defaultdict[str, dict[str, Array]](dict)
    for name, (shape, dtype) in header["arrays"].items():
        owner, _, kind = name.partition(".")
        arrays[owner][kind] = np.ndarray(shape, dtype, content, start).copy()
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
