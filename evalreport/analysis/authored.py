"""Assembles a study's `Results` from measurements and its authors' text. Needs no data or fit."""

import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.analysis.checks.check import Checks, Remarks, note
from evalreport.analysis.conclusion import conclude
from evalreport.analysis.suite.decision import decided, with_standing
from evalreport.core.hashing import digest
from evalreport.publishing.secrets import Secrets
from evalreport.publishing.source import published_source
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import muting, void_text, voids_of
from evalreport.results.gates import Gate
from evalreport.results.models import SECTIONS, Card, ModelResult
from evalreport.results.ranking import Ranking
from evalreport.results.study import Provenance, Results
from evalreport.results.suite import Suite
from evalreport.results.wording import joined, quoted
from evalreport.study.study import Study
from evalreport.usercode.versions import library_versions

card_check = Checks[DatasetResult]()


@dataclass(frozen=True)
class Location:
    """A study file's `path` as commands show it, and a hash of its path from the site."""

    path: str
    fingerprint: str | None = None


@dataclass(frozen=True)
class Combined:
    """What is measured over a study's datasets. `shared` has the groups with the same rows."""

    suite: Suite | None = None
    gates: Sequence[Gate] = ()
    shared: Sequence[Sequence[str]] = ()
    # Why there is no suite, where a user would expect one.
    obstacle: str = ""


def locate(study: Path, site: Path) -> Location:
    """The study's path for commands to show, and a hash of its path from the site."""
    real = study.parent.resolve() / study.name
    # From the site, the path is the same in any working folder and in any copy of the project.
    from_site = _relative(site.resolve(), real) or real
    return Location(_publishable_path(study, real), digest(from_site.as_posix())[:16])


def _publishable_path(study: Path, real: Path) -> str:
    """The study's path from the working folder.

    Only the file name is given if the path would reveal a user name or an absolute location.
    """
    relative = _relative(Path.cwd(), real)
    if not study.is_absolute() and ".." not in study.parts:
        path = study
    elif relative is None:
        path = Path(study.name)
    else:
        entered = real.parents[len(relative.parts) - relative.parts.count("..") - 1]
        home = Path(os.path.realpath(os.path.expanduser("~")))
        names_user = real.is_relative_to(home) and entered in home.parents
        path = Path(study.name) if entered == entered.parent or names_user else relative
    # Otherwise it would be read as an option.
    return ("./" if path.parts[0].startswith("-") else "") + path.as_posix()


def _relative(start: Path, end: Path) -> Path | None:
    """The path from `start` to `end`, or None if they are on two drives of Windows."""
    return Path(os.path.relpath(end, start)) if start.drive == end.drive else None


def assemble(
    study: Study,
    measured: Mapping[str, DatasetResult],
    gates: list[Gate],
    combined: Combined,
    location: Location,
    secrets: Secrets,
) -> Results:
    """A study's results: each dataset's measurements, with its cards, conclusion and provenance."""
    provenance = Provenance(
        seed=study.spec.seed,
        versions={"python": platform.python_version(), **library_versions(study)},
        file=study.path.name if study.has_file else "",
        source=published_source(study.source, secrets),
        included={
            secrets.places(name): published_source(text, secrets)
            for name, text in study.included.items()
        },
        command=shlex.join(["evalreport", "build", location.path]) if study.has_file else "",
        location=location.fingerprint if study.has_file else None,
    )
    datasets = {
        name: _dataset(study, name, measured[name], location.path) for name in study.spec.datasets
    }
    gates = [_unless_void(gate, datasets[gate.dataset]) for gate in gates]
    for name, dataset in datasets.items():
        conclusion = conclude(dataset, [gate for gate in gates if gate.dataset == name])
        datasets[name] = dataset.model_copy(update={"conclusion": conclusion})
    suite = combined.suite and with_standing(combined.suite, datasets)
    if suite:
        board = suite.as_dataset(datasets)
        gates = [*(_unless_void(gate, board) for gate in combined.gates), *gates]
        suite = decided(suite, datasets, gates)
    else:
        gates = [*combined.gates, *gates]
    return Results(
        study=study.name,
        title=study.spec.title or study.name,
        description=study.spec.description,
        provenance=provenance,
        datasets=datasets,
        suite=suite,
        ranking=_ranking(datasets, combined) if len(datasets) > 1 else None,
        gates=gates,
        images=dict(study.images),
    )


