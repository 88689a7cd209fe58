import copy
import functools
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedStratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import evalreport
from evalreport import InputError, compare, evaluate
from evalreport.compiler.render import Renderer
from evalreport.execution.fits import Workload
from evalreport.learners.nesting import printed
from tests.commands.python.scoring import QUICK, expected_scores, split_scores
from tests.report.drawers import undrawn

DTYPES = ["int64", "float64", "float32", "object", "category", "bool", "string"]


def by_dtype(scaled, encoded):
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include=scaled)),
        (OneHotEncoder(), make_column_selector(dtype_include=encoded)),
        remainder="drop",
    )
    return make_pipeline(columns, LogisticRegression())


def refusal(*arguments, **keys):
    with pytest.raises(InputError) as raised:
        compare(*arguments, **keys)
    return str(raised.value)


@settings(max_examples=8)
@given(
    st.lists(st.sampled_from(DTYPES[:3]), min_size=1, unique=True),
    st.lists(st.sampled_from(DTYPES[3:]), min_size=1, unique=True),
)
def test_scores_equal_scikit_learns_for_any_choice_of_dtypes(customers, scaled, encoded):
    model = by_dtype(scaled, encoded)
    report = compare({"m": model}, customers, "churn", metrics="roc_auc", cache=None, **QUICK)
    expected = expected_scores(report, model, customers.drop(columns="churn"), customers["churn"])
    assert split_scores(report, "m") == pytest.approx(expected, abs=1e-12)


def test_the_default_splits_are_scikit_learns_repeated_folds(numbers):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    report = compare({"m": model}, numbers, "churn", learning_curve=False, jobs=1)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    expected = cross_val_score(model, x, y, cv=folds, scoring="accuracy")
    assert split_scores(report, "m", "accuracy") == pytest.approx(expected, abs=1e-12)


def test_a_polars_frame_gives_the_scores_of_the_same_pandas_frame(customers):
    table = customers[["tenure", "charge", "plan", "paper", "churn"]].astype({"plan": "category"})
    models = {"m": by_dtype("number", ["category", "bool"]), "tree": DecisionTreeClassifier()}
    ours, theirs = (compare(models, t, "churn", **QUICK) for t in (pl.from_pandas(table), table))
    pd.testing.assert_frame_equal(ours.scores(), theirs.scores())
    for name in models:
        answers = ours.fit(name).predict(pl.from_pandas(table))
        assert answers.tolist() == theirs.fit(name).predict(table).tolist()


STUDY = """
[datasets.data]
path = "customers.csv"
target = "churn"
slices = ["plan"]

[evaluation]
metrics = ["roc_auc", "f1"]
split = { folds = 3, repeats = 2, test_size = 0.25 }

[models.linear]
steps = ["StandardScaler"]
estimator = "LogisticRegression"

[models.knn]
estimator = "KNeighborsClassifier"
search = { grid = { n_neighbors = [3, 15] } }

[[gates]]
model = "linear"
beats = "baseline"
"""


def measured(results):
    """All that results say, by its place, but for times and how models and tables were given."""
    left_out = {"pipeline", "command", "origin", "readings", "provenance", "timing"}

    def leaves(value, place):
        if not isinstance(value, dict | list):
            yield place, value
            return
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in left_out and "time" not in str(key):
                yield from leaves(inner, f"{place}.{key}")

    return dict(leaves(json.loads(results.to_json()), ""))


