"""What users stored with a release opens whole in this one."""

import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from pydantic import BaseModel

from evalreport import load_results
from evalreport.analysis.changes import study_changes
from evalreport.commands.schema import schema
from evalreport.results.study import FORMAT
from evalreport.site.index import render_index
from evalreport.study.problems import Problems
from evalreport.study.study import read_study
from tests.released.files import write_files
from tests.released.scores import moved
from tests.report.filled import words
from tests.topics.forecast import backtests

HERE = Path(__file__).parent
FORMATS = [HERE / f"format-{number}" for number in range(1, FORMAT + 1)]
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


def lacking(stored, loaded, where=""):
    """The places where a stored value is lost or altered. New fields may be added.

    Pairings are migrated, and test_pairings.py holds them to the tests that they gave.
    """
    if where.endswith(".pairing") and isinstance(stored, dict):
        return lacking(stored["key"], loaded["key"], where)
    if isinstance(stored, dict) and isinstance(loaded, dict):
        return [at for k in stored for at in lacking(stored[k], loaded.get(k, ...), f"{where}.{k}")]
    if isinstance(stored, list) and isinstance(loaded, list) and len(stored) == len(loaded):
        return [at for pair in zip(stored, loaded, strict=True) for at in lacking(*pair, where)]
    return [] if stored == loaded else [where]


@each_format
def test_stored_results_are_read_whole_and_listed_on_the_index(folder):
    results = load_results(folder)

    stored = json.loads((folder / "results.json").read_bytes())
    assert lacking(stored, json.loads(results.to_json())) == []
    index = words(render_index([results])["index.html"])
    assert index.count("Gate failed") == 1
    for dataset in results.datasets.values():
        assert dataset.conclusion.text in index


@pytest.mark.frozen
@each_format
def test_a_stored_study_builds_and_can_be_compared_with_its_stored_results(
    project, folder, monkeypatch
):
    shutil.copytree(folder, project.folder, dirs_exist_ok=True)
    write_files(project.folder)
    monkeypatch.setattr(
        "evalreport.data.io.sources.download", lambda *_: project.folder / "bare.csv"
    )

    old, new = load_results(folder), project.results(project.folder / "every-key.toml")

    assert [gate.passed for gate in new.gates] == [gate.passed for gate in old.gates]
    for name, dataset in old.datasets.items():
        for model in dataset.models:
            was, now = dataset.primary(model), new.datasets[name].primary(model)
            assert now.value == pytest.approx(was.value, abs=1e-3), (name, model)
    assert moved(new) == []
    assert not [each.name for each in study_changes(old, new).datasets if each.differing]


def test_the_study_of_added_keys_builds(project):
    shutil.copytree(HERE / "additions", project.folder, dirs_exist_ok=True)
    write_files(project.folder)
    rows = range(len(pd.read_csv(project.folder / "train.csv")))
    project.write("marked.csv", pd.DataFrame({"dataset": "theirs", "id": rows, "prediction": "no"}))
    studies = map(
        project.results, (project.folder / f"added-{n}.toml" for n in ("keys", "forecast", "suite"))
    )
    for dataset in (dataset for results in studies for dataset in results.datasets.values()):
        for model in dataset.models.values():
            assert None not in [score.value for score in model.metrics.values()]
            assert model.status == "ok"


def test_the_study_of_scores_builds(project):
    shutil.copytree(HERE / "additions", project.folder, dirs_exist_ok=True)
    lines = [f"{i // 4},{i % 2},{i // 2 % 2},{i % 3 % 2},{i % 5 % 2},all" for i in range(80)]
    project.write("graded.csv", "\n".join(["item,attempt,seed,passed,again,suite", *lines]))
    dataset = project.dataset(project.folder / "added-scores.toml")
    assert [(each.samples, each.runs) for each in dataset.items.models.values()] == [(2, 2), (2, 1)]


def test_the_study_of_a_backtest_builds(project, monkeypatch):
    pytest.importorskip("statsforecast")
    monkeypatch.setattr("evalreport.execution.fits.Workload.stays_here", True)
    shutil.copy(HERE / "additions/added-backtest.toml", project.folder)
    project.write("history.csv", backtests.series(3))
    project.write("backtest.csv", backtests.backtest(backtests.series(3)))
    models = project.dataset(project.folder / "added-backtest.toml").models.values()
    assert all(score.value is not None for model in models for score in model.metrics.values())


def keys_set(value):
    if isinstance(value, BaseModel):
        for key in value.model_fields_set:
            yield type(value).__name__, key
            yield from keys_set(getattr(value, key))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_set(item)


def test_the_stored_studies_use_every_key():
    files = HERE.glob("*/*.toml")
    used = {key for file in files for key in keys_set(read_study(file, Problems("")).spec)}

    made = schema()
    tables = {**made["$defs"], "StudySpec": made}
    # A range stays a plain table until a search draws from it.
    del tables["RangeSpec"]
    assert {(name, key) for name, table in tables.items() for key in table["properties"]} <= used


def test_the_schema_accepts_every_study_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(made := schema())
    validator.check_schema(made)

    for file in [*HERE.glob("*/*.toml"), *HERE.parent.parent.glob("studies/*.toml")]:
        validator.validate(tomllib.loads(file.read_text(encoding="utf-8")))
    for mistake in ("sead = 1", "models.m.thresold = 0.5", 'evaluation.split.method = "kfolds"'):
        assert not validator.is_valid(tomllib.loads(mistake))
    assert '"null"' not in json.dumps(made)
