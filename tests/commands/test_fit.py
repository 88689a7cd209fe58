"""`fit` writes a pipeline that predicts what the study's own fit does, and `predict` reads it."""

import io
import json
import re
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

import evalreport
from evalreport.commands.export import export_predictions
from evalreport.compiler.progress import Progress
from tests.users import become

DATASETS = {
    "d": 'target = "y"\ncategorical = ["zone"]\ndrop = ["number", "grade"]',
    "n": 'target = "number"\nfeatures = ["a", "colour"]\nweight = "zone"',
    "g": 'target = "grade"\nclasses = ["low", "medium", "high"]\nfeatures = ["a", "b", "colour"]',
}
EVALUATION = """
[evaluation]
learning_curve = false
split = { folds = 2, repeats = 1, test_size = 0.3 }
"""
TEXT = 'encode.note = "TfidfVectorizer"'
MODELS = {
    "plain": ("d", 'estimator = "LogisticRegression"\nsteps = ["StandardScaler", "PCA"]'),
    "factory": ("d", 'factory = "team.make"'),
    "wrapped": ("d", 'factory = "team.wrapped"\nfeatures = ["a", "b"]'),
    "search": ("d", 'estimator = "DecisionTreeClassifier"\nsearch.grid.max_depth = [1, 3, 9]'),
    "sampler": ("d", 'estimator = "KNeighborsClassifier"\nsteps = ["SMOTE"]'),
    "threshold": ("d", 'estimator = "GaussianNB"\nthreshold.tune = "f1"'),
    "scores": ("d", 'estimator = "RidgeClassifier"\nthreshold = -0.2'),
    "text": ("d", f'estimator = "LogisticRegression"\n{TEXT}\nencode.colour = "TargetEncoder"'),
    "sparse": ("d", f'estimator = "GaussianNB"\n{TEXT}\nfeatures = ["note", "a"]'),
    "native": (
        "d",
        'estimator = "HistGradientBoostingClassifier"\nencode = false\nparams.max_iter = 5',
    ),
    "xgboost": (
        "d",
        'estimator = "xgboost.XGBClassifier"\nparams.n_estimators = 5\nthreshold = 0.3',
    ),
    "lightgbm": ("d", 'estimator = "lightgbm.LGBMClassifier"\nparams.verbose = -1\nencode = false'),
    "catboost": (
        "d",
        'estimator = "catboost.CatBoostClassifier"\n'
        "params = { iterations = 5, verbose = 0, allow_writing_files = false }",
    ),
    "ordered": ("g", 'estimator = "RandomForestClassifier"\nparams.n_estimators = 5'),
    "ordered_xgboost": ("g", 'estimator = "xgboost.XGBClassifier"\nparams.n_estimators = 5'),
    "ridge": ("n", 'estimator = "Ridge"'),
}
TEAM = """
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

def make():
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["colour", "zone"]), (SimpleImputer(), ["a", "b"])
    )
    return make_pipeline(columns, LogisticRegression())

def wrapped():
    return TunedThresholdClassifierCV(make_pipeline(SimpleImputer(), LogisticRegression()), cv=2)
"""
ELSEWHERE = """
import json, pathlib, sys, warnings
sys.modules["evalreport"] = sys.modules["imblearn"] = None
import joblib, pandas, skops.io
warnings.simplefilter("ignore")
rows, answers = pandas.read_csv("d.csv").iloc[:, ::-1], {}
for file in pathlib.Path("models").glob("[!.]*"):
    if file.suffix == ".skops":
        model = skops.io.load(file, trusted=skops.io.get_untrusted_types(file=file))
    else:
        model = joblib.load(file)
    answers[file.name] = model.predict(rows).tolist(), model.evalreport_["model"]
print(json.dumps(answers))
"""


