"""A score that is known not to measure what it claims is void, and everything reads that."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

import evalreport
from evalreport.analysis.changes import study_changes
from evalreport.report import summary
from evalreport.report.standing import sentences
from evalreport.report.view import dataset_views
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.report.drawers import undrawn
from tests.site.test_decision import remarks


def codes(dataset, model):
    return [void.code for void in dataset.models[model].void]


def only(results):
    (dataset,) = results.datasets.values()
    return dataset


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    return table.assign(y=rng.choice(["no", "yes"], rows))


def test_guessing_is_not_called_the_best_when_every_model_is_void(project):
    project.write("data.csv", noise(200).assign(leak=lambda t: t.c + 20 * (t.y == "yes")))
    study = """
        datasets.d = { path = "data.csv", target = "y" }
        models.m.estimator = "GaussianNB"
        evaluation.learning_curve = false
        """
    results = project.results(study)
    assert remarks(only(results)) == ["", "Not ranked"]
    assert sentences(dataset_views(results)[0], "baseline").startswith("No model has a score")
    conclusion = only(results).conclusion
    assert (conclusion.leader, conclusion.best_set, conclusion.behind) == (None, [], {})


@pytest.mark.parametrize(
    ("target", "dummy", "real"),
    [("y", "DummyClassifier", "GaussianNB"), ("a", "DummyRegressor", "Ridge")],
)
def test_a_dummy_is_not_said_to_read_a_leak(project, target, dummy, real):
    table = noise(200)
    leak = table.a + table.c / 1000 if target == "a" else table.c + 20 * (table.y == "yes")
    project.write("data.csv", table.assign(leak=leak))
    dataset = project.dataset(f"""
        datasets.d = {{ path = "data.csv", target = "{target}" }}
        models.dummy.estimator = "{dummy}"
        models.real.estimator = "{real}"
        evaluation.learning_curve = false
        """)
    assert (codes(dataset, "dummy"), codes(dataset, "real")) == ([], ["leaky-feature"])
    assert not dataset.conclusion.recommended


def test_a_column_that_is_filled_for_one_class_voids_its_readers(project, case):
    study = case("leak-filled-only-for-one-class")
    dataset = project.dataset(study)
    assert codes(dataset, "linear") == ["leaky-feature"]
    assert (dataset.conclusion.recommended, dataset.conclusion.winner) == ([], None)
    assert 'Every row that has a value in "cancel_reason" is "Yes"' in dataset.voiding()[0].message

    table = pd.read_csv(project.folder / "data.csv")
    for empty in ("N/A", "-"):
        project.write("data.csv", table.fillna({"cancel_reason": empty}))
        assert codes(project.dataset(study), "linear") == ["leaky-feature"]
    shuffled = table.cancel_reason.sample(frac=1, random_state=0).to_numpy()
    project.write("data.csv", table.assign(cancel_reason=shuffled))
    assert codes(project.dataset(study), "linear") == []


def test_a_muted_finding_stays_in_view_and_voids_nothing(project, case):
    muted = case(
        "leak-filled-only-for-one-class", "[datasets", 'mute = ["leaky-feature"]\n[datasets'
    )
    results = project.results(muted)
    assert (codes(only(results), "linear"), only(results).conclusion.decision) == (
        [],
        "Use linear.",
    )
    page = render_study(results, undrawn)["study/index.html"]
    assert page.index("Muted") < page.index("Use linear.")
    assert "(void)" not in page


def test_a_leak_wins_no_ranking_and_is_told_once(project, case):
    results = project.results(case("leak-over-datasets"))
    conclusion = results.ranking.conclusion
    assert (conclusion.leader, conclusion.winner) == (None, None)
    assert "New is void on 7 of 7 datasets" in conclusion.text
    assert sum("discharge_code" in line for line in summary.warnings(results)) == 1
    pages = render_study(results, undrawn) | render_index([results])
    for page in ("index.html", "study/index.html"):
        assert pages[page].count("One column alone") == 1


def test_the_sound_models_are_still_ranked_among_themselves(project, case):
    third = '[models.guess]\nestimator = "DummyClassifier"\nfeatures = ["a"]\n[models.old]'
    ranking = project.results(case("leak-over-datasets", "[models.old]", third)).ranking
    assert list(ranking.models) == ["old", "guess"]
    assert ranking.left_out[0].startswith("The model New is left out: it is void on h0")


def test_a_void_score_is_marked_wherever_it_stands(project, case):
    results = project.results(case("flawed-baseline", file="leaks.toml"))
    pages = render_study(results, undrawn)
    for page in ("index.html", "report.html", "churn/prod.html", "churn/prod.md"):
        assert "prod (void)" in pages[f"leaks/{page}"].replace("\\", "")
    assert "model-index" not in pages["leaks/churn/prod.md"]
    assert "model-index" in pages["leaks/churn/cand.md"]
    assert json.loads(results.to_json())["datasets"]["churn"]["models"]["prod"]["void"] == [
        {"code": "leaky-feature", "reason": 'reads "refund_issued", which looks like a leak'}
    ]


@pytest.mark.parametrize("file", ["useless.toml", "leaks.toml", "crashes.toml"])
def test_no_model_is_recommended_that_is_not_shown_to_beat_guessing(project, case, file):
    dataset = project.dataset(case("flawed-baseline", file=file))
    assert dataset.conclusion.recommended == []
    assert (dataset.baseline, dataset.models["baseline"].title) == ("prod", "Guessing")
    assert dataset.primary("baseline").value == 0.5


def test_an_incumbent_that_beats_guessing_is_kept(project, case):
    dataset = project.dataset(
        case("flawed-baseline", ',"tenure","spend","calls"', "", "useless.toml")
    )
    assert dataset.against_guessing("prod").verdict == "better"
    assert dataset.conclusion.decision.startswith("Keep prod")


def test_with_no_baseline_none_is_said_to_be_beaten(project, case):
    decision = project.dataset(case("phantom-baseline")).conclusion.decision
    assert decision == "Use no model on these scores yet: app fails a gate."


def test_a_score_that_a_leak_raised_is_not_better_in_diff(project, case):
    leaky = case("leak-filled-only-for-one-class")
    new = project.results(leaky)
    old = project.results(
        project.write("study.toml", leaky.read_text() + 'drop = ["cancel_reason"]')
    )
    for pair, which in (((old, new), "new"), ((new, old), "old")):
        (changes,) = study_changes(*pair).datasets
        assert {(change.verdict, change.void) for change in changes.scores} == {(None, True)}
        assert changes.scores[0].reason.startswith(f"The {which} score is void")
        assert not changes.verdicts


def test_fit_and_predict_repeat_the_reason(project, case):
    study = case("leak-filled-only-for-one-class")
    done = project.invoke("fit", study, "--model", "linear", "-o", "m.joblib", "-q")
    assert done.returncode == 0
    assert 'void, since it reads "cancel_reason"' in done.stderr
    assert "cancel_reason" in project.invoke("predict", "m.joblib", "data.csv").stderr
    with pytest.warns(UserWarning, match="are void"):
        evalreport.fit(study, "linear", cache=None, jobs=1)


def test_copies_stay_in_one_fold(project, case):
    study = case("duplicates")
    results, table = project.results(study), pd.read_csv(project.folder / "data.csv")
    assert only(results).primary("m").value < 0.6
    assert (codes(only(results), "m"), results.gates[0].passed) == ([], False)
    kinds = table.groupby(list(table)).ngroup().to_numpy()
    for split in project.experiment(study).splits.splits:
        assert not set(kinds[split.train]) & set(kinds[split.test])
        assert sorted([*split.train, *split.test]) == list(range(len(table)))


def test_copies_stay_together_across_groups_too(project):
    table = noise(120).assign(clinic=np.arange(120) // 2)
    project.write("data.csv", pd.concat([table, table[:30].assign(clinic=table.clinic[:30] + 100)]))
    study = """
        datasets.d = { path = "data.csv", target = "y", group = "clinic" }
        models.m.estimator = "DecisionTreeClassifier"
    """
    origin = np.r_[np.arange(120), np.arange(30)] // 2
    for split in project.experiment(study).splits.splits:
        assert not set(origin[split.train]) & set(origin[split.test])


def test_under_a_stated_split_copies_void_only_the_scores_that_they_flatter(project, case):
    stated = 'split.method = "kfold"\n[models.linear]\nestimator = "LogisticRegression"\n[models.m]'
    study = case("duplicates", "[models.m]", stated)
    table = noise(300)
    table["y"] = np.where(
        table.a + table.b.sample(frac=1, random_state=1).to_numpy() > 0, "yes", "no"
    )
    project.write("data.csv", pd.concat([table, table[:200]]))
    results = project.results(study)
    assert (codes(only(results), "m"), codes(only(results), "linear")) == (["duplicate-rows"], [])
    assert only(results).conclusion.recommended == ["linear"]
    assert (
        "was tested on copies"
        in project.invoke("fit", study, "--model", "m", "-o", "m.joblib").stderr
    )
    assert "void" not in project.invoke("fit", study, "--model", "linear", "-o", "l.joblib").stderr


def test_the_gate_of_the_duplicates_fails_under_its_own_split(project, case):
    results = project.results(
        case("duplicates", "[models.m]", 'split.method = "kfold"\n[models.m]')
    )
    assert only(results).primary("m").value > 0.9
    assert not results.gates[0].passed
    assert results.gates[0].message.endswith("the model was tested on copies of its training rows.")


def test_an_external_set_of_training_rows_voids_the_score(project):
    project.write("data.csv", table := noise(200))
    project.write("there.csv", pd.concat([table[:60], noise(60, seed=1)]))
    results = project.results("""
        datasets.d = { path = "data.csv", target = "y", external.there = "there.csv" }
        evaluation = { learning_curve = false, split.repeats = 1 }
        models.m.estimator = "DecisionTreeClassifier"
        gates = [{ model = "m", external = "there", at_least = 0.65 }]
    """)
    assert results.gates[0].observed > 0.65
    assert (codes(only(results), "m"), results.gates[0].passed) == (["duplicate-rows"], False)


def test_rows_marked_train_are_not_scored(project, case):
    dataset = project.dataset(case("train-rows-scored"))
    data, marked = (pd.read_csv(project.folder / name) for name in ("data.csv", "preds.csv"))
    test = marked.merge(data).query("split == 'test'")
    assert dataset.primary("m").value == pytest.approx(
        balanced_accuracy_score(test.y, test.prediction)
    )
    assert dataset.split.test_sizes == [40]


@pytest.mark.parametrize(
    ("column", "train", "test"),
    [("Set", "Training", "Holdout"), ("dataset", "train", "val"), ("is_train", True, False)],
)
def test_marks_beside_a_column_of_predictions_split_the_rivals_too(project, column, train, test):
    table = noise(200).assign(**{column: [train] * 150 + [test] * 50})
    project.write("data.csv", table.assign(old=np.where(table.index < 150, table.y, "no")))
    dataset = project.dataset("""
        datasets.d = { path = "data.csv", target = "y", features = ["a"] }
        evaluation.learning_curve = false
        models.old.predictions.column = "old"
        models.new.estimator = "GaussianNB"
    """)
    assert (dataset.split.train_sizes, dataset.split.test_sizes) == ([150], [50])
    assert dataset.primary("old").value == 0.5


def test_a_stated_split_that_tests_rows_marked_train_voids_the_score(project, case):
    study = case(
        "train-rows-scored", "[models.m]", '[evaluation]\nsplit.method = "all"\n[models.m]'
    )
    assert codes(project.dataset(study), "m") == ["training-rows"]


@pytest.fixture
def saved(project, case):
    evalreport.fit(
        case("fitted-on-own-rows", file="train.toml"),
        "m",
        output=project.folder / "m.joblib",
        cache=None,
        jobs=1,
    )
    return pd.read_csv(project.folder / "data.csv")


def test_a_saved_model_is_refused_on_its_own_rows_in_any_order_or_in_part(project, saved):
    study, new = project.folder / "study.toml", noise(100).drop(columns="c")
    for table, seen in [
        (saved, "150 of the 150"),
        (saved.sample(frac=1, random_state=0)[["y", "b", "a"]], "150 of the 150"),
        (saved[:20], "20 of the 20"),
        (pd.concat([new, saved[:30]]), "30 of the 130"),
    ]:
        project.write("data.csv", table)
        assert f"was fitted on {seen} test rows" in project.problems(study)[0]
    project.write("data.csv", new)
    dataset = project.dataset(study)
    assert dataset.primary("m").value < 0.65
    assert "no sign that it was fitted on these" in dataset.models["m"].notes[0]


def test_a_saved_model_is_refused_on_an_external_set_of_its_own_rows(project, saved):
    project.write("new.csv", noise(100).drop(columns="c"))
    (problem,) = project.problems("""
        datasets.d = { path = "new.csv", target = "y", external.there = "data.csv" }
        models.m.fitted = "m.joblib"
    """)
    assert "150 of the 150 rows of there" in problem


def test_a_file_with_no_record_of_rows_is_known_by_its_datasets_hash(project, saved):
    model = joblib.load(project.folder / "m.joblib")
    del model.evalreport_["training_rows"]
    joblib.dump(model, project.folder / "m.joblib")
    assert "150 of the 150" in project.problems(project.folder / "study.toml")[0]


def test_new_rows_that_match_by_chance_are_not_a_saved_models_own(project, case):
    def coarse(seed):
        table = noise(400, seed)
        return table.assign(a=table.a.round(), b=(table.a + table.b).round(), c=table.c > 0)

    train = case("fitted-on-own-rows", file="train.toml")
    project.write("data.csv", coarse(0))
    evalreport.fit(train, "m", output=project.folder / "m.joblib", cache=None, jobs=1)
    assert "400 of the 400" in project.problems(project.folder / "study.toml")[0]
    project.write("data.csv", coarse(1))
    assert project.dataset(project.folder / "study.toml").models["m"].status == "ok"


def test_a_smooth_series_lag_is_no_leak_but_a_copy_of_its_target_is(project):
    rng = np.random.default_rng(0)
    y = pd.Series(np.cumsum(rng.normal(0.5, 1, 400)).round(3))
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=400), "y": y})
    project.write("data.csv", table.assign(before=y.shift(1), copy=2 * y)[1:])
    dataset = project.dataset("""
        datasets.d = { path = "data.csv", target = "y", time = "day" }
        evaluation = { learning_curve = false, split = { folds = 20, horizon = 1 } }
        models.lagged = { estimator = "Ridge", features = ["before"] }
        models.leaky = { estimator = "Ridge", features = ["copy"] }
    """)
    assert (codes(dataset, "lagged"), codes(dataset, "leaky")) == ([], ["leaky-feature"])


FAULTS = {
    "leak": ("", ""),
    "filled": ("", ""),
    "copies": ("", 'split = { method = "kfold", folds = 3, repeats = 1 }'),
    "future": (', time = "day"', 'split = { method = "kfold", folds = 3, repeats = 1 }'),
}


@settings(max_examples=16)
@given(
    st.integers(0, 1_000),
    st.sampled_from(sorted(FAULTS)),
    st.sampled_from(["accuracy", "roc_auc", "f1", "log_loss"]),
    st.sampled_from(["", 'baseline.model = "flawed"', 'baseline.model = "plain"']),
)
def test_no_void_model_passes_a_gate_or_is_recommended(project, seed, fault, metric, baseline):
    table = noise(150, seed).assign(day=np.arange(150) // 3)
    table["y"] = np.where(table.a + table.c > 0, "yes", "no")
    table["c"] = {
        "leak": (table.y == "yes") * 10 + table.b,
        "filled": table.b.where((table.y == "yes") & (table.index % 2 == 0)),
    }.get(fault, table.b**2)
    project.write("data.csv", pd.concat([table] * (3 if fault == "copies" else 1)))
    keys, split = FAULTS[fault]
    bound = "at_most = 99" if metric == "log_loss" else "at_least = 0"
    results = project.results(f"""
        datasets.d = {{ path = "data.csv", target = "y", features = ["a", "b", "c"]{keys} }}
        models.flawed.estimator = "DecisionTreeClassifier"
        models.plain = {{ estimator = "GaussianNB", features = ["a"] }}
        gates = [
          {{ model = "flawed", {bound} }},
          {{ model = "flawed", beats = "plain", on = "estimate" }},
          {{ model = "plain", not_worse_than = "flawed", margin = 99 }},
        ]
        [evaluation]
        metrics = ["{metric}"]
        learning_curve = false
        {split or "split = { folds = 3, repeats = 1 }"}
        {baseline}
    """)
    dataset, conclusion = only(results), only(results).conclusion
    void = {name for name, model in dataset.models.items() if model.void}
    assert "flawed" in void
    assert not any(gate.passed for gate in results.gates)
    named = {*conclusion.recommended, *conclusion.best_set, conclusion.winner, conclusion.leader}
    assert not void & named
