import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import permutations

import cloudpickle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.metrics import specificity_score
from sklearn import metrics as sk
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LinearRegression, LogisticRegression

from evalreport.core.errors import Refused
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.metrics.table import known_names
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression

BINARY = Binary(("no", "yes"), 1)
THREE = Multiclass(("a", "b", "c"))
NUMBER = Regression()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fitted(target):
    if target is NUMBER:
        x, y = make_regression(90, 3, noise=40, bias=1000, random_state=0)
        model = LinearRegression().fit(x, y)
        return model, x, y, Prediction(model.predict(x))
    classes = len(target.classes)
    x, y = make_classification(
        90, 6, n_informative=3, n_classes=classes, weights=[0.6, 0.25][: classes - 1], flip_y=0.3,
        random_state=0,
    )  # fmt: skip
    x = x[:, :2].round()  # Tied scores.
    model = LogisticRegression().fit(x, y)
    return model, x, y, Prediction(model.predict(x), model.predict_proba(x))


def truth_of(target, y, **more):
    """With a scale for MASE in most rows, which follows the row wherever it is taken."""
    return target.truth(y, scales=np.where(y % 5 < 1, np.nan, y % 5), **more)


def fitting(target):
    for name in known_names():
        try:
            yield target.metric(name)
        except Refused:
            continue


def with_reference(target):
    """An older scikit-learn has no D² scorers for probabilities, nor Brier for many classes."""
    # test_evidence.py holds these to other libraries.
    lacking = {
        "npv",
        "ks",
        "gini",
        "calibration_slope",
        "calibration_intercept",
        "observed_expected",
    }
    # test_forecasts.py does so for these.
    lacking |= {"mase", "wape", "bias"}
    if "d2_brier_score" not in sk.get_scorer_names():
        lacking |= {"d2_brier_score", "d2_log_loss_score"}
        lacking |= {"brier", "brier_score"} if target is THREE else set()
    return (metric for metric in fitting(target) if metric.name not in lacking)


def scorer_for(name, target):
    aliases = {
        "mae": "mean_absolute_error",
        "mse": "mean_squared_error",
        "rmse": "root_mean_squared_error",
        "mape": "mean_absolute_percentage_error",
        "mcc": "matthews_corrcoef",
        "brier": "brier_score",
    }
    name = aliases.get(name, name)
    if name == "kappa":
        return sk.make_scorer(sk.cohen_kappa_score), 1
    if name == "specificity":
        return sk.make_scorer(
            specificity_score, average="macro" if target is THREE else "binary"
        ), 1
    if target is THREE:
        if name == "average_precision":
            return sk.make_scorer(sk.average_precision_score, response_method="predict_proba"), 1
        if name in ("precision", "recall", "f1", "jaccard"):
            name += "_macro"
        name = {"roc_auc": "roc_auc_ovr"}.get(name, name)
    if name in sk.get_scorer_names():
        return sk.get_scorer(name), 1
    return sk.get_scorer(f"neg_{name}"), -1


@pytest.mark.parametrize("target", [BINARY, THREE, NUMBER])
def test_every_metric_equals_scikit_learns_and_has_its_direction(target):
    model, x, y, predicted = fitted(target)
    for metric in with_reference(target):
        scorer, sign = scorer_for(metric.name, target)
        value = metric.score(target.truth(y), predicted)
        assert value == pytest.approx(sign * scorer(model, x, y), rel=1e-9), metric.name
        assert metric.higher_is_better == (sign == 1), metric.name
        assert metric.range[0] <= value <= metric.range[1]


def by_pair(y, chances, weights, weighted):
    """scikit-learn has no weights for pairs of classes, so each goes through its binary AUC."""
    areas, shares = [], []
    for high, low in permutations(range(3), 2):
        rows = np.isin(y, [high, low])
        areas.append(
            sk.roc_auc_score(y[rows] == high, chances[rows, high], sample_weight=weights[rows])
        )
        shares.append(weights[rows].sum() if weighted else 1)
    return np.average(areas, weights=shares)