def test_compare_evaluate_and_build_give_equal_results(project, customers, monkeypatch):
    monkeypatch.setattr(Renderer, "draw", lambda _, charts: undrawn(charts))
    monkeypatch.setattr(Renderer, "assets", lambda _: {})
    monkeypatch.setattr(project, "keep_script", lambda: None)
    table = customers[["tenure", "charge", "plan", "churn"]]
    project.write("customers.csv", table)
    study = project.write("study.toml", STUDY)
    assert project.invoke("build", study, "--no-cache").returncode == 0
    built = evalreport.load_results(project.folder / "site" / "study")
    from_file = evaluate(study, jobs=1, cache=None).results
    search = {"grid": {"n_neighbors": [3, 15]}}
    from_memory = compare(
        {
            "linear": make_pipeline(StandardScaler(), LogisticRegression()),
            "knn": {"estimator": KNeighborsClassifier(), "search": search},
        },
        table,
        target="churn",
        slices=["plan"],
        metrics=["roc_auc", "f1"],
        split={"folds": 3, "repeats": 2, "test_size": 0.25},
        gates=[{"model": "linear", "beats": "baseline"}],
        learning_curve=True,
        name="study",
        jobs=1,
        cache=None,
    ).results
    assert measured(from_file).items() ^ measured(built).items() == set()
    assert measured(from_memory).items() ^ measured(built).items() == set()
    assert built.provenance == from_file.provenance
    assert "unscaled-features" in [f.code for f in from_memory.datasets["data"].findings]


def test_a_second_call_fits_only_the_new_model(numbers, fitted):
    def models():
        return {"linear": make_pipeline(StandardScaler(), LogisticRegression())}

    first = compare(models(), numbers, "churn", **QUICK)
    assert len(fitted) == 6
    fitted.clear()
    second = compare(
        {"tree": DecisionTreeClassifier(), **models()}, numbers.copy(), "churn", **QUICK
    )
    assert [name.split()[0] for (name,) in fitted] == ["<DecisionTreeClassifier"] * 3
    assert split_scores(second, "linear") == split_scores(first, "linear")


def test_another_dtype_or_parameter_is_not_served_from_the_cache(customers):
    for table, model in [
        (customers, by_dtype("number", "category")),
        (customers.astype({"zone": "int64", "plan": "category"}), by_dtype("number", "category")),
        (customers, by_dtype("number", "category").set_params(logisticregression__C=0.01)),
    ]:
        report = compare({"m": model}, table, "churn", **QUICK)
        expected = expected_scores(report, model, table.drop(columns="churn"), table["churn"])
        assert split_scores(report, "m") == pytest.approx(expected)


def test_a_bare_estimator_gets_text_encoded_and_the_report_says_so(customers):
    table = customers[["tenure", "plan", "churn"]]
    models = {"object": LogisticRegression(), "named": "LogisticRegression"}
    report = compare(models, table, "churn", **QUICK)
    assert split_scores(report, "object") == split_scores(report, "named")
    assert 'Read (object): The estimator cannot take "plan" unencoded' in str(report)


def test_an_estimator_that_takes_categories_and_gaps_gets_them(customers):
    table = customers[["charge", "zone", "churn"]].copy()
    table.loc[table.index[:20], "charge"] = np.nan
    models = {
        "boosting": HistGradientBoostingClassifier(max_iter=5, random_state=0),
        "imputed": make_pipeline(SimpleImputer(strategy="constant"), LogisticRegression()),
    }
    report = compare(models, table, "churn", **QUICK)
    for name, model in models.items():
        expected = expected_scores(report, model, table.drop(columns="churn"), table["churn"])
        assert split_scores(report, name) == pytest.approx(expected)


def test_a_fitted_estimator_starts_afresh_in_each_split(numbers):
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    fresh = HistGradientBoostingClassifier(max_iter=20, warm_start=True, min_samples_leaf=1)
    report = compare({"a": fresh, "b": sklearn.clone(fresh).fit(x, y)}, numbers, "churn", **QUICK)
    assert split_scores(report, "a") == split_scores(report, "b")


def test_the_callers_setting_for_frames_holds_in_every_fit(customers):
    table = customers[["tenure", "charge", "churn"]]
    later = make_column_transformer(("passthrough", ["tenure"]))
    model = make_pipeline(StandardScaler(), later, LogisticRegression())
    with sklearn.config_context(transform_output="pandas"):
        report = compare({"m": model, "named": "LogisticRegression"}, table, "churn", **QUICK)
        expected = expected_scores(report, model, table.drop(columns="churn"), table["churn"])
        assert sklearn.get_config()["transform_output"] == "pandas"
    assert split_scores(report, "m") == pytest.approx(expected)


