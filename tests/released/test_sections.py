"""Results with every section, and a model, as the release saved them."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import joblib
import pandas as pd
import pytest

from evalreport import load_results
from evalreport.analysis.changes import study_changes
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.released.files import write_files
from tests.released.scores import split_scores
from tests.released.test_formats import lacking
from tests.report.drawers import undrawn

SECTIONS = Path(__file__).parent / "format-1" / "sections"


@pytest.fixture
def stored(project):
    shutil.copytree(SECTIONS, project.folder, dirs_exist_ok=True)
    with tarfile.open(SECTIONS / "stored.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    write_files(project.folder)
    return project.folder


def test_every_section_is_read_whole_and_listed_on_the_index(stored):
    written, results = json.loads((stored / "results.json").read_bytes()), load_results(stored)
    assert lacking(written, json.loads(results.to_json())) == [".stamp"]

    datasets = list(written["datasets"].values())
    models = [model for dataset in datasets for model in dataset["models"].values()]
    empty = {key for own in (datasets, models) for key in own[0] if not any(x[key] for x in own)}
    assert empty == {"description", "source", "license", "citation"}

    index = render_index([results])["index.html"]
    for name in results.datasets:
        assert f'href="{results.study}/{name}/index.html"' in index


@pytest.mark.frozen
def test_the_study_of_every_section_gives_its_stored_scores_and_renders(project, stored):
    old, new = load_results(stored), project.results(stored / "every-section.toml")
    now = split_scores(new)
    for key, scores in split_scores(old).items():
        assert now[key] == pytest.approx(scores, rel=1e-5, abs=1e-7), key
    assert not [each.name for each in study_changes(old, new).datasets if each.differing]

    pages = "".join(render_study(new, undrawn).values())
    for heading in ("Coefficients", "Forecast", "Fairness", "Learning curve", "Easy and hard"):
        assert heading in pages


# A pickle needs libraries as new as those that wrote it.
@pytest.mark.frozen
@pytest.mark.parametrize("file", ["linear.joblib", "linear.skops"])
def test_a_saved_model_predicts_what_it_did(project, stored, file):
    from skops.io import get_untrusted_types

    types = get_untrusted_types(file=stored / file) if file.endswith(".skops") else []
    done = project.invoke("predict", file, "visits.csv", *(f"--trust={kind}" for kind in types))
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(done.stdout)), pd.read_csv(stored / "predictions.csv")
    )


@pytest.mark.frozen
def test_a_saved_model_takes_a_frame_as_it_did(stored):
    table = pd.read_csv(stored / "visits.csv", sep=";", decimal=",", encoding="cp1252", skiprows=1)
    chances = joblib.load(stored / "linear.joblib").predict_proba(table.replace("?", None))
    assert chances[:, 1] == pytest.approx(pd.read_csv(stored / "predictions.csv").probability_yes)


def test_a_stored_warning_that_voided_scores_still_does(stored):
    models = load_results(stored).datasets["leaky"].models
    assert {name: [void.code for void in model.void] for name, model in models.items()} == {
        "ridge": ["shuffled-time"],
        "stump": ["shuffled-time"],
        "baseline": [],
    }


def test_a_stored_study_may_mute_a_finding_that_is_no_longer_made(project):
    study = 'mute = ["missing-as-class"]\ndatasets.d.builtin = "iris"\nmodels.m.estimator = "SVC"'
    assert list(project.experiment(study).models) == ["m", "baseline"]
