"""The metrics that scikit-learn lacks, against statsmodels, SciPy and dcurves."""

import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sk

from evalreport.metrics.arguments import MAKERS, made
from evalreport.metrics.prediction import Prediction
from evalreport.tasks.classification import Binary
from evalreport.tasks.regression import Regression

ROWS = 200


def sample(seed):
    """Whether each row is positive, and an overconfident chance of that, with ties."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=ROWS).round(1)
    return risk + random.logistic(size=ROWS) > 0.7, special.expit(1.8 * risk - 0.3)


def score(name, ill, chance, positive=1, weights=None, **params):
    task = Binary(("a", "b"), positive)
    table = np.column_stack([1 - chance, chance])[:, :: 1 if positive else -1]
    truth = task.truth(np.where(ill, positive, 1 - positive), weights=weights)
    metric = made(name, MAKERS[name], params) if params else task.metric(name)
    return metric.score(truth, Prediction(np.where(chance > 0.5, positive, 1 - positive), table))


def logistic(ill, x, **more):
    return sm.GLM(ill * 1, x, sm.families.Binomial(), **more).fit().params[-1]


@settings(max_examples=8)
@given(seed=st.integers(0, 999), positive=st.integers(0, 1), weighted=st.booleans())
def test_each_equals_its_reference_on_the_rows_written_out(seed, positive, weighted):
    times = 1 + np.arange(ROWS) % 3 * weighted
    ill, chance = (each.repeat(times) for each in sample(seed))
    flagged, logit = chance > 0.5, special.logit(chance)
    false, found, _ = sk.roc_curve(ill, chance, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(ill, chance)
    cut = np.quantile(chance, 0.8, method="lower")
    expected = [
        ("npv", {}, sk.precision_score(~ill, ~flagged)),
        ("ks", {}, stats.ks_2samp(chance[~ill], chance[ill], "greater", "asymp").statistic),
        ("gini", {}, stats.somersd(ill * 1, chance).statistic),
        ("calibration_slope", {}, logistic(ill, sm.add_constant(logit))),
        ("calibration_intercept", {}, logistic(ill, np.ones(len(ill)), offset=logit)),
        ("observed_expected", {}, ill.sum() / chance.sum()),
        ("fbeta", {"beta": 2}, sk.fbeta_score(ill, flagged, beta=2)),
        ("lift", {"top": (chance > cut).mean()}, ill[chance > cut].mean() / ill.mean()),
        ("recall_at_precision", {"precision": 0.6}, recall[precision >= 0.6].max()),
        ("recall_at_specificity", {"specificity": 0.9}, found[false <= 0.1].max()),
        (
            "cost",
            {"false_positive": 2, "false_negative": 7},
            (sk.confusion_matrix(ill, flagged) * [[0, 2], [7, 0]]).sum() / len(ill),
        ),
    ]
    for name, params, value in expected:
        ours = score(name, *sample(seed), positive, times / 7 if weighted else None, **params)
        assert ours == pytest.approx(value, abs=1e-6), name


def test_net_benefit_equals_that_of_dcurves():
    # It imports these for survival data and for drawing.
    stubs = dict.fromkeys(("lifelines", "matplotlib", "matplotlib.pyplot"), mock.Mock())
    with mock.patch.dict(sys.modules, stubs):
        dca = pytest.importorskip("dcurves").dca
    ill, chance = sample(0)
    thresholds = [0.05, 0.2, float(chance[0]), 0.8]
    curve = dca(pd.DataFrame({"ill": ill * 1, "ours": chance}), "ill", ["ours"], thresholds)
    expected = curve[curve.model == "ours"].net_benefit.tolist()
    ours = [score("net_benefit", ill, chance, threshold=each) for each in thresholds]
    assert ours == pytest.approx(expected)


def test_pinball_equals_scikit_learns():
    actual, guess = np.random.default_rng(0).gamma(2, size=(2, 50))
    metric = made("pinball", MAKERS["pinball"], {"quantile": 0.9})
    expected = sk.mean_pinball_loss(actual, guess, alpha=0.9)
    assert metric.score(Regression().truth(actual), Prediction(guess)) == pytest.approx(expected)


STUDY = """
    datasets.d = { path = "d.csv", target = "ill", task = "classification" }
    models.timid.predictions.probability = "timid"
    models.true.predictions.probability = "true"
"""


@pytest.fixture
def answers(project):
    random = np.random.default_rng(0)
    risk = random.normal(size=800) * 2
    chances = {"true": special.expit(risk), "timid": special.expit(risk / 6)}
    table = pd.DataFrame(chances | {"ill": random.binomial(1, chances["true"]), "owed": risk**2})
    project.write("d.csv", table)
    return table


def test_the_slope_nearer_to_1_is_the_better_and_has_the_robust_interval(project, answers):
    dataset = project.dataset(STUDY + 'evaluation.metrics = ["calibration_slope"]')

    assert dataset.primary("timid").value > 5
    assert dataset.conclusion.winner == "true"
    x = sm.add_constant(special.logit(answers["true"].to_numpy()))
    fit = sm.GLM(answers.ill.to_numpy(), x, sm.families.Binomial()).fit(cov_type="HC0")
    ours = dataset.primary("true")
    assert (ours.low, ours.high) == pytest.approx(fit.conf_int()[1], abs=0.03)


def test_a_price_can_be_a_column(project, answers):
    dataset = project.dataset(f"""{STUDY}
        evaluation.metrics = ["loss"]
        metrics.loss.builtin = "cost"
        metrics.loss.params = {{ false_positive = 1, false_negative = "owed" }}
    """)
    wrong = (answers["true"] > 0.5) != answers.ill
    expected = (wrong * np.where(answers.ill, answers.owed, 1)).mean()
    assert dataset.primary("true").value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ('{ builtin = "lift" }', "needs arguments"),
        ('{ builtin = "lift", params = { top = 10 } }', "at most 1"),
        ('{ builtin = "lift", params = { tpo = 0.1 } }', 'Did you mean "top"'),
        ('{ builtin = "pinball", params = { quantile = 0.5 } }', "regression"),
    ],
)
def test_wrong_arguments_are_refused(project, answers, metric, cause):
    (problem,) = project.problems(f'{STUDY}evaluation.metrics = ["m"]\nmetrics.m = {metric}')
    assert cause in problem