def test_a_named_index_is_no_feature_but_may_be_the_id(numbers):
    table = numbers.rename_axis("key")
    report = compare([LogisticRegression()], table, "churn", id="key", **QUICK)
    assert report.results.datasets["data"].models["LogisticRegression"].features == [*numbers][:2]
    joined = report.predictions().join(table, on="id")
    assert (joined["actual"] == joined["churn"]).all()


def test_an_id_is_the_position_in_the_frame_even_past_empty_rows(numbers):
    table = numbers.astype({"tenure": float})
    table.iloc[:3] = np.nan
    rows = compare([LogisticRegression()], table, "churn", **QUICK).predictions()
    assert rows["id"].min() == 3
    assert rows["actual"].tolist() == table["churn"].iloc[rows["id"]].tolist()


def test_x_and_y_may_be_given_apart(numbers):
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    expected = compare([LogisticRegression()], numbers, "churn", **QUICK).scores()
    for target in (y, y.to_numpy(), y.tolist(), y.to_frame(), y.reset_index(drop=True)):
        scores = compare([LogisticRegression()], x, target, **QUICK).scores()
        pd.testing.assert_frame_equal(scores, expected)
    assert "in another order" in refusal([LogisticRegression()], x, y.sort_index())
    assert "with other values" in refusal([LogisticRegression()], numbers, y == "yes")


def test_columns_that_are_named_by_numbers_reach_the_saved_pipeline():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.normal(size=(60, 3)))
    y = x[0] + random.normal(size=60)
    report = compare({"a": LinearRegression(), "b": "LinearRegression"}, x, y.to_numpy(), **QUICK)
    for name in "ab":
        assert report.fit(name).predict(x) == pytest.approx(LinearRegression().fit(x, y).predict(x))


def test_an_external_set_reaches_a_pipeline_in_the_frames_dtypes(project, customers):
    inside, outside = customers[:110], customers[110:]
    model = by_dtype("number", ["object", "category", "bool", "string"])
    external = {"frame": outside, "file": project.write("outside.csv", outside)}
    report = compare({"m": model}, inside, "churn", metrics="log_loss", external=external, **QUICK)
    model.fit(inside.drop(columns="churn"), inside["churn"])
    expected = sklearn.metrics.log_loss(outside["churn"], model.predict_proba(outside))
    scores = report.scores().query("model == 'm'").set_index("part")["value"]
    assert scores[["frame", "file"]].tolist() == pytest.approx([expected] * 2)


def test_explanations_of_an_object_are_those_of_the_same_named_model(customers):
    table = customers[["tenure", "charge", "plan", "churn"]]
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    exact = {"tol": 1e-10, "solver": "newton-cholesky"}
    models = {
        "object": make_pipeline(columns, LogisticRegression(**exact)),
        "named": {"estimator": "LogisticRegression", "params": exact},
    }
    results = compare(models, table, "churn", explain=True, **QUICK).results
    ours, named = (results.datasets["data"].models[name] for name in models)
    for part in ("importance", "dependence", "coefficients"):
        texts = [getattr(model, part).model_dump_json() for model in (ours, named)]
        rounded = [json.loads(t, parse_float=lambda x: round(float(x), 4)) for t in texts]
        assert rounded[0] == rounded[1]
        assert rounded[0]["reason"] is None


def test_a_library_function_may_be_a_metric(numbers):
    f2 = {"function": fbeta_score, "params": {"beta": 2}, "higher_is_better": True}
    report = compare(
        [LogisticRegression()], numbers, "churn", metrics={"f2": f2, "f1": None}, **QUICK
    )
    scorer = sklearn.metrics.make_scorer(fbeta_score, beta=2, pos_label="yes")
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    expected = expected_scores(report, LogisticRegression(), x, y, scorer)
    assert split_scores(report, "LogisticRegression", "f2") == pytest.approx(expected)


def test_a_search_may_try_objects_and_none(numbers):
    grid = {"standardscaler": [StandardScaler(), None], "logisticregression__C": np.array([0.1, 1])}
    model = make_pipeline(StandardScaler(), LogisticRegression())
    report = compare(
        {"m": {"estimator": model, "search": {"grid": grid}}}, numbers, "churn", **QUICK
    )
    search = report.results.datasets["data"].models["m"].search
    assert len(search.candidates) == 4
    assert report.fit("m").predict(numbers).shape == (len(numbers),)