def study_of(*names):
    """A study of these models, and of only the datasets that they need."""
    datasets = [
        f'[datasets.{name}]\npath = "d.csv"\nid = "key"\n{DATASETS[name]}\n'
        for name in dict.fromkeys(MODELS[name][0] for name in names)
    ]
    models = [f'[models.{n}]\ndatasets = ["{MODELS[n][0]}"]\n{MODELS[n][1]}\n' for n in names]
    return "".join([*datasets, EVALUATION, *models])


@pytest.fixture
def table(project):
    rng, n = np.random.default_rng(0), 240
    a, b, noise = rng.normal(size=(3, n))
    colour = rng.choice(["red", "green", "blue", None], n)
    words = np.array([f"word{i}" for i in range(60)])
    frame = pd.DataFrame(
        {
            "key": [f"r{i}" for i in range(n)],
            "a": a,
            "b": np.where(rng.random(n) < 0.1, np.nan, b),
            "colour": colour,
            "zone": rng.choice([1, 2, 10], n),
            "member": rng.random(n) < 0.5,
            "note": [" ".join(rng.choice(words, 2)) if i % 9 else None for i in range(n)],
            "number": a + noise,
            "grade": pd.cut(a + noise / 2, [-9, -0.5, 0.5, 9], labels=["low", "medium", "high"]),
            "y": np.where(a + (colour == "red") + noise > 1, "fraud", "legit"),
        }
    )
    project.write("d.csv", frame)
    project.write("team.py", TEAM)
    return pd.read_csv(project.folder / "d.csv")


def fit(project, name, file=None, **options):
    study, output = project.write("study.toml", study_of(name)), file and project.folder / file
    return evalreport.fit(study, name, output=output, jobs=1, cache=None, **options)


@pytest.mark.system
def test_every_kind_of_model_predicts_what_the_study_does_where_evalreport_is_absent(
    project, table
):
    study = project.write("study.toml", study_of(*MODELS))
    exported = export_predictions(study, None, None, 1, None, Progress())
    assert exported.failures == {}
    final = pd.read_csv(io.StringIO("".join(exported.lines()))).query("split == 'final'")
    (project.folder / "models").mkdir()
    for name in MODELS:
        model, own = fit(project, name, f"models/{name}.joblib"), final[final.model == name]
        assert type(model) is Pipeline
        if name not in ("scores", "ridge"):
            expected = own[[f"probability_{label}" for label in model.classes_]].to_numpy()
            rows = table.set_index("key").loc[own.id]
            assert model.predict_proba(rows) == pytest.approx(expected), name
    for name in ("plain", "threshold", "text", "native", "xgboost", "lightgbm", "ridge"):
        fit(project, name, f"models/{name}.skops")
    (project.folder / "team.py").unlink()

    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE], cwd=project.folder, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    answered = json.loads(done.stdout)
    assert len(answered) == len(MODELS) + 7
    for answers, name in answered.values():
        own = final[final.model == name]
        said = pd.Series(answers, table.key)[own.id].tolist()
        assert said == (
            pytest.approx([*map(float, own.prediction)]) if name == "ridge" else [*own.prediction]
        ), name


def test_all_rows_adds_the_final_test_set_and_the_file_says_what_it_is(project, table):
    part, whole = fit(project, "ridge"), fit(project, "ridge", all_rows=True)

    x = pd.get_dummies(table[["a", "colour"]], dummy_na=True).astype(float)
    assert whole.predict(table) == pytest.approx(
        Ridge().fit(x, table.number, table.zone).predict(x)
    )
    assert (part.evalreport_["rows"], whole.evalreport_["rows"]) == (168, 240)
    facts = json.loads(json.dumps(fit(project, "ordered").evalreport_))
    assert (facts["labels"], facts["features"]) == (["low", "medium", "high"], ["a", "b", "colour"])
    assert (
        facts["data_hash"]
        == project.prepare(project.folder / "study.toml")[0].experiment.dataset.hash
    )
    assert facts["versions"]["pandas"] == pd.__version__


