import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from evalreport import InputError, OutputError
from evalreport.commands.export import export_predictions, export_splits
from evalreport.compiler.progress import Progress
from evalreport.tasks.labels import guarded, match

STUDY = """
[datasets.d]
path = "d.csv"
target = "{target}"
task = "{task}"
features = ["a", "b"]
{dataset}
[evaluation]
split = {split}
learning_curve = false
"""


@pytest.fixture
def table(project):
    random, row = np.random.default_rng(4), np.arange(90)
    a, b = random.normal(size=(2, 90))
    frame = pd.DataFrame(
        {
            "key": [f"=A{n}" if n % 2 else f"{n:03}" for n in row],
            "a": a,
            "b": b,
            "group": row // 3,
            "two": np.where(a + random.normal(size=90) > 0, "+1, or so", "NA"),
            "three": pd.array(np.digitize(a + b, [-1, 1]) - 1, "Int64"),
            "amount": a * 1e-5 + random.normal(size=90) * 1e-6,
        }
    )
    frame.loc[5, "three"] = None
    project.write("d.csv", frame)
    return frame


def study(target="two", dataset="", split="{}"):
    task = "regression" if target == "amount" else "classification"
    return STUDY.format(**locals())


def predictions(path, dataset=None, model=None):
    return export_predictions(path, dataset, model, 1, None, Progress())


def as_frame(export):
    text = io.StringIO("".join(export.lines()))
    return pd.read_csv(io.StringIO(text.getvalue()), dtype=str, keep_default_na=False)


@pytest.mark.parametrize(
    ("head", "models"),
    [
        (study(dataset='id = "key"', split="{ test_size = 0.2 }"), ["LogisticRegression", "SVC"]),
        (
            study("three", 'group = "group"', '{ method = "kfold" }'),
            ["LogisticRegression", "LinearSVC"],
        ),
        (
            study("amount", 'time = "group"', '{ method = "time" }'),
            ["Ridge", "KNeighborsRegressor"],
        ),
        (study(split='{ method = "holdout" }'), ["GaussianNB", "RidgeClassifier"]),
    ],
)
def test_exported_predictions_read_back_in_give_the_same_numbers(project, table, head, models):
    path = project.write(
        "s.toml", head + "".join(f'[models.{m}]\nestimator = "{m}"\n' for m in models)
    )
    predictions(path).save(project.folder / "p.csv")

    trained = project.dataset(path)
    read = project.dataset(head + "".join(f'[models.{m}]\npredictions = "p.csv"\n' for m in models))

    def tested(model):
        parts = model.model_dump(
            include={"metrics", "final_test", "class_report", "curves", "residuals"}
        )
        for score in [*parts["metrics"].values(), *(parts["final_test"] or {}).values()]:
            del score["train"], score["train_low"], score["train_high"]
        return parts

    assert [*map(tested, read.models.values())] == [*map(tested, trained.models.values())]
    assert read.comparisons == trained.comparisons
    assert "unknown-training-rows" not in {finding.code for finding in read.findings}


def test_a_model_trained_elsewhere_on_the_exported_splits_scores_as_it_would_here(project, table):
    models = '[models.here]\nestimator = "GaussianNB"\n[models.there]\npredictions = "p.csv"'
    path = project.write("s.toml", study("three") + models)

    parts = []
    for name, split in as_frame(export_splits(path, None)).groupby("split"):
        train, test = (
            table.loc[split["id"][split["role"] == r].astype(int)] for r in ("train", "test")
        )
        fitted = GaussianNB().fit(train[["a", "b"]], train["three"].astype(int))
        said = fitted.predict(test[["a", "b"]])
        parts.append(pd.DataFrame({"split": name, "id": test.index, "prediction": said}))
    project.write("p.csv", pd.concat(parts))

    dataset = project.dataset(path)
    assert dataset.primary("there").splits == dataset.primary("here").splits


def test_no_cell_is_a_formula_and_a_failed_model_is_named(project, table):
    models = '[models.m]\nestimator = "GaussianNB"\n[models.bad]\nestimator = "MultinomialNB"'

    export = predictions(project.write("s.toml", study(dataset='id = "key"') + models))

    rows = as_frame(export)
    assert list(export.failures) == ["s/d/bad"]
    assert (set(rows["model"]), len(rows)) == ({"m"}, 270)
    assert not rows.stack().str.match("[=+@]").any()
    assert set(rows["actual"]) == {"'+1, or so", "NA"}


@given(
    st.lists(st.text("'=-+1aA ", min_size=1, max_size=4).map(str.strip).filter(bool), unique=True)
)
def test_any_guarded_names_are_matched_to_themselves(names):
    assert match(map(guarded, names), names).tolist() == list(range(len(names)))


def test_only_an_earlier_export_of_the_same_kind_is_replaced(project, table):
    path = project.write("s.toml", study() + '[models.m]\nestimator = "GaussianNB"')
    for _ in range(2):
        export_splits(path, "d").save(project.folder / "splits.csv")

    with pytest.raises(OutputError, match="not written there by evalreport export --predictions"):
        predictions(path).save(project.folder / "splits.csv")
    for name, cause in (("d.csv", "is an input"), ("gone/x.csv", "no folder"), ("", "a folder")):
        with pytest.raises(OutputError, match=cause):
            export_splits(path, "d").save(project.folder / name)
    with pytest.raises(InputError, match='no model "n"'):
        predictions(path, model="n")


@pytest.mark.parametrize(
    "command", [("export", "s.toml", "--predictions", "-j", "1"), ("predict", "m.joblib", "d.csv")]
)
def test_control_characters_are_spelt_out_on_a_terminal_and_exact_elsewhere(project, command):
    label = "\x1b[31mred\x9b\x07\u202e!"
    project.write("d.csv", pd.DataFrame({"x": range(40), "y": [label, "ok"] * 20}))
    project.write(
        "s.toml", 'datasets.d = { path = "d.csv", target = "y" }\nmodels.m.estimator = "SVC"'
    )
    project.invoke("fit", "s.toml", "--model", "m", "-o", "m.joblib")
    assert label in project.invoke(*command).stdout
    shown = project.invoke(*command, terminal=True).stdout
    assert r"\x1b[31mred\x9b\x07\u202e!" in shown
    assert shown.replace("\n", "").isprintable()