def test_a_question_is_asked_with_the_keyword_that_answers_it(numbers):
    table = pd.concat([numbers] * 4).assign(patient_id=np.tile(np.arange(len(numbers)), 4))
    table["charge"] += np.arange(len(table)) / 1000
    message = refusal([LogisticRegression()], table, "churn")
    assert "pass group='patient_id'" in message
    assert "pass group=False" in message
    assert "datasets.data" not in message
    compare([LogisticRegression()], table, "churn", group="patient_id", **QUICK)


def test_positions_after_a_column_that_is_left_out_are_asked_about(numbers):
    table = numbers.copy()
    table.insert(0, "id", range(len(table)))
    model = make_pipeline(make_column_transformer(("passthrough", [1])), LogisticRegression())
    assert "pass features=['id', 'tenure', 'charge']" in refusal([model], table, "churn")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"cv": 5}, "cv: unknown keyword. Use split="),
        ({"metric": "f1"}, 'Did you mean "metrics"?'),
        ({"split": KFold()}, "split: takes no KFold."),
        ({"target": "chrn"}, 'target: there is no column "chrn". Did you mean "churn"?'),
        ({"target": None}, "needs target"),
        ({"target": np.zeros(3)}, "target: has the shape (3,)"),
        ({"table": np.zeros((3, 3))}, "pandas.DataFrame(X)"),
        ({"table": pl.LazyFrame({"a": [1]})}, "collect()"),
        ({"models": {"m": StandardScaler()}}, "StandardScaler has no predict"),
        ({"models": {"m": 3}}, "models.m.estimator: must be text"),
        ({"models": {"m": LogisticRegression(C=-1)}}, "'C' parameter"),
        ({"models": {"a b": "SVC", "a+b": "SVC"}}, 'both named "a_b"'),
        ({"models": {}}, "at least one"),
        ({"name": "a/b"}, "name: the study name"),
    ],
)
def test_a_mistake_is_refused_by_its_keyword_before_any_fit(numbers, fitted, keys, expected):
    given = {"models": [LogisticRegression()], "table": numbers, "target": "churn"} | keys
    assert expected in refusal(**given)
    assert not fitted


def test_what_is_no_study_file_points_to_compare(numbers):
    for call in (evalreport.build, evaluate, lambda given: evalreport.fit(given, "m")):
        with pytest.raises(InputError, match=r"compare\("):
            call(numbers)


def test_a_study_file_cannot_name_a_table(project):
    study = '[datasets.d]\ntable = "t"\ntarget = "y"\n[models.m]\nestimator = "SVC"'
    with pytest.raises(InputError, match='For a file, write path = "FILE"'):
        project.prepare(study)


def test_a_failure_and_a_leak_are_also_warnings(numbers):
    models = {"linear": LogisticRegression(), "knn": KNeighborsClassifier(n_neighbors=1_000)}
    with pytest.warns(UserWarning, match="knn") as caught:
        report = compare(models, numbers.assign(left=numbers["churn"] == "yes"), "churn", **QUICK)
    assert any("leaky-feature" in str(warning.message) for warning in caught)
    assert {warning.filename for warning in caught} == {__file__}
    first = report.scores().groupby("model").first()
    assert first.loc["linear", "void"]
    assert np.isnan(first.loc["knn", "value"])


def profit(actual, predicted):
    return np.mean((predicted == "churn") * np.where(np.asarray(actual) == "churn", 5, -1))


