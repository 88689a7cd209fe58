"""The files that a command reads, and so must not write over."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalreport.compiler.evaluation import Evaluation
from evalreport.data.io.paths import files_at
from evalreport.errors import Refused


def files_read(evaluations: Iterable[Evaluation]) -> set[Path]:
    """All that their studies read, for any dataset: a command may have chosen only one."""
    files = set[Path]()
    for study in {evaluation.study.path: evaluation.study for evaluation in evaluations}.values():
        named: list[str | None] = [study.path.name, *study.included]
        for dataset, spec in study.spec.datasets.items():
            named += spec.files
            named += (model.file(dataset, name) for name, model in study.models(dataset).items())
        for path in filter(None, named):
            with suppress(Refused, ValueError):
                files.update(files_at(study.folder / path))
    return files
