"""Gets a study's results: each dataset's from the cache, or by running and scoring its plan."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalreport.analysis.authored import assemble
from evalreport.cache import Cache
from evalreport.commands.prepare import Prepared
from evalreport.commands.progress import Progress
from evalreport.commands.reuse import Measured
from evalreport.results import Results
from evalreport.results.datasets import DatasetResult

if TYPE_CHECKING:
    from evalreport.commands.cores import Cores


@dataclass
class Evaluator:
    """Counts the fits that `ran` and those `reused`, over all the studies that it is given."""

    cores: "Cores"
    cache: Cache
    progress: Progress
    ran: int = 0
    reused: int = 0

    def __call__(self, prepared: Prepared) -> Results:
        self.reused += sum(known.fits for known in prepared.known.values())
        measured = {name: known.result for name, known in prepared.known.items()}
        measured |= {name: self._measure(prepared, name) for name in prepared.datasets}
        return assemble(prepared.study, measured)

    def _measure(self, prepared: Prepared, name: str) -> DatasetResult:
        from evalreport.analysis.datasets import analyse
        from evalreport.engine.predictions import predict
        from evalreport.engine.runner import Runner
        from evalreport.engine.store import Store

        ready = prepared.datasets[name]
        store = Store(self.cache, ready.experiment.workload)
        runner = Runner(self.cores.for_fits, store, self.progress.advance)
        self.progress.start(f"{prepared.study.name}/{name}", ready.fits)
        try:
            result = analyse(ready.experiment, ready.families, predict(ready.experiment, runner))
        finally:
            self.progress.finish()
        self.ran += runner.ran
        self.reused += runner.reused
        if runner.repeatable and all(model.status == "ok" for model in result.models.values()):
            measured = Measured(result, ready.fits, list(store.keys.values()))
            prepared.inputs[name].keep(self.cache, measured)
        return result
