"""Quantiles are a kind of prediction in any regression: scored, judged, exported and shipped."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

import evalreport
from evalreport.core.errors import InputError
from evalreport.metrics.prediction import Prediction
from evalreport.report.view import dataset_views
from evalreport.results.scores import Score
from evalreport.tasks.regression import Regression
from evalreport.topics.quantiles import section
from evalreport.topics.quantiles.measure import trust_in

LEVELS = [0.1, 0.9]
COLUMNS = ["quantile_0.1", "quantile_0.9"]


def rows(count=300):
    random = np.random.default_rng(0)
    x = random.uniform(1, 9, count).round(3)
    return pd.DataFrame({"x": x, "y": (10 * x + x * random.normal(size=count)).round(3)})


def with_intervals(table, factor=1.0, shift=0.0):
    mean, half = 10 * table.x + shift * table.x, factor * 1.2816 * table.x
    return table.assign(mean=mean, low=mean - half, high=mean + half)


OUTSIDE = {"predictions": {"column": "mean", "quantiles": {"0.1": "low", "0.9": "high"}}}
HOLDOUT = {"method": "holdout"}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr("evalreport.execution.fits.Workload.stays_here", True)


def run(table, models, dataset=None, top=None, **evaluation):
    study = {
        "datasets": {"d": {"table": table, "target": "y", "task": "regression", **(dataset or {})}},
        "evaluation": {"learning_curve": False, **evaluation},
        "models": models,
    }
    return evalreport.evaluate(study | (top or {}), jobs=1, cache=None)


def dataset_of(*arguments, **keys):
    return run(*arguments, **keys).results.datasets["d"]


@settings(max_examples=40)
@given(
    arrays(float, (12, 5), elements=st.floats(1, 100)),
    st.sampled_from([(0.1, 0.5, 0.9), (0.05, 0.6, 0.7)]),
)
def test_the_metrics_agree_with_scikit_learn_s_pinball_loss(numbers, levels):
    y, weights, quantiles = numbers[:, 0], numbers[:, 1], numbers[:, 2:]
    task = Regression(levels=levels)

    def score(name):
        return task.metric(name).score(
            task.truth(y, weights=weights), Prediction(y, quantiles=quantiles)
        )

    losses = [
        mean_pinball_loss(y, q, alpha=level, sample_weight=weights)
        for q, level in zip(quantiles.T, levels, strict=True)
    ]
    low, _, high = quantiles.T
    assert score("quantile_loss") == pytest.approx(np.mean(losses))
    assert score("wql") == pytest.approx(2 * np.mean(losses) / np.average(y, weights=weights))
    # Gneiting and Raftery (2007): the interval score is the sum of its ends' scaled pinball losses.
    assert score("interval_score") == pytest.approx(
        losses[0] / levels[0] + losses[2] / (1 - levels[2]), abs=1e-9
    )
    assert score("coverage") == pytest.approx(np.average((low <= y) & (y <= high), weights=weights))
    assert score("interval_width") == pytest.approx(np.average(np.abs(high - low), weights=weights))


def _lightgbm(level):
    from lightgbm import LGBMRegressor

    return LGBMRegressor(objective="quantile", alpha=level, n_estimators=8, verbose=-1, n_jobs=1)


def _xgboost(level):
    from xgboost import XGBRegressor

    return XGBRegressor(
        objective="reg:quantileerror", quantile_alpha=level, n_estimators=8, n_jobs=1
    )


def _catboost(level):
    from catboost import CatBoostRegressor

    loss = f"Quantile:alpha={level}"
    return CatBoostRegressor(
        8, loss_function=loss, random_seed=0, verbose=0, allow_writing_files=False, thread_count=1
    )


PLAIN = {
    "GradientBoostingRegressor": (
        {"n_estimators": 8},
        lambda q: GradientBoostingRegressor(loss="quantile", alpha=q, n_estimators=8),
    ),
    "HistGradientBoostingRegressor": (
        {"max_iter": 8},
        lambda q: HistGradientBoostingRegressor(loss="quantile", quantile=q, max_iter=8),
    ),
    "QuantileRegressor": ({"alpha": 0}, lambda q: QuantileRegressor(quantile=q, alpha=0)),
    "lightgbm.LGBMRegressor": ({"n_estimators": 8, "application": "poisson"}, _lightgbm),
    "xgboost.XGBRegressor": ({"n_estimators": 8}, _xgboost),
    "catboost.CatBoostRegressor": ({"iterations": 8}, _catboost),
}


@pytest.mark.parametrize("name", PLAIN)
def test_an_estimator_with_a_quantile_loss_is_fitted_for_each_quantile(name):
    table, (params, plain) = rows().assign(part=np.repeat(["train", "test"], 150)), PLAIN[name]
    report = run(
        table,
        {"a": {"estimator": name, "params": params}},
        quantiles=LEVELS,
        split={"column": "part", "test": "test"},
    )
    made, train, test = report.predictions(), table[:150], table[150:]

    expected = [
        plain(q).fit(train[["x"]].to_numpy(), train.y).predict(test[["x"]].to_numpy())
        for q in LEVELS
    ]
    np.testing.assert_allclose(made.query("model == 'a'")[COLUMNS].T, expected, rtol=1e-5)
    of_training = np.quantile(train.y, LEVELS, method="inverted_cdf")
    losses = [
        mean_pinball_loss(test.y, [q] * 150, alpha=a)
        for q, a in zip(of_training, LEVELS, strict=True)
    ]
    baseline = report.results.datasets["d"].models["baseline"]
    assert baseline.metrics["quantile_loss"].value == pytest.approx(np.mean(losses))


@pytest.mark.parametrize(("forth", "back"), [(np.log, np.exp), (np.reciprocal, np.reciprocal)])
def test_quantiles_keep_their_order_under_a_transform_of_the_target(forth, back):
    model = TransformedTargetRegressor(QuantileRegressor(alpha=0), func=forth, inverse_func=back)
    table = rows().assign(x=lambda t: forth(t.x))
    report = run(table, {"a": {"estimator": model}}, quantiles=LEVELS, split={"folds": 3})

    made = report.predictions().query("model == 'a'")
    assert [(made.actual < made[name]).mean() for name in COLUMNS] == pytest.approx(
        LEVELS, abs=0.04
    )


def test_other_estimators_have_none_and_a_search_can_go_by_them():
    tuned = {"estimator": "QuantileRegressor", "search": {"grid": {"alpha": [0, 100]}}}
    d = dataset_of(
        rows(),
        {"tuned": tuned, "ridge": {"estimator": "Ridge"}},
        metrics=["quantile_loss", "mae"],
        quantiles=LEVELS,
        split=HOLDOUT,
    )

    assert d.primary("ridge").reason == "The model gives no quantiles."
    assert d.models["ridge"].metrics["mae"].value < 6
    assert d.against_guessing("tuned").verdict == "better"


@pytest.mark.parametrize(
    ("count", "factor", "shift", "sentence", "codes"),
    [
        (2000, 1, 0, "can be trusted", []),
        (100, 1, 0, "are not shown to be off", []),
        (2000, 0.7, 0, "are too narrow to trust", ["narrow-intervals"]),
        (2000, 1.4, 0, "are wider than they claim", []),
        (2000, 1.2, 0.6, "lie too high", []),
    ],
)
def test_a_card_says_whether_the_intervals_can_be_trusted(count, factor, shift, sentence, codes):
    report = run(with_intervals(rows(count), factor, shift), {"a": OUTSIDE})
    (view,) = dataset_views(report.results)

    assert section.glance_of_model(view, "a") == f"Its 80% intervals {sentence}."
    assert [finding.code for finding in view.dataset.warnings()] == codes


@pytest.mark.parametrize(
    ("low", "value", "high", "trust"),
    [
        (0.751, 0.8, 0.849, "close"),
        (0.749, 0.8, 0.849, "unsure"),
        (0.76, 0.77, 0.78, "close"),
        (0.74, 0.77, 0.799, "narrow"),
        (0.74, 0.77, 0.801, "unsure"),
        (0.801, 0.83, 0.86, "wide"),
        (None, 0.5, None, "untested"),
    ],
)
def test_the_verdict_turns_at_its_thresholds(low, value, high, trust):
    assert trust_in(Score(value=value, low=low, high=high), 0.8, 0.05) == trust


def test_a_count_that_equals_its_quantile_is_on_either_side():
    table = pd.DataFrame(
        {"y": np.random.default_rng(0).poisson(1, 2000), "mean": 1, "low": 0, "high": 2}
    )
    check = dataset_of(table, {"a": OUTSIDE}).models["a"].quantiles
    assert [share.value for share in check.by_level] == LEVELS
    assert check.lopsided is None


def test_crossed_quantiles_are_counted_and_swapped_columns_refused():
    table = with_intervals(rows())
    table.loc[:19, ["low", "high"]] = table.loc[:19, ["high", "low"]].to_numpy()
    d = dataset_of(table, {"a": OUTSIDE})

    assert d.models["a"].quantiles.crossed == 20
    assert "crossed-quantiles" in [finding.code for finding in d.warnings()]
    with pytest.raises(InputError, match="Swap them"):
        run(table.rename(columns={"low": "high", "high": "low"}), {"a": OUTSIDE})


def test_gates_comparisons_and_slices_take_these_metrics():
    table = with_intervals(rows(2000)).assign(size=lambda t: np.where(t.x > 5, "large", "small"))
    table = table.assign(lower=table["mean"] - 6.5, upper=table["mean"] + 6.5)
    even = {"predictions": {"quantiles": {"0.1": "lower", "0.9": "upper"}}}
    gates = [
        {"model": name, "metric": "coverage", "at_least": 0.75, "slice": "size"}
        for name in ("a", "even")
    ]
    results = run(table, {"a": OUTSIDE, "even": even}, top={"gates": gates}).results
    d = results.datasets["d"]

    assert (d.primary_metric, d.conclusion.winner) == ("quantile_loss", "a")
    assert [gate.passed for gate in results.gates] == [True, False]
    assert "only quantiles" in d.models["even"].metrics["mae"].reason


@pytest.mark.parametrize(
    ("models", "evaluation", "cause"),
    [
        ({"a": {"estimator": "Ridge"}}, {"metrics": ["coverage"]}, r"set quantiles = \[0.1, 0.9\]"),
        (
            {"a": {"estimator": "Ridge"}},
            {"metrics": ["coverage"], "quantiles": [0.9]},
            "two quantiles",
        ),
        ({"a": {"estimator": "Ridge"}}, {"quantiles": [10, 90]}, "quantiles"),
        ({"a": OUTSIDE}, {"quantiles": [0.05, 0.9]}, "no column for the quantile 0.05"),
        ({"a": {"predictions": {"quantiles": {"80": "low"}}}}, {}, "An 80% interval is"),
    ],
    ids=range(5),
)
def test_a_study_that_lacks_its_quantiles_is_told_what_to_write(models, evaluation, cause):
    with pytest.raises(InputError, match=cause):
        run(with_intervals(rows()), models, **evaluation)


STUDY = """
    datasets.d = { path = "d.csv", target = "y", test_path = "new.csv" }
    evaluation = { quantiles = [0.1, 0.9], metrics = ["wql"], learning_curve = false }
    models.line = { estimator = "QuantileRegressor", params.alpha = 0 }
    models.trees = { estimator = "GradientBoostingRegressor", params.n_estimators = 5 }
    models.both.blend = ["line", "trees"]