@pytest.mark.parametrize(
    ("labels", "model"),
    [
        ((1, 2), GridSearchCV(LogisticRegression(), {"class_weight": [{1: 10}]}, cv=2)),
        ((1, 2), DummyClassifier(strategy="constant", constant=1)),
        (("2", "10"), DummyClassifier(strategy="constant", constant="2")),
        (
            ("churn", "stay"),
            CatBoostClassifier(
                iterations=3,
                class_weights={"stay": 1, "churn": 5},
                random_seed=0,
                verbose=0,
                allow_writing_files=False,
            ),
        ),
        (("churn", "stay"), LGBMClassifier(n_estimators=5, scale_pos_weight=10, verbose=-1)),
        ((True, False), CatBoostClassifier(iterations=3, verbose=0, allow_writing_files=False)),
        ((0, 1), XGBClassifier(n_estimators=3, scale_pos_weight=10)),
        (
            ("churn", "stay"),
            TunedThresholdClassifierCV(
                LogisticRegression(), scoring=make_scorer(profit), cv=2, random_state=0
            ),
        ),
    ],
)
def test_parameters_that_speak_of_classes_mean_what_they_do_in_scikit_learn(
    numbers, monkeypatch, labels, model
):
    monkeypatch.setattr(Workload, "is_safe", lambda *_: True)
    x, y = (
        numbers.drop(columns="churn"),
        numbers["churn"].map(dict(zip(("yes", "no"), labels, strict=True))),
    )
    report = compare({"m": model}, x, y, metrics="accuracy", positive=labels[0], **QUICK)
    rows = report.predictions()
    assert len(rows) == len(x)
    assert not report.scores()["void"].any()
    for _, tested in rows.groupby("split"):
        train = np.setdiff1d(np.arange(len(x)), tested["id"])
        fitted = copy.deepcopy(model).fit(x.iloc[train], y.iloc[train])
        assert [*map(str, tested["prediction"])] == [
            *map(str, fitted.predict(x.iloc[tested["id"]]))
        ]
    assert report.fit("m").predict(x).tolist() == copy.deepcopy(model).fit(x, y).predict(x).tolist()


@pytest.mark.parametrize("labels", [(1, 2), ("a", "b")])
@pytest.mark.parametrize("kind", [LGBMClassifier, XGBClassifier, CatBoostClassifier])
def test_an_object_stops_early_where_the_same_named_class_does(numbers, monkeypatch, kind, labels):
    monkeypatch.setattr(Workload, "is_safe", lambda *_: True)
    table = numbers.assign(churn=np.where(numbers["churn"] == "yes", *labels))
    params, stopping = {"n_estimators": 30, "learning_rate": 0.2}, {"early_stopping": {"rounds": 3}}
    models = {
        "object": {"estimator": kind(**params), **stopping},
        "named": {"estimator": kind, "params": params, **stopping},
    }
    results = compare(models, table, "churn", **QUICK).results.datasets["data"].models
    assert results["object"].rounds == results["named"].rounds != []
    assert (
        results["object"].metrics["log_loss"].splits == results["named"].metrics["log_loss"].splits
    )


def test_xgboost_gets_codes_for_labels_that_it_would_refuse(numbers, monkeypatch):
    monkeypatch.setattr(Workload, "is_safe", lambda *_: True)
    model = XGBClassifier(n_estimators=3)
    report = compare({"m": model}, numbers, "churn", **QUICK)
    x, y = numbers.drop(columns="churn"), numbers["churn"] == "yes"
    assert split_scores(report, "m") == pytest.approx(expected_scores(report, model, x, y))
    assert set(report.fit("m").predict(x)) == {"yes", "no"}


def test_an_estimator_that_stays_fitted_voids_its_model(numbers, monkeypatch):
    monkeypatch.setattr(Workload, "is_safe", lambda *_: True)
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    tree = DecisionTreeClassifier().fit(x, y)
    models = {
        "frozen": CalibratedClassifierCV(FrozenEstimator(tree)),
        "factory": lambda: FrozenEstimator(tree),
        "used": make_pipeline(
            FunctionTransformer(lambda d: tree.predict_proba(d)), LogisticRegression()
        ),
        "scaled": make_pipeline(FrozenEstimator(StandardScaler().fit(x)), LogisticRegression()),
        "copied": tree,
    }
    with pytest.warns(UserWarning, match="already fitted"):
        scores = compare(models, numbers, "churn", **QUICK).scores()
    assert set(scores.query("void")["model"]) == {"frozen", "factory", "used"}
    assert (
        not compare(models, numbers, "churn", mute="prefitted-model", **QUICK)
        .scores()["void"]
        .any()
    )


