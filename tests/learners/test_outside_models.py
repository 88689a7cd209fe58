"""Predictions and fitted models from elsewhere are scored like any other."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
task = "classification"
id = "key"
[evaluation]
metrics = ["accuracy", "log_loss"]
"""


@pytest.fixture
def table(project):
    random = np.random.default_rng(2)
    a, b = random.normal(size=(2, 120)).round(3)
    y = np.where(a + random.normal(size=120) > 0, "yes", "no")
    frame = pd.DataFrame({"key": [f"{n:04}" for n in range(120)], "a": a, "b": b, "y": y})
    project.write("d.csv", frame)
    return frame


@pytest.fixture
def answers(table):
    chance = (1 / (1 + np.exp(-table["a"]))).round(4)
    predicted = np.where(chance > 0.5, "yes", "no")
    return pd.DataFrame({"id": table["key"], "prediction": predicted, "probability_yes": chance})


def from_file(project, content, more=""):
    project.write("p.csv", content)
    return f'{STUDY}{more}\n[models.m]\npredictions = "p.csv"\n'


def codes(dataset):
    return {finding.code for finding in dataset.findings}


def test_a_file_is_joined_by_id_and_every_row_is_a_test_row(project, table, answers):
    dataset = project.dataset(from_file(project, answers.sample(frac=1, random_state=0)))

    scores = dataset.models["m"].metrics
    assert scores["accuracy"].value == accuracy_score(table["y"], answers["prediction"])
    assert scores["log_loss"].value == pytest.approx(
        log_loss(table["y"], answers["probability_yes"])
    )
    assert (dataset.split.method, dataset.split.test_sizes) == ("all", [120])
    assert (scores["accuracy"].train, dataset.models["m"].timing) == (None, None)
    assert "training rows are unknown" in dataset.models["m"].notes[0]
    assert codes(dataset) == {"card-incomplete"}


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_scores(project, answers):
    clean = project.dataset(from_file(project, answers)).models["m"].metrics
    shouted = answers.assign(prediction=" " + answers["prediction"].str.upper())
    text = shouted.set_axis(["Key", "Prediction", "Probability Yes"], axis=1).to_csv(
        index=False, sep=";", decimal=",", lineterminator="\r\n"
    )

    saved = project.dataset(from_file(project, f"\ufeffRun 7\r\n\r\n{text};;\r\n".encode()))

    assert saved.models["m"].metrics == clean


def test_two_columns_get_mcnemars_verdict_and_an_odd_answer_is_wrong(project, table):
    right = np.arange(120) % 10 > 0
    project.write(
        "d.csv",
        table[["key", "y"]].assign(one=table["y"], two=table["y"].where(right, "As an AI, I…")),
    )

    dataset = project.dataset(
        STUDY + '[models.one]\npredictions.column = "one"\n[models.two]\npredictions.column = "two"'
    )

    assert dataset.primary("two").value == 0.9
    assert dataset.comparisons[0].p == pytest.approx(binomtest(12, 12).pvalue)
    (warning,) = dataset.warnings()
    assert (warning.code, warning.model) == ("unmatched-answers", "two")
    assert '12 of 120 answers (10.0%) are no class of the target: "As an AI, I…"' in warning.message


def test_a_column_of_predictions_is_no_feature_and_its_rival_is_told(project, table):
    project.write("d.csv", table.assign(old=table["y"]))

    dataset = project.dataset(
        STUDY + "learning_curve = false\nsplit.repeats = 1\n"
        '[models.old]\npredictions.column = "old"\n[models.new]\nestimator = "GaussianNB"'
    )

    assert dataset.models["new"].features == ["a", "b"]
    assert "unknown-training-rows" in codes(dataset)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda p: p.iloc[1:], 'no prediction for 1 test row, such as the id "0000"'),
        (lambda p: pd.concat([p, p.iloc[[3]]]), 'line 122 repeats the id "0003"'),
        (lambda p: p.drop(columns="id"), 'needs a column "id"'),
        (lambda p: p.assign(probability_yes=70), "must lie from 0 to 1"),
        (lambda p: p.rename(columns={"probability_yes": "probability_1"}), "is for no class"),
        (lambda p: p.assign(**{"Probability Yes": 0.5}), "is the second for its class"),
        (lambda p: p.assign(prediction=p["probability_yes"]), 'probability = "prediction"'),
        (lambda p: p.assign(prediction=np.arange(120) % 2), "class codes from 0"),
        (lambda p: p.assign(prediction=p["prediction"].str[1]), 'the classes are "no", "yes"'),
        (lambda p: p.assign(prediction=""), "is empty in every test row"),
        (lambda p: p.assign(split=np.arange(120) % 3), "a split that the study lacks"),
    ],
)
def test_a_file_that_does_not_fit_the_rows_is_refused(project, answers, spoil, expected):
    (problem,) = project.problems(from_file(project, spoil(answers)))

    assert problem.startswith("models.m.predictions: ")
    assert expected in problem


