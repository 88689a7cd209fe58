"""Sampling weights reach every fit, score, curve and interval."""

import csv

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from evalreport.analysis.changes import study_changes
from evalreport.commands.export import export_predictions, export_splits
from evalreport.compiler.progress import Progress
from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

pytestmark = pytest.mark.system
DATASET = 'datasets.d = {{ path = "d.csv", target = "{}", features = ["a", "b"], {} }}\n'
WEIGHTED = DATASET.format("y", 'weight = "w", slices = ["zone"]')
_SPLIT = "evaluation = { learning_curve = false, "
FOLDS = _SPLIT + "split = { folds = 3, shuffle = false, stratify = false } }\n"
HOLDOUT = _SPLIT + 'split = { method = "column", column = "part", test = 1 } }\n'
LOGISTIC = 'models.m.estimator = "LogisticRegression"\n'


@pytest.fixture
def table(project):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    frame["number"] = frame.a + rng.exponential(size=300)
    frame["y"] = (frame.a + rng.normal(size=300) > 0.5).astype(int)
    frame["w"] = rng.lognormal(size=300) * (1 + 3 * frame.y) * (frame.index % 25 > 0)
    frame["zone"], frame["part"] = np.where(frame.b > 0, "north", "south"), frame.index % 2
    frame["chance"] = 1 / (1 + np.exp(-frame.a))
    frame["other"] = 1 / (1 + np.exp(-frame.a - frame.b))
    project.write("d.csv", frame)
    return pd.read_csv(project.folder / "d.csv")


def by_hand(table, estimator, weighted=True):
    x, scores = table[["a", "b"]].to_numpy(), []
    for train, test in KFold(3).split(x):
        options = {"sample_weight": table.w[train]} if weighted else {}
        said = estimator.fit(x[train], table.y[train], **options).predict(x[test])
        scores.append(sk.balanced_accuracy_score(table.y[test], said, sample_weight=table.w[test]))
    return scores


def test_a_model_is_fitted_with_them_unless_it_cannot_or_is_told_not_to(project, table):
    project.write(
        "team.py",
        """
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GridSearchCV
        from sklearn.pipeline import make_pipeline
        def make():
            return make_pipeline("passthrough", GridSearchCV(LogisticRegression(), {"C": [1]}))
        """,
    )
    models = project.dataset(
        WEIGHTED
        + FOLDS
        + LOGISTIC
        + """
        models.nested.factory = "team.make"
        models.told = { estimator = "LogisticRegression", weighted = false }
        models.unable.estimator = "KNeighborsClassifier"
        """
    ).models
    expected = {
        "m": (by_hand(table, LogisticRegression()), None),
        "nested": (by_hand(table, LogisticRegression()), None),
        "told": (by_hand(table, LogisticRegression(), False), "the study says so"),
        "unable": (by_hand(table, KNeighborsClassifier(), False), "its estimator takes none"),
    }
    assert expected["m"][0] != expected["told"][0]
    for name, (scores, why) in expected.items():
        assert models[name].metrics["balanced_accuracy"].splits == pytest.approx(scores), name
        assert [why in note for note in models[name].notes] == ([True] if why else [])


def test_a_search_and_the_baseline_go_by_them(project, table):
    alphas = [0.1, 100, 300, 3000]
    study = DATASET.format("number", 'weight = "w"') + FOLDS.replace(
        "{ l", '{ metrics = ["mae"], l'
    )
    found = project.dataset(
        study + f'models.m = {{ estimator = "Ridge", search.grid.alpha = {alphas} }}'
    )
    x, y, w = (table[columns].to_numpy() for columns in (["a", "b"], "number", "w"))

    def error(alpha, train, test):
        said = Ridge(alpha).fit(x[train], y[train], w[train]).predict(x[test])
        return sk.mean_absolute_error(y[test], said, sample_weight=w[test])

    inner, baseline = [], []
    for train, test in KFold(3).split(x):
        folds = [(train[a], train[b]) for a, b in KFold(3).split(train)]
        inner.append([np.mean([error(alpha, *fold) for fold in folds]) for alpha in alphas])
        middle = np.quantile(y[train], 0.5, weights=w[train], method="inverted_cdf")
        baseline.append(np.average(np.abs(y[test] - middle), weights=w[test]))
    assert [c.score for c in found.models["m"].search.candidates] == pytest.approx(
        np.mean(inner, axis=0)
    )
    assert found.primary("baseline").splits == pytest.approx(baseline)


