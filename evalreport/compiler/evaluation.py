"""One dataset of a study, on its way from its files to its results.

Results are reused while nothing that they depend on has changed. Finding that out imports no
estimator, which is what makes an unchanged build quick.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalreport.cache import Cache
from evalreport.compiler.progress import Progress
from evalreport.data.io.paths import files_at
from evalreport.data.scores.totals import totals_beside
from evalreport.errors import Refused, blaming
from evalreport.execution.dependencies import Dependencies
from evalreport.execution.pool import Pool
from evalreport.hashing import digest
from evalreport.publishing.source import secrets_of
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.study.study import Study
from evalreport.usercode.code import Code, code_names
from evalreport.usercode.imports import Imports, follow_imports
from evalreport.usercode.trace import Read, Trace
from evalreport.usercode.versions import RESULTS_CODE, code_key, tuning_libraries, version

if TYPE_CHECKING:
    from evalreport.data.io.table import RawTable
    from evalreport.execution.experiment import Experiment
    from evalreport.execution.runner import Runner

# Only what is named here is left out of the key, so a new key of the language is never missed.
_STUDY_TEXT = {"title", "description", "card", "mute", "include"}
_DATASET_TEXT = {"title", "description", "source", "license", "citation"}
_MODEL_TEXT = {"title", "card", "datasets"}
_READERS = ("pyarrow", "python-calamine")


class Evaluation:
    """It gets its `result` and `gates` from the cache, or else an `experiment` to run for them.

    `trace` has what the code behind them read, and `loading` what the loader did.
    """

    experiment: "Experiment"

    def __init__(self, study: Study, name: str, code: Code) -> None:
        self.study, self.name, self._code = study, name, code
        self.result: DatasetResult | None = None
        self.gates: Sequence[Gate] = ()
        self._spec = study.spec.datasets[name]
        self.trace, self.loading, self._files = Trace(), Trace(), Trace()
        self._dependencies: Dependencies | None = None
        self._loaded: RawTable | Refused | None = None
        self._listed: dict[Path, list[Path]] = {}
        self._key: str | None = None

    def take_table(self) -> "RawTable":
        """The dataset's table. A loader runs once in a build, so its table is held until now."""
        table, self._loaded = self._loaded or self._read(), None
        if isinstance(table, Refused):
            raise table
        return table

    def recall(self, cache: Cache) -> int:
        """Takes the results from the cache if it has them, and says how many fits that spares."""
        self._key = self._find_key()
        if self._key is None or (content := cache.get("results", self._key)) is None:
            return 0
        header, _, body = content.partition(b"\n")
        gates, fits, entries, record = json.loads(header)
        self._dependencies = Dependencies(cache, self._code)
        if (trace := self._dependencies.check(record, self._imports)) is None:
            return 0
        self.trace.add(trace)
        self.trace.add(self._imports.trace)
        cache.touch("fits", entries)
        self.result, self._loaded = DatasetResult.model_validate_json(body), None
        self.gates = [*map(Gate.model_validate, gates)]
        return int(fits)

    def run(self, pool: Pool, cache: Cache, progress: Progress) -> DatasetResult:
        """Fits and analyses the experiment, unless the results are known."""
        if self.result is not None:
            return self.result
        from threadpoolctl import threadpool_limits

        from evalreport.analysis.datasets import analyse
        from evalreport.execution.phases import run_experiment
        from evalreport.execution.resamples import resampling_on
        from evalreport.publishing.boundary import publish

        with self.runner(pool, cache, progress) as runner, resampling_on(pool, self._code):
            runs = run_experiment(self.experiment, runner)
            # Its matrices are small, so more threads would only wait for one another.
            with threadpool_limits(1, "blas"):
                result, self.gates = analyse(self.experiment, runs)
        with self._code.traced(self.trace, code_names(self._settings)):
            self.trace.add(self._code.trace)
        result, self.gates = publish(
            self.experiment,
            result,
            self.gates,
            secrets_of(self.study, {}),
        )
        if cache:
            self._keep(cache, result, runner)
            if doubt := runner.store.dependencies.doubt:
                progress.remark(f"{self._label} is not wholly cached: {doubt}.")
        return result

    @contextmanager
    def runner(
        self, pool: Pool, cache: Cache, progress: Progress, fits: int | None = None
    ) -> Iterator["Runner"]:
        from evalreport.execution.plan import count_fits
        from evalreport.execution.runner import Runner
        from evalreport.execution.store import Store

        dependencies = self._dependencies or Dependencies(cache, self._code)
        store = Store(cache, self.experiment.workload, dependencies, self.trace)
        runner = Runner(pool, store, progress.advance)
        progress.start(self._label, fits or count_fits(self.experiment))
        try:
            yield runner
        finally:
            progress.finish()
        progress.ran += runner.ran
        progress.reused += runner.reused

    def _keep(self, cache: Cache, result: DatasetResult, runner: "Runner") -> None:
        """Keeps the results, unless a model failed or a file was edited after it was read."""
        record = runner.store.dependencies.record(self.trace, self._imports)
        whole = runner.repeatable and all(m.status == "ok" for m in result.models.values())
        edited = self._files.changed() or any(files_at(p) != f for p, f in self._listed.items())
        if whole and self._key and record is not None and not edited:
            gates = [gate.model_dump() for gate in self.gates]
            fits, entries = runner.ran + runner.reused, [*runner.store.keys.values()]
            header = json.dumps([gates, fits, entries, record])
            cache.put("results", self._key, f"{header}\n{result.model_dump_json()}".encode())

    @property
    def _label(self) -> str:
        return f"{self.study.name}/{self.name}"

    @cached_property
    def _settings(self) -> dict[str, Any]:
        study = self.study
        settings = study.spec.model_dump(
            exclude_unset=True, exclude={"datasets", "models", *_STUDY_TEXT}
        )
        settings["models"] = {
            name: model.model_dump(exclude_unset=True, exclude=_MODEL_TEXT)
            for name, model in study.models(self.name).items()
        }
        return settings

    @cached_property
    def _imports(self) -> Imports:
        return follow_imports(self._code, code_names(self._settings))

    def _find_key(self) -> str | None:
        """A hash of all that the results depend on, unless some of it cannot be followed."""
        spec, code = self._spec, code_key(self._code, self._imports, *RESULTS_CODE)
        settings = spec.model_dump(
            exclude_unset=True, exclude={"path", "test_path", *_DATASET_TEXT}
        )
        models = self.study.models(self.name)
        # Only loading a fitted model shows which code it runs.
        if any(model.fitted for model in models.values()):
            return None
        paths = [*spec.files, *(model.file(self.name, key) for key, model in models.items())]
        try:
            files = [self._hash_files(name) for name in dict.fromkeys(paths) if name]
        except (OSError, ValueError, Refused):
            return None
        if spec.loader is not None and not spec.is_generated:
            self._loaded = self._read()
            if isinstance(self._loaded, Refused):
                return None
            files.append(_hash_table(self._loaded))
        versions = [*map(version, (*_READERS, *tuning_libraries(models)))]
        return code and digest(code, versions, self.name, self._settings, settings, files)

    def _hash_files(self, name: str) -> str:
        """A hash of a file, a folder or a glob. The names of a folder's parts may hold cells."""
        path = self.study.folder / name
        files = self._listed[path] = files_at(path)
        files = [*dict.fromkeys([*files, *(t for file in files for t in totals_beside(file))])]
        if files == [path]:
            return self._hash_file(path)
        return digest([(os.path.relpath(file, path), self._hash_file(file)) for file in files])

    def _hash_file(self, path: Path) -> str:
        """A hash of a file's content, and of the suffixes that say how to read it."""
        if not path.is_file():
            raise OSError
        read = Read("content", str(path))
        self._files.reads[read] = read.stamp()
        with path.open("rb") as file:
            return digest(path.suffixes[-2:], hashlib.file_digest(file, "sha256").digest())

    def _read(self) -> "RawTable | Refused":
        from evalreport.data.io.sources import read_source

        try:
            with self._loading():
                return read_source(self._spec, self._code, self.study.spec.seed)
        except Refused as refusal:
            return refusal

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """What a loader returns is hashed, so its reads matter only to code in its modules."""
        if (loader := self._spec.loader) is None:
            yield
            return
        names = code_names(self._spec.model_dump())
        with self._code.traced(self.loading, names), blaming(f"{loader} raised", "loader"):
            yield


def _hash_table(table: "RawTable") -> str:
    columns = []
    for name, cells in table.frame.items():
        values = cells.to_numpy()
        content = [*map(repr, values)] if values.dtype.hasobject else values
        columns.append(digest(name, repr(cells.dtype), content))
    return digest(table.target, table.frame.index.to_numpy(), columns)
