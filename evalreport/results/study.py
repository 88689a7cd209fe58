"""The top of results.json, and reading it back."""

import json
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from evalreport.core.errors import InputError, Problem
from evalreport.results.base import Record
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding, voids_of
from evalreport.results.gates import Gate
from evalreport.results.models import ModelResult
from evalreport.results.ranking import Ranking

FORMAT = 1
# What each warning says of the models that it touches, in files that have no field `void`.
_VOIDING = {
    "leaky-feature": "reads a column that looks like a leak",
    "duplicate-rows": "was tested on copies of its training rows",
    "shuffled-time": "was trained on the future of its test rows",
    "lagged-target": "is scored for fewer steps ahead than the study claims",
}


class Provenance(Record):
    """`file` is the study's file name, `source` its text, and `included` that of its includes.

    `location` is a hash of the way from the site to the file, which tells two of one name apart.
    """

    seed: int
    versions: dict[str, str]
    file: str
    source: str
    included: dict[str, str] = {}
    command: str
    location: str | None = None


class Results(Record):
    """Every number on one study's pages."""

    format: int = FORMAT
    study: str
    title: str
    description: str | None = None
    provenance: Provenance
    datasets: dict[str, DatasetResult]
    ranking: Ranking | None = None
    gates: list[Gate] = []
    # Each image as a data: address, by its address in the authored text.
    images: dict[str, str] = {}

    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    def gate_text(self, gate: Gate) -> str:
        """A gate's message, with its models' titles."""
        models = self.datasets[gate.dataset].models
        return "".join(gate.worded(lambda name: models[name].title or name))

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"


def load_results(path: str | PathLike[str]) -> Results:
    """Read a `results.json`, given the file or the study's folder in a site."""
    file = Path(path)
    if file.is_dir():
        file /= "results.json"

    def refusal(message: str) -> InputError:
        return InputError([Problem(str(file), "", message)])

    try:
        stored = json.loads(file.read_bytes())
    except OSError as error:
        raise refusal(f"cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise refusal(f"is not valid JSON: {error}.") from None
    version = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise refusal('is not a results file: it has no "format" number.')
    if version > FORMAT:
        raise refusal(f"has format {version}, and this version reads up to {FORMAT}. Upgrade.")
    try:
        return _with_voids(Results.model_validate(stored))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise refusal(f"is damaged at {where}: {first['msg']}.") from None


def _with_voids(results: Results) -> Results:
    """Results that were stored without `void`, with what their findings say of it."""

    def touches(finding: Finding, model: ModelResult) -> bool:
        columns = set(finding.columns) & set(model.features)
        return bool(columns if finding.columns else model.features and model.timing)

    datasets = dict(results.datasets)
    for name, dataset in datasets.items():
        if any("void" in model.model_fields_set for model in dataset.models.values()):
            continue
        findings = [
            f.model_copy(
                update={"voids": {n: clause for n, m in dataset.models.items() if touches(f, m)}}
            )
            if f.severity == "warning" and (clause := _VOIDING.get(f.code))
            else f
            for f in dataset.findings
        ]
        models = {
            n: m.model_copy(update={"void": voids_of(n, findings)})
            for n, m in dataset.models.items()
        }
        datasets[name] = dataset.model_copy(update={"findings": findings, "models": models})
    return results.model_copy(update={"datasets": datasets})
