"""Evaluates one dataset of a study, or loads its results from the cache.

The cache lookup imports no estimator, which is what makes an unchanged build quick.
"""

import json
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, Refused, blaming
from evalreport.core.hashing import digest
from evalreport.execution.pool import Pool
from evalreport.inputs.inputs import Inputs
from evalreport.inputs.records import TraceRecords
from evalreport.publishing.secrets import Secrets
from evalreport.publishing.source import secrets_of
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding
from evalreport.results.gates import Gate
from evalreport.results.wording import Abridged, in_full
from evalreport.study.files import named_paths
from evalreport.study.problems import Problems
from evalreport.study.study import Study
from evalreport.usercode.code import argument_strings, code_names
from evalreport.usercode.versions import RESULTS_CODE, tuning_libraries, version

if TYPE_CHECKING:
    from evalreport.data.io.table import RawTable
    from evalreport.execution.experiment import Experiment
    from evalreport.execution.phases import Fits, Run
    from evalreport.execution.runner import Runner

# Study keys left out of the cache key. Listing exclusions means that a new key is never missed.
_STUDY_TEXT = {"title", "description", "card", "mute", "include", "charts", "suite"}
_DATASET_TEXT = {"title", "description", "source", "license", "citation"}
_MODEL_TEXT = {"title", "card", "datasets"}
_WithMessage = TypeVar("_WithMessage", Finding, Gate)
_READERS = ("pyarrow", "python-calamine")


