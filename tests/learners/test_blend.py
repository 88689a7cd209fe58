"""A blend is the mean of its members' stored predictions, and is judged and shipped as they are."""

import io
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, log_loss, mean_squared_error
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalreport
from evalreport.analysis.changes import study_changes
from evalreport.execution.plan import count_fits
from evalreport.learners.training import Training
from evalreport.learners.voting import Voter, voting
from evalreport.report.view import dataset_views
from evalreport.site.methods.paragraph import methods
from evalreport.study.blends import flat_weights
from evalreport.study.schema.models import ModelSpec

XS = ["a", "b", "c"]
BAYES, NEAR = 'estimator = "GaussianNB"', 'estimator = "KNeighborsClassifier"'
BOTH = 'blend = ["bayes", "near"]'
FOLDS = "split = { folds = 3, repeats = 1 }"


def rows(count=240, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(count, 3)).round(4), columns=XS)
    number = (table.a + table.b**2 + random.normal(size=count)).round(4)
    return table.assign(
        colour=random.choice(["red", "green", "blue"], count),
        w=random.integers(1, 4, count),
        number=number,
        y=np.where(number > 1, "yes", "no"),
        grade=pd.cut(number, [-99, 0, 1.5, 99], labels=["low", "medium", "high"]).astype(str),
    )


def study(dataset="", evaluation=FOLDS, target="y", features=XS, top="", **models):
    models = {"bayes": BAYES, "near": NEAR, "both": BOTH} | models
    tables = "".join(f"[models.{name}]\n{text}\n" for name, text in models.items() if text)
    return (
        f'{top}\n[datasets.d]\npath = "d.csv"\ntarget = "{target}"\nfeatures = {features}\n'
        f"{dataset}\n[evaluation]\nlearning_curve = false\n{evaluation}\n{tables}"
    )


@pytest.fixture(autouse=True)
def table(project):
    project.write("d.csv", rows())
    project.write("new.csv", rows(60, 1))
    return rows()


def exported(project, *arguments):
    done = project.invoke("export", "study.toml", "--predictions", "-j", "1", *arguments)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def fitted(project, model, **options):
    path = project.folder / "study.toml"
    return evalreport.fit(path, model, jobs=1, cache=project.folder / ".evalreport", **options)


def soft(weights=None, neighbours=5):
    members = [("bayes", GaussianNB()), ("near", KNeighborsClassifier(neighbours))]
    return VotingClassifier(members, voting="soft", weights=weights)


LINES = VotingRegressor(
    [("line", LinearRegression()), ("near", KNeighborsRegressor())], weights=[1, 2]
)
REGRESSORS = {
    "bayes": 'estimator = "LinearRegression"',
    "near": 'estimator = "KNeighborsRegressor"',
}


@pytest.mark.parametrize(
    ("target", "dataset", "metric", "reference"),
    [
        ("y", "", "log_loss", soft([1, 2])),
        ("y", 'positive = "no"', "accuracy", soft([1, 2])),
        ("grade", 'classes = ["low", "medium", "high"]', "log_loss", soft([1, 2])),
        ("grade", 'classes = ["low", "medium", "high"]', "accuracy", soft([1, 2])),
        ("number", "", "mse", LINES),
    ],
)
def test_scores_equal_those_of_scikit_learns_voting_on_every_part(
    project, table, target, dataset, metric, reference
):
    text = study(
        f'{dataset}\nexternal.later.path = "new.csv"',
        f'metrics = ["{metric}"]\nsplit = {{ folds = 3, repeats = 2, test_size = 0.25 }}',
        target,
        both="blend = { bayes = 1, near = 2 }",
        **(REGRESSORS if target == "number" else {}),
    )

    def score(part):
        if metric == "log_loss":
            return log_loss(part[target], reference.predict_proba(part[XS]))
        measure = accuracy_score if metric == "accuracy" else mean_squared_error
        return measure(part[target], reference.predict(part[XS]))

    tests, trains = [], []
    for split in project.experiment(text).outer:
        reference.fit(table.iloc[split.train][XS], table.iloc[split.train][target])
        tests.append(score(table.iloc[split.test]))
        trains.append(score(table.iloc[split.train]))
    blend = project.dataset(text).models["both"]
    assert blend.metrics[metric].splits == pytest.approx(tests[:-1])
    assert blend.metrics[metric].train == pytest.approx(np.mean(trains[:-1]))
    assert blend.final.metrics[metric].value == pytest.approx(tests[-1])
    assert blend.external["later"].metrics[metric].value == pytest.approx(score(rows(60, 1)))
    assert blend.blend == pytest.approx({"bayes": 1 / 3, "near": 2 / 3})