@pytest.mark.parametrize("file", ["m.joblib", "m.skops"])
def test_the_file_is_a_studys_fitted_model(project, table, file):
    model, numbers = fit(project, "threshold", file), table.select_dtypes("float")
    project.write("d.csv", table := table.assign(**numbers + 0.01))
    expected = (model.predict(table) == table.y).mean()
    found = project.dataset(
        f"""
        datasets.d = {{ path = "d.csv", target = "y" }}
        evaluation.metrics = ["accuracy", "roc_auc"]
        models.m.fitted = "{file}"
        """
    )
    assert found.primary("m").value == pytest.approx(expected)
    assert found.models["m"].metrics["roc_auc"].value > 0.6


def test_a_skops_file_from_another_user_holds_only_what_is_trusted(project, table, monkeypatch):
    fit(project, "ridge", "m.skops")
    become(monkeypatch, project.folder / "another")

    refused = project.invoke("predict", "m.skops", "d.csv")
    trust = [f"--trust={kind}" for kind in re.findall(r'"([\w.]+)"', refused.stderr)]

    assert (refused.returncode, refused.stdout) == (2, "")
    assert project.invoke("predict", "m.skops", "d.csv", *trust).returncode == 0


def test_the_cards_command_fits_and_predict_reads_new_rows_as_the_study_would(project, table):
    command = project.results(study_of("plain", "ridge")).datasets["d"].models["plain"].command
    assert command == "evalreport fit study.toml --model plain --dataset d -o plain.joblib"
    assert project.invoke(*command.split()[1:]).returncode == 0
    model, new = joblib.load(project.folder / "plain.joblib"), table[:20].drop(columns="y")
    new.loc[0, "colour"], new.loc[1, "key"] = "mauve", "=1+1"
    shuffled = new.iloc[:, ::-1].rename(columns=str.upper)
    project.write("new.csv", "New rows\n" + shuffled.to_csv(index=False, sep=";", decimal=","))

    done = project.invoke("predict", "plain.joblib", "new.csv")

    assert done.returncode == 0
    assert re.fullmatch(r'warning: new.csv: .* never seen: "mauve".\n', done.stderr)
    said = pd.read_csv(io.StringIO(done.stdout))
    assert [*said.columns] == ["id", "prediction", "probability_fraud", "probability_legit"]
    assert [*said.id[:3]] == ["r0", "'=1+1", "r2"]
    assert [*said.prediction] == [*model.predict(new)]
    assert said.iloc[:, 2:].to_numpy() == pytest.approx(model.predict_proba(new))


def test_a_few_rows_are_read_with_the_decimal_mark_of_the_studys_table(project, table):
    project.write("d.csv", table.round(2).to_csv(index=False, sep=";", decimal=","))
    expected = fit(project, "ridge", "m.joblib").predict(
        pd.DataFrame({"a": [1.234], "colour": ["red"]})
    )
    project.write("new.csv", "a;colour\n1,234;red\n")
    header, row = project.invoke("predict", "m.joblib", "new.csv").stdout.split()
    assert (header, float(row.removeprefix("0,"))) == ("id,prediction", pytest.approx(expected[0]))


