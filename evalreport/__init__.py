"""Turn TOML studies into model cards that say which model is better, and how sure that is."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalreport.core.errors import (
    ClusterError,
    EvalreportError,
    FitFailed,
    InputError,
    OutputError,
    Problem,
)

if TYPE_CHECKING:
    from evalreport.commands.fit import fit
    from evalreport.commands.python.compare import compare
    from evalreport.commands.python.evaluate import evaluate
    from evalreport.compiler.build import build
    from evalreport.compiler.report import Report
    from evalreport.results import Results, load_results

__all__ = [
    "ClusterError",
    "EvalreportError",
    "FitFailed",
    "InputError",
    "OutputError",
    "Problem",
    "Report",
    "Results",
    "build",
    "compare",
    "evaluate",
    "fit",
    "load_results",
]
# A module of the caller's whose file is newer may have been edited since its import.
_IMPORTED_AT = time.time()
# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "build": "compiler.build",
    "compare": "commands.python.compare",
    "evaluate": "commands.python.evaluate",
    "fit": "commands.fit",
    "Report": "compiler.report",
    "Results": "results",
    "load_results": "results",
}


def __dir__() -> list[str]:
    return [*__all__]


# Hidden from type checkers, which would otherwise take any misspelt name for one of ours.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