def test_intervals_and_verdicts_are_those_of_the_same_ensemble_fitted_as_an_estimator(project):
    members = f'[["b", {{ {BAYES} }}], ["n", {{ {NEAR} }}]]'
    twin = f'estimator = "VotingClassifier"\nparams = {{ voting = "soft", estimators = {members} }}'
    dataset = project.dataset(study(twin=twin))
    assert dataset.models["both"].metrics == dataset.models["twin"].metrics
    ours, theirs = (dataset.against_guessing(name) for name in ("both", "twin"))
    assert (ours.verdict, ours.interval) == (theirs.verdict, theirs.interval)
    assert ours.verdict == "better"


def test_adding_a_blend_runs_no_fit_and_diff_sees_its_weights_change(project):
    searched = f"{NEAR}\nsearch.grid.n_neighbors = [3, 9]"
    explained = f"{FOLDS}\nexplain = true"

    def text(both):
        return study(evaluation=explained, near=searched, both=both).replace("= false", "= true")

    assert project.cached(text(""))[1] > 0
    even, ran = project.cached(text(BOTH))
    uneven, again = project.cached(text("blend = { bayes = 99, near = 1 }"))
    assert (ran, again) == (0, 0)
    assert count_fits(project.experiment(text(BOTH))) == count_fits(project.experiment(text("")))
    blend, *members = (even.datasets["d"].models[name] for name in ("both", "bayes", "near"))
    assert (blend.learning_curve, blend.importance, blend.coefficients, blend.search) == (None,) * 4
    assert blend.timing.fit == pytest.approx(sum(member.timing.fit for member in members))
    assert (blend.timing.fits, blend.features) == (0, XS)
    (changed,) = study_changes(even, uneven).datasets
    assert {score.model for score in changed.scores if score.difference} == {"both"}


def test_only_its_own_threshold_counts(project, table):
    text = study(
        evaluation=f'{FOLDS}\nmetrics = ["f1"]',
        bayes=f"{BAYES}\nthreshold = 0.9",
        near=f'{NEAR}\nthreshold.tune = "f1"',
        both=f"{BOTH}\nthreshold = 0.3",
    )
    expected = []
    for split in project.experiment(text).outer:
        train, test = table.iloc[split.train], table.iloc[split.test]
        flagged = soft().fit(train[XS], train.y).predict_proba(test[XS])[:, 1] >= 0.3
        expected.append(f1_score(test.y == "yes", flagged))
    blend = project.dataset(text).models["both"]
    assert blend.metrics["f1"].splits == pytest.approx(expected)
    assert blend.notes[0].endswith("so it ignores the threshold of “bayes” and “near”.")
    saved = fitted(project, "both")
    flagged = soft().fit(table[XS], table.y).predict_proba(table[XS])[:, 1] >= 0.3
    assert (saved.predict(table) == "yes").tolist() == flagged.tolist()


def test_a_tie_goes_to_the_same_class_in_the_study_and_in_the_saved_pipeline(project, table):
    one = f"{NEAR}\nparams.n_neighbors = 1\nfeatures = "
    text = study(
        'classes = ["yes", "no"]\nexternal.later.path = "new.csv"',
        bayes=one + '["a"]',
        near=one + '["b"]',
    )
    project.write("study.toml", text)
    later = exported(project, "--model", "both")[0].query("split == 'later'")
    assert set(later.query("probability_yes == 0.5").prediction) == {"no"}
    assert later.prediction.tolist() == fitted(project, "both").predict(rows(60, 1)).tolist()