def test_predict_names_each_missing_column_and_warns_of_other_versions(project, table):
    model = fit(project, "ordered")
    model.evalreport_["versions"]["scikit-learn"] = "0.24"
    joblib.dump(model, project.folder / "old.joblib")
    joblib.dump(model[-1], project.folder / "other.joblib")
    project.write("new.csv", table.drop(columns="b").rename(columns={"colour": "color"}))

    old, lacking = (project.invoke("predict", "old.joblib", data) for data in ("d.csv", "new.csv"))

    assert old.returncode == 0
    assert "scikit-learn 0.24 there" in old.stderr
    assert old.stdout.startswith(
        "id,prediction,probability_low,probability_medium,probability_high"
    )
    assert (lacking.returncode, lacking.stdout) == (2, "")
    assert 'needs a column "b"' in lacking.stderr
    assert 'needs a column "colour". Did you mean "color"?' in lacking.stderr
    assert (
        "not written by evalreport fit" in project.invoke("predict", "other.joblib", "d.csv").stderr
    )


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["fit", "study.toml", "--model", "ridge"], "out.joblib"),
        (["fit", "study.toml", "--model", "ridge"], "out.skops"),
        (["predict", "m.skops", "d.csv"], "out.csv"),
    ],
)
def test_a_command_replaces_its_own_file_and_no_other(project, table, command, name):
    project.write("study.toml", study_of("ridge"))
    if "m.skops" in command:
        fit(project, "ridge", "m.skops")
    assert [project.invoke(*command, "-o", name).returncode for _ in range(2)] == [0, 0]
    file = project.write(name, edited := (project.folder / name).read_bytes() + b"r999,1\n")

    done = project.invoke(*command, "-o", name)

    assert (done.returncode, file.read_bytes()) == (2, edited)
    assert "or has been edited" in done.stderr


@pytest.mark.parametrize(
    ("model", "extra", "status", "cause"),
    [
        ("plian", "", 2, 'Did you mean "plain"'),
        ("baseline", "", 2, "nothing to fit"),
        ("m", 'predictions = "later.csv"', 2, "nothing to fit"),
        ("m", 'estimator = "GaussianNB"\ndatasets = ["d", "g"]', 2, "Choose from: d, g"),
        ("m", 'estimator = "MultinomialNB"\ndatasets = ["d"]', 1, "Negative values"),
    ],
)
def test_what_cannot_be_fitted_says_why_and_writes_nothing(
    project, table, model, extra, status, cause
):
    project.write("study.toml", study_of("plain", "ordered") + (extra and f"[models.m]\n{extra}"))
    done = project.invoke("fit", "study.toml", "--model", model, "-o", "m.joblib")
    assert done.returncode == status
    assert cause in done.stderr
    assert not (project.folder / "m.joblib").exists()


def test_predict_refuses_utf_8_that_the_studys_encoding_would_garble(project):
    rows = "".join(f"a{i},Orléans,{900 + i}\nb{i},Lyon,{100 + i}\n" for i in range(20))
    project.write("d.csv", f"who,city,y\n{rows}".encode("cp1252"))
    project.write(
        "s.toml",
        """
        datasets.d = { path = "d.csv", target = "y", id = "who", read.encoding = "cp1252" }
        models.m.estimator = "LinearRegression"
    """,
    )
    assert (
        project.invoke("fit", "s.toml", "--model", "m", "-o", "m.joblib", "-j", "1").returncode == 0
    )
    project.write("same.csv", "city\nOrléans\n".encode("cp1252"))
    project.write("new.csv", "city\nOrléans\n")
    project.write("unseen.csv", "city\nKöln\n")
    project.write("id.csv", "who,city\nMüller,Lyon\n")
    project.write("bom.csv", "\ufeffwho,city\na,Lyon\n")

    for file in ("new.csv", "unseen.csv", "id.csv", "bom.csv"):
        refused = project.invoke("predict", "m.joblib", file)
        assert refused.returncode == 2
        assert "--encoding utf-8" in " ".join(refused.stderr.split())
    assert (
        "MÃ¼ller" in project.invoke("predict", "m.joblib", "id.csv", "--encoding", "cp1252").stdout
    )
    for arguments in (["same.csv"], ["new.csv", "--encoding", "utf-8"]):
        done = project.invoke("predict", "m.joblib", *arguments)
        assert float(done.stdout.split()[1].split(",")[1]) == pytest.approx(909.5)
    unknown = project.invoke("predict", "m.joblib", "new.csv", "--encoding", "klingon")
    assert (unknown.returncode, "names no text encoding" in unknown.stderr) == (2, True)