@pytest.mark.parametrize("target", [BINARY, THREE, NUMBER])
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), scale=st.sampled_from([1e-9, 1, 1e9]))
def test_every_weighted_metric_equals_scikit_learns_at_any_scale(target, seed, scale):
    model, x, y, predicted = fitted(target)
    weights = np.random.default_rng(seed).lognormal(size=len(y)) * (np.arange(len(y)) % 9 > 0)
    for metric in with_reference(target):
        scorer, sign = scorer_for(metric.name, target)
        if metric.name == "max_error":
            expected = sk.max_error(y[weights > 0], predicted.values[weights > 0])
        elif "likelihood" in metric.name:
            ratios = sk.class_likelihood_ratios(y, predicted.values, sample_weight=weights)
            expected = ratios["negative" in metric.name]
        elif metric.name == "specificity":
            tables = sk.multilabel_confusion_matrix(y, predicted.values, sample_weight=weights)
            expected = (tables[:, 0, 0] / tables[:, 0].sum(axis=1))[target.judged].mean()
        elif "ovo" in metric.name and target is THREE:
            expected = by_pair(y, predicted.probabilities, weights, "weighted" in metric.name)
        else:
            expected = sign * scorer(model, x, y, sample_weight=weights)
        value = metric.score(target.truth(y, weights=weights * scale), predicted)
        assert value == pytest.approx(expected, rel=1e-9), metric.name


@pytest.mark.parametrize("target", [BINARY, THREE, NUMBER])
def test_whole_weights_score_and_resample_as_repeated_rows_do(target):
    _, _, y, predicted = fitted(target)
    weights, units = 1 + np.arange(len(y)) % 3, np.arange(len(y)) % 30
    counts = np.random.default_rng(0).multinomial(30, np.full(30, 1 / 30), 2).astype(float)
    rows = np.arange(len(y)).repeat(weights)
    for metric in fitting(target):
        ours = metric.statistic(truth_of(target, y, weights=weights * 0.1), predicted)
        repeated = metric.statistic(truth_of(target, y[rows]), predicted.take(rows))
        assert ours.value() == pytest.approx(repeated.value()), metric.name
        expected = repeated.resampled(units[rows], counts)
        assert ours.resampled(units, counts) == pytest.approx(expected), metric.name


def test_every_scorer_of_scikit_learn_is_known_but_those_for_clusters_and_multiple_labels():
    missing = {name.removeprefix("neg_") for name in sk.get_scorer_names()} - set(known_names())
    unfit = ("mutual_info", "rand_", "completeness", "fowlkes", "homogen", "v_measure", "_samples")
    assert [name for name in missing if not any(word in name for word in unfit)] == []


@pytest.mark.parametrize("target", [BINARY, THREE, NUMBER])
def test_a_resample_scores_as_its_rows_written_out_do(target):
    _, _, y, predicted = fitted(target)
    units = np.arange(len(y)) % 30
    weights = np.random.default_rng(0).multinomial(30, np.full(30, 1 / 30), 3).astype(float)
    drawn = [np.arange(len(y)).repeat(each.astype(int)[units]) for each in weights]
    for metric in fitting(target):
        expected = [metric.score(truth_of(target, y[rows]), predicted.take(rows)) for rows in drawn]
        statistic = metric.statistic(truth_of(target, y), predicted)
        found = statistic.resampled(units, weights)
        if getattr(statistic, "linear", False):
            # A logistic fit is not made anew for each resample, so its moves are first-order.
            moves = np.array(expected) - statistic.value()
            assert np.abs(found - expected).max() < 0.25 * np.abs(moves).max(), metric.name
            found = replace(statistic, linear=False).resampled(units, weights)
        assert found == pytest.approx(expected), metric.name


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 2)), max_size=12))
def test_unmatched_answers_and_absent_classes_score_as_in_scikit_learn(pairs):
    truth, values = np.array([(0, 0), (1, 0), *pairs]).T
    labels = sorted({*truth, *values} - {-1})
    expected = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
        "f1_micro": partial(sk.f1_score, average="micro"),
        "f1_macro": partial(sk.f1_score, average="macro", labels=labels),
        "precision_weighted": partial(sk.precision_score, average="weighted", labels=labels),
    }
    for name, function in expected.items():
        found = THREE.metric(name).score(THREE.truth(truth), Prediction(values))
        assert found == pytest.approx(function(truth, values)), name