def test_export_of_a_blend_of_a_blend_writes_that_model_alone(project):
    text = study(tree='estimator = "LogisticRegression"', all="blend = { both = 2, tree = 1 }")
    project.write("study.toml", text)
    alone, every = exported(project, "--model", "all")[0], exported(project)[0]
    members = every[every.model.isin(["bayes", "near", "tree"])]
    means = members.groupby(["split", "id"]).probability_yes.mean()
    assert set(alone.model) == {"all"}
    assert alone.set_index(["split", "id"]).probability_yes.sort_index().tolist() == pytest.approx(
        means.tolist()
    )


@settings(max_examples=50)
@given(st.lists(st.dictionaries(st.integers(0, 9), st.floats(0.01, 100)), min_size=1, max_size=5))
def test_flat_weights_give_the_mean_of_means(layers):
    values = {"m0": 1.0, "m1": 10.0, "m2": 100.0}
    models = dict.fromkeys(values, ModelSpec(estimator="Ridge"))
    for picks in layers:
        blend = {"m0": 1.0, "m1": 2.0} | {f"m{i % len(models)}": w for i, w in picks.items()}
        name = f"m{len(models)}"
        values[name] = np.average([values[m] for m in blend], weights=[*blend.values()])
        models = {name: ModelSpec(blend=blend), **models}
    flat = flat_weights(models, name)
    assert set(flat) <= {"m0", "m1", "m2"}
    mean = np.average([values[m] for m in flat], weights=[*flat.values()])
    assert mean == pytest.approx(values[name])


@pytest.mark.parametrize(
    ("models", "problem"),
    [
        ({"both": 'blend = ["bayes", "naer"]'}, 'blend: there is no model "naer". Did you mean'),
        ({"both": 'blend = ["bayes", "baseline"]'}, 'blend: there is no model "baseline".'),
        ({"both": 'blend = ["bayes"]'}, "blend: needs at least two models."),
        ({"both": 'blend = "bayes"'}, "blend: must name models"),
        ({"both": "blend = [1, 2]"}, "blend: must name models"),
        ({"both": 'blend = ["bayes", "bayes"]'}, 'blend: lists "bayes" twice.'),
        ({"both": "blend = { bayes = 0, near = 1 }"}, "blend.bayes: must be above 0"),
        ({"both": "blend = { bayes = -1, near = 2 }"}, "blend.bayes: must be above 0"),
        ({"both": "blend = { bayes = nan, near = 2 }"}, "blend.bayes: must be a finite number"),
        ({"both": "blend = { bayes = true, near = 2 }"}, "blend.bayes: must be a number"),
        ({"both": 'blend = ["bayes", "both"]'}, 'makes "both" a member of itself. Remove "both".'),
        ({"near": 'blend = ["bayes", "both"]'}, 'makes "both" a member of itself, through "near"'),
        ({"both": f'{BOTH}\nfeatures = ["a"]'}, "features cannot be used with blend"),
        ({"both": f"{BOTH}\n{BAYES}"}, "estimator and blend cannot be used together"),
        ({"both": f'{BOTH}\nthreshold.tune = "f1"'}, "Give a number, such as threshold = 0.3."),
        ({"both": f"{BOTH}\nthreshold = 2"}, "threshold: is a probability"),
        ({"near": 'estimator = "LinearSVC"'}, '"near" gives none. Wrap its estimator in Calib'),
        ({"near": 'predictions.column = "copy"'}, '"near" gives none. Give it columns of prob'),
    ],
)
def test_a_faulty_blend_is_refused_before_any_fit(project, table, models, problem):
    project.write("d.csv", table.assign(copy=table.y[::-1].to_numpy()))
    (ours,) = (p for p in project.problems(study(**models)) if p.startswith("models.both"))
    assert problem in ours