def test_true_and_false_answer_for_one_and_zero(project, table, answers):
    project.write("d.csv", table.assign(y=(table["y"] == "yes").astype(int)))
    predicted = answers[["id"]].assign(prediction=answers["prediction"] == "yes")

    dataset = project.dataset(from_file(project, predicted).replace(', "log_loss"', ""))

    assert dataset.primary("m").value == accuracy_score(table["y"], answers["prediction"])


def test_codes_from_zero_are_not_taken_for_classes_from_one(project, table, answers):
    project.write("d.csv", table.assign(y=np.arange(120) % 3 + 1))

    (problem,) = project.problems(
        from_file(project, answers[["id"]].assign(prediction=np.arange(120) % 3))
    )

    assert "class codes from 0" in problem


def test_probabilities_named_as_the_refusal_says_are_read(project, table, answers):
    study = from_file(project, answers[["id"]].assign(prediction=answers["probability_yes"]))

    dataset = project.dataset(
        study.replace('"p.csv"', '{ path = "p.csv", probability = "prediction" }')
    )

    assert dataset.primary("m").value == accuracy_score(table["y"], answers["prediction"])


def test_positions_that_count_from_one_are_refused(project, answers):
    study = from_file(project, answers.assign(id=range(1, 121))).replace('id = "key"', "")

    assert "positions, 0 to 119" in project.problems(study)[0]


def test_all_is_refused_where_a_model_trains(project, table):
    study = STUDY + 'split.method = "all"\n[models.m]\nestimator = "GaussianNB"'

    assert "leaves no row to train on" in project.problems(study)[0]


def test_an_edited_file_is_read_again(project, table, answers):
    project.cached(from_file(project, answers))

    results, _ = project.cached(from_file(project, answers.assign(prediction=table["y"])))

    assert results.datasets["d"].primary("m").value == 1


@pytest.mark.parametrize("name", ["m.joblib", "m.skops"])
def test_a_fitted_model_gets_its_columns_in_its_order_and_is_not_refitted(project, table, name):
    from skops import io

    dump = io.dump if name.endswith("skops") else joblib.dump
    for rows in (20, 60):
        fitted = LogisticRegression().fit(table[["b", "a"]][:rows], table["y"][:rows])
        dump(fitted, project.folder / name)

        results, _ = project.cached(f'{STUDY}[models.m]\nfitted = "{name}"')

        expected = log_loss(table["y"], fitted.predict_proba(table[["b", "a"]]))
        assert results.datasets["d"].models["m"].metrics["log_loss"].value == pytest.approx(
            expected
        )


def test_a_fitted_regressor_takes_an_array(project, table):
    fitted = Ridge().fit(table[["a"]].to_numpy()[:9], table["b"][:9])
    joblib.dump(fitted, project.folder / "m.joblib")

    dataset = project.dataset(
        'datasets.d = { path = "d.csv", target = "b" }\n'
        'models.m = { fitted = "m.joblib", features = ["a"] }'
    )

    expected = mean_absolute_error(table["b"], fitted.predict(table[["a"]].to_numpy()))
    assert dataset.models["m"].metrics["mae"].value == pytest.approx(expected)


def test_a_model_that_answers_in_codes_must_be_told_their_labels(project, table):
    fitted = LogisticRegression().fit(table[["a"]], (table["y"] == "no").astype(int))
    joblib.dump(fitted, project.folder / "m.joblib")
    study = STUDY + '[models.m]\nfitted.path = "m.joblib"\n'

    assert "classes = [...]" in project.problems(study)[0]
    dataset = project.dataset(study + 'fitted.classes = ["yes", "no"]')
    assert dataset.primary("m").value == fitted.score(table[["a"]], table["y"] == "no")


def test_a_fitted_model_is_refused_under_k_fold(project, table):
    joblib.dump(LogisticRegression().fit(table[["a"]], table["y"]), project.folder / "m.joblib")

    (problem,) = project.problems(STUDY + 'split.method = "kfold"\n[models.m]\nfitted = "m.joblib"')

    assert "rows that it may have been trained on" in problem


def test_a_skops_file_may_hold_only_what_the_study_trusts(project, table):
    from skops import io

    fitted = make_pipeline(FunctionTransformer(np.nan_to_num), LogisticRegression())
    io.dump(fitted.fit(table[["a"]], table["y"]), project.folder / "m.skops")
    study = STUDY + '[models.m]\nfitted.path = "m.skops"\n'

    (problem,) = project.problems(study)

    trusted = problem[problem.index("trusted = [") : problem.rindex("]") + 1]
    assert "nan_to_num" in trusted
    assert project.dataset(f"{study}fitted.{trusted}").models["m"].status == "ok"


def test_a_damaged_model_file_is_bad_input(project, table):
    project.write("m.joblib", b"not a model")

    assert "cannot be loaded" in project.problems(STUDY + '[models.m]\nfitted = "m.joblib"')[0]
