"""Outside predictions in a file for each dataset and model."""

import numpy as np
import pandas as pd
import pytest

from evalreport.inputs.inputs import Inputs

ROWS = 40
Y = np.arange(ROWS) % 2
STUDY = """
evaluation.metrics = ["accuracy"]
datasets.wine = { path = "wine.csv", target = "y", task = "classification" }
datasets.iris = { path = "iris.csv", target = "y", task = "classification" }
"""


@pytest.fixture(autouse=True)
def tables(project):
    project.write("wine.csv", pd.DataFrame({"y": Y}))
    project.write("iris.csv", pd.DataFrame({"y": Y, "x": 1}))


def save(project, name, errors):
    """Writes predictions with this many errors."""
    path, labels = project.folder / name, np.where(np.arange(ROWS) < errors, 1 - Y, Y)
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, labels)
    else:
        pd.DataFrame({"id": range(ROWS), "prediction": labels}).to_csv(path, index=False)


def errors(results):
    return {n: round(ROWS * (1 - d.primary("rf").value), 6) for n, d in results.datasets.items()}


@pytest.mark.parametrize("suffix", ["npy", "csv"])
@pytest.mark.parametrize("run", ["", 'predictions.run = "file"\n'])
def test_a_glob_over_datasets_is_answered_by_the_placeholder(project, suffix, run):
    for name, count in (("wine", 4), ("iris", 8)):
        for seed in range(2 if run else 1):
            save(project, f"out/rf_{name}_{seed}.{suffix}", count + 2 * seed)
    study = f"{STUDY}[models.rf]\n{run}"
    ((first,),) = project.questions(f'{study}predictions.path = "out/rf_*.{suffix}"')
    assert errors(project.results(study + first)) == {"wine": 4 + bool(run), "iris": 8 + bool(run)}


def test_an_included_files_runs_are_cached_and_watched(project):
    for name in ("wine_0", "wine_1", "iris_0", "iris_1"):
        save(project, f"sub/rf_{name}.npy", 4)
    model = 'models.rf.predictions = { path = "{model}_{dataset}_*.npy", run = "file" }'
    project.write("sub/models.toml", model)
    project.write("study.toml", f'include = ["sub/models.toml"]\n{STUDY}')
    study = project.folder / "study.toml"
    assert errors(project.cached(study)[0]) == {"wine": 4, "iris": 4}
    save(project, "sub/rf_iris_2.npy", 10)
    assert errors(project.cached(study)[0]) == {"wine": 4, "iris": 6}
    assert project.folder / "sub/rf_iris_*.npy" in Inputs.of_study(study).paths


def test_a_glob_may_not_take_the_runs_of_a_model_with_a_longer_name(project):
    for name in ("rf_0", "rf_1", "rf_big_0", "rf_big_1"):
        save(project, f"{name}.npy", len(name))
    table = 'predictions = { path = "{model}_*.npy", run = "file" }'
    study = f"{STUDY}models.rf.{table}\nmodels.rf_big.{table}"
    assert all("also matches rf_big_0.npy" in problem for problem in project.problems(study))
    assert errors(project.results(study.replace("*", "[0-9]*"))) == {"wine": 4, "iris": 4}