"""


def test_exported_quantiles_are_read_again_and_other_levels_are_fitted_again(project):
    project.write("d.csv", rows()[:200]), project.write("new.csv", rows()[200:])
    results, fits = project.cached(STUDY)
    assert project.invoke("export", "study.toml", "--predictions", "-o", "p.csv").returncode == 0

    again = project.dataset(
        STUDY + '    models.again.predictions = { path = "p.csv", model = "both" }'
    )
    assert again.primary("again").value == pytest.approx(
        results.datasets["d"].primary("both").value
    )
    assert project.cached(STUDY.replace("0.1", "0.2"))[1] == fits == 3


@pytest.mark.parametrize("file", ["both.joblib", "line.skops"])
def test_a_saved_model_predicts_its_quantiles(project, file):
    project.write("d.csv", rows()[:200]), project.write("new.csv", rows()[200:])
    study = project.write(
        "study.toml",
        STUDY.replace(
            "learning_curve",
            "split.folds = 2, split.method = 'kfold', split.repeats = 1, learning_curve",
        ),
    )
    model = file.partition(".")[0]
    report = evalreport.evaluate(study, jobs=1, cache=None)
    report.fit(model, output=project.folder / file)

    made = pd.read_csv(io.StringIO(project.invoke("predict", file, "new.csv").stdout))
    tested = report.predictions().query("model == @model and split == 'final'")
    np.testing.assert_allclose(made[["prediction", *COLUMNS]], tested[["prediction", *COLUMNS]])
    d = project.dataset(STUDY + f'    models.saved.fitted = "{file}"')
    assert d.primary("saved").value == pytest.approx(d.primary(model).value)