def _dataset(study: Study, name: str, measured: DatasetResult, path: str) -> DatasetResult:
    """A dataset's results with the authors' text added and the study's `mute` applied to findings.

    A model is marked `void` if an unmuted finding, such as a leak, invalidates its scores.
    """
    spec, findings = study.spec.datasets[name], muting(measured.findings, study.spec.mute)
    dataset = measured.model_copy(
        update={
            **spec.model_dump(include={"description", "source", "license", "citation"}),
            "title": spec.title or name,
            "origin": spec.origin,
            "models": {
                key: _model(study, name, key, model, path).model_copy(
                    update={"void": voids_of(key, findings)}
                )
                for key, model in measured.models.items()
            },
        }
    )
    unwritten, checks = card_check.run(dataset)
    return dataset.model_copy(
        update={
            "findings": [*findings, *muting(unwritten, study.spec.mute)],
            "checks": [*dataset.checks, *checks],
        }
    )


def _model(study: Study, dataset: str, name: str, measured: ModelResult, path: str) -> ModelResult:
    """A model's results with its title, its card and the command that fits it."""
    if name == BASELINE:
        title = "Baseline" if study.baseline(dataset) == BASELINE else "Guessing"
        return measured.model_copy(update={"title": title})
    spec = study.spec.models[name]
    sections = study.spec.card.model_dump() | spec.card.model_dump(exclude_none=True)
    card = Card(**{key: text for key, text in sections.items() if text and text.strip()})
    words = ["evalreport", "fit", path, "--model", name]
    if len(study.spec.datasets) > 1:
        words += ["--dataset", dataset]
    fits = study.has_file and not study.untrained(name) and measured.status == "ok"
    command = shlex.join([*words, "-o", f"{name}.joblib"]) if fits else None
    return measured.model_copy(
        update={"title": spec.title or name, "card": card, "command": command}
    )


def _unless_void(gate: Gate, dataset: DatasetResult) -> Gate:
    """The gate, failed if its model's score or its rival's is void."""
    for name, subject in ((gate.model, "That score"), (gate.rival, "Its rival's score")):
        # A model that failed has no score to be void, and its gates have failed already.
        if name and (void := dataset.models[name].void) and dataset.models[name].status == "ok":
            message = f"{gate.message} {subject} is void, since the model {void_text(void)}."
            return gate.model_copy(update={"passed": False, "message": message})
    return gate


def _ranking(datasets: Mapping[str, DatasetResult], combined: Combined) -> Ranking | None:
    # This imports SciPy, which a study of one dataset can do without.
    from evalreport.analysis.ranking import rank

    sources = {name: group[0] for group in combined.shared for name in group}
    is_whole = combined.suite and len(combined.suite.weights) == len(datasets)
    return rank(datasets, sources, combined.suite.average if combined.suite and is_whole else None)


@card_check("card-incomplete")
def card_incomplete(dataset: DatasetResult) -> Remarks:
    by_lack: dict[str, list[str]] = {}
    for name, model in sorted(dataset.models.items()):
        lacking = [key for key in SECTIONS if not getattr(model.card, key)]
        if lacking and name != BASELINE:
            by_lack.setdefault(", ".join(lacking), []).append(name)
    return [
        note(
            f"Not written for {joined([*map(quoted, names)], 'models')}: {lacking}. Add them to "
            "[card], or to a model's own.",
            names,
        )
        for lacking, names in by_lack.items()
    ]