@pytest.mark.parametrize("member", ['estimator = "Nothing"', f'{NEAR}\nweighted = "x"'])
def test_a_faulty_member_is_reported_once(project, member):
    (problem,) = project.problems(study(near=member))
    assert problem.startswith("models.near")


def test_graded_items_cannot_be_blended(project):
    project.write("g.csv", pd.DataFrame({"id": range(20), "score": [0, 1] * 10}))
    text = (
        'datasets.d = { task = "scores", id = "id" }\nmodels.bayes.scores = "g.csv"\n'
        f'models.near.scores = "g.csv"\nmodels.both.{BOTH}'
    )
    assert project.problems(text)[0].startswith('models.both.blend: "bayes" has graded items')


def test_a_blend_is_on_the_datasets_that_its_members_share(project):
    other = '[datasets.e]\nbuiltin = "iris"'
    near = f'{NEAR}\ndatasets = ["e"]'
    on = {e.name: [*e.experiment.models] for e in project.prepare(study(other, near=near))}
    assert on == {"d": ["bayes", "baseline"], "e": ["bayes", "near", "both", "baseline"]}
    (problem,) = project.problems(study(other, near=near, both=f'{BOTH}\ndatasets = ["d"]'))
    assert problem.startswith('models.both.datasets: its member "near" is not evaluated on "d".')
    (problem,) = project.problems(study(other, near=near, bayes=f'{BAYES}\ndatasets = ["d"]'))
    assert problem.startswith("models.both.blend: its members share no dataset.")


def test_a_blend_fails_with_its_member_and_so_does_its_gate(project):
    gate = '[[gates]]\nmodel = "both"\nat_least = 0.1'
    text = study(near=f"{NEAR}\nparams.n_neighbors = 999") + gate
    results = project.results(text)
    models = results.datasets["d"].models
    assert (models["bayes"].status, models["both"].status) == ("ok", "failed")
    assert models["both"].error.startswith('Its member "near" failed. ValueError')
    assert [gate.passed for gate in results.gates] == [False]


def test_a_blend_reads_what_its_members_read_and_is_void_until_the_finding_is_muted(project, table):
    project.write("d.csv", table.assign(leak=(table.y == "yes") + table.c / 100))

    def text(top=""):
        return (
            study(
                features=[*XS, "leak"],
                top=top,
                bayes=f'{BAYES}\nfeatures = ["b"]',
                line='estimator = "LogisticRegression"\nfeatures = ["a"]',
                dummy='estimator = "DummyClassifier"',
                clean='blend = ["bayes", "line", "dummy"]',
            )
            + '[[gates]]\nmodel = "both"\nat_least = 0.5'
        )

    results = project.results(text())
    void = {name for name, model in results.datasets["d"].models.items() if model.void}
    assert (void, results.gates[0].passed) == ({"near", "both"}, False)
    muted = project.results(text('mute = ["leaky-feature"]'))
    assert (muted.datasets["d"].models["both"].void, muted.gates[0].passed) == ([], True)


def test_what_voids_a_member_from_elsewhere_voids_its_blends(project, table):
    project.write("train.csv", table)
    project.write("d.csv", table.assign(p=1 / (1 + np.exp(-table.a)), split="train"))
    text = study(
        near='predictions.probability = "p"', outer='blend = ["both", "bayes"]', evaluation=FOLDS
    )
    models = project.dataset(text).models
    assert [void.code for void in models["near"].void] == ["training-rows"]
    for name in ("both", "outer"):
        assert models[name].void[0].reason == 'blends "near", which was tested on its training rows'
    assert not models["bayes"].void
    assert "d/outer are void" in exported(project, "--model", "outer")[1]