def test_the_positive_class_may_be_the_first():
    _, _, y, predicted = fitted(BINARY)
    target = Binary(("bad", "good"), 0)
    expected = {
        "f1": sk.f1_score(y, predicted.values, pos_label=0),
        "specificity": sk.recall_score(y, predicted.values, pos_label=1),
        "roc_auc": sk.roc_auc_score(y == 0, predicted.probabilities[:, 0]),
        "average_precision": sk.average_precision_score(y == 0, predicted.probabilities[:, 0]),
    }
    assert {
        n: target.metric(n).score(target.truth(y), predicted) for n in expected
    } == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "target", "truth", "predicted", "reason"),
    [
        ("log_loss", BINARY, [0, 1], Prediction(np.arange(2), None, np.eye(2)), "no probabilities"),
        ("roc_auc", BINARY, [0, 1], Prediction(np.arange(2)), "neither probabilities nor scores"),
        ("roc_auc", BINARY, [0, 0], Prediction(np.arange(2), np.eye(2)), 'class "no"'),
        ("mape", NUMBER, [0.0, 10.0], Prediction(np.ones(2)), "1 of 2 true values is zero"),
        ("rmse", NUMBER, [0.0, 1.0], Prediction(np.array([1, np.nan])), "missing or infinite"),
        ("mse", NUMBER, [0.0, 1.0], Prediction(np.array([1, 1e200])), "infinite"),
        ("r2", NUMBER, [3.0, 3.0], Prediction(np.ones(2)), "do not vary"),
        ("positive_likelihood_ratio", BINARY, [0, 1], Prediction(np.arange(2)), "infinite"),
    ],
)
def test_a_score_that_cannot_be_given_says_why(name, target, truth, predicted, reason):
    with pytest.raises(NotAvailable, match=reason):
        target.metric(name).score(target.truth(np.array(truth)), predicted)


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("acuracy", BINARY, 'Did you mean "accuracy"'),
        ("zzz", NUMBER, "usual choices are rmse"),
        ("rmse", BINARY, "is for regression"),
        ("f1", NUMBER, "is for classification"),
        ("top_k_accuracy", BINARY, "more than two classes"),
        ("positive_likelihood_ratio", THREE, "exactly two classes"),
    ],
)
def test_a_name_that_does_not_fit_is_refused_with_the_cause(name, target, message):
    with pytest.raises(Refused, match=message):
        target.metric(name)


def test_a_metric_keeps_the_users_spelling_without_neg():
    names = [NUMBER.metric(name).name for name in ("mae", "neg_mean_absolute_error")]
    assert names == ["mae", "mean_absolute_error"]


@pytest.mark.parametrize("target", [BINARY, THREE, NUMBER])
def test_default_metrics_survive_the_trip_to_a_worker(target):
    _, _, y, predicted = fitted(target)
    for name in target.default_metrics:
        metric = target.metric(name)
        copy = cloudpickle.loads(cloudpickle.dumps(metric))
        assert copy.score(target.truth(y), predicted) == metric.score(target.truth(y), predicted)


def test_folds_that_lack_a_class_are_pooled_for_metrics_that_depend_on_classes():
    truth, folds = BINARY.truth(np.array([0, 1, 0, 0])), [np.array([0, 1]), np.array([2, 3])]
    perfect = [Prediction(truth.values[rows]) for rows in folds]
    f1, accuracy = BINARY.metric("f1"), BINARY.metric("accuracy")
    assert f1.is_pooled(truth, folds)
    assert not f1.is_pooled(truth, folds[:1])
    assert not accuracy.is_pooled(truth, folds)
    assert f1.over_folds(truth, folds, perfect, True) == [1]
    assert accuracy.over_folds(truth, folds, perfect, False) == [1, 1]


@pytest.mark.system
def test_the_table_loads_no_slow_library():
    code = "import sys, evalreport.metrics.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "pandas", "scipy"} & set(loaded)
