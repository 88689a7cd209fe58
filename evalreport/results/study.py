"""The top of results.json, and reading it back."""

import json
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from evalreport.errors import InputError, Problem
from evalreport.results.base import Record
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.ranking import Ranking

FORMAT = 1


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
        return Results.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise refusal(f"is damaged at {where}: {first['msg']}.") from None