def test_a_tuned_threshold_is_the_best_by_weight(project, table):
    table = table.assign(w=1 + 5 * table.y)
    project.write("d.csv", table)
    tuned = FOLDS + LOGISTIC + 'models.m.weighted = false\nmodels.m.threshold.tune = "accuracy"'
    chosen = project.dataset(WEIGHTED + tuned).models["m"].threshold.chosen[-1]

    train = table[:200]
    chances = cross_val_predict(
        LogisticRegression(), train[["a", "b"]], train.y, cv=KFold(3), method="predict_proba"
    )[:, 1]
    scores = [
        sk.accuracy_score(train.y, chances >= at, sample_weight=train.w)
        for at in (chosen, *chances)
    ]
    assert scores[0] == pytest.approx(max(scores))
    assert chosen < 0.3


def test_curves_classes_and_slices_equal_scikit_learns(project, table):
    study = WEIGHTED.replace("weight", "positive = 1, weight")
    model = project.dataset(study + 'models.m.predictions.probability = "chance"').models["m"]
    y, chance, w, said = table.y, table.chance, table.w, table.chance > 0.5

    (curves,) = model.curves.classes
    assert curves.roc_auc == pytest.approx(sk.roc_auc_score(y, chance, sample_weight=w))
    assert curves.average_precision == pytest.approx(
        sk.average_precision_score(y, chance, sample_weight=w)
    )
    at = model.curves.thresholds.thresholds.index(0.5)
    assert model.curves.thresholds.f1[at] == pytest.approx(sk.f1_score(y, said, sample_weight=w))
    top = chance[w > 0].nlargest(model.curves.calibration.bins[-1].rows).index
    assert model.curves.calibration.bins[-1].observed == pytest.approx(
        np.average(y[top], weights=w[top])
    )
    shares = sk.confusion_matrix(y, said, sample_weight=w, normalize="true")
    assert np.array(model.class_report.weighted_shares) == pytest.approx(shares)
    assert model.class_report.confusion == sk.confusion_matrix(y, said).tolist()
    for part in model.slices[0].slices:
        rows = table.zone == part.label
        expected = sk.balanced_accuracy_score(y[rows], said[rows], sample_weight=w[rows])
        assert part.value == pytest.approx(expected)
        assert part.rates["selection_rate"].value == pytest.approx(
            np.average(said[rows], weights=w[rows])
        )


def flat(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flat(item, f"{path}.{key}")
    elif isinstance(value, float) and ".weights." not in path:
        yield path, value


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT])
def test_weights_of_1_equal_none(project, table, numbers, split):
    project.write("d.csv", table.assign(w=1))
    models = (
        split
        + LOGISTIC
        + 'models.f = { estimator = "RandomForestClassifier", params.n_estimators = 3 }'
    )
    weighted, plain = (
        dict(flat(numbers(project.dataset(study + models))))
        for study in (WEIGHTED, WEIGHTED.replace('weight = "w", ', ""))
    )
    assert weighted == pytest.approx(plain)


@pytest.mark.parametrize("split", [FOLDS, HOLDOUT, ""])
def test_scaling_them_changes_no_number_of_a_fixed_model(project, table, numbers, split):
    study = WEIGHTED.replace("weight", "positive = 1, weight") + split
    study += (
        'models.m.predictions.probability = "chance"\nmodels.n.predictions.probability = "other"'
    )
    before = dict(flat(numbers(project.dataset(study))))
    project.write("d.csv", table.assign(w=table.w * 1024e3))
    assert dict(flat(numbers(project.dataset(study)))) == pytest.approx(before)


def test_uneven_weights_widen_an_interval_and_the_pages_say_how_many_rows_they_are_worth(
    project, table
):
    models = (
        HOLDOUT.replace("{ l", '{ metrics = ["accuracy"], l')
        + LOGISTIC
        + "models.m.weighted = false"
    )
    plain = project.dataset(DATASET.format("y", "") + models).primary("m")
    results = project.results(WEIGHTED + models)
    score, effective = results.datasets["d"].primary("m"), table.w.sum() ** 2 / (table.w**2).sum()

    assert (plain.method, score.method) == ("wilson", "test_rows")
    assert score.high - score.low > 1.5 * (plain.high - plain.low)
    assert results.datasets["d"].weights.effective_rows == pytest.approx(effective)
    pages = render_study(results, undrawn)
    assert f"300 rows are worth {effective:.0f} equal ones" in pages["study/index.html"]
    assert f"**Effective rows:** {effective:.0f}" in pages["study/d/m.md"]
    refused = project.problems(WEIGHTED + models + '\ncomparisons = [{ method = "mcnemar" }]')
    assert "cannot weigh them" in refused[0]