def test_a_member_that_recites_copies_voids_a_blend_in_which_it_hardly_counts(project, table):
    project.write("d.csv", pd.concat([table, table]))
    text = study(
        evaluation='split = { method = "kfold", folds = 3, repeats = 1 }',
        near=f"{NEAR}\nparams.n_neighbors = 1",
        both="blend = { bayes = 999, near = 1 }",
    )
    models = project.dataset(text).models
    reason = 'blends "near", which was tested on copies of its training rows'
    assert ([void.reason for void in models["both"].void], models["bayes"].void) == ([reason], [])
    with pytest.warns(UserWarning, match="are void"):
        assert fitted(project, "both").evalreport_["void"][0]["reason"] == reason


def test_members_from_elsewhere_are_blended_but_cannot_be_fitted(project, table):
    new = rows(60, 1).assign(p=lambda t: 1 / (1 + np.exp(-t.a)))
    project.write("d.csv", table.assign(p=0.5))
    project.write("new.csv", new)
    project.write("later.csv", rows(60, 2))
    saved = KNeighborsClassifier().fit(table[XS], table.y)
    joblib.dump(saved, project.folder / "near.joblib")
    text = study(
        'test_path = "new.csv"',
        'metrics = ["log_loss"]',
        near='fitted = "near.joblib"',
        column='predictions.probability = "p"',
        both='blend = ["bayes", "near", "column"]',
    )
    results = project.results(text)
    dataset = results.datasets["d"]
    blend = dataset.models["both"]
    mean = (2 * soft().fit(table[XS], table.y).predict_proba(new[XS])[:, 1] + new.p) / 3
    assert blend.metrics["log_loss"].value == pytest.approx(log_loss(new.y, mean))
    assert (blend.metrics["log_loss"].train, blend.timing, blend.command) == (None, None, None)
    unknown = {f.model for f in dataset.findings if f.code == "unknown-training-rows"}
    assert unknown == {"near", "column", "both"}
    assert (
        "both (the mean of the probabilities of bayes, near and column)"
        in (methods(results, dataset_views(results)).paragraphs[0])
    )
    with pytest.raises(evalreport.InputError, match='blends "near", which was trained elsewhere'):
        fitted(project, "both")


def test_an_external_set_that_a_member_cannot_predict_has_no_score(project, table):
    project.write("p.csv", pd.DataFrame({"id": table.index, "probability_yes": 0.4}))
    text = study('external.later.path = "new.csv"', near='predictions = "p.csv"')
    blend = project.dataset(text).models["both"]
    assert blend.status == "ok"
    assert blend.external["later"].reason.startswith('Its member "near" has no predictions.')


def test_a_blend_of_models_trained_here_is_not_taken_for_one_from_elsewhere(project):
    text = study('weight = "w"', both="blend = { bayes = 1, near = 3 }")
    results = project.results(text)
    dataset = results.datasets["d"]
    codes = {found.code for found in (*dataset.findings, *dataset.checks)}
    assert not codes & {"unknown-training-rows", "training-rows", "unmatched-answers"}
    assert dataset.models["both"].command.endswith("--model both -o both.joblib")
    prose = methods(results, dataset_views(results)).paragraphs[0]
    assert (
        "both (the weighted mean of the probabilities of bayes at 25.0% and near at 75.0%)" in prose
    )
    assert "We fitted bayes with the weights. We fitted near without the weights." in prose


SHIPPED = {
    # XGBoost's scale_pos_weight makes "no" its class 1, so the members' classes_ differ in order.
    "y": (
        'positive = "no"',
        'estimator = "xgboost.XGBClassifier"\nearly_stopping = true\n'
        "params = { n_estimators = 9, scale_pos_weight = 2 }",
        f"{NEAR}\nsearch.grid.n_neighbors = [3, 9]\nthreshold = 0.2",
    ),
    "grade": (
        'classes = ["low", "medium", "high"]',
        'estimator = "HistGradientBoostingClassifier"\nencode = false\nparams.max_iter = 5',
        NEAR,
    ),
    "number": ("", 'estimator = "Ridge"\nencode.colour = "OrdinalEncoder"', REGRESSORS["near"]),
}