def join(rows, people):
    return rows


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table["email"],
        lambda table: table.to_numpy(),
        lambda table: dict(table.to_numpy()),
        lambda table: table.to_dict("records"),
        lambda table: table["email"].tolist(),
        lambda table: set(table["email"]),
        lambda table: functools.partial(join, people=table),
        lambda table: table.merge,
    ],
)
def test_data_in_an_estimators_parameters_is_not_printed(form):
    people = pd.DataFrame({"email": [f"p{n}@example.org" for n in range(6)], "pay": range(6)})
    step = FunctionTransformer(join, kw_args={"people": form(people)})
    text = printed(
        make_pipeline(make_column_transformer((step, [*"abcdef"])), LogisticRegression(C=3))
    )
    assert "@" not in text
    assert "C=3" in text
    assert "'f'" in text


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024", periods=160),
        pd.period_range("2024", periods=160, freq="W", name="week"),
    ],
)
def test_an_index_of_times_asks_whether_the_order_matters(numbers, index):
    table, name = numbers.set_axis(index), index.name or "index"
    message = refusal([LogisticRegression()], table, "churn")
    assert f"pass time={name!r}" in message
    assert "pass split={'method': 'kfold'}" in message
    for keys, method in [({"time": name}, "time"), ({"split": {"method": "kfold"}}, "kfold")]:
        report = compare([LogisticRegression()], table, "churn", learning_curve=False, **keys)
        dataset = report.results.datasets["data"]
        assert (dataset.split.method, len(dataset.models["LogisticRegression"].features)) == (
            method,
            2,
        )


def test_infinity_reaches_an_estimator_that_takes_it(numbers):
    table = numbers.assign(charge=numbers["charge"].where(numbers["tenure"] > 9, np.inf))
    model = HistGradientBoostingClassifier(max_iter=3)
    report = compare({"m": model}, table, "churn", **QUICK)
    expected = expected_scores(report, model, table.drop(columns="churn"), table["churn"])
    assert split_scores(report, "m") == pytest.approx(expected)
    assert '"charge" holds infinity' in str(report)


def test_dates_that_get_the_encoding_are_not_taken_for_categories(numbers):
    table = numbers.assign(day=pd.date_range("2024", periods=160)[::-1])
    codes = [
        set(compare({"m": model}, table, "churn", **QUICK).findings()["code"])
        for model in (DecisionTreeClassifier(), "DecisionTreeClassifier")
    ]
    assert codes[0] == codes[1]


def test_a_function_of_probabilities_is_not_given_classes_unasked(numbers):
    auc = {"function": sklearn.metrics.roc_auc_score, "higher_is_better": True}
    message = refusal([LogisticRegression()], numbers, "churn", metrics={"auc": auc})
    assert "add 'needs': 'probabilities' to the dict of metrics.auc" in message
    metrics = {"auc": auc | {"needs": "probabilities"}, "roc_auc": None}
    report = compare({"m": LogisticRegression()}, numbers, "churn", metrics=metrics, **QUICK)
    assert split_scores(report, "m", "auc") == pytest.approx(split_scores(report, "m"))


def test_a_dict_may_include_a_file_and_hold_several_tables(project, numbers):
    project.write("common.toml", '[models.tree]\nestimator = "DecisionTreeClassifier"')
    study = {
        "include": ["common.toml"],
        "datasets": {
            "early": {"table": numbers[:80], "target": "churn"},
            "late": {"table": numbers[80:], "target": "churn"},
        },
        "evaluation": {"split": QUICK["split"], "learning_curve": False},
        "models": {"linear": {"steps": [StandardScaler()], "estimator": LogisticRegression}},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.folder)
        report = evaluate(study, jobs=1)
    assert set(report.scores()["model"]) == {"tree", "linear", "baseline"}
    assert report.predictions().groupby("dataset").size().to_dict() == {"early": 160, "late": 160}
    with pytest.raises(InputError, match="Choose from: early, late"):
        report.fit("linear")
    assert report.fit("linear", dataset="late").predict(numbers).shape == (160,)