class Evaluation:
    """One dataset of a study. `result` is set only on a cache hit; `run` computes it otherwise.

    `gates` is set in either case. `inputs` tracks the whole study's code and files.
    """

    experiment: "Experiment"
    # Whether `run` holds on to each model's predictions, for a `Report`.
    keeps_predictions = False

    def __init__(self, study: Study, name: str, inputs: Inputs) -> None:
        self.study, self.name, self.inputs, self._code = study, name, inputs, inputs.code
        self.result: DatasetResult | None = None
        self.gates: Sequence[Gate] = ()
        # What a suite needs of it, pickled, since opening that imports SciPy.
        self.evidence = b""
        self._spec, settings = study.spec.datasets[name], self._settings
        paths = named_paths(settings | {"datasets": {name: self._spec.model_dump()}})
        # What the results depend on. A loader's code is left out, since its output is hashed.
        names = [*code_names(settings), *self._spec.tables]
        self._inputs = inputs.part(names, argument_strings(settings), paths)
        self._records: TraceRecords | None = None
        self._loaded: RawTable | Refused | None = None
        # The results' cache key, once `recall` has looked for them. None if they have none.
        self.key: str | None = None
        self._predictions: dict[str, Fits] | None = None
        if study.spec.charts:
            self.keeps_predictions = True

    def take_table(self) -> "RawTable":
        """Returns the dataset's table, reusing and releasing the one loaded for the cache key."""
        table, self._loaded = self._loaded or self._read(), None
        if isinstance(table, Refused):
            raise table
        return table

    def recall(self, cache: Cache) -> int:
        """Loads cached results if they are valid. Returns the number of fits saved, or 0."""
        self.key = self._cache_key()
        if self.key is None or (content := cache.get("results", self.key)) is None:
            return 0
        header, body, evidence = content.split(b"\n", 2)
        gates, messages, fits, entries, record = json.loads(header)
        self._records = TraceRecords(cache)
        if (trace := self._records.check(self._inputs, record)) is None:
            return 0
        self._inputs.trace.add(trace)
        cache.touch("fits", entries)
        result, self._loaded = DatasetResult.model_validate_json(body), None
        full, self.evidence = iter(messages), evidence
        self.result = result.model_copy(update={"findings": _unabridged(result.findings, full)})
        self.gates = _unabridged(map(Gate.model_validate, gates), full)
        return int(fits)

    def run(self, pool: Pool, cache: Cache, progress: Progress) -> DatasetResult:
        """Fits and analyses the experiment, unless the results are known."""
        if self.result is not None:
            return self.result
        from evalreport.analysis.suite.evidence import evidence_of
        from evalreport.analysis.testset import make_test_sets
        from evalreport.compiler.measure import analyse
        from evalreport.execution.cores import thread_pools
        from evalreport.execution.phases import run_experiment
        from evalreport.execution.resamples import resample_on
        from evalreport.publishing.boundary import publish

        with self.runner(pool, cache, progress) as runner:
            runs = run_experiment(self.experiment, runner)
            if self.keeps_predictions:
                self._predictions = {name: run.outer for name, run in runs.items()}
            resample = partial(resample_on, pool, self._code)
            # The analysis' matrices are small, so more threads would only wait for one another.
            with thread_pools().limit(limits=1, user_api="blas"):
                test_sets = make_test_sets(self.experiment, runs, resample)
                result, self.gates = analyse(self.experiment, test_sets)
                if len(self.study.spec.datasets) > 1:
                    self.evidence = pickle.dumps(evidence_of(test_sets.ranking, result))
        with self._inputs.running():
            self._inputs.trace.add(self._code.trace)
        secrets = self.secrets().learning_files(self.inputs.settings())
        result, self.gates = publish(self.experiment, result, self.gates, secrets)
        if cache:
            self._drop_versioned_contacts()
            self._cache_results(cache, result, runner)
            self._report_uncached(runner, progress)
            for held in (held for held in self._inputs.objects if held.obstacle):
                progress.remark_once(
                    f"{held.label} is not cached, and all fits run in this process: "
                    f"{held.obstacle}."
                )
            for package, act in sorted(self._inputs.trace.contacts)[:1]:
                progress.remark_once(
                    f"The code of {package} {act}, so what it computes is not reused. To reuse it, "
                    'give version = "1" to each model and metric that uses this code, and change '
                    "that whenever their answers may have changed."
                )
        return result

    def predictions(self, pool: Pool, cache: Cache, progress: Progress) -> Mapping[str, "Fits"]:
        """Each model's fits on the outer splits. If `run` did not keep them, the cache has them."""
        if self._predictions is None:
            runs = self.runs(self.prepared().models, pool, cache, progress)
            self._predictions = {name: run.outer for name, run in runs.items()}
        return self._predictions

    def prepared(self) -> "Experiment":
        """The experiment. After a cache hit there is none yet, so the data is read for it now."""
        if not hasattr(self, "experiment"):
            from evalreport.compiler.setup import Setup

            problems = Problems(self.study.file)
            made = Setup(self.study, self._code, problems).experiment(self.name, self.take_table)
            if made is None or problems:
                raise InputError(problems.found)
            self.experiment = made
        return self.experiment

    def runs(
        self, models: Iterable[str], pool: Pool, cache: Cache, progress: Progress
    ) -> dict[str, "Run"]:
        """Fits only these models, without a learning curve or any analysis."""
        from evalreport.execution.phases import run_experiment

        experiment = self.experiment.only(models)
        with self.runner(pool, cache, progress, experiment) as runner:
            return run_experiment(experiment, runner)

    def changed(self) -> list[str]:
        """What its models and metrics read, and would now find otherwise."""
        return self._inputs.changed()

    def secrets(self) -> Secrets:
        """The values to redact from output, including those that code has read so far."""
        return secrets_of(self.study, self.inputs.environment())

    @contextmanager
    def runner(
        self,
        pool: Pool,
        cache: Cache,
        progress: Progress,
        part: "Experiment | None" = None,
        fits: int | None = None,
    ) -> Iterator["Runner"]:
        """A runner of this dataset's fits, or of a `part` of them, which reports to `progress`."""
        from evalreport.execution.plan import count_fits
        from evalreport.execution.runner import Runner
        from evalreport.execution.store import Store

        experiment = part or self.experiment
        workload = replace(experiment.workload, opened=self.inputs.seen().opened("content"))
        store = Store(cache, workload, self._records or TraceRecords(cache), self._inputs)
        runner = Runner(pool, store, progress.advance)
        progress.start(self._label, fits or count_fits(experiment))
        try:
            yield runner
        finally:
            progress.finish()
        progress.ran += runner.ran
        progress.reused += runner.reused
        self._report_uncached(runner, progress)

    def _report_uncached(self, runner: "Runner", progress: Progress) -> None:
        if obstacle := runner.store.records.obstacle:
            progress.remark_once(f"{self._label} is not wholly cached: {obstacle}.")

    def _drop_versioned_contacts(self) -> None:
        """Forgets network and process use by code that only versioned models and metrics run."""
        tables = [*self._settings["models"].values(), *self._settings.get("metrics", {}).values()]
        # This process has also imported the code of the other datasets.
        excused = self.inputs.imports.modules - {
            module
            for table in tables
            if "version" not in table
            for module in self.inputs.part(code_names(table)).imports.modules
        }
        trace = self._inputs.trace
        trace.contacts = {contact for contact in trace.contacts if contact.package not in excused}

    def _cache_results(self, cache: Cache, result: DatasetResult, runner: "Runner") -> None:
        """Caches the results, unless a model failed or an input was edited after it was read."""
        inputs, body = self._inputs, result.model_dump_json()
        record = runner.store.records.record(inputs, inputs.trace)
        whole = runner.repeatable and all(m.status == "ok" for m in result.models.values())
        if not (whole and self.key and record) or inputs.were_edited():
            return
        # The results hold abridged messages, and the terminal needs the full ones.
        messages = [in_full(finding.message) for finding in result.findings]
        messages += [in_full(gate.message) for gate in self.gates]
        if not inputs.quotes([body, *messages], inputs.trace):
            gates = [gate.model_dump() for gate in self.gates]
            fits, entries = runner.ran + runner.reused, [*runner.store.keys.values()]
            header = json.dumps([gates, messages, fits, entries, record])
            cache.put("results", self.key, f"{header}\n{body}\n".encode() + self.evidence)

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

    def _cache_key(self) -> str | None:
        """The results' cache key (settings, inputs, a loader's table), or None if uncacheable."""
        spec, models, table = self._spec, self.study.models(self.name), None
        # Only loading a fitted model shows which code it runs.
        if any(model.fitted for model in models.values()):
            return None
        if (inputs := self._inputs.key(*RESULTS_CODE)) is None:
            return None
        if spec.loader is not None and not spec.is_generated:
            self._loaded = self._read()
            if isinstance(self._loaded, Refused):
                return None
            table = _hash_table(self._loaded)
        settings = spec.model_dump(exclude_unset=True, exclude=_DATASET_TEXT)
        versions = [*map(version, (*_READERS, *tuning_libraries(models)))]
        in_suite = len(self.study.spec.datasets) > 1, self.name in self.study.suite_datasets()
        return digest(inputs, versions, self.name, in_suite, self._settings, settings, table)

    def _read(self) -> "RawTable | Refused":
        from evalreport.data.io.sources import read_source

        try:
            with self._loading():
                return read_source(self._spec, self._code, self.study.spec.seed)
        except Refused as refusal:
            return refusal

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Traces what a loader reads, and reports its exceptions as errors in the study.

        The table that it returns is hashed, so its reads are traced only for other code in the same
        modules, which may reuse what it read.
        """
        if (loader := self._spec.loader) is None:
            yield
            return
        inputs = self.inputs.part(code_names(self._spec.model_dump()))
        inputs.trace.is_hashed = True
        with inputs.running(), blaming(f"{loader} raised", "loader"):
            yield


def files_read(evaluations: Iterable[Evaluation]) -> set[Path]:
    """Every file that these evaluations' studies read, and which no command may write over."""
    return {
        file
        for inputs in {evaluation.inputs for evaluation in evaluations}
        for file in inputs.files()
    }


def _unabridged(records: Iterable[_WithMessage], messages: Iterator[str]) -> list[_WithMessage]:
    """Cached findings or gates, each paired again with the full text of its message."""
    return [r.model_copy(update={"message": Abridged(r.message, next(messages))}) for r in records]


def _hash_table(table: "RawTable") -> str:
    columns = []
    for name, cells in table.frame.items():
        values = cells.to_numpy()
        content = [*map(repr, values)] if values.dtype.hasobject else values
        columns.append(digest(name, repr(cells.dtype), content))
    return digest(table.target, table.frame.index.to_numpy(), columns)