def ship(project, target):
    dataset, first, second = SHIPPED[target]
    text = study(
        f'{dataset}\nexternal.later.path = "new.csv"',
        target=target,
        features=[*XS, "colour"],
        bayes=f'{first}\nfeatures = ["colour", "a"]',
        near=f'{second}\nfeatures = ["b", "a"]',
        both="blend = { bayes = 1, near = 2 }",
    )
    project.write("study.toml", text)
    return fitted(project, "both", output=project.folder / "both.joblib")


@pytest.mark.parametrize("target", SHIPPED)
def test_the_saved_blend_is_the_mean_of_its_members_saved_pipelines(project, target):
    new, blend = rows(60, 1), ship(project, target)

    def answers(pipeline):
        if target == "number":
            return pd.DataFrame({"prediction": pipeline.predict(new)})
        table = pd.DataFrame(pipeline.predict_proba(new), columns=pipeline.classes_)
        return table.add_prefix("probability_").sort_index(axis=1)

    first, second = (fitted(project, name) for name in ("bayes", "near"))
    expected = (answers(first) + 2 * answers(second)) / 3
    np.testing.assert_allclose(answers(blend), expected, atol=1e-7)
    members = blend.evalreport_["members"]
    assert members["near"]["params"] == second.evalreport_["params"]
    assert members["bayes"]["rounds"] == first.evalreport_["rounds"]
    assert blend.evalreport_["features"] == ["a", "b", "colour"]
    predicted = pd.read_csv(io.StringIO(project.invoke("predict", "both.joblib", "new.csv").stdout))
    tested = exported(project, "--model", "both")[0].query("split == 'later'")
    for written in (predicted, tested):
        np.testing.assert_allclose(written[expected.columns], expected, atol=1e-7)
    if target != "number":
        assert predicted.prediction.tolist() == tested.prediction.tolist()


def test_a_saved_blend_is_scored_as_a_fitted_model_and_knows_its_training_rows(project):
    blend, new = ship(project, "y"), rows(60, 1)
    text = (
        'datasets.d = { path = "new.csv", target = "y" }\nevaluation.metrics = ["log_loss"]\n'
        'models.saved.fitted = "both.joblib"'
    )
    saved = project.dataset(text).models["saved"]
    assert saved.metrics["log_loss"].value == pytest.approx(
        log_loss(new.y, blend.predict_proba(new))
    )
    assert saved.features == ["a", "b", "colour"]
    assert "was fitted on 240 of the 240" in project.problems(text.replace("new.csv", "d.csv"))[0]


@pytest.mark.system
def test_a_saved_blend_loads_without_evalreport(project):
    blend = ship(project, "y")
    script = (
        "import sys; sys.modules['evalreport'] = None; import joblib, pandas;"
        "print(*joblib.load('both.joblib').predict(pandas.read_csv('new.csv')))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, capture_output=True, text=True
    )
    assert done.stdout.split() == blend.predict(rows(60, 1)).tolist(), done.stderr


def test_a_pipeline_that_cannot_find_its_own_columns_is_given_them_also_under_skops(project, table):
    experiment = project.experiment(study())
    columns = {"first": ["b", "a"], "second": ["c"]}
    voters = {
        name: Voter(
            make_pipeline(StandardScaler(), LogisticRegression()).fit(table[names], table.y),
            tuple(names),
            1,
        )
        for name, names in columns.items()
    }
    blend = voting(voters, Training(experiment.dataset, experiment.outer[0]), tuple(XS), None)
    saved = skops.io.dumps(blend)
    blend = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    each = [voters[name].pipeline.predict_proba(table[names]) for name, names in columns.items()]
    np.testing.assert_allclose(blend.predict_proba(table), np.mean(each, axis=0))


def test_fit_names_the_member_that_fails(project):
    project.write("study.toml", study(near=f"{NEAR}\nparams.n_neighbors = 999"))
    with pytest.raises(evalreport.FitFailed, match='both: its member "near": A fit raised'):
        fitted(project, "both")