def test_diff_gives_the_weighted_verdict_and_none_across_other_weights(project, table):
    other = 'models.n = { estimator = "LogisticRegression", features = ["b"] }\n'
    old = project.results(WEIGHTED + FOLDS + LOGISTIC + other)
    new = project.results(WEIGHTED + FOLDS + other.replace("s.n", "s.m"))
    pair = old.datasets["d"].comparisons[0]
    change = next(c for c in study_changes(old, new).datasets[0].scores if c.primary)
    assert change.interval == pytest.approx(
        (-pair.high, -pair.low), abs=0.02 * (pair.high - pair.low)
    )

    project.write("d.csv", table.assign(w=table.w + 1))
    reweighted = project.results(WEIGHTED + FOLDS + LOGISTIC + other)
    assert study_changes(old, reweighted).datasets[0].differing == ["data"]


def test_the_cache_sees_a_change_of_weights(project, table, numbers):
    study = WEIGHTED + FOLDS + LOGISTIC
    before, _ = project.cached(study)
    project.write("d.csv", table.assign(w=table.w[::-1].to_numpy()))
    assert numbers(project.cached(study)[0]) == numbers(project.results(study)) != numbers(before)


def test_exports_carry_each_rows_weight(project, table):
    study = project.write("study.toml", WEIGHTED + FOLDS + LOGISTIC)
    for export in (
        export_splits(study, None),
        export_predictions(study, None, None, 1, None, Progress()),
    ):
        rows = list(csv.DictReader(export.lines()))
        assert [float(row["weight"]) for row in rows] == pytest.approx(
            [table.w[int(row["id"])] for row in rows]
        )


CUSTOM = """
import numpy as np
def loss(y_true, y_pred, number, zone, sample_weight=None):
    return np.average((y_true != y_pred) * number * (zone == "north"), weights=sample_weight)
def plain(y_true, y_pred):
    return 0
"""
METRIC = 'metrics.loss = {{ function = "team.{}", columns = {}, higher_is_better = false }}\n'


def test_a_users_metric_gets_them_and_its_columns_for_the_rows_being_scored(project, table):
    project.write("team.py", CUSTOM)
    study = (
        WEIGHTED + HOLDOUT.replace("{ l", '{ metrics = ["loss"], importance = true, l') + LOGISTIC
    )
    found = project.dataset(study + METRIC.format("loss", ["number", "zone"]))

    train, test = table[table.part == 0], table[table.part == 1]
    said = LogisticRegression().fit(train[["a", "b"]], train.y, train.w).predict(test[["a", "b"]])
    lost = (said != test.y) * test.number * (test.zone == "north")
    score = found.primary("m")
    assert score.low < score.value == pytest.approx(np.average(lost, weights=test.w))
    assert found.models["m"].importance.columns

    assert "parameter sample_weight" in project.problems(study + METRIC.format("plain", []))[0]
    project.write("d.csv", table.rename(columns={"zone": "zones"}))
    problems = project.problems(study + METRIC.format("loss", ["number", "zone"]))
    assert 'metrics.loss.columns: there is no column "zone". Did you mean "zones"?' in problems


@pytest.mark.parametrize(
    ("rows", "weight", "cause"),
    [
        (7, -1, "line 9 is negative"),
        (7, np.nan, "line 9 has none"),
        (7, np.inf, '"inf" in line 9'),
        (slice(None), 0, "0 in every row, from line 2 to line 301"),
        (slice(0, 99), 0, "only rows of weight 0"),
    ],
)
def test_bad_weights_are_refused_with_the_line(project, table, rows, weight, cause):
    table.loc[rows, "w"] = weight
    project.write("d.csv", table)
    (problem,) = project.problems(WEIGHTED + FOLDS + LOGISTIC)
    assert cause in problem


def test_they_are_no_feature_and_do_not_go_with_a_sampler(project, table):
    every = 'datasets.d = { path = "d.csv", target = "y", weight = "W" }\n' + LOGISTIC
    assert "w" not in project.experiment(every).dataset.features
    assert "holds the weights" in project.problems(every.replace(" }", ', features = ["w"] }'))[0]
    sampled = every + 'models.m.steps = ["SMOTE"]\n'
    assert "weighted = false" in project.problems(sampled)[0]
    assert project.experiment(sampled + "models.m.weighted = false").models["m"]
