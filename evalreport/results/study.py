"""The top of results.json, and reading it back."""

import json
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from evalreport.core.errors import InputError, Problem
from evalreport.results.base import SUITE, Record
from evalreport.results.charts import OwnChart
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding, voids_of
from evalreport.results.gates import Gate
from evalreport.results.models import ModelResult
from evalreport.results.ranking import Ranking
from evalreport.results.suite import Suite

FORMAT = 1
# By warning code, the reason for voiding a model, for old files that have no `void` field.
_VOIDING = {
    "leaky-feature": "reads a column that looks like a leak",
    "duplicate-rows": "was tested on copies of its training rows",
    "shuffled-time": "was trained on the future of its test rows",
    "lagged-target": "is scored for fewer steps ahead than the study claims",
}


class Provenance(Record):
    """What it takes to build the study again."""

    seed: int
    versions: dict[str, str]
    file: str
    source: str
    """The study's text, without comments or secrets."""
    included: dict[str, str] = {}
    command: str
    """The command that builds it, from the folder where the build ran."""
    location: str | None = None
    """A hash of the path from the site to the study file."""


class Results(Record):
    """Every number on one study's pages.

    The file is strict JSON: an unknown or infinite number is `null`. Scores keep their natural
    sign, and times are in seconds. A `reason` says why something is missing, and `low` and `high`
    bound an interval. The file ends with a `stamp`, by which a build knows its own files.
    """

    format: int = FORMAT
    """The file's version. `load_results` refuses a later one."""
    study: str
    title: str
    description: str | None = None
    provenance: Provenance
    datasets: dict[str, DatasetResult]
    suite: Suite | None = None
    """Null with one dataset, or if the datasets' primary scores cannot be averaged."""
    ranking: Ranking | None = None
    """Null with one dataset or one model."""
    gates: list[Gate] = []
    images: dict[str, str] = {}
    """Each image as a `data:` address, by its address in the study's text."""
    charts: dict[str, OwnChart] = {}
    """The study's own charts, by name."""

    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    def with_suite(self) -> dict[str, DatasetResult]:
        """The datasets, after the suite in the form of one, if there is a suite."""
        suite = {SUITE: self.suite.as_dataset(self.datasets)} if self.suite else {}
        return suite | self.datasets

    def gate_text(self, gate: Gate) -> str:
        """A gate's message, with its models' titles."""
        own = [self.datasets[gate.dataset]] if gate.dataset in self.datasets else []
        titles = {n: m.title for d in own or self.datasets.values() for n, m in d.models.items()}
        return "".join(gate.worded(lambda name: titles.get(name) or name))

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
    """Fills in `void` from the findings, for results that were stored without that field."""

    def touches(finding: Finding, model: ModelResult) -> bool:
        columns = set(finding.columns) & set(model.features)
        return bool(columns if finding.columns else model.features and model.timing)

    datasets = dict(results.datasets)
    for name, dataset in datasets.items():
        if any("void" in model.model_fields_set for model in dataset.models.values()):
            continue
        findings = []
        for finding in dataset.findings:
            if finding.severity == "warning" and finding.code in _VOIDING:
                touched = [n for n, model in dataset.models.items() if touches(finding, model)]
                voids = dict.fromkeys(touched, _VOIDING[finding.code])
                finding = finding.model_copy(update={"voids": voids})
            findings.append(finding)
        models = {
            n: m.model_copy(update={"void": voids_of(n, findings)})
            for n, m in dataset.models.items()
        }
        datasets[name] = dataset.model_copy(update={"findings": findings, "models": models})
    return results.model_copy(update={"datasets": datasets})
